//! A read-only view of the repository: its branches, their clusters, and each cluster's files.

mod app_of_apps;
mod branch;
mod child;
mod cluster;
mod cluster_graph;
mod departure;
mod dropped;
#[cfg(test)]
pub mod fixture;
mod folders;
mod graphs;
mod installer;
mod neighbours;
mod prediction;
mod proof;
mod reach;
mod readers;
mod rendering;
mod switched_off;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

pub use app_of_apps::{AppOfApps, Lost};
pub use branch::Branch;
pub use child::Child;
pub use cluster::Cluster;
pub use cluster_graph::{ClusterGraph, Host};
pub use departure::Departure;
pub use graphs::{Effort, Focus};
use itertools::Itertools;
use rayon::prelude::*;
pub use reach::{Reach, Version};
pub use readers::Readers;
pub use rendering::Rendering;

use crate::error::{Error, Result};
use crate::files::Change;
use crate::layout::{ClusterId, Layout, Names};
use crate::repo_url::RepoUrl;
use crate::settings::Settings;
use crate::text;

pub struct Fleet {
    pub settings: Arc<Settings>,
    pub branches: Vec<Arc<Branch>>,
    pub names: Names,
    remote: RemoteFacts,
    url: OnceLock<Option<RepoUrl>>,
    neighbourhoods: neighbours::Neighbourhoods,
    folder_keys: OnceLock<std::collections::HashSet<&'static str>>,
}

/// What the clone knows of its remote.
#[derive(Clone, Default)]
pub struct RemoteFacts {
    pub url: Option<RepoUrl>,
    pub default_branch: Option<String>,
}

impl Fleet {
    pub fn new(settings: Arc<Settings>, branches: Vec<Arc<Branch>>, remote: RemoteFacts) -> Self {
        let names = Names::new(
            branches
                .iter()
                .flat_map(|branch| &branch.clusters)
                .map(|cluster| cluster.id.name.as_str()),
        );
        Self {
            settings,
            branches,
            names,
            remote,
            url: OnceLock::new(),
            neighbourhoods: Default::default(),
            folder_keys: OnceLock::new(),
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.settings.layout
    }

    /// The fleet with changes made to some of its branches. Its URL stays what it was.
    pub fn with<'c>(&self, changes: impl Fn(&Branch) -> Option<&'c [Change]>) -> Result<Self> {
        let changed = |branch: &Arc<Branch>| match changes(branch) {
            Some(changes) => Branch::read(
                self.layout(),
                branch.name.as_deref(),
                branch.files.with(changes)?,
            ),
            None => Ok(branch.clone()),
        };
        let branches = self.branches.iter().map(changed).collect::<Result<_>>()?;
        Ok(Self {
            url: self.declared_url().cloned().into(),
            ..Self::new(self.settings.clone(), branches, self.remote.clone())
        })
    }

    pub fn with_url(&self, url: RepoUrl) -> Self {
        Self {
            url: Some(url).into(),
            ..Self::new(
                self.settings.clone(),
                self.branches.clone(),
                self.remote.clone(),
            )
        }
    }

    pub fn branch(&self, name: &str) -> Option<&Branch> {
        self.branches
            .iter()
            .map(|branch| &**branch)
            .find(|branch| branch.name.as_deref() == Some(name))
    }

    pub fn clusters_of<'a>(&'a self, branch: &'a Branch) -> impl Iterator<Item = Cluster<'a>> {
        (0..branch.clusters.len()).map(move |index| Cluster::new(self, branch, index))
    }

    /// Every cluster, including any whose files lie on another env's branch.
    pub fn all_clusters(&self) -> impl Iterator<Item = Cluster<'_>> {
        self.branches
            .iter()
            .flat_map(|branch| self.clusters_of(branch))
    }

    /// The clusters that Argo CD reads: those on their env's own branch.
    pub fn clusters(&self) -> impl Iterator<Item = Cluster<'_>> {
        self.all_clusters().filter(Cluster::is_on_own_branch)
    }

    pub fn cluster(&self, id: &ClusterId) -> Option<Cluster<'_>> {
        self.clusters().find(|cluster| cluster.paths.id == *id)
    }

    /// Those of `ids` that it has, with their files parsed.
    pub fn load(&self, ids: &[ClusterId]) -> Result<Vec<AppOfApps<'_>>> {
        let wanted: HashSet<_> = ids.iter().collect();
        let clusters = self
            .clusters()
            .filter(|cluster| wanted.contains(cluster.id()))
            .collect_vec();
        clusters.into_par_iter().map(AppOfApps::load).collect()
    }

    /// The same cluster's other kind.
    pub fn twin<'a>(&'a self, branch: &'a Branch, id: &ClusterId) -> Option<Cluster<'a>> {
        self.clusters_of(branch)
            .find(|other| other.id().is_same_cluster(id) && other.id().kind != id.kind)
    }

    /// Like `cluster`, with an error that says what is there instead.
    pub fn require(&self, id: &ClusterId) -> Result<Cluster<'_>> {
        self.cluster(id).ok_or_else(|| {
            let ids = || self.clusters().map(|cluster| cluster.id());
            let mut hints = ids()
                .filter(|other| other.name == id.name)
                .map(|other| format!("there is {other}: {}", text::shell(other.flags())))
                .collect_vec();
            if hints.is_empty() {
                hints.extend(text::did_you_mean(&id.name, ids().map(|other| &other.name)));
            }
            if self.settings.inferred_text().is_some() {
                hints.push(
                    "the layout is inferred; `incubate init` proposes it as settings that you can correct"
                        .to_owned(),
                );
            }
            Error::refused(
                "unknown-cluster",
                format!("{} has no cluster {id}", id.env.branch),
            )
            .hints(hints)
            .hint(
                "`incubate list` shows the clusters; \
                     one in review is among them once it is merged and fetched",
            )
        })
    }

    /// What the flag or the settings say, else the parents, else the remote.
    pub fn url(&self) -> Option<&RepoUrl> {
        self.declared_url().or(self.remote.url.as_ref())
    }

    fn declared_url(&self) -> Option<&RepoUrl> {
        let find = || {
            self.settings
                .repo_url
                .clone()
                .or_else(|| self.url_of_parents())
        };
        self.url.get_or_init(find).as_ref()
    }

    /// The remote's repository if any parent names it, else the one that most parents name.
    fn url_of_parents(&self) -> Option<RepoUrl> {
        const SAMPLE: usize = 15;
        let with_parent: Vec<_> = self
            .all_clusters()
            .filter(|cluster| cluster.has_parent())
            .collect();
        let sample = with_parent
            .iter()
            .step_by(with_parent.len().div_ceil(SAMPLE).max(1));
        let urls: Vec<_> = sample
            .filter_map(|cluster| cluster.parent()?.repo_url())
            .collect();
        let support = |url: &&RepoUrl| {
            let is_remote = self
                .remote
                .url
                .as_ref()
                .is_some_and(|remote| remote.is(url.as_str()));
            (is_remote, urls.iter().filter(|other| other == url).count())
        };
        urls.iter().rev().max_by_key(support).cloned()
    }
}
