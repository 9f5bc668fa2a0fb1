//! A read-only tree of files: a commit, a folder on disk, or either with changes laid over it.
//! Symbolic links are followed only while they stay inside the tree, as Argo CD follows them.

mod compare;
mod disk;
mod entry;
mod on_repo_server;
mod patch;

pub use on_repo_server::{below_through_links, escaping_links, folders, with_submodules};

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use entry::{Folder, TreeEntry};
use itertools::Itertools;
use rayon::prelude::*;

use self::entry::Content;
use crate::error::{Error, Result};
use crate::git::{self, ATTRIBUTES_FILE, Oid, Repo};
use crate::{parallel, path};

pub use disk::{FolderLock, occupied, write, write_scratch};
pub use patch::{Part, Patch};

pub use crate::git::{Action, Change, File, FileChange, Mode};

/// What a path leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    File,
    Folder,
    Nothing,
    /// A link leads out of the tree.
    Outside,
    /// It lies in a submodule, whose files are not read.
    Unknown,
}

#[derive(Clone)]
pub struct Files {
    root: TreeEntry,
    /// The commit that they are, or that they grew from.
    pub commit: Option<Oid>,
}

impl Files {
    pub fn empty() -> Self {
        Self {
            root: TreeEntry::Folder(Folder::of([])),
            commit: None,
        }
    }

    #[cfg(test)]
    pub fn of_texts<P: AsRef<str>, T: AsRef<str>>(texts: impl IntoIterator<Item = (P, T)>) -> Self {
        let change = |(path, text): (P, T)| Change::text(path.as_ref(), text.as_ref());
        let changes: Vec<_> = texts.into_iter().map(change).collect();
        Self::empty().with(&changes).unwrap()
    }

    pub fn of_commit(repo: &Arc<Repo>, commit: Oid) -> Result<Self> {
        Ok(Self {
            root: TreeEntry::Folder(Folder::in_git(repo, repo.tree_of(commit)?)),
            commit: Some(commit),
        })
    }

    pub fn on_disk(folder: &Path) -> Self {
        Self {
            root: TreeEntry::Folder(Folder::on_disk(folder.to_owned())),
            commit: None,
        }
    }

    pub fn embedded(folder: &include_dir::Dir<'static>) -> Self {
        Self {
            root: TreeEntry::Folder(Folder::embedded(folder)),
            commit: None,
        }
    }

    /// The work tree at `top` as `git add --all` would take it.
    pub fn of_work_tree(repo: &Repo, top: &Path) -> Result<Self> {
        let files = Self {
            commit: git::revision(repo, "HEAD").ok(),
            ..Self::on_disk(top)
        };
        // Argo CD builds a chart's dependencies itself, so teams ignore the copies that Helm needs
        // here.
        let is_dependency = |path: &str| {
            path::folders_above(path).chain([path]).any(|folder| {
                path::file_name(folder) == "charts"
                    && files.has_file(&path::join(path::folder(folder), "Chart.yaml"))
            })
        };
        let ignored = git::ignored(repo)?;
        let submodules = if files.has_file(".gitmodules") {
            git::submodules(repo)?
        } else {
            Vec::new()
        };
        let gone = ignored
            .iter()
            .filter(|path| !is_dependency(path))
            .map(|path| (path.as_str(), None));
        let not_checked_out = submodules.iter().filter(|path| !occupied(&top.join(path)));
        files.changed(
            gone.chain(
                not_checked_out.map(|path| (path.as_str(), Some(TreeEntry::Submodule(None)))),
            )
            .collect(),
        )
    }

    pub fn of_index(repo: &Arc<Repo>) -> Result<Self> {
        let staged = git::staged(repo)?;
        let items = staged.iter().map(|entry| {
            (
                &*entry.path,
                Some(TreeEntry::in_git(repo, entry.object, entry.id)),
            )
        });
        let empty = Self {
            commit: git::revision(repo, "HEAD").ok(),
            ..Self::empty()
        };
        empty.changed(items.collect())
    }

    pub fn with(&self, changes: &[Change]) -> Result<Self> {
        let items = changes.iter().map(|change| {
            (
                change.path.as_str(),
                change.file.as_ref().map(TreeEntry::in_memory),
            )
        });
        self.changed(items.collect())
    }

    fn changed(&self, items: Vec<(&str, Option<TreeEntry>)>) -> Result<Self> {
        Ok(Self {
            root: TreeEntry::Folder(Folder::changed(Some(&self.root), items)?),
            commit: self.commit,
        })
    }

    /// Those of `paths` that a git filter has encrypted or otherwise encoded, each with that
    /// filter.
    pub fn encoded(&self, paths: &[&str]) -> Result<HashMap<String, String>> {
        let has_attributes = paths
            .iter()
            .flat_map(|path| path::folders_above(path))
            .unique()
            .any(|folder| self.has_file(&path::join(folder, ATTRIBUTES_FILE)));
        match &self.root {
            TreeEntry::Folder(root) if has_attributes => root.tree().map_or_else(
                || Ok(HashMap::new()),
                |(repo, tree)| git::encoded_files(repo, tree, paths),
            ),
            _ => Ok(HashMap::new()),
        }
    }

    /// The item at `path` and its path without links, or why there is none.
    fn follow<'p>(
        &self,
        path: &'p str,
        hops_left: u8,
    ) -> Result<Result<(&TreeEntry, Cow<'p, str>), Found>> {
        let (mut item, mut rest) = (&self.root, path);
        while !rest.is_empty() {
            let (name, after) = rest.split_once('/').unwrap_or((rest, ""));
            let next = match item {
                TreeEntry::Folder(folder) => folder
                    .entries()
                    .map_err(|cause| unreadable(path, cause))?
                    .get(name),
                TreeEntry::Submodule(_) => return Ok(Err(Found::Unknown)),
                TreeEntry::File(..) => None,
            };
            item = match next {
                None => return Ok(Err(Found::Nothing)),
                Some(TreeEntry::File(_, Mode::Link)) if hops_left == 0 => {
                    return Ok(Err(Found::Nothing));
                }
                Some(TreeEntry::File(content, Mode::Link)) => {
                    let target = content.read().map_err(|cause| unreadable(path, cause))?;
                    let (folder, target) = (
                        &path[..path.len() - rest.len()],
                        String::from_utf8_lossy(&target),
                    );
                    return match path::resolve(folder, &path::join(&target, after)) {
                        Some(inside) if !target.starts_with('/') => Ok(self
                            .follow(&inside, hops_left - 1)?
                            .map(|(item, real)| (item, real.into_owned().into()))),
                        _ => Ok(Err(Found::Outside)),
                    };
                }
                Some(item) => item,
            };
            rest = after;
        }
        Ok(Ok((item, path.into())))
    }

    fn locate<'p>(&self, path: &'p str) -> Result<Result<(&TreeEntry, Cow<'p, str>), Found>> {
        const MAX_LINKS: u8 = 10;
        self.follow(path, MAX_LINKS)
    }

    fn item(&self, path: &str) -> Result<Option<&TreeEntry>> {
        Ok(self.locate(path)?.ok().map(|(item, _)| item))
    }

    pub fn find(&self, path: &str) -> Found {
        match self.locate(path) {
            Ok(Ok((TreeEntry::File(..), _))) => Found::File,
            Ok(Ok((TreeEntry::Folder(_), _))) => Found::Folder,
            Ok(Err(found)) => found,
            Ok(Ok((TreeEntry::Submodule(_), _))) | Err(_) => Found::Unknown,
        }
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.find(path) == Found::File
    }

    /// The file that Kustomize reads in `folder`.
    pub fn kustomization_in(&self, folder: &str) -> Option<String> {
        path::KUSTOMIZATIONS
            .into_iter()
            .map(|name| path::join(folder, name))
            .find(|file| self.has_file(file))
    }

    /// Where `path` leads once its links are followed.
    pub fn real_path(&self, path: &str) -> Option<String> {
        self.locate(path)
            .ok()?
            .ok()
            .map(|(_, real)| real.into_owned())
    }

    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.item(path)? {
            Some(TreeEntry::File(content, _)) => content
                .read()
                .map(Some)
                .map_err(|cause| unreadable(path, cause)),
            _ => Ok(None),
        }
    }

    /// The size of a file, if this clone has it.
    pub fn size(&self, path: &str) -> Option<usize> {
        match self.item(path).ok()?? {
            TreeEntry::File(content, _) => content.size(),
            _ => None,
        }
    }

    fn entry(&self, path: &str) -> Result<Option<&TreeEntry>> {
        match self.item(path::folder(path))? {
            Some(TreeEntry::Folder(folder)) => Ok(folder.entries()?.get(path::file_name(path))),
            _ => Ok(None),
        }
    }

    /// The file as git stores it: a link is not followed.
    pub fn stored(&self, path: &str) -> Result<Option<File>> {
        self.unfollowed(path, entry::Content::read)
    }

    /// Like `stored`, with a pointer of Git LFS left as it is.
    pub fn blob(&self, path: &str) -> Result<Option<File>> {
        self.unfollowed(path, entry::Content::read_stored)
    }

    fn unfollowed(
        &self,
        path: &str,
        read: fn(&entry::Content) -> Result<Vec<u8>>,
    ) -> Result<Option<File>> {
        let Some(TreeEntry::File(content, mode)) = self.entry(path)? else {
            return Ok(None);
        };
        let bytes = read(content).map_err(|cause| unreadable(path, cause))?;
        Ok(Some(File {
            bytes: bytes.into(),
            mode: *mode,
        }))
    }

    pub fn is_link(&self, path: &str) -> bool {
        matches!(self.entry(path), Ok(Some(TreeEntry::File(_, Mode::Link))))
    }

    /// The first link on the way to `path`, which may be `path` itself.
    pub fn first_link<'p>(&self, path: &'p str) -> Option<&'p str> {
        path::folders_above(path)
            .chain([path])
            .find(|place| self.is_link(place))
    }

    /// Where git keeps `path`, or would: the links among its folders are followed.
    pub fn stored_path(&self, path: &str) -> Result<String> {
        let Some(link) = self.first_link(path::folder(path)) else {
            return Ok(path.to_owned());
        };
        match self.real_path(link) {
            Some(real) if self.find(link) == Found::Folder => {
                self.stored_path(&path::join(&real, &path[link.len() + 1..]))
            }
            _ => Err(Error::refused(
                "unsafe-path",
                format!("{link} is a link to no folder of this repository"),
            )
            .hint(format!(
                "{path} belongs there; mend the link, or put a real folder in its place"
            ))),
        }
    }

    /// What stops a new file from being written at `path`: the path itself, or a file or link above
    /// it.
    pub fn obstacle<'p>(&self, path: &'p str) -> Result<Option<&'p str>> {
        for end in path
            .match_indices('/')
            .map(|(slash, _)| slash)
            .chain([path.len()])
        {
            match self.entry(&path[..end])? {
                None => break,
                Some(TreeEntry::Folder(_)) if end < path.len() => {}
                Some(_) => return Ok(Some(&path[..end])),
            }
        }
        Ok(None)
    }

    /// The names directly in `folder`.
    pub fn names(&self, folder: &str) -> Result<Vec<&str>> {
        match self.item(folder)? {
            Some(TreeEntry::Folder(found)) => {
                Ok(found.entries()?.keys().map(|name| &**name).collect())
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Whether `path` is a folder that only holds its place, with a `.gitkeep` or a README.
    pub fn is_placeholder(&self, path: &str) -> bool {
        let is_filler = |name: &&str| {
            name.starts_with(".git") || name.starts_with(".keep") || crate::path::is_prose(name)
        };
        self.names(path)
            .is_ok_and(|names| !names.is_empty() && names.iter().all(is_filler))
    }

    /// The files and links below `folder`, in the folders that `enter` accepts.
    pub fn walk(&self, folder: &str, enter: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut found = Vec::new();
        let mut waiting: Vec<_> = self
            .item(folder)?
            .map(|item| (folder.to_owned(), item))
            .into_iter()
            .collect();
        while let Some((folder, item)) = waiting.pop() {
            let TreeEntry::Folder(inside) = item else {
                continue;
            };
            for (name, item) in inside
                .entries()
                .map_err(|cause| unreadable(&folder, cause))?
            {
                let path = path::join(&folder, name);
                match item {
                    TreeEntry::File(..) => found.push(path),
                    TreeEntry::Folder(_) if enter(&path) => waiting.push((path, item)),
                    _ => {}
                }
            }
        }
        found.sort();
        Ok(found)
    }

    /// Like `walk` from the root, on all cores. It must not be called inside a `OnceLock`.
    pub fn walk_in_parallel(&self, enter: impl Fn(&str) -> bool + Sync) -> Result<Vec<String>> {
        let mut found = paths_below("", &self.root, &enter)?;
        found.par_sort();
        Ok(found)
    }

    pub fn below(&self, folder: &str) -> Result<Vec<String>> {
        self.walk(folder, |_| true)
    }

    /// An id of the content of the file that `path` leads to.
    pub fn id(&self, path: &str) -> Option<Oid> {
        match self.item(path).ok()?? {
            TreeEntry::File(content, _) => content.id(),
            _ => None,
        }
    }

    /// Like `id`, where git knows it without the file being read.
    pub fn stored_id(&self, path: &str) -> Option<Oid> {
        match self.item(path).ok()?? {
            TreeEntry::File(Content::Git(_, blob), _) => Some(*blob),
            _ => None,
        }
    }

    /// The id of the blob or the tree that git has at `path`. A link there is not followed.
    pub fn object_id(&self, path: &str) -> Option<Oid> {
        match self.entry(path).ok()?? {
            TreeEntry::File(Content::Git(_, blob), _) => Some(*blob),
            TreeEntry::Folder(folder) => Some(folder.tree()?.1),
            _ => None,
        }
    }

    /// What each of `changes` would do here.
    pub fn describe(&self, changes: &[Change]) -> Vec<FileChange> {
        let described = |Change { path, file }: &Change| {
            let action = match file {
                None => Action::Delete,
                Some(_) if self.has_file(path.as_str()) => Action::Update,
                Some(_) => Action::Create,
            };
            FileChange::new(path.as_str(), action)
        };
        changes.iter().map(described).collect()
    }

    /// The files and links that are added, changed or deleted since `old`, in order.
    pub fn changed_since(&self, old: &Self) -> Result<Vec<String>> {
        compare::differences("", Some(&old.root), Some(&self.root))
    }

    /// The content of a file, unless this clone lacks it or it is larger than `most` bytes.
    pub fn at_hand(&self, path: &str, most: usize) -> Option<Vec<u8>> {
        match self.item(path).ok()?? {
            TreeEntry::File(content, _) if content.size()? <= most => content.read().ok(),
            _ => None,
        }
        .filter(|bytes| !crate::git::is_lfs_pointer(bytes))
    }
}

fn paths_below(
    place: &str,
    item: &TreeEntry,
    enter: &(impl Fn(&str) -> bool + Sync),
) -> Result<Vec<String>> {
    let TreeEntry::Folder(folder) = item else {
        return Ok(Vec::new());
    };
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    for (name, item) in folder.entries().map_err(|cause| unreadable(place, cause))? {
        let path = path::join(place, name);
        match item {
            TreeEntry::File(..) => files.push(path),
            TreeEntry::Folder(_) if enter(&path) => folders.push((path, item)),
            _ => {}
        }
    }
    let deeper: Vec<_> =
        parallel::try_map(&folders, |(path, item)| paths_below(path, item, enter))?;
    files.extend(deeper.into_iter().flatten());
    Ok(files)
}

fn unreadable(path: &str, cause: Error) -> Error {
    Error {
        message: format!("cannot read {path}: {}", cause.message),
        ..cause
    }
}
