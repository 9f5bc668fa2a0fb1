//! Passwords and tokens in copied files. Each is listed by its place, and never shown.

use std::ops::Range;

use itertools::Itertools;

use crate::compare::leaves::{self, Leaf};
use crate::secret::{self, Secrecy, Secret};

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

/// The passwords of a file, in order.
pub fn find(source: &str) -> Vec<Password> {
    let spans = spans_of(secret::find(source));
    if spans.is_empty() {
        return Vec::new();
    }
    let leaves = leaves::opened(source, "").into_iter().flatten();
    // An alias of a map gives its scalars again, under other keys.
    let written = leaves.unique_by(|leaf| leaf.span());
    let scalars = written
        .sorted_by_key(|leaf| leaf.span().start)
        .collect_vec();
    let holder_of = |span: &Range<usize>| {
        let after = scalars.partition_point(|scalar| scalar.span().start <= span.start);
        after
            .checked_sub(1)
            .filter(|last| scalars[*last].span().contains(&span.start))
    };
    let mut found = Vec::new();
    for together in spans.chunk_by(|one, next| holder_of(one) == holder_of(next)) {
        // A new value for one of two secrets in a scalar would have to repeat the other.
        let scalar = holder_of(&together[0])
            .filter(|_| together.len() == 1)
            .map(|index| &scalars[index]);
        found.extend(
            together
                .iter()
                .map(|span| password(source, span.clone(), scalar)),
        );
    }
    found
}

fn password(source: &str, span: Range<usize>, scalar: Option<&Leaf>) -> Password {
    let (value, holder) = match scalar {
        Some(whole) if whole.is_secret() => {
            let value = whole.value().trim_end();
            (value, Holder::new(whole.key(), value, 0..value.len()))
        }
        _ => {
            let holder = scalar.and_then(|scalar| {
                Holder::new(
                    scalar.key(),
                    scalar.value(),
                    spans_of(scalar.secrets_inside()).pop()?,
                )
            });
            (&source[span.clone()], holder)
        }
    };
    Password {
        value: value.to_owned(),
        span,
        holder,
    }
}

/// Where the passwords are. One that lies inside another is left out.
fn spans_of(secrets: Vec<Secret>) -> Vec<Range<usize>> {
    secrets
        .into_iter()
        .filter(|secret| secret.secrecy == Secrecy::Password)
        .map(|secret| secret.span)
        .dedup_by(|one, next| next.start < one.end)
        .collect()
}
