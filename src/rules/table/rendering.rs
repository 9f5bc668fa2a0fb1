//! Real Helm renders the cluster, and children come out.

use crate::app_list::Values;
use crate::argo::{Certainty, Fault};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::{AppOfApps, Rendering};
use crate::rules::Rule;
use crate::rules::deployed::Deployed;
use crate::rules::rule::Scope;

pub static FAILED: Rule = Rule {
    name: "render-failed",
    severity: Severity::Error,
    scopes: &[Scope::Values(failed), Scope::Fault(other_failed)],
    explanation: "Helm fails on the cluster's values, \
         or Helm or Kustomize on any other source of Applications. \
         It is a warning where the outcome may depend on the \
         cluster, or on Argo CD's own settings. With `--since`, a failure of Kustomize that the change brings is an error.",
};

fn failed(cluster: &AppOfApps<'_>, _: &Values, found: &mut Vec<Finding>) {
    let is_unparsable = |(fault, _): &(Fault, Certainty)| matches!(fault, Fault::Unparsable(_));
    // That is `invalid-yaml`.
    if !cluster
        .graph
        .deployments
        .first()
        .is_some_and(|parent| parent.faults.iter().any(is_unparsable))
    {
        // A parent that is only assumed may be given more values than the cluster's file has. No value
        // mends a template that does not parse.
        let is_assumed = cluster
            .graph
            .deployments
            .first()
            .is_some_and(|parent| parent.assumption.is_some())
            && !matches!(&cluster.rendering, Rendering::Failed(said) if said.contains("parse error"));
        found.extend(failure(cluster).map(|finding| {
            if is_assumed {
                finding.at_most_warning()
            } else {
                finding
            }
        }));
    }
}

fn other_failed(deployed: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::BuildFailed {
        program,
        said,
        is_certain,
    } = fault
    else {
        return None;
    };
    if deployed.is_parent() || !deployed.deployment.may_deploy_more {
        return None;
    }
    let finding = FAILED.at(
        deployed.place_named_in(said),
        format!(
            "{program} cannot render {}: {said}",
            deployed.deployment.label
        ),
    );
    let finding =
        finding.hint("Argo CD would show the same error, and make none of its Applications");
    Some(if *is_certain {
        finding
    } else {
        finding.at_most_warning()
    })
}

/// What Helm said, at the line that it seems to mean.
pub fn failure(cluster: &AppOfApps<'_>) -> Option<Finding> {
    let (Some(values), Rendering::Failed(said)) = (&cluster.values, &cluster.rendering) else {
        return None;
    };
    let place = blamed(values, said).unwrap_or_else(|| values.list_place());
    let finding = FAILED.at(
        place,
        format!("Helm cannot render {}: {said}", cluster.id()),
    );
    Some(finding.hint("Argo CD would show the same error on the parent"))
}

/// The line that Helm's words point at: a schema error's JSON pointer, a `.Values` path, or an
/// entry's name.
fn blamed(values: &Values, said: &str) -> Option<Place> {
    let root = values.document.root()?;
    let between = |open: &str, close: char| {
        said.split_once(open)
            .and_then(|(_, rest)| rest.split(close).next())
    };
    let node = if let Some(pointer) = between("at '", '\'') {
        let unknown_key = between("additional properties '", '\'');
        root.nearest(pointer.split('/').skip(1).chain(unknown_key))
    } else if let Some(keys) = between(".Values.", '>') {
        root.nearest(keys.split('.'))
    } else {
        &values
            .running()
            .find(|entry| said.split([' ', '"', '\'']).any(|word| word == entry.name))?
            .label
    };
    Some(values.place(node))
}

pub static NO_CHILDREN: Rule = Rule {
    name: "no-children",
    severity: Severity::Error,
    scopes: &[Scope::Rendered(no_children)],
    explanation: "There are entries, and the chart renders no Application.",
};

fn no_children(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    if !values.apps.is_empty() && !makes_applications(cluster) {
        let finding = NO_CHILDREN.at(
            values.list_place(),
            "the chart renders no Application for these entries",
        );
        found.push(
            finding
                .expected("one child for each entry")
                .hint("check which key and which switches the chart's templates read"),
        );
    }
}

fn makes_applications(cluster: &AppOfApps<'_>) -> bool {
    cluster.graph.deployments.len() > 1
}

pub static NO_CHILD: Rule = Rule {
    name: "entry-without-child",
    severity: Severity::Warning,
    scopes: &[Scope::Rendered(no_child)],
    explanation: "The chart renders fewer Applications than there are entries, and none is named \
        after this one.",
};

fn no_child(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    let has_fewer_children = cluster.children.len() < values.apps.len();
    let runs_together =
        |(fault, _): &(Fault, Certainty)| matches!(fault, Fault::RunTogether { .. });
    if cluster.graph.deployments[0]
        .faults
        .iter()
        .any(runs_together)
    {
        return;
    }
    if !has_fewer_children || !makes_applications(cluster) || cluster.may_have_application_sets() {
        return;
    }
    for entry in values
        .running()
        .filter(|entry| cluster.children.iter().all(|child| child.app != entry.name))
    {
        let finding = NO_CHILD.at(
            values.place(&entry.label),
            format!("the chart renders no child for {}", entry.name),
        );
        found.push(finding.hint("it may need a key that the other entries have"));
    }
}
