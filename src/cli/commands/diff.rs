//! `incubate diff`.

use crate::argo::Build;
use crate::cli::args::{self, Format};
use crate::cli::output::{DIM, GREEN, RED, YELLOW, paint};
use crate::cli::terminal::Terminal;
use crate::compare::fields::Change;
use crate::error::Result;
use crate::impact::Changes;
use crate::ops::diff::{DiffOutcome, DiffRequest};
use crate::ops::{self, FleetRepo, Ui};
use crate::review::changes::{self, Line};
use crate::review::markdown;

pub fn run(terminal: &Terminal, args: &args::Diff) -> Result<()> {
    let request = DiffRequest {
        since: args.since.as_deref(),
        revision: args.revision.as_deref(),
        build: if args.deep {
            Build::Workloads
        } else {
            Build::Applications
        },
    };
    let DiffOutcome { changes, since } =
        ops::diff::run(&FleetRepo::open_to_read(terminal.context())?, &request)?;
    match terminal.global.format {
        Format::Json => {
            terminal.report().add("applications", &changes.applications);
            terminal.report().add("unexplained", &changes.unexplained);
        }
        Format::Markdown => terminal.data(&markdown::changes(&changes)),
        _ => terminal.painted_data(&painted(&changes)),
    }
    terminal.unknown(&changes.unknown);
    if let Some(sentence) = changes::unexplained(&changes) {
        terminal.aside(&sentence);
    }
    let summary = format!("{}, since {since}", changes::summary(&changes));
    // A tick says that all of the change has been looked at.
    if changes.is_complete() {
        terminal.done(&summary);
    } else {
        terminal.say(&summary);
    }
    Ok(())
}

fn painted(changes: &Changes) -> String {
    let line = |line: Line| {
        let style = match line.change {
            Change::Removed => RED,
            Change::Added => GREEN,
            Change::Changed if line.depth == 0 => YELLOW,
            Change::Changed => DIM,
        };
        paint(style, &line.signed()) + "\n"
    };
    let groups = changes.groups().into_iter();
    groups
        .flat_map(|group| {
            [changes::heading(&group)]
                .into_iter()
                .chain(changes::details(group[0]))
        })
        .map(line)
        .chain(changes::unexplained_lines(changes).map(|line| paint(YELLOW, &line) + "\n"))
        .collect()
}
