//! `incubate templates export` and `incubate templates test`.

use crate::cli::args;
use crate::cli::terminal::Terminal;
use crate::error::Result;
use crate::ops::templates::{StaleSnapshots, Tested};
use crate::ops::{self, Event, Ui};
use crate::request::Inputs;
use crate::text;

pub fn run(terminal: &Terminal, command: &args::Templates) -> Result<()> {
    let written = match command {
        args::Templates::Export => {
            let written = ops::templates::export(terminal.context())?;
            terminal.done(&format!(
                "Wrote {}.",
                text::count(written.len(), "template")
            ));
            terminal.show(Event::Files(&written));
            terminal.say(
                "Edit those that you want to change, and delete the rest, \
                 which then follow each new release.",
            );
            written
        }
        args::Templates::Test { update, set } => {
            let stale = if *update {
                StaleSnapshots::Update
            } else {
                StaleSnapshots::Report
            };
            let Tested {
                cases,
                findings,
                written,
            } = ops::templates::test(terminal.context(), &Inputs::parse(set, &[], &[])?, stale)?;
            terminal.show(Event::Findings(&findings));
            terminal.done(&format!(
                "{cases} envs and kinds render, pass the rules and match their snapshots."
            ));
            terminal.show(Event::Files(&written));
            written
        }
    };
    terminal.report().add("files", written);
    Ok(())
}
