//! Leftovers of another cluster or env in a values file.

use std::sync::Arc;

use itertools::Itertools;

use crate::app_list::{GitSource, Values, is_repo_key, key_has};
use crate::argo::{Deployment, Destination, Source, Unknown};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::{self, AppOfApps, Cluster, folders};
use crate::index::is_distinctive;
use crate::layout::{Env, RevisionKind, is_lasting_branch};
use crate::rules::Rule;
use crate::rules::deployed::{Deployed, Share, Subgraph};
use crate::rules::rule::{Scope, push_once};
use crate::secret;
use crate::yaml::Node;

pub static REVISION: Rule = Rule {
    name: "foreign-revision",
    severity: Severity::Error,
    scopes: &[
        Scope::Values(revisions_in_values),
        Scope::Rendered(revisions_of_children),
        Scope::Served(revision_of_application),
    ],
    explanation: "The values, or one of a cluster's Applications, follow another env's branch. A tag or a \
        commit is fine.",
};

fn revisions_in_values(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    // The rendered children show which revisions of this repository are really followed.
    if !cluster.is_told_by_helm() {
        for Revision { node, written, .. } in other_revisions(cluster, values) {
            found.extend(of_other_env(cluster.cluster, written, || {
                values.place(node)
            }));
        }
    }
}

fn revisions_of_children(cluster: &AppOfApps<'_>, _: &Values, found: &mut Vec<Finding>) {
    for child in &cluster.children {
        for Source { revision, .. } in child
            .application
            .sources
            .iter()
            .filter(|source| cluster.is_own_repo(&source.repo_url))
        {
            if let Some(finding) = of_other_env(cluster.cluster, revision, || {
                cluster.origin(child, revision)
            }) {
                push_once(found, finding);
            }
        }
    }
}

fn revision_of_application(share: &Share<'_>, deployed: &Deployed<'_>) -> Option<Finding> {
    let identity = &deployed.subgraph.graph.identity;
    let sources = deployed.deployment.application.sources.iter();
    let mut own = sources.filter(|source| identity.is_this_repository(&source.repo_url));
    own.find_map(|Source { revision, .. }| {
        of_other_env(share.graph.cluster, revision, || {
            deployed.place_of_text(revision)
        })
    })
}

fn of_other_env(
    cluster: Cluster<'_>,
    revision: &str,
    place: impl Fn() -> Place,
) -> Option<Finding> {
    let other = other_env(cluster, revision)?;
    Some(with_own_branch(
        cluster,
        REVISION.at(
            place(),
            format!("`{revision}` is the branch of {}", other.name),
        ),
    ))
}

pub static WORKING_BRANCH: Rule = Rule {
    name: "working-branch",
    severity: Severity::Warning,
    scopes: &[
        Scope::Values(working_branches),
        Scope::Deployment(working_branch_of_parent),
    ],
    explanation: "The values, or a parent, \
         follow a revision with a `/` or without a digit, which is likely a \
        branch that goes away. Write a tag of that form as `refs/tags/NAME`.",
};

fn working_branches(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    for Revision {
        node,
        written,
        is_of_repository,
    } in other_revisions(cluster, values)
    {
        let is_suspect = is_working_branch(written) && (is_of_repository || written.contains('/'));
        if is_suspect && other_env(cluster.cluster, written).is_none() {
            found.push(with_own_branch(
                cluster.cluster,
                follows_working_branch(values.place(node), written),
            ));
        }
    }
}

/// An incubator has `incubator-revision`. Outside the clusters, any Application that is written by
/// hand may be a parent, and there only a `/` counts.
fn working_branch_of_parent(deployed: &Deployed<'_>, found: &mut Vec<Finding>) {
    let Subgraph {
        fleet,
        cluster,
        graph,
        ..
    } = deployed.subgraph;
    let is_parent = deployed.is_parent() && !fleet.layout().has_incubators();
    if !is_parent && (cluster.is_some() || deployed.deployment.manifest().is_none()) {
        return;
    }
    for Source {
        repo_url, revision, ..
    } in &deployed.deployment.application.sources
    {
        let is_other_revision = matches!(
            graph.identity.locate(repo_url, revision),
            Err(Unknown::OtherRevision(_))
        );
        let is_of_env = fleet
            .layout()
            .envs
            .branches()
            .contains(&revision.trim_start_matches("refs/heads/"));
        if is_other_revision
            && is_working_branch(revision)
            && (is_parent || (revision.contains('/') && !is_of_env && !is_lasting_branch(revision)))
        {
            let finding = follows_working_branch(deployed.place_of_text(revision), revision);
            found.push(
                finding
                    .expected(&graph.identity.branch)
                    .hint("follow that branch, or pin a commit or refs/tags/NAME"),
            );
        }
    }
}

fn is_working_branch(revision: &str) -> bool {
    RevisionKind::of(revision) == RevisionKind::Branch
}

fn follows_working_branch(place: Place, revision: &str) -> Finding {
    WORKING_BRANCH.at(
        place,
        format!("`{revision}` looks like a working branch, which goes away once it is merged"),
    )
}

struct Revision<'v> {
    node: &'v Node,
    written: &'v str,
    /// Without a repository beside it, an entry's revision may be a chart's version.
    is_of_repository: bool,
}

/// The revisions of this repository that the values name, other than the env's own branch.
fn other_revisions<'v>(cluster: &AppOfApps<'_>, values: &'v Values) -> Vec<Revision<'v>> {
    let shared = values.sources();
    let team_url = shared.iter().find_map(|source| source.url);
    let revision = |source: GitSource<'v>, is_of_repository| {
        let node = source.revision?;
        let written = node.text()?;
        let url = source.url.or(team_url).and_then(Node::text);
        let is_elsewhere = || {
            (cluster.fleet().url().is_some() && url.is_some_and(|url| !cluster.is_own_repo(url)))
                || (source.url.is_none()
                    && folders::has_charts_elsewhere(cluster.cluster, &values.entries))
        };
        let is_own_branch = written.trim_start_matches("refs/heads/") == cluster.id().env.branch;
        (!is_own_branch && !is_elsewhere()).then_some(Revision {
            node,
            written,
            is_of_repository,
        })
    };
    let of_entries = values.running().filter_map(|entry| {
        let source = GitSource::of(&entry.node)?;
        let has_url = source.url.is_some();
        revision(source, has_url)
    });
    shared
        .into_iter()
        .filter_map(|source| revision(source, team_url.is_some()))
        .chain(of_entries)
        .collect()
}

/// The env whose branch `revision` is, unless that is the cluster's own branch.
fn other_env<'a>(cluster: Cluster<'a>, revision: &str) -> Option<&'a Arc<Env>> {
    let branch = revision.trim_start_matches("refs/heads/");
    cluster
        .layout()
        .envs
        .iter()
        .find(|other| other.branch == branch && other.branch != cluster.id().env.branch)
}

fn with_own_branch(cluster: Cluster<'_>, finding: Finding) -> Finding {
    let env = &cluster.id().env;
    finding.expected(&env.branch).hint(format!(
        "a {} cluster follows that branch, or pins a commit or refs/tags/NAME",
        env.name
    ))
}

pub static NAMESPACE: Rule = Rule {
    name: "foreign-namespace",
    severity: Severity::Error,
    scopes: &[
        Scope::Values(namespaces),
        Scope::Served(namespace_of_application),
    ],
    explanation: "The values, or one of a cluster's Applications, name another env's Argo CD namespace.",
};

fn namespaces(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    values.walk_settings(|keys, node| {
        let written = node
            .text()
            .filter(|_| keys.iter().any(|key| key_has(key, "namespace")));
        found.extend(
            written.and_then(|written| {
                other_namespace(cluster.cluster, written, || values.place(node))
            }),
        );
    });
}

fn namespace_of_application(share: &Share<'_>, deployed: &Deployed<'_>) -> Option<Finding> {
    let written = deployed.deployment.application.argocd_namespace.as_ref()?;
    other_namespace(share.graph.cluster, written, || {
        deployed.place_of_text(written)
    })
}

fn other_namespace(
    cluster: Cluster<'_>,
    written: &str,
    place: impl Fn() -> Place,
) -> Option<Finding> {
    let env = &cluster.id().env;
    let mut others = cluster
        .layout()
        .envs
        .iter()
        .filter(|other| other.namespace != env.namespace);
    let other = others.find(|other| other.namespace == written)?;
    let finding = NAMESPACE.at(
        place(),
        format!("`{written}` is the Argo CD namespace of {}", other.name),
    );
    Some(finding.expected(&env.namespace).hint(format!(
        "the children of a {} cluster belong in its own",
        env.name
    )))
}

pub static DESTINATION: Rule = Rule {
    name: "foreign-destination",
    severity: Severity::Error,
    scopes: &[
        Scope::Values(destination),
        Scope::Shares(destinations_of_applications),
    ],
    explanation: "The children would deploy to another cluster of the fleet, or be named after \
        one. Without an app list it is a warning, and spares what several clusters deploy to one hub.",
};

fn destination(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    let own = &cluster.id().name;
    let destination = values.destination();
    if let Some((node, other)) = destination
        .as_ref()
        .and_then(|(destination, node)| Some((node, cluster.other_cluster_at(destination)?)))
    {
        let finding = DESTINATION.at(
            values.place(node),
            format!("the children of {own} would deploy to {other}"),
        );
        found.push(
            finding
                .expected(own)
                .hint("write the name that Argo CD knows this cluster by"),
        );
    } else if let Some((node, name)) = values
        .own_name()
        .and_then(|node| Some((node, node.text()?)))
        .filter(|(_, name)| name != own)
    {
        let finding = DESTINATION.at(
            values.place(node),
            format!("the values of {own} call it `{name}`"),
        );
        found.push(
            finding
                .expected(own)
                .hint("it ends each child's name; `destination` takes the name that Argo CD knows"),
        );
    }
}

/// A hub may run an Application on each cluster's behalf, so only one that no other cluster has there
/// is suspect.
fn destinations_of_applications(shares: &[Share<'_>], found: &mut Vec<Finding>) {
    let astray = shares.iter().flat_map(|share| {
        let branch = share.graph.cluster.branch;
        let is_own = |made: &Deployed<'_>| {
            made.deployment
                .file()
                .is_some_and(|file| share.graph.cluster.owns(file))
        };
        share.applications().filter(is_own).filter_map(move |made| {
            let there = fleet::at_destination_of(branch, &made.deployment.application)?;
            (there != share.id()).then_some((there, (share, made)))
        })
    });
    for (there, all) in astray.into_group_map() {
        let is_of_one_cluster = all.iter().map(|(share, _)| share.id()).all_equal();
        for (share, made) in all.iter().filter(|_| is_of_one_cluster) {
            let (
                own,
                Deployment {
                    label, application, ..
                },
            ) = (&share.id().name, made.deployment);
            let written = application
                .destination
                .as_ref()
                .map_or("", Destination::as_str);
            let finding = DESTINATION.at(
                made.place_of_text(written),
                format!("{label} of {own} would deploy to {}", there.name),
            );
            found.push(
                finding
                    .hint("write the name that Argo CD knows this cluster by")
                    .at_most_warning(),
            );
        }
    }
}

pub static NAME: Rule = Rule {
    name: "foreign-name",
    severity: Severity::Warning,
    scopes: &[Scope::Values(names)],
    explanation: "A value mentions another cluster. Where that is meant, [silence \
        it](check.md#silencing).",
};

fn names(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    let own = &cluster.id().name;
    let Some(root) = values.document.root() else {
        return;
    };
    // These say which cluster this is, and are `foreign-destination`.
    let identity: Vec<_> = values
        .destination()
        .map(|(_, node)| node)
        .into_iter()
        .chain(values.own_name())
        .collect();
    root.walk(&mut |keys, node| {
        let (Some(text), Some(key)) = (node.text(), keys.last()) else {
            return;
        };
        if is_repo_key(key) {
            return;
        }
        // Another cluster's folder is `path-foreign`.
        let is_folder = || {
            values
                .app_list()
                .folder_keys()
                .iter()
                .any(|folder| folder.key == *key)
                && folders::is_folder_key(cluster.cluster, key, &values.entries)
        };
        let means_cluster =
            |name: &str| is_distinctive(name) || (name == text && key_has(key, "cluster"));
        let is_app = |name: &str| values.apps.iter().any(|app| app.contains(name));
        if let Some((span, other)) = cluster
            .fleet()
            .names
            .find(text)
            .find(|(_, name)| name != own && means_cluster(name) && !is_app(name))
            && !is_folder()
            && !identity.iter().any(|known| known.span() == node.span())
        {
            let finding = NAME.at(
                values.place(node),
                format!("the values of {own} mention the cluster {other}"),
            );
            let expected = format!("{}{own}{}", &text[..span.start], &text[span.end..]);
            let is_quotable = !text.contains('\n')
                && !secret::is_secret(key, text)
                && !secret::holds_secret(text);
            let finding = finding.expected(if is_quotable { &expected } else { own });
            found.push(finding.hint(format!(
                "if that is meant, end the line with `# incubate: ignore {}`",
                NAME.name
            )));
        }
    });
}
