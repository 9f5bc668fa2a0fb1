//! Which cluster a path belongs to.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use aho_corasick::{AhoCorasick, Match};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::OwnPlace;
use crate::index::{Index, Names, is_distinctive};
use crate::layout::{ClusterId, ClusterPaths, Layout, WORDS, is_vendored};
use crate::memo::Lazy;
use crate::path;
use crate::source_text::SourceText;

/// The clusters of one tree. A cluster's places are looked for when they are first needed, so a
/// question about one cluster costs one cluster.
pub struct Owners {
    pub layout: Arc<Layout>,
    pub index: Index,
    pub clusters: Arc<[ClusterPaths]>,
    pub names: Names,
    /// The positions in `clusters` of those with each name.
    by_name: HashMap<String, Vec<usize>>,
    /// One for each of `clusters`.
    places: Vec<OnceLock<Vec<OwnPlace>>>,
    /// The position of the cluster, by the path of each parent and values file.
    main_files: OnceLock<HashMap<String, usize>>,
    searched: Lazy<SearchedFiles>,
    texts: Lazy<Vec<(String, SourceText)>>,
}

/// The files that a search goes through.
pub struct SearchedFiles {
    pub files: Vec<String>,
    /// The folders of overrides, which are not looked into.
    pub(super) cluster_folders: Vec<String>,
}

impl SearchedFiles {
    /// Whether it has all but the vendored files.
    pub fn has_every_file(&self) -> bool {
        self.cluster_folders.is_empty()
    }
}

impl Owners {
    pub fn new(layout: &Arc<Layout>, index: &Index, clusters: &Arc<[ClusterPaths]>) -> Self {
        let names = || clusters.iter().map(|cluster| cluster.id.name.as_str());
        Self {
            layout: layout.clone(),
            index: index.clone(),
            clusters: clusters.clone(),
            names: Names::new(names()),
            by_name: names()
                .map(str::to_owned)
                .zip(0..)
                .into_group_map()
                .into_iter()
                .collect(),
            places: clusters.iter().map(|_| OnceLock::new()).collect(),
            main_files: OnceLock::new(),
            searched: Lazy::default(),
            texts: Lazy::default(),
        }
    }

    /// Where in `clusters` those of this name are.
    pub fn positions(&self, name: &str) -> impl Iterator<Item = usize> + use<'_> {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    /// How many different names the clusters have.
    pub fn count_of_names(&self) -> usize {
        self.by_name.len()
    }

    /// The clusters of this name, in any env and of any kind.
    pub fn called(&self, name: &str) -> impl Iterator<Item = &ClusterPaths> + use<'_> {
        self.positions(name)
            .map(|position| &self.clusters[position])
    }

    /// The cluster that `name` can only mean. Of a cluster's two kinds, the first stands for both.
    pub fn only_one_called(&self, name: &str) -> Option<&ClusterPaths> {
        only_one(self.called(name), |cluster| &cluster.id)
    }

    /// The folders and files that the layout's patterns give to the cluster `id`.
    pub fn places_of(&self, id: &ClusterId) -> &[OwnPlace] {
        let mut positions = self.positions(&id.name);
        let position = positions.find(|position| self.clusters[*position].id == *id);
        position.map_or(&[], |position| self.places_at(position))
    }

    fn places_at(&self, position: usize) -> &[OwnPlace] {
        self.places[position].get_or_init(|| {
            let id = &self.clusters[position].id;
            let mut places = OwnPlace::all_of(id, &self.layout, &self.index.files);
            // With `{cluster}-{app}`, `edge-1-dr-loki` is not the app `dr-loki` of `edge-1`.
            places.retain(|place| self.names.mentions(&place.path, &id.name));
            places
        })
    }

    /// Where the cluster `other` has, or would have, its counterpart of `place`.
    pub fn counterpart(&self, place: &OwnPlace, other: &ClusterId) -> String {
        place.counterpart_among(other, self.places_of(other))
    }

    /// The place that `path` is in, with its cluster. One cluster's file in another's folder is the
    /// former's. A place that clusters of several envs share is nobody's.
    pub fn place_of(&self, path: &str) -> Option<(&ClusterPaths, &OwnPlace)> {
        let named = self.names.find(path).map(|(_, name)| name).dedup();
        let holders = named
            .flat_map(|name| self.positions(name))
            .flat_map(|position| {
                let places = self.places_at(position).iter();
                places
                    .filter(|place| path::is_under(path, &place.path))
                    .map(move |place| (&self.clusters[position], place))
            });
        let innermost = holders.max_set_by_key(|(_, place)| place.path.len());
        only_one(innermost.into_iter(), |(cluster, _)| &cluster.id)
    }

    /// The cluster that `path` belongs to, by the layout's patterns.
    pub fn of(&self, path: &str) -> Option<&ClusterPaths> {
        let by_place = || Some(self.place_of(path)?.0);
        self.of_main_file(path).or_else(by_place)
    }

    pub fn is_own(&self, id: &ClusterId, path: &str) -> bool {
        self.of(path)
            .is_some_and(|owner| owner.id.is_same_cluster(id))
    }

    /// Whether `path` is some cluster's parent or values file.
    pub fn is_main_file(&self, path: &str) -> bool {
        self.of_main_file(path).is_some()
    }

    fn of_main_file(&self, path: &str) -> Option<&ClusterPaths> {
        let main_files = self.main_files.get_or_init(|| {
            let files = &self.index.files;
            let named = self
                .clusters
                .iter()
                .enumerate()
                .flat_map(|(position, cluster)| {
                    cluster
                        .main_files()
                        .map(move |file| (file.clone(), position))
                });
            let named = named.collect_vec();
            let folders = named.iter().map(|(file, _)| path::folder(file)).unique();
            let linked: HashSet<_> = folders
                .filter(|folder| files.first_link(folder).is_some())
                .collect();
            let behind_links = named
                .iter()
                .filter(|(file, _)| linked.contains(path::folder(file)))
                .filter_map(|(file, position)| Some((files.stored_path(file).ok()?, *position)))
                .collect_vec();
            named.into_iter().chain(behind_links).collect()
        });
        Some(&self.clusters[*main_files.get(path)?])
    }

    /// Every file but for vendored code and the folders of overrides.
    pub fn searched(&self) -> &SearchedFiles {
        self.searched.get(|| {
            let cluster_folders = Mutex::new(Vec::new());
            let enter = |folder: &str| {
                if self.holds_overrides(folder) {
                    let mut found = cluster_folders
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner);
                    found.push(folder.to_owned());
                    return false;
                }
                !is_vendored(folder)
            };
            let files = self.index.files.walk_in_parallel(enter).unwrap_or_default();
            let mut cluster_folders = cluster_folders.into_inner().unwrap_or_default();
            cluster_folders.sort();
            SearchedFiles {
                files,
                cluster_folders,
            }
        })
    }

    /// The text of each YAML and JSON file that is searched, but for those of app lists.
    pub fn texts(&self) -> &[(String, SourceText)] {
        self.texts.get(|| {
            let files = self.searched().files.par_iter();
            files
                .filter(|file| path::is_data(file) && !self.is_for_app_list(file))
                .filter_map(|file| Some((file.clone(), self.index.try_text(file).ok()?)))
                .collect()
        })
    }

    /// Those of `texts` that have one of `words`. It is a byte search, and parses nothing.
    pub fn files_with(&self, words: &[&str]) -> Vec<&String> {
        let Ok(search) = AhoCorasick::new(words) else {
            return self.texts().iter().map(|(file, _)| file).collect();
        };
        let found = self
            .texts()
            .par_iter()
            .filter(|(_, text)| search.is_match(&**text));
        found.map(|(file, _)| file).collect()
    }

    /// Like `files_with`, where no letter or digit stands next to the word: `eu1` is not in `eu10`.
    pub fn files_with_whole(&self, words: &[&str]) -> Vec<&str> {
        let Ok(search) = AhoCorasick::new(words) else {
            return self.texts().iter().map(|(file, _)| file.as_str()).collect();
        };
        let has_whole = |text: &str| {
            let is_in_word = |index: usize| {
                text.as_bytes()
                    .get(index)
                    .is_some_and(u8::is_ascii_alphanumeric)
            };
            let is_whole =
                |hit: Match| !is_in_word(hit.end()) && !is_in_word(hit.start().wrapping_sub(1));
            search.is_match(text) && search.find_overlapping_iter(text).any(is_whole)
        };
        let found = self.texts().par_iter().filter(|(_, text)| has_whole(text));
        found.map(|(file, _)| file.as_str()).collect()
    }

    /// Whether `path` is a parent or a values file, or has the name of a cluster with an app list.
    /// Such a file holds values for that cluster's apps, and registers no other cluster.
    pub fn is_for_app_list(&self, path: &str) -> bool {
        self.is_main_file(path)
            || self
                .names
                .find(path)
                .any(|(_, name)| self.has_app_list(name))
    }

    /// Folders of overrides are most of a large fleet. A cluster called `charts` must not hide the
    /// charts.
    fn holds_overrides(&self, folder: &str) -> bool {
        let name = path::file_name(folder);
        is_distinctive(name) && self.has_app_list(name)
    }

    fn has_app_list(&self, name: &str) -> bool {
        self.called(name).any(|cluster| cluster.values.is_some())
    }

    /// Whether `file` is there to be looked at, or is another program's, going by its folders. A
    /// folder `test` is no sample where an env or a cluster has that name.
    pub fn is_sample(&self, file: &str) -> bool {
        let is_meant = |name: &str| {
            let mut envs = self.layout.envs.iter().flat_map(|env| env.spellings());
            self.names.contains(name) || envs.any(|env| env == name)
        };
        path::folders_above(file).any(|folder| {
            let name = path::file_name(folder);
            name.starts_with('.')
                || is_vendored(folder)
                || (WORDS.samples.has(name) && !is_meant(name))
        })
    }
}

/// The first of `items`, if they are all of one cluster.
fn only_one<T>(mut items: impl Iterator<Item = T>, id: impl Fn(&T) -> &ClusterId) -> Option<T> {
    let first = items.next()?;
    let is_alone = items.all(|other| id(&other).is_same_cluster(id(&first)));
    is_alone.then_some(first)
}
