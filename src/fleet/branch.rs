//! One branch of the fleet, and the chart on it.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use super::ClusterPaths;
use crate::argo::Project;
use crate::error::Result;
use crate::files::Files;
use crate::layout::values::{self, Entry};
use crate::layout::{Layout, Names, discover, is_distinctive};
use crate::settings::catalog::{App, Catalog};
use crate::{names, path, text};

const VERSION_ANNOTATION: &str = "incubate/chart-version";

pub struct Branch {
    /// The env branch that these files stand for, if that is known.
    pub name: Option<String>,
    pub files: Files,
    pub clusters: Vec<ClusterPaths>,
    /// Named like values files, but in no env's folder and used by no parent.
    pub strays: Vec<String>,
    pub chart: Chart,
    outline: OnceLock<Outline>,
    cluster_files: OnceLock<HashSet<String>>,
    projects: OnceLock<Vec<Project>>,
}

pub struct Outline {
    pub files: Vec<String>,
    pub cluster_folders: Vec<String>,
}

impl Branch {
    pub fn read(layout: &Layout, name: Option<&str>, files: Files) -> Result<Arc<Self>> {
        let (clusters, strays) = discover::clusters(layout, &files)?;
        let chart = Chart::read(layout, &files, &layout.chart);
        let name = name.map(str::to_owned);
        Ok(Arc::new(Self {
            name,
            files,
            clusters,
            strays,
            chart,
            outline: OnceLock::new(),
            cluster_files: OnceLock::new(),
            projects: OnceLock::new(),
        }))
    }

    /// Names the branch after the one that most of its clusters belong on.
    pub fn name_by_majority(self: &mut Arc<Self>, layout: &Layout) {
        let share =
            |branch: &str| self.clusters.iter().filter(|cluster| cluster.id.env.branch == branch).count();
        let name = layout.branches().into_iter().find(|branch| 2 * share(branch) > self.clusters.len());
        if let Some(branch) = Arc::get_mut(self) {
            branch.name = name.map(str::to_owned);
        }
    }

    /// Lists everything but others' code, without looking into the folders that are named after a cluster.
    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            let names = Names::new(self.clusters.iter().map(|cluster| cluster.id.name.as_str()));
            let cluster_folders = RefCell::new(Vec::new());
            let enter = |folder: &str| {
                let name = path::file_name(folder);
                // A cluster called `charts` must not hide the charts.
                let is_clusters = names.contains(name) && is_distinctive(name);
                cluster_folders.borrow_mut().extend(is_clusters.then(|| folder.to_owned()));
                !is_clusters && !is_vendored(folder)
            };
            Outline {
                files: self.files.walk("", enter).unwrap_or_default(),
                cluster_folders: cluster_folders.into_inner(),
            }
        })
    }

    /// Whether `path` is a cluster's parent or values file.
    pub fn is_cluster_file(&self, path: &str) -> bool {
        let all = || {
            let files = self.clusters.iter().flat_map(ClusterPaths::files);
            files.flat_map(|file| self.files.stored_path(file).into_iter().chain([file.clone()])).collect()
        };
        self.cluster_files.get_or_init(all).contains(path)
    }

    /// The AppProjects in files whose path says `project`.
    pub fn projects(&self) -> &[Project] {
        self.projects.get_or_init(|| {
            let likely = |file: &&String| {
                path::without_yaml(file).is_some()
                    && file.to_lowercase().contains("project")
                    && !file.contains("templates/")
            };
            let documents =
                self.outline().files.iter().filter(likely).filter_map(|file| self.files.document(file));
            documents.flat_map(Project::all_in).collect()
        })
    }

    pub fn project(&self, name: &str, namespace: &str) -> Option<&Project> {
        self.projects().iter().find(|project| project.is(name, namespace))
    }
}

fn is_vendored(folder: &str) -> bool {
    matches!(path::file_name(folder), "vendor" | "node_modules" | crate::settings::FOLDER)
}

/// The chart that renders the children.
pub struct Chart {
    pub exists: bool,
    /// Set on incubate's own chart.
    pub version: Option<u32>,
    /// The children that its own values.yaml names, and whether each is on.
    pub defaults: Vec<(String, bool)>,
    files: Files,
    folder: String,
    words: OnceLock<HashSet<String>>,
    names_local_destination: OnceLock<bool>,
}

impl Chart {
    pub fn read(layout: &Layout, files: &Files, folder: &str) -> Self {
        let manifest = path::join(folder, "Chart.yaml");
        let version = || {
            files
                .document(&manifest)?
                .root()?
                .get("annotations")?
                .get(VERSION_ANNOTATION)?
                .text()?
                .parse()
                .ok()
        };
        let defaults = files.document(&path::join(folder, "values.yaml"));
        Self {
            exists: files.has_file(&manifest),
            version: version(),
            defaults: defaults.map(|document| values::defaults(&document, layout)).unwrap_or_default(),
            files: files.clone(),
            folder: folder.to_owned(),
            words: OnceLock::new(),
            names_local_destination: OnceLock::new(),
        }
    }

    pub fn is_ours(&self) -> bool {
        self.version.is_some()
    }

    /// Whether `file` is a part of incubate's own chart.
    pub fn is_our_file(&self, file: &str) -> bool {
        self.is_ours() && path::is_under(file, &self.folder)
    }

    /// The built-in catalog is written for our chart; a team's catalog, for whichever chart it has.
    pub fn takes(&self, app: &App) -> bool {
        self.is_ours() || !app.built_in
    }

    /// The catalog app that `entry` stands for. A chart folder that merely shares its name is not that app.
    pub fn catalog_app<'c>(&self, catalog: &'c Catalog, entry: &Entry) -> Option<&'c App> {
        catalog
            .get(&entry.name)
            .filter(|app| self.takes(app) && !(app.built_in && entry.node.get("chartDir").is_some()))
    }

    pub fn default_of(&self, app: &str) -> Option<bool> {
        self.defaults.iter().find(|(name, _)| name == app).map(|(_, on)| *on)
    }

    /// False if its templates read the children and never `key`. A library chart may read anything.
    pub fn may_read(&self, key: &str, layout: &Layout) -> bool {
        let children = layout.children_key.rsplit('.').next().unwrap_or_default();
        self.words().contains(key) || !self.words().contains(children) || self.has_subcharts()
    }

    pub fn has_subcharts(&self) -> bool {
        self.files.names(&path::join(&self.folder, "charts")).is_ok_and(|names| !names.is_empty())
    }

    /// Whether the chart itself names the cluster that Argo CD runs in.
    pub fn names_local_destination(&self) -> bool {
        *self.names_local_destination.get_or_init(|| {
            let mut sources = self.files.below(&path::join(&self.folder, "templates")).unwrap_or_default();
            sources.push(path::join(&self.folder, "values.yaml"));
            let spellings = [names::IN_CLUSTER, names::IN_CLUSTER_SERVER];
            sources
                .iter()
                .any(|file| spellings.iter().any(|local| self.files.text_with(file, local).is_some()))
        })
    }

    /// Every word of its templates and its schema: a key that is not among them has no effect.
    pub fn words(&self) -> &HashSet<String> {
        self.words.get_or_init(|| {
            let mut sources = self.files.below(&path::join(&self.folder, "templates")).unwrap_or_default();
            sources.push(path::join(&self.folder, "values.schema.json"));
            let source = sources
                .iter()
                .map(|file| String::from_utf8_lossy(&self.files.skim(file)).into_owned())
                .collect::<Vec<_>>()
                .join(" ");
            text::runs(&source, |c| c.is_alphanumeric() || c == '_' || c == '-')
                .map(|run| source[run].to_owned())
                .collect()
        })
    }
}
