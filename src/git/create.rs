//! Starts a repository, in such a way that a second run can finish what a killed one began.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use git2::Oid;
use itertools::Itertools;

use super::open::Environment;
use super::run::ask;
use super::{Repo, base, commit, history, index, trees};
use crate::error::{Error, Result};
use crate::process;

/// In the git folder, while the first branches are made: a line for each, with its commit and its
/// name.
const JOURNAL: &str = "incubate-init";

/// Whether `folder` holds nothing but what a killed `git init` leaves. That makes `objects` last.
pub fn is_half_made(folder: &Path) -> bool {
    let git_dir = folder.join(".git");
    let has_one_entry = folder.read_dir().is_ok_and(|entries| entries.count() == 1);
    has_one_entry && git_dir.is_dir() && !git_dir.join("objects").exists()
}

fn unwritable(cause: io::Error) -> Error {
    Error::io("write to the new repository", &cause)
        .hint("check the free space and the permissions")
}

/// One of the first branches of a repository.
#[derive(Clone)]
pub struct NewBranch {
    pub name: String,
    pub tip: Oid,
}

/// Makes a repository in `folder`, which is empty, and lets `fill` write to it. If that fails,
/// the git folder is removed again. The caller holds the folder's lock.
pub fn create<T>(folder: &Path, fill: impl FnOnce(&Repo) -> Result<T>) -> Result<T> {
    let git_dir = folder.join(".git");
    if is_half_made(folder) {
        std::fs::remove_dir_all(&git_dir).map_err(unwritable)?;
    }
    // Only the run that creates the git folder may remove it.
    std::fs::create_dir(&git_dir).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => Error::refused(
            "not-empty",
            format!("another run is making a repository in {}", folder.display()),
        )
        .hint("wait for it, or name another folder"),
        _ => Error::io(format_args!("create {}", git_dir.display()), &cause)
            .hint("choose a folder that you can write to"),
    })?;
    let filled = init(folder).and_then(|repo| fill(&repo));
    if filled.is_err() {
        let _ = std::fs::remove_dir_all(git_dir);
    }
    filled
}

fn init(folder: &Path) -> Result<Arc<Repo>> {
    let failed = || {
        Error::system("git", "cannot create a repository")
            .hint("choose a folder that you can write to")
    };
    let mut init = Environment::Ignored.git();
    init.args(["init", "--quiet", "--object-format=sha1", "--"])
        .arg(folder);
    process::run(&mut init, None)?.map_err(|said| failed().output(said))?;
    created_in(folder)?.ok_or_else(failed)
}

/// The repository that `create` made, with its configuration as it is now.
pub fn created_in(folder: &Path) -> Result<Option<Arc<Repo>>> {
    Repo::find(folder, Environment::Ignored)
}

pub fn configure(repo: &Repo, key: &str, value: &str) -> Result<()> {
    ask(repo.command().args(["config", key, value]), None).map(drop)
}

fn journal_file(repo: &Repo) -> PathBuf {
    repo.location.git_dir.join(JOURNAL)
}

/// Creates the first branches, and checks out the first of them.
pub fn start(repo: &Repo, branches: &[NewBranch]) -> Result<()> {
    let lines = branches
        .iter()
        .map(|NewBranch { name, tip }| format!("{tip} {name}\n"))
        .join("");
    let write = || {
        let mut journal = tempfile::NamedTempFile::new_in(&repo.location.git_dir)?;
        journal.write_all(lines.as_bytes())?;
        journal.as_file().lock()?;
        Ok(journal.persist(journal_file(repo))?)
    };
    let _locked: File = write().map_err(unwritable)?;
    finish(repo, branches)
}

/// Finishes a `start` that was killed, and returns its branches. `None` if there is none to
/// finish.
pub fn resume(repo: &Repo) -> Result<Option<Vec<NewBranch>>> {
    // The lock waits for a run that is still alive, which then takes the journal away.
    let Ok(_locked) = File::open(journal_file(repo)).and_then(|file| file.lock().map(|()| file))
    else {
        return Ok(None);
    };
    let Ok(lines) = std::fs::read_to_string(journal_file(repo)) else {
        return Ok(None);
    };
    let mut branches = Vec::new();
    for (tip, branch) in lines.lines().filter_map(|line| line.split_once(' ')) {
        let tip = Oid::from_str(tip)?;
        if base::local_tip(repo, branch)?.is_some_and(|moved| moved != tip) {
            // The user has carried on by hand.
            return Ok(None);
        }
        branches.push(NewBranch {
            name: branch.to_owned(),
            tip,
        });
    }
    clear_leftovers(repo, &branches)?;
    finish(repo, &branches)?;
    Ok(Some(branches))
}

/// Removes the killed run's locks, and the files that its checkout wrote, whole or in part.
fn clear_leftovers(repo: &Repo, branches: &[NewBranch]) -> Result<()> {
    let refs = branches
        .iter()
        .map(|branch| format!("refs/heads/{}", branch.name));
    for locked in refs.chain(["HEAD", "index", "reftable/tables.list"].map(str::to_owned)) {
        let _ = std::fs::remove_file(repo.location.git_dir.join(format!("{locked}.lock")));
    }
    let Some((top, first)) = repo.work_tree().zip(branches.first()) else {
        return Ok(());
    };
    let staged = index::staged(repo)?;
    for (path, blob) in trees::blobs_of(repo, first.tip)? {
        let wanted = repo.read_blob(blob)?;
        let is_ours =
            std::fs::read(top.join(&path)).is_ok_and(|written| wanted.starts_with(&written));
        if is_ours && staged.iter().all(|entry| entry.path != path) {
            std::fs::remove_file(top.join(&path)).map_err(unwritable)?;
        }
    }
    Ok(())
}

fn finish(repo: &Repo, branches: &[NewBranch]) -> Result<()> {
    for branch in branches {
        commit::create_branch(repo, &branch.name, branch.tip)?;
    }
    if let Some(first) = branches.first() {
        check_out(repo, &first.name)?;
    }
    std::fs::remove_file(journal_file(repo)).map_err(unwritable)
}

/// git refuses it if a file of the user's is in the way. Coming from the empty tree keeps what
/// they staged.
fn check_out(repo: &Repo, branch: &str) -> Result<()> {
    let (reference, empty) = (
        format!("refs/heads/{branch}"),
        history::empty_tree(repo)?.to_string(),
    );
    let mut outcome = repo.git(&["symbolic-ref", "HEAD", &reference], None)?;
    if outcome.is_ok() && repo.work_tree().is_some() {
        outcome = repo.git(&["read-tree", "-m", "-u", &empty, &reference], None)?;
    }
    outcome.map(drop).map_err(|said| {
        Error::system(
            "git",
            format!("the branches exist, but {branch} is not checked out"),
        )
        .output(said)
        .hint("move what is in the way, and run this again")
    })
}
