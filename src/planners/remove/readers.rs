//! What the graph says of who needs a file.

use std::collections::HashSet;

use aho_corasick::AhoCorasick;
use itertools::Itertools;
use rayon::prelude::*;

use crate::app_list::key_has;
use crate::argo::{self, Build, Chart, Deployment, Fault, Graph, Input};
use crate::error::Result;
use crate::fleet::{AppOfApps, Branch, BranchGraph, served_by};
use crate::index::meanings;
use crate::layout::{ClusterId, ClusterPaths};
use crate::{parallel, path};

/// A file or a folder that something needs.
#[derive(Clone)]
pub(super) struct Need {
    pub place: String,
    /// The file that refers to it, or in which the Application that reads it is written.
    pub reader: String,
}

impl Need {
    /// Whether deleting `file` would take away some of what is needed. That is so if `file` is
    /// `place` or lies below it. It is also so if `place` lies below `file`, which happens when
    /// `file` is a symbolic link to a folder.
    pub fn covers(&self, file: &str) -> bool {
        path::is_under(file, &self.place) || path::is_under(&self.place, file)
    }

    /// Those of `files`, which are sorted, that it covers.
    pub fn covered_among<'f>(&self, files: &[&'f str]) -> impl Iterator<Item = &'f str> {
        let from_there = files[files.partition_point(|file| *file < self.place.as_str())..].iter();
        let below = from_there.take_while(|file| file.starts_with(&self.place));
        let above = path::folders_above(&self.place)
            .filter_map(|link| files.get(files.binary_search(&link).ok()?));
        above.chain(below).copied().filter(|file| self.covers(file))
    }
}

/// Finds which of `files` are read by the parent of a cluster with an app list, or by the
/// Applications below that parent. It also returns the folders that a team's chart is likely to
/// deploy. `names` matches the names of the clusters that lose files. Helm and Kustomize are run
/// only for a cluster whose parent or values file contains one of those names. The other clusters
/// are walked without a build.
pub(super) fn below_parents(
    edited: &BranchGraph<'_>,
    names: &AhoCorasick,
    files: &HashSet<&str>,
    build: Build,
) -> Result<Vec<Need>> {
    let branch = edited.branch;
    let of_cluster = |paths: &ClusterPaths| {
        let is_near = paths
            .main_files()
            .any(|file| names.is_match(&*branch.index.text(file)));
        let Some(cluster) =
            edited.below_parent(&paths.id, if is_near { build } else { Build::Nothing })?
        else {
            return Ok(Vec::new());
        };
        let need = |place, reader: &str| Need {
            place,
            reader: reader.to_owned(),
        };
        let mut needs = Vec::new();
        for deployment in &cluster.graph.deployments {
            let reader = if deployment.depth == 0 {
                paths.main_file()
            } else {
                paths.values_file()
            };
            let read = read_by(branch, deployment, names)
                .into_iter()
                .filter(|file| files.contains(file.as_str()));
            needs.extend(read.map(|file| need(file, reader)));
        }
        needs.extend(
            likely_folders(&cluster)
                .into_iter()
                .map(|folder| need(folder, paths.values_file())),
        );
        Ok(needs)
    };
    let needs: Vec<_> = parallel::try_map(&branch.clusters, of_cluster)?;
    Ok(needs.concat())
}

/// The files that `deployment` reads, as git stores them. `names` matches the clusters that lose files.
fn read_by(branch: &Branch, deployment: &Deployment, names: &AhoCorasick) -> Vec<String> {
    let files = deployment.inputs.iter().flat_map(|input| {
        let unreached = match input {
            Input::Chart(chart) => out_of_reach(branch, deployment, chart, names),
            _ => HashSet::new(),
        };
        input.files().filter(move |file| !unreached.contains(file))
    });
    files
        .filter_map(|file| branch.files.real_path(file))
        .collect()
}

/// A template may open any file of its chart, such as `tags/edge-1/web`. But it finds one with a
/// cluster's name only by a glob, or if the chart or the Application has that name. This gives the files
/// that `deployment` cannot find.
fn out_of_reach<'c>(
    branch: &Branch,
    deployment: &Deployment,
    chart: &'c Chart,
    names: &AhoCorasick,
) -> HashSet<&'c str> {
    let (mut data, parts) = chart.data_and_parts();
    data.retain(|file| names.is_match(file.strip_prefix(&chart.folder).unwrap_or(file)));
    let others = deployment
        .inputs
        .iter()
        .filter(|input| !matches!(input, Input::Chart(_)));
    let mut written = parts.into_iter().chain(others.flat_map(Input::files));
    let may_lead_there = |text: &str| names.is_match(text) || text.contains(".Glob");
    let is_reached = data.is_empty()
        || deployment
            .manifest()
            .is_some_and(|manifest| may_lead_there(&manifest.root.to_flow()))
        || names.is_match(&deployment.label)
        || written.any(|file| {
            branch
                .index
                .try_text(file)
                .map_or(true, |text| may_lead_there(&text))
        });
    data.into_iter().filter(|_| !is_reached).collect()
}

/// The shared graph, with and without the files that are to be deleted.
pub(super) struct SharedReaders<'g> {
    pub branch: &'g Branch,
    pub with_files: &'g Graph,
    pub without_files: &'g Graph,
    /// The clusters that lose the files.
    pub losers: &'g [ClusterId],
    /// It matches their names.
    pub names: &'g AhoCorasick,
}

impl SharedReaders<'_> {
    /// What the Applications that stay need of `files`. An ApplicationSet needs nothing, since what it
    /// makes from a file goes with that file.
    pub fn needs(&self, files: &HashSet<&str>) -> Vec<Need> {
        let (graph, counterparts) = (
            self.with_files,
            self.with_files.counterparts(self.without_files),
        );
        let of_deployment = |was: &Deployment| {
            let is = counterparts
                .of(was.id)
                .filter(|_| !was.is_set() && !self.goes_when_unregistered(was))?;
            let reader = where_written(self.branch, graph, was);
            let is_left_without =
                count_of_empty_globs(&self.without_files[is]) > count_of_empty_globs(was);
            let read = read_by(self.branch, was, self.names)
                .into_iter()
                .filter(|file| {
                    files.contains(file.as_str()) && (is_left_without || !self.may_lose(was, file))
                });
            let places = missed_by(&self.without_files[is])
                .chain(self.named_by_another(was))
                .chain(read);
            Some(
                places
                    .map(|place| Need {
                        place,
                        reader: reader.to_owned(),
                    })
                    .collect_vec(),
            )
        };
        graph
            .deployments
            .par_iter()
            .filter_map(of_deployment)
            .flatten()
            .collect()
    }

    /// Whether it is for a cluster that loses files. It is `None` if it is for no one cluster.
    fn is_of_loser(&self, deployment: &Deployment) -> Option<bool> {
        served_by(self.branch, self.with_files, deployment).map(|id| self.losers.contains(id))
    }

    /// Whether `deployment` is taken to go once the cluster is no longer registered with Argo CD,
    /// so that it keeps no file. That is so if a cluster generator makes it, directly or through
    /// others, unless it is known to be for a cluster that loses nothing.
    fn goes_when_unregistered(&self, deployment: &Deployment) -> bool {
        self.with_files
            .lineage(deployment)
            .any(Deployment::takes_registered_clusters)
            && self.is_of_loser(deployment) != Some(false)
    }

    /// If `deployment` is for a cluster that loses nothing, returns the paths that its sources name
    /// among the files and folders of the `losers`. These count as needed even if the graph shows
    /// no fault without them. The Application may not have been worked out, or it may ignore a
    /// missing values file. So do the Jsonnet `libs` of any Application but a loser's own.
    fn named_by_another(&self, deployment: &Deployment) -> Vec<String> {
        let is_theirs = |place: &String| {
            self.losers
                .iter()
                .any(|id| self.branch.owners.is_own(id, place))
        };
        let (application, is_of_loser) = (&deployment.application, self.is_of_loser(deployment));
        let named = application
            .named_paths()
            .filter(|_| is_of_loser == Some(false));
        let libs = application
            .sources
            .iter()
            .flat_map(|source| source.items_at("directory.jsonnet.libs"));
        let libs = libs
            .filter_map(|lib| path::resolve("", lib.text()?))
            .filter(|_| is_of_loser != Some(true));
        named.chain(libs).filter(is_theirs).collect()
    }

    /// Whether `file` may be deleted although `reader` reads it. That is possible only if `reader`
    /// takes whatever lies in the folder, and so does not fail without the file.
    ///
    /// An Application of a cluster that loses files may lose any such file. Any other reader, such
    /// as a root or a hub, may lose only a file with an Application, an AppProject or a cluster's
    /// Secret. Even that file is kept if it holds an Application that runs a workload in the
    /// reader's own cluster.
    fn may_lose(&self, reader: &Deployment, file: &str) -> bool {
        if !reader.lists_folder_of(file) {
            return false;
        }
        let is_of_loser = self.is_of_loser(reader);
        // Such an Application runs in the reader's cluster, for that cluster's own sake.
        let runs_there = |made: &Deployment| {
            made.file() == Some(file)
                && !made.is_set()
                && made.application.may_deploy_locally()
                && self.with_files.made_by(made.id).next().is_none()
                && !made.may_deploy_more
        };
        let is_for_reader =
            is_of_loser == Some(false) && self.with_files.made_by(reader.id).any(runs_there);
        is_of_loser == Some(true)
            || (!is_for_reader && argo::stands_for_cluster(&self.branch.index, file))
    }
}

/// The file to name for `deployment`. Kustomize does not say from which file an Application comes, so that
/// is the one of its maker's which has its path.
fn where_written<'g>(branch: &Branch, graph: &'g Graph, deployment: &'g Deployment) -> &'g str {
    let with_its_path = || {
        let path = deployment.application.named_paths().next()?;
        let mut files = graph.maker_of(deployment)?.files();
        files.find(|file| branch.index.text_with(file, &path).is_some())
    };
    let of_maker = || graph.lineage(deployment).find_map(Deployment::file);
    deployment
        .file()
        .or_else(with_its_path)
        .or_else(of_maker)
        .unwrap_or(&deployment.label)
}

/// How many globs in the `valueFiles` of `deployment` match no file. It does not render with one.
fn count_of_empty_globs(deployment: &Deployment) -> usize {
    let faults = deployment.faults.iter();
    faults
        .filter(|(fault, _)| matches!(fault, Fault::NoMatch { .. }))
        .count()
}

/// The folders and files that `deployment` cannot do without, and that are not there.
fn missed_by(deployment: &Deployment) -> impl Iterator<Item = String> {
    deployment
        .faults
        .iter()
        .filter_map(|(fault, _)| match fault {
            Fault::MissingFolder { path, .. } | Fault::MissingFile { path, .. } => {
                Some(path.clone())
            }
            _ => None,
        })
}

/// Without Helm, a team's chart may deploy any folder of manifests that an entry gives under a
/// likely key.
fn likely_folders(cluster: &AppOfApps<'_>) -> Vec<String> {
    let (files, mut found) = (&cluster.branch().files, Vec::new());
    if cluster.chart().is_ours() || cluster.graph.is_complete() {
        return found;
    }
    let is_likely = |key: &&&str| {
        !key_has(key, "values")
            && ["dir", "path", "folder"]
                .iter()
                .any(|word| key_has(key, word))
    };
    let is_plain = |folder: &String| {
        !folder.is_empty()
            && !files.has_file(&path::join(folder, "Chart.yaml"))
            && files.kustomization_in(folder).is_none()
    };
    for entry in cluster.values.iter().flat_map(|values| values.running()) {
        entry.node.walk(&mut |keys, node| {
            let written = keys.last().filter(is_likely).and(node.text());
            let folder = written.and_then(|text| files.real_path(&meanings("", text).next()?));
            found.extend(folder.filter(is_plain));
        });
    }
    found
}
