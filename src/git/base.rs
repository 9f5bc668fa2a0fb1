//! Finds branches and revisions.

use std::collections::BTreeSet;

use git2::{BranchType, ErrorCode, Oid};

use super::{Remote, Repo, history};
use crate::error::{Error, Result};
use crate::text;

/// The commit that stands for an env branch.
#[derive(Clone, Debug)]
pub struct Base {
    /// The env branch, which a review branch is merged into.
    pub branch: String,
    /// Where the commit was found: `origin/develop`, `develop`, or the revision that the user gave.
    pub source: String,
    pub commit: Oid,
}

fn tip(repo: &Repo, reference: &str) -> Result<Option<Oid>> {
    repo.with(|repo| match repo.refname_to_id(reference) {
        Ok(commit) => Ok(Some(commit)),
        Err(cause) if matches!(cause.code(), ErrorCode::NotFound | ErrorCode::InvalidSpec) => {
            Ok(None)
        }
        Err(cause) => Err(cause.into()),
    })
}

pub fn local_tip(repo: &Repo, branch: &str) -> Result<Option<Oid>> {
    tip(repo, &format!("refs/heads/{branch}"))
}

pub fn remote_tip(repo: &Repo, remote: Option<&Remote>, branch: &str) -> Result<Option<Oid>> {
    remote.map_or(Ok(None), |remote| tip(repo, &remote.tracking_ref(branch)))
}

/// A review branch as the reviewers see it, unless the local one only adds to that.
pub fn review_tip(repo: &Repo, remote: Option<&Remote>, branch: &str) -> Result<Option<Oid>> {
    Ok(
        match (local_tip(repo, branch)?, remote_tip(repo, remote, branch)?) {
            (Some(local), Some(pushed))
                if history::merge_base(repo, local, pushed) == Some(pushed) =>
            {
                Some(local)
            }
            (local, pushed) => pushed.or(local),
        },
    )
}

/// The remote-tracking branch, else the local one.
pub fn base(repo: &Repo, remote: Option<&Remote>, branch: &str) -> Result<Option<Base>> {
    let base = |source, commit| Base {
        branch: branch.to_owned(),
        source,
        commit,
    };
    Ok(match remote.zip(remote_tip(repo, remote, branch)?) {
        Some((remote, commit)) => Some(base(format!("{}/{branch}", remote.name), commit)),
        None => local_tip(repo, branch)?.map(|commit| base(branch.to_owned(), commit)),
    })
}

/// The names of the local and remote branches that start with `prefix`.
pub fn branch_names(
    repo: &Repo,
    remote: Option<&Remote>,
    prefix: &str,
) -> Result<BTreeSet<String>> {
    repo.with(|repo| {
        let mut found = BTreeSet::new();
        for root in remote
            .map(|remote| remote.tracking_ref(""))
            .into_iter()
            .chain(["refs/heads/".to_owned()])
        {
            for reference in repo.references_glob(&format!("{root}{prefix}*"))? {
                found.insert(
                    String::from_utf8_lossy(&reference?.name_bytes()[root.len()..]).into_owned(),
                );
            }
        }
        Ok(found)
    })
}

/// Those branches, each with its `review_tip`.
pub fn branches_starting(
    repo: &Repo,
    remote: Option<&Remote>,
    prefix: &str,
) -> Result<Vec<(String, Oid)>> {
    let names = branch_names(repo, remote, prefix)?;
    let with_tip = |name: String| Ok(review_tip(repo, remote, &name)?.map(|tip| (name, tip)));
    names
        .into_iter()
        .map(with_tip)
        .filter_map(Result::transpose)
        .collect()
}

pub fn revision(repo: &Repo, revision: &str) -> Result<Oid> {
    repo.with(|repo| Ok(repo.revparse_single(revision)?.peel_to_commit()?.id()))
        .map_err(|_| {
            let branch = revision.strip_prefix("origin/").unwrap_or(revision);
            let fetch = text::shell([
                "git",
                "fetch",
                "origin",
                &format!("{branch}:refs/remotes/origin/{branch}"),
            ]);
            Error::usage(
                "unknown-revision",
                format!("`{revision}` is no commit of this repository"),
            )
            .hint(if super::is_branch_name(branch) {
                format!(
                    "if it is a branch that this clone lacks, \
                     run `{fetch}` and use origin/{branch}"
                )
            } else {
                "give a branch, a tag or a commit".to_owned()
            })
        })
}

/// The branch that HEAD is on, even if it has no commit yet.
pub fn head_branch(repo: &Repo) -> Option<String> {
    symbolic_target(repo, "HEAD", "refs/heads/")
}

pub fn default_branch(repo: &Repo, remote: &Remote) -> Option<String> {
    symbolic_target(repo, &remote.tracking_ref("HEAD"), &remote.tracking_ref(""))
}

fn symbolic_target(repo: &Repo, reference: &str, prefix: &str) -> Option<String> {
    let target = repo.with(|repo| {
        Ok(repo
            .find_reference(reference)?
            .symbolic_target()?
            .map(str::to_owned))
    });
    target.ok()??.strip_prefix(prefix).map(str::to_owned)
}

/// The branch that the remote, or a bare repository, calls its default; else git's usual ones.
pub fn default_base(repo: &Repo, remote: Option<&Remote>) -> Result<Option<Base>> {
    let of_remote = remote.and_then(|remote| default_branch(repo, remote));
    let of_bare = if repo.work_tree().is_none() {
        head_branch(repo)
    } else {
        None
    };
    let candidates = of_remote
        .into_iter()
        .chain(of_bare)
        .chain(["main", "master"].map(str::to_owned));
    candidates
        .filter_map(|branch| base(repo, remote, &branch).transpose())
        .next()
        .transpose()
}

pub fn has_commits(repo: &Repo) -> Result<bool> {
    repo.with(|repo| Ok(repo.references()?.next().is_some()))
}

/// A local branch that stops `branch` from existing, as `a` does `a/b`, or `a/b` does `a`.
pub fn branch_in_the_way(repo: &Repo, branch: &str) -> Result<Option<String>> {
    repo.with(|repo| {
        for other in repo.branches(Some(BranchType::Local))? {
            let other = String::from_utf8_lossy(other?.0.name_bytes()?).into_owned();
            if other != branch
                && (crate::path::is_under(&other, branch) || crate::path::is_under(branch, &other))
            {
                return Ok(Some(other));
            }
        }
        Ok(None)
    })
}
