//! Which cluster an Application of the shared graph is for.

use itertools::Itertools;

use super::Branch;
use crate::argo::{Application, Deployment, Destination, Graph};
use crate::layout::{ClusterId, is_ordinary_word};
use crate::{names, text};

/// The cluster whose paths `deployment` reads, that it deploys to, or in whose files it is written.
/// Failing those, it is its maker's cluster.
pub fn served_by<'b>(
    branch: &'b Branch,
    graph: &Graph,
    deployment: &Deployment,
) -> Option<&'b ClusterId> {
    graph.lineage(deployment).find_map(|made| {
        // Only a generator's names are sure to follow the cluster.
        let by_name = || {
            graph.maker_of(made).filter(|maker| maker.is_set())?;
            let (_, name) = branch.owners.names.find(&made.label).last()?;
            // Where two envs have a cluster of that name, `test-edge-machines` tells which is meant.
            let in_named_env = || {
                let ids = branch.owners.called(name).map(|cluster| &cluster.id);
                ids.filter(|id| text::contains_whole(&made.label, &id.env.name))
                    .exactly_one()
                    .ok()
            };
            branch
                .owners
                .only_one_called(name)
                .map(|cluster| &cluster.id)
                .or_else(in_named_env)
        };
        let by_destination = || at_destination_of(branch, &made.application);
        // One that is generated for each cluster may deploy to the hub.
        let is_named = |id: &&ClusterId| branch.owners.names.mentions(&made.label, &id.name);
        read_by(branch, &made.application)
            .or_else(|| by_destination().filter(is_named))
            .or_else(|| by_name().filter(|named| !is_ordinary_word(&named.name)))
            .or_else(by_destination)
            .or_else(by_name)
            .or_else(|| written_in(branch, made))
    })
}

/// The cluster in whose files `deployment` is written, or else the one that its maker is for.
pub fn deployer_of<'b>(
    branch: &'b Branch,
    graph: &Graph,
    deployment: &Deployment,
) -> Option<&'b ClusterId> {
    written_in(branch, deployment).or_else(|| served_by(branch, graph, graph.maker_of(deployment)?))
}

fn written_in<'b>(branch: &'b Branch, deployment: &Deployment) -> Option<&'b ClusterId> {
    let assumed_for = deployment
        .is_applied_by_hand()
        .then_some(&*deployment.label);
    Some(&branch.owners.of(deployment.file().or(assumed_for)?)?.id)
}

/// The cluster that owns a folder or a values file of `application`.
pub fn read_by<'b>(branch: &'b Branch, application: &Application) -> Option<&'b ClusterId> {
    let mut paths = application.named_paths();
    paths.find_map(|path| Some(&branch.owners.of(&path)?.id))
}

pub fn at_destination_of<'b>(
    branch: &'b Branch,
    application: &Application,
) -> Option<&'b ClusterId> {
    match application
        .destination
        .as_ref()
        .filter(|to| !to.is_local())?
    {
        Destination::Name(name) => {
            let name = names::cluster_in_context(name).unwrap_or(name);
            Some(&branch.owners.only_one_called(name)?.id)
        }
        Destination::Server(url) => branch.entries.cluster_at(url),
    }
}

/// A root that deploys to `in-cluster` runs wherever it is applied. So it goes to another cluster when its
/// file moves into that one's folder, although no field changes. This gives the two clusters.
pub fn other_host<'b>(
    was: (&'b Branch, &Graph, &Deployment),
    is: (&'b Branch, &Graph, &Deployment),
) -> Option<[&'b ClusterId; 2]> {
    let host = |(branch, graph, made): (&'b Branch, &Graph, &Deployment)| {
        let is_local = made.application.destination.as_ref()?.is_local();
        let is_root = graph
            .maker_of(made)
            .is_none_or(Deployment::is_applied_by_hand);
        served_by(branch, graph, made).filter(|_| is_local && is_root)
    };
    let (from, to) = (host(was)?, host(is)?);
    (!from.is_same_cluster(to)).then_some([from, to])
}
