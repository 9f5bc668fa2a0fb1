//! What a removal makes Argo CD delete, and the consent to that.

use super::args::Commit;
use super::preview;
use super::ui::{self, BOLD, RED, Ui, paint};
use crate::argo::{Fate, Removal};
use crate::error::{Error, Result};
use crate::plan::{Loss, Losses};
use crate::text;

pub fn show(ui: &Ui, losses: &Losses, removal: Removal) {
    let row = |loss: &Loss| {
        let namespace = loss.namespace.as_ref().map(|name| format!("in {name}"));
        vec![loss.name.clone(), namespace.unwrap_or_default(), loss.outcome.to_owned()]
    };
    let rows = preview::table(&losses.items.iter().map(row).collect::<Vec<_>>());
    let going = || losses.items.iter().filter(|loss| loss.fate != Fate::Protected);
    let (children, others): (Vec<_>, Vec<_>) = going().partition(|loss| loss.is_child);
    let counted = match (children.len(), others.len()) {
        (children, 0) => text::count(children, "child"),
        (0, others) => text::count(others, "resource"),
        (children, others) => {
            format!("{} and {}", text::count(children, "child"), text::count(others, "other resource"))
        }
    };
    let cause = match removal {
        Removal::Cascade => "Offboarding",
        Removal::Pruning => "Pruning, after the merge,",
    };
    let at_least = if losses.doubts.is_empty() { "" } else { "at least " };
    if !rows.is_empty() {
        let rows: String = rows.iter().map(|row| format!("  {}\n", paint(RED, row))).collect();
        let heading = format!("{cause} makes Argo CD delete {at_least}{counted}:");
        ui::write_stderr(&format!("{}\n{rows}\n", paint(BOLD, &heading)));
    }
    losses.doubts.iter().for_each(|doubt| ui.warn(doubt));
    let destroyed = losses.items.iter().filter(|loss| loss.fate == Fate::Destroyed);
    ui.report().add("destroys", destroyed.map(|loss| &loss.name).collect::<Vec<_>>());
}

/// Takes `--yes`, or what `ask` gets.
pub fn consent(ui: &Ui, options: &Commit, ask: impl Fn() -> Result<()>) -> Result<()> {
    match (options.yes, ui.is_terminal()) {
        (true, _) => Ok(()),
        (false, true) => ask(),
        (false, false) => Err(Error::usage("missing-flags", "missing --yes")
            .hint("a removal has to be confirmed; --dry-run shows it first")),
    }
}
