//! The repository. Objects and refs go through git2; identity, signing and the network go through
//! the user's own `git`, which alone honours all of their configuration.

mod base;
mod commit;
mod create;
mod history;
mod objects;
mod remote;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

pub use base::Base;
pub use commit::{Committer, Created};
pub use git2::Oid;
use git2::{ErrorCode, ObjectFormat, Repository, RepositoryOpenFlags};
pub use history::Recorded;
pub use objects::Object;
pub use remote::Remote;

use crate::error::{Error, Result};
use crate::process::{self, Outcome};

pub struct Repo {
    git_dir: PathBuf,
    work_tree: Option<PathBuf>,
    /// libgit2 allows one thread on a handle, so each thread borrows its own.
    idle_handles: Mutex<Vec<Repository>>,
    met_missing_object: AtomicBool,
}

impl From<git2::Error> for Error {
    fn from(cause: git2::Error) -> Self {
        Self::system("git", format!("git failed: {}", cause.message().trim_end_matches([':', ' '])))
            .hint("check the free space and the permissions of the repository, and run this again")
    }
}

impl Repo {
    /// The repository that holds `folder`, found as git finds it. `None` if there is none.
    pub fn discover(folder: &Path) -> Result<Option<Arc<Self>>> {
        match Repository::open_ext(folder, RepositoryOpenFlags::FROM_ENV, [] as [&Path; 0]) {
            Ok(handle) if handle.object_format() != ObjectFormat::Sha1 => Err(Error::refused(
                "unsupported-repository",
                "this is a sha256 repository, which Argo CD cannot read",
            )
            .hint("keep the fleet in a repository made with `git init --object-format=sha1`")),
            Ok(handle) => Ok(Some(Self::holding(handle))),
            Err(cause) if cause.code() == ErrorCode::NotFound => Ok(None),
            Err(cause) => {
                Err(Error::system("git", format!("cannot open the repository: {}", cause.message()))
                    .hint("see whether `git status` works here"))
            }
        }
    }

    fn holding(handle: Repository) -> Arc<Self> {
        Arc::new(Self {
            git_dir: handle.path().to_owned(),
            work_tree: handle.workdir().map(|folder| folder.components().collect()),
            idle_handles: Mutex::new(vec![handle]),
            met_missing_object: AtomicBool::new(false),
        })
    }

    /// `None` in a bare repository.
    pub fn work_tree(&self) -> Option<&Path> {
        self.work_tree.as_deref()
    }

    pub fn is_shallow(&self) -> bool {
        self.with(|repo| Ok(repo.is_shallow())).unwrap_or(false)
    }

    pub fn is_sparse(&self) -> bool {
        self.with(|repo| Ok(repo.config()?.get_bool("core.sparseCheckout")?)).unwrap_or(false)
    }

    fn with<T>(&self, work: impl FnOnce(&Repository) -> Result<T>) -> Result<T> {
        let handles = || self.idle_handles.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = handles().pop();
        let flags = RepositoryOpenFlags::FROM_ENV | RepositoryOpenFlags::NO_SEARCH;
        let handle = idle.map_or_else(|| Repository::open_ext(&self.git_dir, flags, [] as [&Path; 0]), Ok)?;
        let result = work(&handle);
        handles().push(handle);
        result
    }

    fn git(&self, arguments: &[&str], input: Option<&str>) -> Result<Outcome> {
        let mut command = Command::new("git");
        command
            .current_dir(self.work_tree().unwrap_or(&self.git_dir))
            .env("GIT_DIR", &self.git_dir)
            .args(arguments);
        process::run(&mut command, input)
    }
}

/// Stricter than git, which takes `+main` for a forced push, `@` for HEAD and `heads/main` for main.
pub fn is_branch_name(name: &str) -> bool {
    let is_ambiguous = name == "@"
        || ["+", "refs/", "heads/", "tags/", "remotes/"].iter().any(|start| name.starts_with(start));
    !is_ambiguous
        && !name.contains(crate::text::is_control)
        && git2::Branch::name_is_valid(name).unwrap_or(false)
}

pub fn short(commit: Oid) -> String {
    commit.to_string()[..7].to_owned()
}

/// A few hexadecimal digits that depend on all of `text`, and are the same in every release.
pub fn digest(text: &str) -> String {
    Oid::hash_object(git2::ObjectType::Blob, text.as_bytes()).map(short).unwrap_or_default()
}
