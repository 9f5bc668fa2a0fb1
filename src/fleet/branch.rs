//! One branch of the fleet, with each cluster's files parsed at most once.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use rayon::prelude::*;

use crate::app_list::{Chart, Values};
use crate::argo::{ApplicationFile, Checkout, Declared, Project, Registry, Survey};
use crate::error::Result;
use crate::files::{Change, Files};
use crate::footprint::{Entries, Footprint, Owners, ValuesFiles};
use crate::index::Index;
use crate::layout::{self, ClusterId, ClusterPaths, Discovered, Layout};
use crate::memo::Lazy;
use crate::path;
use crate::yaml::{Document, Unreadable, go_yaml};

pub struct Branch {
    /// The env branch that these files stand for, if that is known.
    pub name: Option<String>,
    /// The same as `index.files`.
    pub files: Files,
    pub index: Index,
    pub checkout: Checkout,
    pub clusters: Arc<[ClusterPaths]>,
    /// Files that are named like values files, and that are no cluster's.
    pub strays: Vec<String>,
    pub chart: Arc<Chart>,
    pub owners: Arc<Owners>,
    pub entries: Entries,
    /// One for each of `clusters`.
    pub(super) caches: Vec<ClusterCache>,
    declared: Lazy<Declared>,
    with_cluster_secret: Lazy<HashSet<String>>,
    survey: Lazy<Survey>,
    /// The folders of the charts with each name.
    charts: Lazy<HashMap<String, Vec<String>>>,
    pub(super) read_in_shared_graph: Lazy<HashSet<String>>,
}

/// A file that may be absent, or may not parse. The outer error is a failure to read it.
pub(super) type Parsed<T> = Result<Option<Result<Arc<T>, Unreadable>>>;

#[derive(Default)]
pub(super) struct ClusterCache {
    pub parent: OnceLock<Parsed<ApplicationFile>>,
    pub values: OnceLock<Parsed<Values>>,
    pub footprint: Lazy<Arc<Footprint>>,
}

impl Branch {
    pub fn read(layout: &Arc<Layout>, name: Option<&str>, index: Index) -> Result<Arc<Self>> {
        let Discovered { clusters, strays } = layout::discover(layout, name, &index)?;
        let (clusters, checkout): (Arc<[_]>, _) = (clusters.into(), Checkout::new(&index)?);
        let chart = Chart::read(&layout.app_list, &checkout.index, &layout.app_list.chart);
        let owners = Arc::new(Owners::new(layout, &index, &clusters));
        Ok(Arc::new(Self {
            name: name.map(str::to_owned),
            files: index.files.clone(),
            index,
            checkout,
            caches: clusters.iter().map(|_| ClusterCache::default()).collect(),
            clusters,
            strays,
            chart: Arc::new(chart),
            entries: Entries::new(&owners),
            owners,
            declared: Lazy::default(),
            with_cluster_secret: Lazy::default(),
            survey: Lazy::default(),
            charts: Lazy::default(),
            read_in_shared_graph: Lazy::default(),
        }))
    }

    /// The same branch with `changes` made to it.
    pub fn with(&self, changes: &[Change]) -> Result<Arc<Self>> {
        Self::read(
            &self.owners.layout,
            self.name.as_deref(),
            self.index.with(changes)?,
        )
    }

    pub(super) fn parse_parent(&self, paths: &ClusterPaths) -> Parsed<ApplicationFile> {
        let Some(path) = &paths.parent else {
            return Ok(None);
        };
        Ok(self
            .index
            .parse(path)?
            .map(|parsed| Ok(Arc::new(ApplicationFile::new(as_helm_reads(parsed)?)))))
    }

    pub(super) fn parse_values(&self, paths: &ClusterPaths) -> Parsed<Values> {
        let Some(path) = &paths.values else {
            return Ok(None);
        };
        Ok(self
            .index
            .parse(path)?
            .map(|parsed| Ok(Arc::new(Values::new(as_helm_reads(parsed)?, &self.chart)))))
    }

    /// Names the branch after the one that most of its clusters belong on.
    pub fn name_by_majority(self: &mut Arc<Self>, layout: &Layout) {
        let share = |branch: &str| {
            self.clusters
                .iter()
                .filter(|cluster| cluster.id.env.branch == branch)
                .count()
        };
        let name = layout
            .envs
            .branches()
            .into_iter()
            .find(|branch| 2 * share(branch) > self.clusters.len());
        if let Some(branch) = Arc::get_mut(self) {
            branch.name = name.map(str::to_owned);
        }
    }

    /// Whether Argo CD's own resources may be written in `file`.
    fn may_hold_manifests(&self, file: &str) -> bool {
        !path::file_name(file).starts_with("values")
            && !self.owners.is_sample(file)
            && !self.owners.is_main_file(file)
    }

    /// The projects and the cluster Secrets outside the parents and the folders of overrides.
    pub fn declared(&self) -> &Declared {
        self.declared.get(|| {
            let files = &self.owners.searched().files;
            Declared::find(&self.checkout, files, |file| self.may_hold_manifests(file))
        })
    }

    /// What a walk of the whole branch starts from.
    pub(super) fn survey(&self) -> Result<&Survey> {
        let outline = self.owners.searched();
        let files = if outline.has_every_file() {
            &outline.files
        } else {
            self.index.paths()?
        };
        Ok(self.survey.get(|| self.survey_of(files)))
    }

    pub(super) fn survey_of(&self, files: &[String]) -> Survey {
        let files = files.par_iter().map(String::as_str);
        let files: Vec<_> = files
            .filter(|file| self.may_hold_manifests(file) && self.checkout.files.has_file(file))
            .collect();
        Survey::of(&self.checkout, &files)
    }

    /// The chart in the only folder that is called `name`.
    pub(super) fn only_chart_called(&self, name: &str) -> Option<&str> {
        let charts = self.charts.get(|| {
            let files = self.owners.searched().files.iter();
            let folders = files.filter_map(|file| file.strip_suffix("/Chart.yaml"));
            folders
                .map(|folder| (path::file_name(folder).to_owned(), folder.to_owned()))
                .into_group_map()
        });
        charts
            .get(name)?
            .iter()
            .exactly_one()
            .ok()
            .map(String::as_str)
    }

    /// The names of the clusters that have a Secret here, going by its `name` or its path.
    fn with_cluster_secret(&self) -> &HashSet<String> {
        self.with_cluster_secret.get(|| {
            let secrets = self.declared().clusters.secrets.iter();
            let texts = secrets.flat_map(|secret| [&*secret.name, &secret.manifest.document.path]);
            let names = texts.flat_map(|text| self.owners.names.find(text));
            names.map(|(_, name)| name.to_owned()).collect()
        })
    }

    /// Whether the repository is where its clusters are registered. Where no cluster is known, any Secret
    /// says so.
    pub fn has_most_cluster_secrets(&self) -> bool {
        if self.clusters.is_empty() {
            return !self.declared().clusters.secrets.is_empty();
        }
        2 * self.with_cluster_secret().len() > self.owners.count_of_names()
    }

    /// What a cluster generator finds. Of the clusters without a Secret, only `wanted` are assumed to be
    /// registered.
    pub(super) fn registry(&self, wanted: &[&ClusterPaths]) -> Registry {
        let names = wanted.iter().map(|cluster| &cluster.id.name);
        let lacking = names.filter(|name| !self.with_cluster_secret().contains(*name));
        Registry {
            declared: self.declared().clusters.clone(),
            assumed: (!self.has_most_cluster_secrets()).then(|| lacking.cloned().collect()),
        }
    }

    pub fn projects(&self) -> &[Project] {
        &self.declared().projects
    }

    pub fn project(&self, name: &str, namespace: &str) -> Option<&Project> {
        self.projects()
            .iter()
            .find(|project| project.is(name, namespace))
    }
}

fn as_helm_reads(parsed: Result<Document, Unreadable>) -> Result<Document, Unreadable> {
    parsed.and_then(|document| go_yaml::refusal(&document).map_or(Ok(document), Err))
}

impl ValuesFiles for Branch {
    fn values_of(&self, id: &ClusterId) -> Option<Arc<Values>> {
        let mut positions = self.owners.positions(&id.name);
        let position = positions.find(|position| self.clusters[*position].id == *id)?;
        let paths = &self.clusters[position];
        self.caches[position]
            .values
            .get_or_init(|| self.parse_values(paths))
            .clone()
            .ok()??
            .ok()
    }
}
