//! The repository. Objects and refs go through git2. Finding the repository, its configuration,
//! attributes, identity, signing and the network go through the user's own `git`, which alone
//! honours all of them.

mod attributes;
mod base;
mod commit;
mod config;
mod create;
mod file;
mod history;
mod index;
mod lfs;
mod objects;
mod open;
pub mod patch;
mod remote;
mod ssh;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};

pub use attributes::{ATTRIBUTES_FILE, ChangeAttributes};
pub use base::Base;
pub use commit::{Committer, Created};
use config::Config;
pub use create::{NewBranch, is_half_made};
pub use file::{Action, Change, File, FileChange, Mode};
pub use git2::Oid;
use git2::Repository;
pub use history::Recorded;
pub use lfs::is_lfs_pointer;
pub use objects::Object;
use open::Location;
pub use remote::{Depth, Remote};

use crate::error::{Error, Result};
use crate::process::{self, Outcome};

pub struct Repo {
    location: Location,
    /// The folder that linked worktrees share.
    common_dir: PathBuf,
    config: Config,
    /// libgit2 allows one thread on a handle, so each thread borrows its own.
    idle_handles: Mutex<Vec<Repository>>,
    met_missing_object: AtomicBool,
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

    fn with<T>(&self, work: impl FnOnce(&Repository) -> Result<T>) -> Result<T> {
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

    fn command(&self) -> Command {
        self.location.git()
    }

    fn git(&self, arguments: &[&str], input: Option<&str>) -> Result<Outcome> {
        process::run(self.command().args(arguments), input)
    }
}

/// Runs a git command that has no reason of its own to fail.
fn ask(command: &mut Command, input: Option<&str>) -> Result<String> {
    process::run(command, input)?.map_err(|said| {
        Error::system("git", "git failed")
            .output(said)
            .hint("see whether `git status` works here")
    })
}

/// Stricter than git, which takes `+main` for a forced push, `@` for HEAD and `heads/main` for
/// main.
pub fn is_branch_name(name: &str) -> bool {
    let is_ambiguous = name == "@"
        || ["+", "refs/", "heads/", "tags/", "remotes/"]
            .iter()
            .any(|start| name.starts_with(start));
    !is_ambiguous
        && !name.contains(crate::text::is_control)
        && git2::Branch::name_is_valid(name).unwrap_or(false)
}

pub fn short(commit: Oid) -> String {
    commit.to_string()[..7].to_owned()
}

/// A few hexadecimal digits that depend on all of `text`, and are the same in every release.
pub fn digest(text: &str) -> String {
    short(id_of(text.as_bytes()))
}

/// The id of a blob that holds `bytes`.
pub fn id_of(bytes: &[u8]) -> Oid {
    Oid::hash_object(git2::ObjectType::Blob, bytes).unwrap_or(Oid::ZERO_SHA1)
}
