//! A fleet, and the handle by which each of its clusters is reached.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use rayon::prelude::*;

use super::Branch;
use super::branch::{ClusterCache, Parsed};
use super::neighbours::{Neighbourhoods, Position};
use crate::app_list::{Chart, Values};
use crate::argo::{ApplicationFile, Certainty, Elsewhere, Identity, Promotion};
use crate::error::{Error, Result};
use crate::files::Change;
use crate::footprint::{Footprint, FootprintFinder, OwnPlace};
use crate::index::Names;
use crate::layout::{ClusterId, ClusterPaths, Kind, Layout, RevisionKind};
use crate::repo_url::RepoUrl;
use crate::settings::Settings;
use crate::text;

pub struct Fleet {
    pub settings: Arc<Settings>,
    pub branches: Vec<Arc<Branch>>,
    pub names: Names,
    pub(super) remote: RemoteFacts,
    url: OnceLock<Option<RepoUrl>>,
    neighbourhoods: Neighbourhoods,
    /// The keys of entries that are known to name folders.
    pub(super) folder_keys: OnceLock<HashSet<&'static str>>,
}

/// What the clone knows of its remote, and how other repositories are reached.
#[derive(Clone, Default)]
pub struct RemoteFacts {
    pub url: Option<RepoUrl>,
    /// The `file://` URL of the clone itself. Without a remote, no other is known to mean this repository.
    pub folder: Option<RepoUrl>,
    pub default_branch: Option<String>,
    pub elsewhere: Arc<Elsewhere>,
}

impl Fleet {
    pub fn new(settings: Arc<Settings>, branches: Vec<Arc<Branch>>, remote: RemoteFacts) -> Self {
        let names = Names::new(
            branches
                .iter()
                .flat_map(|branch| branch.clusters.iter())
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

    pub fn layout(&self) -> &Arc<Layout> {
        &self.settings.layout
    }

    /// The fleet with changes made to some of its branches. Its URL stays what it was.
    pub fn with<'c>(&self, changes: impl Fn(&Branch) -> Option<&'c [Change]>) -> Result<Self> {
        let changed = |branch: &Arc<Branch>| match changes(branch) {
            Some(changes) => branch.with(changes),
            None => Ok(branch.clone()),
        };
        let branches = self.branches.iter().map(changed).collect::<Result<_>>()?;
        Ok(Self {
            url: self.declared_url().cloned().into(),
            ..Self::new(self.settings.clone(), branches, self.remote.clone())
        })
    }

    /// The fleet with `changes` made to one of its branches.
    pub fn with_changes_to(&self, changed: &Branch, changes: &[Change]) -> Result<Self> {
        self.with(|branch| (branch.name == changed.name && !changes.is_empty()).then_some(changes))
    }

    /// Its own version of `branch`, which is one of a fleet that it was made from.
    pub fn version_of<'a>(&'a self, branch: &'a Branch) -> &'a Branch {
        let own = self.branches.iter().find(|own| own.name == branch.name);
        own.map_or(branch, |own| own)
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
        let on_any = self
            .branches
            .iter()
            .filter_map(|branch| self.cluster_on(branch, id));
        on_any.into_iter().find(Cluster::is_on_own_branch)
    }

    /// The id that the cluster which was added as `id` has here. Where no path tells the env, it
    /// goes by the name.
    pub fn as_found<'i>(&'i self, id: &'i ClusterId) -> &'i ClusterId {
        if self.layout().has_env_in_paths() {
            return id;
        }
        // All such envs share one branch.
        let namesake = self
            .branches
            .iter()
            .find_map(|branch| branch.owners.only_one_called(&id.name));
        namesake.map_or(id, |cluster| &cluster.id)
    }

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
            url: self.url().or(self.remote.folder.as_ref()).cloned(),
            is_url_confirmed: self.declared_url().is_some(),
            assumed_url: None,
            branch: branch.to_owned(),
            is_head,
            promotion: Some(Promotion {
                env_branches: self
                    .layout()
                    .envs
                    .iter()
                    .map(|env| env.branch.clone())
                    .collect(),
                is_lasting: RevisionKind::is_lasting_branch,
            }),
        }
    }

    /// Of each env, the clusters of `kind` that are named most like `id`, in the fleet's order. With
    /// `app`, only those that run it count.
    pub fn neighbours(&self, id: &ClusterId, kind: Kind, app: Option<&str>) -> Vec<Cluster<'_>> {
        let at = |(branch, index): Position| Cluster::new(self, &self.branches[branch], index);
        let counts = |position: &Position| {
            let cluster = at(*position);
            cluster.is_on_own_branch()
                && cluster.id().kind == kind
                && app.is_none_or(|app| cluster.in_passing().runs(app))
        };
        let candidates = || {
            let branches = self.branches.iter().enumerate();
            let all = branches
                .flat_map(|(at, branch)| (0..branch.clusters.len()).map(move |index| (at, index)));
            if app.is_some() {
                self.prepare_footprints();
            }
            let counted = all.collect_vec().into_par_iter().filter(counts);
            counted
                .map(|position| (at(position).id(), position))
                .collect()
        };
        let near = self.neighbourhoods.around(&id.name, kind, app, candidates);
        near.map(at).filter(|cluster| cluster.id() != id).collect()
    }

    /// Call it before many threads ask for the clusters' apps, so that each does not search the tree.
    pub fn prepare_footprints(&self) {
        for branch in &self.branches {
            if branch
                .clusters
                .iter()
                .any(|cluster| cluster.values.is_none())
            {
                branch.entries.prepare();
            }
        }
    }

    /// The same cluster's other kind.
    pub fn twin<'a>(&'a self, branch: &'a Branch, id: &ClusterId) -> Option<Cluster<'a>> {
        let mut namesakes = self.called(branch, &id.name);
        namesakes.find(|other| other.id().is_same_cluster(id) && other.id().kind != id.kind)
    }

    /// The cluster `id` as `branch` has it, whether or not it belongs there.
    pub fn cluster_on<'a>(&'a self, branch: &'a Branch, id: &ClusterId) -> Option<Cluster<'a>> {
        self.called(branch, &id.name)
            .find(|cluster| cluster.id() == id)
    }

    fn called<'a>(
        &'a self,
        branch: &'a Branch,
        name: &str,
    ) -> impl Iterator<Item = Cluster<'a>> + use<'a> {
        let positions = branch.owners.positions(name);
        positions.map(move |position| Cluster::new(self, branch, position))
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
                     one in review is among them once it is merged on the remote and fetched, or with --base",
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

/// A handle that costs nothing to copy. Its files are parsed when they are first asked for.
#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    pub fleet: &'a Fleet,
    pub branch: &'a Branch,
    pub paths: &'a ClusterPaths,
    cache: &'a ClusterCache,
    keeps_parsed: bool,
}

impl<'a> Cluster<'a> {
    fn new(fleet: &'a Fleet, branch: &'a Branch, index: usize) -> Self {
        Self {
            fleet,
            branch,
            paths: &branch.clusters[index],
            cache: &branch.caches[index],
            keeps_parsed: true,
        }
    }

    /// For a single pass over a whole fleet, which would otherwise stay in memory.
    pub fn in_passing(self) -> Self {
        Self {
            keeps_parsed: false,
            ..self
        }
    }

    pub fn id(&self) -> &'a ClusterId {
        &self.paths.id
    }

    pub fn layout(&self) -> &'a Layout {
        self.fleet.layout()
    }

    pub fn chart(&self) -> &'a Arc<Chart> {
        &self.branch.chart
    }

    /// The same cluster's other kind.
    pub fn twin(&self) -> Option<Cluster<'a>> {
        self.fleet.twin(self.branch, self.id())
    }

    pub fn is_on_own_branch(&self) -> bool {
        self.branch
            .name
            .as_ref()
            .is_none_or(|name| *name == self.id().env.branch)
    }

    /// Whether `typed` is its name, `ENV/NAME`, or one of its paths.
    pub fn is_called(&self, typed: &str) -> bool {
        let (id, path) = (
            self.id(),
            typed.trim_start_matches("./").trim_end_matches('/'),
        );
        let is_in_env = |(env, name): (&str, &str)| {
            name == id.name && self.layout().envs.called(env) == Some(&id.env)
        };
        let is_own_path = || {
            let places = self.places().iter().map(|place| &place.path);
            self.paths.main_files().chain(places).any(|own| own == path)
        };
        typed == id.name
            || typed.split_once('/').is_some_and(is_in_env)
            || (path.contains(&id.name) && is_own_path())
    }

    pub fn has_parent(&self) -> bool {
        self.paths.parent.is_some()
    }

    fn parse_once<T>(
        &self,
        kept: &OnceLock<Parsed<T>>,
        parse: impl FnOnce() -> Parsed<T>,
    ) -> Parsed<T> {
        if self.keeps_parsed {
            kept.get_or_init(parse).clone()
        } else {
            kept.get().cloned().unwrap_or_else(parse)
        }
    }

    pub(super) fn parsed_parent(&self) -> Parsed<ApplicationFile> {
        self.parse_once(&self.cache.parent, || self.branch.parse_parent(self.paths))
    }

    pub(super) fn parsed_values(&self) -> Parsed<Values> {
        self.parse_once(&self.cache.values, || self.branch.parse_values(self.paths))
    }

    /// The parent, for a reader that can do without it.
    pub fn parent(&self) -> Option<Arc<ApplicationFile>> {
        self.parsed_parent().ok()??.ok()
    }

    /// The values, for a reader that can do without them.
    pub fn values(&self) -> Option<Arc<Values>> {
        self.parsed_values().ok()??.ok()
    }

    pub fn require_values(&self) -> Result<Arc<Values>> {
        let parsed = self.parsed_values()?.ok_or_else(|| {
            Error::refused(
                "values-file-missing",
                format!(
                    "{} has no values file at {}",
                    self.id(),
                    self.paths.values_file()
                ),
            )
            .hint("`incubate check --all` says more")
        })?;
        Ok(parsed?)
    }

    /// The apps that it runs. There are none if its values cannot be read.
    pub fn apps(&self) -> Vec<String> {
        match &self.paths.values {
            Some(_) => self
                .values()
                .map(|values| values.apps.clone())
                .unwrap_or_default(),
            None => self.footprint().apps(),
        }
    }

    /// A values file that does not mention the app is not parsed.
    fn runs(&self, app: &str) -> bool {
        let mut values_file = self.paths.values.iter();
        values_file.all(|file| self.branch.index.text(file).contains(app))
            && self.apps().iter().any(|running| running == app)
    }

    /// Its app list, if the layout gives it one. It is an error if that is missing or does not parse.
    pub fn app_list(&self) -> Result<Option<Arc<Values>>> {
        self.paths
            .values
            .as_ref()
            .map(|_| self.require_values())
            .transpose()
    }

    /// The apps that it runs, with the further values files of its parent taken into account.
    pub fn effective_apps(&self) -> Result<Vec<String>> {
        let Some(own) = self.app_list()? else {
            return Ok(self.apps());
        };
        let listed = self
            .parent()
            .map(|parent| self.value_paths_of(&parent))
            .unwrap_or_default();
        let lay_over = |earlier, file: &String| match self.branch.index.document(file) {
            Some(document) => Values::new(document, self.chart()).apps_after(earlier),
            None => earlier,
        };
        let has_further_files =
            listed.len() > 1 && listed.iter().any(|file| self.paths.is_values_file(file));
        let apps = has_further_files.then(|| listed.iter().fold(None, lay_over));
        Ok(apps.flatten().unwrap_or_else(|| own.apps.clone()))
    }

    /// The values files that its parent lists.
    pub fn value_paths_of(&self, parent: &ApplicationFile) -> Vec<String> {
        parent.value_paths(&self.layout().app_list.chart, &self.branch.files)
    }

    /// The chart that its parent names, if that is there. Otherwise it is the layout's.
    pub fn chart_folder(&self, parent: Option<&ApplicationFile>) -> String {
        let usual = &self.layout().app_list.chart;
        parent.map_or_else(
            || usual.clone(),
            |parent| parent.chart(usual, &self.branch.files),
        )
    }

    /// The folders and files that the layout's patterns give it.
    pub fn places(&self) -> &'a [OwnPlace] {
        self.branch.owners.places_of(self.id())
    }

    pub fn owns(&self, path: &str) -> bool {
        self.branch.owners.is_own(self.id(), path)
    }

    pub fn footprint(&self) -> Arc<Footprint> {
        let find = || Arc::new(self.finder().footprint());
        if self.keeps_parsed {
            self.cache.footprint.get(find).clone()
        } else {
            find()
        }
    }

    /// The paths of its files for Argo CD. They cost less to find than its footprint.
    pub fn own_paths(&self) -> Vec<String> {
        self.finder().paths()
    }

    /// A file of its own in which other clusters are entered, if it has one.
    pub fn hub_file(&self) -> Option<String> {
        let own = self.own_paths().into_iter();
        own.filter(|file| !self.branch.entries.foreign_in(file).is_empty())
            .min()
    }

    fn finder(&self) -> FootprintFinder<'a> {
        FootprintFinder {
            cluster: self.paths,
            values: self.values(),
            owners: &self.branch.owners,
            entries: &self.branch.entries,
            chart: &self.branch.chart,
            names: &self.fleet.names,
            values_files: self.branch,
        }
    }
}
