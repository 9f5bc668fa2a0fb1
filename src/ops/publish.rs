//! What follows the commit: say what happened, push, open the pull request, and give the next
//! steps.

use super::delivery::{Delivery, Proposal, Stage};
use super::diff;
use super::outcome::Status;
use super::{BranchChange, Event, Network};
use crate::error::Result;
use crate::fleet::Fleet;
use crate::layout::ClusterId;
use crate::review::{self, ReviewBranch, message};
use crate::shell::Command;
use crate::steps::{Merge, Step};
use crate::{git, text};

impl Delivery<'_> {
    /// `after` is the fleet as this run's plans leave it.
    pub(super) fn conclude(
        &self,
        proposal: &Proposal<'_>,
        after: Option<&Fleet>,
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
        let after = after.unwrap_or(&self.branches.fleet);
        let result = match &proposal.stage {
            Stage::Planned(_) | Stage::Amending(..) => {
                self.conclude_dry_run(proposal, after, &mut change)
            }
            Stage::Committed(made) => self.conclude_commit(proposal, made, after, &mut change),
            Stage::InReview(found) => self.conclude_rerun(proposal, found, &mut change),
            Stage::Merged(how) => {
                self.repo.ui().done(&format!("{how} Nothing to do."));
                Ok(())
            }
        };
        (change, result)
    }

    fn conclude_dry_run(
        &self,
        proposal: &Proposal<'_>,
        after: &Fleet,
        change: &mut BranchChange,
    ) -> Result<()> {
        if let Some((parent, changes)) = proposal.next_commit() {
            change.files = self.files_at(proposal.base, parent)?.describe(changes);
        }
        let files = text::count(change.files.len(), "file");
        self.repo.ui().done(&format!(
            "Dry run: {files} would go to {}, from {}.",
            proposal.branch, proposal.base.source
        ));
        self.give_steps(proposal, after, change)
    }

    fn conclude_commit(
        &self,
        proposal: &Proposal<'_>,
        made: &ReviewBranch,
        after: &Fleet,
        change: &mut BranchChange,
    ) -> Result<()> {
        let ui = self.repo.ui();
        self.describe(proposal, made, change)?;
        ui.done(&format!(
            "Committed {} to {}, from {}.",
            git::short(made.tip),
            proposal.branch,
            proposal.base.source
        ));
        ui.show(Event::Files(&change.files));
        self.publish(proposal, made, after, change)
    }

    fn conclude_rerun(
        &self,
        proposal: &Proposal<'_>,
        found: &ReviewBranch,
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
        if repo.git.is_shallow() && repo.git.merge_base(found.tip, base.commit).is_none() {
            ui.warn(
                "this clone is too shallow to tell whether that branch was \
                 merged long ago; --fetch finds out",
            );
        }
        // The steps follow the branch as its reviewers left it.
        let after = repo.fleet(vec![repo.branch_at(Some(&base.branch), found.tip)?]);
        self.publish(proposal, found, &after, change)
    }

    fn describe(
        &self,
        proposal: &Proposal<'_>,
        branch: &ReviewBranch,
        change: &mut BranchChange,
    ) -> Result<()> {
        change.files = self.repo.git.differences(
            branch.commit.parent.unwrap_or(proposal.base.commit),
            branch.commit.id,
        )?;
        change.commit = Some(branch.tip.to_string());
        change.pushed = branch.is_pushed;
        Ok(())
    }

    /// Each part is skipped if it is done already, so running again finishes an interrupted job.
    fn publish(
        &self,
        proposal: &Proposal<'_>,
        branch: &ReviewBranch,
        after: &Fleet,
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
            self.repo.git.push(remote, &proposal.branch)?;
            change.pushed = true;
            ui.done(&format!("Pushed it to {}.", remote.name));
        }
        if network == Network::PullRequest {
            change.pull_request = self.open_pull_request(
                &self.merge(proposal, change),
                branch,
                after,
                &proposal.clusters,
            )?;
        }
        self.give_steps(proposal, after, change)
    }

    /// Returns its page, or `None` where the user has to open it.
    fn open_pull_request(
        &self,
        merge: &Merge<'_>,
        branch: &ReviewBranch,
        after: &Fleet,
        clusters: &[ClusterId],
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
                let steps = (self.steps)(merge, after, clusters)?;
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
        after: &Fleet,
        change: &mut BranchChange,
    ) -> Result<()> {
        let mut steps = (self.steps)(&self.merge(proposal, change), after, &proposal.clusters)?;
        if let (Some(first), Some(here)) = (steps.first_mut(), self.repo.context.elsewhere()) {
            first
                .commands
                .insert(0, Command::new(["cd", &here.to_string_lossy()]));
        }
        steps.splice(..0, change.steps.drain(..));
        // A removal's steps are what its dry run is for.
        if !self.repo.options.dry_run || self.removal.is_some() {
            self.repo.ui().show(Event::Steps(&steps));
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
