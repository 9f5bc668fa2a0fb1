//! The second half of every command that commits: check, preview, confirm and commit. `publish`
//! goes on from there.

use itertools::Itertools;

use super::effect::Effect;
use super::gate::{self, GateReport, Planned};
use super::proposal::{Intent, Proposal, Stage};
use super::publish::Publisher;
use super::{Confirmation, Consent, EnvBranches, Event, FleetRepo, Outcome, preview};
use crate::argo::{self, Build};
use crate::error::{Error, Result};
use crate::files::Change;
use crate::git::{self, ChangeAttributes, Committer, Created, Oid};
use crate::impact::{Impact, Losses};
use crate::plan::Plan;
use crate::review::{self, ReviewBranch, message};
use crate::rules::rendering;
use crate::steps::Step;
use crate::{finding, parallel, secret, text};

/// A batch has a note for each row.
const MOST_NOTES: usize = 20;

pub struct Delivery<'a> {
    pub repo: &'a FleetRepo<'a>,
    pub branches: &'a EnvBranches,
    pub intent: Intent<'a>,
}

impl Delivery<'_> {
    pub fn run(&self, proposals: Vec<Proposal<'_>>) -> Outcome {
        self.try_run(proposals).unwrap_or_else(|error| Outcome {
            changes: Vec::new(),
            failure: Some(error),
        })
    }

    fn try_run(&self, mut proposals: Vec<Proposal<'_>>) -> Result<Outcome> {
        let (before, build) = (&self.branches.fleet, self.repo.options.build());
        let plans = proposals
            .iter()
            .map(|proposal| (proposal.base.branch.as_str(), self.plan_of(proposal)))
            .collect_vec();
        let after = gate::with_plans(
            before,
            plans
                .iter()
                .filter_map(|(branch, plan)| Some((*branch, (*plan)?))),
        )?;
        let effect_of = |(branch, plan): (&str, Option<&Plan>)| {
            let effect = |plan| {
                Effect::new(
                    self.intent,
                    Impact::of_plan(before, &after, branch, plan, build)?,
                )
            };
            plan.map(effect).transpose()
        };
        let effects: Vec<_> = plans.into_iter().map(effect_of).try_collect()?;
        let first_steps = proposals
            .iter()
            .map(|proposal| Step::to_complete(proposal.plan()?))
            .collect_vec();
        // A broken template must show before anything is committed.
        for Proposal {
            clusters, branch, ..
        } in &proposals
        {
            self.intent.team_steps(
                &self.repo.settings,
                &clusters[..clusters.len().min(1)],
                branch,
            )?;
        }
        let is_amending = proposals.iter().any(Proposal::is_amending);
        self.commit_plans(&mut proposals, &effects)?;
        let (publisher, mut outcome) = (
            Publisher {
                repo: self.repo,
                branches: self.branches,
                intent: self.intent,
                is_amending,
            },
            Outcome::default(),
        );
        // Every branch is reported, even if the push of another fails.
        for (proposal, effect, first_step) in itertools::izip!(&proposals, &effects, first_steps) {
            let (change, result) = publisher.conclude(proposal, effect.as_ref(), first_step);
            outcome.changes.push(change);
            outcome.failure = outcome.failure.or(result.err());
        }
        // The command ends here, and freeing the graphs of a large fleet would only delay that.
        std::mem::forget(effects);
        Ok(outcome)
    }

    /// The plan from which the effect of `proposal` is worked out. If an earlier run has made the
    /// review branch, the proposal holds no plan. A removal then uses the plan in its `Intent`, so
    /// that its losses can be shown again. An addition in review has none, and neither has a change
    /// that is merged already.
    fn plan_of<'p>(&'p self, proposal: &'p Proposal<'_>) -> Option<&'p Plan> {
        let of_removal = self.intent.removal().map(|(plan, ..)| plan);
        proposal
            .plan()
            .or(of_removal.filter(|_| matches!(proposal.stage, Stage::InReview(_))))
    }

    /// Runs the gate, and meanwhile asks git for the attributes of `commits`, which takes about as long.
    fn check_and_ask_git(
        &self,
        planned: &[Planned<'_, '_>],
        commits: &[(Oid, &[Change])],
    ) -> (Result<GateReport>, Result<Vec<ChangeAttributes>>) {
        let (git, mut attributes) = (&self.repo.git, Ok(Vec::new()));
        let report = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                attributes = parallel::try_map(commits, |(parent, changes)| {
                    git::attributes_of(git, Some(*parent), changes)
                });
            });
            self.check(planned)
        });
        (report, attributes)
    }

    /// Runs the gate on the proposals that have a plan, and shows the preview. Unless this is a dry
    /// run, it then gets the user's consent and commits. `effects` has one item for each of
    /// `proposals`, in the same order. An item is `None` where `plan_of` gives no plan.
    fn commit_plans(
        &self,
        proposals: &mut [Proposal<'_>],
        effects: &[Option<Effect<'_>>],
    ) -> Result<()> {
        let (git, is_dry_run) = (&self.repo.git, self.repo.options.dry_run);
        let losses = effects
            .iter()
            .flatten()
            .next()
            .map(Effect::losses)
            .unwrap_or_default();
        let planned = proposals
            .iter()
            .filter(|proposal| proposal.plan().is_some())
            .collect_vec();
        if is_dry_run || planned.is_empty() {
            self.show_losses(&losses);
        }
        if planned.is_empty() {
            return Ok(());
        }
        let with_impact = proposals
            .iter()
            .zip(effects)
            .filter_map(|(proposal, effect)| {
                Some(Planned {
                    plan: proposal.plan()?,
                    impact: &effect.as_ref()?.impact,
                })
            });
        let with_impact = with_impact.collect_vec();
        let new_branches = planned
            .iter()
            .map(|proposal| proposal.branch.as_str())
            .collect_vec();
        new_branches
            .iter()
            .try_for_each(|branch| self.require_room(branch))?;

        let committer = (!is_dry_run).then(|| git::committer(git)).transpose()?;
        let notes = planned.iter().flat_map(|proposal| proposal.news());
        notes
            .take(MOST_NOTES)
            .for_each(|note| self.repo.ui().say(note));
        let commits = planned
            .iter()
            .filter(|_| !is_dry_run)
            .filter_map(|proposal| proposal.next_commit());
        let (report, attributes) = self.check_and_ask_git(&with_impact, &commits.collect_vec());
        git.require_nothing_missed()?;
        let report = report?;
        for (proposal, effect) in proposals.iter().zip(effects) {
            if let Some((plan, effect)) = proposal.plan().zip(effect.as_ref()) {
                effect.prove(plan, &report.findings)?;
            }
        }
        // A removal's files are sorted by app as they were, and all others as they will be.
        let Impact { before, after, .. } = with_impact[0].impact;
        let fleet = if self.intent.removal().is_some() {
            before.fleet
        } else {
            after.fleet
        };
        preview::show(self.repo, fleet, proposals, &report, self.intent)?;
        if let Some(committer) = committer {
            self.show_losses(&losses);
            self.confirm(&new_branches)?;
            self.commit(
                proposals,
                effects,
                attributes?,
                &committer,
                &report,
                &losses,
            )?;
        }
        Ok(())
    }

    fn require_room(&self, branch: &str) -> Result<()> {
        let Some(other) = git::branch_in_the_way(&self.repo.git, branch)? else {
            return Ok(());
        };
        Err(Error::refused(
            "branch-taken",
            format!("git cannot have a branch {branch} beside your branch {other}"),
        )
        .hint("choose another name with --branch"))
    }

    fn check(&self, plans: &[Planned<'_, '_>]) -> Result<GateReport> {
        let (ui, build) = (self.repo.ui(), self.repo.options.build());
        if build == Build::Nothing && !self.repo.options.no_render {
            ui.aside(
                if plans
                    .iter()
                    .any(|planned| planned.impact.after.branch.chart.exists)
                {
                    "Helm is not on PATH, so the check through the chart was skipped."
                } else {
                    "Neither Helm nor Kustomize is on PATH, so nothing was built."
                },
            );
        }

        let progress = ui.progress(
            "Checking",
            plans.iter().map(|on| on.plan.clusters.len()).sum(),
        );
        let mut report = gate::judge(plans, || progress.step())?;
        drop(progress);
        let is_rendered = argo::builds_so_far() > 0 && report.skipped.is_none();
        ui.show(Event::Checked { is_rendered });
        if let Some(why) = &report.skipped {
            ui.aside(&format!("The check through Helm was skipped: {why}."));
        } else if report.is_sampled {
            ui.aside("Not every cluster's workloads were built; `incubate check --deep` builds them all.");
        }
        if let [only] = plans[..] {
            finding::on_one_branch(
                &mut report.findings,
                only.impact.after.branch.name.as_deref(),
            );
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
        refuse_errors(report)
    }

    fn show_losses(&self, losses: &Losses) {
        if let Some((_, cause, _)) = self.intent.removal() {
            self.repo.ui().show(Event::Losses(losses, cause));
        }
    }

    fn confirm(&self, branches: &[&str]) -> Result<()> {
        match (self.repo.options.consent, self.intent.removal()) {
            (Consent::Given, _) | (Consent::NobodyToAsk, None) => Ok(()),
            (Consent::Ask, None) => self.repo.ui().confirm(Confirmation::Commit { branches }),
            (Consent::Ask, Some((.., question))) => self.repo.ui().confirm(question),
            (Consent::NobodyToAsk, Some(_)) => Err(Error::usage("missing-flags", "missing --yes")
                .hint("a removal has to be confirmed; --dry-run shows it first")),
        }
    }

    /// No branch is made until every commit is written. `attributes` are those of each plan.
    fn commit(
        &self,
        proposals: &mut [Proposal<'_>],
        effects: &[Option<Effect<'_>>],
        attributes: Vec<ChangeAttributes>,
        committer: &Committer,
        report: &GateReport,
        losses: &Losses,
    ) -> Result<()> {
        let mut written = Vec::new();
        let planned = proposals
            .iter_mut()
            .zip(effects)
            .filter(|(proposal, _)| proposal.plan().is_some());
        for ((proposal, effect), attributes) in planned.zip(attributes) {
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
            let (merge, sources) = match &proposal.stage {
                Stage::Amending(_, amendment) => (amendment.merge.as_deref(), &amendment.sources),
                _ => (None, &self.branches.bases),
            };
            let can_be_amended =
                matches!(self.intent, Intent::Onboard) && proposal.clusters.len() == 1;
            let message = message::commit(
                subject,
                plan,
                &report.children,
                losses,
                effect.as_ref().and_then(|effect| effect.proof.get()),
                &proposal.invocations,
                if can_be_amended { sources } else { &[] },
            );
            let tip = match merge {
                Some(merge) => self.commit_after_merge(
                    committer,
                    proposal,
                    [merge, changes],
                    parent,
                    &message,
                )?,
                None => git::commit(
                    &self.repo.git,
                    committer,
                    &[parent],
                    changes,
                    attributes,
                    &message,
                )?,
            };
            written.push((proposal, tip));
        }
        for (proposal, tip) in written {
            proposal.stage = self.create_branch(proposal, tip)?;
        }
        Ok(())
    }

    /// Merges the base into the branch at `tip`, and commits `changes` on that if there are any.
    fn commit_after_merge(
        &self,
        committer: &Committer,
        proposal: &Proposal<'_>,
        [merge, changes]: [&[Change]; 2],
        tip: Oid,
        message: &str,
    ) -> Result<Oid> {
        let commit = |parents: &[Oid], changes, message: &str| {
            let attributes = git::attributes_of(&self.repo.git, parents.last().copied(), changes)?;
            git::commit(
                &self.repo.git,
                committer,
                parents,
                changes,
                attributes,
                message,
            )
        };
        let parents = [tip, proposal.base.commit];
        if changes.is_empty() {
            return commit(&parents, merge, message);
        }
        let subject = format!("Merge {} into {}\n", proposal.base.branch, proposal.branch);
        commit(&[commit(&parents, merge, &subject)?], changes, message)
    }

    fn create_branch(&self, proposal: &Proposal<'_>, tip: Oid) -> Result<Stage> {
        let (git, branch) = (&self.repo.git, &proposal.branch);
        let from = if let Stage::Amending(_, amendment) = &proposal.stage {
            amendment.local_tip
        } else {
            None
        };
        if git::advance_branch(git, branch, from, tip)? == Created::Yes {
            return Ok(Stage::Committed(ReviewBranch {
                tip,
                commit: git::recorded(git, tip)?,
                is_local: true,
                is_pushed: false,
            }));
        }
        // Another run was quicker, and may have had the same answers.
        match review::find_exactly(
            &self.repo.history(proposal.base),
            branch,
            None,
            &proposal.invocations,
        )? {
            Some(found) => Ok(Stage::InReview(found)),
            None => Err(Error::system(
                "git",
                format!("another process is changing the branch {branch}"),
            )
            .hint("run this again")),
        }
    }
}

fn refuse_errors(report: GateReport) -> Result<GateReport> {
    let errors = report
        .findings
        .iter()
        .filter(|finding| finding.is_error())
        .collect_vec();
    if errors.is_empty() {
        return Ok(report);
    }
    let message = format!(
        "this change would cause {}, so nothing was committed",
        text::count(errors.len(), "error")
    );
    let only_builds_fail = errors
        .iter()
        .all(|finding| finding.rule == rendering::FAILED.name);
    Err(Error::refused("findings", message)
        .hint("the lines are those of the files as they would be; change the answers, or what they were made from")
        .hints(only_builds_fail.then(|| "to commit it and mend it on the branch, add --no-render".to_owned()))
        .findings(report.findings))
}
