//! `incubate add --from`: many clusters, one branch for each base.

use std::io::Read;
use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::add::delivery;
use crate::cli::args::Commit;
use crate::cli::deliver::{Proposal, Work};
use crate::cli::session::{Ground, Session};
use crate::cli::ui::Ui;
use crate::copy::FleetCache;
use crate::error::{Error, Fault, Result};
use crate::finding::Finding;
use crate::plan::Plan;
use crate::planners::add;
use crate::request::Invocation;
use crate::request::batch::{self, Row};
use crate::review::{BATCH, EarlierRun, ONBOARD, in_review, onboarding_branch, standing};
use crate::{git, text};

pub fn run(ui: &Ui, session: &Session, file: &Path, strict: bool, options: &Commit) -> Result<()> {
    let (mut rows, malformed) = read(file, session)?;
    rows.iter_mut().for_each(|row| row.request.strict |= strict);
    let mut by_base: IndexMap<&str, Vec<&Row>> = IndexMap::new();
    rows.iter().for_each(|row| by_base.entry(&row.request.id.env.branch).or_default().push(row));
    let needed: Vec<_> = by_base.keys().copied().collect();
    // The file's own faults come before whatever else stops the run.
    let stopped = |error: Error| if malformed.is_empty() { error } else { refusal(&malformed, Vec::new()) };
    options.require_one_base(&needed).map_err(stopped)?;
    session.fetch(options, &needed, &[ONBOARD.to_owned()]).map_err(stopped)?;
    let ground = session.ground(ui, options, &needed).map_err(stopped)?;

    let planner = Planner { session, ground: &ground, options, cache: &FleetCache::new(&ground.fleet) };
    let progress = ui.progress("Planning", rows.len());
    let (mut proposals, mut faults) = (Vec::new(), Vec::new());
    for (branch, rows) in &by_base {
        match planner.proposals(branch, rows, &mut faults, &|| progress.step()) {
            Ok(more) => proposals.extend(more),
            Err(error) if malformed.is_empty() => return Err(error),
            Err(_) => {}
        }
    }
    drop(progress);
    if malformed.is_empty() && faults.is_empty() {
        return delivery(ui, session, &ground, options).run(proposals);
    }
    Err(refusal(&malformed, faults))
}

/// Every fault, in the order of the lines.
fn refusal(malformed: &[Finding], faults: Vec<(&Row, Error)>) -> Error {
    let is_usage = !malformed.is_empty() || faults.iter().all(|(_, error)| error.fault == Fault::Usage);
    let of_rows =
        faults.into_iter().map(|(row, error)| (batch::fault_of(&row.place, &error), error.findings));
    let mut all: Vec<_> = malformed.iter().map(|fault| (fault.clone(), Vec::new())).chain(of_rows).collect();
    all.sort_by_key(|(fault, _)| fault.place.line);
    let findings = all.into_iter().flat_map(|(fault, details)| [fault].into_iter().chain(details));
    batch::refusal(if is_usage { Error::usage } else { Error::refused }, findings.collect())
}

fn read(file: &Path, session: &Session) -> Result<(Vec<Row>, Vec<Finding>)> {
    let is_stdin = file == Path::new("-");
    let source: std::io::Result<Box<dyn Read>> = if is_stdin {
        Ok(Box::new(std::io::stdin()))
    } else {
        std::fs::File::open(file).map(|file| Box::new(file) as _)
    };
    let mut bytes = Vec::new();
    source.and_then(|source| source.take(batch::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)).map_err(
        |cause| {
            Error::usage("unreadable-batch", format!("--from {}: {cause}", file.display()))
                .hint("give a file, or - for standard input; after -C, a path starts in that folder")
        },
    )?;
    batch::read(
        &if is_stdin { "<stdin>".to_owned() } else { file.display().to_string() },
        &bytes,
        &session.settings.layout,
    )
}

struct Planner<'a> {
    session: &'a Session,
    ground: &'a Ground,
    options: &'a Commit,
    cache: &'a FleetCache<'a>,
}

impl<'a> Planner<'a> {
    /// One proposal for the new rows of a base, one for the merged ones, and one for each branch in review.
    fn proposals(
        &self,
        env_branch: &str,
        rows: &[&'a Row],
        faults: &mut Vec<(&'a Row, Error)>,
        done: &(dyn Fn() + Sync),
    ) -> Result<Vec<Proposal<'a>>> {
        let base = self.ground.base(self.session, env_branch)?;
        add::branch_for(&self.ground.fleet, env_branch)?;
        let history = self.session.history(base);
        let given = self.options.branch.as_ref();
        let own_branch = |row: &Row| {
            given.filter(|_| rows.len() == 1).cloned().unwrap_or_else(|| onboarding_branch(&row.request.id))
        };
        let standings: Vec<_> = rows
            .par_iter()
            .map(|row| {
                standing(&history, self.session, &self.ground.fleet, &row.request, &own_branch(row), false)
            })
            .collect();
        let proposal = |branch: &str, rows: &[&Row], work| {
            let clusters: Vec<_> = rows.iter().map(|row| row.request.id.clone()).collect();
            let subject = match clusters.as_slice() {
                [only] => format!("Onboard {only}"),
                _ => format!("Onboard {} into {env_branch}", text::count(clusters.len(), "cluster")),
            };
            Proposal {
                base,
                branch: branch.to_owned(),
                subject,
                requests: self.requests(rows),
                clusters,
                work,
            }
        };
        let reviewed = |branch: &str, rows: &[&Row], pending| {
            let work = in_review(&history, branch, pending, rows.iter().any(|row| row.request.strict));
            work.map(|work| proposal(branch, rows, work))
        };
        let key_file =
            |rows: &[&Row]| rows.first().map(|row| self.session.settings.layout.key_file(&row.request.id));

        let (mut proposals, mut merged, mut open) = (Vec::new(), Vec::new(), Vec::new());
        let mut batched: IndexMap<&str, Vec<&Row>> = IndexMap::new();
        for (row, standing) in rows.iter().copied().zip(standings) {
            match standing {
                Ok(EarlierRun::New) => open.push(row),
                Ok(EarlierRun::Merged) => merged.push(row),
                Ok(EarlierRun::Batched(branch)) => batched.entry(branch).or_default().push(row),
                Ok(EarlierRun::Pending(pending)) => {
                    proposals.push(reviewed(&own_branch(row), &[row], *pending)?)
                }
                Err(error) => faults.push(of_row(row, error)?),
            }
        }
        for (branch, rows) in batched {
            let pending = history.pending(branch, key_file(&rows).as_deref(), |_| true)?;
            proposals.extend(pending.map(|pending| reviewed(branch, &rows, pending)).transpose()?);
        }
        if !merged.is_empty() {
            let names = text::short_list(merged.iter().map(|row| &row.request.id.name), 5);
            proposals.push(proposal(
                "",
                &merged,
                Work::Exists(format!("{} has {names} already.", base.source)),
            ));
        }
        let requests = self.requests(&open);
        let branch = match (given, open.as_slice()) {
            (_, []) => return Ok(proposals),
            (Some(given), _) => given.clone(),
            (_, [only]) => onboarding_branch(&only.request.id),
            _ => format!(
                "{BATCH}/{env_branch}-{}",
                git::digest(&requests.iter().map(Invocation::whole).join("\n"))
            ),
        };
        let new = match history.pending_exactly(&branch, key_file(&open).as_deref(), &requests)? {
            Some(pending) => reviewed(&branch, &open, pending)?,
            None => proposal(&branch, &open, Work::New(self.plan(&open, faults, done)?)),
        };
        proposals.insert(0, new);
        Ok(proposals)
    }

    fn requests(&self, rows: &[&Row]) -> Vec<Invocation> {
        let requests = rows.iter().map(|row| row.request.invocation(self.session.given_url.as_ref()));
        requests.sorted_by_cached_key(Invocation::whole).collect()
    }

    fn plan(
        &self,
        rows: &[&'a Row],
        faults: &mut Vec<(&'a Row, Error)>,
        done: &(dyn Fn() + Sync),
    ) -> Result<Plan> {
        let planned: Vec<_> = rows
            .par_iter()
            .map(|row| add::plan(self.cache, &row.request).and_then(Plan::complete))
            .inspect(|_| done())
            .collect();
        let mut plans = Vec::new();
        for (row, plan) in rows.iter().zip(planned) {
            match plan {
                Ok(plan) => plans.push(Plan {
                    notes: plan.notes.iter().map(|note| format!("{}: {note}", row.request.id.name)).collect(),
                    ..plan
                }),
                Err(error) => faults.push(of_row(row, error)?),
            }
        }
        Plan::joined(plans)
    }
}

/// A failure of git or the system is no row's fault, and ends the run.
fn of_row(row: &Row, error: Error) -> Result<(&Row, Error)> {
    if matches!(error.fault, Fault::System | Fault::Interrupted) { Err(error) } else { Ok((row, error)) }
}
