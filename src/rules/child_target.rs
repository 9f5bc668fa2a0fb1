//! A rendered child is in its env's Argo CD namespace, follows its env's branch, and deploys to its own cluster.

use super::{Rule, foreign};
use crate::argo::Destination;
use crate::finding::Finding;
use crate::fleet::AppOfApps;
use crate::layout::Values;
use crate::text;

pub const DESTINATION: Rule = Rule::error("child-destination");
pub const NAMESPACE: Rule = Rule::error("child-namespace");

pub fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let Some(values) = cluster.values.as_ref().filter(|_| cluster.is_rendered()) else { return };
    let id = cluster.id();
    // One wrong line usually misleads every child, and the rules on the values may have named it already.
    let mut report = |finding: Finding| {
        if !found.iter().any(|other| {
            other.message == finding.message || (other.is_error() && other.place == finding.place)
        }) {
            found.push(finding);
        }
    };
    for child in &cluster.children {
        if let Some(namespace) =
            child.argocd_namespace.as_ref().filter(|namespace| **namespace != id.env.namespace)
        {
            let finding = NAMESPACE
                .at(cluster.origin(child, namespace), format!("a child of {id} is created in {namespace}"));
            report(
                finding
                    .expected(&id.env.namespace)
                    .hint("another Argo CD would take it, or none; correct the values or the chart"),
            );
        }
        for (_, revision) in child.revisions().filter(|(url, _)| cluster.is_own_repo(url)) {
            foreign::revision_of_other_env(cluster, revision, || cluster.origin(child, revision))
                .into_iter()
                .for_each(&mut report);
        }
        let (place, message) = match &child.destination {
            Some(destination) if is_own(cluster, values, destination) => continue,
            Some(destination) => (
                cluster.origin(child, destination.as_str()),
                format!("a child of {id} deploys to {destination}"),
            ),
            None => (cluster.origin(child, &child.app), format!("a child of {id} has no destination")),
        };
        report(
            DESTINATION
                .at(place, message)
                .expected(&id.name)
                .hint("correct the values, or the chart if they do not set it"),
        );
    }
}

fn is_own(cluster: &AppOfApps<'_>, values: &Values, destination: &Destination) -> bool {
    let layout = cluster.layout();
    let declared = values.destination().is_some_and(|(declared, _)| {
        declared == *destination || (declared.is_local() && destination.is_local())
    });
    if declared || values.server().and_then(|server| server.text()) == Some(destination.as_str()) {
        return true;
    }
    foreign::other_cluster(cluster, destination).is_none()
        && (text::contains_whole(destination.as_str(), &cluster.id().name)
            || values.find_scalar(destination.as_str()).is_some_and(|_| values.destination().is_none())
            || (destination.is_local() && (cluster.argocd().is_own() || cluster.id().env.hosts_argocd))
            || !layout.app_list.has_destination_key())
}
