//! Where go-yaml, which Helm and Argo CD read with, disagrees with YAML 1.2 and so with our parser.

use std::ops::Range;

use super::scalar::Type;
use super::{Document, Node, Unreadable, Value};
use crate::finding::Place;
use crate::text::line_start;

/// The first thing in it that go-yaml refuses.
pub fn refusal(document: &Document) -> Option<Unreadable> {
    let refusal = document
        .roots
        .iter()
        .find_map(|root| refused_scalar(document, root, None));
    let (span, cause) = refusal
        .or_else(|| broken_comment(&document.text))
        .or_else(|| {
            Some((
                refused_tab(document)?,
                "Helm and Argo CD take no tab here; use spaces",
            ))
        })?;
    Some(Unreadable {
        place: Box::new(Place::within(&document.path, &document.text, span)),
        cause: cause.to_owned(),
        past_limit: false,
    })
}

/// To go-yaml, three characters of Unicode end a line too. What follows one in a comment is then no
/// comment, which matters if it keeps the file from parsing.
fn broken_comment(text: &str) -> Option<(Range<usize>, &'static str)> {
    const LINE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];
    let (start, found) = (!text.is_ascii()).then(|| text.match_indices(LINE_BREAKS).next())??;
    let cause = "Helm and Argo CD end the line at this invisible character; delete it";
    is_refused_by_libyaml(text).then_some((start..start + found.len(), cause))
}

fn starts_with(document: &Document, node: &Node, marks: &[char]) -> bool {
    document
        .text
        .get(node.span())
        .is_some_and(|text| text.starts_with(marks))
}

fn refused_scalar(
    document: &Document,
    node: &Node,
    holder: Option<&Node>,
) -> Option<(Range<usize>, &'static str)> {
    if starts_with(document, node, &['*']) {
        return None;
    }
    let Value::Scalar { text, bare } = &node.value else {
        let is_left_out = |key: &&Node| key.is_null() && key.span().is_empty();
        if let Some(key) = node.pairs().map(|(_, key, _)| key).find(is_left_out) {
            return Some((key.span(), "Helm and Argo CD need a key before this colon"));
        }
        let pairs = node.pairs().flat_map(|(_, key, value)| [key, value]);
        // What a merge key brought was written, and is judged, elsewhere.
        let mut inside = pairs
            .chain(node.items())
            .filter(|part| part.start >= node.start);
        return inside.find_map(|part| refused_scalar(document, part, Some(node)));
    };
    let is_in_flow = || holder.is_some_and(|holder| starts_with(document, holder, &['[', '{']));
    let escapes_slash = || {
        let written = &document.text[node.span()];
        written.contains("\\/") && written.replace("\\\\", "").contains("\\/")
    };
    let cause = if *bare && (text.starts_with(':') || text.contains('?')) && is_in_flow() {
        "between brackets or braces, Helm and Argo CD need quotes around this"
    } else if starts_with(document, node, &['"']) && escapes_slash() {
        "Helm and Argo CD know no `\\/`; write `/`"
    } else if text.len() <= "+.inf".len()
        && matches!(node.scalar_type(), Some(Type::Number(number)) if !number.is_finite())
    {
        "JSON has no such number; put it in quotes"
    } else {
        return None;
    };
    Some((node.span(), cause))
}

/// A tab in the indentation, or after a dash, outside scalars and flow style.
fn refused_tab(document: &Document) -> Option<Range<usize>> {
    let text = &document.text;
    let mut tabs = memchr::memchr_iter(b'\t', text.as_bytes()).peekable();
    tabs.peek()?;
    let mut tokens = Vec::new();
    for root in &document.roots {
        root.walk(&mut |_, node| {
            if node.scalar_type().is_some() || starts_with(document, node, &['[', '{']) {
                tokens.push(node);
            }
        });
    }
    tokens.sort_by_key(|node| node.start);
    let (mut tokens, mut furthest) = (tokens.into_iter().peekable(), None::<&Node>);
    let is_refused = |&tab: &usize| {
        while let Some(token) = tokens.next_if(|token| token.span().start <= tab) {
            furthest = furthest
                .filter(|known| known.end > token.end)
                .or(Some(token));
        }
        let before = text[..tab].trim_end_matches([' ', '-']);
        if !before.is_empty() && !before.ends_with('\n') {
            return false;
        }
        let column = tab - before.len();
        !furthest
            .is_some_and(|token| tab < token.span().end || runs_on(document, token, tab, column))
    };
    tabs.find(is_refused).map(|tab| tab..tab + 1)
}

/// After a bare scalar, blank space that is indented further may still be a part of it.
fn runs_on(document: &Document, scalar: &Node, tab: usize, column: usize) -> bool {
    let line = &document.text[line_start(&document.text, scalar.span().start)..];
    matches!(scalar.value, Value::Scalar { bare: true, .. })
        && document.text[scalar.span().end..tab].trim().is_empty()
        && column > line.len() - line.trim_start_matches(' ').len()
}

/// Whether libyaml, from which go-yaml descends, refuses `text` too. It forgives more
/// indentation than our parser does.
pub fn confirms(unreadable: &Unreadable, text: &str) -> bool {
    !unreadable.past_limit && is_refused_by_libyaml(text)
}

fn is_refused_by_libyaml(text: &str) -> bool {
    use serde::Deserialize;
    serde_yaml::Deserializer::from_str(text.trim_start_matches('\u{feff}'))
        .any(|document| serde_json::Value::deserialize(document).is_err())
}
