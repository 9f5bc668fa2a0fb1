//! `incubate add`.

use std::path::Path;

use crate::cli::output::{BOLD, CYAN, paint, write_stderr};
use crate::cli::terminal::Terminal;
use crate::cli::{args, wizard};
use crate::error::{Error, Result};
use crate::ops::add::Onboarding;
use crate::ops::choices::Choices;
use crate::ops::{self, FleetRepo};
use crate::request::{Answers, Request, batch};
use crate::text;

pub fn run(
    terminal: &Terminal,
    args::Add {
        answers,
        from,
        commit,
    }: args::Add,
) -> Result<()> {
    let repo = super::open(terminal, &commit)?;
    let Some(file) = from else {
        return one_cluster(terminal, repo, answers, &commit);
    };
    let mut batch = batch::read_file(&file, repo.layout(), &|row| repo.env_for(row))?;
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
    let asks = repo.options.asks();
    let answers = if asks {
        wizard::settle_layout(&repo, answers)?
    } else {
        answers
    };
    let answers = repo.complete(answers)?;
    let (mut branches, mut request) = if asks {
        wizard::name_cluster(&repo, answers)?
    } else {
        ops::add::from_flags(&repo, &answers)?
    };
    // A failure after the questions must not cost the answers.
    let with_answers =
        |error: Error, command: &str| error.hint(format!("your answers so far: {command}"));
    if asks
        && !Choices::new(&repo, &branches).is_done_already(&request)?
        && let Err(error) = wizard::describe_cluster(&mut repo, &mut branches, &mut request)
    {
        let answers = ops::add::shown_answers(&repo, &branches, &request);
        return Err(with_answers(
            error,
            &repeating(terminal, &answers, &request, commit),
        ));
    }

    let Onboarding {
        answers,
        is_new,
        outcome,
    } = ops::add::run(&repo, &branches, &request)?;
    let command = repeating(terminal, &answers, &request, commit);
    terminal.report().command = Some(command.clone());
    if !(asks && is_new) {
        return terminal.conclude(outcome);
    }
    terminal
        .conclude(outcome)
        .map_err(|error| with_answers(error, &command))?;
    write_stderr(&format!(
        "\n{}\n  {}\n",
        paint(BOLD, "The same, without questions"),
        paint(CYAN, &command)
    ));
    Ok(())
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
