//! The text of an edit to a list or map in block style, or to a file's documents. Where several
//! candidates are given, the tidiest comes first.

use std::ops::Range;

use super::Member;
use super::member::{Kind, indent_of};
use super::outline::Located;
use crate::text::{self, line_end, line_start, newline_of};
use crate::yaml::Node;
use crate::yaml::splice::Edit;

/// Whether a blank line goes before a new member.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spacing {
    /// If one stands between its neighbours.
    AsAround,
    /// The same, and also after a list's only item if that has several lines.
    OfEntries,
}

/// The ways to put `lines`, which are indented already, after `located`.
pub(super) fn insertions(
    text: &str,
    located: &Located,
    lines: &str,
    spacing: Spacing,
) -> Vec<Edit> {
    let (member, newline) = (&located.member, newline_of(text));
    let is_spaced = match (&located.previous, &located.next) {
        (_, Some(next)) => has_blank_line(text, member, next),
        (Some(previous), None) => has_blank_line(text, previous, member),
        (None, None) => {
            spacing == Spacing::OfEntries
                && member.kind == Kind::Item
                && text[member.span.clone()].lines().nth(1).is_some()
        }
    };
    let separators = match member.kind {
        Kind::Document if lines.starts_with("---") => vec![String::new()],
        Kind::Document => vec![format!("---{newline}")],
        // After `|+`, a blank line would become a part of the scalar.
        _ if is_spaced => vec![newline.to_owned(), String::new()],
        _ => vec![String::new()],
    };
    let lines = if lines.ends_with('\n') {
        lines.to_owned()
    } else {
        format!("{lines}{newline}")
    };
    let separated = separators.into_iter().map(|separator| separator + &lines);
    separated
        .flat_map(|lines| inserted(text, member.span.end, &lines))
        .collect()
}

/// A file without a final line break stays without one, unless a block scalar needs it.
fn inserted(text: &str, offset: usize, lines: &str) -> Vec<Edit> {
    let newline = newline_of(text);
    let ways = if text[..offset].ends_with('\n') {
        vec![lines.to_owned()]
    } else {
        let unended = lines.strip_suffix(newline).unwrap_or(lines);
        vec![format!("{newline}{unended}"), format!("{newline}{lines}")]
    };
    ways.into_iter()
        .map(|lines| (offset..offset, lines))
        .collect()
}

/// The ways to make `snippet` the first member of `holder`, which is null or empty. That of
/// `key: []` is indented, and that of `key:` is not, so that a removal can restore either.
pub(super) fn start(text: &str, key: &Node, holder: &Node, snippet: &str) -> Vec<Vec<Edit>> {
    let (value, margin) = (
        holder.span(),
        indent_of(&text[line_start(text, key.span().start)..]),
    );
    let at_margin = value.is_empty() && snippet.starts_with('-');
    let lines = indented(
        snippet,
        margin + if at_margin { 0 } else { 2 },
        newline_of(text),
    );
    // Below any commented-out entries, which would otherwise count as part of the new one.
    let below = line_end(text, value.end);
    let comments = text[below..]
        .split_inclusive('\n')
        .take_while(|line| indent_of(line) > margin && line.trim_start().starts_with('#'));
    let emptiness = text[..value.start].trim_end().len()..value.end;
    inserted(text, below + comments.map(str::len).sum::<usize>(), &lines)
        .into_iter()
        .map(|insertion| vec![(emptiness.clone(), String::new()), insertion])
        .collect()
}

/// The ways to take `located` out.
pub(super) fn removals(text: &str, located: &Located, when_empty: WhenEmpty) -> Vec<Vec<Edit>> {
    let Located {
        member,
        previous,
        next,
        ..
    } = located;
    let lines = match member.kind {
        Kind::Document => separator_above(text, located)..member.span.end,
        _ => start_with_own_comment(text, located)..member.span.end,
    };
    let is_blank = |line: Range<usize>| !line.is_empty() && text[line].trim().is_empty();
    let above = line_start(text, lines.start.saturating_sub(1))..lines.start;
    let below = lines.end..line_end(text, lines.end);
    let is_set_apart = next
        .as_ref()
        .is_none_or(|next| has_blank_line(text, member, next));
    let tidy = match (previous, next) {
        _ if member.kind == Kind::Document => lines.clone(),
        (Some(_), _) if is_set_apart && is_blank(above.clone()) => above.start..lines.end,
        (None, Some(_)) if is_blank(below.clone()) => lines.start..below.end,
        _ => lines.clone(),
    };
    // A file without a final line break stays without one, unless a block scalar needs it.
    let unended = (!text[..lines.end].ends_with('\n'))
        .then(|| text[..tidy.start].strip_suffix(newline_of(text)))
        .flatten()
        .map(|kept| kept.len()..tidy.end);
    let brackets = brackets(text, located, when_empty);
    let edits = |gone| {
        brackets
            .iter()
            .cloned()
            .chain([(gone, String::new())])
            .collect()
    };
    unended
        .into_iter()
        .chain([tidy, lines])
        .map(edits)
        .collect()
}

/// The edit that leaves `[]` or `{}`, if `located` is the only member and those are wanted.
fn brackets(text: &str, located: &Located, when_empty: WhenEmpty) -> Option<Edit> {
    let member = &located.member;
    let empty = match member.kind {
        _ if located.previous.is_some() || located.next.is_some() => return None,
        Kind::Document => return None,
        Kind::Item => "[]",
        Kind::Pair => "{}",
    };
    let margin = indent_of(&text[member.span.clone()]);
    let Some(key) = &located.key else {
        let at = member.span.start;
        return Some((at..at, format!("{:margin$}{empty}{}", "", newline_of(text))));
    };
    let is_at_margin = margin <= indent_of(&text[line_start(text, key.start)..]);
    // After an anchor, and before a comment.
    let rest = text[key.end..].lines().next()?.split(" #").next()?;
    let at = key.end + rest.trim_end().len();
    (when_empty == WhenEmpty::Brackets || !is_at_margin).then(|| (at..at, format!(" {empty}")))
}

/// Where the `---` above a document starts. The comments before the first one are the file's.
fn separator_above(text: &str, located: &Located) -> usize {
    let start = located.member.span.start;
    let floor = match &located.previous {
        Some(previous) => previous.span.end,
        None => line_start(text, start.saturating_sub(1)),
    };
    let mut lines = text[floor..start].split_inclusive('\n').rev();
    let mut offset = start;
    let separator = lines.find_map(|line| {
        offset -= line.len();
        line.starts_with("---").then_some(offset)
    });
    separator.unwrap_or(start)
}

/// Where the comment lines right above `member`, at its own margin, start.
fn start_with_comment(text: &str, member: &Member) -> usize {
    let first = line_start(text, member.span.start);
    let margin = indent_of(&text[first..]);
    let comments = text[..first]
        .split_inclusive('\n')
        .rev()
        .take_while(|line| indent_of(line) == margin && line.trim_start().starts_with('#'));
    first - comments.map(str::len).sum::<usize>()
}

/// Where the lines of `located` start, with the comment above them if that is its own. Left behind,
/// it would seem to speak of the next member.
///
/// A comment is its own if every member has one, if no member follows, or if it names only this one.
/// Any other may be a heading, such as `# Europe` or `# Keep sorted`, and stays. So does an entry that
/// is commented out.
pub(super) fn start_with_own_comment(text: &str, located: &Located) -> usize {
    let Located {
        member,
        previous,
        next,
        ..
    } = located;
    let (start, first) = (
        start_with_comment(text, member),
        line_start(text, member.span.start),
    );
    let comment = &text[start..first];
    let is_commented_out = comment.lines().any(|line| {
        let content = line.trim_start_matches([' ', '#']);
        let first_word = content.split(' ').next().unwrap_or_default();
        first_word == "-" || (member.is_pair() && first_word.ends_with(':'))
    });
    let has_comment =
        |other: &Member| start_with_comment(text, other) < line_start(text, other.span.start);
    let names = |words: &[String]| {
        !comment.is_empty()
            && words
                .iter()
                .any(|word| word.len() > 2 && text::contains_whole(comment, word))
    };
    let all_have_one = || located.all.iter().all(has_comment);
    let is_own = !names(&located.others_words)
        && match (previous, next) {
            (None, None) => false,
            (None, Some(_)) => {
                all_have_one() && (located.all.len() > 2 || names(&located.own_words))
            }
            (Some(_), Some(_)) => names(&located.own_words) || all_have_one(),
            (Some(_), None) => true,
        };
    if is_own && !is_commented_out {
        start
    } else {
        first
    }
}

fn has_blank_line(text: &str, one: &Member, next: &Member) -> bool {
    let between = text.get(one.span.end..next.span.start).unwrap_or_default();
    between.lines().any(|line| line.trim().is_empty())
}

/// `snippet`, which starts at the left margin, as it would be written beside `neighbour`.
pub(super) fn indented_like(text: &str, neighbour: &Member, snippet: &str) -> String {
    let line = &text[neighbour.span.clone()];
    // The first pair of a list's item stands after the dash.
    let margin = match neighbour.kind {
        Kind::Pair => line.len() - line.trim_start_matches([' ', '-']).len(),
        _ => indent_of(line),
    };
    indented(snippet, margin, newline_of(text))
}

/// `lines` moved to the left margin.
pub fn unindented(lines: &str) -> String {
    let margin = indent_of(lines);
    lines
        .lines()
        .map(|line| format!("{}\n", &line[indent_of(line).min(margin)..]))
        .collect()
}

fn indented(snippet: &str, indent: usize, newline: &str) -> String {
    let pad = |line: &str| " ".repeat(if line.is_empty() { 0 } else { indent });
    snippet
        .trim_end()
        .lines()
        .map(|line| format!("{}{line}{newline}", pad(line)))
        .collect()
}

/// What a block list or map becomes when its last member goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WhenEmpty {
    /// `[]` or `{}`. Kustomize refuses a kustomization whose only key is null.
    Brackets,
    /// The same, except that `key:\n- a` becomes `key:`. That is the form which `append` gives a null,
    /// so adding and then removing an item gives back the same bytes.
    AsBeforeAppend,
}
