//! The AppProjects and the cluster Secrets that a repository holds.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::{
    Checkout, DeclaredClusters, Manifest, Origin, Project, SECRET_TYPE, may_deploy,
    registers_cluster,
};
use crate::index::{self, Index};
use crate::path;

#[derive(Default)]
pub struct Declared {
    pub projects: Vec<Project>,
    pub clusters: Arc<DeclaredClusters>,
}

impl Declared {
    /// Looks into those of `files` that `may_count` accepts.
    pub fn find(
        checkout: &Checkout,
        files: &[String],
        may_count: impl Fn(&str) -> bool + Sync,
    ) -> Self {
        let declares = |file: &&String| {
            !path::is_kustomization(file)
                && may_count(file)
                && checkout
                    .inspector
                    .may_have(file, &["AppProject", SECRET_TYPE])
        };
        let declaring = files.par_iter().filter(declares);
        let manifests: Vec<_> = declaring
            .flat_map_iter(|file| checkout.manifests(file))
            .collect();
        let mut clusters = DeclaredClusters::default();
        manifests.iter().for_each(|manifest| clusters.add(manifest));
        let mut projects = manifests.iter().filter_map(Project::of).collect_vec();
        for secret in manifests
            .iter()
            .filter(|manifest| manifest.kind() == "Secret")
        {
            projects
                .iter_mut()
                .for_each(|project| project.take_scoped(secret));
        }
        let patchable = patchable_files(checkout, &projects, files, may_count);
        let weighed = |project: Project| {
            if patchable.contains(project.path()) {
                project.patchable()
            } else {
                project
            }
        };
        Self {
            projects: projects.into_iter().map(weighed).collect(),
            clusters: Arc::new(clusters),
        }
    }
}

/// The files of the kustomizations that lead to one of `projects`, and that may patch it.
fn patchable_files(
    checkout: &Checkout,
    projects: &[Project],
    files: &[String],
    may_count: impl Fn(&str) -> bool + Sync,
) -> HashSet<String> {
    if projects.is_empty() {
        return HashSet::new();
    }
    let kustomizations = files.par_iter().filter(|file| path::is_kustomization(file));
    let texts: Vec<_> = kustomizations
        .map(|file| (file.clone(), checkout.index.text(file)))
        .collect();
    let listed = |file: &str| index::listed_in_kustomization(&checkout.index, file);
    let leading = index::with_referrers(projects.iter().map(Project::path), &texts, listed);
    leading
        .into_par_iter()
        .filter(|file| path::is_kustomization(file) && may_count(file))
        .map(|file| checkout.kustomization(path::folder(file)))
        .filter(|kustomization| kustomization.may_patch)
        .flat_map_iter(|kustomization| kustomization.files.clone())
        .collect()
}

/// Whether `file` has an Application, an AppProject or a cluster's Secret, or a template of one. Such a
/// file stands for a cluster in Argo CD, and is no workload.
pub fn stands_for_cluster(index: &Index, file: &str) -> bool {
    let document = index.document_with(file, &["AppProject", SECRET_TYPE]);
    let mut manifests = document
        .into_iter()
        .flat_map(|document| Manifest::all_in(document, &Origin::Written));
    may_deploy(index.text(file).as_bytes())
        || manifests.any(|manifest| manifest.kind() == "AppProject" || registers_cluster(&manifest))
}
