//! What a repository's manifests say about its clusters and its apps.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;

use super::readers::Readers;
use super::sample;
use crate::app_list::key_has;
use crate::argo::{self, Checkout, DeclaredClusters, Manifest, Source};
use crate::error::Result;
use crate::index::Index;
use crate::layout::by_pattern::list_elements;
use crate::layout::config::ClusterList;
use crate::layout::words::{WORDS, is_cluster_key};
use crate::yaml::Node;
use crate::{names, path, text};

#[derive(Default)]
pub struct Evidence {
    /// The names that Applications deploy to, that cluster Secrets register, and that are a label
    /// of an API server's host.
    pub clusters: HashSet<String>,
    /// The names that a list generator calls envs, and deploys to one and the same cluster.
    pub envs: HashSet<String>,
    /// The folders that a git generator names below a wildcard, as in `apps/*/overlays/NAME`.
    pub picked: HashSet<String>,
    /// The names of Applications, charts and namespaces.
    pub apps: HashSet<String>,
    /// The folders of charts.
    pub charts: HashSet<String>,
    /// How a path starts that a generator fills with the name of a cluster.
    pub before_cluster: HashSet<String>,
    /// How many Applications are written below each folder.
    pub applications_below: HashMap<String, usize>,
    /// How many Applications are in each namespace.
    pub namespaces: HashMap<String, usize>,
    readers: Option<Readers>,
    lists: Vec<(ClusterList, Vec<String>)>,
}

impl Evidence {
    pub fn gather(index: &Index, paths: &[String]) -> Result<Self> {
        let checkout = Checkout::new(index)?;
        let with_argo_cd = paths.par_iter().filter_map(|file| {
            let is_read =
                path::without_yaml(file).is_some() && !path::file_name(file).starts_with("values");
            let text = is_read
                .then(|| index.text(file))
                .filter(|text| text.contains("argoproj.io/"))?;
            Some((file.as_str(), sample::has_only_applications(&text)))
        });
        let files: Vec<_> = with_argo_cd.collect();
        let those = |wanted| {
            files
                .iter()
                .filter(move |(_, is_plain)| *is_plain == wanted)
                .map(|(file, _)| *file)
        };
        let (mut parsed, repeats) = sample::split(those(true));
        parsed.extend(those(false));
        let with_file = |mut found: Self, file: &&str| {
            checkout
                .manifests(file)
                .iter()
                .for_each(|manifest| found.add(&checkout, manifest));
            found
        };
        let mut all = parsed
            .par_iter()
            .fold(Self::default, with_file)
            .reduce(Self::default, Self::joined);
        for file in repeats {
            *all.applications_below
                .entry(path::folder(file).to_owned())
                .or_default() += 1;
        }
        all.readers = Some(Readers::new(
            checkout,
            files.iter().map(|(file, _)| (*file).to_owned()).collect(),
        ));
        all.count_upwards();
        for folder in paths
            .iter()
            .filter_map(|file| file.strip_suffix("/Chart.yaml"))
        {
            all.apps.insert(path::file_name(folder).to_owned());
            all.charts.insert(folder.to_owned());
        }
        Ok(all)
    }

    /// Whether an Application or an ApplicationSet that is written in the repository names `folder`. A
    /// chart's template does not count, since nothing says that the chart is deployed.
    pub fn is_named_as_source(&self, folder: &str) -> bool {
        let is_template = |file: &str| {
            self.charts
                .iter()
                .any(|chart| path::is_under(file, &path::join(chart, "templates")))
        };
        let mut files = self
            .readers
            .iter()
            .flat_map(|readers| readers.files_that_name(folder));
        files.any(|file| !is_template(file))
    }

    /// Adds the Applications of each folder to the counts of all folders above it.
    fn count_upwards(&mut self) {
        for (folder, count) in self.applications_below.clone() {
            for above in path::folders_above(&folder).filter(|above| *above != folder) {
                *self.applications_below.entry(above.to_owned()).or_default() += count;
            }
        }
    }

    fn joined(mut self, other: Self) -> Self {
        self.clusters.extend(other.clusters);
        self.envs.extend(other.envs);
        self.picked.extend(other.picked);
        self.apps.extend(other.apps);
        self.before_cluster.extend(other.before_cluster);
        self.lists.extend(other.lists);
        for (own, more) in [
            (&mut self.applications_below, other.applications_below),
            (&mut self.namespaces, other.namespaces),
        ] {
            more.into_iter()
                .for_each(|(key, count)| *own.entry(key).or_default() += count);
        }
        self
    }

    fn add(&mut self, checkout: &Checkout, manifest: &Manifest) {
        if manifest.deploys() {
            let folder = path::folder(&manifest.document.path).to_owned();
            *self.applications_below.entry(folder).or_default() += 1;
            if let Some(namespace) = manifest
                .text_at("metadata.namespace")
                .filter(|name| names::is_label(name))
            {
                *self.namespaces.entry(namespace.to_owned()).or_default() += 1;
            }
        }
        if manifest.is_application() {
            self.add_application(&manifest.root);
            self.apps.insert(manifest.name().to_owned());
        } else if manifest.is_application_set() {
            self.add_set(manifest);
            argo::generated_by(checkout, manifest)
                .iter()
                .for_each(|made| self.add_application(&made.root));
        } else if manifest.kind() == "AppProject" {
            manifest
                .root
                .items_at("spec.destinations")
                .iter()
                .for_each(|destination| self.add_destination(destination));
        } else {
            let mut declared = DeclaredClusters::default();
            declared.add(manifest);
            self.clusters.extend(declared.names().map(str::to_owned));
        }
    }

    fn add_application(&mut self, application: &Node) {
        if let Some(destination) = application.at("spec.destination") {
            self.add_destination(destination);
            self.apps
                .extend(destination.text_at("namespace").map(str::to_owned));
        }
        self.apps.extend(
            Source::nodes_of(application)
                .iter()
                .filter_map(|source| source.text_at("chart"))
                .map(str::to_owned),
        );
    }

    fn add_destination(&mut self, destination: &Node) {
        self.clusters.extend(
            destination
                .text_at("name")
                .filter(|name| *name != names::IN_CLUSTER)
                .map(str::to_owned),
        );
        // As in `api.NAME.example.com`.
        let host = destination
            .text_at("server")
            .filter(|server| !server.starts_with(names::IN_CLUSTER_SERVER))
            .and_then(|server| server.strip_prefix("https://"));
        let label = host.and_then(|host| host.trim_start_matches("api.").split(['.', ':']).next());
        self.clusters.extend(
            label
                .filter(|label| label.contains(char::is_alphabetic))
                .map(str::to_owned),
        );
    }

    fn add_set(&mut self, set: &Manifest) {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\{\{\s*\.?name(Normalized)?\s*\}\}").expect("it is valid")
        });
        let Some(spec) = set.root.get("spec") else {
            return;
        };
        if !argo::cluster_generators(set).is_empty() {
            spec.walk(&mut |_, node| {
                let start = node
                    .text()
                    .and_then(|text| Some(&text[..NAME.find(text)?.start()]))
                    .filter(|start| start.contains('/'));
                // What comes before the last placeholder is not known.
                let known = start.map(|start| {
                    start
                        .rsplit("}}")
                        .next()
                        .unwrap_or(start)
                        .trim_start_matches("$values")
                });
                self.before_cluster.extend(
                    known
                        .map(|known| known.trim_start_matches(['.', '/']).to_owned())
                        .filter(|known| !known.is_empty()),
                );
            });
        }
        spec.walk(&mut |keys, node| {
            if let ([.., "git", "files" | "directories", "path"], Some(glob)) = (keys, node.text())
            {
                self.picked.extend(
                    glob.split('/')
                        .skip_while(|segment| !segment.contains('*'))
                        .map(str::to_owned),
                );
            }
        });
        let elements = list_elements(&set.root);
        if let Some(key) = cluster_key(&set.root, &elements) {
            let names = elements
                .iter()
                .filter_map(|element| element.text_at(key))
                .filter(|name| *name != names::IN_CLUSTER && !name.contains(['{', '/', ' ']));
            let names = names.map(str::to_owned).collect_vec();
            let destination = set.root.at("spec.template.spec.destination");
            let varies = |field: &str| {
                destination
                    .and_then(|destination| destination.text_at(field))
                    .is_some_and(|text| text.contains("{{"))
            };
            if varies("name") || varies("server") || key_has(key, "cluster") {
                &mut self.clusters
            } else {
                &mut self.envs
            }
            .extend(names.iter().cloned());
            self.lists.push((
                ClusterList {
                    file: set.document.path.clone(),
                    key: key.to_owned(),
                },
                names,
            ));
        }
    }

    /// Whether `folder` holds Applications, and one of them deploys the folder itself, as the root
    /// of a cluster with an Argo CD of its own does.
    pub fn has_root_application(&self, folder: &str) -> bool {
        self.applications_below.get(folder) > Some(&1)
            && self
                .readers
                .iter()
                .any(|readers| readers.deploys_itself(folder))
    }

    /// Whether Applications read `place`, and all of them are written in folders called `cluster`.
    pub fn is_read_only_by(&self, cluster: &str, place: &str) -> bool {
        self.readers
            .iter()
            .any(|readers| readers.are_all_of(cluster, place))
    }

    /// The list generators that name clusters beyond those that have paths of their own. Where
    /// there are such, a list has to agree with them for the most part, and a name has to be in
    /// half of those lists: any other is a leftover.
    pub fn cluster_lists(&self, with_paths: &BTreeSet<&str>) -> Vec<(&ClusterList, &[String])> {
        let agrees = |names: &[String]| {
            with_paths.is_empty()
                || 2 * names
                    .iter()
                    .filter(|name| with_paths.contains(name.as_str()))
                    .count()
                    >= names.len()
        };
        let mut lists = self
            .lists
            .iter()
            .filter(|(list, names)| {
                agrees(names) && !list.file.split('/').any(|folder| WORDS.samples.has(folder))
            })
            .collect_vec();
        lists.sort_by_key(|(list, names)| (std::cmp::Reverse(names.len()), &list.file));
        let (support, total) = (
            lists.iter().flat_map(|(_, names)| names).counts(),
            lists.len(),
        );
        let mut known = with_paths.clone();
        lists.retain(|(_, names)| {
            let new = names
                .iter()
                .filter(|name| !WORDS.shared.has(name) && !known.contains(name.as_str()))
                .collect_vec();
            let counts = !new.is_empty()
                && (with_paths.is_empty() || new.iter().all(|name| 2 * support[name] >= total));
            if counts {
                known.extend(new.into_iter().map(String::as_str));
            }
            counts
        });
        lists
            .into_iter()
            .map(|(list, names)| (list, names.as_slice()))
            .collect()
    }
}

/// The key of `elements` that holds a cluster's name: one that says so, the one that the
/// destination is filled from, or a name beside a server of its own.
fn cluster_key<'n>(set: &Node, elements: &[&'n Node]) -> Option<&'n str> {
    let keys = elements
        .first()?
        .pairs()
        .filter(|(.., value)| value.text().is_some())
        .map(|(key, ..)| key)
        .collect_vec();
    let fills = |field: &str, key: &str| {
        let template = set
            .at("spec.template.spec.destination")
            .and_then(|destination| destination.text_at(field));
        template
            .is_some_and(|template| template.contains("{{") && text::contains_whole(template, key))
    };
    let is_unique = |key: &&str| {
        elements
            .iter()
            .map(|element| element.text_at(key))
            .all_unique()
    };
    let has_own_server = keys
        .iter()
        .any(|key| fills("server", key) && is_unique(key));
    let by_word = keys.iter().copied().find(|key| is_cluster_key(key));
    let by_destination = keys.iter().copied().find(|key| fills("name", key));
    by_word.or(by_destination).or_else(|| {
        keys.iter()
            .copied()
            .find(|key| *key == "name" && has_own_server)
    })
}
