//! A change in few enough lines to fit on the screen, before the question or after the commit.

use std::cmp::Reverse;

use itertools::Itertools;

use super::output::{BOLD, DIM, YELLOW, paint};
use super::prompt::{self, fitted};
use super::{findings, preview};
use crate::files::{Action, FileChange};
use crate::finding::{Finding, Severity};
use crate::fleet::Child;
use crate::ops::{AppFiles, Preview};
use crate::{path, secret, text};

/// So many files are listed one by one.
const MOST_FILES: usize = 6;
/// The line above the summary, the blank ones around it, the two counts, and the question.
const OTHER_LINES: usize = 6;

/// So many children still get a line each after a commit, and so many apps are named.
const MOST_ROWS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Brief,
    All,
}

pub fn new_children(all: &[Child], detail: Detail) -> String {
    if all.len() <= MOST_ROWS || detail == Detail::All {
        format!("{}\n", preview::children(all))
    } else {
        format!("{}\n\n", children(all))
    }
}

/// The files of a commit: how many each app has, and which shared ones were edited.
pub fn committed(by_app: &AppFiles, detail: Detail) -> String {
    let all = by_app
        .values()
        .flatten()
        .sorted_by_key(|file| &file.path)
        .cloned()
        .collect_vec();
    if detail == Detail::All {
        return preview::files(&all);
    }
    let (created, edited): (Vec<_>, Vec<_>) =
        all.iter().partition(|file| file.action == Action::Create);
    let counts = by_app.iter().filter_map(|(app, files)| {
        let count = files
            .iter()
            .filter(|file| file.action == Action::Create)
            .count();
        (count > 0).then(|| (app.as_deref().unwrap_or("of no app"), count))
    });
    let counts = counts
        .sorted_by_key(|(_, count)| Reverse(*count))
        .map(|(app, count)| format!("{app} {count}"));
    let lines = [
        (
            Action::Create,
            created.len(),
            text::short_list(counts, MOST_ROWS),
        ),
        (
            Action::Update,
            edited.len(),
            text::short_list(edited.iter().map(|file| &file.path), 3),
        ),
    ];
    let line = |(action, count, which): (Action, usize, String)| {
        let line = format!(
            "  {} {}: {}",
            preview::sign(action),
            text::count(count, "file"),
            secret::printable(&which)
        );
        prompt::wrapped(&line, 4) + "\n"
    };
    lines
        .into_iter()
        .filter(|(_, count, _)| *count > 0)
        .map(line)
        .collect()
}

/// All of it, for the user who asks.
pub fn whole(change: &Preview<'_>) -> String {
    let patches: String = change.patches.iter().map(preview::patch).collect();
    format!(
        "{patches}\n{}\n{}",
        change.children.map(preview::children).unwrap_or_default(),
        findings::annotated(change.findings)
    )
}

pub fn brief(change: &Preview<'_>) -> String {
    let children = change.children.filter(|children| !children.is_empty());
    let mut lines = files(&change.files)
        .into_iter()
        .chain(children.map(self::children))
        .map(|line| fitted(&line))
        .collect_vec();
    let room = prompt::height().saturating_sub(lines.len() + OTHER_LINES);
    lines.extend(open_findings(change.findings, room));
    format!("\n{}\n\n", lines.join("\n"))
}

fn files(by_app: &AppFiles) -> Vec<String> {
    const ROW_WIDTH: usize = 72;
    const MOST_LINES: usize = 5;
    let count = by_app.values().map(Vec::len).sum();
    let apps = by_app
        .iter()
        .filter_map(|(app, files)| Some(format!("{} {}", app.as_ref()?, files.len())))
        .collect_vec();
    let heading = |text: String| vec![paint(BOLD, &text)];
    let listed = |files: Vec<&FileChange>| {
        let more = files
            .len()
            .checked_sub(MOST_FILES)
            .filter(|more| *more > 0)
            .map(|more| paint(DIM, &format!("  and {}", text::count(more, "more file"))));
        // What changes in a file that was there matters more than a new one.
        let files = files
            .into_iter()
            .sorted_by_key(|file| file.action == Action::Create)
            .take(MOST_FILES);
        files
            .map(|file| {
                let path = prompt::end_of(&secret::printable(&file.path), 4);
                format!("  {} {path}", preview::sign(file.action))
            })
            .chain(more)
            .collect_vec()
    };
    if count <= MOST_FILES || apps.is_empty() {
        return [
            heading(text::count(count, "file")),
            listed(by_app.values().flatten().collect()),
        ]
        .concat();
    }
    let mut rows = vec![Vec::new()];
    for app in &apps {
        match rows.last_mut() {
            Some(row) if row.iter().chain([&app]).join(", ").len() <= ROW_WIDTH => row.push(app),
            _ => rows.push(vec![app]),
        }
    }
    let more = rows.iter().skip(MOST_LINES).flatten().count();
    let rows = rows
        .iter()
        .take(MOST_LINES)
        .map(|row| secret::printable(&format!("  {}", text::list(row))));
    [
        heading(format!("{}, by app", text::count(count, "file"))),
        rows.chain(
            (more > 0).then(|| paint(DIM, &format!("  and {}", text::count(more, "more app")))),
        )
        .collect(),
        listed(by_app.get(&None).into_iter().flatten().collect()),
    ]
    .concat()
}

fn children(children: &[Child]) -> String {
    let destinations = children
        .iter()
        .filter_map(|child| child.application.destination.as_ref())
        .unique()
        .collect_vec();
    let to = if destinations.is_empty() {
        String::new()
    } else {
        format!(" → {}", text::short_list(destinations, 2))
    };
    paint(BOLD, &text::count(children.len(), "child")) + &secret::printable(&to)
}

/// The gravest findings in full, as far as they fit into `room` lines, and a count of the rest.
fn open_findings(all: &[Finding], mut room: usize) -> Vec<String> {
    let (items, others): (Vec<_>, Vec<_>) = all.iter().partition(|finding| finding.token.is_some());
    let mut lines = Vec::new();
    for finding in others.iter().sorted_by_key(|finding| finding.severity) {
        let shown = prompt::wrapped(&one_line(finding), 2);
        let taken = prompt::lines_taken(&shown);
        if taken > room && !lines.is_empty() {
            break;
        }
        room = room.saturating_sub(taken);
        lines.push(shown);
    }
    if let more @ 1.. = others.len() - lines.len() {
        let more = text::count(more, "more finding");
        lines.push(paint(DIM, &format!("and {more}, which d shows")));
    }
    if !items.is_empty() {
        lines.push(
            paint(BOLD, &text::count(items.len(), "fact"))
                + " left to review, as a checklist in the commit",
        );
    }
    lines
}

fn one_line(finding: &Finding) -> String {
    let level = if finding.severity == Severity::Note {
        paint(DIM, "note:")
    } else {
        paint(YELLOW, "warning:")
    };
    let (file, message) = (path::file_name(&finding.place.path), &finding.message);
    let said = if message.contains(file) {
        message.clone()
    } else {
        format!("{file}: {message}")
    };
    format!("{level} {}", secret::printable(&said))
}
