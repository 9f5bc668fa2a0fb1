//! The part of a cluster's footprint that a removal is about.

use std::sync::Arc;

use itertools::Itertools;

use crate::app_list::Values;
use crate::argo::{Build, Deployment};
use crate::error::Result;
use crate::fleet::{self, BranchGraph, Cluster, ClusterGraph};
use crate::footprint::{Evidence, Footprint, OwnEntry, OwnFile, PathSet, SharedEntry};
use crate::path;

pub(super) struct Selection<'a> {
    pub cluster: Cluster<'a>,
    pub files: Vec<OwnFile>,
    pub entries: Vec<SharedEntry>,
    /// The cluster's files that stay, and that may list what goes.
    pub lists: Vec<String>,
    /// What those must no longer refer to.
    pub paths: PathSet,
}

impl<'a> Selection<'a> {
    /// `parts` are the cluster's Applications.
    pub fn of_cluster(cluster: Cluster<'a>, parts: &[ClusterGraph<'_>]) -> Result<Self> {
        let (footprint, stored) = (cluster.footprint(), &cluster.branch.files);
        let twin = cluster.twin().map(|twin| twin.values());
        // A cluster can have two kinds, `infra` and `apps`, and the one that is not being removed
        // is the twin. Without a twin, everything is selected. With one, a file or an entry is
        // selected only if it is for an app that this kind runs and the twin does not. This kind's
        // parent and values file, and the entries that refer to them, are selected in either case.
        let is_only_its = |app: &Option<String>| match (&twin, app) {
            (None, _) => true,
            (Some(twin), Some(app)) => {
                let runs = |values: &Option<Arc<Values>>| {
                    values.as_ref().is_some_and(|values| values.runs(app))
                };
                runs(&footprint.app_list) && !runs(twin)
            }
            (Some(_), None) => false,
        };
        let mut files = Vec::new();
        for own in with_evidence(cluster, &footprint, parts) {
            if !own.is_main() {
                files.extend(is_only_its(&own.app).then_some(own));
            } else if stored.stored(&own.path)?.is_some() {
                files.push(OwnFile {
                    path: stored.stored_path(&own.path)?,
                    ..own
                });
            }
        }
        let is_meant = |own: &&OwnEntry| {
            let mut paths = own.entry.paths.iter();
            (is_only_its(&own.app) || paths.any(|path| cluster.paths.main_files().contains(path)))
                && !parts.iter().any(|part| is_for_all(part, &own.entry))
        };
        Ok(Self {
            cluster,
            files,
            entries: footprint
                .entries
                .iter()
                .filter(is_meant)
                .map(|own| own.entry.clone())
                .collect(),
            lists: Vec::new(),
            paths: PathSet::default(),
        })
    }

    /// The cluster's Applications are only walked if a file of the app needs them as evidence.
    pub fn of_app(
        cluster: Cluster<'a>,
        graph: &BranchGraph<'_>,
        app: &str,
        build: Build,
    ) -> Result<Self> {
        let footprint = cluster.footprint();
        let is_in_doubt = |own: &OwnFile| own.is_for(app) && own.evidence == Evidence::Name;
        let parts = if footprint.managed().any(is_in_doubt) {
            graph.of_cluster(cluster.id(), build)?
        } else {
            Vec::new()
        };
        let mut files = with_evidence(cluster, &footprint, &parts);
        files.retain(|own| own.is_for(app));
        let entries = footprint
            .entries
            .iter()
            .filter(|own| own.app.as_deref() == Some(app));
        Ok(Self {
            cluster,
            files,
            entries: entries.map(|own| own.entry.clone()).collect(),
            lists: footprint.lists_beside(app).map(str::to_owned).collect(),
            paths: footprint.paths_for(
                &cluster.branch.owners,
                |own| own.is_for(app),
                |of| of == app,
            ),
        })
    }

    /// The files that are proven to be the cluster's. Only those may be deleted.
    pub fn proven(&self) -> impl Iterator<Item = &str> {
        let proven = self
            .files
            .iter()
            .filter(|own| own.evidence > Evidence::Name);
        proven.map(|own| own.path.as_str())
    }
}

/// The cluster's files for Argo CD, with what its Applications add to the evidence.
fn with_evidence(
    cluster: Cluster<'_>,
    footprint: &Footprint,
    parts: &[ClusterGraph<'_>],
) -> Vec<OwnFile> {
    let mut files = footprint.managed().cloned().collect_vec();
    files.sort_by_key(|own| (!own.is_main()).then(|| own.path.clone()));
    if files.iter().any(|own| own.evidence == Evidence::Name) {
        fleet::prove_by_reading(
            cluster,
            &mut files,
            parts.iter().flat_map(paths_read).collect(),
        );
    }
    files
}

/// What the Applications of `part` are written in and read, and what their generators read.
fn paths_read(part: &ClusterGraph<'_>) -> Vec<String> {
    if let Some(cluster) = &part.app_of_apps {
        return fleet::read_below_parent(cluster);
    }
    let sets = part
        .deployments()
        .filter_map(|made| part.graph.maker_of(made));
    let generators = sets.filter(|maker| maker.is_set()).unique_by(|set| set.id);
    let own = part
        .deployments()
        .flat_map(|made| made.paths().chain(made.file().map(str::to_owned)));
    own.chain(generators.flat_map(Deployment::paths)).collect()
}

/// Whether `entry` has to stay because other clusters use it too. That is so if it is a line of a
/// kustomization that several clusters build, and that kustomization lists no other cluster from
/// outside that cluster's own files. For example, a shared base may list `edge-1.yaml` and no such
/// file of any other cluster. The file then only happens to have the cluster's name, and without
/// the line every cluster that builds the base would lose it.
fn is_for_all(part: &ClusterGraph<'_>, entry: &SharedEntry) -> bool {
    let readers = part
        .graph
        .deployments
        .iter()
        .filter(|made| made.depends_on(&entry.file));
    let builders = readers.filter_map(|made| part.served_by(made));
    let others = part.cluster.branch.entries.foreign_in(&entry.file);
    path::is_kustomization(&entry.file)
        && others.iter().all(|other| other.cluster == *part.id())
        && !builders.into_iter().all_equal()
}
