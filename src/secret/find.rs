//! Finds the secrets of a text, whether it parses or not.

use std::ops::Range;

use itertools::Itertools;

use super::lines::{self, Structure};
use super::tree::{Form, Target, Verdicts};
use super::{Secrecy, Verdict, words};
use crate::yaml::{Document, Node};

/// How deep YAML in strings in YAML is opened. Below that, it is read line by line.
const MOST_NESTING: usize = 4;

#[derive(Clone, Debug)]
pub struct Secret {
    /// Without its quotes.
    pub span: Range<usize>,
    pub secrecy: Secrecy,
}

/// The secrets of a file, in order. Two may overlap.
pub fn find(text: &str) -> Vec<Secret> {
    nested(text, Target::Unknown, 0)
}

fn in_value(value: &str, verdict: Verdict, depth: usize) -> Vec<Secret> {
    match (verdict.form, value.split_once('=')) {
        (Form::Path, _) => Vec::new(),
        (Form::Literal, Some((key, secret))) => {
            let spans = words::is_literal(secret).then_some(key.len() + 1..value.len());
            passwords(Vec::from_iter(spans)).collect()
        }
        _ => nested(value, verdict.target, depth),
    }
}

/// Whether `value`, which is one scalar or answer, has a secret inside.
pub fn holds_secret(value: &str) -> bool {
    scalar_has_secret(Verdict::default(), value)
}

/// The secrets of a file as another program might quote them: line by line, and without a key.
pub fn values_in(text: &str) -> impl Iterator<Item = &str> {
    let secrets = find(text).into_iter();
    secrets
        .filter(|secret| secret.secrecy >= Secrecy::Withheld)
        .flat_map(|secret| text[secret.span].lines().map(str::trim))
}

/// Whether `patch` sets a secret if it is applied to a Secret.
pub(super) fn sets_data_of_secret(patch: &str) -> bool {
    let mut secrets = nested(patch, Target::Secret, 0).into_iter();
    secrets.any(|secret| secret.secrecy == Secrecy::Password)
}

fn nested(text: &str, target: Target, depth: usize) -> Vec<Secret> {
    let may_be_yaml = depth == 0 || text.contains('\n') || text.starts_with(['[', '{']);
    let may_have_keys = words::has_telling_word(text)
        || ["data", "Data", "ENC["]
            .iter()
            .any(|word| text.contains(word));
    let document = (may_be_yaml && may_have_keys && depth <= MOST_NESTING)
        .then(|| Document::parse("", text).ok())
        .flatten()
        .filter(|document| document.roots.iter().all(|root| root.text().is_none()));
    let mut found = match &document {
        Some(document) => in_document(document, target, depth),
        None => passwords(lines::find(text, Structure::Unknown)).collect(),
    };
    found.sort_by_key(|secret| (secret.span.start, std::cmp::Reverse(secret.span.end)));
    found.retain(|secret| !secret.span.is_empty());
    found
}

fn passwords(spans: Vec<Range<usize>>) -> impl Iterator<Item = Secret> {
    spans.into_iter().map(|span| Secret {
        span,
        secrecy: Secrecy::Password,
    })
}

fn in_document(document: &Document, target: Target, depth: usize) -> Vec<Secret> {
    let text: &str = &document.text;
    let verdicts = Verdicts::for_target(&document.roots, target);
    let mut scalars = Vec::new();
    for root in &document.roots {
        root.walk(&mut |_, node| scalars.extend(node.text().map(|_| node)));
    }
    let written = scalars
        .into_iter()
        .filter(|scalar| !text[scalar.span()].starts_with('*'))
        .unique_by(|scalar| scalar.span());
    let mut found = written
        .flat_map(|scalar| in_scalar(text, scalar, verdicts.on(scalar), depth))
        .collect_vec();

    // The tree has no comments, and of a repeated key only the last value.
    let structure = if document.repeated_keys.is_empty() {
        Structure::Parsed
    } else {
        Structure::Unknown
    };
    let comments = comments(text);
    for span in lines::find(text, structure) {
        let next = comments.partition_point(|comment| comment.end <= span.start);
        let is_in_comment = comments
            .get(next)
            .is_some_and(|at| at.contains(&span.start));
        let secrecy = if is_in_comment {
            Secrecy::Password
        } else {
            Secrecy::Doubtful
        };
        found.push(Secret { span, secrecy });
    }
    found
}

fn comments(text: &str) -> Vec<Range<usize>> {
    let mut end = 0;
    let of_line = |line: &str| {
        let start = end;
        end += line.len();
        let sign = line.starts_with('#').then_some(0).or(line.find(" #"))?;
        Some(start + sign..end)
    };
    text.split_inclusive('\n').filter_map(of_line).collect()
}

fn in_scalar(text: &str, scalar: &Node, verdict: Verdict, depth: usize) -> Vec<Secret> {
    let value = scalar.text().unwrap_or_default();
    let inside = match verdict.secrecy {
        Secrecy::None => in_value(value, verdict, depth + 1),
        secrecy => {
            let span = content_of(text, scalar);
            return vec![Secret { span, secrecy }];
        }
    };
    if inside.is_empty() {
        return inside;
    }
    let content = content_of(text, scalar);
    let offsets = offsets_in(&text[content.clone()], value);
    let in_text = |Secret { span, secrecy }| {
        let exact = offsets.as_ref().map(|offsets| {
            content.start + offsets[span.start]..content.start + offsets[span.end - 1] + 1
        });
        let is_sound = |span: &Range<usize>| text.get(span.clone()).is_some();
        Secret {
            span: exact.filter(is_sound).unwrap_or(content.clone()),
            secrecy,
        }
    };
    inside.into_iter().map(in_text).collect()
}

/// Where `scalar` is written, without the blanks and the quotes around it.
fn content_of(text: &str, scalar: &Node) -> Range<usize> {
    let (span, written) = (scalar.span(), &text[scalar.span()]);
    let is_quoted = written.len() > 1
        && ['"', '\'']
            .iter()
            .any(|quote| written.starts_with(*quote) && written.ends_with(*quote));
    if is_quoted {
        span.start + 1..span.end - 1
    } else {
        let start = span.end - written.trim_start().len();
        start..start + written.trim().len()
    }
}

/// For each byte of `value`, where it is in `written`, which has indentation and escapes besides.
/// `None` if an escape such as `\u00e9` leaves no trace of one.
fn offsets_in(written: &str, value: &str) -> Option<Vec<usize>> {
    let mut rest = written.bytes().enumerate();
    let mut last = 0;
    let offset = |byte: u8| {
        if !byte.is_ascii_whitespace() {
            last = rest.find(|(_, own)| *own == byte)?.0;
        }
        Some(last)
    };
    value.bytes().map(offset).collect()
}

/// The secrets that are a part of `value`, the scalar's text.
pub fn secrets_in_scalar(verdict: Verdict, value: &str) -> Vec<Secret> {
    in_value(value, verdict, 0)
}

/// Whether `value`, the scalar's text, is a secret or has one inside.
pub fn scalar_has_secret(verdict: Verdict, value: &str) -> bool {
    let inside = || secrets_in_scalar(verdict, value).into_iter();
    verdict.secrecy >= Secrecy::Withheld
        || inside().any(|secret| secret.secrecy >= Secrecy::Withheld)
}
