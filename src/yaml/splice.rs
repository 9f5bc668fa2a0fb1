//! Puts text into YAML so that it stays text, wherever it lands: `name: {x}` with `no` gives `name:
//! "no"`.

use std::ops::Range;

use granit_parser::{Event, ScalarStyle, StructureStyle};

use super::Node;
use super::parse::{byte_range, events};
use super::scalar::{self, Style, Type};

/// Bytes to replace, and the text that takes their place.
pub type Edit = (Range<usize>, String);

/// An edit for `yaml` that gives the scalar `node` the value `new`, in the quotes that it has.
pub fn set_scalar(text: &str, node: &Node, new: &str) -> Edit {
    let span = node.span();
    let written = &text[span.clone()];
    let inside = match written.chars().next() {
        Some('*') => return (span, scalar::write(new, Style::Flow)),
        Some('"' | '\'') => span.start + 1..span.end - 1,
        _ => span.end - written.trim_start().len()..span.start + written.trim_end().len(),
    };
    (inside, new.to_owned())
}

/// Applies `edits`, which must be in order and apart, as they are.
pub fn plain(text: &str, edits: &[Edit]) -> String {
    apply(text, 0..text.len(), edits, str::to_owned)
}

/// Applies `edits`, quoting or escaping each scalar that one of them lands in, where it needs that.
pub fn yaml(text: &str, edits: &[Edit]) -> String {
    if edits.is_empty() {
        return text.to_owned();
    }
    let mut whole_scalars = Vec::new();
    let mut rest = edits;
    let mut open = Vec::new();
    for (event, span) in events(text).map_while(Result::ok) {
        match event {
            Event::SequenceStart { style, .. } | Event::MappingStart { style, .. } => {
                open.push(if matches!(style, StructureStyle::Flow) {
                    Style::Flow
                } else {
                    Style::Block
                });
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => drop(open.pop()),
            Event::Scalar { style, .. } => {
                let span = byte_range(&span);
                let (before, from_here) =
                    rest.split_at(rest.partition_point(|(edit, _)| edit.start < span.start));
                let (inside, after) =
                    from_here.split_at(from_here.partition_point(|(edit, _)| edit.end <= span.end));
                whole_scalars.extend_from_slice(before);
                rest = after;
                if whole_scalars
                    .last()
                    .is_some_and(|(edit, _): &Edit| edit.end > span.start)
                {
                    whole_scalars.extend_from_slice(inside);
                } else if !inside.is_empty() {
                    let written = rewrite(
                        text,
                        span.clone(),
                        style,
                        inside,
                        open.last().copied().unwrap_or(Style::Block),
                    );
                    whole_scalars.push((span, written));
                }
            }
            _ => {}
        }
    }
    whole_scalars.extend_from_slice(rest);
    plain(text, &whole_scalars)
}

fn rewrite(
    text: &str,
    span: Range<usize>,
    style: ScalarStyle,
    edits: &[Edit],
    around: Style,
) -> String {
    let old = &text[span.clone()];
    match style {
        ScalarStyle::DoubleQuoted { .. } => apply(text, span, edits, scalar::escape),
        ScalarStyle::SingleQuoted { .. } => apply(text, span, edits, |new| new.replace('\'', "''")),
        ScalarStyle::Plain { .. } => {
            let new = apply(text, span, edits, str::to_owned);
            let keeps_type = match (scalar::resolve(old), scalar::resolve(&new)) {
                (Type::Boolean(_), Type::Boolean(_)) => true,
                (Type::Number(_), Type::Number(value)) => value.to_string() == new,
                _ => false,
            };
            let folded = if old.contains('\n') {
                new.lines().map(str::trim).collect::<Vec<_>>().join(" ")
            } else {
                new.clone()
            };
            // A colon that a flow scalar already held, as in a URL, is no reason to quote it now.
            let probe = if around == Style::Flow && old.contains(':') {
                folded.replace("://", "/")
            } else {
                folded.clone()
            };
            if keeps_type || scalar::can_be_bare(&probe, around) {
                new
            } else {
                scalar::write(&folded, around)
            }
        }
        _ => apply(text, span, edits, str::to_owned),
    }
}

fn apply(
    text: &str,
    span: Range<usize>,
    edits: &[Edit],
    escape: impl Fn(&str) -> String,
) -> String {
    let mut result = String::with_capacity(span.len());
    let mut position = span.start;
    for (old, new) in edits {
        result.push_str(&text[position..old.start]);
        result.push_str(&escape(new));
        position = old.end;
    }
    result + &text[position..span.end]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replace(text: &str, old: &str, new: &str) -> String {
        yaml(
            text,
            &crate::text::find_whole(text, old)
                .map(|span| (span, new.to_owned()))
                .collect::<Vec<_>>(),
        )
    }

    #[test]
    fn a_scalar_is_quoted_only_if_it_would_change_type() {
        assert_eq!(
            replace("a: X # X\nb: pre-X\nX: [X]\n", "X", "no"),
            "a: \"no\" # no\nb: pre-no\n\"no\": [\"no\"]\n"
        );
    }

    #[test]
    fn each_style_gets_its_own_escapes() {
        assert_eq!(
            replace("a: p X\nb: 'X'\nc: \"X\"\nd: |\n  X\n", "X", "'\": #"),
            "a: \"p '\\\": #\"\nb: '''\": #'\nc: \"'\\\": #\"\nd: |\n  '\": #\n"
        );
    }

    #[test]
    fn a_number_stays_one_unless_digits_would_be_lost() {
        assert_eq!(replace("id: 12\n", "12", "34"), "id: 34\n");
        assert_eq!(replace("id: 12\n", "12", "034"), "id: \"034\"\n");
    }

    #[test]
    fn an_edit_may_span_a_key_and_its_value() {
        assert_eq!(
            replace("debug: true\nb: true\n", "debug: true", "debug: false"),
            "debug: false\nb: true\n"
        );
    }
}
