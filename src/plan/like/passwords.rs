//! Passwords and tokens in copied files. Each is listed by its place, and never shown.

use std::ops::Range;

use itertools::Itertools;

use super::value;
use crate::yaml::Document;
use crate::{secret, text};

pub struct Password {
    /// The secret itself, which may be only a part of its scalar.
    pub value: String,
    pub span: Range<usize>,
    /// Its key for `--value`, if that can set it.
    pub key: Option<String>,
}

/// The secrets of a file, in order.
pub fn find(source: &str) -> Vec<Password> {
    let in_text = secret::find(source);
    let document =
        Document::parse("", source).ok().filter(|file| file.roots.iter().all(|root| root.text().is_none()));
    let scalars = document.iter().flat_map(value::scalars).collect::<Vec<_>>();
    let mut found = Vec::new();
    for scalar in &scalars {
        let (value, span) = (scalar.node.text().unwrap_or_default().trim_end(), scalar.node.span());
        if secret::is_secret(scalar.label, value) && !source[span.clone()].starts_with('*') {
            let key = (!value.contains('\n')).then(|| scalar.key.clone());
            found.push(Password { value: value.to_owned(), span, key });
        }
    }
    for span in in_text {
        let holder = scalars.iter().find(|scalar| scalar.node.span().contains(&span.start));
        // Outside a scalar it is a comment, or a map under a key such as `credentials`.
        let is_value = holder.is_some()
            || document.is_none()
            || source[text::line_start(source, span.start)..span.start].contains('#');
        let is_whole_scalar = holder.is_some_and(|scalar| {
            secret::is_secret(scalar.label, scalar.node.text().unwrap_or_default())
                || scalar.node.span().start == span.start
        });
        if is_value && !is_whole_scalar {
            let one_line =
                holder.filter(|scalar| scalar.node.text().is_some_and(|text| !text.contains('\n')));
            found.push(Password {
                value: source[span.clone()].to_owned(),
                span,
                key: one_line.map(|scalar| scalar.key.clone()),
            });
        }
    }
    // A map that an alias repeats gives its scalars again.
    found
        .into_iter()
        .sorted_by_key(|password| password.span.start)
        .dedup_by(|a, b| a.span == b.span)
        .collect()
}
