//! `incubate add --from`: many clusters, one branch for each base.

use std::io::Read;
use std::path::Path;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::add::{delivery, standing};
use crate::batch::{self, Row};
use crate::cli::args::Commit;
use crate::cli::deliver::{Proposal, Work};
use crate::cli::session::{Ground, Session};
use crate::cli::ui::Ui;
use crate::error::{Error, Fault, Result};
use crate::plan::like::Library;
use crate::plan::standing::{ONBOARD, onboarding_branch};
use crate::plan::{Plan, add};
use crate::{git, text};

pub fn run(ui: &Ui, session: &Session, file: &Path, strict: bool, options: &Commit) -> Result<()> {
    let mut rows = read(file, session)?;
    rows.iter_mut().for_each(|row| row.request.strict |= strict);
    let mut by_base: IndexMap<&str, Vec<&Row>> = IndexMap::new();
    rows.iter().for_each(|row| by_base.entry(&row.request.id.env.branch).or_default().push(row));
    let needed: Vec<_> = by_base.keys().copied().collect();
    options.require_one_base(&needed)?;
    session.fetch(options, &needed, &[ONBOARD.to_owned()])?;
    let ground = session.ground(ui, options, &needed)?;

    let planner = Planner { session, ground: &ground, options, library: &Library::new(&ground.fleet) };
    let progress = ui.progress("Planning", rows.len());
    let (mut proposals, mut faults) = (Vec::new(), Vec::new());
    for (branch, rows) in &by_base {
        proposals.extend(planner.proposals(branch, rows, &mut faults, &|| progress.step())?);
    }
    drop(progress);
    if faults.is_empty() {
        return delivery(ui, session, &ground, options).run(proposals);
    }
    let make = if faults.iter().all(|(_, error)| error.fault == Fault::Usage) {
        Error::usage
    } else {
        Error::refused
    };
    faults.sort_by_key(|(row, _)| row.place.line);
    let findings = faults.iter().flat_map(|(row, error)| {
        [batch::fault_of(&row.place, error)].into_iter().chain(error.findings.clone())
    });
    Err(batch::refusal(make, findings.collect()))
}

fn read(file: &Path, session: &Session) -> Result<Vec<Row>> {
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
        &session.settings.convention,
    )
}

struct Planner<'a> {
    session: &'a Session,
    ground: &'a Ground,
    options: &'a Commit,
    library: &'a Library<'a>,
}

impl<'a> Planner<'a> {
    /// One proposal for the new rows of a base, and one for each row that is merged or in review by itself.
    fn proposals(
        &self,
        env_branch: &str,
        rows: &[&'a Row],
        faults: &mut Vec<(&'a Row, Error)>,
        done: &(dyn Fn() + Sync),
    ) -> Result<Vec<Proposal<'a>>> {
        let base = self.ground.base(self.session, env_branch)?;
        add::branch_for(&self.ground.fleet, env_branch)?;
        let mut requests: Vec<_> =
            rows.iter().map(|row| self.session.recorded(row.request.words())).collect();
        requests.sort();
        let branch = self.options.branch.clone().unwrap_or_else(|| match rows {
            [only] => onboarding_branch(&only.request.id),
            _ => format!("{ONBOARD}-batch/{env_branch}-{}", git::digest(&requests.join("\n"))),
        });
        let proposal = |branch: String, rows: &[&Row], requests: Vec<String>, work| {
            let clusters: Vec<_> = rows.iter().map(|row| row.request.id.clone()).collect();
            let subject = match clusters.as_slice() {
                [only] => format!("Onboard {only}"),
                _ => format!("Onboard {} into {env_branch}", text::count(clusters.len(), "cluster")),
            };
            Proposal { base, branch, subject, requests, clusters, work }
        };
        let own_branch =
            |row: &Row| if rows.len() == 1 { branch.clone() } else { onboarding_branch(&row.request.id) };
        let standings: Vec<_> = rows
            .par_iter()
            .map(|row| standing(self.session, self.ground, &row.request, &own_branch(row), false))
            .collect();

        let (mut proposals, mut merged, mut open) = (Vec::new(), Vec::new(), Vec::new());
        for (row, standing) in rows.iter().copied().zip(standings) {
            match standing {
                Ok(None) => open.push(row),
                Ok(Some(Work::Exists(_))) => merged.push(row),
                Ok(Some(work)) => proposals.push(proposal(own_branch(row), &[row], Vec::new(), work)),
                Err(error) => faults.push(of_row(row, error)?),
            }
        }
        if !merged.is_empty() {
            let how = format!(
                "{} has {} already.",
                base.source,
                text::short_list(merged.iter().map(|row| &row.request.id.name), 5)
            );
            proposals.push(proposal(String::new(), &merged, Vec::new(), Work::Exists(how)));
        }
        let Some(first) = open.first() else { return Ok(proposals) };
        let key_file = self.session.settings.convention.values_path(&first.request.id);
        let work = match self.session.history(base).pending_exactly(&branch, Some(&key_file), &requests)? {
            Some(pending) => Work::Pending(pending),
            None => Work::New(self.plan(&open, faults, done)?),
        };
        proposals.insert(0, proposal(branch.clone(), &open, requests, work));
        Ok(proposals)
    }

    fn plan(
        &self,
        rows: &[&'a Row],
        faults: &mut Vec<(&'a Row, Error)>,
        done: &(dyn Fn() + Sync),
    ) -> Result<Plan> {
        let planned: Vec<_> = rows
            .par_iter()
            .map(|row| add::plan(self.library, &row.request).and_then(Plan::complete))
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
