//! `incubate check --fix`: the fixes that have one right answer.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{CheckOutcome, CheckRequest};
use crate::error::{Error, Result};
use crate::files::{Change, File, Files, Patch};
use crate::finding::Finding;
use crate::ops::FleetRepo;
use crate::ops::ui::{Confirmation, Context, Event, Progress, Ui};
use crate::path::RepoPath;
use crate::yaml::splice;

/// One fix may uncover another fault, such as a wrong value under a key that was misspelt.
const MOST_ROUNDS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fixing {
    InWorkTree,
    DryRun,
}

/// Returns the findings that were fixed, and the check of the tree as they leave it.
pub fn run(
    context: Context<'_>,
    request: &CheckRequest,
    fixing: Fixing,
) -> Result<(Vec<Finding>, CheckOutcome)> {
    let quiet = Quiet(context.ui);
    let repo = FleetRepo::open_to_read(Context {
        ui: &quiet,
        ..context
    })?;
    let (Some(before), Some(top)) = (repo.work_tree()?, repo.git.work_tree()) else {
        return Err(Error::refused(
            "no-work-tree",
            "--fix needs a whole work tree, which a bare or sparse clone lacks",
        )
        .hint("run it in a full checkout"));
    };
    let (mut files, mut fixed, mut texts) = (before.clone(), Vec::new(), BTreeMap::new());
    let mut originals = BTreeMap::new();
    for _ in 0..MOST_ROUNDS {
        let found = super::of_files(
            Context {
                ui: &quiet,
                ..context
            },
            request,
            Some(files.clone()),
        )?
        .findings;
        let known = fixed.len();
        for (path, findings) in found
            .into_iter()
            .into_group_map_by(|finding| finding.place.path.clone())
        {
            if let Some(Fixed {
                original,
                text,
                applied,
            }) = with_fixes(&path, findings, &files)
            {
                originals.entry(path.clone()).or_insert(original);
                texts.insert(path, text);
                fixed.extend(applied);
            }
        }
        if fixed.len() == known {
            break;
        }
        files = before.with(&changes(&texts)?)?;
    }
    let changes = changes(&texts)?;
    match fixing {
        Fixing::DryRun => {
            context
                .ui
                .show(Event::Patch(&Patch::of(&before, &changes, |_, file| file)?))
        }
        Fixing::InWorkTree => {
            for (path, original) in &originals {
                require_unchanged(&before, path, original)?;
            }
            let paths = changes.iter().map(|change| &change.path);
            crate::files::write(top, paths.zip(texts.values().map(String::as_bytes)))?;
            context.ui.show(Event::Files(&before.describe(&changes)));
        }
    }
    fixed.sort_by(|one, other| {
        (&one.place.path, one.place.line).cmp(&(&other.place.path, other.place.line))
    });
    Ok((fixed, super::of_files(context, request, Some(files))?))
}

fn changes(texts: &BTreeMap<String, String>) -> Result<Vec<Change>> {
    texts
        .iter()
        .map(|(path, text)| {
            Ok(Change {
                path: RepoPath::new(path)?,
                file: Some(File::plain(text)),
            })
        })
        .collect()
}

/// Builds take long enough for an editor to save a file meanwhile.
fn require_unchanged(on_disk: &Files, path: &str, original: &str) -> Result<()> {
    if on_disk.read(path)?.as_deref() == Some(original.as_bytes()) {
        return Ok(());
    }
    Err(Error::refused(
        "cannot-edit",
        format!("{path} has changed while it was checked, so nothing was fixed"),
    )
    .hint("run this again"))
}

/// One file, before and after a round of fixes.
struct Fixed {
    original: String,
    text: String,
    applied: Vec<Finding>,
}

fn with_fixes(path: &str, findings: Vec<Finding>, files: &Files) -> Option<Fixed> {
    if findings.iter().all(|finding| finding.fix.is_none()) {
        return None;
    }
    let text = String::from_utf8(files.read(path).ok()??).ok()?;
    // Some readers drop a byte-order mark, and count their places from after it.
    let body = text.trim_start_matches('\u{feff}');
    let edit = |finding: Finding| {
        let excerpt = finding.place.excerpt.as_ref()?;
        let is_here = finding.place.branch.is_none()
            && excerpt.source().trim_start_matches('\u{feff}') == body;
        let shift = text.len().checked_sub(excerpt.source().len())?;
        let span = shift + excerpt.span().start..shift + excerpt.span().end;
        is_here.then_some(((span, finding.fix.clone()?), finding))
    };
    let in_order = findings
        .into_iter()
        .filter_map(edit)
        .sorted_by_key(|((span, _), _)| span.start);
    let (edits, applied): (Vec<_>, Vec<_>) = in_order
        .dedup_by(|((one, _), _), ((other, _), _)| other.start < one.end)
        .unzip();
    (!edits.is_empty()).then(|| Fixed {
        text: splice::plain(&text, &edits),
        original: text,
        applied,
    })
}

/// Keeps the rounds before the last from saying everything again.
struct Quiet<'a>(&'a dyn Ui);

impl Ui for Quiet<'_> {
    fn show(&self, _: Event<'_>) {}

    fn progress(&self, what: &'static str, total: usize) -> Box<dyn Progress> {
        self.0.progress(what, total)
    }

    fn confirm(&self, question: Confirmation<'_>) -> Result<()> {
        self.0.confirm(question)
    }
}
