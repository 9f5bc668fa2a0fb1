//! `diff` and `compare` for a pull request. The repository's text stands only in code blocks and
//! code spans, where it can neither mention anyone nor give a command.

use itertools::Itertools;

use super::changes::{self, Line};
use crate::compare::clusters::{Difference, Value};
use crate::impact::Changes;
use crate::{secret, text};

/// GitHub takes 65,536 characters in a comment, and GitLab more. The rest is room for a job's own
/// words.
const MOST_BYTES: usize = 60_000;
const MOST_HEADINGS: usize = 30;
const MOST_LINES: usize = 200;

/// The counts, and a line for each change.
pub fn summary(changes: &Changes) -> String {
    let headings = changes
        .groups()
        .iter()
        .map(|group| changes::heading(group).signed())
        .collect_vec();
    let unknown = match changes.unknown.len() {
        0 => String::new(),
        count => format!(
            " For {}, not all could be worked out.",
            text::count(count, "Application")
        ),
    };
    let unexplained = changes::unexplained(changes).map(|sentence| {
        format!(
            "{sentence}\n\n{}",
            block(changes::unexplained_lines(changes).collect(), MOST_HEADINGS)
        )
    });
    format!(
        "**{}.**{unknown}\n\n{}{}",
        changes::summary(changes),
        block(headings, MOST_HEADINGS),
        unexplained.unwrap_or_default()
    )
}

pub fn changes(changes: &Changes) -> String {
    let unknown = changes.unknown.iter().map(|unknown| {
        secret::printable(&format!("  {}: {}", unknown.application, unknown.reason))
    });
    let mut sections = Vec::from_iter(
        (!changes.unknown.is_empty())
            .then(|| folded("Unknown", &block(unknown.collect(), MOST_HEADINGS))),
    );
    for (index, group) in changes.groups().iter().enumerate() {
        let details = changes::details(group[0])
            .iter()
            .map(Line::signed)
            .collect_vec();
        if !details.is_empty() || index >= MOST_HEADINGS {
            sections.push(folded(
                &html_code(&changes::heading(group).signed()),
                &block(details, MOST_LINES),
            ));
        }
    }
    within_limit(summary(changes), sections, "change", "incubate diff")
}

pub fn differences([left, right]: [&str; 2], differences: &[Difference]) -> String {
    let summary = format!(
        "**{} between {} (-) and {} (+).**\n\n",
        text::count(differences.len(), "difference"),
        code_span(left),
        code_span(right)
    );
    let mut sections = Vec::new();
    for (app, of_app) in &differences.iter().chunk_by(|difference| &difference.app) {
        let of_app = of_app.collect_vec();
        let name = app
            .as_deref()
            .map_or_else(|| "The cluster as a whole".to_owned(), html_code);
        let lines = of_app
            .iter()
            .flat_map(|difference| sides_of(difference))
            .collect();
        sections.push(folded(
            &format!("{name}: {}", text::count(of_app.len(), "difference")),
            &block(lines, MOST_LINES),
        ));
    }
    within_limit(summary, sections, "app", "incubate compare")
}

fn sides_of(
    Difference {
        key, left, right, ..
    }: &Difference,
) -> Vec<String> {
    let shown = changes::excerpts([left, right].map(|side| Some(side.as_ref()?.value.as_str())));
    let key = if key.is_empty() {
        String::new()
    } else {
        format!("{key}: ")
    };
    let line = |((sign, side), shown): ((char, &Option<Value>), Option<String>)| {
        let Value { path, line, .. } = side.as_ref()?;
        Some(secret::printable(&format!(
            "{sign} {key}{}  # {path}:{line}",
            shown?
        )))
    };
    [('-', left), ('+', right)]
        .into_iter()
        .zip(shown)
        .filter_map(line)
        .collect()
}

/// `sections` that do not fit are left out, and counted as `noun`.
fn within_limit(mut whole: String, sections: Vec<String>, noun: &str, command: &str) -> String {
    let mut left_out = 0;
    for section in sections {
        if whole.len() + section.len() <= MOST_BYTES {
            whole += &section;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        whole += &format!(
            "Cut to fit: the details of {} are left out. `{command}` prints them all.\n",
            text::count(left_out, noun)
        );
    }
    whole.trim_end().to_owned() + "\n"
}

fn folded(summary: &str, body: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{body}</details>\n\n")
}

fn html_code(text: &str) -> String {
    format!(
        "<code>{}</code>",
        secret::printable(text)
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
    )
}

/// The first `most` of `lines`, in a fence that none of them can close.
fn block(mut lines: Vec<String>, most: usize) -> String {
    const LONGEST_LINE: usize = 600;
    if lines.is_empty() {
        return String::new();
    }
    if lines.len() > most {
        let more = lines.split_off(most).len();
        lines.push(format!("  and {}", text::count(more, "more line")));
    }
    let body = lines
        .iter()
        .map(|line| &line[..line.floor_char_boundary(LONGEST_LINE)])
        .join("\n");
    let fence = "`".repeat(
        text::runs(&body, |c| c == '`')
            .map(|run| run.len() + 1)
            .fold(3, usize::max),
    );
    format!("{fence}diff\n{body}\n{fence}\n\n")
}

/// `text` as a Markdown code span, which no character inside it can end.
pub(super) fn code_span(text: &str) -> String {
    let ticks = text::runs(text, |c| c == '`');
    let longest = ticks.map(|run| run.len()).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest + 1), if longest == 0 { "" } else { " " });
    format!("{fence}{pad}{}{pad}{fence}", secret::printable(text))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_backtick_cannot_end_a_code_span() {
        assert_eq!(super::code_span("a` @team"), "`` a` @team ``");
    }
}
