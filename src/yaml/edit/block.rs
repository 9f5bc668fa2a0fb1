//! The text of an edit to a list or map in block style, or to a file's documents. Where several
//! candidates are given, the tidiest comes first.

use std::ops::Range;

use super::member::Kind;
use super::outline::Located;
use super::{Member, WhenEmpty};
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

/// The whole lines of the member that reaches over `nodes`, with the comments inside it.
pub(super) fn lines_of(text: &str, kind: Kind, nodes: Range<usize>) -> Range<usize> {
    let mut start = line_start(text, nodes.start);
    // A list item may start below its dash, after an anchor or a comment.
    while kind == Kind::Item && start > 0 && !text[start..].trim_start_matches(' ').starts_with('-')
    {
        start = line_start(text, start - 1);
    }
    // Its own text may end in what looks like a comment, or at the margin.
    let last = line_end(text, text[..nodes.end].trim_end().len().max(start));
    // After `|+`, the blank lines are a part of the value.
    let keeps_blanks = ["|+", ">+"]
        .iter()
        .any(|header| text[start..nodes.end].contains(header));
    let last = if keeps_blanks {
        last.max(line_start(text, nodes.end))
    } else {
        last
    };
    let is_inside = |line: &&str| indent_of(line) > 0 && line.trim_start().starts_with('#');
    let end = match kind {
        Kind::Document => {
            let comments = text[last..].split_inclusive('\n').take_while(is_inside);
            last + comments.map(str::len).sum::<usize>()
        }
        _ => block_at(text, start).end.max(last),
    };
    start..end
}

/// Whether no dash but its own stands on its first line.
pub(super) fn has_own_lines(text: &str, member: &Member) -> bool {
    let lead = text[member.span.start..member.start].lines().next();
    let words = lead
        .unwrap_or_default()
        .split('#')
        .next()
        .unwrap_or_default();
    let dashes = words.split_whitespace().filter(|word| *word == "-").count();
    dashes <= usize::from(member.kind == Kind::Item)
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

/// The line at `start` and those that belong under it: deeper ones, and a key's zero-indented list.
pub fn block_at(text: &str, start: usize) -> Range<usize> {
    let margin = indent_of(&text[start..]);
    let is_item = text[start + margin..].starts_with('-');
    let mut end = line_end(text, start);
    let mut position = end;
    for line in text[end..].split_inclusive('\n') {
        let (content, adjoins) = (line.trim(), text[end..position].trim().is_empty());
        let deeper = indent_of(line) > margin
            || (!is_item
                && indent_of(line) == margin
                && (content == "-" || content.starts_with("- ")));
        position += line.len();
        if content.is_empty() || (content.starts_with('#') && !(deeper && adjoins)) {
            continue;
        }
        if !deeper {
            break;
        }
        end = position;
    }
    start..end
}

/// `lines` moved to the left margin.
pub fn unindented(lines: &str) -> String {
    let margin = indent_of(lines);
    lines
        .lines()
        .map(|line| format!("{}\n", &line[indent_of(line).min(margin)..]))
        .collect()
}

pub(super) fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn indented(snippet: &str, indent: usize, newline: &str) -> String {
    let pad = |line: &str| " ".repeat(if line.is_empty() { 0 } else { indent });
    snippet
        .trim_end()
        .lines()
        .map(|line| format!("{}{line}{newline}", pad(line)))
        .collect()
}
