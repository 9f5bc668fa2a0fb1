//! Missing files that the whole graph shows to be no fault.

use std::collections::HashSet;

use crate::argo::{Assumption, Certainty, Deployment, Fault, Graph, Unknown};

pub(super) fn apply(graph: &mut Graph) {
    of_templates(graph);
    of_other_variants(graph);
}

/// Argo CD fills no variable into a path such as `envs/${env}`. So that is a fault in an Application that
/// another one makes, but a root may be a template of the tool that applies it.
fn of_templates(graph: &mut Graph) {
    for root in graph
        .deployments
        .iter_mut()
        .filter(|made| made.maker.is_none())
    {
        let to_fill_in = root.faults.iter().find_map(|(fault, _)| match fault {
            Fault::MissingFolder { written, .. } if written.contains("${") => Some(written.clone()),
            _ => None,
        });
        if let Some(path) = to_fill_in {
            root.faults.retain(|(fault, _)| !fault.is_missing_input());
            root.unknown = Some(Unknown::Placeholder(path));
        }
    }
}

/// Overlays may make variants of one ApplicationSet for several Argo CDs, such as one for staging and one
/// for production, while its list names the clusters of all. Where one variant of an assumed Application
/// has its files, those that lack theirs are taken to be for an Argo CD that does not have its cluster.
fn of_other_variants(graph: &mut Graph) {
    let is_assumed = |made: &Deployment| made.assumption == Some(Assumption::Registration);
    let is_incomplete = |made: &Deployment| {
        made.faults
            .iter()
            .any(|(fault, _)| fault.is_missing_input())
    };
    let assumed = graph.deployments.iter().filter(|made| is_assumed(made));
    let complete: HashSet<_> = assumed
        .filter(|made| !is_incomplete(made))
        .map(|made| made.label.clone())
        .collect();
    for made in &mut graph.deployments {
        if is_assumed(made) && is_incomplete(made) && complete.contains(&made.label) {
            made.faults.clear();
            made.certainty = Certainty::Tentative;
            made.unknown = Some(Unknown::UndeclaredClusters);
        }
    }
}
