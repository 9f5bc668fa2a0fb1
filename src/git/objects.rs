//! Reads and writes trees and blobs.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use git2::build::TreeUpdateBuilder;
use git2::{ErrorCode, FileMode, ObjectType, Oid};

use super::Repo;
use crate::error::{Error, Result};
use crate::files::{Change, Mode};

pub enum Object {
    Tree,
    Blob(Mode),
    Submodule,
}

impl Repo {
    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        self.with(|repo| Ok(repo.find_commit(commit)?.tree_id()))
    }

    /// Calls `visit` with each entry's name, kind and id.
    pub fn read_tree(&self, tree: Oid, mut visit: impl FnMut(&str, Object, Oid)) -> Result<()> {
        self.with(|repo| {
            for entry in &repo.find_tree(tree).map_err(|cause| self.unread(cause))? {
                let object = match entry.filemode() {
                    0o040_000 => Object::Tree,
                    0o160_000 => Object::Submodule,
                    0o120_000 => Object::Blob(Mode::Link),
                    0o100_755 => Object::Blob(Mode::Executable),
                    _ => Object::Blob(Mode::Plain),
                };
                visit(&String::from_utf8_lossy(entry.name_bytes()), object, entry.id());
            }
            Ok(())
        })
    }

    pub fn read_blob(&self, blob: Oid) -> Result<Vec<u8>> {
        self.with(|repo| Ok(repo.odb()?.read(blob).map_err(|cause| self.unread(cause))?.data().to_vec()))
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

    /// Siblings and witnesses that cannot be read are passed over, so a plan holds only if there were none.
    pub fn require_nothing_missed(&self) -> Result<()> {
        match self.met_missing_object.load(Ordering::Relaxed) {
            true => Err(missing("this partial clone has not fetched files that the change depends on")),
            false => Ok(()),
        }
    }

    /// Writes the tree of `parent` with `changes` made to it.
    pub(super) fn write_tree(&self, parent: Option<Oid>, changes: &[Change]) -> Result<Oid> {
        self.with(|repo| {
            let start = match parent {
                Some(parent) => repo.find_commit(parent)?.tree()?,
                None => repo.find_tree(repo.treebuilder(None)?.write()?)?,
            };
            let (odb, mut written) = (repo.odb()?, HashMap::new());
            let mut update = TreeUpdateBuilder::new();
            for change in changes {
                let Some(file) = &change.file else {
                    update.remove(change.path.as_str())?;
                    continue;
                };
                let blob = match written.get(&file.bytes) {
                    Some(blob) => *blob,
                    None => odb.write(ObjectType::Blob, &file.bytes)?,
                };
                written.insert(&file.bytes, blob);
                let mode = match file.mode {
                    Mode::Plain => FileMode::Blob,
                    Mode::Executable => FileMode::BlobExecutable,
                    Mode::Link => FileMode::Link,
                };
                update.upsert(change.path.as_str(), blob, mode)?;
            }
            Ok(update.create_updated(repo, &start)?)
        })
    }
}

fn missing(message: &str) -> Error {
    Error::system("object-missing", message).hint("fetch every file: git fetch --refetch --no-filter")
}
