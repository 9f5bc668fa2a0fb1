//! One item of a list, pair of a map or document of a file, as text that can be repeated or taken
//! out with no other byte changed.

use std::ops::Range;

use itertools::Itertools;

use super::splice::Edit;
use super::{Document, Node, Unreadable};
use crate::text::{self, line_start};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// Whole lines, unless it is in flow style.
    pub span: Range<usize>,
    style: Style,
    is_pair: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Style {
    /// With what stands for the empty list or map, if it is the only one in it.
    Block {
        if_gone: &'static str,
    },
    /// With the end of the one before it, and the start of the one after it.
    Flow {
        before: Option<usize>,
        after: Option<usize>,
    },
    Document,
}

impl Item {
    /// The item or pair at `index` of `holder`. `None` if it shares a line with its holder's dash,
    /// or is written elsewhere.
    pub fn within(text: &str, holder: &Node, index: usize) -> Option<Self> {
        let pairs = holder
            .pairs()
            .map(|(_, key, value)| key.span().start..value.span().end);
        let spans = holder
            .items()
            .iter()
            .map(Node::span)
            .chain(pairs)
            .collect_vec();
        let span = spans
            .get(index)
            .filter(|span| holder.span().start <= span.start && span.end <= holder.span().end)?
            .clone();
        if text[holder.span()].starts_with(['[', '{']) {
            let before = index.checked_sub(1).map(|before| spans[before].end);
            return Some(Self {
                span,
                style: Style::Flow {
                    before,
                    after: spans.get(index + 1).map(|after| after.start),
                },
                is_pair: holder.is_map(),
            });
        }
        let start = if holder.is_list() {
            text[..span.start].trim_end().strip_suffix('-')?.len()
        } else {
            span.start
        };
        let if_gone = match (spans.len(), holder.is_list()) {
            (1, true) => "[]",
            (1, false) => "{}",
            _ => "",
        };
        let line = line_start(text, start);
        text[line..start].trim().is_empty().then(|| Self {
            span: line..line_end(text, span.end),
            style: Style::Block { if_gone },
            is_pair: holder.is_map(),
        })
    }

    pub fn of_document(text: &str, root: &Node) -> Self {
        Self {
            span: line_start(text, root.span().start)..line_end(text, root.span().end),
            style: Style::Document,
            is_pair: false,
        }
    }

    pub fn is_pair(&self) -> bool {
        self.is_pair
    }

    /// The last item of the list or map at `keys`.
    pub fn last_at(document: &Document, keys: &[String]) -> Option<Self> {
        let holder = document
            .roots
            .iter()
            .find_map(|root| keys.iter().try_fold(root, |node, key| node.get(key)))?;
        Self::within(
            &document.text,
            holder,
            (holder.items().len() + holder.pairs().count()).checked_sub(1)?,
        )
    }

    /// `copy`, an item of another file, as it would be written beside this one. `None` if that
    /// takes more than indenting it.
    pub fn alike(&self, text: &str, copy: &str) -> Option<String> {
        let indent = |text: &str| text.len() - text.trim_start_matches(' ').len();
        let is_block = copy.trim_start().starts_with("- ") || (self.is_pair && copy.contains('\n'));
        let (own, newline) = (
            " ".repeat(indent(&text[self.span.clone()])),
            text::newline_of(text),
        );
        match self.style {
            Style::Block { .. } if is_block => {
                let unindented = copy
                    .lines()
                    .map(|line| &line[indent(line).min(indent(copy))..]);
                Some(
                    unindented
                        .map(|line| {
                            format!("{}{line}{newline}", if line.is_empty() { "" } else { &own })
                        })
                        .collect(),
                )
            }
            Style::Block { .. } if !self.is_pair => Some(format!("{own}- {copy}{newline}")),
            Style::Flow { .. } if is_block => Some(
                Document::parse("", copy)
                    .ok()?
                    .root()?
                    .items()
                    .first()?
                    .to_flow(),
            ),
            Style::Flow { .. } => Some(copy.to_owned()),
            _ => None,
        }
    }

    /// The edit that puts `copy` after it.
    pub fn repetition(&self, text: &str, copy: &str) -> Edit {
        let newline = text::newline_of(text);
        let open_line = if text[..self.span.end].ends_with('\n') {
            ""
        } else {
            newline
        };
        let separator = match self.style {
            Style::Block { .. } => open_line.to_owned(),
            Style::Document if copy.starts_with("---") => open_line.to_owned(),
            Style::Document => format!("{open_line}---{newline}"),
            Style::Flow { .. } => {
                let blank = &text[text[..self.span.start].trim_end().len()..self.span.start];
                format!(",{}", if blank.is_empty() { " " } else { blank })
            }
        };
        (self.span.end..self.span.end, separator + copy)
    }

    /// `text` without it. That undoes a repetition byte for byte.
    pub fn removed_from(&self, text: &str) -> String {
        let Range { mut start, mut end } = self.span;
        let mut left = String::new();
        match self.style {
            Style::Flow {
                before: Some(before),
                ..
            } => start = before,
            Style::Flow { after, .. } => end = after.unwrap_or(end),
            Style::Block { if_gone: "" } => {}
            Style::Block { if_gone } => {
                let indent = text[start..].len() - text[start..].trim_start_matches(' ').len();
                left = format!(
                    "{:width$}{if_gone}{}",
                    "",
                    text::newline_of(text),
                    width = indent + 2
                );
            }
            Style::Document => {
                let above = text[..start].trim_end_matches(['\r', '\n']);
                if above == "---" || above.ends_with("\n---") {
                    start = above.len() - "---".len();
                }
            }
        }
        let is_last_line = end == text.len() && !text.ends_with('\n') && left.is_empty();
        let kept = &text[..start];
        let kept = if is_last_line {
            kept.strip_suffix(text::newline_of(text)).unwrap_or(kept)
        } else {
            kept
        };
        [kept, &left, &text[end..]].concat()
    }
}

/// The start of the line after the last one that has text before `offset`.
fn line_end(text: &str, offset: usize) -> usize {
    let last = text[..offset].trim_end().len();
    text[last..]
        .find('\n')
        .map_or(text.len(), |newline| last + newline + 1)
}

/// `document` without each item that `next` finds in it, one after another.
pub fn without(
    mut document: Document,
    next: impl Fn(&Document) -> Option<Item>,
) -> Result<Document, Unreadable> {
    while let Some(item) = next(&document) {
        document = Document::parse(&document.path, item.removed_from(&document.text))?;
    }
    Ok(document)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::splice;

    fn item(document: &Document, index: usize) -> Item {
        match document.roots[0].get("a") {
            Some(holder) => Item::within(&document.text, holder, index).unwrap(),
            None => Item::of_document(&document.text, &document.roots[index]),
        }
    }

    #[test]
    fn a_repetition_is_taken_out_again_byte_for_byte() {
        for (text, repeated) in [
            ("a:\n- x # note\n- y\n", "a:\n- x # note\n- z # note\n- y\n"),
            (
                "a:\r\n  - k: x\r\n    l: |\r\n      t\r\n\r\nb: 1",
                "a:\r\n  - k: x\r\n    l: |\r\n      t\r\n  - k: z\r\n    l: |\r\n      t\r\n\r\nb: 1",
            ),
            ("a:\n  - x", "a:\n  - x\n  - z"),
            ("a: [x, y]", "a: [x, z, y]"),
            ("{\"a\": [\n  \"x\"\n]}", "{\"a\": [\n  \"x\",\n  \"z\"\n]}"),
            (
                "a:\n  x:\n    k: 1\n  y: 2\n",
                "a:\n  x:\n    k: 1\n  z:\n    k: 1\n  y: 2\n",
            ),
            ("k: x\n---\nk: y\n", "k: x\n---\nk: z\n---\nk: y\n"),
        ] {
            let first = item(&Document::parse("", text).unwrap(), 0);
            let edit = first.repetition(text, &text[first.span.clone()].replace('x', "z"));
            assert_eq!(splice::plain(text, &[edit]), repeated);
            assert_eq!(
                item(&Document::parse("", repeated).unwrap(), 1).removed_from(repeated),
                text
            );
        }
    }

    #[test]
    fn the_last_item_leaves_an_empty_list() {
        let text = "a:\n- x\nb: 1\n";
        assert_eq!(
            item(&Document::parse("", text).unwrap(), 0).removed_from(text),
            "a:\n  []\nb: 1\n"
        );
    }
}
