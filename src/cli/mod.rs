//! The terminal: arguments in, and data, talk and an exit code out.

mod args;
mod commands;
mod deliver;
mod findings;
mod losses;
mod options;
mod preview;
mod prompt;
mod report;
mod session;
mod ui;
mod wizard;

use std::process::ExitCode;

use args::{App, Cli, Command, Format, Templates};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
pub use deliver::Work;
pub use session::Session;
use ui::Ui;

use crate::error::{Error, Result};
use crate::interrupt;

pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(refusal) => return usage(&refusal),
    };
    let ui = Ui::new(cli.global.clone());
    let is_json = cli.global.format == Format::Json;
    interrupt::install(move || {
        prompt::restore_terminal();
        commands::demo::discard();
        if is_json {
            report::Report::default().print(Some(&Error::interrupted()));
        }
    });
    let result = run(&ui, cli);
    if interrupt::requested() {
        // The handler is about to end the process, and has the last word.
        std::thread::sleep(std::time::Duration::from_secs(1));
    }
    ui.finish(result)
}

fn run(ui: &Ui, cli: Cli) -> Result<()> {
    if let Some(directory) = &cli.global.directory {
        std::env::set_current_dir(directory).map_err(|cause| {
            Error::usage("usage", format!("-C {}: {cause}", directory.display()))
                .hint("give a folder that exists")
        })?;
    }
    if cli.global.format == Format::Github && !matches!(cli.command, Some(Command::Check(_))) {
        return Err(Error::usage("usage", "--format github is for `check` alone").hint("use text or json"));
    }
    match cli.command {
        None if ui.is_terminal() => commands::add::run(ui, args::Add::default()),
        None if ui.is_json() => Err(Error::usage("usage", "missing a command").hint("--help lists them")),
        None => {
            ui.data(&Cli::command().render_help().to_string());
            Ok(())
        }
        Some(Command::Add(add)) => commands::add::run(ui, add),
        Some(Command::Remove(remove)) => commands::remove::run(ui, &remove),
        Some(Command::App(App::Add(add))) => commands::app::add(ui, &add),
        Some(Command::App(App::Remove(remove))) => commands::app::remove(ui, &remove),
        Some(Command::Check(check)) => commands::check::run(ui, &check),
        Some(Command::List(list)) => commands::list::run(ui, &list),
        Some(Command::Render(render)) => commands::render::run(ui, &render),
        Some(Command::Catalog { app }) => commands::catalog::run(ui, app.as_deref()),
        Some(Command::Templates(Templates::Export)) => commands::templates::export(ui),
        Some(Command::Templates(Templates::Test { update, set })) => {
            commands::templates::test(ui, update, &set)
        }
        Some(Command::Init(init)) => commands::init::run(ui, &init),
        Some(Command::Demo { dir }) => commands::demo::run(ui, dir),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "incubate", &mut script);
            let script = String::from_utf8_lossy(&script);
            ui.data(&script);
            ui.report().add("script", script);
            Ok(())
        }
    }
}

/// clap's help or complaint. A script that asked for JSON gets its one object even now.
fn usage(refusal: &clap::Error) -> ExitCode {
    let said = refusal.render().to_string();
    let arguments: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    if arguments.iter().all(|word| crate::text::printable(word) == *word) {
        let _ = refusal.print();
    } else {
        ui::write_stderr(&crate::text::printable_lines(&said));
    }
    let wants_json = arguments.windows(2).any(|pair| pair == ["--format", "json"])
        || arguments.iter().any(|word| word == "--format=json");
    if wants_json && refusal.use_stderr() {
        let cause = said.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let tips = said.lines().filter_map(|line| line.trim().strip_prefix("tip: ")).map(str::to_owned);
        let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
        let error = match refusal.kind() {
            ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => Error::usage("usage", "missing a command"),
            ErrorKind::MissingRequiredArgument => Error::usage("missing-flags", cause),
            _ => Error::usage("usage", cause),
        };
        report::Report::default().print(Some(&error.hints(tips).hint("--help lists the flags")));
    }
    ExitCode::from(if refusal.use_stderr() { crate::error::Fault::Usage as u8 } else { 0 })
}
