//! The second half of every command that commits: check, preview, confirm and commit. `publish`
//! goes on from there.

use itertools::Itertools;

use super::gate::{self, BranchPlan, GateReport};
use super::{Confirmation, Consent, EnvBranches, Event, FleetRepo, Outcome};
use crate::argo::{self, Build, Removal};
use crate::error::{Error, Result};
use crate::files::Change;
use crate::files::Files;
use crate::finding::{self};
use crate::fleet::Fleet;
use crate::git::{Base, ChangeAttributes, Committer, Created, Oid};
use crate::layout::ClusterId;
use crate::plan::{Losses, Plan};
use crate::request::Invocation;
use crate::review::{ReviewBranch, message};
use crate::rules::rendering;
use crate::steps::{Merge, Step};
use crate::{parallel, secret, text};

/// A batch has a note for each row.
const MOST_NOTES: usize = 20;

/// What one run wants of one base.
pub struct Proposal<'a> {
    pub base: &'a Base,
    pub branch: String,
    pub subject: String,
    /// The answers that the commit records.
    pub invocations: Vec<Invocation>,
    pub clusters: Vec<ClusterId>,
    pub stage: Stage,
}

/// How far a proposal has come.
pub enum Stage {
    Planned(Plan),
    /// The plan is for all that the branch will hold.
    Amending(Plan, Amendment),
    /// This run has made its branch.
    Committed(ReviewBranch),
    /// An earlier run made its branch.
    InReview(ReviewBranch),
    /// The base is as asked already; the text says how.
    Merged(String),
}

/// A further commit for a review branch.
pub struct Amendment {
    pub tip: Oid,
    /// It may lag behind the remote's, or be missing.
    pub local_tip: Option<Oid>,
    pub changes: Vec<Change>,
}

impl Proposal<'_> {
    pub(super) fn plan(&self) -> Option<&Plan> {
        if let Stage::Planned(plan) | Stage::Amending(plan, _) = &self.stage {
            Some(plan)
        } else {
            None
        }
    }

    /// The parent and the changes of the commit that is still to be made.
    pub(super) fn next_commit(&self) -> Option<(Oid, &[Change])> {
        match &self.stage {
            Stage::Planned(plan) => Some((self.base.commit, &plan.changes)),
            Stage::Amending(_, amendment) => Some((amendment.tip, &amendment.changes)),
            _ => None,
        }
    }
}

/// What a removal takes away, and how the user agrees to that.
pub struct Destructive<'a> {
    pub losses: &'a Losses,
    pub cause: Removal,
    pub question: Confirmation<'a>,
}

/// Gives a proposal's next steps, from the fleet as it will be after the merge.
pub type NextSteps<'a> = &'a dyn Fn(&Merge<'_>, &Fleet, &[ClusterId]) -> Result<Vec<Step>>;

pub struct Delivery<'a> {
    pub repo: &'a FleetRepo<'a>,
    pub branches: &'a EnvBranches,
    pub removal: Option<Destructive<'a>>,
    pub steps: NextSteps<'a>,
}

impl Delivery<'_> {
    pub fn run(&self, mut proposals: Vec<Proposal<'_>>) -> Outcome {
        let mut outcome = Outcome::default();
        let first_steps = proposals
            .iter()
            .map(|proposal| Step::to_complete(proposal.plan()?))
            .collect_vec();
        match self.commit_plans(&mut proposals) {
            Err(error) => outcome.failure = Some(error),
            // Every branch is reported, even if the push of another fails.
            Ok(after) => {
                for (proposal, first_step) in proposals.iter().zip(first_steps) {
                    let (change, result) = self.conclude(proposal, after.as_ref(), first_step);
                    outcome.changes.push(change);
                    outcome.failure = outcome.failure.or(result.err());
                }
            }
        }
        outcome
    }

    /// Returns the fleet as the plans leave it, if there are any.
    fn commit_plans(&self, proposals: &mut [Proposal<'_>]) -> Result<Option<Fleet>> {
        let (git, is_dry_run) = (&self.repo.git, self.repo.options.dry_run);
        let planned = proposals
            .iter()
            .filter(|proposal| proposal.plan().is_some())
            .collect_vec();
        if is_dry_run || planned.is_empty() {
            self.show_losses();
        }
        if planned.is_empty() {
            return Ok(None);
        }
        let new_branches = planned
            .iter()
            .map(|proposal| proposal.branch.as_str())
            .collect_vec();
        new_branches
            .iter()
            .try_for_each(|branch| self.require_room(branch))?;

        let committer = (!is_dry_run).then(|| git.committer()).transpose()?;
        let commits = planned
            .iter()
            .filter(|_| !is_dry_run)
            .filter_map(|proposal| proposal.next_commit())
            .collect_vec();
        let mut attributes = Ok(Vec::new());
        // Starting git takes about as long as the check.
        let report = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                attributes = parallel::try_map(&commits, |(parent, changes)| {
                    git.attributes_of(Some(*parent), changes)
                });
            });
            self.check(&planned)
        });
        git.require_nothing_missed()?;
        let report = report?;
        self.preview(proposals, &report)?;
        if let Some(committer) = committer {
            self.confirm(&new_branches)?;
            self.commit(proposals, attributes?, &committer, &report)?;
        }
        Ok(Some(report.after))
    }

    /// The files of `commit`, which is often the base itself.
    pub(super) fn files_at(&self, base: &Base, commit: Oid) -> Result<Files> {
        match self.branches.fleet.branch(&base.branch) {
            Some(branch) if commit == base.commit => Ok(branch.files.clone()),
            _ => Files::of_commit(&self.repo.git, commit),
        }
    }

    fn require_room(&self, branch: &str) -> Result<()> {
        let Some(other) = self.repo.git.branch_in_the_way(branch)? else {
            return Ok(());
        };
        Err(Error::refused(
            "branch-taken",
            format!("git cannot have a branch {branch} beside your branch {other}"),
        )
        .hint("choose another name with --branch"))
    }

    fn check(&self, planned: &[&Proposal<'_>]) -> Result<GateReport> {
        let (ui, build) = (self.repo.ui(), self.repo.options.build());
        let plans: Vec<_> = planned
            .iter()
            .filter_map(|proposal| {
                Some(BranchPlan {
                    branch: &proposal.base.branch,
                    plan: proposal.plan()?,
                })
            })
            .collect();
        plans
            .iter()
            .flat_map(|on| &on.plan.notes)
            .take(MOST_NOTES)
            .for_each(|note| ui.say(note));
        if build == Build::Nothing && !self.repo.options.no_render {
            ui.aside(if self.repo.layout().has_app_list() {
                "Helm is not on PATH, so the check through the chart was skipped."
            } else {
                "Neither Helm nor Kustomize is on PATH, so nothing was built."
            });
        }

        let progress = ui.progress(
            "Checking",
            plans.iter().map(|on| on.plan.clusters.len()).sum(),
        );
        let mut report = gate::judge(&self.branches.fleet, &plans, build, || progress.step())?;
        drop(progress);
        let is_rendered = argo::builds_so_far() > 0 && report.skipped.is_none();
        ui.show(Event::Checked { is_rendered });
        if let Some(why) = &report.skipped {
            ui.aside(&format!("The check through Helm was skipped: {why}."));
        } else if report.spared > 0 {
            ui.aside(&format!(
                "Workloads were built for the first {} clusters; \
                 `incubate check --deep` builds them all.",
                gate::MOST_BUILT_CLUSTERS
            ));
        }
        if let [only] = plans[..] {
            finding::on_one_branch(&mut report.findings, Some(only.branch));
        }

        // Helm or Kustomize may quote an answer in a place where nothing shows that it is a secret.
        let secrets = plans
            .iter()
            .flat_map(|on| &on.plan.secret_answers)
            .collect_vec();
        for finding in &mut report.findings {
            finding.message = secret::hide_values(&finding.message, &secrets);
        }

        // The settings can make an error of an item on the review list.
        let items = plans.iter().flat_map(|on| &on.plan.review);
        report
            .findings
            .extend(items.filter(|item| item.is_error()).cloned());
        let errors = report
            .findings
            .iter()
            .filter(|finding| finding.is_error())
            .count();
        if errors == 0 {
            return Ok(report);
        }
        let message = format!(
            "this change would cause {}, so nothing was committed",
            text::count(errors, "error")
        );
        let only_builds_fail = report
            .findings
            .iter()
            .all(|finding| !finding.is_error() || finding.rule == rendering::FAILED.name);
        Err(Error::refused("findings", message)
            .hint(
                "the lines are those of the files as they would be; \
                 change the answers, or what they were made from",
            )
            .hints(
                only_builds_fail
                    .then(|| "to commit it and mend it on the branch, add --no-render".to_owned()),
            )
            .findings(report.findings))
    }

    fn show_losses(&self) {
        if let Some(removal) = &self.removal {
            self.repo
                .ui()
                .show(Event::Losses(removal.losses, removal.cause));
        }
    }

    fn confirm(&self, branches: &[&str]) -> Result<()> {
        self.show_losses();
        match (self.repo.options.consent, &self.removal) {
            (Consent::Given, _) | (Consent::NobodyToAsk, None) => Ok(()),
            (Consent::Ask, None) => self.repo.ui().confirm(Confirmation::Commit { branches }),
            (Consent::Ask, Some(removal)) => self.repo.ui().confirm(removal.question),
            (Consent::NobodyToAsk, Some(_)) => Err(Error::usage("missing-flags", "missing --yes")
                .hint("a removal has to be confirmed; --dry-run shows it first")),
        }
    }

    /// No branch is made until every commit is written. `attributes` are those of each plan.
    fn commit(
        &self,
        proposals: &mut [Proposal<'_>],
        attributes: Vec<ChangeAttributes>,
        committer: &Committer,
        report: &GateReport,
    ) -> Result<()> {
        let mut written = Vec::new();
        let planned = proposals
            .iter_mut()
            .filter(|proposal| proposal.plan().is_some());
        for (proposal, attributes) in planned.zip(attributes) {
            let Some((plan, (parent, changes))) = proposal.plan().zip(proposal.next_commit())
            else {
                continue;
            };
            let subject = self
                .repo
                .options
                .message
                .as_deref()
                .unwrap_or(&proposal.subject);
            let message = message::commit(subject, plan, &report.children, &proposal.invocations);
            let tip =
                self.repo
                    .git
                    .commit(committer, Some(parent), changes, attributes, &message)?;
            written.push((proposal, tip));
        }
        for (proposal, tip) in written {
            proposal.stage = self.create_branch(proposal, tip)?;
        }
        Ok(())
    }

    fn create_branch(&self, proposal: &Proposal<'_>, tip: Oid) -> Result<Stage> {
        let (git, branch) = (&self.repo.git, &proposal.branch);
        let from = if let Stage::Amending(_, amendment) = &proposal.stage {
            amendment.local_tip
        } else {
            None
        };
        if git.advance_branch(branch, from, tip)? == Created::Yes {
            return Ok(Stage::Committed(ReviewBranch {
                tip,
                commit: git.recorded(tip)?,
                is_local: true,
                is_pushed: false,
            }));
        }
        // Another run was quicker, and may have had the same answers.
        match self
            .repo
            .history(proposal.base)
            .find_exactly(branch, None, &proposal.invocations)?
        {
            Some(found) => Ok(Stage::InReview(found)),
            None => Err(Error::system(
                "git",
                format!("another process is changing the branch {branch}"),
            )
            .hint("run this again")),
        }
    }
}
