//! Finds the env branches, and says what is amiss with them.

use std::sync::Arc;

use rayon::prelude::*;

use super::{FleetRepo, Network};
use crate::error::{Error, Result};
use crate::fleet::{Branch, Fleet};
use crate::git::Base;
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
            .ok_or_else(|| repo.missing_base(branch))
    }
}

impl FleetRepo<'_> {
    /// Every env branch that this clone has, as it stands.
    pub(super) fn env_branches(&self) -> Result<EnvBranches> {
        self.env_branches_at(self.bases()?)
    }

    /// Like `env_branches`, for a commit on each of `needed`. `--base` takes the place of that
    /// branch.
    pub(super) fn env_branches_to_change(&self, needed: &[&str]) -> Result<EnvBranches> {
        self.options.require_one_base(needed)?;
        let mut bases = self.bases()?;
        for branch in needed {
            if let Some(revision) = &self.options.base {
                let given = Base {
                    branch: (*branch).to_owned(),
                    source: revision.clone(),
                    commit: self.git.revision(revision)?,
                };
                for usual in bases.extract_if(.., |base| base.branch == *branch) {
                    self.judge_given_base(&given, &usual)?;
                }
                bases.insert(0, given);
            } else {
                let base = bases.iter().find(|base| base.branch == *branch);
                self.warn_if_ahead(base.ok_or_else(|| self.missing_base(branch))?)?;
            }
        }
        let branches = self.env_branches_at(bases)?;
        if self.options.network == Network::PullRequest && self.options.base.is_none() {
            for branch in needed {
                self.warn_if_behind_upstream(&branches.fleet, branches.base(self, branch)?)?;
            }
        }
        Ok(branches)
    }

    pub(super) fn env_branches_at(&self, bases: Vec<Base>) -> Result<EnvBranches> {
        Ok(EnvBranches {
            fleet: self.fleet(self.branches(&bases)?),
            bases,
        })
    }

    pub(super) fn branches(&self, bases: &[Base]) -> Result<Vec<Arc<Branch>>> {
        bases
            .par_iter()
            .map(|base| self.branch_at(Some(&base.branch), base.commit))
            .collect()
    }

    pub(super) fn bases(&self) -> Result<Vec<Base>> {
        let found = self
            .layout()
            .envs
            .branches()
            .into_iter()
            .map(|branch| self.git.base(self.remote.as_ref(), branch));
        found.filter_map(Result::transpose).collect()
    }

    pub(super) fn missing_base(&self, branch: &str) -> Error {
        let envs = self.layout().envs.iter().filter(|env| env.branch == branch);
        let error = Error::refused(
            "no-base",
            format!(
                "this clone has no branch {branch}, the home of {}",
                text::list(envs.map(|env| &env.name))
            ),
        );
        match &self.remote {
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
    fn judge_given_base(&self, given: &Base, usual: &Base) -> Result<()> {
        let ahead = self.git.commits(given.commit, Some(usual.commit))?.len();
        if ahead == 0 {
            return Ok(());
        }
        let strangers = |base: &Base| {
            let branch = self.branch_at(None, base.commit)?;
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
        self.ui().warn(&format!(
            "{} has {} that {} lacks, which the merge brings along",
            given.source,
            text::count(ahead, "commit"),
            usual.source
        ));
        Ok(())
    }

    pub(super) fn warn_if_ahead(&self, base: &Base) -> Result<()> {
        let Some(local) = self
            .git
            .local_tip(&base.branch)?
            .filter(|local| *local != base.commit)
        else {
            return Ok(());
        };
        if let ahead @ 1.. = self.git.commits(local, Some(base.commit))?.len() {
            self.ui().warn(&format!(
                "your {} has {} that {} lacks; this reads {2}",
                base.branch,
                text::count(ahead, "commit"),
                base.source
            ));
        }
        Ok(())
    }

    /// A fork's env branch often lags behind the one that the pull request goes to.
    fn warn_if_behind_upstream(&self, fleet: &Fleet, base: &Base) -> Result<()> {
        let upstream = self.upstream(fleet);
        let Some((remote, tip)) = upstream.zip(self.git.remote_tip(upstream, &base.branch)?) else {
            return Ok(());
        };
        if let behind @ 1.. = self.git.commits(tip, Some(base.commit))?.len() {
            let (theirs, commits) = (
                format!("{}/{}", remote.name, base.branch),
                text::count(behind, "commit"),
            );
            self.ui().warn(&format!(
                "{theirs} has {commits} that {} lacks; --base {theirs} starts from there",
                base.source
            ));
        }
        Ok(())
    }

    /// Says which env branches could not be read, and how to get them.
    pub(super) fn warn_of_missing<'b>(&self, read: impl Iterator<Item = &'b str>) {
        let read: Vec<_> = read.collect();
        for branch in self
            .layout()
            .envs
            .branches()
            .into_iter()
            .filter(|branch| !read.contains(branch))
        {
            let fetch = self
                .remote
                .as_ref()
                .map(|remote| format!("; to fetch it: {}", remote.fetch_command(branch)));
            self.ui().warn(&format!(
                "{branch} was not read, since this clone does not have it{}",
                fetch.unwrap_or_default()
            ));
        }
    }
}
