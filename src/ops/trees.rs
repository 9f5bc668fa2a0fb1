//! Which trees `check` and `diff` read.

use std::sync::Arc;

use super::env_branches;
use crate::error::Result;
use crate::files::Files;
use crate::fleet::Branch;
use crate::git::{self, Oid, Remote};
use crate::layout;
use crate::ops::FleetRepo;

#[derive(PartialEq, Eq)]
pub enum Target {
    WorkTree,
    Staged,
    Revision(String),
    AllEnvBranches,
}

pub struct Trees {
    pub checked: Vec<CheckedTree>,
    /// The other env branches, which are read only to compare names with.
    pub others: Vec<Arc<Branch>>,
}

pub struct CheckedTree {
    pub branch: Arc<Branch>,
    /// The commit that it is, or that it grew from.
    pub commit: Option<Oid>,
}

impl CheckedTree {
    /// `revision`, or the work tree. `since` may tell which env branch it stands for.
    pub fn read(repo: &FleetRepo<'_>, revision: Option<&str>, since: Option<&str>) -> Result<Self> {
        if let Some(revision) = revision {
            return Self::of(repo, revision, None, since);
        }
        let work_tree = repo.work_tree()?;
        if work_tree.is_none() {
            repo.ui()
                .aside("Reading HEAD, since a bare or sparse clone has no whole work tree.");
        }
        Self::of(repo, "HEAD", work_tree, since)
    }

    fn of(
        repo: &FleetRepo<'_>,
        revision: &str,
        uncommitted: Option<Files>,
        since: Option<&str>,
    ) -> Result<Self> {
        let (index, commit) = match uncommitted {
            Some(files) => (
                repo.commits.uncommitted(files),
                git::revision(&repo.git, revision).ok(),
            ),
            None => {
                let commit = git::revision(&repo.git, revision)?;
                (repo.commits.at(commit)?, Some(commit))
            }
        };
        let own_name = if revision == "HEAD" {
            git::head_branch(&repo.git)
        } else {
            Some(revision.to_owned())
        };
        let name = own_name
            .as_deref()
            .into_iter()
            .chain(since)
            .find_map(|name| env_branch_called(repo, name));
        let mut branch = Branch::read(repo.layout(), name, index)?;
        if name.is_none() {
            branch.name_by_majority(repo.layout());
        }
        Ok(Self { branch, commit })
    }

    /// Where its change began: what `since` has gained later is nothing that the change removed.
    pub fn fork_from(&self, repo: &FleetRepo<'_>, since: Oid) -> Oid {
        let fork = self
            .commit
            .and_then(|commit| git::merge_base(&repo.git, commit, since));
        // A shallow clone hides the parents of a forge's trial merge into `since`.
        let is_trial_merge = || {
            self.commit
                .is_some_and(|commit| git::names_parent(&repo.git, commit, since))
        };
        if fork.is_none() && !is_trial_merge() {
            repo.ui().warn(
                "this clone does not reach back to where the change began, \
                 so what --since has gained counts as removed",
            );
        }
        fork.unwrap_or(since)
    }
}

impl Trees {
    /// `uncommitted` is the index where that is the target, and may stand in for the work tree.
    pub fn read(
        repo: &FleetRepo<'_>,
        target: &Target,
        since: Option<&str>,
        uncommitted: Option<Files>,
    ) -> Result<Self> {
        let CheckedTree { branch, commit } = match target {
            Target::AllEnvBranches => return Self::of_all_envs(repo),
            Target::Revision(revision) => CheckedTree::read(repo, Some(revision), since)?,
            Target::WorkTree if uncommitted.is_none() => CheckedTree::read(repo, None, since)?,
            Target::WorkTree | Target::Staged => CheckedTree::of(repo, "HEAD", uncommitted, since)?,
        };
        let mut bases = env_branches::bases(repo)?;
        if repo.remote.is_some()
            && (repo.settings.team.is_some() || layout::is_used_in(repo.layout(), &branch.index))
        {
            env_branches::warn_of_missing(
                repo,
                bases
                    .iter()
                    .map(|base| &*base.branch)
                    .chain(branch.name.as_deref()),
            );
        }
        bases.retain(|base| {
            branch
                .name
                .as_ref()
                .is_some_and(|name| *name != base.branch)
        });
        Ok(Self {
            checked: vec![CheckedTree { branch, commit }],
            others: env_branches::branches(repo, &bases)?,
        })
    }

    fn of_all_envs(repo: &FleetRepo<'_>) -> Result<Self> {
        let bases = env_branches::bases(repo)?;
        if bases.is_empty() {
            return Err(env_branches::missing_base(
                repo,
                &repo.layout().envs[0].branch,
            ));
        }
        env_branches::warn_of_missing(repo, bases.iter().map(|base| &*base.branch));
        bases
            .iter()
            .try_for_each(|base| env_branches::warn_if_ahead(repo, base))?;
        let branches = env_branches::branches(repo, &bases)?
            .into_iter()
            .zip(&bases);
        let checked = branches.map(|(branch, base)| CheckedTree {
            branch,
            commit: Some(base.commit),
        });
        Ok(Self {
            checked: checked.collect(),
            others: Vec::new(),
        })
    }

    /// The checked ones come last, since a collision is reported on the later cluster.
    pub fn branches(&self) -> impl Iterator<Item = &Arc<Branch>> {
        self.others
            .iter()
            .chain(self.checked.iter().map(|tree| &tree.branch))
    }
}

/// The env branch that `name` stands for, here or on the remote.
fn env_branch_called<'r>(repo: &'r FleetRepo<'_>, name: &str) -> Option<&'r str> {
    let on_remote = |remote: &Remote| {
        name.trim_start_matches("refs/remotes/")
            .strip_prefix(&format!("{}/", remote.name))
    };
    let short = repo
        .remote
        .as_ref()
        .and_then(on_remote)
        .unwrap_or(name.trim_start_matches("refs/heads/"));
    repo.layout()
        .envs
        .branches()
        .into_iter()
        .find(|branch| *branch == short)
}
