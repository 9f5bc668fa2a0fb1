//! Hides secrets on their way to a screen, a report, a commit message or a pull request.

use std::borrow::Cow;
use std::ops::{Deref, Range};

use itertools::Itertools;

use super::lines::{self, Form};
use super::{Secrecy, Secret, Verdict, files, find, secrets_in_scalar, words};
use crate::finding::{Excerpt, Finding, Place};
use crate::text;

/// What stands in the place of a secret.
pub const HIDDEN: &str = "***";
/// What hints write where the user has to put a value.
const PLACEHOLDERS: [&str; 4] = ["NEW", "VALUE", "…", "..."];
/// Of a Kubernetes label's prefix, with the flag before it.
const LONGEST_LABEL: usize = 270;
/// A longer line is not quoted.
const LONGEST_LINE: usize = 4096;

/// An answer that may be written to a file. Text in which a secret was hidden cannot become one,
/// whether it is pasted from a message or read from a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmasked(String);

impl Unmasked {
    /// `None` if `***` stands for all of `text`, or for a secret in it.
    pub fn new(text: &str) -> Option<Self> {
        let hides_a_part = || {
            let mut secrets = find(text).into_iter();
            text.contains("://") || secrets.any(|secret| &text[secret.span] == HIDDEN)
        };
        let is_masked = text == HIDDEN || (text.contains(HIDDEN) && hides_a_part());
        (!is_masked).then(|| Self(text.to_owned()))
    }
}

impl Deref for Unmasked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// `text` with each of `spans`, which are in order, hidden. It keeps its lines.
fn hide_spans(text: &str, spans: impl IntoIterator<Item = Range<usize>>) -> Cow<'_, str> {
    let joined = spans.into_iter().coalesce(|one, next| {
        if next.start < one.end {
            Ok(one.start..one.end.max(next.end))
        } else {
            Err((one, next))
        }
    });
    let (mut shown, mut position) = (String::new(), 0);
    for span in joined {
        shown += &text[position..span.start];
        for line in text[span.clone()].split_inclusive('\n') {
            let content = line.trim();
            shown += &line.replacen(content, if content.is_empty() { "" } else { HIDDEN }, 1);
        }
        position = span.end;
    }
    if position == 0 {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(shown + &text[position..])
    }
}

pub(super) fn hide_secrets<'t>(text: &'t str, secrets: &[Secret]) -> Cow<'t, str> {
    hide_spans(text, secrets.iter().map(|secret| secret.span.clone()))
}

/// The text of a file, without its secrets.
pub fn hide(text: &str) -> Cow<'_, str> {
    hide_secrets(text, &find(text))
}

/// `text` without any of `values`, which are known to be secrets.
pub fn hide_values(text: &str, values: &[impl AsRef<str>]) -> String {
    let spans = values
        .iter()
        .flat_map(|value| text::find_whole(text, value.as_ref()));
    hide_spans(text, spans.sorted_by_key(|span| span.start)).into_owned()
}

/// A sentence or a command without the secrets that their form gives away. `token: …` is none of
/// those, since in a sentence a colon leads to a cause.
pub fn hide_in_message(message: &str) -> Cow<'_, str> {
    let with_sign = if message.contains('=') { message } else { "" };
    let mut read_to = 0;
    let assigned = lines::assignments(with_sign).filter_map(|assignment| {
        let key = &message[assignment.key.clone()];
        // `--replace api-token=other-token` has no key, and a label is no secret.
        let before = &message[message
            .floor_char_boundary(assignment.key.start.saturating_sub(LONGEST_LABEL))
            ..assignment.key.start];
        if assignment.form != Form::Joined
            || assignment.key.start < read_to
            || ["--replace ", "--label "]
                .iter()
                .any(|flag| before.trim_end_matches(|c| c != ' ').ends_with(flag))
            || !words::is_secret_key(key)
        {
            return None;
        }
        let value = assignment.value(message);
        read_to = value.end;
        words::is_secret(key, &message[value.clone()]).then_some(value)
    });
    let is_real = |span: &Range<usize>| {
        let value = message[span.clone()].trim_end_matches([',', ')']);
        !PLACEHOLDERS.contains(&value.rsplit(':').next().unwrap_or(value))
    };
    let spans = assigned
        .chain(lines::logins(message))
        .chain(lines::tokens(message))
        .filter(is_real);
    hide_spans(message, spans.sorted_by_key(|span| span.start))
}

/// `text` as one line of output: without secrets, and with control characters spelled out.
pub fn printable(text: &str) -> String {
    text::escaped(&hide_in_message(text))
}

/// Like `printable`, for text whose line breaks are meant.
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).join("\n")
}

/// The secrets on the line that `excerpt` quotes from the file `path`. All of the file counts, since
/// what makes a value secret may stand far above it.
fn secrets_on_line(path: &str, excerpt: &Excerpt) -> Vec<Secret> {
    let (source, line) = (excerpt.source(), excerpt.line_span());
    let all = source.derived(|text| {
        if files::is_secret_throughout(path, text) {
            let secrecy = Secrecy::Withheld;
            vec![Secret {
                span: 0..text.len(),
                secrecy,
            }]
        } else {
            find(text)
        }
    });
    let cut_to_line = |secret: &Secret| Secret {
        span: secret.span.start.max(line.start)..secret.span.end.min(line.end),
        secrecy: secret.secrecy,
    };
    let up_to_line = all.iter().take_while(|secret| secret.span.start < line.end);
    up_to_line
        .map(cut_to_line)
        .filter(|secret| !secret.span.is_empty())
        .collect()
}

/// The line that `place` quotes, without its secrets, and the part of that which is meant.
pub fn shown_line(place: &Place) -> Option<(String, Range<usize>)> {
    let excerpt = place.excerpt.as_ref()?;
    let (line, start) = (excerpt.line(), excerpt.line_span().start);
    if line.len() > LONGEST_LINE {
        return Some((format!("(a line of {} bytes)", line.len()), 0..0));
    }
    let secrets = secrets_on_line(&place.path, excerpt);
    let shown_up_to = |end: usize| {
        let spans = secrets
            .iter()
            .filter(|secret| secret.span.start < end)
            .map(|secret| secret.span.start - start..secret.span.end.min(end) - start);
        hide_spans(&line[..end - start], spans).into_owned()
    };
    let meant = excerpt.span();
    Some((
        shown_up_to(start + line.len()),
        shown_up_to(meant.start).len()..shown_up_to(meant.end).len(),
    ))
}

/// `finding` as it may be shown. A rule quotes the value that it points at, and need not know that
/// this is a password.
pub fn hide_in_finding(finding: &Finding) -> Finding {
    // An item of the review list for a secret names only its key, which may equal the password.
    if finding.token.as_deref() == Some(HIDDEN) {
        return finding.clone();
    }
    let Some(password) = password_at(&finding.place) else {
        return finding.clone();
    };
    let hidden = |text: &String| hide_values(text, &[password]);
    Finding {
        message: hidden(&finding.message),
        expected: finding.expected.as_ref().map(hidden),
        hint: finding.hint.as_ref().map(hidden),
        token: finding.token.as_ref().map(hidden),
        ..finding.clone()
    }
}

fn password_at(place: &Place) -> Option<&str> {
    let excerpt = place.excerpt.as_ref()?;
    let meant = excerpt.span();
    let secret = secrets_on_line(&place.path, excerpt)
        .into_iter()
        .filter(|secret| secret.secrecy == Secrecy::Password)
        .find(|secret| secret.span.start < meant.end && meant.start < secret.span.end)?;
    Some(&excerpt.source()[secret.span])
}

/// `value`, the scalar's text, without its secrets.
pub fn shown_scalar(verdict: Verdict, value: &str) -> Cow<'_, str> {
    if verdict.secrecy > Secrecy::None {
        return HIDDEN.into();
    }
    hide_secrets(value, &secrets_in_scalar(verdict, value))
}
