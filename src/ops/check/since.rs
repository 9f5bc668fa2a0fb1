//! `check --since`: what a change causes, and what it takes away.

use std::collections::HashSet;
use std::sync::Arc;

use super::trees::{CheckedTree, Trees};
use super::{CheckRequest, Target, findings_of};
use crate::error::Result;
use crate::files::Files;
use crate::finding::Finding;
use crate::fleet::{Branch, Cluster, Fleet, Helm};
use crate::git::Oid;
use crate::ops::FleetRepo;
use crate::rules::{self, Version};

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
        found: Vec<Finding>,
    ) -> Result<Vec<Finding>> {
        let forks = self.forks(since)?;
        let before = self.fleet_at(self.repo, &forks)?;
        let old = if found.is_empty() {
            Vec::new()
        } else {
            self.old_findings(&before, &forks, &found)?
        };
        let mut caused = rules::caused_by_change(&old, found);
        for (old, new) in before
            .branches
            .iter()
            .zip(&after.branches)
            .skip(self.trees.others.len())
        {
            let (old, new) = (
                Version {
                    fleet: &before,
                    branch: old,
                },
                Version {
                    fleet: after,
                    branch: new,
                },
            );
            caused.extend(rules::check_change(old, new, self.request.helm)?);
        }
        Ok(rules::apply_levels(&after.settings, caused))
    }

    /// What was wrong before the change. Helm renders only the clusters that are in `found`.
    fn old_findings(
        &self,
        before: &Fleet,
        forks: &[Option<Oid>],
        found: &[Finding],
    ) -> Result<Vec<Finding>> {
        let with_old_settings = self
            .with_old_settings(forks)
            .map(|repo| self.fleet_at(&repo, forks))
            .transpose()?;
        let faulty: HashSet<_> = found.iter().map(|finding| &finding.place.path).collect();
        let helm = |cluster: &Cluster<'_>| {
            if faulty.contains(&cluster.paths.values) {
                self.request.helm
            } else {
                Helm::Skip
            }
        };
        findings_of(
            self.repo.ui(),
            with_old_settings.as_ref().unwrap_or(before),
            self.trees,
            helm,
            &|| (),
        )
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

    /// Where each checked tree's change began: what `since` has gained later is nothing that the
    /// change removed. `None` for the branch of another env than that of `since`.
    fn forks(&self, since: Oid) -> Result<Vec<Option<Oid>>> {
        let git = &self.repo.git;
        let mut own = self.repo.branch_at(None, since)?;
        own.name_by_majority(self.repo.layout());
        let fork = |tree: &CheckedTree| {
            if self.request.target == Target::AllEnvBranches
                && own.name.is_some()
                && own.name != tree.branch.name
            {
                return None;
            }
            let fork = tree.commit.and_then(|commit| git.merge_base(commit, since));
            // A shallow clone hides the parents of a forge's trial merge into `since`.
            let is_trial_merge = || {
                tree.commit
                    .is_some_and(|commit| git.names_parent(commit, since))
            };
            if fork.is_none() && !is_trial_merge() {
                self.repo.ui().warn(
                    "this clone does not reach back to where the change began, \
                     so what --since has gained counts as removed",
                );
            }
            fork.or(Some(since))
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
