//! One tree of files, as a layout sees it.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use super::discover::{self, Discovered};
use super::mentions::{Names, is_distinctive};
use super::{Chart, ClusterId, Layout, words};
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
    outline: OnceLock<Outline>,
    cluster_files: OnceLock<HashSet<String>>,
}

/// The files that make a cluster one.
#[derive(Clone, Debug)]
pub struct ClusterPaths {
    pub id: ClusterId,
    pub parent: Option<String>,
    /// The file with its app list, which may be missing.
    pub values: String,
}

impl ClusterPaths {
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.parent.iter().chain([&self.values])
    }

    /// The file to name for the cluster as a whole.
    pub fn main_file(&self) -> &str {
        self.parent.as_ref().unwrap_or(&self.values)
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
            .filter(|name| words::is_sample(name))
            .map(str::to_owned)
            .collect();
        Ok(Self {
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
            let names = Names::new(self.clusters.iter().map(|cluster| cluster.id.name.as_str()));
            let cluster_folders = RefCell::new(Vec::new());
            let enter = |folder: &str| {
                let name = path::file_name(folder);
                // A cluster called `charts` must not hide the charts.
                let is_clusters = names.contains(name) && is_distinctive(name);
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
                || (words::is_sample(name) && !self.meant_words.iter().any(|word| word == name))
        })
    }

    /// Whether `path` is a cluster's parent or values file.
    pub fn is_cluster_file(&self, path: &str) -> bool {
        let all = || {
            let files = self.clusters.iter().flat_map(ClusterPaths::files);
            files
                .flat_map(|file| {
                    self.files
                        .stored_path(file)
                        .into_iter()
                        .chain([file.clone()])
                })
                .collect()
        };
        self.cluster_files.get_or_init(all).contains(path)
    }
}

fn is_vendored(folder: &str) -> bool {
    matches!(
        path::file_name(folder),
        "vendor" | "node_modules" | names::SETTINGS_FOLDER
    )
}
