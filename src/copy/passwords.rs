//! Passwords and tokens in copied files. Each is listed by its place, and never shown.

use std::ops::Range;

use itertools::Itertools;

use crate::compare::facts;
use crate::yaml::Document;
use crate::{secret, text};

pub struct Password {
    /// The secret itself, which may be only a part of its scalar.
    pub value: String,
    pub span: Range<usize>,
    /// `None` if `--value` cannot set it.
    pub holder: Option<Holder>,
}

/// The scalar that holds a secret, with its text on either side.
pub struct Holder {
    pub key: String,
    pub before: String,
    pub after: String,
}

impl Holder {
    fn new(key: &str, text: &str, secret: Range<usize>) -> Option<Self> {
        let (before, after) = (
            text[..secret.start].to_owned(),
            text[secret.end..].to_owned(),
        );
        (!text.contains('\n')).then(|| Self {
            key: key.to_owned(),
            before,
            after,
        })
    }
}

/// The secrets of a file, in order.
pub fn find(source: &str) -> Vec<Password> {
    let in_text = secret::find(source);
    let document = Document::parse("", source)
        .ok()
        .filter(|file| file.roots.iter().all(|root| root.text().is_none()));
    let scalars = document
        .iter()
        .flat_map(|document| facts::of(document, ""))
        .collect::<Vec<_>>();
    let mut found = Vec::new();
    for scalar in &scalars {
        let (value, span) = (
            scalar.node.text().unwrap_or_default().trim_end(),
            scalar.node.span(),
        );
        if secret::is_secret(scalar.label(), value) && !source[span.clone()].starts_with('*') {
            let holder = Holder::new(scalar.key(), value, 0..value.len());
            found.push(Password {
                value: value.to_owned(),
                span,
                holder,
            });
        }
    }
    for span in in_text {
        let holder = scalars
            .iter()
            .find(|scalar| scalar.node.span().contains(&span.start));
        // Outside a scalar it is a comment, or a map under a key such as `credentials`.
        let is_value = holder.is_some()
            || document.is_none()
            || source[text::line_start(source, span.start)..span.start].contains('#');
        let is_whole_scalar = holder.is_some_and(|scalar| {
            secret::is_secret(scalar.label(), scalar.node.text().unwrap_or_default())
                || scalar.node.span().start == span.start
        });
        if is_value && !is_whole_scalar {
            // A new value for one of two secrets in a scalar would have to repeat the other.
            let holder = holder.and_then(|scalar| {
                let text = scalar.node.text()?;
                Holder::new(
                    scalar.key(),
                    text,
                    secret::find(text).into_iter().exactly_one().ok()?,
                )
            });
            found.push(Password {
                value: source[span.clone()].to_owned(),
                span,
                holder,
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
