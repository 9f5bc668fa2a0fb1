//! `check --since`: what a change causes, and what it takes away.

use std::sync::Arc;

use itertools::Itertools;

use super::{CheckRequest, Pass};
use crate::error::Result;
use crate::files::Files;
use crate::finding::Finding;
use crate::fleet::{Branch, Fleet, Reach, Version};
use crate::git::Oid;
use crate::ops::FleetRepo;
use crate::ops::trees::{CheckedTree, Target, Trees};
use crate::rules::{self, Checker, Coverage};

pub struct Comparison<'a> {
    pub repo: &'a FleetRepo<'a>,
    pub request: &'a CheckRequest,
    pub trees: &'a Trees,
}

impl Comparison<'_> {
    pub fn caused_since(
        &self,
        since: Oid,
        after: &Fleet,
        pass: Pass<'_>,
    ) -> Result<(Vec<Finding>, Coverage)> {
        let forks = self.forks(since)?;
        let before = self.fleet_at(self.repo, &forks)?;
        let versions = before
            .branches
            .iter()
            .zip(&after.branches)
            .skip(self.trees.others.len());
        let versions = versions
            .map(|(old, new)| {
                (
                    Version {
                        fleet: &before,
                        branch: old,
                    },
                    Version {
                        fleet: after,
                        branch: new,
                    },
                )
            })
            .collect_vec();
        let reaches: Vec<_> = versions
            .iter()
            .map(|(old, new)| Reach::of(*old, *new, pass.build))
            .try_collect()?;
        let pass = Pass {
            reaches: Some(&reaches),
            ..pass
        };

        let (found, coverage) = pass.over(Checker {
            fleet: after,
            earlier: Some(&before),
        })?;
        let mut old = Vec::new();
        if !found.is_empty() {
            let with_old_settings = self
                .with_old_settings(&forks)
                .map(|repo| self.fleet_at(&repo, &forks))
                .transpose()?;
            let fleet = with_old_settings.as_ref().unwrap_or(&before);
            (old, _) = pass.over(Checker {
                fleet,
                earlier: Some(after),
            })?;
        }
        let mut caused = rules::caused_by_change(&old, found);
        for ((old, new), reach) in versions.into_iter().zip(&reaches) {
            caused.extend(rules::check_change(old, new, reach, pass.build)?);
        }
        Ok((rules::apply_levels(&after.settings, caused), coverage))
    }

    /// The change may be to the settings themselves. If the old ones do not load, it is their
    /// repair.
    fn with_old_settings(&self, forks: &[Option<Oid>]) -> Option<FleetRepo<'_>> {
        let is_uncommitted = matches!(self.request.target, Target::WorkTree | Target::Staged);
        if !is_uncommitted || self.repo.context.config.is_some() {
            return None;
        }
        self.repo
            .with_settings_of(Files::of_commit(&self.repo.git, (*forks.first()?)?).ok()?)
            .ok()
    }

    /// Where each checked tree's change began. `None` for the branch of another env than that of
    /// `since`.
    fn forks(&self, since: Oid) -> Result<Vec<Option<Oid>>> {
        let mut own = self.repo.branch_at(None, since)?;
        own.name_by_majority(self.repo.layout());
        let fork = |tree: &CheckedTree| {
            if self.request.target == Target::AllEnvBranches
                && own.name.is_some()
                && own.name != tree.branch.name
            {
                return None;
            }
            Some(tree.fork_from(self.repo, since))
        };
        Ok(self.trees.checked.iter().map(fork).collect())
    }

    /// The branches as they were, read with the settings of `repo`.
    fn fleet_at(&self, repo: &FleetRepo<'_>, forks: &[Option<Oid>]) -> Result<Fleet> {
        let forks = std::iter::repeat_n(&None, self.trees.others.len()).chain(forks);
        let read = |(branch, fork): (&Arc<Branch>, &Option<Oid>)| match fork {
            Some(fork) => repo.branch_at(branch.name.as_deref(), *fork),
            None => Branch::read(repo.layout(), branch.name.as_deref(), branch.files.clone()),
        };
        Ok(repo.fleet(
            self.trees
                .branches()
                .zip(forks)
                .map(read)
                .collect::<Result<_>>()?,
        ))
    }
}
