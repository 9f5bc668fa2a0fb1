//! The second half of every command that commits: gate, preview, confirm and commit.

mod conclude;

use super::args::Commit;
use super::preview::{self, Patch};
use super::session::{Ground, Session};
use super::ui::{self, Ui};
use super::{findings, prompt};
use crate::error::{Error, Result};
use crate::files::{File, Files};
use crate::finding::Finding;
use crate::fleet::{Fleet, Helm};
use crate::git::{self, Base, Created};
use crate::layout::ClusterId;
use crate::ops::gate::{self, GateReport};
use crate::plan::Plan;
use crate::request::Invocation;
use crate::review::{ReviewBranch, message};
use crate::steps::{Merge, Step};
use crate::{secret, text};

/// What one run wants of one base.
pub struct Proposal<'a> {
    pub base: &'a Base,
    pub branch: String,
    pub subject: String,
    /// The answers that the commit records.
    pub requests: Vec<Invocation>,
    pub clusters: Vec<ClusterId>,
    pub work: Work,
}

pub enum Work {
    /// The base is as asked already; the text says how.
    Exists(String),
    Pending(ReviewBranch),
    New(Plan),
}

impl Proposal<'_> {
    fn plan(&self) -> Option<&Plan> {
        if let Work::New(plan) = &self.work { Some(plan) } else { None }
    }
}

/// Only a dry run asks for a file's own text.
fn without_secrets(file: File) -> File {
    match file.text() {
        Some(text) => File { bytes: secret::hide(text).as_bytes().into(), mode: file.mode },
        None => file,
    }
}

type Steps<'a> = &'a dyn Fn(&Merge<'_>, &Fleet, &Proposal<'_>) -> Result<Vec<Step>>;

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
            let (committer, report) = {
                let (repo, dry_run) = (&self.session.repo, self.options.dry_run);
                std::thread::scope(|scope| {
                    let committer = scope.spawn(|| (!dry_run).then(|| repo.committer()).transpose());
                    let report = self.gate(&plans);
                    (committer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), report)
                })
            };
            self.session.repo.require_nothing_missed()?;
            let (committer, report) = (committer?, report?);
            self.preview(&proposals, &report)?;
            if let Some(committer) = committer {
                self.confirm(&proposals)?;
                created = self.commit(&mut proposals, &committer, &report)?;
            }
            after = Some(report.after);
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

    fn gate(&self, plans: &[(&str, &Plan)]) -> Result<GateReport> {
        plans.iter().flat_map(|(_, plan)| &plan.notes).take(20).for_each(|note| self.ui.say(note));
        let render = self.options.helm();
        if render == Helm::Skip && !self.options.no_render {
            self.ui.aside("Helm is not on PATH, so the check through the chart was skipped.");
        }
        let progress = self.ui.progress("Checking", plans.iter().map(|(_, plan)| plan.clusters.len()).sum());
        let mut report = gate::judge(&self.ground.fleet, plans, render, || progress.step())?;
        drop(progress);
        self.ui.report().add("rendered", render == Helm::Run && report.skipped.is_none());
        report.skipped.inspect(|why| self.ui.aside(&format!("The check through Helm was skipped: {why}.")));
        if let [(branch, _)] = plans {
            findings::on_one_branch(&mut report.findings, Some(branch));
        }
        // The settings can make an error of an item on the review list.
        let items = plans.iter().flat_map(|(_, plan)| &plan.review);
        report.findings.extend(items.filter(|item| item.is_error()).cloned());
        match report.findings.iter().filter(|finding| finding.is_error()).count() {
            0 => Ok(report),
            errors => Err(Error::refused("findings", format!("this change would cause {}, so nothing was committed", text::count(errors, "error")))
                .hint("the lines are those of the files as they would be; change the answers, or what they were made from")
                .findings(report.findings)),
        }
    }

    fn preview(&self, proposals: &[Proposal<'_>], report: &GateReport) -> Result<()> {
        let mut found: Vec<Finding> = Vec::new();
        for (proposal, plan) in proposals.iter().filter_map(|proposal| Some((proposal, proposal.plan()?))) {
            if self.options.dry_run {
                let patch = Patch::of(&self.files_of(proposal.base)?, &plan.changes, |file| file)?;
                self.ui.verbatim(&patch.exact(), || patch.painted());
            } else if self.options.asks(self.ui) {
                let patch = Patch::of(&self.files_of(proposal.base)?, &plan.changes, without_secrets)?;
                ui::write_stderr(&format!("\n{}\n", patch.painted()));
            }
            if let ([id], [_]) = (plan.clusters.as_slice(), proposals) {
                report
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
        let caused: Vec<_> = report.findings.iter().filter(|finding| !is_listed(finding)).cloned().collect();
        self.ui.findings(&[found, caused].concat());
        Ok(())
    }

    fn confirm(&self, proposals: &[Proposal<'_>]) -> Result<()> {
        let branches =
            proposals.iter().filter(|proposal| proposal.plan().is_some()).map(|proposal| &proposal.branch);
        match self.consent {
            Some(consent) => consent(),
            None if self.options.asks(self.ui) => {
                prompt::confirm(&format!("Commit to {}?", text::list(branches)), true)
            }
            None => Ok(()),
        }
    }

    /// No branch is made until every commit is written. Returns whether each proposal's branch is of this run's making.
    fn commit(
        &self,
        proposals: &mut [Proposal<'_>],
        committer: &git::Committer,
        report: &GateReport,
    ) -> Result<Vec<bool>> {
        let repo = &self.session.repo;
        let write = |proposal: &Proposal<'_>| {
            let commit = |plan: &Plan| {
                let subject = self.options.message.as_deref().unwrap_or(&proposal.subject);
                let message = message::commit(subject, plan, &report.children, &proposal.requests);
                repo.commit(committer, Some(proposal.base.commit), &plan.changes, &message)
            };
            proposal.plan().map(commit).transpose()
        };
        let commits = proposals.iter().map(write).collect::<Result<Vec<_>>>()?;
        let create = |(proposal, commit): (&mut Proposal<'_>, Option<git::Oid>)| {
            let Some(tip) = commit else { return Ok(false) };
            let is_ours = repo.create_branch(&proposal.branch, tip)? == Created::Yes;
            let pending = match is_ours {
                true => {
                    Some(ReviewBranch { tip, commit: repo.recorded(tip)?, is_local: true, is_pushed: false })
                }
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
}
