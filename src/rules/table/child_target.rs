//! A rendered child is in its env's Argo CD namespace, and deploys to its own cluster.

use crate::app_list::Values;
use crate::argo::Destination;
use crate::finding::{Finding, Severity};
use crate::fleet::AppOfApps;
use crate::layout::LayoutSource;
use crate::rules::Rule;
use crate::rules::rule::{Scope, push_once};
use crate::text;

pub static DESTINATION: Rule = Rule {
    name: "child-destination",
    severity: Severity::Error,
    scopes: &[Scope::Rendered(destinations)],
    explanation: "A child deploys to another cluster than its own, or to none.",
};

fn destinations(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    let id = cluster.id();
    for child in &cluster.children {
        let (written, message) = match &child.application.destination {
            Some(destination) if is_own(cluster, values, destination) => continue,
            Some(destination) => (
                destination.as_str(),
                format!("a child of {id} deploys to {destination}"),
            ),
            None => (
                child.app.as_str(),
                format!("a child of {id} has no destination"),
            ),
        };
        let finding = DESTINATION
            .at(cluster.origin(child, written), message)
            .expected(&id.name);
        push_once(
            found,
            finding.hint("correct the values, or the chart if they do not set it"),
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
    cluster.other_cluster_at(destination).is_none()
        && (text::contains_whole(destination.as_str(), &cluster.id().name)
            || values
                .find_scalar(destination.as_str())
                .is_some_and(|_| values.destination().is_none())
            || (destination.is_local()
                && (cluster.argocd().is_own() || cluster.id().env.hosts_argocd))
            || !layout.app_list.has_destination_key())
}

pub static NAMESPACE: Rule = Rule {
    name: "child-namespace",
    severity: Severity::Error,
    scopes: &[Scope::Rendered(namespaces)],
    explanation: "A child is created outside the env's Argo CD namespace.",
};

fn namespaces(cluster: &AppOfApps<'_>, _: &Values, found: &mut Vec<Finding>) {
    let id = cluster.id();
    // An inferred namespace is only taken from these very children.
    if cluster.layout().source == LayoutSource::Inferred {
        return;
    }
    for child in &cluster.children {
        if let Some(namespace) = child
            .application
            .argocd_namespace
            .as_ref()
            .filter(|namespace| **namespace != id.env.namespace)
        {
            let finding = NAMESPACE
                .at(
                    cluster.origin(child, namespace),
                    format!("a child of {id} is created in {namespace}"),
                )
                .expected(&id.env.namespace)
                .hint("another Argo CD would take it, or none; correct the values or the chart");
            push_once(found, finding);
        }
    }
}
