//! Writes a commit and its branch. HEAD, the index and the work tree are not involved.

use std::time::Duration;

use git2::{ErrorCode, Oid};

use super::{Change, ChangeAttributes, Repo, base, trees};
use crate::error::{Error, Result};
use crate::interrupt;

/// Proof that git has an identity to commit with.
pub struct Committer {
    signs: bool,
}

#[derive(PartialEq, Eq)]
pub enum Created {
    Yes,
    /// Another process made or moved a branch of that name first.
    Taken,
}

pub fn committer(repo: &Repo) -> Result<Committer> {
    let is_set = |key| {
        repo.config
            .get(key)
            .is_some_and(|value| value.contains(char::is_alphanumeric))
    };
    if !(is_set("user.name") && is_set("user.email")) {
        require_identity(repo)?;
    }
    Ok(Committer {
        signs: repo.config.is_on("commit.gpgsign"),
    })
}

/// Fails if git has no author or no committer. It asks git itself, because git can also take a name
/// and an email address from the environment or the machine, where the configuration has none.
fn require_identity(repo: &Repo) -> Result<()> {
    let ask = |arguments: &[&str]| repo.git(arguments, None);
    let (author, committer) = rayon::join(
        || ask(&["var", "GIT_AUTHOR_IDENT"]),
        || ask(&["var", "GIT_COMMITTER_IDENT"]),
    );
    author?.and(committer?).map_err(|said| {
        let cause = said
            .lines()
            .last()
            .unwrap_or_default()
            .trim_start_matches("fatal: ");
        Error::system(
            "no-identity",
            format!("git does not know who commits here: {cause}"),
        )
        .hint("git config --global user.name 'Your Name'")
        .hint("git config --global user.email you@example.com")
    })?;
    Ok(())
}

/// The commit is on no branch yet, so a failure after this leaves nothing that anyone sees. Its tree is
/// that of the last of `parents`, with `changes`.
pub fn commit(
    repo: &Repo,
    committer: &Committer,
    parents: &[Oid],
    changes: &[Change],
    attributes: ChangeAttributes,
    message: &str,
) -> Result<Oid> {
    let _whole = interrupt::hold();
    let tree = trees::write_tree(repo, parents, changes, attributes)?.to_string();
    let parents: Vec<_> = parents.iter().map(Oid::to_string).collect();
    let mut arguments = vec!["commit-tree", &tree];
    arguments.extend(parents.iter().flat_map(|parent| ["-p", parent]));
    arguments.extend(committer.signs.then_some("-S"));
    let commit = repo.git(&arguments, Some(message))?.map_err(|said| {
        let (code, hint) = if committer.signs {
            (
                "signing-failed",
                "commit.gpgsign is on: check that `git commit` can sign here",
            )
        } else {
            (
                "git",
                "check the free space and the permissions of the repository",
            )
        };
        Error::system(
            code,
            "git could not make the commit, so nothing was committed",
        )
        .output(said)
        .hint(hint)
    })?;
    Ok(Oid::from_str(commit.trim())?)
}

/// The work tree in which `branch` is checked out, if it is in any.
pub fn checked_out_in(repo: &Repo, branch: &str) -> Result<Option<String>> {
    let listed = repo.git(
        &[
            "for-each-ref",
            "--format=%(worktreepath)",
            &format!("refs/heads/{branch}"),
        ],
        None,
    )?;
    let folder = listed
        .map_err(|said| Error::system("git", "git could not list its work trees").output(said))?;
    Ok(Some(folder.trim().to_owned()).filter(|folder| {
        !folder.is_empty()
            && (repo.work_tree().is_some() || base::head_branch(repo).as_deref() != Some(branch))
    }))
}

/// Never moves a branch that exists.
pub fn create_branch(repo: &Repo, branch: &str, commit: Oid) -> Result<Created> {
    advance_branch(repo, branch, None, commit)
}

/// Moves `branch` only if it is still at `from`, and never removes a lock.
pub fn advance_branch(
    repo: &Repo,
    branch: &str,
    from: Option<Oid>,
    commit: Oid,
) -> Result<Created> {
    const LOCK_TRIES: u32 = 20;
    let reference = format!("refs/heads/{branch}");
    let _whole = interrupt::hold();
    repo.with(|repo| {
        for _ in 0..LOCK_TRIES {
            // Only the expected old value is checked under the lock; `force = false` alone
            // races.
            match repo.reference_matching(
                &reference,
                commit,
                from.is_some(),
                from.unwrap_or(Oid::ZERO_SHA1),
                if from.is_some() {
                    "incubate: amended"
                } else {
                    "incubate: created"
                },
            ) {
                Ok(_) => return Ok(Created::Yes),
                Err(cause) => match cause.code() {
                    ErrorCode::Exists | ErrorCode::Modified => return Ok(Created::Taken),
                    ErrorCode::Locked => std::thread::sleep(Duration::from_millis(25)),
                    _ => return Err(cause.into()),
                },
            }
        }
        let reftable = repo.commondir().join("reftable/tables.list.lock");
        let lock = if reftable.exists() {
            reftable
        } else {
            repo.commondir().join(format!("{reference}.lock"))
        };
        Err(Error::system(
            "locked",
            format!("the branch {branch} is locked by {}", lock.display()),
        )
        .hint("if no other git or incubate is running, delete that file and run this again"))
    })
}
