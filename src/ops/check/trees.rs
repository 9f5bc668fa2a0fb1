//! Which trees `check` reads.

use std::sync::Arc;

use super::{CheckRequest, Target};
use crate::error::Result;
use crate::files::Files;
use crate::fleet::Branch;
use crate::git::{Oid, Remote};
use crate::ops::FleetRepo;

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

impl Trees {
    /// `staged` is the index, where that is the target.
    pub fn read(
        repo: &FleetRepo<'_>,
        request: &CheckRequest,
        staged: Option<Files>,
    ) -> Result<Self> {
        let (revision, uncommitted) = match &request.target {
            Target::AllEnvBranches => return Self::of_all_envs(repo),
            Target::Revision(revision) => (revision.as_str(), None),
            Target::Staged => ("HEAD", staged),
            Target::WorkTree => ("HEAD", repo.work_tree()?),
        };
        let (files, commit) = match uncommitted {
            Some(files) => (files, repo.git.revision(revision).ok()),
            None => {
                if request.target == Target::WorkTree {
                    repo.ui().aside(
                        "Reading HEAD, since a bare or sparse clone has no whole work tree.",
                    );
                }
                let commit = repo.git.revision(revision)?;
                (Files::of_commit(&repo.git, commit)?, Some(commit))
            }
        };

        let own_name = if revision == "HEAD" {
            repo.git.head_branch()
        } else {
            Some(revision.to_owned())
        };
        let name = own_name
            .iter()
            .chain(&request.since)
            .find_map(|name| env_branch_called(repo, name));
        let mut branch = Branch::read(repo.layout(), name, files)?;
        if name.is_none() {
            branch.name_by_majority(repo.layout());
        }
        let mut bases = repo.bases()?;
        if repo.remote.is_some()
            && (repo.settings.team.is_some() || repo.layout().is_used_in(&branch.files))
        {
            repo.warn_of_missing(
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
            others: repo.branches(&bases)?,
        })
    }

    fn of_all_envs(repo: &FleetRepo<'_>) -> Result<Self> {
        let bases = repo.bases()?;
        if bases.is_empty() {
            return Err(repo.missing_base(&repo.layout().envs[0].branch));
        }
        repo.warn_of_missing(bases.iter().map(|base| &*base.branch));
        bases.iter().try_for_each(|base| repo.warn_if_ahead(base))?;
        let branches = repo.branches(&bases)?.into_iter().zip(&bases);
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
