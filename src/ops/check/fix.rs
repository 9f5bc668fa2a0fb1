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
            if let Some((text, applied)) = with_fixes(&files, &path, findings) {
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
        Fixing::DryRun => context
            .ui
            .show(Event::Patch(&Patch::of(&before, &changes, |file| file)?)),
        Fixing::InWorkTree => {
            texts.iter().try_for_each(|(path, text)| {
                crate::files::write(top, &RepoPath::new(path)?, text.as_bytes())
            })?;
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

/// The text of `path` with the fixes of `findings`, and those that were made. A file behind a link
/// is left alone.
fn with_fixes(files: &Files, path: &str, findings: Vec<Finding>) -> Option<(String, Vec<Finding>)> {
    if findings.iter().all(|finding| finding.fix.is_none())
        || files.first_link(path).is_some()
        || !files.has_file(path)
    {
        return None;
    }
    let text = String::from_utf8(files.read(path).ok()??).ok()?;
    let starts = [0]
        .into_iter()
        .chain(text.match_indices('\n').map(|(newline, _)| newline + 1))
        .collect_vec();
    let edit = |finding: Finding| {
        let (excerpt, start) = (
            finding.place.excerpt.as_ref()?,
            *starts.get(finding.place.line - 1)?,
        );
        let span = start + excerpt.span.start..start + excerpt.span.end;
        let is_here = finding.place.branch.is_none() && text[start..].starts_with(&excerpt.line);
        is_here.then_some(((span, finding.fix.clone()?), finding))
    };
    let in_order = findings
        .into_iter()
        .filter_map(edit)
        .sorted_by_key(|((span, _), _)| span.start);
    let (edits, applied): (Vec<_>, Vec<_>) = in_order
        .dedup_by(|((one, _), _), ((other, _), _)| other.start < one.end)
        .unzip();
    (!edits.is_empty()).then(|| (splice::plain(&text, &edits), applied))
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
