//! A tree as Argo CD's repo server has it on disk: with its submodules, and its links in force.

use super::entry::{Folder, TreeEntry};
use super::{Files, Found, Mode};
use crate::error::Result;
use crate::path;

/// With the files of each submodule, as far as this clone has them. It is `None` if there
/// are none.
pub fn with_submodules(files: &Files) -> Result<Option<Files>> {
    let listing = files.read(".gitmodules")?.unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let paths = listing.lines().filter_map(|line| {
        let (key, value) = line.split_once('=')?;
        (key.trim() == "path").then(|| value.trim().trim_matches('"'))
    });
    let mut mounted = Vec::new();
    for path in paths {
        if let Some(TreeEntry::Submodule(Some((outer, commit)))) = files.entry(path)?
            && let Some(inner) = outer.submodule(path)
            && let Ok(tree) = inner.tree_of(*commit)
        {
            mounted.push((path, Some(TreeEntry::Folder(Folder::in_git(&inner, tree)))));
        }
    }
    (!mounted.is_empty())
        .then(|| files.changed(mounted))
        .transpose()
}

/// Like `below`, with each link to a folder followed, as Helm follows those in a chart.
pub fn below_through_links(files: &Files, folder: &str) -> Result<Vec<String>> {
    let (mut found, mut followed) = (Vec::new(), Vec::new());
    let mut waiting = vec![folder.to_owned()];
    while let Some(folder) = waiting.pop() {
        for file in files.below(&folder)? {
            if files.find(&file) != Found::Folder {
                found.push(file);
                continue;
            }
            // Each link counts once, so that a circle of them ends.
            let link = files.stored_path(&file)?;
            if !followed.contains(&link) {
                followed.push(link);
                waiting.push(file);
            }
        }
    }
    found.sort();
    Ok(found)
}

/// The folders below `folder` that `enter` accepts, in order. A link is none.
pub fn folders(files: &Files, folder: &str, enter: &impl Fn(&str) -> bool) -> Result<Vec<String>> {
    let mut found = Vec::new();
    if let Some(TreeEntry::Folder(inside)) = files.item(folder)? {
        for (name, item) in inside.entries()? {
            let path = path::join(folder, name);
            if !matches!(item, TreeEntry::File(..)) && enter(&path) {
                let below = folders(files, &path, enter)?;
                found.push(path);
                found.extend(below);
            }
        }
    }
    Ok(found)
}

/// The links whose target is absolute, or climbs out of the tree.
pub fn escaping_links(files: &Files) -> Result<Vec<String>> {
    let mut found = Vec::new();
    let mut waiting = vec![(String::new(), &files.root)];
    while let Some((folder, TreeEntry::Folder(inside))) = waiting.pop() {
        for (name, item) in inside.entries()? {
            match item {
                TreeEntry::Folder(_) => waiting.push((path::join(&folder, name), item)),
                TreeEntry::File(content, Mode::Link) => {
                    let target = String::from_utf8_lossy(&content.read_stored()?).into_owned();
                    if target.starts_with('/') || path::resolve(&folder, &target).is_none() {
                        found.push(path::join(&folder, name));
                    }
                }
                _ => {}
            }
        }
    }
    Ok(found)
}
