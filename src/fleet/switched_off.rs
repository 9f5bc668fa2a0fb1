//! Kustomizations of Applications that nothing deploys, and that nobody applies by hand either.

use std::collections::HashSet;

use itertools::Itertools;

use super::Branch;
use crate::argo::{Deployment, DeploymentId, Graph};
use crate::path;

/// Those roots of `graph`.
pub fn roots(branch: &Branch, graph: &Graph) -> HashSet<DeploymentId> {
    let all = graph.deployments.iter();
    let unlisted = all
        .filter(|root| root.is_lone_kustomization())
        .collect_vec();
    let left_out = unlisted
        .iter()
        .copied()
        .filter(|root| is_left_out(branch, root));
    left_out
        .chain(overlays_passed_over(branch, graph, &unlisted))
        .map(|made| made.id)
        .collect()
}

/// Whether it is in a folder that the kustomization of Applications above it leaves out.
fn is_left_out(branch: &Branch, root: &Deployment) -> bool {
    let above = path::folder(path::folder(&root.label));
    branch.owners.of(above).is_some()
        && branch.checkout.files.kustomization_in(above).is_some()
        && !branch.checkout.kustomization(above).deploying.is_empty()
}

/// Of the `unlisted`, the overlays of apps whose cluster has a list of such overlays.
fn overlays_passed_over<'g>(
    branch: &Branch,
    graph: &Graph,
    unlisted: &[&'g Deployment],
) -> Vec<&'g Deployment> {
    let kind_of_overlay = |file: &str| {
        let (cluster, place) = branch.owners.place_of(file)?;
        place.app().map(|_| (&cluster.id, place.shape()))
    };
    let overlays = unlisted
        .iter()
        .filter_map(|root| Some((*root, kind_of_overlay(&root.label)?)))
        .collect_vec();
    if overlays.is_empty() {
        return Vec::new();
    }
    let (mut listed, mut above_a_list) = (HashSet::new(), HashSet::new());
    for deployment in graph.deployments.iter().filter(|made| !made.is_skipped) {
        let mut paths = deployment.application.named_paths();
        let is_of_one_app = paths.any(|path| kind_of_overlay(&path).is_some());
        let mut kinds = deployment.files().filter_map(kind_of_overlay).peekable();
        if !is_of_one_app && kinds.peek().is_some() {
            listed.extend(kinds);
            above_a_list.extend(graph.lineage(deployment).map(|made| made.id));
        }
    }
    // One from which the list is deployed is how the cluster is started.
    overlays
        .into_iter()
        .filter(|(root, kind)| listed.contains(kind) && !above_a_list.contains(&root.id))
        .map(|(root, _)| root)
        .collect()
}
