//! The findings of an addition on one screen: a line for each fact, and the command that answers them.

use std::collections::BTreeMap;

use dialoguer::console::truncate_str;
use itertools::Itertools;

use super::output::{BOLD, CYAN, DIM, YELLOW, paint};
use super::{findings, prompt};
use crate::finding::{Answer, Finding, Severity};
use crate::names::MARKER;
use crate::rules::copied;
use crate::shell::Command;
use crate::{path, secret, text};

/// Of the warnings and notes of one rule, so many get a line.
const MOST_OF_A_RULE: usize = 3;
/// So many files to create are listed one by one.
const MOST_SINGLE_FILES: usize = 5;
/// The command shows how to answer so many facts. The others go alike.
const MOST_FLAGS: usize = 4;
/// A longer name or value does not widen its column.
const WIDEST_COLUMN: usize = 28;
const LONGEST_VALUE: usize = 64;

/// `command` is the one that takes further answers, without those.
pub fn brief(all: &[Finding], command: Option<&Command>) -> String {
    let all = all.iter().map(secret::hide_in_finding).collect_vec();
    let (facts, rest): (Vec<_>, Vec<_>) = all.iter().partition(|finding| finding.token.is_some());
    let is_secret_to_edit =
        |fact: &&Finding| fact.rule == copied::PASSWORD.name && !is_settable(fact);
    let (passwords, facts): (Vec<_>, Vec<_>) = facts.into_iter().partition(is_secret_to_edit);
    let (claims, to_review): (Vec<_>, Vec<_>) =
        facts.iter().copied().partition(|fact| is_marked(fact));
    let (secrets, rest): (Vec<_>, Vec<_>) = rest
        .into_iter()
        .partition(|finding| finding.rule == copied::SECRET.name);
    let (errors, others): (Vec<_>, Vec<_>) =
        rest.into_iter().partition(|finding| finding.is_error());
    let widths = [name_of, value_of].map(|cell| {
        let lengths = facts.iter().map(|fact| cell(fact).chars().count());
        lengths
            .filter(|length| *length <= WIDEST_COLUMN)
            .max()
            .unwrap_or_default()
    });
    let rows = |facts: &[&Finding]| facts.iter().map(|fact| row(fact, widths)).collect_vec();
    let sections = [
        (
            format!("To answer before the merge (written as {MARKER}):"),
            rows(&claims),
        ),
        (
            "To review, as copied (--verbose says why):".to_owned(),
            rows(&to_review),
        ),
        (
            "To create with this cluster's own secrets, which were not copied:".to_owned(),
            grouped(secrets.iter().map(|finding| finding.place.path.clone())),
        ),
        (
            "To edit on the branch, where a password of the sibling's stands:".to_owned(),
            grouped(passwords.iter().map(|finding| finding.place.to_string())),
        ),
        (
            "To look at (--verbose shows the lines):".to_owned(),
            by_rule(&others),
        ),
    ];
    let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
    let lines =
        sections.flat_map(|(heading, lines)| [paint(BOLD, &heading)].into_iter().chain(lines));
    let blocks = [
        lines.collect_vec().join("\n"),
        how_to_answer(&facts, command),
    ];
    let blocks = blocks.iter().filter(|block| !block.is_empty());
    findings::annotated(&errors.into_iter().cloned().collect_vec())
        + &blocks.map(|block| format!("{block}\n\n")).join("")
}

fn is_marked(fact: &Finding) -> bool {
    fact.place
        .excerpt
        .as_ref()
        .is_some_and(|excerpt| excerpt.meant().contains(MARKER))
}

fn is_settable(fact: &Finding) -> bool {
    let answer = fact
        .suggestion
        .as_ref()
        .map(|suggestion| &suggestion.answer);
    fact.fact.is_some() && !matches!(answer, Some(Answer::ByHand))
}

fn name_of(fact: &Finding) -> String {
    match (&fact.fact, fact.suggestion.as_ref().map(|own| &own.answer)) {
        (Some(name), _) if is_settable(fact) => name.clone(),
        // It has come up only with an answer, as the second address of a list does.
        (None, Some(Answer::Replace(_))) => "(--replace)".to_owned(),
        _ => "(edit it)".to_owned(),
    }
}

fn value_of(fact: &Finding) -> String {
    secret::printable(fact.token.as_deref().unwrap_or_default())
}

/// On a terminal it takes one line, for which the value loses its end and the place its start.
fn row(fact: &Finding, [names, values]: [usize; 2]) -> String {
    let name = format!("  {:names$}  ", name_of(fact));
    let places = secret::printable(&text::short_list(fact.places(), 1));
    let half = prompt::columns().map(|columns| columns.saturating_sub(name.len() + 2) / 2);
    let room = half.unwrap_or(LONGEST_VALUE).clamp(1, LONGEST_VALUE);
    let value = value_of(fact);
    let start = format!(
        "{name}{:1$}  ",
        truncate_str(&value, room, "…"),
        values.min(room)
    );
    let places = if half.is_some() {
        prompt::end_of(&places, start.chars().count())
    } else {
        places
    };
    start + &paint(DIM, &places)
}

/// Every file, with those of one folder together if there are many.
fn grouped(files: impl Iterator<Item = String>) -> Vec<String> {
    let files = files.unique().collect_vec();
    let files = files.iter().map(String::as_str).collect_vec();
    let lines = if files.len() <= MOST_SINGLE_FILES {
        files.iter().map(|file| (*file).to_owned()).collect()
    } else {
        let by_top = files
            .iter()
            .into_group_map_by(|file| file.split('/').next());
        by_top
            .into_iter()
            .sorted()
            .map(|(_, files)| in_braces(&files.into_iter().copied().collect_vec()))
            .collect_vec()
    };
    lines
        .iter()
        .map(|line| prompt::wrapped(&format!("  {}", secret::printable(line)), 4))
        .collect()
}

/// `a/b/c, a/b/d` as `a/b/{c, d}`.
fn in_braces(files: &[&str]) -> String {
    let mut by_first = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        let (first, rest) = file
            .split_once('/')
            .map_or((*file, None), |(first, rest)| (first, Some(rest)));
        by_first.entry(first).or_default().extend(rest);
    }
    let parts = by_first.iter().map(|(first, rest)| match &rest[..] {
        [] => (*first).to_owned(),
        _ => path::join(first, &in_braces(rest)),
    });
    if by_first.len() == 1 {
        text::list(parts)
    } else {
        format!("{{{}}}", text::list(parts))
    }
}

/// One line for each message, and a count for what a rule has beyond a few.
fn by_rule(others: &[&Finding]) -> Vec<String> {
    let mut lines = Vec::new();
    let in_order = others
        .iter()
        .sorted_by_key(|finding| finding.severity)
        .collect_vec();
    for (severity, rule) in in_order
        .iter()
        .map(|finding| (finding.severity, finding.rule))
        .unique_by(|(severity, rule)| (severity.word(), *rule))
    {
        let of_rule = in_order
            .iter()
            .filter(|finding| (finding.severity, finding.rule) == (severity, rule));
        let messages = of_rule
            .clone()
            .map(|finding| &finding.message)
            .unique()
            .collect_vec();
        let style = if severity == Severity::Note {
            DIM
        } else {
            YELLOW
        };
        let start = format!(
            "  {}",
            paint(style, &format!("{}[{rule}]:", severity.word()))
        );
        // Each note of this rule is about another kind of file.
        let most = if rule == copied::SHARED_FILE.name {
            2 * MOST_OF_A_RULE
        } else {
            MOST_OF_A_RULE
        };
        for message in messages.iter().take(most) {
            let places = of_rule
                .clone()
                .filter(|finding| finding.message == **message)
                .flat_map(|finding| finding.places());
            let places = paint(DIM, &format!("({})", text::short_list(places, 2)));
            lines.push(prompt::wrapped(
                &format!("{start} {} {places}", secret::printable(message)),
                4,
            ));
        }
        let more = messages.len().checked_sub(most).filter(|more| *more > 0);
        lines.extend(more.map(|more| format!("{start} and {more} more")));
    }
    lines
}

fn how_to_answer(facts: &[&Finding], command: Option<&Command>) -> String {
    let names = facts
        .iter()
        .filter(|fact| is_settable(fact))
        .filter_map(|fact| fact.fact.as_ref());
    let flags = names
        .unique()
        .take(MOST_FLAGS)
        .map(|name| format!("--set {name}=…"))
        .join(" ");
    match command {
        _ if flags.is_empty() => String::new(),
        Some(command) => format!("  {}", paint(CYAN, &format!("{command} {flags}"))),
        None => format!(
            "Answer with {}, or keep a value by giving it again.",
            paint(CYAN, &flags)
        ),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_files_of_one_folder_stand_together() {
        assert_eq!(
            super::in_braces(&["a/b/c", "a/b/d", "a/e/f"]),
            "a/{b/{c, d}, e/f}"
        );
    }
}
