//! A read-only view of the repository: its branches, their clusters, and each cluster's files.

mod app_of_apps;
mod branch;
mod child;
mod folders;
mod readers;

use std::sync::{Arc, OnceLock};

pub use app_of_apps::{AppOfApps, Rendering};
pub use branch::{Branch, Chart};
pub use child::Child;
pub use folders::FOLDER_KEYS;
pub use readers::Readers;

use crate::argo::Application;
use crate::error::{Error, Result};
use crate::files::Change;
use crate::layout::values::Values;
use crate::layout::{ClusterId, Layout, Names};
use crate::repo_url::RepoUrl;
use crate::settings::Settings;
use crate::text;

/// A cluster's two files.
#[derive(Clone, Debug)]
pub struct ClusterPaths {
    pub id: ClusterId,
    pub parent: Option<String>,
    /// Its own values file, which may be missing.
    pub values: String,
}

impl ClusterPaths {
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.parent.iter().chain([&self.values])
    }
}

/// A cluster, with where it was found.
#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    pub fleet: &'a Fleet,
    pub branch: &'a Branch,
    pub paths: &'a ClusterPaths,
}

/// What is known of the repository's URL before any file is read.
#[derive(Clone, Default)]
pub struct UrlHints {
    pub given: Option<RepoUrl>,
    pub of_remote: Option<RepoUrl>,
}

pub struct Fleet {
    pub settings: Arc<Settings>,
    pub branches: Vec<Arc<Branch>>,
    pub names: Names,
    url_hints: UrlHints,
    url: OnceLock<Option<RepoUrl>>,
    folder_keys: OnceLock<std::collections::HashSet<&'static str>>,
}

impl Fleet {
    pub fn new(settings: Arc<Settings>, branches: Vec<Arc<Branch>>, url_hints: UrlHints) -> Self {
        let names = Names::new(
            branches.iter().flat_map(|branch| &branch.clusters).map(|cluster| cluster.id.name.as_str()),
        );
        Self { settings, branches, names, url_hints, url: OnceLock::new(), folder_keys: OnceLock::new() }
    }

    pub fn layout(&self) -> &Layout {
        &self.settings.layout
    }

    /// The fleet with changes made to some of its branches. Its URL stays what it was.
    pub fn with<'c>(&self, changes: impl Fn(&Branch) -> Option<&'c [Change]>) -> Result<Self> {
        let changed = |branch: &Arc<Branch>| match changes(branch) {
            Some(changes) => Branch::read(self.layout(), branch.name.as_deref(), branch.files.with(changes)?),
            None => Ok(branch.clone()),
        };
        let hints = UrlHints { given: self.url().cloned(), of_remote: None };
        Ok(Self::new(self.settings.clone(), self.branches.iter().map(changed).collect::<Result<_>>()?, hints))
    }

    pub fn with_url(&self, url: RepoUrl) -> Self {
        Self::new(
            self.settings.clone(),
            self.branches.clone(),
            UrlHints { given: Some(url), of_remote: None },
        )
    }

    pub fn branch(&self, name: &str) -> Option<&Branch> {
        self.branches.iter().map(|branch| &**branch).find(|branch| branch.name.as_deref() == Some(name))
    }

    pub fn clusters_of<'a>(&'a self, branch: &'a Branch) -> impl Iterator<Item = Cluster<'a>> {
        branch.clusters.iter().map(move |paths| Cluster { fleet: self, branch, paths })
    }

    /// Every cluster, including any whose files lie on another env's branch.
    pub fn all_clusters(&self) -> impl Iterator<Item = Cluster<'_>> {
        self.branches.iter().flat_map(|branch| self.clusters_of(branch))
    }

    /// The clusters that Argo CD reads: those on their env's own branch.
    pub fn clusters(&self) -> impl Iterator<Item = Cluster<'_>> {
        self.all_clusters().filter(Cluster::is_on_own_branch)
    }

    pub fn cluster(&self, id: &ClusterId) -> Option<Cluster<'_>> {
        self.clusters().find(|cluster| cluster.paths.id == *id)
    }

    /// The same cluster's other kind.
    pub fn twin<'a>(&'a self, branch: &'a Branch, id: &ClusterId) -> Option<Cluster<'a>> {
        self.clusters_of(branch).find(|other| other.id().is_same_cluster(id) && other.id().kind != id.kind)
    }

    /// Like `cluster`, with an error that says what is there instead.
    pub fn require(&self, id: &ClusterId) -> Result<Cluster<'_>> {
        self.cluster(id).ok_or_else(|| {
            let namesakes = self.clusters().map(|cluster| cluster.id()).filter(|other| other.name == id.name);
            let nearest = text::did_you_mean(
                &id.name,
                self.clusters().map(|cluster| &cluster.id().name).filter(|name| **name != id.name),
            );
            Error::refused("unknown-cluster", format!("{} has no cluster {id}", id.env.branch))
                .hints(namesakes.map(|other| format!("there is {other}: {}", text::shell(other.flags()))))
                .hints(nearest.filter(|_| self.clusters().all(|cluster| cluster.id().name != id.name)))
                .hint("`incubate list` shows the clusters; one in review is among them once it is merged and fetched")
        })
    }

    /// The flag, else the settings, else what the parents say, else the remote.
    pub fn url(&self) -> Option<&RepoUrl> {
        let UrlHints { given, of_remote } = &self.url_hints;
        let find = || {
            given
                .clone()
                .or_else(|| self.settings.repo_url.clone())
                .or_else(|| self.url_of_parents())
                .or_else(|| of_remote.clone())
        };
        self.url.get_or_init(find).as_ref()
    }

    /// The remote's repository if any parent names it, else the one that most parents name.
    fn url_of_parents(&self) -> Option<RepoUrl> {
        const SAMPLE: usize = 15;
        let with_parent: Vec<_> =
            self.all_clusters().filter(|cluster| cluster.paths.parent.is_some()).collect();
        let sample = with_parent.iter().step_by(with_parent.len().div_ceil(SAMPLE).max(1));
        let urls: Vec<_> = sample.filter_map(|cluster| cluster.parent()?.repo_url()).collect();
        let support = |url: &&RepoUrl| {
            let is_remote = self.url_hints.of_remote.as_ref().is_some_and(|remote| remote.is(url.as_str()));
            (is_remote, urls.iter().filter(|other| other == url).count())
        };
        urls.iter().rev().max_by_key(support).cloned()
    }
}

impl<'a> Cluster<'a> {
    pub fn id(&self) -> &'a ClusterId {
        &self.paths.id
    }

    pub fn layout(&self) -> &'a Layout {
        self.fleet.layout()
    }

    pub fn is_on_own_branch(&self) -> bool {
        self.branch.name.as_ref().is_none_or(|name| *name == self.id().env.branch)
    }

    /// The parent, for a reader that can do without it.
    pub fn parent(&self) -> Option<Application> {
        self.branch.files.document(self.paths.parent.as_ref()?).map(Application::new)
    }

    /// The values, for a reader that can do without them.
    pub fn values(&self) -> Option<Values> {
        self.require_values().ok()
    }

    pub fn require_values(&self) -> Result<Values> {
        let document = self.branch.files.parse(&self.paths.values)?.ok_or_else(|| {
            Error::refused(
                "values-file-missing",
                format!("{} has no values file at {}", self.id(), self.paths.values),
            )
            .hint("`incubate check --all` says more")
        })?;
        Ok(Values::new(document?, self.layout(), self.chart()))
    }

    pub fn chart(&self) -> &'a Chart {
        &self.branch.chart
    }

    pub fn twin(&self) -> Option<Cluster<'a>> {
        self.fleet.twin(self.branch, self.id())
    }
}
