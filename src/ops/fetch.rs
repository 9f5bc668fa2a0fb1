//! Brings the branches that a change depends on up to date.

use super::{FleetRepo, Network, env_branches};
use crate::error::Result;
use crate::git::{self, Depth};

/// If the options allow it: the `needed` env branches, the others if they exist, and review
/// branches by their start.
pub(super) fn fetch(
    repo: &FleetRepo<'_>,
    needed: &[&str],
    review_branches: &[String],
) -> Result<()> {
    let Some(remote) = &repo.remote else {
        return Ok(());
    };
    if repo.options.network == Network::Offline {
        return Ok(());
    }
    let env_branches = repo.layout().envs.branches().into_iter().map(str::to_owned);
    let (required, mut optional): (Vec<_>, Vec<_>) =
        env_branches.partition(|branch| needed.contains(&branch.as_str()));
    let review_branches = review_branches.iter().chain(&repo.options.branch);
    optional.extend(review_branches.clone().cloned());

    git::fetch(&repo.git, remote, &required, &optional, Depth::AsBefore)?;
    if repo.git.is_shallow() && has_unrelated(repo, review_branches)? {
        git::fetch(&repo.git, remote, &required, &optional, Depth::Whole)?;
    }
    Ok(())
}

/// Whether a review branch may start before this shallow clone does, so that only more history
/// tells if it was merged.
fn has_unrelated<'p>(
    repo: &FleetRepo<'_>,
    prefixes: impl Iterator<Item = &'p String>,
) -> Result<bool> {
    let bases = env_branches::bases(repo)?;
    for prefix in prefixes {
        for (_, tip) in git::branches_starting(&repo.git, repo.remote.as_ref(), prefix)? {
            let forks: Vec<_> = bases
                .iter()
                .map(|base| (git::merge_base(&repo.git, tip, base.commit), base.commit))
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
