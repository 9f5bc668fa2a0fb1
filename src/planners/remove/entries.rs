//! Takes what is selected out of the files that stay.

use std::collections::HashSet;

use itertools::Itertools;

use super::selection::Selection;
use crate::error::Result;
use crate::fleet::Branch;
use crate::footprint::items_referring_to;
use crate::path;
use crate::plan::Plan;
use crate::yaml::{Document, edit};

/// Removes the selected entries from the shared files, and from each cluster's own lists the items
/// that refer to what goes.
pub(super) fn take_out(
    plan: &mut Plan,
    branch: &Branch,
    selections: &[Selection<'_>],
) -> Result<()> {
    let going: HashSet<_> = selections.iter().flat_map(Selection::proven).collect();
    let entries = selections.iter().flat_map(|selection| &selection.entries);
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
