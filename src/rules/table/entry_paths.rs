//! The folders that an entry names are there, and are this cluster's.

use std::collections::HashSet;

use crate::app_list::{Entry, FOLDER_KEYS, FolderKey, GitSource, Values};
use crate::argo::Fault;
use crate::files::Found;
use crate::finding::{Finding, Severity};
use crate::fleet::{self, AppOfApps, folders};
use crate::index::is_distinctive;
use crate::repo_url::RepoUrl;
use crate::rules::Rule;
use crate::rules::deployed::{Deployed, Share, Subgraph};
use crate::rules::rule::Scope;
use crate::yaml::Node;
use crate::{path, text};

pub static MISSING: Rule = Rule {
    name: "path-missing",
    severity: Severity::Error,
    scopes: &[Scope::Values(missing), Scope::Fault(missing_input)],
    explanation: "A folder, a values file or a Jsonnet library that an Application needs is \
         not on this branch, or a kustomization lists a path that is not. \
         Paths in another repository or revision are checked [where that is at hand](check.md#what-lies-elsewhere).",
};

fn missing(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    let are_here = folders_are_here(cluster, values);
    let is_assumed =
        !are_here && !cluster.is_rendered() && cluster.graph.identity.assumed_url.is_some();
    if cluster.is_told_by_helm() || !(are_here || is_assumed) {
        return;
    }
    for entry in values.running() {
        for Folder { key, node, path } in folders(values, entry) {
            if let Some(lacking) = lacking(cluster, entry, path, key.needs_one_of)
                && is_from_here(cluster, entry)
                && folders::is_folder_key(cluster.cluster, key.key, &values.entries)
            {
                let message = format!(
                    "{lacking} is not on this branch, and {} of {} needs it",
                    key.key, entry.name
                );
                let finding = with_remedy(
                    MISSING.at(values.place(node), message),
                    Subgraph::of(cluster),
                    &entry.name,
                    &lacking,
                );
                found.push(if is_assumed {
                    finding.at_most_warning()
                } else {
                    finding
                });
            }
        }
    }
}

fn follows_another_env(deployed: &Deployed<'_>) -> bool {
    deployed.subgraph.cluster.is_some_and(|cluster| {
        let sources = deployed.deployment.application.sources.iter();
        let mut own = sources.filter(|source| cluster.is_own_repo(&source.repo_url));
        let branches = cluster.layout().envs.branches();
        own.any(|source| {
            source.revision != cluster.id().env.branch && branches.contains(&&*source.revision)
        })
    })
}

fn missing_input(deployed: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let subgraph = deployed.subgraph;
    let (written, path) = match fault {
        Fault::MissingResource { place, path } => {
            let finding = MISSING.at(
                place.clone(),
                format!("{path} is not on this branch, and this kustomization lists it"),
            );
            return Some(with_remedy(finding, subgraph, "", path));
        }
        // That is `foreign-revision`, which is the likelier cause.
        Fault::MissingElsewhere { .. } if follows_another_env(deployed) => return None,
        Fault::MissingElsewhere {
            written,
            path,
            tree,
        } => {
            let message = format!(
                "{path} is not in {tree}, and {} needs it",
                deployed.deployment.label
            );
            let finding = MISSING.at(deployed.place_of_text(written), message);
            return Some(finding.hint("correct the path or the revision, or add it there"));
        }
        Fault::MissingFolder { written, path } | Fault::MissingFile { written, path } => {
            (written, path)
        }
        _ => return None,
    };
    let app = subgraph
        .cluster
        .and_then(|cluster| cluster.app_of(deployed.deployment))
        .unwrap_or_default();
    let has_foreign_folder = |cluster: &AppOfApps<'_>| {
        let values = cluster.values.as_ref();
        values.is_some_and(|values| {
            values
                .entry(app)
                .is_some_and(|entry| !foreign_folders(cluster, values, entry).is_empty())
        })
    };
    // Those have rules of their own, which say more.
    let is_chart_of_parent = deployed.is_parent()
        && (subgraph.fleet.layout().has_incubators() || deployed.deployment.manifest().is_none())
        && path::is_under(path, &subgraph.fleet.layout().app_list.chart);
    if deployed.is_predicted()
        || is_chart_of_parent
        || subgraph.cluster.is_some_and(has_foreign_folder)
    {
        return None;
    }
    let finding = MISSING.at(
        deployed.place_of_text(written),
        format!(
            "{path} is not on this branch, and {} needs it",
            deployed.deployment.label
        ),
    );
    Some(with_remedy(finding, subgraph, app, path))
}

/// False if the entry names another source. A team's chart may take a repository's URL under any
/// key.
fn is_from_here(cluster: &AppOfApps<'_>, entry: &Entry) -> bool {
    let is_other_url = |text: &str| RepoUrl::parse(text).is_ok() && !cluster.is_own_repo(text);
    let names_other = !cluster.chart().is_ours()
        && entry
            .node
            .pairs()
            .filter_map(|(.., value)| value.text())
            .any(is_other_url);
    !names_other && GitSource::of(&entry.node).is_none_or(|source| is_here(cluster, &source))
}

/// Whether `source` is this repository, at the branch that is being read.
fn is_here(cluster: &AppOfApps<'_>, source: &GitSource<'_>) -> bool {
    source
        .url
        .and_then(Node::text)
        .is_none_or(|url| cluster.is_own_repo(url))
        && source.revision.and_then(Node::text).is_none_or(|revision| {
            revision.trim_start_matches("refs/heads/") == cluster.id().env.branch
        })
}

fn folders_are_here(cluster: &AppOfApps<'_>, values: &Values) -> bool {
    let sources = values.sources();
    let Some(source) = sources.first() else {
        return true;
    };
    if cluster.fleet().url().is_some() {
        // A team's chart may take its charts from one source and its overrides from another.
        return if cluster.chart().is_ours() {
            is_here(cluster, source)
        } else {
            sources.iter().any(|source| is_here(cluster, source))
        };
    }
    // Nothing says which repository this is, so the folders themselves have to.
    let mut folders = values.running().flat_map(|entry| {
        FOLDER_KEYS
            .iter()
            .filter_map(|folder| entry.node.text_at(folder.key))
    });
    folders.any(|folder| cluster.branch().files.find(folder) == Found::Folder)
}

/// The path that should be there and is not.
fn lacking(
    cluster: &AppOfApps<'_>,
    entry: &Entry,
    folder: &str,
    one_of: &[&str],
) -> Option<String> {
    let Some(resolved) = folders::resolve_folder(entry, folder) else {
        return Some(folder.to_owned());
    };
    if folders::find_folder(cluster.cluster, &resolved).is_none() {
        return Some(resolved);
    }
    let has =
        |file: &&str| folders::find_folder(cluster.cluster, &path::join(&resolved, file)).is_some();
    if !cluster.chart().is_ours() || one_of.iter().any(has) {
        return None;
    }
    one_of.first().map(|file| path::join(&resolved, file))
}

fn with_remedy(finding: Finding, subgraph: Subgraph<'_>, app_name: &str, lacking: &str) -> Finding {
    let finding = finding.expected("a path that exists");
    let app = subgraph
        .fleet
        .settings
        .catalog()
        .ok()
        .and_then(|catalog| catalog.get(app_name));
    if let Some((_, commands)) = app.and_then(|app| {
        app.about
            .requires
            .iter()
            .find(|(required, _)| path::is_under(required, lacking))
    }) {
        return finding.hint(format!("add it with: {}", commands.join(" && ")));
    }
    let (files, mut above) = (&subgraph.branch.files, lacking);
    while !above.is_empty() && files.find(path::folder(above)) != Found::Folder {
        above = path::folder(above);
    }
    let beside = files
        .names(path::folder(above))
        .unwrap_or_default()
        .into_iter()
        .filter(|name| {
            !subgraph.fleet.names.contains(name)
                || subgraph
                    .cluster
                    .is_some_and(|cluster| *name == cluster.id().name)
        });
    match text::nearest(path::file_name(above), beside) {
        Some(meant) => finding
            .expected(path::join(path::folder(above), meant) + &lacking[above.len()..])
            .hint(format!("did you mean `{meant}`?")),
        None if app_name.is_empty()
            || subgraph
                .cluster
                .is_none_or(|cluster| cluster.chart().is_ours() || cluster.is_rendered()) =>
        {
            finding.hint("add it, or correct the path")
        }
        None => finding.hint(
            "add it, or correct the path; if it is in another repository, \
             Helm can tell: `check --render`",
        ),
    }
}

pub static FOREIGN: Rule = Rule {
    name: "path-foreign",
    severity: Severity::Error,
    scopes: &[Scope::Values(foreign), Scope::Shares(foreign_paths)],
    explanation: "An entry's folder belongs to another cluster. It is a warning where an Application \
        that is written in one cluster's files, and deploys there, reads another's.",
};

fn foreign(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    found.extend(
        values
            .running()
            .flat_map(|entry| foreign_folders(cluster, values, entry)),
    );
}

/// Renaming cannot mend this in a new cluster where a shared file names the paths. A hub's
/// Applications rightly read its spokes' files, but they deploy to the spokes.
fn foreign_paths(shares: &[Share<'_>], found: &mut Vec<Finding>) {
    let new: HashSet<_> = shares
        .iter()
        .filter(|share| share.is_new)
        .map(Share::id)
        .collect();
    let finding = |deployed: Deployed<'_>| {
        let (Subgraph { branch, graph, .. }, made) = (deployed.subgraph, deployed.deployment);
        let deploys_there = |id| fleet::at_destination_of(branch, &made.application) == Some(id);
        let deployer = fleet::deployer_of(branch, graph, made)
            .filter(|id| new.contains(id) || deploys_there(*id))?;
        let (path, owner) = made.application.named_paths().find_map(|path| {
            let owner = &branch.owners.of(&path)?.id;
            (owner != deployer).then_some((path, owner))
        })?;
        let message = format!(
            "{} of {} reads {path}, which belongs to {}",
            made.label, deployer.name, owner.name
        );
        let hint = "unless the two are meant to share it, change the path or patch it";
        Some(
            FOREIGN
                .at(deployed.place_of_text(&path), message)
                .hint(hint)
                .at_most_warning(),
        )
    };
    found.extend(
        shares
            .iter()
            .flat_map(Share::applications)
            .filter_map(finding),
    );
}

fn foreign_folders(cluster: &AppOfApps<'_>, values: &Values, entry: &Entry) -> Vec<Finding> {
    let own = &cluster.id().name;
    let finding = |Folder { key, node, path }: Folder<'_>| {
        let mut other = None;
        for (span, name) in cluster.fleet().names.find(path) {
            if name == own {
                return None;
            }
            let is_segment =
                || key.key == "valuesDir" && path.split('/').any(|segment| segment == name);
            if !entry.name.contains(name) && (is_distinctive(name) || is_segment()) {
                other = Some((span, name));
            }
        }
        let (span, name) = other?;
        folders::is_folder_key(cluster.cluster, key.key, &values.entries).then(|| {
            FOREIGN
                .at(
                    values.place(node),
                    format!(
                        "{} of {} is a folder of the cluster {name}",
                        key.key, entry.name
                    ),
                )
                .expected(format!("{}{own}{}", &path[..span.start], &path[span.end..]))
                .hint("a change for one cluster would reach the other; give this one its own")
        })
    };
    folders(values, entry).filter_map(finding).collect()
}

/// A folder that an entry spells out.
struct Folder<'a> {
    key: &'static FolderKey,
    node: &'a Node,
    path: &'a str,
}

fn folders<'a>(values: &Values, entry: &'a Entry) -> impl Iterator<Item = Folder<'a>> + use<'a> {
    let named = values.app_list().folders(entry).filter_map(|(key, node)| {
        Some(Folder {
            key,
            node,
            path: node.text()?,
        })
    });
    named.filter(|folder| !folder.path.contains("{{"))
}
