//! An open repository, and the objects in it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use git2::{ErrorCode, ObjectFormat, Repository};

use super::config::Config;
use super::open::{Environment, Location, configure_libgit2};
use super::{Object, is_lfs_pointer};
use crate::error::{Error, Result};
use crate::git::Oid;
use crate::process::{self, Outcome};

pub struct Repo {
    pub(super) location: Location,
    /// The folder that linked worktrees share.
    common_dir: PathBuf,
    pub(super) config: Config,
    /// libgit2 allows one thread on a handle, so each thread borrows its own.
    pub(super) idle_handles: Mutex<Vec<Repository>>,
    met_missing_object: AtomicBool,
}

impl Repo {
    /// `None` in a bare repository.
    pub fn work_tree(&self) -> Option<&Path> {
        self.location.work_tree.as_deref()
    }

    pub fn is_shallow(&self) -> bool {
        self.with(|repo| Ok(repo.is_shallow())).unwrap_or(false)
    }

    pub fn is_sparse(&self) -> bool {
        self.config.is_on("core.sparsecheckout")
    }

    pub(super) fn with<T>(&self, work: impl FnOnce(&Repository) -> Result<T>) -> Result<T> {
        let handles = || {
            self.idle_handles
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let idle = handles().pop();
        let handle = idle.map_or_else(|| self.location.open(), Ok)?;
        let result = work(&handle);
        handles().push(handle);
        result
    }

    pub(super) fn command(&self) -> Command {
        self.location.git()
    }

    pub(super) fn git(&self, arguments: &[&str], input: Option<&str>) -> Result<Outcome> {
        process::run(self.command().args(arguments), input)
    }

    /// The repository that git uses in `folder`. `None` if there is none.
    pub fn discover(folder: &Path) -> Result<Option<Arc<Self>>> {
        Self::find(folder, Environment::Inherited)
    }

    /// A second handle. What it finds missing in a partial clone does not count against this one.
    pub fn reopened(&self) -> Option<Arc<Self>> {
        Self::find(&self.location.git_dir, Environment::Ignored).ok()?
    }

    /// The submodule at `path`, if it is checked out, or was once.
    pub fn submodule(&self, path: &str) -> Option<Arc<Self>> {
        let checked_out = self
            .work_tree()
            .map(|top| top.join(path))
            .filter(|folder| folder.join(".git").exists());
        let kept =
            Some(self.common_dir.join("modules").join(path)).filter(|folder| folder.is_dir());
        Self::find(&checked_out.or(kept)?, Environment::Ignored).ok()?
    }

    pub(super) fn find(folder: &Path, environment: Environment) -> Result<Option<Arc<Self>>> {
        let (location, config) = rayon::join(
            || Location::find(folder, environment),
            || Config::read(environment.git().current_dir(folder)),
        );
        let Some(location) = location? else {
            return Ok(None);
        };
        configure_libgit2();
        let handle = location.open()?;
        if handle.object_format() != ObjectFormat::Sha1 {
            return Err(Error::refused(
                "unsupported-repository",
                "this is a sha256 repository, which Argo CD cannot read",
            )
            .hint("keep the fleet in a repository made with `git init --object-format=sha1`"));
        }
        Ok(Some(Arc::new(Self {
            location,
            common_dir: handle.commondir().to_owned(),
            config: config?,
            idle_handles: Mutex::new(vec![handle]),
            met_missing_object: AtomicBool::new(false),
        })))
    }

    /// What `blob` points to, if this clone has fetched it. `git lfs smudge` would use the network.
    pub fn lfs_content(&self, blob: &[u8]) -> Option<Vec<u8>> {
        if !is_lfs_pointer(blob) {
            return None;
        }
        let id = std::str::from_utf8(blob)
            .ok()?
            .lines()
            .find_map(|line| line.strip_prefix("oid sha256:"))?;
        if id.len() != 64 || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        let storage = self
            .common_dir
            .join(self.config.get("lfs.storage").unwrap_or("lfs"));
        std::fs::read(
            storage
                .join("objects")
                .join(&id[..2])
                .join(&id[2..4])
                .join(id),
        )
        .ok()
    }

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
}

impl From<git2::Error> for Error {
    fn from(cause: git2::Error) -> Self {
        Self::system(
            "git",
            format!(
                "git failed: {}",
                cause.message().trim_end_matches([':', ' '])
            ),
        )
        .hint("check the free space and the permissions of the repository, and run this again")
    }
}

fn missing(message: &str) -> Error {
    Error::system("object-missing", message)
        .hint("fetch every file: git fetch --refetch --no-filter")
}
