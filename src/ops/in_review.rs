//! The fleet as an onboarding in review knows it, beside the fleet of today.

use super::{EnvBranches, FleetRepo, env_branches};
use crate::copy::FleetCache;
use crate::error::Result;
use crate::git::{self, Base, Oid};
use crate::planners;
use crate::request::Request;
use crate::review::{ReviewBranch, sources, staleness};

pub(super) struct InReview<'r> {
    repo: &'r FleetRepo<'r>,
    today: &'r EnvBranches,
    base: &'r Base,
    tip: Oid,
    /// The newest commit of the base that the branch has.
    pub fork: Oid,
    at_fork: Vec<Base>,
    as_read: Vec<Base>,
}

impl<'r> InReview<'r> {
    pub fn of(
        repo: &'r FleetRepo<'r>,
        today: &'r EnvBranches,
        base: &'r Base,
        found: &ReviewBranch,
    ) -> Self {
        let fork = git::merge_base(&repo.git, found.tip, base.commit).unwrap_or(base.commit);
        let mut at_fork = today.bases.clone();
        at_fork
            .iter_mut()
            .filter(|other| other.branch == base.branch)
            .for_each(|own| own.commit = fork);
        let as_read = at_fork
            .iter()
            .map(|base| sources::as_read_by(&repo.git, &found.commit, base.clone()))
            .collect();
        Self {
            repo,
            today,
            base,
            tip: found.tip,
            fork,
            at_fork,
            as_read,
        }
    }

    /// What the branch's changes are laid on.
    pub fn at_fork(&self) -> Result<EnvBranches> {
        env_branches::env_branches_at(self.repo, self.at_fork.clone())
    }

    /// What its recorded answers were planned on.
    pub fn as_read(&self) -> Result<EnvBranches> {
        env_branches::env_branches_at(self.repo, self.as_read.clone())
    }

    /// The warning, if `request` gives other files today than it did for `branch`.
    pub fn warning(&self, branch: &str, request: &Request) -> Option<String> {
        let (repo, mut pairs) = (self.repo, self.as_read.iter().zip(&self.today.bases));
        if pairs.all(|(read, today)| read.commit == today.commit) {
            return None;
        }
        let request = request.lenient();
        let plan = |branches: &EnvBranches| {
            planners::add::plan(
                &FleetCache::new(&branches.fleet, repo.options.build()),
                &request,
            )
        };
        let was = plan(&self.as_read().ok()?).ok()?;
        let cause = staleness::cause(&repo.history(self.base), self.tip, &was, &plan(self.today))?;
        let refresh = repo.adding_command(&request.id).with(["--refresh"]);
        Some(format!(
            "{branch} is out of date: {cause}. Before the merge, run: {refresh}"
        ))
    }
}
