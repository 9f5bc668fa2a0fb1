//! Walks the shared graph of a branch: every Application that is no cluster's parent with an app
//! list, nor below one.

use std::collections::HashSet;

use rayon::prelude::*;

use super::{Branch, Effort, Fleet, Focus, served_by};
use crate::argo::{self, Deployment, Graph, Identity, Walk};
use crate::error::Result;
use crate::layout::ClusterId;
use crate::repo_url::RepoUrl;

/// Walks the shared graph of `branch`. Without a `focus`, all of the tree is walked, and built as
/// far as `effort` says.
///
/// `assumed_url` is the URL that an earlier graph assumed for this repository. It is passed on
/// because the files from which that URL was worked out may have been deleted since.
pub(super) fn walk(
    fleet: &Fleet,
    branch: &Branch,
    effort: &Effort,
    focus: Option<&Focus>,
    assumed_url: Option<RepoUrl>,
) -> Result<Graph> {
    let owners = &branch.owners;
    let seeds = focus.and_then(|focus| focus.seeds.as_ref());
    let unrelated = seeds.map(|seeds| &seeds.unrelated);
    let is_unrelated = |file: &str| {
        unrelated.is_some_and(|ids| owners.of(file).is_some_and(|owner| ids.contains(&owner.id)))
    };
    let is_spared = |deployment: &Deployment, graph: &Graph| {
        focus.is_some_and(|focus| {
            served_by(branch, graph, deployment).is_some_and(|id| !focus.clusters.contains(id))
                && !focus.changed.iter().any(|file| deployment.depends_on(file))
        })
    };
    let survey = match seeds {
        Some(seeds) => &branch.survey_of(&seeds.files),
        None => branch.survey()?,
    };
    let walk = Walk {
        checkout: &branch.checkout,
        clusters: &|| branch.declared().clusters.clone(),
        build: effort.build,
        unchanged: &effort.unchanged,
        keeps_workloads: effort.keeps_workloads,
        is_elsewhere: &|file| owners.is_main_file(file) || is_unrelated(file),
        is_spared: &is_spared,
    };
    let name = branch
        .name
        .as_ref()
        .or(fleet.remote.default_branch.as_ref());
    let identity = Identity {
        assumed_url,
        ..fleet.identity(name.unwrap_or(&fleet.layout().envs[0].branch))
    };
    argo::graph_of_survey(&walk, identity, survey, &overlays(branch, unrelated))
}

/// The clusters' own folders that have a kustomization, such as `overlays/edge-1`. The walk is
/// given these because the Application that deploys one may be in another repository. The
/// `unrelated` clusters are left out. So are the clusters with an app list, since that list says
/// what is deployed.
fn overlays(branch: &Branch, unrelated: Option<&HashSet<ClusterId>>) -> Vec<String> {
    let clusters = branch.clusters.par_iter().filter(|cluster| {
        cluster.values.is_none() && unrelated.is_none_or(|ids| !ids.contains(&cluster.id))
    });
    let places = clusters.flat_map_iter(|cluster| branch.owners.places_of(&cluster.id));
    places
        .filter(|place| {
            branch
                .checkout
                .files
                .kustomization_in(&place.path)
                .is_some()
        })
        .map(|place| place.path.clone())
        .collect()
}

/// Whether `file` holds an Application of the shared graph, or one of those reads it.
pub fn is_read_in_shared_graph(fleet: &Fleet, branch: &Branch, file: &str) -> bool {
    let read = branch.read_in_shared_graph.get(|| {
        let graph = walk(fleet, branch, &Effort::default(), None, None).unwrap_or_default();
        let files = graph
            .deployments
            .iter()
            .flat_map(|made| made.files().chain(made.file()));
        files.map(str::to_owned).collect()
    });
    read.contains(file)
}
