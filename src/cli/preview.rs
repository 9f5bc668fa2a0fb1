//! A change as people read it: a diff or a list of files, the children, and the next steps.

use std::fmt::Write;

use super::output::{BOLD, CYAN, DIM, GREEN, RED, YELLOW, paint, paint_whole};
use super::prompt;
use crate::files::{Action, FileChange, Part, Patch};
use crate::fleet::Child;
use crate::steps::Step;
use crate::{secret, text};

/// Longer lists are cut on a terminal. JSON holds them whole.
const MOST_LINES: usize = 60;

/// Without ids, modes and binary data.
pub fn patch(patch: &Patch) -> String {
    let mut painted = String::new();
    for (part, bytes) in patch.parts() {
        let text = String::from_utf8_lossy(bytes);
        let mut lines: Vec<_> = text.lines().collect();
        let style = match part {
            Part::Header => BOLD,
            Part::Hunk => CYAN,
            Part::Added => GREEN,
            Part::Deleted => RED,
            Part::Context => anstyle::Style::new(),
            Part::Binary | Part::Remark => continue,
        };
        if *part == Part::Header {
            // An empty or a binary file has only the first line to name it.
            let names = lines.iter().position(|line| line.starts_with("--- "));
            lines = names.map_or(lines[..1].to_vec(), |start| lines[start..].to_vec());
        }
        painted.extend(
            lines
                .into_iter()
                .map(|line| paint_whole(style, line) + "\n"),
        );
    }
    painted
}

/// Indents each painted line, and counts those past the limit.
pub fn listing(lines: impl IntoIterator<Item = String>, indent: usize) -> String {
    let mut lines = lines.into_iter();
    let mut listed: String = lines
        .by_ref()
        .take(MOST_LINES)
        .map(|line| format!("{:indent$}{line}\n", ""))
        .collect();
    if let more @ 1.. = lines.count() {
        let _ = writeln!(
            listed,
            "{:indent$}{}",
            "",
            paint(
                DIM,
                &format!("# and {more} more, which --format json lists")
            )
        );
    }
    listed
}

pub fn sign(action: Action) -> String {
    match action {
        Action::Create => paint(GREEN, "+"),
        Action::Update => paint(YELLOW, "~"),
        Action::Delete => paint(RED, "-"),
    }
}

pub fn files(changes: &[FileChange]) -> String {
    let file = |change: &FileChange| {
        format!(
            "{} {}",
            sign(change.action),
            secret::printable(&change.path)
        )
    };
    listing(changes.iter().map(file), 2)
}

/// Rows in columns, with two spaces between them.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(width)
        .collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect::<String>()
    };
    rows.iter()
        .map(|row| secret::printable(line(row).trim_end()))
        .collect()
}

pub fn children(children: &[Child]) -> String {
    let row = |child: &Child| {
        let place = child
            .application
            .destination
            .iter()
            .map(ToString::to_string)
            .chain(child.application.namespace.clone())
            .collect::<Vec<_>>()
            .join("/");
        let project = child
            .application
            .project
            .as_ref()
            .map(|project| format!("project {project}"));
        vec![
            child.label().to_owned(),
            project.unwrap_or_default(),
            if place.is_empty() {
                place
            } else {
                format!("→ {place}")
            },
        ]
    };
    let rows = table(&children.iter().map(row).collect::<Vec<_>>());
    let heading = match children.len() {
        0 => "No children yet.".to_owned(),
        count => format!("{}:", text::count(count, "child")),
    };
    format!("{}\n{}", paint(BOLD, &heading), listing(rows, 2))
}

pub fn steps(steps: &[Step]) -> String {
    let step = |(index, step): (usize, &Step)| {
        let commands = listing(
            step.commands
                .iter()
                .map(|command| paint(CYAN, &command.to_string())),
            5,
        );
        let title = format!("{:2}. {}", index + 1, secret::printable(&step.title));
        format!("{}\n{commands}", prompt::wrapped(&title, 4))
    };
    format!(
        "\n{}\n{}",
        paint(BOLD, "Next steps"),
        steps.iter().enumerate().map(step).collect::<String>()
    )
}
