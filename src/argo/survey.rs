//! The Applications that are written in some files of a repository, from which a walk starts.

use std::collections::HashSet;

use rayon::prelude::*;

use super::{Checkout, Manifest};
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
}

impl Survey {
    pub fn of(checkout: &Checkout, files: &[&str]) -> Self {
        let (kustomizations, others): (Vec<&str>, Vec<&str>) =
            files.iter().partition(|file| path::is_kustomization(file));
        let manifests: Vec<_> = others
            .par_iter()
            .filter(|file| checkout.inspector.may_have(file, &["argoproj.io"]))
            .flat_map_iter(|file| checkout.manifests(file))
            .filter(Manifest::deploys)
            .collect();
        let commented_out = kustomizations
            .par_iter()
            .flat_map_iter(|file| commented_out_in(checkout, file))
            .collect();
        let mut survey = Self {
            commented_out,
            ..Self::default()
        };
        if manifests.is_empty() {
            return survey;
        }
        let kustomizations: Vec<_> = kustomizations
            .into_par_iter()
            .map(|file| (file, checkout.kustomization(path::folder(file))))
            .collect();
        let listed: HashSet<&str> = kustomizations
            .iter()
            .flat_map(|(_, kustomization)| kustomization.files.iter().skip(1).map(String::as_str))
            .collect();
        for manifest in manifests {
            let file = manifest.document.path.as_str();
            if listed.contains(file) {
                survey.picked_from.insert(path::folder(file).to_owned());
            } else {
                survey.written.push(manifest);
            }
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
