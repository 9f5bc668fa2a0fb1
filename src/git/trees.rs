//! Lists and writes whole trees.

use std::collections::HashMap;

use git2::build::TreeUpdateBuilder;
use git2::{FileMode, ObjectType, Oid};
use itertools::Itertools;
use rayon::prelude::*;

use super::history::{entry_at, tree_or_empty};
use super::{Change, ChangeAttributes, Mode, Repo, attributes};
use crate::error::Result;

impl From<Mode> for FileMode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Plain => Self::Blob,
            Mode::Executable => Self::BlobExecutable,
            Mode::Link => Self::Link,
        }
    }
}

/// Every file of `commit`, by its path.
pub(super) fn blobs_of(repo: &Repo, commit: Oid) -> Result<Vec<(String, Oid)>> {
    repo.with(|repo| {
        let mut blobs = Vec::new();
        repo.find_commit(commit)?
            .tree()?
            .walk(git2::TreeWalkMode::PreOrder, |folder, entry| {
                if entry.kind() == Some(git2::ObjectType::Blob) {
                    blobs.push((
                        format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes())),
                        entry.id(),
                    ));
                }
                git2::TreeWalkResult::Ok
            })?;
        Ok(blobs)
    })
}

/// Writes the tree of the last of `parents` with `changes` made to it, each file as `git add` would store it.
pub(super) fn write_tree(
    repo: &Repo,
    parents: &[Oid],
    changes: &[Change],
    attributes: ChangeAttributes,
) -> Result<Oid> {
    let start = tree_or_empty(repo, parents.last().copied())?;
    // A file that a merge takes over as it is stored has been through its filter, such as git-crypt's.
    let is_stored = |change: &&Change| match (parents, &change.file) {
        ([first, _], Some(file)) => {
            entry_at(repo, *first, change.path.as_str())
                == Oid::hash_object(ObjectType::Blob, &file.bytes).ok()
        }
        _ => false,
    };
    let converted = converted(
        repo,
        start,
        changes.iter().filter(|change| !is_stored(change)),
        attributes,
    )?;
    // What a filter converts must not be stored as it is.
    let plain = changes
        .iter()
        .filter(|change| !converted.contains_key(change.path.as_str()));
    let contents = plain
        .filter_map(|change| Some(&change.file.as_ref()?.bytes))
        .unique()
        .collect_vec();
    let write = |bytes| repo.with(|repo| Ok((bytes, repo.odb()?.write(ObjectType::Blob, bytes)?)));
    let written: HashMap<_, _> = contents
        .into_par_iter()
        .map(|bytes| write(&bytes[..]))
        .collect::<Result<_>>()?;
    repo.with(|repo| {
        let mut update = TreeUpdateBuilder::new();
        for change in changes {
            let path = change.path.as_str();
            let Some(file) = &change.file else {
                update.remove(path)?;
                continue;
            };
            let blob = converted
                .get(path)
                .copied()
                .unwrap_or_else(|| written[&file.bytes[..]]);
            update.upsert(path, blob, file.mode.into())?;
        }
        Ok(update.create_updated(repo, &repo.find_tree(start)?)?)
    })
}

/// The blob of each file that git does not store as it is.
fn converted<'c>(
    repo: &Repo,
    tree: Oid,
    changes: impl Iterator<Item = &'c Change>,
    ChangeAttributes(mut attributes): ChangeAttributes,
) -> Result<HashMap<&'c str, Oid>> {
    let files = changes.filter_map(|change| Some((change.path.as_str(), change.file.as_ref()?)));
    let mut converted = HashMap::new();
    for (path, file) in files.filter(|(_, file)| file.mode != Mode::Link) {
        let own = attributes.remove(path);
        if own.is_none() && !file.bytes.contains(&b'\r') {
            continue;
        }
        let old = repo
            .with(|repo| Ok(repo.find_tree(tree)?.get_path(path.as_ref())?.id()))
            .ok();
        let old = old.map(|blob| repo.read_blob(blob)).transpose()?;
        if let Some(blob) = attributes::convert(
            repo,
            tree,
            path,
            &own.unwrap_or_default(),
            old.as_deref(),
            &file.bytes,
        )? {
            converted.insert(path, blob);
        }
    }
    Ok(converted)
}
