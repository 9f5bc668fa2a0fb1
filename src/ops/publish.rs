//! What follows the commit: say what happened, push, open the pull request, and give the next
//! steps.

use super::effect::Effect;
use super::outcome::Status;
use super::proposal::{Intent, Proposal, Stage};
use super::{BranchChange, EnvBranches, Event, FleetRepo, Network, diff, preview};
use crate::error::Result;
use crate::impact::Impact;
use crate::review::{self, ReviewBranch, message};
use crate::shell::Command;
use crate::steps::{Merge, Step};
use crate::{git, text};

/// One cluster's files are summed up by app if there are more.
const MOST_LISTED_FILES: usize = 12;

pub(super) struct Publisher<'a> {
    pub repo: &'a FleetRepo<'a>,
    pub branches: &'a EnvBranches,
    pub intent: Intent<'a>,
    pub is_amending: bool,
}

impl Publisher<'_> {
    /// `effect` is that of the proposal's plan, if it has one.
    pub(super) fn conclude(
        &self,
        proposal: &Proposal<'_>,
        effect: Option<&Effect<'_>>,
        first_step: Option<Step>,
    ) -> (BranchChange, Result<()>) {
        let status = match proposal.stage {
            Stage::Planned(_) | Stage::Amending(..) => Status::Planned,
            Stage::Committed(_) => Status::Created,
            Stage::InReview(_) => Status::Unchanged,
            Stage::Merged(_) => Status::Exists,
        };
        let mut change = BranchChange {
            base_commit: Some(proposal.base.commit.to_string()),
            branch: (status != Status::Exists).then(|| proposal.branch.clone()),
            clusters: proposal.clusters.clone(),
            ..BranchChange::new(status, &proposal.base.branch)
        };
        change.steps.extend(first_step);
        let result = match (&proposal.stage, effect) {
            (Stage::Merged(how), _) => {
                self.repo.ui().done(&format!("{how} Nothing to do."));
                Ok(())
            }
            (Stage::Committed(made), Some(effect)) => {
                self.conclude_commit(proposal, made, effect, &mut change)
            }
            (Stage::InReview(found) | Stage::Committed(found), _) => {
                self.conclude_rerun(proposal, found, effect, &mut change)
            }
            (Stage::Planned(_) | Stage::Amending(..), _) => effect.map_or(Ok(()), |effect| {
                self.conclude_dry_run(proposal, effect, &mut change)
            }),
        };
        (change, result)
    }

    fn conclude_dry_run(
        &self,
        proposal: &Proposal<'_>,
        effect: &Effect<'_>,
        change: &mut BranchChange,
    ) -> Result<()> {
        if let Some((parent, changes)) = proposal.next_commit() {
            change.files = self.repo.commits.at(parent)?.files.describe(changes);
        }
        let files = text::count(change.files.len(), "file");
        self.repo.ui().done(&effect.with_proof(format!(
            "Dry run: {files} would go to {}, from {}.",
            proposal.branch, proposal.base.source
        )));
        self.give_steps(proposal, effect, change)
    }

    fn conclude_commit(
        &self,
        proposal: &Proposal<'_>,
        made: &ReviewBranch,
        effect: &Effect<'_>,
        change: &mut BranchChange,
    ) -> Result<()> {
        let ui = self.repo.ui();
        self.describe(proposal, made, change)?;
        ui.done(&effect.with_proof(format!(
            "Committed {} to {}, from {}.",
            git::short(made.tip),
            proposal.branch,
            proposal.base.source
        )));
        if self.intent.removal().is_some()
            || proposal.clusters.len() != 1
            || change.files.len() <= MOST_LISTED_FILES
        {
            ui.show(Event::Files(&change.files));
        } else {
            ui.show(Event::FilesByApp(&preview::by_app(
                effect.impact.after.fleet,
                proposal,
                change.files.clone(),
            )));
        }
        self.publish(proposal, made, effect, change)
    }

    fn conclude_rerun(
        &self,
        proposal: &Proposal<'_>,
        found: &ReviewBranch,
        effect: Option<&Effect<'_>>,
        change: &mut BranchChange,
    ) -> Result<()> {
        let (repo, ui, base) = (self.repo, self.repo.ui(), proposal.base);
        self.describe(proposal, found, change)?;
        ui.done(&format!(
            "{} has this already, as {}. Nothing to commit.",
            proposal.branch,
            git::short(found.commit.id)
        ));
        if review::hides_answers(&found.commit) {
            ui.warn(
                "that commit does not record its secret answers, \
                 so yours were compared only as far as its files show them",
            );
        }
        if repo.git.is_shallow() && git::merge_base(&repo.git, found.tip, base.commit).is_none() {
            ui.warn(
                "this clone is too shallow to tell whether that branch was \
                 merged long ago; --fetch finds out",
            );
        }
        if let Some(effect) = effect {
            return self.publish(proposal, found, effect, change);
        }
        // The steps follow the branch as its reviewers left it.
        let after = repo.fleet(vec![repo.branch_at(Some(&base.branch), found.tip)?]);
        let (before, build) = (&self.branches.fleet, repo.options.build());
        let impact = Impact::of_review(before, &after, &base.branch, &proposal.clusters, build)?;
        self.publish(proposal, found, &Effect::new(self.intent, impact)?, change)
    }

    fn describe(
        &self,
        proposal: &Proposal<'_>,
        branch: &ReviewBranch,
        change: &mut BranchChange,
    ) -> Result<()> {
        change.files = git::differences(
            &self.repo.git,
            branch.commit.parent.unwrap_or(proposal.base.commit),
            branch.commit.id,
        )?;
        if let Some(merged) = branch.commit.merged {
            let at = |commit, path: &str| git::entry_at(&self.repo.git, commit, path);
            change
                .files
                .retain(|file| at(merged, &file.path) != at(branch.commit.id, &file.path));
        }
        change.commit = Some(branch.tip.to_string());
        change.pushed = branch.is_pushed;
        Ok(())
    }

    /// Each part is skipped if it is done already, so running again finishes an interrupted job.
    fn publish(
        &self,
        proposal: &Proposal<'_>,
        branch: &ReviewBranch,
        effect: &Effect<'_>,
        change: &mut BranchChange,
    ) -> Result<()> {
        let (ui, options) = (self.repo.ui(), &self.repo.options);
        let network = if options.dry_run {
            Network::Offline
        } else {
            options.network
        };
        ui.show(Event::Branch(&proposal.branch));
        if network >= Network::Push
            && !change.pushed
            && let Some(remote) = &self.repo.remote
        {
            git::push(&self.repo.git, remote, &proposal.branch)?;
            change.pushed = true;
            ui.done(&format!("Pushed it to {}.", remote.name));
        }
        if network == Network::PullRequest {
            change.pull_request =
                self.open_pull_request(&self.merge(proposal, change), branch, effect)?;
        }
        self.give_steps(proposal, effect, change)
    }

    /// Returns its page, or `None` where the user has to open it.
    fn open_pull_request(
        &self,
        merge: &Merge<'_>,
        branch: &ReviewBranch,
        effect: &Effect<'_>,
    ) -> Result<Option<String>> {
        let Some(pull_request) = merge.pull_request() else {
            return Ok(None);
        };
        let Ok(client) = pull_request
            .client()
            .inspect_err(|advice| self.repo.ui().warn(advice))
        else {
            return Ok(None);
        };
        let url = match client.existing()? {
            Some(url) => url,
            None => {
                let steps = [
                    Vec::from_iter(effect.step_to_answer()?),
                    effect.steps(merge)?,
                ]
                .concat();
                let changes = diff::of_review_branch(self.repo, merge.base, branch.tip)?;
                let text = message::pull_request(
                    &branch.commit.message,
                    &changes,
                    &steps,
                    &merge.step_in_pull_request(),
                );
                client.open(&text.title, &text.body)?
            }
        };
        self.repo.ui().done(&format!("The request is open: {url}"));
        Ok(Some(url))
    }

    fn give_steps(
        &self,
        proposal: &Proposal<'_>,
        effect: &Effect<'_>,
        change: &mut BranchChange,
    ) -> Result<()> {
        let mut steps = effect.steps(&self.merge(proposal, change))?;
        if let (Some(first), Some(here)) = (steps.first_mut(), self.repo.context.elsewhere()) {
            first
                .commands
                .insert(0, Command::new(["cd", &here.to_string_lossy()]));
        }
        steps.splice(
            ..0,
            effect
                .step_to_answer()?
                .into_iter()
                .chain(change.steps.drain(..)),
        );
        // A removal's steps are what its dry run is for.
        if !self.repo.options.dry_run || self.intent.removal().is_some() {
            let until_merge = steps
                .iter()
                .position(|step| step.id == "merge")
                .filter(|_| self.is_amending);
            self.repo.ui().show(Event::Steps(
                until_merge.map_or(&steps, |merge| &steps[..=merge]),
            ));
            if until_merge.is_some_and(|merge| merge + 1 < steps.len()) {
                self.repo
                    .ui()
                    .aside("--amend without an answer shows the steps after the merge.");
            }
        }
        change.steps = steps;
        Ok(())
    }

    fn merge<'m>(&'m self, proposal: &'m Proposal<'_>, change: &'m BranchChange) -> Merge<'m> {
        Merge {
            fleet: &self.branches.fleet,
            remote: self.repo.remote.as_ref(),
            upstream: self.repo.upstream(&self.branches.fleet),
            branch: &proposal.branch,
            base: proposal.base,
            is_pushed: change.pushed,
            is_local: !matches!(&proposal.stage, Stage::InReview(found) if !found.is_local),
            pull_request_url: change.pull_request.as_deref(),
            is_bare: self.repo.git.work_tree().is_none(),
        }
    }
}
