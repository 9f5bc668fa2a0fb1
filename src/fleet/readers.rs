//! What still reads the files that a removal would delete. The graphs say that of every Application
//! that is known. For the rest, a path in a file that Argo CD or Helm opens has to.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;
use itertools::Itertools;
use rayon::prelude::*;

use super::{AppOfApps, Branch, Cluster, Effort, Fleet};
use crate::argo::{Build, Deployment, Unknown, is_kustomization};
use crate::error::{Error, Result};
use crate::files::Change;
use crate::layout::{self, key_has};
use crate::parallel;
use crate::path::{self, RepoPath};

/// A file that refers to another.
pub struct Reader {
    pub file: String,
    /// False for a mention that nothing is known to follow.
    pub really_reads: bool,
}

pub struct Readers<'a> {
    branch: &'a Branch,
    /// By the file, or the folder with a cluster's name, that is referred to.
    by_place: HashMap<String, Vec<Reader>>,
    /// By each folder that may be deployed whole, for all that an entry tells.
    by_folder: HashMap<String, Vec<Reader>>,
    /// The Applications outside the clusters of which it is not known what they read.
    pub unknown: Vec<String>,
}

impl<'a> Readers<'a> {
    /// Finds what reads the files `wanted` of the clusters `owners`.
    pub fn find(
        fleet: &'a Fleet,
        branch: &'a Branch,
        owners: &[&str],
        wanted: &[String],
        build: Build,
    ) -> Result<Self> {
        let mut readers = Self {
            branch,
            by_place: HashMap::new(),
            by_folder: HashMap::new(),
            unknown: Vec::new(),
        };
        let names = AhoCorasick::new(owners).ok();
        let has_name = |text: &[u8]| names.as_ref().is_none_or(|names| names.is_match(text));
        readers.add_clusters(fleet, wanted, |cluster| {
            let mentions_owner = cluster
                .paths
                .files()
                .any(|file| has_name(&branch.files.skim(file)));
            if mentions_owner {
                build
            } else {
                Build::Nothing
            }
        })?;
        let understood = readers.add_other_applications(fleet, wanted, build)?;

        // A team's chart may put a folder of its own in front of the paths in a values file.
        let above_name = wanted
            .iter()
            .filter_map(|file| Some(path::folder(&file[..names.as_ref()?.find(file)?.start()])));
        let starts = above_name
            .chain([&*fleet.layout().app_list.chart])
            .unique()
            .collect_vec();
        let mut files = branch.files.below("")?;
        files.retain(|file| !understood.contains(file));
        readers.add_mentions(&files, &starts, has_name);
        Ok(readers)
    }

    fn add(&mut self, place: String, file: &str) {
        self.by_place.entry(place).or_default().push(Reader {
            file: file.to_owned(),
            really_reads: true,
        });
    }

    fn add_clusters(
        &mut self,
        fleet: &Fleet,
        wanted: &[String],
        build: impl Fn(&Cluster<'_>) -> Build + Sync,
    ) -> Result<()> {
        let (branch, wanted) = (self.branch, wanted.iter().collect::<HashSet<_>>());
        let read_by = |cluster: &Cluster<'_>| {
            let loaded = AppOfApps::with_graph(cluster.in_passing(), build(cluster))?;
            let mut read = Vec::new();
            for deployment in &loaded.graph.deployments {
                let reader = if deployment.depth == 0 {
                    cluster.paths.main_file()
                } else {
                    cluster.paths.values_file()
                };
                let files = deployment
                    .files()
                    .filter_map(|file| branch.files.real_path(file));
                read.extend(
                    files
                        .filter(|file| wanted.contains(file))
                        .map(|file| (file, reader.to_owned())),
                );
            }
            Ok((
                read,
                likely_folders(&loaded),
                cluster.paths.values_file().to_owned(),
            ))
        };
        let found: Vec<_> = parallel::try_map(&fleet.clusters_of(branch).collect_vec(), read_by)?;
        for (read, folders, values) in found {
            read.into_iter()
                .for_each(|(file, reader)| self.add(file, &reader));
            for folder in folders {
                self.by_folder.entry(folder).or_default().push(Reader {
                    file: values.clone(),
                    really_reads: true,
                });
            }
        }
        Ok(())
    }

    /// Returns the files all of whose Applications are worked out.
    fn add_other_applications(
        &mut self,
        fleet: &Fleet,
        wanted: &[String],
        build: Build,
    ) -> Result<HashSet<String>> {
        let (branch, effort) = (self.branch, Effort::from(build));
        let graph = fleet.graph_outside_clusters(branch, &effort)?;
        if graph.deployments.is_empty() {
            return Ok(HashSet::new());
        }
        // What a generator makes from the files goes with them.
        let deletions: Vec<_> = wanted
            .iter()
            .map(|file| {
                Ok::<_, Error>(Change {
                    path: RepoPath::new(file)?,
                    file: None,
                })
            })
            .try_collect()?;
        let after = Branch::read(
            fleet.layout(),
            branch.name.as_deref(),
            branch.files.with(&deletions)?,
        )?;
        let counterparts = graph.counterparts(&fleet.graph_outside_clusters(&after, &effort)?);

        let (mut understood, mut doubtful) = (HashSet::new(), HashSet::new());
        for (deployment, counterpart) in graph.deployments.iter().zip(counterparts) {
            let file = graph
                .lineage(deployment)
                .find_map(|above| above.manifest()?.file());
            let file = file.unwrap_or(&deployment.label);
            let is_known = !deployment.may_deploy_more
                && !matches!(
                    deployment.unknown,
                    Some(
                        Unknown::OtherRepository(_)
                            | Unknown::OtherRevision(_)
                            | Unknown::Plugin
                            | Unknown::Jsonnet
                    )
                );
            if is_known {
                &mut understood
            } else {
                &mut doubtful
            }
            .insert(file.to_owned());
            if deployment.may_deploy_more && deployment.unknown.is_some() {
                self.unknown.push(deployment.label.clone());
            }
            let is_generated = graph.lineage(deployment).any(Deployment::is_set);
            if !deployment.is_set() && (counterpart.is_some() || !is_generated) {
                let read = deployment
                    .files()
                    .filter_map(|read| branch.files.real_path(read));
                read.for_each(|read| self.add(read, file));
            }
        }
        Ok(&understood - &doubtful)
    }

    /// Only a file that has the name of one of the clusters can refer to their files; `has_name`
    /// tells.
    fn add_mentions(
        &mut self,
        files: &[String],
        starts: &[&str],
        has_name: impl Fn(&[u8]) -> bool + Sync,
    ) {
        let branch = self.branch;
        let places_in = |file: &String| {
            let bytes = if layout::is_manifest(file) {
                branch.files.skim(file)
            } else {
                Vec::new()
            };
            let may_refer = branch.files.is_link(file)
                || branch.is_cluster_file(file)
                || has_name(&bytes)
                || has_name(file.as_bytes());
            if may_refer {
                branch.references(file, &bytes, starts)
            } else {
                Vec::new()
            }
        };
        let scanned: Vec<_> = files
            .par_iter()
            .map(|file| (file, places_in(file)))
            .filter(|(_, places)| !places.is_empty())
            .collect();
        let opened: HashSet<&str> = scanned
            .iter()
            .filter(|(file, _)| is_opened_unasked(branch, file))
            .flat_map(|(_, places)| places)
            .map(String::as_str)
            .collect();
        for (file, places) in &scanned {
            let really_reads = is_opened_unasked(branch, file)
                || opened.contains(file.as_str())
                || opened.contains(path::folder(file));
            // A reference to `overrides/` as a whole is to no cluster in particular.
            for place in places
                .iter()
                .filter(|place| has_name(place.as_bytes()))
                .unique()
            {
                self.by_place
                    .entry(place.clone())
                    .or_default()
                    .push(Reader {
                        file: (*file).clone(),
                        really_reads,
                    });
            }
        }
    }

    /// Each file that reads or mentions `file`, itself or through a folder.
    pub fn of<'s>(&'s self, file: &'s str) -> impl Iterator<Item = &'s Reader> {
        let named = path::folders_above(file)
            .chain([file])
            .filter_map(|place| self.by_place.get(place));
        named
            .chain(path::folders_above(file).filter_map(|folder| self.by_folder.get(folder)))
            .flatten()
    }
}

/// Whether `file` may be opened without any Application naming it.
fn is_opened_unasked(branch: &Branch, file: &str) -> bool {
    let chart = path::folders_above(file).find(|folder| {
        let inside = file[folder.len()..].trim_start_matches('/');
        (inside.starts_with("templates/") || inside == "values.yaml")
            && branch.files.has_file(&path::join(folder, "Chart.yaml"))
    });
    match chart {
        _ if branch.is_cluster_file(file) => true,
        Some(folder) => !branch.is_sample(&path::join(folder, "Chart.yaml")),
        None => {
            !branch.is_sample(file)
                && (branch.files.is_link(file)
                    || is_kustomization(file)
                    || file.ends_with("sonnet"))
        }
    }
}

/// Without Helm, a team's chart may deploy any folder of manifests that an entry gives under a
/// likely key.
fn likely_folders(cluster: &AppOfApps<'_>) -> Vec<String> {
    let (files, mut found) = (&cluster.branch.files, Vec::new());
    if cluster.chart().is_ours() || cluster.graph.is_complete() {
        return found;
    }
    for entry in cluster.values.iter().flat_map(|values| values.running()) {
        entry.node.walk(&mut |keys, node| {
            let is_likely = keys.last().is_some_and(|key| {
                !key_has(key, "values")
                    && ["dir", "path", "folder"]
                        .iter()
                        .any(|word| key_has(key, word))
            });
            if is_likely
                && let Some(folder) = node
                    .text()
                    .and_then(|text| files.real_path(&path::resolve("", text)?))
            {
                let has = |name: &str| files.has_file(&path::join(&folder, name));
                if !folder.is_empty()
                    && !has("Chart.yaml")
                    && !path::KUSTOMIZATIONS.into_iter().any(has)
                {
                    found.push(folder);
                }
            }
        });
    }
    found
}
