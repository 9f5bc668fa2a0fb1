//! Where one item of a list, pair of a map or document of a file is written.

use std::ops::Range;

use crate::text::{line_end, line_start};
use crate::yaml::Node;
use crate::yaml::scalar::Style;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Whole lines, with the comments on them and inside them, unless it is in flow style.
    pub span: Range<usize>,
    /// Where its first node starts.
    pub(super) start: usize,
    pub(super) kind: Kind,
    style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Item,
    Pair,
    Document,
}

impl Member {
    /// The item or pair at `index` of `holder`. `None` if it shares a line with its holder's dash,
    /// or is written elsewhere.
    pub fn within(text: &str, holder: &Node, index: usize) -> Option<Self> {
        let (kind, nodes) = match holder.items().get(index) {
            Some(item) => (Kind::Item, item.span()),
            None => {
                let (_, key, value) = holder.pairs().nth(index)?;
                (Kind::Pair, key.span().start..value.span().end)
            }
        };
        let whole = holder.span();
        // A block list at its key's margin starts where its first item does, which may be a `{`.
        let starts_with_item = holder
            .items()
            .first()
            .is_some_and(|first| first.span().start <= whole.start);
        let is_flow = text[whole.clone()].starts_with(['[', '{']) && !starts_with_item;
        let style = if is_flow { Style::Flow } else { Style::Block };
        let member = (whole.start <= nodes.start && nodes.end <= whole.end)
            .then(|| Self::at(text, kind, nodes, style))?;
        (is_flow || has_own_lines(text, &member)).then_some(member)
    }

    pub fn of_document(text: &str, root: &Node) -> Self {
        Self::at(text, Kind::Document, root.span(), Style::Block)
    }

    /// `nodes` reaches from its first node to its last.
    pub(super) fn at(text: &str, kind: Kind, nodes: Range<usize>, style: Style) -> Self {
        Self {
            start: nodes.start,
            span: if style == Style::Flow {
                nodes
            } else {
                lines_of(text, kind, nodes)
            },
            kind,
            style,
        }
    }

    pub fn is_pair(&self) -> bool {
        self.kind == Kind::Pair
    }

    pub fn is_flow(&self) -> bool {
        self.style == Style::Flow
    }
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

pub(super) fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
