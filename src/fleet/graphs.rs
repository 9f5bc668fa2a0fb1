//! Sets up the walks that give a fleet's graphs: one for each cluster, and one for all else that a
//! branch holds.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Branch, Fleet};
use crate::argo::{Build, Certainty, Deployment, Graph, Identity, Walk};
use crate::error::Result;
use crate::git::Oid;
use crate::layout::ClusterId;
use crate::repo_url::RepoUrl;
use itertools::Itertools;

/// How much of a graph is built.
#[derive(Clone, Default)]
pub struct Effort {
    pub build: Build,
    /// The fingerprints of workloads that need not be built.
    pub unchanged: HashSet<Oid>,
    pub keeps_workloads: bool,
    /// What an earlier graph took for this repository's URL. A tree that has lost files may no longer
    /// tell.
    pub assumed_url: Option<RepoUrl>,
    /// Without it, every cluster is built.
    pub focus: Option<Arc<Focus>>,
}

/// What a change to a layout without app lists can reach. The other clusters' Applications are only
/// read.
pub struct Focus {
    pub clusters: HashSet<ClusterId>,
    pub changed: Vec<String>,
}

impl Focus {
    fn spares(&self, branch: &Branch, deployment: &Deployment, graph: &[Deployment]) -> bool {
        branch
            .cluster_served_by(deployment, graph)
            .is_some_and(|cluster| !self.clusters.contains(&cluster.id))
            && !self.changed.iter().any(|file| deployment.depends_on(file))
    }
}

impl Effort {
    /// `build`, less the workloads that are the same in the graph that `earlier` gives.
    pub fn since(build: Build, earlier: impl FnOnce() -> Result<Option<Graph>>) -> Result<Self> {
        let earlier = if build == Build::Workloads {
            earlier()?
        } else {
            None
        };
        Ok(Self {
            build,
            unchanged: earlier
                .as_ref()
                .map(Graph::fingerprints)
                .unwrap_or_default(),
            ..Self::default()
        })
    }

    pub fn within(self, focus: Option<&Arc<Focus>>) -> Self {
        Self {
            focus: focus.cloned(),
            ..self
        }
    }
}

impl From<Build> for Effort {
    fn from(build: Build) -> Self {
        Self {
            build,
            ..Self::default()
        }
    }
}

impl Fleet {
    /// What a source has to say to mean the files of the branch called `branch`.
    pub(super) fn identity(&self, branch: &str) -> Identity {
        let is_head = match &self.remote.default_branch {
            Some(default) => (default == branch).then_some(Certainty::Known),
            None if self.layout().envs.branches() == [branch] => Some(Certainty::Known),
            None => ["main", "master"]
                .contains(&branch)
                .then_some(Certainty::Assumed),
        };
        Identity {
            url: self.url().cloned(),
            is_url_confirmed: self.declared_url().is_some(),
            assumed_url: None,
            branch: branch.to_owned(),
            is_head,
        }
    }

    /// Whether `file` holds an Application outside the clusters, or one of those reads it.
    pub fn is_read_outside_clusters(&self, branch: &Branch, file: &str) -> bool {
        let find = || {
            let graph = self
                .graph_outside_clusters(branch, &Effort::default())
                .unwrap_or_default();
            let written = graph
                .deployments
                .iter()
                .filter_map(|deployment| deployment.manifest()?.file());
            Arc::new(
                graph
                    .deployments
                    .iter()
                    .flat_map(Deployment::files)
                    .chain(written)
                    .map(str::to_owned)
                    .collect(),
            )
        };
        branch.read_outside_clusters.get((), find).contains(file)
    }

    /// The Applications of `branch` that are no cluster's parent, nor below one.
    pub fn graph_outside_clusters(&self, branch: &Branch, effort: &Effort) -> Result<Graph> {
        let name = branch.name.as_ref().or(self.remote.default_branch.as_ref());
        let walk = Walk {
            checkout: &branch.checkout,
            survey: &|| branch.survey().clone(),
            build: effort.build,
            unchanged: &effort.unchanged,
            keeps_workloads: effort.keeps_workloads,
            is_elsewhere: &|file| branch.is_cluster_file(file),
            is_spared: &|deployment, graph| {
                effort
                    .focus
                    .as_ref()
                    .is_some_and(|focus| focus.spares(branch, deployment, graph))
            },
        };
        let identity = Identity {
            assumed_url: effort.assumed_url.clone(),
            ..self.identity(name.unwrap_or(&self.layout().envs[0].branch))
        };
        if self.layout().has_app_list() {
            return walk.all_of(identity, &branch.survey_of(&branch.files.below("")?), &[]);
        }
        branch.prepare_holdings();
        // What deploys a cluster's overlay may be in another repository.
        let places = branch
            .clusters
            .iter()
            .flat_map(|cluster| &cluster.places)
            .map(|place| place.path.clone());
        let overlays =
            places.filter(|place| branch.checkout.files.kustomization_in(place).is_some());
        walk.all_of(identity, branch.survey(), &overlays.collect_vec())
    }
}
