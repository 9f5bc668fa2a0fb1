//! The first commits of a new fleet.

use crate::error::Result;
use crate::files::{Change, Files};
use crate::fleet::Branch;
use crate::git::{self, NewBranch, Repo};
use crate::index::Index;
use crate::plan::Plan;
use crate::planners;
use crate::repo_url::RepoUrl;
use crate::settings::Settings;

/// The first commits of a fleet: one that all env branches share, and each one's own.
pub struct Foundation {
    pub shared: Plan,
    pub branches: Vec<FirstCommits>,
}

/// What one env branch has beyond the shared commit.
pub struct FirstCommits {
    pub branch: String,
    /// Each with its subject.
    pub plans: Vec<(String, Plan)>,
}

impl Foundation {
    pub fn plan(settings: &Settings, url: Option<&RepoUrl>) -> Result<Self> {
        let empty = Branch::read(&settings.layout, None, Index::new(Files::empty()))?;
        let own = |branch: &str| {
            let projects = planners::init::projects(settings, &empty, branch)?;
            Ok(FirstCommits {
                branch: branch.to_owned(),
                plans: vec![("Add the AppProjects".to_owned(), projects)],
            })
        };
        Ok(Self {
            shared: Plan::joined([
                planners::init::chart(settings, &empty)?,
                planners::init::config(settings, &empty, url)?,
            ])?,
            branches: settings
                .layout
                .envs
                .branches()
                .into_iter()
                .map(own)
                .collect::<Result<_>>()?,
        })
    }

    /// Writes the commits and the branches, checks out the first, and returns them.
    pub fn write(&self, repo: &Repo, subject: Option<&str>) -> Result<Vec<NewBranch>> {
        let committer = git::committer(repo)?;
        let commit = |parent: Option<git::Oid>, changes: &[Change], subject: &str| {
            let attributes = git::attributes_of(repo, parent, changes)?;
            git::commit(
                repo,
                &committer,
                parent.as_slice(),
                changes,
                attributes,
                &format!("{subject}\n"),
            )
        };
        let root = commit(
            None,
            &self.shared.changes,
            subject.unwrap_or("Start the fleet"),
        )?;
        let branch = |first: &FirstCommits| {
            let mut plans = first
                .plans
                .iter()
                .filter(|(_, plan)| !plan.changes.is_empty());
            let tip = plans.try_fold(root, |parent, (subject, plan)| {
                commit(Some(parent), &plan.changes, subject)
            })?;
            Ok(NewBranch {
                name: first.branch.clone(),
                tip,
            })
        };
        let branches = self
            .branches
            .iter()
            .map(branch)
            .collect::<Result<Vec<_>>>()?;
        git::start(repo, &branches)?;
        Ok(branches)
    }
}
