//! What an operation needs of whoever runs it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::argo::Removal;
use crate::error::{Error, Result};
use crate::files::{FileChange, Patch};
use crate::finding::Finding;
use crate::fleet::Child;
use crate::impact::Losses;
use crate::shell::Command;
use crate::steps::Step;

pub trait Ui: Sync {
    fn show(&self, event: Event<'_>);

    /// A counter that ends when it is dropped.
    fn progress(&self, what: &'static str, total: usize) -> Box<dyn Progress>;

    /// An error unless the user agrees.
    fn confirm(&self, question: Confirmation<'_>) -> Result<()>;

    fn say(&self, line: &str) {
        self.show(Event::Note(line));
    }

    fn aside(&self, line: &str) {
        self.show(Event::Aside(line));
    }

    fn warn(&self, line: &str) {
        self.show(Event::Warning(line));
    }

    fn done(&self, line: &str) {
        self.show(Event::Done(line));
    }
}

pub trait Progress: Sync {
    fn step(&self);
}

/// Something that the user should see now, whatever becomes of the operation.
pub enum Event<'a> {
    Note(&'a str),
    /// Where something was found, or why it was skipped.
    Aside(&'a str),
    Warning(&'a str),
    Done(&'a str),
    /// The rules have seen a change, with or without Helm.
    Checked {
        is_rendered: bool,
    },
    /// The result of a dry run.
    Patch(&'a Patch),
    Preview(&'a Preview<'a>),
    /// How a snapshot of the templates differs.
    StaleSnapshot(&'a Patch),
    Children(&'a [Child]),
    Findings(&'a [Finding]),
    /// The findings of an addition, with the command that takes further answers, if one does.
    ReviewList(&'a [Finding], Option<&'a Command>),
    /// The same after further answers. Its notes have been shown before.
    LeftToReview(&'a [Finding], Option<&'a Command>),
    Losses(&'a Losses, Removal),
    /// The files that were committed or written.
    Files(&'a [FileChange]),
    /// Those of an addition, which may be many.
    FilesByApp(&'a AppFiles),
    /// The review branch that holds the change.
    Branch(&'a str),
    Steps(&'a [Step]),
}

#[derive(Clone, Copy)]
pub enum Confirmation<'a> {
    Commit { branches: &'a [&'a str] },
    RemoveApp { app: &'a str },
    Offboard { cluster: &'a str },
}

/// Who runs an operation, and from where.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub ui: &'a dyn Ui,
    /// `--config`.
    pub config: Option<&'a Path>,
    /// Each `URL=DIR` of `--repo-map`.
    pub repo_map: &'a [String],
    /// `--online`.
    pub is_online: bool,
    /// Where the user started, before `-C`, `init` or `demo` moved on.
    pub started_in: Option<&'a Path>,
}

impl Context<'_> {
    /// The current folder, if printed commands have to name it.
    pub fn elsewhere(&self) -> Option<PathBuf> {
        std::env::current_dir()
            .ok()
            .filter(|here| Some(here.as_path()) != self.started_in)
    }
}

/// Makes `folder` the one in which the repository is looked for.
pub(super) fn enter(folder: &Path) -> Result<()> {
    std::env::set_current_dir(folder)
        .map_err(|cause| Error::io(format_args!("enter {}", folder.display()), &cause))
}

/// A change that waits for a yes.
pub struct Preview<'a> {
    /// Their secrets are hidden.
    pub patches: Vec<Patch>,
    pub files: AppFiles,
    /// Those of the cluster, where the change concerns one.
    pub children: Option<&'a [Child]>,
    pub findings: &'a [Finding],
}

/// Changed files, by the app that they are for.
pub type AppFiles = BTreeMap<Option<String>, Vec<FileChange>>;
