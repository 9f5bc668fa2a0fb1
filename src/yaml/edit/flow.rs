//! The text of an edit to a list or map in flow style.

use std::ops::Range;

use super::block::start_with_own_comment;
use super::member::indent_of;
use super::outline::Located;
use crate::text::{line_end, line_start, newline_of};
use crate::yaml::Node;
use crate::yaml::splice::Edit;

/// A member among its commas, on its lines.
struct Placement<'t> {
    /// With the anchor or the tag before it.
    span: Range<usize>,
    comma_before: Option<usize>,
    comma_after: Option<usize>,
    lines: Range<usize>,
    /// What else is on those lines, before it and after it.
    lead: &'t str,
    tail: &'t str,
}

impl<'t> Placement<'t> {
    fn of(text: &'t str, located: &Located) -> Self {
        let (own, holder) = (&located.member.span, &located.holder_span);
        let floor = located
            .previous
            .as_ref()
            .map_or(holder.start + 1, |previous| previous.span.end);
        let ceiling = located
            .next
            .as_ref()
            .map_or(holder.end, |next| next.span.start);
        let comma_in = |gap| punctuation(text, gap).find(|at| text[*at..].starts_with(','));
        let start = punctuation(text, floor..own.start)
            .find(|at| !text[*at..].starts_with(','))
            .unwrap_or(own.start);
        let lines = line_start(text, start)..line_end(text, own.end);
        Self {
            span: start..own.end,
            comma_before: comma_in(floor..own.start),
            comma_after: comma_in(own.end..ceiling),
            lead: &text[lines.start..start],
            tail: text[own.end..lines.end].trim(),
            lines,
        }
    }

    fn starts_its_line(&self) -> bool {
        self.lead.trim_matches([' ', ',']).is_empty()
    }

    fn ends_its_line(&self) -> bool {
        let rest = self.tail.trim_start_matches([' ', ',']);
        rest.is_empty() || rest.starts_with('#')
    }
}

/// The offset of each character in `gap`, which lies between nodes, that is neither blank nor in a
/// comment.
fn punctuation(text: &str, gap: Range<usize>) -> impl Iterator<Item = usize> {
    let mut is_comment = false;
    let characters = text.get(gap.clone()).unwrap_or_default().char_indices();
    characters.filter_map(move |(at, c)| {
        is_comment = c == '#' || (is_comment && c != '\n');
        (!is_comment && !c.is_whitespace()).then_some(gap.start + at)
    })
}

/// The edit that puts `written` after `located`.
pub(super) fn insertion(text: &str, located: &Located, written: &str) -> Edit {
    let (own, newline) = (Placement::of(text, located), newline_of(text));
    let margin = " ".repeat(indent_of(own.lead));
    let has_comment = own.ends_its_line() && own.tail.contains('#');
    let is_last = located.next.is_none();
    let (at, inserted) = if !own.starts_its_line() || !(own.ends_its_line() || is_last) {
        (own.span.end, format!(", {written}"))
    } else if !has_comment {
        (own.span.end, format!(",{newline}{margin}{written}"))
    } else if own.tail.starts_with(',') {
        (own.lines.end, format!("{margin}{written},{newline}"))
    } else {
        // The comment has to stay on its line, where no comma can follow it.
        (own.lines.end, format!("{margin}, {written}{newline}"))
    };
    (at..at, inserted)
}

/// The edits that take `located` out, with one comma.
pub(super) fn removal(text: &str, located: &Located) -> Vec<Edit> {
    let own = Placement::of(text, located);
    let is_bare = |gap: Range<usize>| !text[gap].contains('#');
    let gone = match (&located.previous, &located.next) {
        _ if own.starts_its_line() && own.ends_its_line() => {
            start_with_own_comment(text, located).min(own.lines.start)..own.lines.end
        }
        (Some(previous), _) if is_bare(previous.span.end..own.span.start) => {
            previous.span.end..own.span.end
        }
        (_, Some(next)) if is_bare(own.span.end..next.span.start) => {
            let after_comma = own.comma_after.map_or(own.span.end, |comma| comma + 1);
            own.span.start..text.len() - text[after_comma..].trim_start().len()
        }
        // It is the first, on the bracket's line, and the comment there is its own.
        (None, _) if own.ends_its_line() => own.span.start..text[..own.lines.end].trim_end().len(),
        _ => own.span.clone(),
    };
    let commas = [own.comma_before, own.comma_after].into_iter().flatten();
    let further = (!commas.clone().any(|comma| gone.contains(&comma)))
        .then(|| own.comma_after.or(own.comma_before))
        .flatten();
    let mut spans: Vec<_> = further
        .map(|comma| comma..comma + 1)
        .into_iter()
        .chain([gone])
        .collect();
    spans.sort_by_key(|span| span.start);
    spans
        .into_iter()
        .map(|span| (span, String::new()))
        .collect()
}

/// Whether `holder`, which has no member, is brackets around a comment.
pub(super) fn holds_comment(text: &str, holder: &Node) -> bool {
    text[holder.span()].contains('#')
}

/// The edit that makes `flow`, a list or map of one member, of `holder`, which has none.
pub(super) fn start(text: &str, key: &Node, holder: &Node, flow: &str) -> Vec<Edit> {
    let (key, value) = (key.span(), holder.span());
    if !holds_comment(text, holder) {
        return vec![(key.end..value.end.max(key.end + 1), format!(": {flow}"))];
    }
    // A comment ends its line, so the closing bracket starts one.
    let closing = line_start(text, value.end - 1);
    let margin = indent_of(&text[line_start(text, key.start)..]) + 2;
    let member = flow
        .get(1..flow.len().saturating_sub(1))
        .unwrap_or_default();
    vec![(
        closing..closing,
        format!("{:margin$}{member}{}", "", newline_of(text)),
    )]
}
