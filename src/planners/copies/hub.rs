//! Whether a cluster that is to be removed manages others.

use std::collections::HashSet;

use crate::argo::{Deployment, Destination};
use crate::error::{Error, Result};
use crate::fleet::ClusterGraph;
use crate::path;

/// An Application in the cluster's own files from which another cluster's come, out of files that
/// are not its own.
fn root_of_others<'g>(own: &'g ClusterGraph<'_>) -> Option<&'g str> {
    let (branch, graph) = (own.cluster.branch, &own.graph);
    let own_file = |deployment: &'g Deployment| {
        let file = deployment.manifest()?.file()?;
        (branch.owner_of(file)?.0.id == *own.id()).then_some(file)
    };
    let is_anothers = |deployment: &&'g Deployment| {
        let written = match graph.maker_of(deployment) {
            Some(set) if set.is_set() => set,
            _ => deployment,
        };
        let served = || branch.cluster_served_by(deployment, &graph.deployments);
        written
            .manifest()
            .is_some_and(|manifest| manifest.file().is_some())
            && own_file(written).is_none()
            && served().is_some_and(|served| served.id != *own.id())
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

/// A warning if the cluster deploys to Argo CD's own, from beside another that deploys elsewhere.
/// It may be the hub, or only an env that runs there.
pub fn warning(own: &ClusterGraph<'_>) -> Option<String> {
    let (branch, graph) = (own.cluster.branch, &own.graph);
    let is_local = |made: &Deployment| {
        let destination = made.application.destination.as_ref();
        destination.is_some_and(Destination::is_local)
    };
    let beside_another = |local: &Deployment| {
        let mut neighbours = graph.made_by(local.maker?).filter_map(|made| {
            let served = branch.cluster_served_by(made, &graph.deployments)?;
            (served.id != *own.id()).then_some((made, served))
        });
        let (_, other) = neighbours.clone().next()?;
        neighbours.all(|(made, _)| !is_local(made)).then(|| {
            format!(
                "{} deploys to the cluster that runs the Argo CD of {}, so Argo CD itself may go with it",
                local.label, other.id.name
            )
        })
    };
    own.tops()
        .filter(|top| is_local(top))
        .find_map(beside_another)
}

/// An error if other clusters are known to be managed through this one.
pub fn refuse(graph: &ClusterGraph<'_>) -> Result<()> {
    let (cluster, branch) = (graph.cluster, graph.cluster.branch);
    let is_inside = |place: &str| {
        cluster
            .paths
            .places
            .iter()
            .any(|own| path::is_under(place, &own.path))
    };
    let mut theirs = branch
        .clusters
        .iter()
        .filter(|other| other.id != *cluster.id())
        .flat_map(|other| &other.places)
        .map(|place| place.path.as_str());
    match branch
        .hub_file_of(cluster.paths)
        .or_else(|| theirs.find(|place| is_inside(place)))
        .or_else(|| root_of_others(graph))
    {
        Some(file) => Err(Error::refused(
            "in-use",
            format!("{} manages other clusters, through {file}", cluster.id()),
        )
        .hint("remove those first, or move them to another hub")),
        None => Ok(()),
    }
}
