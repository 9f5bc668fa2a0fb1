//! The Applications of one branch. Each part of the graph is walked when it is first asked for.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use super::app_of_apps::AppOfApps;
use super::seeds::Seeds;
use super::{Branch, Cluster, ClusterGraph, Effort, Fleet, Focus, cluster_graph, shared_graph};
use crate::argo::{Build, Graph};
use crate::error::Result;
use crate::layout::ClusterId;
use crate::memo::Memo;
use crate::repo_url::RepoUrl;

pub struct BranchGraph<'a> {
    pub fleet: &'a Fleet,
    pub branch: &'a Branch,
    focus: Option<Arc<Focus>>,
    assumed_url: Option<RepoUrl>,
    /// Only those of the clusters in focus are kept, since a whole fleet's would fill the memory.
    below_parents: Memo<(ClusterId, Build), Result<Arc<AppOfApps<'a>>>>,
    shared: Memo<Build, Result<Arc<Graph>>>,
    shares: Memo<Build, Arc<[ClusterGraph<'a>]>>,
}

impl<'a> BranchGraph<'a> {
    /// All of the branch.
    pub fn whole(fleet: &'a Fleet, branch: &'a Branch) -> Self {
        Self::with_focus(fleet, branch, None)
    }

    /// As much of the branch as bears on `clusters`.
    pub fn around(fleet: &'a Fleet, branch: &'a Branch, clusters: HashSet<ClusterId>) -> Self {
        Self::around_change(fleet, [branch, branch], clusters, Vec::new())
    }

    /// As much of `branch` as bears on `clusters`, or on the `changed` files by which it differs from
    /// its `other` version.
    pub fn around_change(
        fleet: &'a Fleet,
        [branch, other]: [&'a Branch; 2],
        clusters: HashSet<ClusterId>,
        changed: Vec<String>,
    ) -> Self {
        let seeds = Some(Seeds::find([branch, other], &clusters, &changed));
        let focus = Focus {
            clusters,
            changed: crate::argo::ChangedFiles::new(&changed),
            seeds,
        };
        Self::with_focus(fleet, branch, Some(Arc::new(focus)))
    }

    /// The graph with which a removal proves that a file is not needed. It uses no seeds, so all of
    /// the branch is read. In the shared graph, an Application is left unbuilt if it is for a
    /// cluster outside `clusters` and reads none of the `changed` files. One that is for no
    /// particular cluster is built.
    pub fn for_proof(
        fleet: &'a Fleet,
        branch: &'a Branch,
        clusters: &[ClusterId],
        changed: Vec<String>,
    ) -> Self {
        let focus = Focus {
            clusters: clusters.iter().cloned().collect(),
            changed: crate::argo::ChangedFiles::new(&changed),
            seeds: None,
        };
        Self::with_focus(fleet, branch, Some(Arc::new(focus)))
    }

    fn with_focus(fleet: &'a Fleet, branch: &'a Branch, focus: Option<Arc<Focus>>) -> Self {
        Self {
            fleet,
            branch,
            focus,
            assumed_url: None,
            below_parents: Memo::default(),
            shared: Memo::default(),
            shares: Memo::default(),
        }
    }

    /// The graph of another version of the branch, with the same focus.
    pub fn of_version<'b>(&self, fleet: &'b Fleet, branch: &'b Branch) -> BranchGraph<'b> {
        BranchGraph::with_focus(fleet, branch, self.focus.clone())
    }

    /// Takes for this repository's URL what `earlier` took. A tree that has lost files may no longer
    /// tell.
    pub fn assuming_as(self, earlier: &Graph) -> Self {
        Self {
            assumed_url: earlier.identity.assumed_url.clone(),
            ..self
        }
    }

    pub fn cluster(&self, id: &ClusterId) -> Option<Cluster<'a>> {
        self.fleet.cluster_on(self.branch, id)
    }

    /// The part below the parent of the cluster `id`, if the branch has that cluster with an app list.
    pub fn below_parent(
        &self,
        id: &ClusterId,
        effort: impl Into<Effort>,
    ) -> Result<Option<Arc<AppOfApps<'a>>>> {
        let Some(cluster) = self
            .cluster(id)
            .filter(|cluster| cluster.paths.values.is_some())
        else {
            return Ok(None);
        };
        let effort = effort.into();
        let walk = |cluster| AppOfApps::with_graph(cluster, effort.clone()).map(Arc::new);
        if self
            .focus
            .as_ref()
            .is_none_or(|focus| !focus.clusters.contains(id))
        {
            return walk(cluster.in_passing()).map(Some);
        }
        remembered(
            &self.below_parents,
            |build| (id.clone(), build),
            effort.build,
            || walk(cluster),
        )
        .map(Some)
    }

    /// The part that is below no such parent.
    pub fn shared(&self, effort: impl Into<Effort>) -> Result<Arc<Graph>> {
        let (effort, focus) = (effort.into(), self.focus.as_deref());
        let walk = || {
            shared_graph::walk(
                self.fleet,
                self.branch,
                &effort,
                focus,
                self.assumed_url.clone(),
            )
        };
        remembered(
            &self.shared,
            |build| build,
            effort.build,
            || walk().map(Arc::new),
        )
    }

    /// Each cluster's share of the shared graph, in the order of the clusters.
    pub fn shares(&self, build: Build) -> Result<Arc<[ClusterGraph<'a>]>> {
        let build = build.min(Build::Applications);
        let graph = self.shared(build)?;
        let divide = || cluster_graph::divide(self.fleet, self.branch, &graph).into();
        Ok(self.shares.get(build, divide))
    }

    /// The shares of the clusters `ids`.
    pub fn shares_of(&self, ids: &[ClusterId], build: Build) -> Result<Vec<ClusterGraph<'a>>> {
        let wanted: HashSet<_> = ids.iter().collect();
        let shares = self.shares(build)?;
        Ok(shares
            .iter()
            .filter(|share| wanted.contains(share.id()))
            .cloned()
            .collect())
    }

    /// All Applications of the cluster `id`. The part below its parent comes first.
    pub fn of_cluster(&self, id: &ClusterId, build: Build) -> Result<Vec<ClusterGraph<'a>>> {
        let below = self
            .below_parent(id, build)?
            .map(ClusterGraph::below_parent);
        let shares = self.shares_of(std::slice::from_ref(id), build)?;
        Ok(below.into_iter().chain(shares).collect())
    }
}

/// Returns the result of `walk`, from `memo` where that is possible. A walk that builds workloads
/// is never taken from `memo`, because each `Effort` may skip different workloads. Such a walk
/// finds all the Applications too, so it is stored for later callers that ask for
/// `Build::Applications`, unless a result for those is there already.
fn remembered<K: Hash + Eq, T: Clone>(
    memo: &Memo<K, Result<T>>,
    key: impl Fn(Build) -> K,
    build: Build,
    walk: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if build < Build::Workloads {
        return memo.get(key(build), walk);
    }
    let walked = walk()?;
    memo.get(key(Build::Applications), || Ok(walked.clone()))?;
    Ok(walked)
}
