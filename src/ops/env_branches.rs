//! Finds the env branches, and says what is amiss with them.

use std::sync::Arc;

use rayon::prelude::*;

use super::{FleetRepo, Network};
use crate::error::{Error, Result};
use crate::fleet::{Branch, Fleet};
use crate::git::{self, Base};
use crate::text;

/// The env branches that this clone has, and the fleet on them.
pub struct EnvBranches {
    pub(super) bases: Vec<Base>,
    pub(super) fleet: Fleet,
}

impl EnvBranches {
    pub(super) fn base(&self, repo: &FleetRepo<'_>, branch: &str) -> Result<&Base> {
        self.bases
            .iter()
            .find(|base| base.branch == branch)
            .ok_or_else(|| missing_base(repo, branch))
    }
}

/// Every env branch that this clone has, as it stands.
pub(super) fn env_branches(repo: &FleetRepo<'_>) -> Result<EnvBranches> {
    env_branches_at(repo, bases(repo)?)
}

/// Like `env_branches`, for a commit on each of `needed`. `--base` takes the place of that
/// branch.
pub(super) fn env_branches_to_change(repo: &FleetRepo<'_>, needed: &[&str]) -> Result<EnvBranches> {
    repo.options.require_one_base(needed)?;
    let mut bases = bases(repo)?;
    for branch in needed {
        if let Some(revision) = &repo.options.base {
            let given = Base {
                branch: (*branch).to_owned(),
                source: revision.clone(),
                commit: git::revision(&repo.git, revision)?,
            };
            for usual in bases.extract_if(.., |base| base.branch == *branch) {
                judge_given_base(repo, &given, &usual)?;
            }
            bases.insert(0, given);
        } else {
            let base = bases.iter().find(|base| base.branch == *branch);
            warn_if_ahead(repo, base.ok_or_else(|| missing_base(repo, branch))?)?;
        }
    }
    let branches = env_branches_at(repo, bases)?;
    if repo.options.network == Network::PullRequest && repo.options.base.is_none() {
        for branch in needed {
            warn_if_behind_upstream(repo, &branches.fleet, branches.base(repo, branch)?)?;
        }
    }
    Ok(branches)
}

pub(super) fn env_branches_at(repo: &FleetRepo<'_>, bases: Vec<Base>) -> Result<EnvBranches> {
    Ok(EnvBranches {
        fleet: repo.fleet(branches(repo, &bases)?),
        bases,
    })
}

pub(super) fn branches(repo: &FleetRepo<'_>, bases: &[Base]) -> Result<Vec<Arc<Branch>>> {
    bases
        .par_iter()
        .map(|base| repo.branch_at(Some(&base.branch), base.commit))
        .collect()
}

pub(super) fn bases(repo: &FleetRepo<'_>) -> Result<Vec<Base>> {
    let found = repo
        .layout()
        .envs
        .branches()
        .into_iter()
        .map(|branch| git::base(&repo.git, repo.remote.as_ref(), branch));
    found.filter_map(Result::transpose).collect()
}

pub(super) fn missing_base(repo: &FleetRepo<'_>, branch: &str) -> Error {
    let envs = repo.layout().envs.iter().filter(|env| env.branch == branch);
    let error = Error::refused(
        "no-base",
        format!(
            "this clone has no branch {branch}, the home of {}",
            text::list(envs.map(|env| &env.name))
        ),
    );
    match &repo.remote {
        Some(remote) => error
            .hint(format!("fetch it: {}", remote.fetch_command(branch)))
            .hint("if it does not exist yet, `incubate init` says how to create it"),
        None => error.hint(
            "`incubate init` says how to create it; \
                 `envs` in .incubate/config.yaml names another",
        ),
    }
}

/// The merge brings along whatever `--base` has beyond the env's branch.
fn judge_given_base(repo: &FleetRepo<'_>, given: &Base, usual: &Base) -> Result<()> {
    let ahead = git::commits(&repo.git, given.commit, Some(usual.commit))?.len();
    if ahead == 0 {
        return Ok(());
    }
    let strangers = |base: &Base| {
        let branch = repo.branch_at(None, base.commit)?;
        Ok::<_, Error>(
            branch
                .clusters
                .iter()
                .find(|cluster| cluster.id.env.branch != base.branch)
                .map(|cluster| cluster.id.clone()),
        )
    };
    if let (Some(id), None) = (strangers(given)?, strangers(usual)?) {
        let message = format!(
            "--base {} has {id}, which the merge would bring into {}",
            given.source, usual.branch
        );
        return Err(Error::refused("wrong-base", message)
            .hint(format!("start from a revision of {}", usual.branch)));
    }
    repo.ui().warn(&format!(
        "{} has {} that {} lacks, which the merge brings along",
        given.source,
        text::count(ahead, "commit"),
        usual.source
    ));
    Ok(())
}

pub(super) fn warn_if_ahead(repo: &FleetRepo<'_>, base: &Base) -> Result<()> {
    let Some(local) =
        git::local_tip(&repo.git, &base.branch)?.filter(|local| *local != base.commit)
    else {
        return Ok(());
    };
    if let ahead @ 1.. = git::commits(&repo.git, local, Some(base.commit))?.len() {
        repo.ui().warn(&format!(
            "your {} has {} that {} lacks; this reads {2}",
            base.branch,
            text::count(ahead, "commit"),
            base.source
        ));
    }
    Ok(())
}

/// A fork's env branch often lags behind the one that the pull request goes to.
fn warn_if_behind_upstream(repo: &FleetRepo<'_>, fleet: &Fleet, base: &Base) -> Result<()> {
    let upstream = repo.upstream(fleet);
    let Some((remote, tip)) = upstream.zip(git::remote_tip(&repo.git, upstream, &base.branch)?)
    else {
        return Ok(());
    };
    if let behind @ 1.. = git::commits(&repo.git, tip, Some(base.commit))?.len() {
        let (theirs, commits) = (
            format!("{}/{}", remote.name, base.branch),
            text::count(behind, "commit"),
        );
        repo.ui().warn(&format!(
            "{theirs} has {commits} that {} lacks; --base {theirs} starts from there",
            base.source
        ));
    }
    Ok(())
}

/// Says which env branches could not be read, and how to get them.
pub(super) fn warn_of_missing<'b>(repo: &FleetRepo<'_>, read: impl Iterator<Item = &'b str>) {
    let read: Vec<_> = read.collect();
    for branch in repo
        .layout()
        .envs
        .branches()
        .into_iter()
        .filter(|branch| !read.contains(branch))
    {
        let fetch = repo
            .remote
            .as_ref()
            .map(|remote| format!("; to fetch it: {}", remote.fetch_command(branch)));
        repo.ui().warn(&format!(
            "{branch} was not read, since this clone does not have it{}",
            fetch.unwrap_or_default()
        ));
    }
}
