//! Finds the clusters that a question about some others cannot concern, so that a walk starts only
//! from the rest.

use std::collections::HashSet;

use itertools::Itertools;
use rayon::prelude::*;

use super::Branch;
use crate::argo::{self, Application};
use crate::layout::ClusterId;
use crate::{index, path};

/// A file that is searched, with its cluster.
struct Searched<'b> {
    path: &'b str,
    owner: Option<&'b ClusterId>,
    may_deploy: bool,
    /// The files and folders that its Applications, or it as a kustomization, name.
    leads_to: Vec<String>,
}

/// The clusters of `branch` that have nothing to do with `clusters`, nor with the `changed` files.
///
/// A cluster is related if one of its files is relevant, leads to one that is, or is used by one of
/// `clusters`. Relevant are the changed files, those that have or name one of `clusters`, and those
/// that may make any cluster's Applications: ApplicationSets, and Applications that are no cluster's.
pub(super) fn unrelated(
    branch: &Branch,
    clusters: &HashSet<ClusterId>,
    changed: &[String],
) -> HashSet<ClusterId> {
    let owners = &branch.owners;
    let files: Vec<_> = owners
        .texts()
        .par_iter()
        .map(|(file, text)| Searched::new(branch, file, text))
        .collect();
    let words = clusters
        .iter()
        .map(|id| id.name.as_str())
        .chain(["ApplicationSet"])
        .collect_vec();
    let is_in_focus =
        |file: &Searched<'_>| file.owner.is_some_and(|owner| clusters.contains(owner));
    let of_anyone = files
        .iter()
        .filter(|file| is_in_focus(file) || (file.owner.is_none() && file.may_deploy));
    let named = owners
        .files_with(&words)
        .into_iter()
        .chain(changed)
        .map(String::as_str);
    let mut relevant = Relevant::default();
    of_anyone
        .map(|file| file.path)
        .chain(named)
        .for_each(|file| relevant.add(file));
    relevant.add_all_that_lead_to_them(&files);
    let used = used_by(
        files.iter().filter(|file| is_in_focus(file)).collect(),
        &files,
    );
    let related = relevant
        .files
        .iter()
        .filter_map(|file| Some(&owners.of(file)?.id));
    let related: HashSet<_> = related
        .chain(used.iter().filter_map(|file| file.owner))
        .chain(clusters)
        .collect();
    let all = branch.clusters.iter().map(|cluster| &cluster.id);
    all.filter(|id| !related.contains(id)).cloned().collect()
}

/// `start`, and those of `all` that they lead to in any number of steps. `all` are in the order of
/// their paths.
fn used_by<'f, 'b>(
    mut start: Vec<&'f Searched<'b>>,
    all: &'f [Searched<'b>],
) -> Vec<&'f Searched<'b>> {
    let (mut seen, mut next) = (HashSet::new(), 0);
    while let Some(file) = start.get(next).copied() {
        for place in file.leads_to.iter().filter(|place| seen.insert(*place)) {
            let first = all.partition_point(|other| other.path < place.as_str());
            let near = all[first..]
                .iter()
                .take_while(|other| other.path.starts_with(place));
            start
                .extend(near.filter(|other| place.is_empty() || path::is_under(other.path, place)));
        }
        next += 1;
    }
    start
}

impl<'b> Searched<'b> {
    fn new(branch: &'b Branch, file: &'b str, text: &str) -> Self {
        let may_deploy = argo::may_deploy(text.as_bytes());
        let leads_to = if path::is_kustomization(file) {
            index::listed_in_kustomization(&branch.index, file)
        } else if may_deploy {
            named_by_applications(branch, file)
        } else {
            Vec::new()
        };
        Self {
            path: file,
            owner: branch.owners.of(file).map(|owner| &owner.id),
            may_deploy,
            leads_to,
        }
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

    fn add_all_that_lead_to_them(&mut self, files: &[Searched<'p>]) {
        loop {
            let covers =
                |place: &String| self.files.contains(&**place) || self.folders.contains(&**place);
            let leads_there = |file: &&Searched<'p>| {
                file.leads_to.iter().any(covers) && !self.files.contains(file.path)
            };
            let found: Vec<_> = files.par_iter().filter(leads_there).collect();
            if found.is_empty() {
                return;
            }
            found.into_iter().for_each(|file| self.add(file.path));
        }
    }
}

/// A glob counts as the folder that it starts in.
fn named_by_applications(branch: &Branch, file: &str) -> Vec<String> {
    let manifests = branch.checkout.manifests(file).into_iter();
    let named =
        manifests.flat_map(|manifest| Application::of(manifest).named_paths().collect_vec());
    let closed = |place: String| match place.find(['*', '?', '[', '{', '$']) {
        Some(open) => path::folder(&place[..open]).to_owned(),
        None => place,
    };
    named.map(closed).collect()
}
