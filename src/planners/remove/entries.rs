//! Takes what is selected out of the files that stay.

use std::collections::HashSet;

use itertools::Itertools;

use super::selection::Selection;
use crate::argo::{self, Build, Deployment};
use crate::error::Result;
use crate::finding::Place;
use crate::fleet::{Branch, BranchGraph, served_by};
use crate::footprint::{SharedEntry, items_referring_to};
use crate::plan::{EntryId, Placement, Placements, Plan};
use crate::yaml::{Document, edit};
use crate::{parallel, path};

/// Drops each entry of `selections` through which another cluster borrows a workload. A kustomization
/// that `b` deploys may list `../a/config.yaml`, and without that line `b` would prune the ConfigMap. A
/// file below the kustomization, such as a hub's `zones/a.yaml`, is there for `a` and goes with it.
pub(super) fn leave_borrowed_workloads(
    before: &BranchGraph<'_>,
    selections: &mut [Selection<'_>],
) -> Result<()> {
    let branch = before.branch;
    let losers: HashSet<_> = selections
        .iter()
        .map(|selection| selection.cluster.id())
        .collect();
    let entries = selections.iter().flat_map(|selection| &selection.entries);
    let listings: HashSet<_> = entries
        .map(|entry| entry.file.clone())
        .filter(|file| path::is_kustomization(file))
        .collect();
    if listings.is_empty() {
        return Ok(());
    }
    let builds_one = |made: &&Deployment| made.files().any(|file| listings.contains(file));
    let below_parents: Vec<_> = parallel::try_map(&branch.clusters, |other| {
        let below = before
            .below_parent(&other.id, Build::Nothing)?
            .filter(|_| !losers.contains(&other.id));
        let made = below.iter().flat_map(|below| &below.graph.deployments);
        Ok(made.filter(builds_one).cloned().collect_vec())
    })?;
    let shared = before.shared(Build::Nothing)?;
    let is_of_another = |made: &&Deployment| {
        served_by(branch, &shared, made).is_some_and(|id| !losers.contains(id))
    };
    let of_others = shared
        .deployments
        .iter()
        .filter(builds_one)
        .filter(is_of_another);
    let builders = of_others
        .chain(below_parents.iter().flatten())
        .collect_vec();
    let brings_workload = |entry: &SharedEntry| {
        let builders = builders.iter().filter(|made| made.depends_on(&entry.file));
        builders.flat_map(|made| made.files()).any(|file| {
            entry
                .paths
                .iter()
                .any(|listed| path::is_under(file, listed))
                && !path::is_under(file, path::folder(&entry.file))
                && !path::is_kustomization(file)
                && !argo::stands_for_cluster(&branch.index, file)
        })
    };
    for selection in selections {
        selection.entries.retain(|entry| !brings_workload(entry));
    }
    Ok(())
}

/// Removes the selected entries from the shared files, and from each cluster's own lists the items
/// that refer to what goes.
pub(super) fn take_out(
    plan: &mut Plan,
    branch: &Branch,
    selections: &[Selection<'_>],
    placements: &Placements,
) -> Result<()> {
    let going: HashSet<_> = selections.iter().flat_map(Selection::proven).collect();
    let mut entries = Vec::new();
    for entry in selections.iter().flat_map(|selection| &selection.entries) {
        let id = EntryId {
            file: entry.file.clone(),
            start: entry.item.span.start,
        };
        if let Some(Placement::Untouched(harm)) = placements.get(&id) {
            let place = Place::within(
                &entry.file,
                branch.index.text(&entry.file),
                entry.item.span.clone(),
            );
            plan.notes.push(format!(
                "Left {place} as it is, since removing it would {harm}."
            ));
        } else {
            plan.doubtful_entries
                .extend(entry.is_doubtful().then_some(id));
            entries.push(entry);
        }
    }
    let entries = entries.into_iter();
    let texts: HashSet<_> = entries
        .clone()
        .map(|entry| (&*entry.file, entry.text.trim_end()))
        .collect();
    let lists = selections
        .iter()
        .filter(|selection| !selection.paths.is_empty())
        .flat_map(|selection| {
            selection
                .lists
                .iter()
                .map(|file| (file.as_str(), Some(&selection.paths)))
        });
    let files = lists
        .chain(entries.map(|entry| (entry.file.as_str(), None)))
        .filter(|(file, _)| !going.contains(file) && path::is_manifest(file))
        .unique_by(|(file, _)| *file)
        .sorted_by_key(|(file, _)| *file);
    for (file, paths) in files {
        let Some(document) = branch.index.document(file) else {
            continue;
        };
        let next = |document: &Document| {
            let mut found = branch.entries.in_document(document).into_iter();
            let entry = found.find(|entry| texts.contains(&(file, entry.text.trim_end())));
            entry
                .map(|entry| entry.item)
                .or_else(|| Some(items_referring_to(paths?, document).pop()?.item))
        };
        let edited = edit::remove_all(document.clone(), next)?;
        if edited.text != document.text {
            plan.rewrite(&branch.files, file, &edited.text)?;
        }
    }
    Ok(())
}
