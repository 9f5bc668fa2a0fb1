//! A new cluster that would deploy another cluster's files. Renaming cannot mend that where a shared
//! file names them, or where they go by another name.

use std::collections::HashSet;

use crate::argo::Deployment;
use crate::finding::Finding;
use crate::layout::ClusterId;
use crate::rules::{Scene, entry_paths};

pub fn of_new_clusters(scene: Scene<'_>, added: &HashSet<&ClusterId>) -> Vec<Finding> {
    let (branch, graph) = (scene.branch, scene.graph);
    let finding = |deployment: &Deployment| {
        let new = branch
            .cluster_deploying(deployment, &graph.deployments)
            .filter(|deployer| added.contains(&deployer.id))?;
        deployment.manifest()?;
        let (path, owner) = deployment.application.named_paths().find_map(|path| {
            let (owner, _) = branch.owner_of(&path)?;
            (owner.id != new.id).then_some((path, owner))
        })?;
        let message = format!(
            "{} of {} reads {path}, which belongs to {}",
            deployment.label, new.id.name, owner.id.name
        );
        let finding = entry_paths::FOREIGN
            .at(scene.with(deployment).place_of_text(&path), message)
            .hint(
                "unless the two are meant to share it, change the path or patch it on the branch",
            );
        Some(finding.at_most_warning())
    };
    graph.deployments.iter().filter_map(finding).collect()
}
