//! The words for what a change does to Applications, which the terminal and Markdown share.

use itertools::Itertools;

use crate::argo::Fate;
use crate::compare::fields::{Change, FieldChange};
use crate::impact::{ApplicationChange, Changes};
use crate::{secret, text};

const LONGEST_VALUE: usize = 200;

pub struct Line {
    pub change: Change,
    pub depth: usize,
    pub text: String,
}

impl Line {
    pub fn signed(&self) -> String {
        let sign = match self.change {
            Change::Removed => '-',
            Change::Added => '+',
            Change::Changed => '~',
        };
        format!(
            "{sign} {}{}",
            "  ".repeat(self.depth),
            secret::printable(&self.text)
        )
    }
}

pub fn summary(changes: &Changes) -> String {
    let counts = changes
        .applications
        .iter()
        .counts_by(|application| word(application.change));
    let parts = ["removed", "added", "changed"]
        .into_iter()
        .filter_map(|word| Some(format!("{} {word}", counts.get(word)?)));
    let clusters = changes
        .applications
        .iter()
        .filter_map(|application| application.cluster.as_ref())
        .unique()
        .count();
    let on = if clusters == 0 {
        String::new()
    } else {
        format!(", on {}", text::count(clusters, "cluster"))
    };
    match (text::list(parts).as_str(), changes.is_complete()) {
        ("", true) => "No Application changes".to_owned(),
        ("", false) => "No Application is known to change".to_owned(),
        (parts, _) => format!("Applications: {parts}{on}"),
    }
}

/// The sentence on the files that are `unexplained`, if there are any.
pub fn unexplained(changes: &Changes) -> Option<String> {
    let (count, pronoun) = match changes.unexplained.len() {
        0 => return None,
        1 => ("1 changed file".to_owned(), "it"),
        count => (format!("{count} changed files"), "them"),
    };
    Some(format!(
        "Unexplained: {count}. No Application here is known to read {pronoun}, but one elsewhere may."
    ))
}

/// A line for each of those files.
pub fn unexplained_lines(changes: &Changes) -> impl Iterator<Item = String> {
    changes
        .unexplained
        .iter()
        .map(|file| secret::printable(&format!("? {file}")))
}

fn word(change: Change) -> &'static str {
    match change {
        Change::Removed => "removed",
        Change::Added => "added",
        Change::Changed => "changed",
    }
}

/// One line for Applications that have the same change. The first stands for all.
pub fn heading(group: &[&ApplicationChange]) -> Line {
    let first = group[0];
    let kind = if first.kind == "Application" {
        String::new()
    } else {
        format!("{} ", first.kind)
    };
    let clusters = group
        .iter()
        .filter_map(|application| application.place.as_ref())
        .unique()
        .collect_vec();
    let place = match (&clusters[..], group.len()) {
        ([], 1) => String::new(),
        ([only], 1) => format!(" on {only}"),
        ([] | [_], count) => format!(" and {} more like it", count - 1),
        (several, _) => format!(
            ", and the same on {} in all: {}",
            text::count(several.len(), "cluster"),
            text::short_list(several, 3)
        ),
    };
    let fate = match first.fate {
        Some(Fate::Destroyed) => " (deleting it deletes its workloads)",
        Some(Fate::Orphaned) => " (its workloads stay, unmanaged)",
        Some(Fate::Protected) => " (it is protected from pruning)",
        Some(Fate::Stranded) => " (it stays in Argo CD, unmanaged)",
        None => match first.fate_when_remade {
            Some(Fate::Destroyed) => " (it may be deleted and made again, with its workloads)",
            Some(_) => " (it may be deleted and made again; its workloads stay)",
            None => "",
        },
    };
    let assumed = if first.assumed { " (assumed)" } else { "" };
    Line {
        change: first.change,
        depth: 0,
        text: format!("{kind}{}{place}{assumed}{fate}", first.name),
    }
}

pub fn details(application: &ApplicationChange) -> Vec<Line> {
    let mut lines = application
        .fields
        .iter()
        .map(|field| of_field(field, 1))
        .collect_vec();
    if application.change == Change::Changed {
        for file in &application.files {
            lines.push(Line {
                change: Change::Changed,
                depth: 1,
                text: format!("reads {file}"),
            });
            // Where the chart was built, its resources say more than its values do.
            let values = application
                .values
                .iter()
                .filter(|value| value.path == *file && !application.is_built);
            lines.extend(values.map(|value| of_field(&value.field, 2)));
        }
    }
    for resource in application.resources.iter().flatten() {
        let namespace = resource
            .namespace
            .as_ref()
            .map(|namespace| format!(" in {namespace}"))
            .unwrap_or_default();
        lines.push(Line {
            change: resource.change,
            depth: 1,
            text: format!("{}/{}{namespace}", resource.kind, resource.name),
        });
        lines.extend(resource.fields.iter().map(|field| of_field(field, 2)));
    }
    lines
}

fn of_field(FieldChange { key, old, new }: &FieldChange, depth: usize) -> Line {
    let (change, values) = match excerpts([old.as_deref(), new.as_deref()]) {
        [Some(old), Some(new)] => (Change::Changed, format!("{old} → {new}")),
        [Some(old), None] => (Change::Removed, old),
        [None, new] => (Change::Added, new.unwrap_or_default()),
    };
    Line {
        change,
        depth,
        text: format!("{key}: {values}"),
    }
}

/// Two values on one line each. Long ones are cut, and start where they begin to differ.
pub fn excerpts(values: [Option<&str>; 2]) -> [Option<String>; 2] {
    let is_long = values
        .iter()
        .flatten()
        .any(|value| value.len() > LONGEST_VALUE || value.trim_end().contains('\n'));
    let start = match values {
        [Some(one), Some(other)] if is_long => {
            let same = one
                .bytes()
                .zip(other.bytes())
                .take_while(|(a, b)| a == b)
                .count();
            let same = one.floor_char_boundary(same);
            text::line_start(one, same)
                .max(one.floor_char_boundary(same.saturating_sub(LONGEST_VALUE / 4)))
        }
        _ => 0,
    };
    values.map(|value| {
        let rest = value?[start..].trim_end_matches('\n');
        let line = rest.lines().next().unwrap_or_default();
        let shown = &line[..line.floor_char_boundary(LONGEST_VALUE)];
        let (before, after) = (
            if start > 0 { "…" } else { "" },
            if shown.len() < rest.len() { "…" } else { "" },
        );
        Some(if value?.is_empty() {
            "\"\"".to_owned()
        } else {
            format!("{before}{shown}{after}")
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_values_are_shown_from_where_they_differ() {
        let [old, new] = excerpts([Some("a\nö: 1\nz\n"), Some("a\nö: 2\nz\n")]);
        assert_eq!(
            (old.unwrap(), new.unwrap()),
            ("…ö: 1…".to_owned(), "…ö: 2…".to_owned())
        );
    }
}
