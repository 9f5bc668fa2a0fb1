//! `incubate add`.

use std::path::Path;

use super::options::open;
use crate::cli::output::{BOLD, CYAN, paint, write_stderr};
use crate::cli::terminal::Terminal;
use crate::cli::wizard::ClusterWizard;
use crate::cli::{args, preview, prompt};
use crate::error::{Error, Result};
use crate::ops::add::Onboarding;
use crate::ops::amend::Purpose;
use crate::ops::{self, EnvBranches, FleetRepo, Outcome, naming};
use crate::request::{Answers, Request, batch};
use crate::{secret, text};

pub fn run(
    terminal: &Terminal,
    args::Add {
        answers,
        from,
        amend,
        refresh,
        commit,
    }: args::Add,
) -> Result<()> {
    ops::add::prepare();
    let mut repo = open(terminal, &commit)?;
    if amend || refresh {
        let purpose = if refresh {
            Purpose::Refresh
        } else {
            Purpose::Amend
        };
        let whole =
            |answers: &str, request: &Request| repeating(terminal, answers, request, &commit);
        let (
            request,
            Onboarding {
                answers, outcome, ..
            },
        ) = ops::amend::run(&mut repo, answers, purpose, whole)?;
        terminal.report().command = Some(whole(&answers, &request));
        return terminal.conclude(outcome);
    }
    let Some(file) = from else {
        return one_cluster(terminal, repo, answers, &commit);
    };
    let mut batch = batch::read_file(&file, repo.layout(), &|row| naming::env_for(&repo, row))?;
    batch
        .rows
        .iter_mut()
        .for_each(|row| row.request.strict |= answers.strict);
    terminal.conclude(ops::batch::run(&repo, &batch)?)
}

pub fn one_cluster(
    terminal: &Terminal,
    mut repo: FleetRepo<'_>,
    answers: Answers,
    commit: &args::Commit,
) -> Result<()> {
    let onboard = |repo: &FleetRepo<'_>, branches: &EnvBranches, request: &Request| -> Result<_> {
        let onboarding = ops::add::run(repo, branches, request)?;
        let command = repeating(terminal, &onboarding.answers, request, commit);
        terminal.report().command = Some(command.clone());
        Ok((onboarding, command))
    };
    if !repo.options.asks() {
        let answers = naming::complete(&mut repo, answers)?;
        let (branches, request) = ops::add::from_flags(&repo, &answers)?;
        return terminal.conclude(onboard(&repo, &branches, &request)?.0.outcome);
    }
    // A failure after the questions must not cost the answers.
    let with_answers =
        |error: Error, command: &str| error.hint(format!("your answers so far: {command}"));
    ClusterWizard::run(
        repo,
        answers,
        |repo, branches, request, asker| {
            terminal.confirm_with(asker);
            let (
                Onboarding {
                    is_new, outcome, ..
                },
                command,
            ) = onboard(repo, branches, request)?;
            if !is_new {
                return terminal.conclude(outcome);
            }
            let reminder = reminder(&outcome);
            terminal
                .conclude(outcome)
                .map_err(|error| with_answers(error, &command))?;
            write_stderr(&reminder.unwrap_or_default());
            write_stderr(&format!(
                "\n{}\n  {}\n",
                paint(BOLD, "The same, without questions"),
                paint(CYAN, &command)
            ));
            Ok(())
        },
        |error, repo, branches, request| {
            let answers = ops::add::shown_answers(repo, branches, request);
            with_answers(error, &repeating(terminal, &answers, request, commit))
        },
    )
}

/// Where the steps have pushed their own start off the screen, says again what stood there.
fn reminder(outcome: &Outcome) -> Option<String> {
    /// The commit's line above the steps, and the command and the shell's prompt below them.
    const OTHER_LINES: usize = 6;
    let change = outcome.changes.first()?;
    let (branch, first) = (change.branch.as_ref()?, change.steps.first()?);
    let is_cut =
        prompt::lines_taken(&preview::steps(&change.steps)) + OTHER_LINES > prompt::height();
    let line = format!(
        "{} Scroll up for step 1: {}",
        paint(BOLD, &format!("The change is for {branch}.")),
        secret::printable(&first.title)
    );
    is_cut.then(|| format!("\n{}\n", prompt::wrapped(&line, 2)))
}

/// The command that makes the same commit, asking nothing.
fn repeating(
    terminal: &Terminal,
    answers: &str,
    request: &Request,
    commit: &args::Commit,
) -> String {
    let shown = |path: Option<&Path>| path.map(|path| path.display().to_string());
    let context = terminal.context();
    let valued = [
        ("-C", &shown(context.elsewhere().as_deref())),
        ("--config", &shown(context.config)),
        ("--branch", &commit.branch),
        ("--base", &commit.base),
        ("--message", &commit.message),
        ("--remote", &commit.remote),
    ];
    let switches = [
        ("--strict", request.strict),
        ("--no-render", commit.no_render),
        ("--fetch", commit.fetch),
        ("--push", commit.push),
        ("--pr", commit.pr),
        ("--yes", true),
    ];
    let valued = valued
        .into_iter()
        .filter_map(|(flag, value)| Some([flag, value.as_deref()?]))
        .flatten();
    let switches = switches
        .into_iter()
        .filter(|(_, is_on)| *is_on)
        .map(|(flag, _)| flag);
    format!("incubate {answers} {}", text::shell(valued.chain(switches)))
}
