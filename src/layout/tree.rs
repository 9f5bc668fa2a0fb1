//! One tree of files, as a layout sees it.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::copies::OwnPlace;
use super::discover::{self, Discovered};
use super::holdings::Index;
use super::mentions::{Names, is_distinctive};
use super::words::WORDS;
use super::{Chart, ClusterId, Layout};
use crate::argo::Checkout;
use crate::error::Result;
use crate::files::Files;
use crate::{names, path};

pub struct Tree {
    pub files: Files,
    pub clusters: Vec<ClusterPaths>,
    /// Files that are named like values files, but lie in no env's folder and are used by no
    /// parent.
    pub strays: Vec<String>,
    pub chart: Arc<Chart>,
    pub checkout: Checkout,
    /// The words for sample folders that mean an env or a cluster here.
    meant_words: Vec<String>,
    /// The index of the cluster, and of its place, by each own path of a layout without app lists.
    pub(super) owners: HashMap<String, (usize, usize)>,
    pub(super) index: OnceLock<Index>,
    pub(super) names: Names,
    pub(super) by_name: HashMap<String, Vec<usize>>,
    outline: OnceLock<Outline>,
    cluster_files: OnceLock<HashSet<String>>,
}

/// The files that make a cluster one.
#[derive(Clone, Debug)]
pub struct ClusterPaths {
    pub id: ClusterId,
    pub parent: Option<String>,
    /// The file with its app list, which may be missing. `None` in a layout without app lists.
    pub values: Option<String>,
    /// In such a layout, its own folders and files, the telling ones first.
    pub places: Vec<OwnPlace>,
    /// The file with the list generator that names it, if one does.
    pub listed_in: Option<String>,
}

impl ClusterPaths {
    pub(super) fn with_values(id: ClusterId, parent: Option<String>, values: String) -> Self {
        Self {
            id,
            parent,
            values: Some(values),
            places: Vec::new(),
            listed_in: None,
        }
    }

    /// Its parent and its values file.
    pub fn files(&self) -> impl Iterator<Item = &String> + Clone {
        self.parent.iter().chain(&self.values)
    }

    /// The path to name for the cluster as a whole.
    pub fn main_file(&self) -> &str {
        let mut paths = self
            .files()
            .chain(self.places.iter().map(|place| &place.path))
            .chain(&self.listed_in);
        paths.next().map_or("", String::as_str)
    }

    /// The path to name for its apps.
    pub fn values_file(&self) -> &str {
        self.values.as_deref().unwrap_or_else(|| self.main_file())
    }

    pub fn is_values_file(&self, path: &str) -> bool {
        self.values.as_deref() == Some(path)
    }
}

pub struct Outline {
    pub files: Vec<String>,
    pub(super) cluster_folders: Vec<String>,
}

impl Tree {
    pub fn read(layout: &Layout, files: Files) -> Result<Self> {
        let Discovered { clusters, strays } = discover::clusters(layout, &files)?;
        let checkout = Checkout::new(&files)?;
        let chart = Arc::new(Chart::read(
            &layout.app_list,
            &checkout.files,
            &layout.app_list.chart,
        ));
        let envs = layout.envs.iter().flat_map(|env| env.spellings());
        let names = envs.chain(clusters.iter().map(|cluster| cluster.id.name.as_str()));
        let meant_words = names
            .filter(|name| WORDS.samples.has(name))
            .map(str::to_owned)
            .collect();
        let places = clusters.iter().enumerate().flat_map(|(cluster, paths)| {
            paths
                .places
                .iter()
                .enumerate()
                .map(move |(place, own)| (own.path.clone(), (cluster, place)))
        });
        Ok(Self {
            owners: places.collect(),
            names: Names::new(clusters.iter().map(|cluster| cluster.id.name.as_str())),
            by_name: clusters
                .iter()
                .map(|cluster| cluster.id.name.clone())
                .zip(0..)
                .into_group_map(),
            index: OnceLock::new(),
            files,
            clusters,
            strays,
            chart,
            checkout,
            meant_words,
            outline: OnceLock::new(),
            cluster_files: OnceLock::new(),
        })
    }

    /// Lists everything but others' code, without looking into the folders that are named after a
    /// cluster.
    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            let cluster_folders = RefCell::new(Vec::new());
            let enter = |folder: &str| {
                let name = path::file_name(folder);
                // A cluster called `charts` must not hide the charts.
                let is_clusters =
                    self.owners.is_empty() && self.names.contains(name) && is_distinctive(name);
                cluster_folders
                    .borrow_mut()
                    .extend(is_clusters.then(|| folder.to_owned()));
                !is_clusters && !is_vendored(folder)
            };
            Outline {
                files: self.files.walk("", enter).unwrap_or_default(),
                cluster_folders: cluster_folders.into_inner(),
            }
        })
    }

    /// Whether `file` is there to be looked at, or is another program's, going by its folders.
    pub fn is_sample(&self, file: &str) -> bool {
        path::folders_above(file).any(|folder| {
            let name = path::file_name(folder);
            name.starts_with('.')
                || is_vendored(folder)
                || (WORDS.samples.has(name) && !self.meant_words.iter().any(|word| word == name))
        })
    }

    /// Whether `path` is a cluster's parent or values file.
    pub fn is_cluster_file(&self, path: &str) -> bool {
        let all = || {
            let files = self.clusters.iter().flat_map(ClusterPaths::files);
            let behind_links = files
                .clone()
                .into_group_map_by(|file| path::folder(file))
                .into_iter()
                .filter(|(folder, _)| self.files.first_link(folder).is_some())
                .flat_map(|(_, files)| files)
                .filter_map(|file| self.files.stored_path(file).ok());
            files.cloned().chain(behind_links).collect()
        };
        self.cluster_files.get_or_init(all).contains(path)
    }
}

pub(super) fn is_vendored(folder: &str) -> bool {
    matches!(
        path::file_name(folder),
        "vendor" | "node_modules" | names::SETTINGS_FOLDER
    )
}
