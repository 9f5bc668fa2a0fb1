//! The words of any text, each with what stands before it.

use std::ops::Range;

use crate::text;

/// The `lead` of a word that is itself a key.
pub const KEY: &str = ":";

/// A word, in any kind of text.
pub struct KeyedWord<'t> {
    pub span: Range<usize>,
    /// The key before it; in a comment, the word before it.
    pub lead: &'t str,
    pub in_comment: bool,
}

pub fn of(text: &str) -> impl Iterator<Item = KeyedWord<'_>> {
    let (mut key, mut previous, mut previous_end, mut in_comment) = ("", "", 0, false);
    text::runs(text, |c| c.is_alphanumeric() || "-_./".contains(c)).filter_map(move |run| {
        let gap = &text[previous_end..run.start];
        let last_line = gap.rsplit('\n').next().unwrap_or(gap);
        let opens_comment = last_line.contains(" #")
            || (last_line.starts_with('#') && (previous_end == 0 || gap.contains('\n')));
        in_comment = opens_comment || (in_comment && !gap.contains('\n'));
        previous_end = run.end;

        let word = text[run.clone()].trim_end_matches('.');
        let after = text[run.end..].trim_start_matches(['"', '\'']);
        let is_key = after.starts_with('=')
            || after
                .strip_prefix(':')
                .is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '\r', '\n', '"']));
        let lead = match (in_comment, is_key) {
            (true, _) => {
                if opens_comment {
                    ""
                } else {
                    previous
                }
            }
            (false, true) => KEY,
            (false, false) => key,
        };
        previous = word;
        if is_key && !in_comment {
            key = word;
        }
        word.contains(char::is_alphanumeric).then_some(KeyedWord {
            span: run.start..run.start + word.len(),
            lead,
            in_comment,
        })
    })
}
