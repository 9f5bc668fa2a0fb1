//! Aliases in text that is taken out of its file, and so away from their anchors.

use std::collections::HashMap;
use std::ops::Range;

use granit_parser::Event;

use super::parse::{byte_range, events};
use super::splice::{self, Edit};
use super::{Document, Node};
use crate::text::line_start;

/// The aliases in `part` of the document whose anchors are outside it.
fn reaching_out(document: &Document, part: &Range<usize>) -> Vec<Range<usize>> {
    let (mut anchors, mut found) = (HashMap::new(), Vec::new());
    for (event, span) in events(&document.text).map_while(Result::ok) {
        let span = byte_range(&span);
        match event {
            Event::Scalar { anchor_id, .. }
            | Event::SequenceStart { anchor_id, .. }
            | Event::MappingStart { anchor_id, .. } => {
                anchors.insert(anchor_id, span.start);
            }
            Event::Alias { anchor_id, .. }
                if part.contains(&span.start) && anchors[&anchor_id] < part.start =>
            {
                found.push(span)
            }
            _ => {}
        }
    }
    found
}

/// What the anchor `name` stands for at the end of `text`, which is the first lines of a map.
pub fn value_of(text: &str, name: &str) -> Option<Node> {
    const KEY: &str = "incubate-alias";
    Document::parse("", format!("{text}\n{KEY}: *{name}\n"))
        .ok()?
        .roots
        .last()?
        .get(KEY)
        .cloned()
}

/// `part` of the document with its aliases written out, but for those that `keeps` accepts, by
/// their name. Also returns the names of those. `None` if an alias cannot be written out.
pub fn detach(
    document: &Document,
    part: Range<usize>,
    keeps: impl Fn(&str) -> bool,
) -> Option<(String, Vec<String>)> {
    let (text, mut edits, mut kept) = (&document.text, Vec::<Edit>::new(), Vec::new());
    for span in reaching_out(document, &part) {
        let name = &text[span.start + 1..span.end];
        if keeps(name) {
            kept.push(name.to_owned());
            continue;
        }
        let value = &value_of(&text[..part.start], name)?;
        let before = &text[line_start(text, span.start)..span.start];
        let ends_the_line = text[span.end..]
            .lines()
            .next()
            .is_none_or(|rest| rest.trim().is_empty());
        let is_block_value =
            ends_the_line && before.trim_end().ends_with(':') && !before.contains(['{', '[']);
        let start = span.start - part.start;
        edits.push(if is_block_value {
            let key_indent = before.len() - before.trim_start_matches([' ', '-']).len();
            (
                start - (before.len() - before.trim_end().len())..span.end - part.start,
                value.to_block(key_indent + 2),
            )
        } else {
            (start..span.end - part.start, value.to_flow())
        });
    }
    Some((splice::plain(&text[part], &edits), kept))
}
