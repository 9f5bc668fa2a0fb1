//! Finds the repository by asking git, so that `GIT_DIR`, `safe.directory` and the like all hold.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

use bstr::ByteSlice;
use git2::{Repository, RepositoryOpenFlags};

use crate::error::{Error, Result};
use crate::process;

/// Each of these ties git to one repository, wherever it runs.
const LOCATING_VARIABLES: [&str; 4] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
];

/// Whether the variables that tie git to a repository apply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Environment {
    Inherited,
    /// For a repository of our own making, which the user's variables cannot mean.
    Ignored,
}

impl Environment {
    pub fn git(self) -> Command {
        let mut command = Command::new("git");
        if self == Self::Ignored {
            for name in LOCATING_VARIABLES {
                command.env_remove(name);
            }
        }
        command
    }
}

pub(super) struct Location {
    pub git_dir: PathBuf,
    pub work_tree: Option<PathBuf>,
    environment: Environment,
}

impl Location {
    pub(super) fn find(folder: &Path, environment: Environment) -> Result<Option<Self>> {
        let mut command = environment.git();
        command.current_dir(folder).env("LC_ALL", "C");
        command.args(["rev-parse", "--absolute-git-dir", "--show-cdup"]);
        let printed = match process::run_on_bytes(&mut command, None)? {
            Ok(printed) => printed,
            Err(said) if said.contains("not a git repository (or any") => return Ok(None),
            Err(said) => return Err(cannot_open().output(said)),
        };
        // A bare repository prints no second line.
        let mut lines = printed
            .lines()
            .map(|line| folder.join(line.to_path_lossy()));
        Ok(Some(Self {
            git_dir: lines.next().ok_or_else(cannot_open)?,
            work_tree: lines.next().and_then(|top| dunce::canonicalize(top).ok()),
            environment,
        }))
    }

    /// git finds the repository by itself where it can: `includeIf "gitdir:…"` goes by the way
    /// there.
    pub fn git(&self) -> Command {
        let mut command = self.environment.git();
        command.current_dir(self.work_tree.as_ref().unwrap_or(&self.git_dir));
        let is_named = ["GIT_DIR", "GIT_WORK_TREE"]
            .iter()
            .any(|name| std::env::var_os(name).is_some());
        if is_named {
            // The user's may be relative to where they started.
            command.env("GIT_DIR", &self.git_dir);
            command.envs(self.work_tree.iter().map(|top| ("GIT_WORK_TREE", top)));
        }
        command
    }

    pub fn open(&self) -> Result<Repository> {
        let mut flags = RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::BARE;
        flags.set(
            RepositoryOpenFlags::FROM_ENV,
            self.environment == Environment::Inherited,
        );
        Repository::open_ext(&self.git_dir, flags, [] as [&Path; 0]).map_err(|cause| {
            Error::system(
                "git",
                format!("cannot open the repository: {}", cause.message()),
            )
            .hint("work in a fresh `git clone` of it")
        })
    }
}

/// git has judged the folder's owner by then. libgit2 would do so again, knowing fewer of git's
/// settings. It would also hash each object that it reads, where zlib's checksum shows damage.
#[allow(unsafe_code)]
pub(super) fn configure_libgit2() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // SAFETY: these set globals that only a repository reads, and none is opened before they
        // return.
        unsafe {
            let _ = git2::opts::set_verify_owner_validation(false);
            git2::opts::strict_hash_verification(false);
        }
    });
}

fn cannot_open() -> Error {
    Error::system("git", "cannot open the repository").hint("see whether `git status` works here")
}
