//! Adds and removes the members of one list or map, and touches no other byte.

use std::ops::Range;

use super::splice::plain;
use super::{Document, Node};
use crate::text::{line_start, newline_of};

/// The list or map under `key`, which may be null so far.
pub struct Collection<'a> {
    document: &'a Document,
    key: &'a Node,
    value: &'a Node,
}

impl<'a> Collection<'a> {
    pub fn new(document: &'a Document, (key, value): &'a (Node, Node)) -> Self {
        Self {
            document,
            key,
            value,
        }
    }

    fn text(&self) -> &'a str {
        &self.document.text
    }

    fn newline(&self) -> &'static str {
        newline_of(self.text())
    }

    fn is_flow(&self) -> bool {
        self.text()[self.value.span()].starts_with(['[', '{'])
            && (self
                .value
                .items()
                .first()
                .is_none_or(|first| first.span().start > self.value.span().start))
    }

    /// From each member's first node to its last. Those merged in from elsewhere are not its own.
    fn members(&self) -> Vec<Range<usize>> {
        let items = self.value.items().iter().map(Node::span);
        let pairs = self
            .value
            .pairs()
            .map(|(_, key, value)| key.span().start..value.span().end.max(key.span().end));
        let mut members: Vec<_> = items
            .chain(pairs)
            .filter(|member| member.start >= self.value.span().start)
            .collect();
        members.sort_by_key(|member| member.start);
        members
    }

    /// The whole lines of the member that starts at `offset`, with the comments inside it.
    fn lines_of(&self, offset: usize) -> Range<usize> {
        let text = self.text();
        let mut start = line_start(text, offset);
        // A list item may start below its dash, after an anchor or a comment.
        while self.value.is_list()
            && start > 0
            && !text[start..].trim_start_matches(' ').starts_with('-')
        {
            start = line_start(text, start - 1);
        }
        // Its own text may end in what looks like a comment, or at the margin.
        let member = self
            .members()
            .into_iter()
            .find(|member| member.start == offset);
        let last = member.map_or(start, |member| text[..member.end].trim_end().len());
        start..block_at(text, start).end.max(line_end(text, last))
    }

    /// The lines of the member that starts at `offset`. `None` if it shares them with others.
    pub fn own_lines(&self, offset: usize) -> Option<Range<usize>> {
        (!self.is_flow() && offset >= self.value.span().start).then(|| self.lines_of(offset))
    }

    /// Where a new member would be written as it is given, in block style. `None` if it would
    /// become flow style.
    pub fn end_for_block(&self) -> Option<usize> {
        match self.members().last() {
            Some(last) => self.own_lines(last.start).map(|lines| lines.end),
            None if self.is_within_flow() || self.holds_only_comments() => None,
            None => Some(line_start(self.text(), self.key.span().start)),
        }
    }

    fn is_within_flow(&self) -> bool {
        let key = self.key.span().start;
        self.text()[line_start(self.text(), key)..key].contains(['{', ','])
    }

    fn holds_only_comments(&self) -> bool {
        self.members().is_empty() && self.is_flow() && self.text()[self.value.span()].contains('#')
    }

    /// Appends `snippet`, which reads as the list or map of one member that `parsed` is.
    pub fn append(&self, snippet: &str, parsed: &Node) -> String {
        let (text, newline, members) = (self.text(), self.newline(), self.members());
        let flow = parsed.to_flow();
        let member = flow
            .get(1..flow.len().saturating_sub(1))
            .unwrap_or_default();
        if self.holds_only_comments() {
            // A comment ends its line, so the closing bracket starts one.
            let closing = line_start(text, self.value.span().end - 1);
            let indent = indent_of(&text[line_start(text, self.key.span().start)..]) + 2;
            return insert_lines(text, closing, &indented(member, indent, newline), newline);
        }
        let Some(last) = members.last() else {
            return self.start_with(snippet, &flow);
        };
        if self.is_flow() {
            return plain(text, &[(last.end..last.end, format!(", {member}"))]);
        }
        let last = self.lines_of(last.start);
        let spaced = match members.len() {
            1 => text[last.clone()].lines().nth(1).is_some() && self.value.is_list(),
            _ => blank_line_before(text, last.start).is_some(),
        };
        let lines = indented(snippet, indent_of(&text[last.clone()]), newline);
        insert_lines(
            text,
            last.end,
            &(if spaced { newline } else { "" }.to_owned() + &lines),
            newline,
        )
    }

    /// The first member of `key: []` is indented, and that of `key:` is not, so that `remove` can
    /// restore either.
    fn start_with(&self, snippet: &str, flow: &str) -> String {
        let (text, newline) = (self.text(), self.newline());
        let (key, value) = (self.key.span(), self.value.span());
        let key_line = line_start(text, key.start);
        if self.is_within_flow() {
            return plain(
                text,
                &[(key.end..value.end.max(key.end + 1), format!(": {flow}"))],
            );
        }
        let at_margin = value.is_empty() && snippet.starts_with('-');
        let lines = indented(
            snippet,
            indent_of(&text[key_line..]) + if at_margin { 0 } else { 2 },
            newline,
        );
        // Below any commented-out entries, which would otherwise count as part of the new one.
        let below = line_end(text, value.end);
        let comments = text[below..].split_inclusive('\n').take_while(|line| {
            indent_of(line) > indent_of(&text[key_line..]) && line.trim_start().starts_with('#')
        });
        let filled = insert_lines(
            text,
            below + comments.map(str::len).sum::<usize>(),
            &lines,
            newline,
        );
        plain(
            &filled,
            &[(
                text[..value.start].trim_end().len()..value.end,
                String::new(),
            )],
        )
    }

    /// Removes the member that starts at `offset`. `None` if it is written elsewhere.
    pub fn remove(&self, offset: usize) -> Option<String> {
        let (text, members) = (self.text(), self.members());
        let index = members.iter().position(|member| member.start == offset)?;
        if self.is_flow() {
            let member = &members[index];
            let lines = line_start(text, member.start)..line_end(text, member.end);
            let rest = text[member.end..lines.end]
                .trim_start_matches([' ', ','])
                .trim();
            let has_own_lines = text[lines.start..member.start].trim().is_empty()
                && (rest.is_empty() || rest.starts_with('#'));
            let gone = match (index.checked_sub(1), members.get(index + 1)) {
                _ if has_own_lines => lines,
                (_, Some(next)) if !text[member.end..next.start].contains('#') => {
                    member.start..next.start
                }
                (Some(before), _) => members[before].end..member.end,
                (None, Some(next)) => member.start..next.start,
                (None, None) => self.value.span().start + 1..self.value.span().end - 1,
            };
            return Some(plain(text, &[(gone, String::new())]));
        }
        let mut gone = self.lines_of(offset);
        let margin = indent_of(&text[gone.clone()]);
        match blank_line_before(text, gone.start) {
            Some(blank) if index > 0 => gone.start = blank,
            _ if members.len() > 1
                && index == 0
                && text[gone.end..line_end(text, gone.end)].trim().is_empty() =>
            {
                gone.end = line_end(text, gone.end);
            }
            _ => {}
        }
        if !text[..gone.end].ends_with('\n') {
            gone.start = text[..gone.start]
                .strip_suffix(self.newline())
                .map_or(gone.start, str::len);
        }
        let mut edits = vec![(gone, String::new())];
        let key = self.key.span();
        let only_member = self.value.items().len() + self.value.pairs().count() == 1;
        if only_member && margin > indent_of(&text[line_start(text, key.start)..]) {
            // After an anchor, and before a comment.
            let after_colon = key.end
                + text[key.end..]
                    .lines()
                    .next()?
                    .split(" #")
                    .next()?
                    .trim_end()
                    .len();
            edits.insert(
                0,
                (
                    after_colon..after_colon,
                    if self.value.is_list() { " []" } else { " {}" }.to_owned(),
                ),
            );
        }
        Some(plain(text, &edits))
    }
}

/// The line at `start` and those that belong under it: deeper ones, and a key's zero-indented list.
pub fn block_at(text: &str, start: usize) -> Range<usize> {
    let margin = indent_of(&text[start..]);
    let is_item = text[start + margin..].starts_with('-');
    let mut end = line_end(text, start);
    let mut position = end;
    for line in text[end..].split_inclusive('\n') {
        let (content, adjoins) = (line.trim(), position == end);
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

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn line_end(text: &str, offset: usize) -> usize {
    text[offset..]
        .find('\n')
        .map_or(text.len(), |length| offset + length + 1)
}

fn blank_line_before(text: &str, start: usize) -> Option<usize> {
    let before = line_start(text, start.checked_sub(1)?);
    text[before..start].trim().is_empty().then_some(before)
}

fn indented(snippet: &str, indent: usize, newline: &str) -> String {
    let pad = |line: &str| " ".repeat(if line.is_empty() { 0 } else { indent });
    snippet
        .trim_end()
        .lines()
        .map(|line| format!("{}{line}{newline}", pad(line)))
        .collect()
}

/// A file without a final newline stays without one.
fn insert_lines(text: &str, offset: usize, lines: &str, newline: &str) -> String {
    let lines = match lines.strip_suffix(newline) {
        Some(unended) if !text[..offset].ends_with('\n') => format!("{newline}{unended}"),
        _ => lines.to_owned(),
    };
    plain(text, &[(offset..offset, lines)])
}
