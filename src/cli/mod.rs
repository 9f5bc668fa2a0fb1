//! The terminal: arguments in, and data, talk and an exit code out.

mod args;
mod commands;
mod findings;
mod losses;
mod output;
mod preview;
mod progress;
mod prompt;
mod report;
mod review_list;
mod sarif;
mod summary;
mod terminal;
mod verbose;
mod wizard;

use std::process::ExitCode;

use args::{App, Cli, Command, Format};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use output::write_stderr;
use terminal::Terminal;

use crate::error::{Error, Result};
use crate::ops::{self, Ui};
use crate::{interrupt, secret};

pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(refusal) => return usage(&refusal),
    };
    if cli.global.verbose {
        verbose::enable();
    }
    let terminal = Terminal::new(
        cli.global.clone(),
        cli.command
            .as_ref()
            .and_then(Command::elsewhere)
            .cloned()
            .unwrap_or_default(),
    );
    let is_json = cli.global.format == Format::Json;
    interrupt::install(move || {
        prompt::restore_terminal();
        ops::demo::discard();
        if is_json {
            report::Report::default().print(Some(&Error::interrupted()));
        }
    });
    let result = run(&terminal, cli);
    if interrupt::requested() {
        // The handler is about to end the process, and has the last word.
        std::thread::sleep(std::time::Duration::from_secs(1));
    }
    terminal.finish(result)
}

fn run(terminal: &Terminal, cli: Cli) -> Result<()> {
    if let Some(directory) = &cli.global.directory {
        std::env::set_current_dir(directory).map_err(|cause| {
            Error::usage("usage", format!("-C {}: {cause}", directory.display()))
                .hint("give a folder that exists")
        })?;
    }
    require_fitting_format(&cli)?;
    match cli.command {
        None if terminal.is_attended() => commands::add::run(terminal, args::Add::default()),
        None if terminal.is_json() => {
            Err(Error::usage("usage", "missing a command").hint("--help lists them"))
        }
        None => {
            terminal.data(&Cli::command().render_help().to_string());
            Ok(())
        }
        Some(Command::Add(add)) => commands::add::run(terminal, add),
        Some(Command::Remove(remove)) => commands::remove(terminal, &remove),
        Some(Command::App(App::Add(add))) => commands::app_add(terminal, &add),
        Some(Command::App(App::Remove(remove))) => commands::app_remove(terminal, &remove),
        Some(Command::Check(check)) => commands::check::run(terminal, &check),
        Some(Command::Explain { rule }) => commands::explain::run(terminal, rule.as_deref()),
        Some(Command::Diff(diff)) => commands::diff::run(terminal, &diff),
        Some(Command::Compare(compare)) => commands::compare::run(terminal, &compare),
        Some(Command::List(list)) => commands::list::run(terminal, &list),
        Some(Command::Render(render)) => commands::render(terminal, &render),
        Some(Command::Catalog { app }) => commands::catalog::run(terminal, app.as_deref()),
        Some(Command::Templates(command)) => commands::templates::run(terminal, &command),
        Some(Command::Init(init)) => commands::init(terminal, &init),
        Some(Command::Demo { dir, shape }) => commands::demo(terminal, dir.as_deref(), shape),
        Some(Command::Man { dir }) => {
            let written = std::fs::create_dir_all(&dir)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), &dir));
            written
                .map_err(|cause| Error::io(format_args!("write to {}", dir.display()), &cause))?;
            terminal.done(&format!("Wrote the man pages to {}.", dir.display()));
            Ok(())
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "incubate", &mut script);
            let script = String::from_utf8_lossy(&script);
            terminal.data(&script);
            terminal.report().add("script", script);
            Ok(())
        }
    }
}

fn require_fitting_format(cli: &Cli) -> Result<()> {
    let message = match (cli.global.format, &cli.command) {
        (Format::Text | Format::Json, _)
        | (Format::Github | Format::Sarif, Some(Command::Check(_)))
        | (Format::Markdown, Some(Command::Diff(_) | Command::Compare(_))) => return Ok(()),
        (Format::Github, _) => "--format github is for `check` alone",
        (Format::Sarif, _) => "--format sarif is for `check` alone",
        (Format::Markdown, _) => "--format markdown is for `diff` and `compare` alone",
    };
    Err(Error::usage("usage", message).hint("use text or json"))
}

/// clap's help or complaint. A script that asked for JSON gets its one object even now.
fn usage(refusal: &clap::Error) -> ExitCode {
    let said = refusal.render().to_string();
    let arguments: Vec<_> = std::env::args_os()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    if arguments
        .iter()
        .all(|word| secret::printable(word) == *word)
    {
        let _ = refusal.print();
    } else {
        write_stderr(&secret::printable_lines(&said));
    }
    let wants_json = arguments
        .windows(2)
        .any(|pair| pair == ["--format", "json"])
        || arguments.iter().any(|word| word == "--format=json");
    if wants_json && refusal.use_stderr() {
        let cause = said
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        let tips = said
            .lines()
            .filter_map(|line| line.trim().strip_prefix("tip: "))
            .map(str::to_owned);
        let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
        let error = match refusal.kind() {
            ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
                Error::usage("usage", "missing a command")
            }
            ErrorKind::MissingRequiredArgument => Error::usage("missing-flags", cause),
            _ => Error::usage("usage", cause),
        };
        report::Report::default().print(Some(&error.hints(tips).hint("--help lists the flags")));
    }
    ExitCode::from(if refusal.use_stderr() {
        crate::error::Fault::Usage as u8
    } else {
        0
    })
}
