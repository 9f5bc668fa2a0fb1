//! The nodes of a tree of files. A folder is listed when it is first looked into.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;

use super::{File, Mode};
use crate::error::{Error, Result};
use crate::git::{self, Object, Oid, Repo};

/// In the order of their names.
type Entries = IndexMap<Box<str>, TreeEntry, foldhash::fast::RandomState>;

fn in_order(entries: impl IntoIterator<Item = (Box<str>, TreeEntry)>) -> Entries {
    let mut entries: Entries = entries.into_iter().collect();
    entries.sort_keys();
    entries
}

#[derive(Clone)]
pub enum TreeEntry {
    Folder(Arc<Folder>),
    File(Content, Mode),
    /// With the commit that it is at, unless it is only a folder on disk.
    Submodule(Option<(Arc<Repo>, Oid)>),
}

#[derive(Clone)]
pub enum Content {
    Git(Arc<Repo>, Oid),
    /// With its id, once that is known. Each build that reads the file asks for it.
    Disk(PathBuf, Arc<OnceLock<Option<Oid>>>),
    Memory(Arc<[u8]>),
}

pub struct Folder {
    source: Content,
    entries: OnceLock<Result<Entries, Box<Error>>>,
}

fn io_error(cause: std::io::Error) -> Error {
    Error::system("io", cause.to_string()).hint("check the file's permissions")
}

impl TreeEntry {
    pub fn in_git(repo: &Arc<Repo>, object: Object, id: Oid) -> Self {
        match object {
            Object::Tree => Self::Folder(Folder::in_git(repo, id)),
            Object::Blob(mode) => Self::File(Content::Git(repo.clone(), id), mode),
            Object::Submodule => Self::Submodule(Some((repo.clone(), id))),
        }
    }

    pub fn in_memory(file: &File) -> Self {
        Self::File(Content::Memory(file.bytes.clone()), file.mode)
    }
}

impl Content {
    /// The content, from Git LFS if it is kept there and at hand.
    pub fn read(&self) -> Result<Vec<u8>> {
        let stored = self.read_stored()?;
        Ok(match self {
            Self::Git(repo, _) => repo.lfs_content(&stored).unwrap_or(stored),
            _ => stored,
        })
    }

    pub fn read_stored(&self) -> Result<Vec<u8>> {
        match self {
            Self::Git(repo, blob) => repo.read_blob(*blob),
            Self::Disk(path, _) => std::fs::read(path).map_err(io_error),
            Self::Memory(bytes) => Ok(bytes.to_vec()),
        }
    }

    /// The id that git has, or would have, for it.
    pub fn id(&self) -> Option<Oid> {
        match self {
            Self::Git(_, blob) => Some(*blob),
            Self::Disk(_, id) => *id.get_or_init(|| Some(git::id_of(&self.read_stored().ok()?))),
            Self::Memory(bytes) => Some(git::id_of(bytes)),
        }
    }

    /// `None` if it is not at hand, as a large file in a clone with `--filter=blob:limit`.
    pub fn size(&self) -> Option<usize> {
        match self {
            Self::Git(repo, blob) => repo.blob_size(*blob),
            Self::Disk(path, _) => std::fs::metadata(path).ok()?.len().try_into().ok(),
            Self::Memory(bytes) => Some(bytes.len()),
        }
    }
}

impl Folder {
    fn unlisted(source: Content) -> Arc<Self> {
        Arc::new(Self {
            source,
            entries: OnceLock::new(),
        })
    }

    pub fn of(entries: impl IntoIterator<Item = (Box<str>, TreeEntry)>) -> Arc<Self> {
        Arc::new(Self {
            source: Content::Memory(Arc::default()),
            entries: Ok(in_order(entries)).into(),
        })
    }

    pub fn in_git(repo: &Arc<Repo>, tree: Oid) -> Arc<Self> {
        Self::unlisted(Content::Git(repo.clone(), tree))
    }

    pub fn on_disk(folder: PathBuf) -> Arc<Self> {
        Self::unlisted(Content::Disk(folder, Arc::default()))
    }

    pub fn embedded(folder: &include_dir::Dir<'static>) -> Arc<Self> {
        Self::of(folder.entries().iter().map(|entry| {
            let item = match entry {
                include_dir::DirEntry::Dir(inner) => TreeEntry::Folder(Self::embedded(inner)),
                include_dir::DirEntry::File(file) => {
                    TreeEntry::File(Content::Memory(file.contents().into()), Mode::Plain)
                }
            };
            (
                entry
                    .path()
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
                item,
            )
        }))
    }

    /// A copy of `item` with items put in or taken out. Folders that no change touches are shared.
    pub fn changed(
        item: Option<&TreeEntry>,
        changes: Vec<(&str, Option<TreeEntry>)>,
    ) -> Result<Arc<Self>> {
        let mut entries = match item {
            Some(TreeEntry::Folder(folder)) => folder.entries()?.clone(),
            _ => Entries::default(),
        };
        let mut deeper: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for (path, new) in changes {
            match (path.split_once('/'), new) {
                (Some((name, rest)), new) => deeper.entry(name).or_default().push((rest, new)),
                (None, Some(new)) => drop(entries.insert(path.into(), new)),
                (None, None) => drop(entries.swap_remove(path)),
            }
        }
        for (name, changes) in deeper {
            let folder = Self::changed(entries.swap_remove(name).as_ref(), changes)?;
            if !folder.entries()?.is_empty() {
                entries.insert(name.into(), TreeEntry::Folder(folder));
            }
        }
        Ok(Self::of(entries))
    }

    /// The tree that it is, if it is one of git's.
    pub fn tree(&self) -> Option<(&Repo, Oid)> {
        match &self.source {
            Content::Git(repo, tree) => Some((repo, *tree)),
            _ => None,
        }
    }

    pub fn entries(&self) -> Result<&Entries> {
        self.entries
            .get_or_init(|| self.list().map_err(Box::new))
            .as_ref()
            .map_err(|error| (**error).clone())
    }

    fn list(&self) -> Result<Entries> {
        let mut entries = Vec::new();
        match &self.source {
            Content::Git(repo, tree) => repo.read_tree(*tree, |name, object, id| {
                entries.push((name.into(), TreeEntry::in_git(repo, object, id)));
            })?,
            Content::Disk(folder, _) => {
                for entry in std::fs::read_dir(folder).map_err(io_error)? {
                    entries.extend(disk_entry(&entry.map_err(io_error)?).map_err(io_error)?);
                }
            }
            Content::Memory(_) => {}
        }
        Ok(in_order(entries))
    }
}

/// Leaves out what git would not store: `.git`, pipes and devices.
fn disk_entry(entry: &std::fs::DirEntry) -> std::io::Result<Option<(Box<str>, TreeEntry)>> {
    let (name, kind) = (entry.file_name(), entry.file_type()?);
    let item = if name == ".git" {
        return Ok(None);
    } else if kind.is_dir() {
        TreeEntry::Folder(Folder::on_disk(entry.path()))
    } else if kind.is_symlink() {
        let target = std::fs::read_link(entry.path())?;
        TreeEntry::File(
            Content::Memory(crate::path::with_slashes(&target).as_bytes().into()),
            Mode::Link,
        )
    } else if kind.is_file() {
        TreeEntry::File(Content::Disk(entry.path(), Arc::default()), Mode::Plain)
    } else {
        return Ok(None);
    };
    Ok(Some((name.to_string_lossy().into(), item)))
}
