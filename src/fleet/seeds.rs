//! Finds the clusters that a question about some others cannot concern, so that a walk starts only
//! from the rest.

use std::collections::HashSet;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Branch, Focus};
use crate::argo::{self, Application};
use crate::layout::ClusterId;
use crate::{index, path};

/// The focus on `clusters` and on the `changed` files. `branch` may be from before or after the change.
///
/// A cluster is related if one of its files is relevant, or leads to one that is. Relevant are the
/// changed files, those that name one of `clusters`, and those that may make any cluster's
/// Applications: ApplicationSets, and the Applications that are in no cluster's files.
pub(super) fn focus_on(
    branch: &Branch,
    clusters: HashSet<ClusterId>,
    changed: Vec<String>,
) -> Focus {
    let owners = &branch.owners;
    let mut words = clusters.iter().map(|id| id.name.as_str()).collect_vec();
    words.push("ApplicationSet");
    let mut relevant = Relevant::default();
    let files: Vec<_> = owners
        .texts()
        .par_iter()
        .map(|(file, text)| (file, text, owners.of(file)))
        .collect();
    for (file, text, owner) in &files {
        if owner.map_or_else(
            || argo::may_deploy(text.as_bytes()),
            |owner| clusters.contains(&owner.id),
        ) {
            relevant.add(file);
        }
    }
    owners
        .files_with(&words)
        .into_iter()
        .chain(&changed)
        .for_each(|file| relevant.add(file));

    // A kustomization that leads to a relevant file is relevant in turn.
    let mut waiting: Vec<_> = files
        .par_iter()
        .map(|(file, text, _)| (*file, leads_to(branch, file, text)))
        .collect();
    loop {
        let found = waiting.extract_if(.., |(_, places)| {
            places.iter().any(|place| relevant.covers(place))
        });
        let found = found
            .map(|(file, _)| file)
            .filter(|file| !relevant.files.contains(file.as_str()))
            .collect_vec();
        if found.is_empty() {
            break;
        }
        found.into_iter().for_each(|file| relevant.add(file));
    }
    let related: HashSet<_> = relevant
        .files
        .iter()
        .filter_map(|file| Some(&owners.of(file)?.id))
        .collect();
    let all = branch.clusters.iter().map(|cluster| &cluster.id);
    let unrelated = all
        .filter(|id| !related.contains(id) && !clusters.contains(id))
        .cloned()
        .collect();
    Focus {
        clusters,
        changed,
        unrelated: Some(unrelated),
    }
}

#[derive(Default)]
struct Relevant<'p> {
    files: HashSet<&'p str>,
    /// Every folder above one of those.
    folders: HashSet<&'p str>,
}

impl<'p> Relevant<'p> {
    fn add(&mut self, file: &'p str) {
        self.files.insert(file);
        self.folders.extend(path::folders_above(file));
    }

    fn covers(&self, place: &str) -> bool {
        self.files.contains(place) || self.folders.contains(place)
    }
}

/// The files and folders that the Applications or the kustomization in `file` name. A glob counts as
/// the folder that it starts in.
fn leads_to(branch: &Branch, file: &str, text: &str) -> Vec<String> {
    if path::is_kustomization(file) {
        return index::listed_in_kustomization(&branch.index, file);
    }
    if !argo::may_deploy(text.as_bytes()) {
        return Vec::new();
    }
    let manifests = branch.checkout.manifests(file).into_iter();
    let named =
        manifests.flat_map(|manifest| Application::of(manifest).named_paths().collect_vec());
    named
        .map(|place| match place.find(['*', '?', '[', '{', '$']) {
            Some(open) => path::folder(&place[..open]).to_owned(),
            None => place,
        })
        .collect()
}
