//! Whether a cluster that is to be removed manages others.

use std::collections::HashSet;

use crate::argo::Deployment;
use crate::error::{Error, Result};
use crate::fleet::{Branch, Cluster, ClusterGraph};

/// An Application in the cluster's own files from which another cluster's come, out of files that
/// are not its own.
fn root_of_others<'g>(own: &'g ClusterGraph<'_>) -> Option<&'g str> {
    let graph = &own.graph;
    let own_file = |deployment: &'g Deployment| {
        deployment
            .file()
            .filter(|file| own.app_of_apps.is_none() && own.cluster.owns(file))
    };
    let is_anothers = |deployment: &&'g Deployment| {
        let written = match graph.maker_of(deployment) {
            Some(set) if set.is_set() => set,
            _ => deployment,
        };
        written.file().is_some()
            && own_file(written).is_none()
            && own
                .served_by(deployment)
                .is_some_and(|served| served != own.id())
    };
    let below_own =
        |deployment: &'g Deployment| graph.lineage(deployment).skip(1).find_map(own_file);
    // What another cluster deploys for itself too does not hang on this one.
    let deployed_elsewhere: HashSet<_> = graph
        .deployments
        .iter()
        .filter(|made| made.maker.is_some() && below_own(made).is_none())
        .filter_map(|made| made.manifest()?.file())
        .collect();
    let is_only_from_here = |made: &Deployment| {
        let file = made.manifest().and_then(|manifest| manifest.file());
        file.is_none_or(|file| !deployed_elsewhere.contains(file))
    };
    let with_roots = graph
        .deployments
        .iter()
        .filter_map(|made| Some((made, below_own(made)?)));
    with_roots
        .filter(|(made, _)| is_anothers(made) && is_only_from_here(made))
        .map(|(_, root)| root)
        .next()
}

/// An error if other clusters are known to be managed through this one.
pub(super) fn refuse(part: &ClusterGraph<'_>) -> Result<()> {
    let cluster = part.cluster;
    let through = cluster.hub_file().or_else(|| inner_place(cluster));
    match through.or_else(|| root_of_others(part).map(str::to_owned)) {
        Some(file) => Err(Error::refused(
            "in-use",
            format!("{} manages other clusters, through {file}", cluster.id()),
        )
        .hint("remove those first, or move them to another hub")),
        None => Ok(()),
    }
}

/// A folder or a file of another cluster's inside one of this cluster's folders.
fn inner_place(cluster: Cluster<'_>) -> Option<String> {
    let Branch { files, owners, .. } = cluster.branch;
    let inside = cluster
        .places()
        .iter()
        .flat_map(|place| files.below(&place.path).unwrap_or_default());
    inside
        .filter(|file| !owners.is_for_app_list(file))
        .find_map(|file| {
            let (owner, place) = owners.place_of(&file)?;
            (owner.id != *cluster.id()).then(|| place.path.clone())
        })
}
