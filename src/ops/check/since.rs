//! `check --since`: what a change causes, and what it takes away.

use std::cell::OnceCell;
use std::sync::Arc;

use itertools::Itertools;

use super::CheckRequest;
use super::pass::Pass;
use crate::error::Result;
use crate::files::Files;
use crate::finding::Severity;
use crate::fleet::{Branch, Fleet};
use crate::git::Oid;
use crate::impact::{Affected, Impact};
use crate::ops::FleetRepo;
use crate::ops::trees::{CheckedTree, Target, Trees};
use crate::rules::{self, Checked};

/// The findings of `pass` that have come since the commit `since`.
pub(super) fn caused_since(
    repo: &FleetRepo<'_>,
    request: &CheckRequest,
    trees: &Trees,
    since: Oid,
    pass: Pass<'_>,
) -> Result<Checked> {
    let (earlier, after, build) = (
        Earlier {
            repo,
            request,
            trees,
        },
        pass.fleet,
        request.build,
    );
    let forks = earlier.forks(since)?;
    let (before, with_old_settings) = (earlier.fleet_at(repo, &forks)?, OnceCell::new());
    let versions = before
        .branches
        .iter()
        .zip(&after.branches)
        .skip(trees.others.len());
    let impacts: Vec<_> = versions
        .map(|(old, new)| Impact::between((&before, old), (after, new), build))
        .try_collect()?;
    let affected: Vec<_> = impacts
        .iter()
        .map(|impact| Affected::by_change(impact, build))
        .try_collect()?;
    let changes = impacts.iter().zip(&affected);
    let targets = changes
        .clone()
        .map(|(impact, affected)| rules::CheckedBranch::after(impact, affected, build))
        .collect_vec();
    let mut checked = Pass {
        fleet: after,
        ..pass
    }
    .over(&targets)?;
    if !checked.findings.is_empty() {
        let old_settings = earlier.with_old_settings(&forks);
        let fleet = old_settings
            .map(|repo| earlier.fleet_at(&repo, &forks))
            .transpose()?;
        let fleet = with_old_settings
            .get_or_init(|| fleet)
            .as_ref()
            .unwrap_or(&before);
        let branches = fleet.branches.iter().skip(trees.others.len());
        let graphs = impacts
            .iter()
            .zip(branches)
            .map(|(impact, old)| impact.after.of_version(fleet, old))
            .collect_vec();
        let known = targets
            .iter()
            .zip(&graphs)
            .map(|(target, graph)| target.before(graph, build));
        let known = Pass { fleet, ..pass }.over(&known.collect_vec())?;
        checked.findings = rules::caused_by_change(&known.findings, checked.findings);
        for finding in checked
            .findings
            .iter_mut()
            .filter(|new| new.is_error_if_new)
        {
            finding.severity = Severity::Error;
        }
    }
    for (impact, affected) in changes {
        checked
            .findings
            .extend(rules::check_change(impact, affected)?);
    }
    checked.findings = rules::apply_levels(&after.settings, checked.findings);
    Ok(checked)
}

/// Finds the trees as they were before the change.
struct Earlier<'a> {
    repo: &'a FleetRepo<'a>,
    request: &'a CheckRequest,
    trees: &'a Trees,
}

impl Earlier<'_> {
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
            None => Branch::read(repo.layout(), branch.name.as_deref(), branch.index.clone()),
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
