//! All that one cluster has in a layout without app lists, and which app each part is for.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::app_paths::{Base, app_in_file_name};
use super::by_name::{ByTool, by_tool};
use super::shared_entries::{EntryFinder, SharedEntry};
use super::words::{WORDS, is_cluster_key};
use super::{ClusterPaths, OwnPlace, Tree};
use crate::argo::{self};
use crate::layout::Owned;
use crate::yaml::Document;
use crate::{names, path, text};

/// What one pass over the YAML files finds.
#[derive(Default)]
pub(super) struct Index {
    entries: Vec<SharedEntry>,
    /// The own files that hold one Application or ApplicationSet, and the shared ones with a
    /// generator's entry, each with the segments of the paths in it.
    deploying: HashMap<String, Vec<String>>,
    /// Each API server that only one cluster has, with that one's index.
    servers: HashMap<String, usize>,
    /// The indexes of the entries in each file.
    entries_by_file: HashMap<String, Vec<usize>>,
    entries_by_cluster: HashMap<usize, Vec<usize>>,
}

pub struct Holdings<'t> {
    pub files: Vec<Owned>,
    /// Each with the app that it is for.
    pub entries: Vec<(&'t SharedEntry, Option<String>)>,
    bases: Vec<Base>,
    /// Terraform's files among its own, which are neither copied nor deleted.
    pub of_other_tools: Vec<String>,
}

impl Holdings<'_> {
    pub fn apps(&self) -> Vec<String> {
        let apps = self
            .files
            .iter()
            .map(|file| &file.app)
            .chain(self.entries.iter().map(|(_, app)| app));
        let of_bases = self.bases.iter().map(|base| &base.app);
        apps.flatten()
            .chain(of_bases)
            .unique()
            .sorted()
            .cloned()
            .collect()
    }

    /// The shared folders that it lists for the apps which `is_meant` accepts.
    pub fn bases_of(&self, is_meant: impl Fn(&str) -> bool) -> Vec<String> {
        let meant = self.bases.iter().filter(|base| is_meant(&base.app));
        meant.map(|base| base.path.clone()).collect()
    }
}

/// What the pass finds in one file.
#[derive(Default)]
struct Scanned {
    entries: Vec<SharedEntry>,
    segments: Option<Vec<String>>,
    servers: Vec<(String, usize)>,
    is_project: bool,
}

impl Tree {
    fn index(&self) -> &Index {
        // It is made outside the cell: a thread that waits there may hold work that this needs.
        self.index.get().unwrap_or_else(|| {
            let index = self.make_index();
            self.index.get_or_init(|| index)
        })
    }

    /// Spares each of many threads the pass over all files.
    pub fn prepare_holdings(&self) {
        self.index();
    }

    fn make_index(&self) -> Index {
        let is_read = |file: &&String| {
            path::is_data(file)
                && !self.is_sample(file)
                && !is_output(file)
                && !path::file_name(file).starts_with('.')
        };
        let files = self.outline().files.iter().filter(is_read).collect_vec();
        let scanned: Vec<_> = files.par_iter().map(|file| self.scan(file)).collect();

        let of_entries = scanned
            .iter()
            .flat_map(|file| &file.entries)
            .flat_map(|entry| {
                entry
                    .servers
                    .iter()
                    .map(|server| (server.clone(), entry.cluster))
            });
        let servers = scanned
            .iter()
            .flat_map(|file| file.servers.iter().cloned())
            .chain(of_entries)
            .into_group_map();
        let servers = servers.into_iter().filter_map(|(server, clusters)| {
            Some((server, clusters.into_iter().all_equal_value().ok()?))
        });
        let mut index = Index {
            servers: servers.collect(),
            ..Index::default()
        };
        for (
            file,
            Scanned {
                mut entries,
                segments,
                is_project,
                ..
            },
        ) in files.into_iter().zip(scanned)
        {
            // A project may know a cluster by its server alone.
            if is_project && let Some(document) = self.files.document(file) {
                entries = EntryFinder::find(self, &document, &index.servers);
            }
            // In a cluster's own file, its own entries count only beside another's.
            let owner = self.owner_index(file).map(|(cluster, _)| cluster);
            if entries.iter().any(|entry| Some(entry.cluster) != owner) {
                index.entries_by_file.insert(
                    file.clone(),
                    (index.entries.len()..).take(entries.len()).collect(),
                );
                index.entries.extend(entries);
            }
            index
                .deploying
                .extend(segments.map(|segments| (file.clone(), segments)));
        }
        index.entries_by_cluster = index
            .entries
            .iter()
            .map(|entry| entry.cluster)
            .zip(0..)
            .into_group_map();
        index
    }

    fn scan(&self, file: &str) -> Scanned {
        let bytes = self.files.skim(file);
        let text = String::from_utf8_lossy(&bytes);
        let owner = self.owner_index(file).map(|(cluster, _)| cluster);
        let own_name = owner.map(|cluster| self.clusters[cluster].id.name.as_str());
        let lines_with = |start: &'static str| {
            text.lines()
                .filter_map(move |line| line.trim_start_matches([' ', '-']).strip_prefix(start))
        };
        let mut scanned = Scanned {
            is_project: text.contains("AppProject"),
            ..Scanned::default()
        };

        if argo::may_deploy(&bytes)
            && text
                .lines()
                .filter(|line| line.starts_with("kind: Application"))
                .count()
                == 1
        {
            let paths = text.lines().filter(|line| {
                line.contains('/') && !line.contains("://") && !line.contains("argoproj.io")
            });
            let segments = paths.flat_map(|line| {
                text::runs(line, |c| c.is_alphanumeric() || "-_.".contains(c))
                    .map(move |run| line[run].to_owned())
            });
            scanned.segments = Some(segments.collect());
        }
        if let Some(owner) = owner {
            let urls = lines_with("server:")
                .map(|url| url.trim().trim_matches(['"', '\'']).trim_end_matches('/'));
            let remote =
                urls.filter(|url| url.starts_with("https://") && *url != names::IN_CLUSTER_SERVER);
            if scanned.segments.is_some() || text.contains(argo::SECRET_TYPE) {
                scanned.servers = remote.map(|url| (url.to_owned(), owner)).collect();
            }
        }
        // CI's lists and other tools' settings are no manifests, values or parameters.
        let name = path::file_name(file);
        let is_for_argo_cd = text.contains("apiVersion")
            || path::KUSTOMIZATIONS.contains(&name)
            || name.contains("values")
            || is_cluster_key(path::stem(name).trim_end_matches(".json"));
        if is_for_argo_cd
            && self
                .names
                .find(&text)
                .any(|(_, name)| Some(name) != own_name)
            && let Ok(document) = Document::parse(file, &*text)
        {
            scanned.entries = EntryFinder::find(self, &document, &HashMap::new());
        }
        scanned
    }

    /// The entries of `document` as it stands, which may be an edited file of this tree.
    pub fn entries_in(&self, document: &Document) -> Vec<SharedEntry> {
        EntryFinder::find(self, document, &self.index().servers)
    }

    pub fn cluster_of(&self, entry: &SharedEntry) -> &ClusterPaths {
        &self.clusters[entry.cluster]
    }

    /// The entries of other clusters than its owner in `file`. They make that owner a hub.
    pub fn foreign_entries(&self, file: &str) -> impl Iterator<Item = &SharedEntry> {
        let (index, owner) = (
            self.index(),
            self.owner_index(file).map(|(cluster, _)| cluster),
        );
        let entries = index
            .entries_by_file
            .get(file)
            .into_iter()
            .flatten()
            .map(|entry| &index.entries[*entry]);
        entries.filter(move |entry| Some(entry.cluster) != owner)
    }

    /// A file of `cluster` in which other clusters are entered, if it has one.
    pub fn hub_file_of(&self, cluster: &ClusterPaths) -> Option<&str> {
        let files = self.index().entries_by_file.keys().map(String::as_str);
        files
            .filter(|file| {
                self.owner_of(file)
                    .is_some_and(|(owner, _)| owner.id == cluster.id)
            })
            .min()
    }

    /// The entries of `cluster` in `file`.
    pub fn entries_of(
        &self,
        cluster: &ClusterPaths,
        file: &str,
    ) -> impl Iterator<Item = &SharedEntry> {
        let index = self.index();
        let entries = index
            .entries_by_file
            .get(file)
            .into_iter()
            .flatten()
            .map(|entry| &index.entries[*entry]);
        entries.filter(move |entry| self.cluster_of(entry).id == cluster.id)
    }

    pub(super) fn cluster_with_server(&self, url: &str) -> Option<&ClusterPaths> {
        Some(&self.clusters[*self.index().servers.get(url.trim_end_matches('/'))?])
    }

    /// The API servers that only `cluster` has.
    pub fn servers_of(&self, cluster: &ClusterPaths) -> impl Iterator<Item = &str> {
        let servers = self.index().servers.iter();
        servers
            .filter(move |(_, owner)| self.clusters[**owner].id == cluster.id)
            .map(|(server, _)| server.as_str())
            .sorted()
    }

    pub fn holdings(&self, cluster: &ClusterPaths) -> Holdings<'_> {
        let index = self.index();
        let apps_of_places: HashSet<_> = cluster.places.iter().filter_map(OwnPlace::app).collect();
        let app_deployed_by = |file: &str| {
            let by_path = index
                .deploying
                .get(file)?
                .iter()
                .find(|segment| apps_of_places.contains(segment.as_str()))
                .cloned();
            by_path.or_else(|| app_in_file_name(file, &cluster.id.name))
        };
        let (mut files, mut of_other_tools) = (Vec::new(), Vec::new());
        for place in &cluster.places {
            let mut below = self.files.below(&place.path).unwrap_or_default();
            if self.files.is_link(&place.path) || self.files.has_file(&place.path) {
                below = vec![place.path.clone()];
            }
            below.retain(|file| {
                self.owner_of(file)
                    .is_some_and(|(_, innermost)| std::ptr::eq(innermost, place))
            });
            let ByTool { argocd, others } = by_tool(below);
            of_other_tools.extend(others);
            let app_of = |file: &str| {
                let of_folder = || self.app_folder(&place.path, file);
                place
                    .app()
                    .or_else(of_folder)
                    .map(str::to_owned)
                    .or_else(|| {
                        // A file that is named after the cluster alone is its parent.
                        (file != place.path)
                            .then(|| app_deployed_by(file))
                            .flatten()
                    })
            };
            files.extend(argocd.into_iter().map(|path| Owned {
                app: app_of(&path),
                path,
                is_proven: true,
            }));
        }
        let bases = self.bases_in(&files);
        self.follow_applications(&mut files, &bases, |file| {
            index.deploying.contains_key(file)
        });
        let own = self
            .named(&cluster.id.name)
            .filter(|own| self.clusters[*own].id == cluster.id);
        let own = own
            .flat_map(|own| index.entries_by_cluster.get(&own))
            .flatten()
            .map(|entry| &index.entries[*entry]);
        let app_of_entry = |entry: &SharedEntry| {
            let referred = files.iter().filter(|file| {
                entry
                    .paths
                    .iter()
                    .any(|path| path::is_under(&file.path, path))
            });
            let by_paths = referred
                .map(|file| file.app.clone())
                .all_equal_value()
                .ok()
                .flatten();
            by_paths.or_else(|| {
                // A matrix crosses its clusters with many apps.
                let is_of_one_app =
                    entry.is_generated_from && !entry.keys.iter().any(|key| key == "matrix");
                is_of_one_app
                    .then(|| app_deployed_by(&entry.file))
                    .flatten()
            })
        };
        let entries = own.map(|entry| (entry, app_of_entry(entry))).collect();
        Holdings {
            bases,
            files,
            entries,
            of_other_tools,
        }
    }
}

/// Whether a program has made `file` from others.
pub fn is_output(file: &str) -> bool {
    file.split('/').any(|folder| WORDS.output.has(folder))
}
