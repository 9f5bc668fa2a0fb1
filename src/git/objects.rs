//! Reads and writes trees and blobs.

use itertools::Itertools;
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::atomic::Ordering;

use git2::build::TreeUpdateBuilder;
use git2::{ErrorCode, FileMode, ObjectType, Oid};

use super::{Change, ChangeAttributes, Mode, Repo};
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Object {
    Tree,
    Blob(Mode),
    Submodule,
}

impl Object {
    pub(super) fn of_mode(mode: i32) -> Self {
        match mode {
            0o040_000 => Self::Tree,
            0o160_000 => Self::Submodule,
            0o120_000 => Self::Blob(Mode::Link),
            0o100_755 => Self::Blob(Mode::Executable),
            _ => Self::Blob(Mode::Plain),
        }
    }
}

impl From<Mode> for FileMode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Plain => Self::Blob,
            Mode::Executable => Self::BlobExecutable,
            Mode::Link => Self::Link,
        }
    }
}

impl Repo {
    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        self.with(|repo| Ok(repo.find_commit(commit)?.tree_id()))
    }

    /// Calls `visit` with each entry's name, kind and id.
    pub fn read_tree(&self, tree: Oid, mut visit: impl FnMut(&str, Object, Oid)) -> Result<()> {
        self.with(|repo| {
            for entry in &repo.find_tree(tree).map_err(|cause| self.unread(cause))? {
                let object = Object::of_mode(entry.filemode());
                visit(
                    &String::from_utf8_lossy(entry.name_bytes()),
                    object,
                    entry.id(),
                );
            }
            Ok(())
        })
    }

    /// Every file of `commit`, by its path.
    pub(super) fn blobs_of(&self, commit: Oid) -> Result<Vec<(String, Oid)>> {
        self.with(|repo| {
            let mut blobs = Vec::new();
            repo.find_commit(commit)?.tree()?.walk(
                git2::TreeWalkMode::PreOrder,
                |folder, entry| {
                    if entry.kind() == Some(git2::ObjectType::Blob) {
                        blobs.push((
                            format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes())),
                            entry.id(),
                        ));
                    }
                    git2::TreeWalkResult::Ok
                },
            )?;
            Ok(blobs)
        })
    }

    pub fn read_blob(&self, blob: Oid) -> Result<Vec<u8>> {
        self.with(|repo| {
            Ok(repo
                .odb()?
                .read(blob)
                .map_err(|cause| self.unread(cause))?
                .data()
                .to_vec())
        })
    }

    /// `None` if it cannot be told.
    pub fn blob_size(&self, blob: Oid) -> Option<usize> {
        self.with(|repo| Ok(repo.odb()?.read_header(blob)?.0)).ok()
    }

    fn unread(&self, cause: git2::Error) -> Error {
        if cause.code() != ErrorCode::NotFound {
            return cause.into();
        }
        self.met_missing_object.store(true, Ordering::Relaxed);
        missing("this partial clone has not fetched it")
    }

    /// Siblings and witnesses that cannot be read are passed over, so a plan holds only if there
    /// were none.
    pub fn require_nothing_missed(&self) -> Result<()> {
        if self.met_missing_object.load(Ordering::Relaxed) {
            Err(missing(
                "this partial clone has not fetched files that the change depends on",
            ))
        } else {
            Ok(())
        }
    }

    /// Writes the tree of `parent` with `changes` made to it, each file as `git add` would store
    /// it.
    pub(super) fn write_tree(
        &self,
        parent: Option<Oid>,
        changes: &[Change],
        attributes: ChangeAttributes,
    ) -> Result<Oid> {
        let start = self.tree_or_empty(parent)?;
        let converted = self.converted(start, changes, attributes)?;
        // What a filter converts must not be stored as it is.
        let plain = changes
            .iter()
            .filter(|change| !converted.contains_key(change.path.as_str()));
        let contents = plain
            .filter_map(|change| Some(&change.file.as_ref()?.bytes))
            .unique()
            .collect_vec();
        let write =
            |bytes| self.with(|repo| Ok((bytes, repo.odb()?.write(ObjectType::Blob, bytes)?)));
        let written: HashMap<_, _> = contents
            .into_par_iter()
            .map(|bytes| write(&bytes[..]))
            .collect::<Result<_>>()?;
        self.with(|repo| {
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

    pub(super) fn tree_or_empty(&self, commit: Option<Oid>) -> Result<Oid> {
        commit.map_or_else(|| self.empty_tree(), |commit| self.tree_of(commit))
    }

    pub(super) fn empty_tree(&self) -> Result<Oid> {
        self.with(|repo| Ok(repo.treebuilder(None)?.write()?))
    }

    /// The blob of each file that git does not store as it is.
    fn converted<'c>(
        &self,
        tree: Oid,
        changes: &'c [Change],
        ChangeAttributes(mut attributes): ChangeAttributes,
    ) -> Result<HashMap<&'c str, Oid>> {
        let files = changes
            .iter()
            .filter_map(|change| Some((change.path.as_str(), change.file.as_ref()?)));
        let mut converted = HashMap::new();
        for (path, file) in files.filter(|(_, file)| file.mode != Mode::Link) {
            let own = attributes.remove(path);
            if own.is_none() && !file.bytes.contains(&b'\r') {
                continue;
            }
            let old = self
                .with(|repo| Ok(repo.find_tree(tree)?.get_path(path.as_ref())?.id()))
                .ok();
            let old = old.map(|blob| self.read_blob(blob)).transpose()?;
            if let Some(blob) = self.convert(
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
}

fn missing(message: &str) -> Error {
    Error::system("object-missing", message)
        .hint("fetch every file: git fetch --refetch --no-filter")
}
