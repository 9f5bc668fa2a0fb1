//! Brings the branches that a change depends on up to date.

use super::{FleetRepo, Network};
use crate::error::Result;
use crate::git::Depth;

impl FleetRepo<'_> {
    /// If the options allow it: the `needed` env branches, the others if they exist, and review
    /// branches by their start.
    pub(super) fn fetch(&self, needed: &[&str], review_branches: &[String]) -> Result<()> {
        let Some(remote) = &self.remote else {
            return Ok(());
        };
        if self.options.network == Network::Offline {
            return Ok(());
        }
        let env_branches = self.layout().envs.branches().into_iter().map(str::to_owned);
        let (required, mut optional): (Vec<_>, Vec<_>) =
            env_branches.partition(|branch| needed.contains(&branch.as_str()));
        let review_branches = review_branches.iter().chain(&self.options.branch);
        optional.extend(review_branches.clone().cloned());

        self.git
            .fetch(remote, &required, &optional, Depth::AsBefore)?;
        if self.git.is_shallow() && self.has_unrelated(review_branches)? {
            self.git.fetch(remote, &required, &optional, Depth::Whole)?;
        }
        Ok(())
    }

    /// Whether a review branch may start before this shallow clone does, so that only more history
    /// tells if it was merged.
    fn has_unrelated<'p>(&self, prefixes: impl Iterator<Item = &'p String>) -> Result<bool> {
        let bases = self.bases()?;
        for prefix in prefixes {
            for (_, tip) in self.git.branches_starting(self.remote.as_ref(), prefix)? {
                let forks: Vec<_> = bases
                    .iter()
                    .map(|base| (self.git.merge_base(tip, base.commit), base.commit))
                    .collect();
                if forks.iter().all(|(fork, base)| *fork != Some(*base))
                    && forks.iter().any(|(fork, _)| fork.is_none())
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
