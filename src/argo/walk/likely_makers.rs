//! An Application that is unknown, such as one with a plugin, is not followed. What is written in
//! its folder then looks as if it were applied by hand, and applying it so would bypass the plugin.

use std::collections::HashMap;

use crate::argo::{Checkout, Deployment, Graph, Identity};
use crate::path;

/// Sets `likely_maker` throughout `graph`.
pub(super) fn note(graph: &mut Graph, checkout: &Checkout) {
    let mut makers = HashMap::new();
    for deployment in &graph.deployments {
        for folder in unfollowed_folders(deployment, &graph.identity) {
            for file in files_deployed_from(&folder, checkout) {
                makers.entry(file).or_insert(deployment.id);
            }
        }
    }
    if makers.is_empty() {
        return;
    }
    for index in 0..graph.deployments.len() {
        let deployment = &graph.deployments[index];
        let above = graph.maker_of(deployment);
        // What Kustomize has built is in no file, so it goes by its kustomization's.
        let files = deployment
            .file()
            .into_iter()
            .chain(above.map(|above| &*above.label));
        let maker = files
            .filter(|_| above.is_none_or(Deployment::is_applied_by_hand))
            .find_map(|file| makers.get(file))
            .filter(|maker| **maker != deployment.id);
        graph.deployments[index].likely_maker = maker.copied();
    }
}

fn unfollowed_folders(deployment: &Deployment, identity: &Identity) -> Vec<String> {
    if deployment.manifest().is_none()
        || deployment.is_conjectured
        || (deployment.unknown.is_none() && !deployment.reads_elsewhere)
    {
        return Vec::new();
    }
    let sources = deployment.application.sources.iter();
    sources
        .filter(|source| identity.is_this_repository(&source.repo_url))
        .filter_map(|source| path::resolve("", source.path.as_ref()?))
        .collect()
}

fn files_deployed_from(folder: &str, checkout: &Checkout) -> Vec<String> {
    if let Some(top) = checkout.files.kustomization_in(folder) {
        let kustomization = checkout.kustomization(folder);
        let listed = kustomization.deploying.iter().map(|(file, _)| file.clone());
        return listed.chain([top]).collect();
    }
    let names = checkout.files.names(folder).unwrap_or_default();
    names.iter().map(|name| path::join(folder, name)).collect()
}
