//! Which files differ between two trees. Equal ids spare reading them.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::entry::TreeEntry;
use crate::error::Result;
use crate::path;

pub(super) fn differences(
    place: &str,
    old: Option<&TreeEntry>,
    new: Option<&TreeEntry>,
) -> Result<Vec<String>> {
    let id = |item: Option<&TreeEntry>| match item? {
        TreeEntry::File(content, _) => content.id(),
        TreeEntry::Folder(folder) => folder.tree().map(|(_, tree)| tree),
        TreeEntry::Submodule(at) => at.as_ref().map(|(_, commit)| *commit),
    };
    if id(old).is_some_and(|known| id(new) == Some(known)) {
        return Ok(Vec::new());
    }
    let [before, after] = [old, new].map(|item| match item {
        Some(TreeEntry::Folder(folder)) => folder.entries().map(Some),
        _ => Ok(None),
    });
    let (before, after) = (before?, after?);
    let names: BTreeSet<_> = before
        .into_iter()
        .chain(after)
        .flat_map(|entries| entries.keys())
        .collect();
    let inside = names.into_par_iter().map(|name| {
        let [old, new] = [before, after].map(|entries| entries?.get(name));
        differences(&path::join(place, name), old, new)
    });
    let mut found = inside.collect::<Result<Vec<_>>>()?.concat();
    if [old, new]
        .into_iter()
        .any(|item| matches!(item, Some(TreeEntry::File(..))))
    {
        found.insert(0, place.to_owned());
    }
    Ok(found)
}
