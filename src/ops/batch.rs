//! `incubate add --from`: many clusters, one branch for each base.

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::proposal::{Proposal, Stage};
use super::{EnvBranches, FleetRepo, Outcome, Progress, add, env_branches, fetch, findable};
use crate::copy::FleetCache;
use crate::error::{Error, Fault, Result};
use crate::finding::Finding;
use crate::git::Base;
use crate::plan::Plan;
use crate::request::Invocation;
use crate::request::batch::{self, Batch, Row};
use crate::review::{self, EarlierRun, Matching, ReviewBranch, branch_names};
use crate::{planners, text};

pub fn run(
    repo: &FleetRepo<'_>,
    Batch {
        rows,
        faults: malformed,
    }: &Batch,
) -> Result<Outcome> {
    let mut by_base: IndexMap<&str, Vec<&Row>> = IndexMap::new();
    for row in rows {
        by_base
            .entry(&row.request.id.env.branch)
            .or_default()
            .push(row);
    }
    let needed = by_base.keys().copied().collect_vec();
    // The file's own faults come before whatever else stops the run.
    let stopped = |error: Error| {
        if malformed.is_empty() {
            error
        } else {
            refusal(malformed, Vec::new())
        }
    };
    repo.options.require_one_base(&needed).map_err(stopped)?;
    fetch::fetch(repo, &needed, &[branch_names::ONBOARD.to_owned()]).map_err(stopped)?;
    let branches = env_branches::env_branches_to_change(repo, &needed).map_err(stopped)?;

    let mut planner = Planner {
        repo,
        branches: &branches,
        cache: FleetCache::new(&branches.fleet, repo.options.build()),
        progress: repo.ui().progress("Planning", rows.len()),
        refused: Vec::new(),
    };
    let mut proposals = Vec::new();
    for (env_branch, rows) in &by_base {
        match planner.proposals(env_branch, rows) {
            Ok(more) => proposals.extend(more),
            Err(error) if malformed.is_empty() => return Err(error),
            Err(_) => {}
        }
    }
    let refused = planner.finish();
    if !malformed.is_empty() || !refused.is_empty() {
        return Err(refusal(malformed, refused));
    }
    Ok(add::deliver(repo, &branches, proposals))
}

/// A row that is well formed, and cannot be done.
struct Refused<'a> {
    row: &'a Row,
    error: Error,
}

/// Every fault, in the order of the lines.
fn refusal(malformed: &[Finding], refused: Vec<Refused<'_>>) -> Error {
    let is_usage = !malformed.is_empty()
        || refused
            .iter()
            .all(|refused| refused.error.fault == Fault::Usage);
    let with_details = |Refused { row, error }| {
        [vec![batch::fault_of(&row.place, &error)], error.findings].concat()
    };
    let by_row = malformed
        .iter()
        .map(|fault| vec![fault.clone()])
        .chain(refused.into_iter().map(with_details));
    let findings = by_row
        .sorted_by_key(|findings| findings[0].place.line)
        .flatten();
    batch::refusal(
        if is_usage {
            Error::usage
        } else {
            Error::refused
        },
        findings.collect(),
    )
}

struct Planner<'a> {
    repo: &'a FleetRepo<'a>,
    branches: &'a EnvBranches,
    cache: FleetCache<'a>,
    progress: Box<dyn Progress>,
    refused: Vec<Refused<'a>>,
}

impl<'a> Planner<'a> {
    /// One proposal for the new rows of a base, one for each branch in review, and one for the
    /// merged rows.
    fn proposals(&mut self, env_branch: &str, rows: &[&'a Row]) -> Result<Vec<Proposal<'a>>> {
        let (repo, fleet) = (self.repo, &self.branches.fleet);
        let base = self.branches.base(repo, env_branch)?;
        planners::add::branch_for(fleet, env_branch)?;
        let history = repo.history(base);
        let own_branch = |row: &Row| {
            let usual = branch_names::onboarding(&row.request.id);
            if rows.len() == 1 {
                repo.review_branch(usual)
            } else {
                usual
            }
        };
        let earlier_run = |Row { request, .. }: &Row, branch: &str| {
            let invocation = repo.invocation_of(request);
            review::earlier_run(
                &history,
                fleet,
                request,
                &invocation,
                branch,
                Matching::Exact,
            )
        };
        let earlier_runs: Vec<_> = rows
            .par_iter()
            .map(|row| earlier_run(row, &own_branch(row)))
            .collect();

        let (mut proposals, mut merged, mut new) = (Vec::new(), Vec::new(), Vec::new());
        let mut in_batches: IndexMap<&str, Vec<&Row>> = IndexMap::new();
        for (row, earlier) in rows.iter().copied().zip(earlier_runs) {
            match earlier {
                Ok(None) => new.push(row),
                Ok(Some(EarlierRun::Merged)) => merged.push(row),
                Ok(Some(EarlierRun::InBatch(branch))) => {
                    in_batches.entry(branch).or_default().push(row)
                }
                Ok(Some(EarlierRun::OnOwnBranch(found))) => {
                    proposals.push(self.in_review(base, &own_branch(row), &[row], *found)?)
                }
                Err(error) => self.refuse(row, error)?,
            }
        }
        for (branch, rows) in in_batches {
            if let Some(found) = review::find_batch(&history, branch, &rows[0].request.id)? {
                proposals.push(self.in_review(base, branch, &rows, found)?);
            }
        }
        if !merged.is_empty() {
            let names = text::short_list(merged.iter().map(|row| &row.request.id.name), 5);
            let stage = Stage::Merged(format!("{} has {names} already.", base.source));
            proposals.push(self.proposal(base, "", &merged, stage));
        }
        if !new.is_empty() {
            proposals.insert(0, self.for_new_rows(base, &new)?);
        }
        Ok(proposals)
    }

    fn for_new_rows(&mut self, base: &'a Base, rows: &[&'a Row]) -> Result<Proposal<'a>> {
        let invocations = self.invocations(rows);
        let branch = self.repo.review_branch(match rows {
            [only] => branch_names::onboarding(&only.request.id),
            _ => branch_names::batch(&base.branch, &invocations),
        });
        let key_file = self.repo.layout().key_file(&rows[0].request.id);
        if let Some(found) = review::find_exactly(
            &self.repo.history(base),
            &branch,
            key_file.as_deref(),
            &invocations,
        )? {
            return self.in_review(base, &branch, rows, found);
        }
        let (plan, fleet) = (self.plan(rows)?, &self.branches.fleet);
        let onto = planners::add::branch_for(fleet, &base.branch)?;
        let plan = findable::with_settings(self.repo, fleet, onto, plan)?;
        Ok(self.proposal(base, &branch, rows, Stage::Planned(plan)))
    }

    fn plan(&mut self, rows: &[&'a Row]) -> Result<Plan> {
        let plan =
            |row: &&Row| planners::add::plan(&self.cache, &row.request).and_then(Plan::complete);
        let planned: Vec<_> = rows
            .par_iter()
            .map(plan)
            .inspect(|_| self.progress.step())
            .collect();
        let mut plans = Vec::new();
        for (row, plan) in rows.iter().zip(planned) {
            match plan {
                Ok(plan) => {
                    let notes = plan
                        .notes
                        .iter()
                        .map(|note| format!("{}: {note}", row.request.id.name));
                    plans.push(Plan {
                        notes: notes.collect(),
                        ..plan
                    });
                }
                Err(error) => self.refuse(row, error)?,
            }
        }
        Plan::joined(plans)
    }

    fn in_review(
        &self,
        base: &'a Base,
        branch: &str,
        rows: &[&Row],
        found: ReviewBranch,
    ) -> Result<Proposal<'a>> {
        if rows.iter().any(|row| row.request.strict) {
            review::require_reviewed(&self.repo.history(base), branch, &found)?;
        }
        Ok(self.proposal(base, branch, rows, Stage::InReview(found)))
    }

    fn proposal(&self, base: &'a Base, branch: &str, rows: &[&Row], stage: Stage) -> Proposal<'a> {
        let clusters = rows.iter().map(|row| row.request.id.clone()).collect_vec();
        let subject = match clusters.as_slice() {
            [only] => format!("Onboard {only}"),
            _ => format!(
                "Onboard {} into {}",
                text::count(clusters.len(), "cluster"),
                base.branch
            ),
        };
        Proposal {
            base,
            branch: branch.to_owned(),
            subject,
            invocations: self.invocations(rows),
            clusters,
            stage,
        }
    }

    fn invocations(&self, rows: &[&Row]) -> Vec<Invocation> {
        let invocations = rows.iter().map(|row| self.repo.invocation_of(&row.request));
        invocations
            .sorted_by_cached_key(Invocation::whole)
            .collect()
    }

    /// A failure of git or the system is no row's fault, and ends the run.
    fn refuse(&mut self, row: &'a Row, error: Error) -> Result<()> {
        if matches!(error.fault, Fault::System | Fault::Interrupted) {
            return Err(error);
        }
        self.refused.push(Refused { row, error });
        Ok(())
    }

    /// Ends the counter, and gives the rows that were refused.
    fn finish(self) -> Vec<Refused<'a>> {
        self.refused
    }
}
