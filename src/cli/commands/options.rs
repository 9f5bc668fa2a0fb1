//! From the arguments that several commands share to a repository and a cluster.

use crate::cli::{Terminal, args};
use crate::error::Result;
use crate::layout::ClusterId;
use crate::ops::{CommitOptions, Consent, FleetRepo, Network, naming};
use crate::repo_url::RepoUrl;

pub(super) fn commit_options(terminal: &Terminal, commit: &args::Commit) -> Result<CommitOptions> {
    let consent = match (commit.yes, terminal.is_attended()) {
        (true, _) => Consent::Given,
        (false, true) => Consent::Ask,
        (false, false) => Consent::NobodyToAsk,
    };
    let network = match commit {
        args::Commit { pr: true, .. } => Network::PullRequest,
        args::Commit { push: true, .. } => Network::Push,
        args::Commit { fetch: true, .. } => Network::Fetch,
        _ => Network::Offline,
    };
    Ok(CommitOptions {
        dry_run: commit.dry_run,
        consent,
        branch: commit.branch.clone(),
        base: commit.base.clone(),
        message: commit.message.clone(),
        repo_url: commit.repo_url.as_deref().map(RepoUrl::parse).transpose()?,
        no_render: commit.no_render,
        remote: commit.remote.clone(),
        network,
    })
}

pub(super) fn open<'t>(terminal: &'t Terminal, commit: &args::Commit) -> Result<FleetRepo<'t>> {
    FleetRepo::open(terminal.context(), commit_options(terminal, commit)?)
}

pub(super) fn cluster(repo: &FleetRepo<'_>, which: &args::Which) -> Result<ClusterId> {
    naming::existing_cluster(repo, which.env.as_deref(), &which.cluster, which.kind)
}
