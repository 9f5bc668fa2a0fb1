//! The folders that an entry names are there, and are this cluster's.

use std::collections::HashSet;

use crate::files::Found;
use crate::finding::{Finding, Severity};
use crate::fleet::{AppOfApps, Child};
use crate::layout::{Entry, FOLDER_KEYS, FolderKey, GitSource, Values, is_distinctive};
use crate::repo_url::RepoUrl;
use crate::rules::Rule;
use crate::rules::rule::Scope;
use crate::yaml::Node;
use crate::{path, text};

pub static MISSING: Rule = Rule {
    name: "path-missing",
    severity: Severity::Error,
    scopes: &[Scope::Values(missing)],
    explanation: "A chart, values, Kustomize, manifest or Jsonnet folder, or a Jsonnet library, \
        is not on this branch. Paths in another repository or revision [are not \
        checked](check.md).",
};

fn missing(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    let mut reported = HashSet::new();
    if !cluster.is_told_by_helm() && folders_are_here(cluster, values) {
        for entry in values.running() {
            for Folder { key, node, path } in folders(values, entry) {
                if let Some(lacking) = lacking(cluster, entry, path, key.needs_one_of)
                    && is_from_here(cluster, entry)
                    && cluster.is_folder_key(key.key, &values.entries)
                {
                    let message = format!(
                        "{lacking} is not on this branch, and {} of {} needs it",
                        key.key, entry.name
                    );
                    found.push(with_remedy(
                        MISSING.at(values.place(node), message),
                        cluster,
                        &entry.name,
                        &lacking,
                    ));
                    reported.insert(&entry.name);
                }
            }
        }
    }
    for child in cluster
        .children
        .iter()
        .filter(|child| child.manifest.is_some())
    {
        let has_foreign_folder = |entry| !foreign_folders(cluster, values, entry).is_empty();
        if !reported.contains(&child.app)
            && !values.entry(&child.app).is_some_and(has_foreign_folder)
        {
            missing_inputs(cluster, values, child, found);
        }
    }
}

fn missing_inputs(
    cluster: &AppOfApps<'_>,
    values: &Values,
    child: &Child,
    found: &mut Vec<Finding>,
) {
    let is_local = |source: &Node| {
        GitSource::of(source)
            .is_some_and(|source| source.url.is_some() && is_here(cluster, &source))
    };
    for needed in child.needed_paths(is_local) {
        if cluster.branch.files.find(&needed) != Found::Nothing {
            continue;
        }
        let written = [needed.as_str(), path::folder(&needed)]
            .into_iter()
            .find(|path| values.find_scalar(path).is_some());
        let place = cluster.origin(child, written.unwrap_or(&child.app));
        let finding = MISSING.at(
            place,
            format!(
                "{needed} is not on this branch, and {} needs it",
                child.label()
            ),
        );
        found.push(with_remedy(finding, cluster, &child.app, &needed));
    }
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
    if cluster.fleet.url().is_some() {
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
    folders.any(|folder| cluster.branch.files.find(folder) == Found::Folder)
}

/// The path that should be there and is not.
fn lacking(
    cluster: &AppOfApps<'_>,
    entry: &Entry,
    folder: &str,
    one_of: &[&str],
) -> Option<String> {
    let Some(resolved) = cluster.resolve_folder(entry, folder) else {
        return Some(folder.to_owned());
    };
    if cluster.find_folder(&resolved).is_none() {
        return Some(resolved);
    }
    let has = |file: &&str| cluster.find_folder(&path::join(&resolved, file)).is_some();
    if !cluster.chart().is_ours() || one_of.iter().any(has) {
        return None;
    }
    one_of.first().map(|file| path::join(&resolved, file))
}

fn with_remedy(finding: Finding, cluster: &AppOfApps<'_>, app: &str, lacking: &str) -> Finding {
    let finding = finding.expected("a path that exists");
    let app = cluster
        .fleet
        .settings
        .catalog()
        .ok()
        .and_then(|catalog| catalog.get(app));
    if let Some((_, commands)) = app.and_then(|app| {
        app.about
            .requires
            .iter()
            .find(|(required, _)| path::is_under(required, lacking))
    }) {
        return finding.hint(format!("add it with: {}", commands.join(" && ")));
    }
    let (files, mut above) = (&cluster.branch.files, lacking);
    while !above.is_empty() && files.find(path::folder(above)) != Found::Folder {
        above = path::folder(above);
    }
    let beside = files
        .names(path::folder(above))
        .unwrap_or_default()
        .into_iter()
        .filter(|name| !cluster.fleet.names.contains(name) || *name == cluster.id().name);
    match text::nearest(path::file_name(above), beside) {
        Some(meant) => finding
            .expected(path::join(path::folder(above), meant) + &lacking[above.len()..])
            .hint(format!("did you mean `{meant}`?")),
        None if cluster.chart().is_ours() || cluster.is_rendered() => {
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
    scopes: &[Scope::Values(foreign)],
    explanation: "An entry's folder belongs to another cluster.",
};

fn foreign(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    found.extend(
        values
            .running()
            .flat_map(|entry| foreign_folders(cluster, values, entry)),
    );
}

fn foreign_folders(cluster: &AppOfApps<'_>, values: &Values, entry: &Entry) -> Vec<Finding> {
    let own = &cluster.id().name;
    let finding = |Folder { key, node, path }: Folder<'_>| {
        let mut other = None;
        for (span, name) in cluster.fleet.names.find(path) {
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
        cluster.is_folder_key(key.key, &values.entries).then(|| {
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
