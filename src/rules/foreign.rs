//! Leftovers of another cluster or env in a values file.

use super::Rule;
use crate::argo::Destination;
use crate::finding::{Finding, Place};
use crate::fleet::AppOfApps;
use crate::layout::{GitSource, Values, is_distinctive, is_repo_key, key_has};
use crate::yaml::Node;
use crate::{names, secret};

pub const REVISION: Rule = Rule::error("foreign-revision");
pub const WORKING_BRANCH: Rule = Rule::warning("working-branch");
pub const NAMESPACE: Rule = Rule::error("foreign-namespace");
pub const DESTINATION: Rule = Rule::error("foreign-destination");
pub const NAME: Rule = Rule::warning("foreign-name");

pub fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let Some(values) = &cluster.values else { return };
    check_revisions(cluster, values, found);
    let env = &cluster.id().env;
    values.walk_settings(|keys, node| {
        let Some(written) = node
            .text()
            .filter(|text| *text != env.namespace && keys.iter().any(|key| key_has(key, "namespace")))
        else {
            return;
        };
        if let Some(other) = cluster.layout().envs.iter().find(|other| other.namespace == written) {
            let finding = NAMESPACE
                .at(values.place(node), format!("`{written}` is the Argo CD namespace of {}", other.name));
            found.push(
                finding
                    .expected(&env.namespace)
                    .hint(format!("the children of a {} cluster belong in its own", env.name)),
            );
        }
    });
    let reported = check_identity(cluster, values, found);
    check_names(cluster, values, &reported, found);
}

fn check_revisions(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    let (env, shared) = (&cluster.id().env, values.sources());
    let team_url = shared.iter().find_map(|source| source.url);
    let of_entries = values.running().filter_map(|entry| Some((GitSource::of(&entry.node)?, false)));
    for (GitSource { url, revision }, is_shared) in
        shared.into_iter().map(|source| (source, true)).chain(of_entries)
    {
        let Some((node, written)) = revision.and_then(|node| Some((node, node.text()?))) else { continue };
        // Another repository has branches of its own.
        if cluster.fleet.url().is_some()
            && url.or(team_url).and_then(Node::text).is_some_and(|url| !cluster.is_own_repo(url))
        {
            continue;
        }
        let branch = written.trim_start_matches("refs/heads/");
        if branch == env.branch || (url.is_none() && cluster.has_charts_elsewhere(&values.entries)) {
            continue;
        }
        let is_pin = branch == "HEAD" || branch.starts_with("refs/") || branch.contains("{{");
        // Without a repository beside it, an entry's revision may be a chart's version.
        let is_word = !branch.contains(|c: char| c.is_ascii_digit())
            && (url.is_some() || (is_shared && team_url.is_some()));
        match revision_of_other_env(cluster, written, || values.place(node)) {
            // The rendered children show which revisions of this repository are really followed.
            Some(_) if cluster.is_told_by_helm() => {}
            Some(finding) => found.push(finding),
            None if !is_pin && (branch.contains('/') || is_word) => {
                let message =
                    format!("`{written}` looks like a working branch, which goes away once it is merged");
                found.push(with_own_branch(cluster, WORKING_BRANCH.at(values.place(node), message)));
            }
            None => {}
        }
    }
}

/// The finding for a revision of this repository, if it is another env's branch.
pub fn revision_of_other_env(
    cluster: &AppOfApps<'_>,
    revision: &str,
    place: impl Fn() -> Place,
) -> Option<Finding> {
    let branch = Some(revision.trim_start_matches("refs/heads/"))
        .filter(|branch| *branch != cluster.id().env.branch)?;
    let other = cluster.layout().envs.iter().find(|other| other.branch == branch)?;
    Some(with_own_branch(
        cluster,
        REVISION.at(place(), format!("`{revision}` is the branch of {}", other.name)),
    ))
}

fn with_own_branch(cluster: &AppOfApps<'_>, finding: Finding) -> Finding {
    let env = &cluster.id().env;
    finding
        .expected(&env.branch)
        .hint(format!("a {} cluster follows that branch, or pins a commit or refs/tags/NAME", env.name))
}

/// The other cluster of the fleet that `destination` stands for.
pub fn other_cluster<'d>(cluster: &AppOfApps<'_>, destination: &'d Destination) -> Option<&'d str> {
    let Destination::Name(name) = destination else { return None };
    let name = names::cluster_in_context(name).unwrap_or(name);
    Some(name).filter(|name| *name != cluster.id().name && cluster.fleet.names.contains(name))
}

/// Returns the nodes that say which cluster this is.
fn check_identity<'v>(
    cluster: &AppOfApps<'_>,
    values: &'v Values,
    found: &mut Vec<Finding>,
) -> Vec<&'v Node> {
    let own = &cluster.id().name;
    let destination = values.destination();
    if let Some((node, other)) = destination
        .as_ref()
        .and_then(|(destination, node)| Some((node, other_cluster(cluster, destination)?)))
    {
        let finding =
            DESTINATION.at(values.place(node), format!("the children of {own} would deploy to {other}"));
        found.push(finding.expected(own).hint("write the name that Argo CD knows this cluster by"));
    } else if let Some((node, name)) =
        values.own_name().and_then(|node| Some((node, node.text()?))).filter(|(_, name)| name != own)
    {
        let finding = DESTINATION.at(values.place(node), format!("the values of {own} call it `{name}`"));
        found.push(
            finding
                .expected(own)
                .hint("it ends each child's name; `destination` takes the name that Argo CD knows"),
        );
    }
    destination.map(|(_, node)| node).into_iter().chain(values.own_name()).collect()
}

fn check_names(cluster: &AppOfApps<'_>, values: &Values, identity: &[&Node], found: &mut Vec<Finding>) {
    let own = &cluster.id().name;
    let Some(root) = values.document.root() else { return };
    root.walk(&mut |keys, node| {
        let (Some(text), Some(key)) = (node.text(), keys.last()) else { return };
        if is_repo_key(key) {
            return;
        }
        // Another cluster's folder is `path-foreign`.
        let is_folder = || {
            values.app_list().folder_keys().iter().any(|folder| folder.key == *key)
                && cluster.is_folder_key(key, &values.entries)
        };
        let means_cluster = |name: &str| is_distinctive(name) || (name == text && key_has(key, "cluster"));
        let is_app = |name: &str| values.apps.iter().any(|app| app.contains(name));
        if let Some((span, other)) = cluster
            .fleet
            .names
            .find(text)
            .find(|(_, name)| name != own && means_cluster(name) && !is_app(name))
            && !is_folder()
            && !identity.iter().any(|known| known.span() == node.span())
        {
            let finding =
                NAME.at(values.place(node), format!("the values of {own} mention the cluster {other}"));
            let expected = format!("{}{own}{}", &text[..span.start], &text[span.end..]);
            let is_quotable =
                !text.contains('\n') && !secret::is_secret(key, text) && secret::find(text).is_empty();
            let finding = finding.expected(if is_quotable { &expected } else { own });
            found.push(
                finding
                    .hint(format!("if that is meant, end the line with `# incubate: ignore {}`", NAME.name)),
            );
        }
    });
}
