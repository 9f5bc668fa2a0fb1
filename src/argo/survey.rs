//! What of Argo CD's is written in some files of a repository.

use std::collections::HashSet;

use rayon::prelude::*;

use super::read::Kustomization;
use super::set::DeclaredClusters;
use super::{Checkout, Manifest, Project};
use crate::path;

#[derive(Default)]
pub struct Survey {
    /// The Applications and ApplicationSets that no kustomization lists.
    pub written: Vec<Manifest>,
    /// The folders of the kustomizations that list Applications, and that no other includes.
    pub kustomizations: Vec<String>,
    /// The paths that kustomizations have in list items that are commented out.
    pub commented_out: HashSet<String>,
    /// The folders in which a kustomization lists an Application or an ApplicationSet.
    pub picked_from: HashSet<String>,
    pub projects: Vec<Project>,
    pub clusters: DeclaredClusters,
}

impl Survey {
    pub fn of(checkout: &Checkout, files: &[&str]) -> Self {
        let (kustomizations, others): (Vec<&str>, Vec<&str>) =
            files.iter().partition(|file| path::is_kustomization(file));
        let manifests: Vec<_> = others
            .par_iter()
            .flat_map_iter(|file| manifests_in(checkout, file))
            .collect();
        let mut survey = Self::default();
        if manifests.is_empty() {
            return survey;
        }
        let kustomizations: Vec<_> = kustomizations
            .into_par_iter()
            .map(|file| (file, checkout.kustomization(path::folder(file))))
            .collect();
        let listed_by = |is_meant: fn(&Kustomization) -> bool| -> HashSet<&str> {
            let meant = kustomizations
                .iter()
                .filter(|(_, kustomization)| is_meant(kustomization));
            meant
                .flat_map(|(_, kustomization)| {
                    kustomization.files.iter().skip(1).map(String::as_str)
                })
                .collect()
        };
        let (listed, patchable) = (
            listed_by(|_| true),
            listed_by(|kustomization| kustomization.may_patch),
        );
        for manifest in manifests {
            let file = manifest.document.path.as_str();
            survey.clusters.add(&manifest);
            survey
                .projects
                .extend(Project::of(&manifest).map(|project| {
                    if patchable.contains(file) {
                        project.patchable()
                    } else {
                        project
                    }
                }));
            if manifest.deploys() && listed.contains(file) {
                survey.picked_from.insert(path::folder(file).to_owned());
            } else if manifest.deploys() {
                survey.written.push(manifest);
            }
        }
        if !survey.written.is_empty() {
            survey.commented_out = kustomizations
                .par_iter()
                .flat_map_iter(|(file, _)| commented_out_in(checkout, file))
                .collect();
        }
        let tops = kustomizations.iter().filter(|(file, kustomization)| {
            !kustomization.deploying.is_empty() && !listed.contains(file)
        });
        survey.kustomizations = tops
            .map(|(file, _)| path::folder(file).to_owned())
            .collect();
        survey
    }
}

fn manifests_in(checkout: &Checkout, file: &str) -> Vec<Manifest> {
    let is_manifest = path::without_yaml(file).is_some() && !checkout.is_known_as_values(file);
    let words = ["argoproj.io", "AppProject"];
    if is_manifest && checkout.index.document_with(file, &words).is_some() {
        checkout.manifests(file)
    } else {
        Vec::new()
    }
}

fn commented_out_in(checkout: &Checkout, kustomization: &str) -> Vec<String> {
    let text = checkout
        .index
        .text_with(kustomization, "#")
        .unwrap_or_default();
    let items = text.lines().filter_map(|line| {
        line.trim_start()
            .strip_prefix('#')?
            .trim_start()
            .strip_prefix("- ")
    });
    items
        .filter_map(|item| {
            path::resolve(path::folder(kustomization), item.split_whitespace().next()?)
        })
        .collect()
}
