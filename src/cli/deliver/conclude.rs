//! What follows the commit: say what happened, push, open the request, and print the next steps.

use std::io::IsTerminal;

use super::{Delivery, Proposal, Work};
use crate::cli::report::{Change, FileChange, Status};
use crate::cli::{preview, ui};
use crate::error::{Error, Result};
use crate::fleet::Fleet;
use crate::review::{ReviewBranch, hides_answers, message};
use crate::shell::Command;
use crate::steps::Merge;
use crate::{git, text};

impl Delivery<'_> {
    pub(super) fn conclude(
        &self,
        proposal: &Proposal<'_>,
        is_new: bool,
        after: Option<&Fleet>,
    ) -> Result<()> {
        let Proposal { base, branch, .. } = proposal;
        let mut change = Change {
            base_commit: Some(base.commit.to_string()),
            branch: Some(branch.clone()).filter(|_| !matches!(proposal.work, Work::Exists(_))),
            clusters: proposal.clusters.iter().map(Into::into).collect(),
            ..Change::new(Status::Exists, &base.branch)
        };
        let result = match &proposal.work {
            Work::Exists(how) => {
                self.ui.done(&format!("{how} Nothing to do."));
                Ok(())
            }
            Work::New(plan) => {
                let before = self.files_of(base)?;
                change.status = Status::Planned;
                change.files = plan
                    .changes
                    .iter()
                    .map(|file| {
                        FileChange::new(
                            file.path.as_str(),
                            before.has_file(file.path.as_str()),
                            file.file.is_some(),
                        )
                    })
                    .collect();
                self.ui.done(&format!(
                    "Dry run: {} would go to {branch}, from {}.",
                    text::count(change.files.len(), "file"),
                    base.source
                ));
                self.next_steps(proposal, after.unwrap_or(&self.ground.fleet), &mut change)
            }
            Work::Pending(pending) => {
                self.announce(proposal, pending, is_new, after.filter(|_| is_new), &mut change)
            }
        };
        self.ui.report().changes.push(change);
        result
    }

    fn announce(
        &self,
        proposal: &Proposal<'_>,
        pending: &ReviewBranch,
        is_new: bool,
        after: Option<&Fleet>,
        change: &mut Change,
    ) -> Result<()> {
        let Proposal { base, branch, .. } = proposal;
        let files =
            self.session.repo.differences(pending.commit.parent.unwrap_or(base.commit), pending.commit.id)?;
        change.files =
            files.iter().map(|(path, existed, exists)| FileChange::new(path, *existed, *exists)).collect();
        (change.commit, change.pushed) = (Some(pending.tip.to_string()), pending.is_pushed);
        change.status = if is_new { Status::Created } else { Status::Unchanged };
        if is_new {
            self.ui.done(&format!(
                "Committed {} to {branch}, from {}.",
                git::short(pending.tip),
                base.source
            ));
            ui::write_stderr(&preview::files(&change.files));
        } else {
            self.ui.done(&format!(
                "{branch} has this already, as {}. Nothing to commit.",
                git::short(pending.commit.id)
            ));
            if hides_answers(&pending.commit) {
                self.ui.warn(
                    "that commit does not record its secret answers, so they were not compared with yours",
                );
            }
        }
        let repo = &self.session.repo;
        if repo.is_shallow() && repo.merge_base(pending.tip, base.commit).is_none() {
            self.ui.warn("this clone is too shallow to tell whether that branch was merged long ago; --fetch finds out");
        }
        if !std::io::stdout().is_terminal() {
            self.ui.data(&format!("{branch}\n"));
        }
        let on_branch = || {
            Ok::<_, Error>(self.session.fleet(vec![self.session.branch_at(Some(&base.branch), pending.tip)?]))
        };
        let reread = after.is_none().then(on_branch).transpose()?;
        let after = after.or(reread.as_ref()).unwrap_or(&self.ground.fleet);
        if !self.options.dry_run {
            self.publish(proposal, pending, after, change)?;
        }
        self.next_steps(proposal, after, change)
    }

    fn merge<'r>(&'r self, proposal: &'r Proposal<'_>, change: &'r Change) -> Merge<'r> {
        Merge {
            fleet: &self.ground.fleet,
            remote: self.session.remote.as_ref(),
            upstream: self.session.upstream(&self.ground.fleet),
            branch: &proposal.branch,
            base: proposal.base,
            is_pushed: change.pushed,
            is_local: !matches!(&proposal.work, Work::Pending(pending) if !pending.is_local),
            pull_request_url: change.pull_request.as_deref(),
            is_bare: self.session.repo.work_tree().is_none(),
        }
    }

    /// Each part is skipped if it is done already, so running again finishes an interrupted job.
    fn publish(
        &self,
        proposal: &Proposal<'_>,
        pending: &ReviewBranch,
        after: &Fleet,
        change: &mut Change,
    ) -> Result<()> {
        let Some(remote) = self.session.remote.as_ref().filter(|_| self.options.pushes()) else {
            return Ok(());
        };

        if !change.pushed {
            self.session.repo.push(remote, &proposal.branch)?;
            change.pushed = true;
            self.ui.done(&format!("Pushed it to {}.", remote.name));
        }
        if !self.options.pr {
            return Ok(());
        }
        let merge = self.merge(proposal, change);
        let Some(request) = merge.pull_request() else { return Ok(()) };
        let client = match request.client() {
            Ok(client) => client,
            Err(advice) => {
                self.ui.warn(&advice);
                return Ok(());
            }
        };
        let url = match client.existing()? {
            Some(url) => url,
            None => {
                let steps = (self.steps)(&merge, after, proposal)?;
                let (title, body) =
                    message::request(&pending.commit.message, steps, merge.step_in_pull_request());
                client.open(&title, &body)?
            }
        };
        self.ui.done(&format!("The request is open: {url}"));
        change.pull_request = Some(url);
        Ok(())
    }

    fn next_steps(&self, proposal: &Proposal<'_>, after: &Fleet, change: &mut Change) -> Result<()> {
        let mut steps = (self.steps)(&self.merge(proposal, change), after, proposal)?;
        if let Some(first) = steps.first_mut().filter(|_| self.ui.is_elsewhere()) {
            first.commands.insert(
                0,
                Command::new(["cd", &std::env::current_dir().unwrap_or_default().to_string_lossy()]),
            );
        }
        // A removal's steps are what its dry run is for.
        if !self.options.dry_run || self.consent.is_some() {
            ui::write_stderr(&preview::steps(&steps));
        }
        change.steps = steps;
        Ok(())
    }
}
