//! The second half of every command that commits: gate, preview, confirm, commit, push, next steps.

use std::io::IsTerminal;

use super::args::Commit;
use super::report::{Change, FileChange, Status};
use super::session::{Ground, Session};
use super::ui::{self, Ui};
use super::{findings, preview, prompt};
use crate::error::{Error, Result};
use crate::files::Files;
use crate::finding::Finding;
use crate::fleet::Fleet;
use crate::git::{self, Base, Created};
use crate::plan::gate::{self, Verdict};
use crate::plan::standing::Pending;
use crate::plan::steps::{Route, Step};
use crate::plan::{Plan, message};
use crate::settings::ClusterId;
use crate::{forge, helm, text};

/// What one run wants of one base.
pub struct Proposal<'a> {
    pub base: &'a Base,
    pub branch: String,
    pub subject: String,
    /// The answers that the commit records.
    pub requests: Vec<String>,
    pub clusters: Vec<ClusterId>,
    pub work: Work,
}

pub enum Work {
    /// The base is as asked already; the text says how.
    Exists(String),
    Pending(Pending),
    New(Plan),
}

impl Proposal<'_> {
    fn plan(&self) -> Option<&Plan> {
        if let Work::New(plan) = &self.work { Some(plan) } else { None }
    }
}

type Steps<'a> = &'a dyn Fn(&Route<'_>, &Fleet, &Proposal<'_>) -> Result<Vec<Step>>;

pub struct Delivery<'a> {
    pub ui: &'a Ui,
    pub session: &'a Session,
    pub ground: &'a Ground,
    pub options: &'a Commit,
    /// Called before the commit, in place of the usual question. It is for removals.
    pub consent: Option<&'a dyn Fn() -> Result<()>>,
    /// Given the fleet as it will be after the merge.
    pub steps: Steps<'a>,
}

impl Delivery<'_> {
    fn asks(&self) -> bool {
        self.ui.is_terminal() && !self.options.yes
    }

    fn files_of(&self, base: &Base) -> Result<Files> {
        self.ground.fleet.branch(&base.branch).map_or_else(
            || Files::of_commit(&self.session.repo, base.commit),
            |branch| Ok(branch.files.clone()),
        )
    }

    pub fn run(&self, mut proposals: Vec<Proposal<'_>>) -> Result<()> {
        let plans: Vec<_> = proposals
            .iter()
            .filter_map(|proposal| Some((proposal.base.branch.as_str(), proposal.plan()?)))
            .collect();
        let mut created = vec![false; proposals.len()];
        let mut after = None;
        if !plans.is_empty() {
            proposals
                .iter()
                .filter(|proposal| proposal.plan().is_some())
                .try_for_each(|proposal| self.require_room(&proposal.branch))?;
            let (committer, verdict) = {
                let (repo, dry_run) = (&self.session.repo, self.options.dry_run);
                std::thread::scope(|scope| {
                    let committer = scope.spawn(|| (!dry_run).then(|| repo.committer()).transpose());
                    let verdict = self.gate(&plans);
                    (committer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), verdict)
                })
            };
            self.session.repo.require_nothing_missed()?;
            let (committer, verdict) = (committer?, verdict?);
            self.preview(&proposals, &verdict)?;
            if let Some(committer) = committer {
                self.confirm(&proposals)?;
                created = self.commit(&mut proposals, &committer, &verdict)?;
            }
            after = Some(verdict.after);
        }
        // Every branch is reported, even if a push fails on the way.
        let results: Vec<_> = proposals
            .iter()
            .zip(created)
            .map(|(proposal, is_new)| self.conclude(proposal, is_new, after.as_ref()))
            .collect();
        results.into_iter().collect()
    }

    fn require_room(&self, branch: &str) -> Result<()> {
        let Some(other) = self.session.repo.branch_in_the_way(branch)? else { return Ok(()) };
        Err(Error::refused(
            "branch-taken",
            format!("git cannot have a branch {branch} beside your branch {other}"),
        )
        .hint("choose another name with --branch"))
    }

    fn gate(&self, plans: &[(&str, &Plan)]) -> Result<Verdict> {
        plans.iter().flat_map(|(_, plan)| &plan.notes).take(20).for_each(|note| self.ui.say(note));
        let render = !self.options.no_render && helm::is_installed();
        if !render && !self.options.no_render {
            self.ui.aside("Helm is not on PATH, so the check through the chart was skipped.");
        }
        let progress = self.ui.progress("Checking", plans.iter().map(|(_, plan)| plan.clusters.len()).sum());
        let mut verdict = gate::judge(&self.ground.fleet, plans, render, || progress.step())?;
        drop(progress);
        verdict.skipped.inspect(|why| self.ui.aside(&format!("The check through Helm was skipped: {why}.")));
        if let [(branch, _)] = plans {
            findings::on_one_branch(&mut verdict.findings, Some(branch));
        }
        match verdict.findings.iter().filter(|finding| finding.is_error()).count() {
            0 => Ok(verdict),
            errors => Err(Error::refused("findings", format!("this change would cause {}, so nothing was committed", text::count(errors, "error")))
                .hint("the lines are those of the files as they would be; change the answers, or what they were made from")
                .findings(verdict.findings)),
        }
    }

    fn preview(&self, proposals: &[Proposal<'_>], verdict: &Verdict) -> Result<()> {
        let mut found: Vec<Finding> = Vec::new();
        for (proposal, plan) in proposals.iter().filter_map(|proposal| Some((proposal, proposal.plan()?))) {
            if self.options.dry_run {
                self.ui.painted_data(&preview::diff(&self.files_of(proposal.base)?, &plan.changes)?);
            } else if self.asks() {
                ui::write_stderr(&format!(
                    "\n{}\n",
                    preview::diff(&self.files_of(proposal.base)?, &plan.changes)?
                ));
            }
            if let [id] = plan.clusters.as_slice() {
                verdict
                    .children
                    .get(id)
                    .inspect(|children| ui::write_stderr(&format!("{}\n", preview::children(children))));
            }
            found.extend_from_slice(&plan.review);
        }
        // The review list names a leftover once, with all its places; the rule on the values would repeat it.
        let is_listed = |finding: &&Finding| {
            found.iter().any(|item| {
                item.token.is_some()
                    && (&item.place.path, item.place.line) == (&finding.place.path, finding.place.line)
            })
        };
        let caused: Vec<_> = verdict.findings.iter().filter(|finding| !is_listed(finding)).cloned().collect();
        self.ui.findings(&[found, caused].concat());
        Ok(())
    }

    fn confirm(&self, proposals: &[Proposal<'_>]) -> Result<()> {
        let branches =
            proposals.iter().filter(|proposal| proposal.plan().is_some()).map(|proposal| &proposal.branch);
        match self.consent {
            Some(consent) => consent(),
            None if self.asks() => prompt::confirm(&format!("Commit to {}?", text::list(branches)), true),
            None => Ok(()),
        }
    }

    /// No branch is made until every commit is written. Returns whether each proposal's branch is of this run's making.
    fn commit(
        &self,
        proposals: &mut [Proposal<'_>],
        committer: &git::Committer,
        verdict: &Verdict,
    ) -> Result<Vec<bool>> {
        let repo = &self.session.repo;
        let write = |proposal: &Proposal<'_>| {
            let commit = |plan: &Plan| {
                let subject = self.options.message.as_deref().unwrap_or(&proposal.subject);
                let message = message::commit(subject, plan, &verdict.children, &proposal.requests);
                repo.commit(committer, Some(proposal.base.commit), &plan.changes, &message)
            };
            proposal.plan().map(commit).transpose()
        };
        let commits = proposals.iter().map(write).collect::<Result<Vec<_>>>()?;
        let create = |(proposal, commit): (&mut Proposal<'_>, Option<git::Oid>)| {
            let Some(tip) = commit else { return Ok(false) };
            let is_ours = repo.create_branch(&proposal.branch, tip)? == Created::Yes;
            let pending = match is_ours {
                true => Some(Pending { tip, commit: repo.recorded(tip)?, is_local: true, is_pushed: false }),
                false => self.session.history(proposal.base).pending_exactly(
                    &proposal.branch,
                    None,
                    &proposal.requests,
                )?,
            };
            let vanished = || {
                Error::system("git", format!("another process is changing the branch {}", proposal.branch))
                    .hint("run this again")
            };
            proposal.work = Work::Pending(pending.ok_or_else(vanished)?);
            Ok(is_ours)
        };
        proposals.iter_mut().zip(commits).map(create).collect()
    }

    fn conclude(&self, proposal: &Proposal<'_>, is_new: bool, after: Option<&Fleet>) -> Result<()> {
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
        pending: &Pending,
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

    fn route<'r>(&'r self, proposal: &'r Proposal<'_>, change: &'r Change) -> Route<'r> {
        Route {
            fleet: &self.ground.fleet,
            remote: self.session.remote.as_ref(),
            branch: &proposal.branch,
            target: &proposal.base.branch,
            is_pushed: change.pushed,
            is_local: !matches!(&proposal.work, Work::Pending(pending) if !pending.is_local),
            request: change.pull_request.as_deref(),
            is_bare: self.session.repo.work_tree().is_none(),
        }
    }

    /// Each part is skipped if it is done already, so a second run carries on where the first stopped.
    fn publish(
        &self,
        proposal: &Proposal<'_>,
        pending: &Pending,
        after: &Fleet,
        change: &mut Change,
    ) -> Result<()> {
        let Some(remote) = self.session.remote.as_ref().filter(|_| self.options.pushes()) else {
            return Ok(());
        };
        let (branch, target, settings) = (&proposal.branch, &proposal.base.branch, &self.session.settings);
        if !change.pushed {
            self.session.repo.push(remote, branch)?;
            change.pushed = true;
            self.ui.done(&format!("Pushed it to {}.", remote.name));
        }
        if !self.options.pr {
            return Ok(());
        }
        let Some(client) = forge::Client::find(settings, remote) else {
            let place = forge::compare_url(settings, remote, target, branch)
                .map_or_else(|| format!("from {branch} into {target}"), |url| format!("at {url}"));
            self.ui.warn(&format!(
                "there is no gh or glab for this remote on PATH; open the request yourself, {place}"
            ));
            return Ok(());
        };
        let url = match client.existing(target, branch)? {
            Some(url) => url,
            None => {
                let steps = (self.steps)(&self.route(proposal, change), after, proposal)?;
                let (title, body) = message::request(
                    &pending.commit.message,
                    steps,
                    self.route(proposal, change).merged_by_request(),
                );
                client.open(target, branch, &title, &body)?
            }
        };
        self.ui.done(&format!("The request is open: {url}"));
        change.pull_request = Some(url);
        Ok(())
    }

    fn next_steps(&self, proposal: &Proposal<'_>, after: &Fleet, change: &mut Change) -> Result<()> {
        let mut steps = (self.steps)(&self.route(proposal, change), after, proposal)?;
        if let Some(first) = steps.first_mut().filter(|_| self.ui.is_elsewhere()) {
            first.commands.insert(
                0,
                text::shell(["cd", &std::env::current_dir().unwrap_or_default().to_string_lossy()]),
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
