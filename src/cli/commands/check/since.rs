//! `check --since`: what a change causes, and what it takes away.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Target, findings_of};
use crate::cli::args::Check;
use crate::cli::session::Session;
use crate::cli::ui::Ui;
use crate::error::Result;
use crate::files::Files;
use crate::finding::Finding;
use crate::fleet::{Branch, Cluster, Fleet, Helm};
use crate::git::Oid;
use crate::rules::{self, Version};

pub struct Comparison<'a> {
    pub ui: &'a Ui,
    pub session: &'a Session,
    pub check: &'a Check,
    pub targets: &'a [Target],
    pub context: &'a [Arc<Branch>],
}

impl Comparison<'_> {
    pub fn caused_since(&self, since: Oid, after: &Fleet, found: Vec<Finding>) -> Result<Vec<Finding>> {
        let Self { session, check, .. } = *self;
        let forks = self.forks(since)?;
        let before = self.fleet_at(session, &forks)?;

        let old = if found.is_empty() { Vec::new() } else { self.old_findings(&before, &forks, &found)? };
        let mut caused = rules::caused_by_change(&old, found);
        for (old, new) in before.branches.iter().zip(&after.branches).skip(self.context.len()) {
            let (old, new) = (Version { fleet: &before, branch: old }, Version { fleet: after, branch: new });
            caused.extend(rules::check_change(old, new, if check.render { Helm::Run } else { Helm::Skip })?);
        }
        Ok(rules::apply_levels(&after.settings, caused))
    }

    /// What was wrong before the change. Helm renders only the clusters that are in `found`.
    fn old_findings(&self, before: &Fleet, forks: &[Option<Oid>], found: &[Finding]) -> Result<Vec<Finding>> {
        let Self { ui, session, check, .. } = *self;
        // The change may be to the settings themselves. If the old ones do not load, it is their repair.
        let has_own_settings = !check.all && check.revision.is_none() && ui.global.config.is_none();
        let earlier = forks
            .first()
            .copied()
            .flatten()
            .filter(|_| has_own_settings)
            .and_then(|fork| session.as_of(Files::of_commit(&session.repo, fork).ok()?).ok());
        let judged = earlier.map(|earlier| self.fleet_at(&earlier, forks)).transpose()?;

        let faulty: HashSet<_> = found.iter().map(|finding| &finding.place.path).collect();
        let renders = |cluster: &Cluster<'_>| check.render && faulty.contains(&cluster.paths.values);
        findings_of(ui, judged.as_ref().unwrap_or(before), self.context.len(), renders, &|| ())
    }

    /// Where each target's change began: what `since` has gained later is nothing that the change removed.
    /// `None` for another env's branch than that of `since`.
    fn forks(&self, since: Oid) -> Result<Vec<Option<Oid>>> {
        let mut own = self.session.branch_at(None, since)?;
        own.name_by_majority(&self.session.settings.layout);
        let fork = |target: &Target| {
            if self.check.all && own.name.is_some() && own.name != target.branch.name {
                return None;
            }
            let fork = target.commit.and_then(|commit| self.session.repo.merge_base(commit, since));
            if fork.is_none() && !self.is_merge(target, since) {
                self.ui.warn("this clone does not reach back to where the change began, so what --since has gained counts as removed");
            }
            fork.or(Some(since))
        };
        Ok(self.targets.iter().map(fork).collect())
    }

    /// Whether the target is a forge's trial merge into `since`, whose parents a shallow clone hides.
    fn is_merge(&self, target: &Target, since: Oid) -> bool {
        target.commit.is_some_and(|commit| self.session.repo.names_parent(commit, since))
    }

    /// The branches as they were, read with the settings of `session`.
    fn fleet_at(&self, session: &Session, forks: &[Option<Oid>]) -> Result<Fleet> {
        let context = self.context.iter().map(|branch| (branch, &None));
        let read = |(branch, fork): (&Arc<Branch>, &Option<Oid>)| match fork {
            Some(fork) => session.branch_at(branch.name.as_deref(), *fork),
            None => Branch::read(&session.settings.layout, branch.name.as_deref(), branch.files.clone()),
        };
        let all = context.chain(self.targets.iter().map(|target| &target.branch).zip(forks));
        Ok(session.fleet(all.map(read).collect::<Result<_>>()?))
    }
}
