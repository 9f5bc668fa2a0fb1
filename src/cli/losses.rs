//! What a removal makes Argo CD delete, and the consent to that.

use super::args::Commit;
use super::preview;
use super::ui::{self, BOLD, RED, Ui, paint};
use crate::error::{Error, Result};
use crate::fleet::{Child, Fate, Removal, Subject};
use crate::text;

pub struct Losses {
    removal: Removal,
    children: Vec<Child>,
    /// Why the list may be short.
    doubts: Vec<String>,
}

impl Losses {
    pub fn new(removal: Removal, subjects: &[Subject<'_>], children: Vec<Child>) -> Self {
        let doubt = |subject: &Subject<'_>| {
            Some(format!(
                "{} may have other children, which go too: {}",
                subject.id(),
                subject.why_children_are_unknown()?
            ))
        };
        Self { removal, children, doubts: subjects.iter().filter_map(doubt).collect() }
    }

    fn fate(&self, child: &Child) -> &'static str {
        match child.fate(self.removal) {
            Fate::Protected => "protected: stays, without its files",
            Fate::Destroyed => "workloads deleted",
            Fate::Orphaned => "workloads stay, unmanaged",
        }
    }

    /// For the commit message.
    pub fn listed(&self) -> Vec<(String, &'static str)> {
        self.children.iter().map(|child| (child.label().to_owned(), self.fate(child))).collect()
    }

    pub fn show(&self, ui: &Ui) {
        let row = |child: &Child| {
            let namespace = child.namespace.as_ref().map(|name| format!("in {name}"));
            vec![child.label().to_owned(), namespace.unwrap_or_default(), self.fate(child).to_owned()]
        };
        let rows = preview::table(&self.children.iter().map(row).collect::<Vec<_>>());
        let going = self.children.iter().filter(|child| child.fate(self.removal) != Fate::Protected);
        let cause = match self.removal {
            Removal::Cascade => "Offboarding",
            Removal::Pruning => "Pruning, after the merge,",
        };
        let heading = format!("{cause} makes Argo CD delete {}:", text::count(going.count(), "child"));
        if !rows.is_empty() {
            let rows: String = rows.iter().map(|row| format!("  {}\n", paint(RED, row))).collect();
            ui::write_stderr(&format!("{}\n{rows}\n", paint(BOLD, &heading)));
        }
        self.doubts.iter().for_each(|doubt| ui.warn(doubt));
        let destroyed = self.children.iter().filter(|child| child.fate(self.removal) == Fate::Destroyed);
        ui.report().add("destroys", destroyed.map(Child::label).collect::<Vec<_>>());
    }

    /// Shows them, and then takes `--yes` or what `ask` gets.
    pub fn consent(&self, ui: &Ui, options: &Commit, ask: impl Fn() -> Result<()>) -> Result<()> {
        self.show(ui);
        match (options.yes, ui.is_terminal()) {
            (true, _) => Ok(()),
            (false, true) => ask(),
            (false, false) => Err(Error::usage("missing-flags", "missing --yes")
                .hint("a removal has to be confirmed; --dry-run shows it first")),
        }
    }
}
