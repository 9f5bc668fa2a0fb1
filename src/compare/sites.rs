//! Two ways to say "the same place" in two clusters' files.

use std::ops::Range;

use crate::yaml::scalar::Type;
use crate::yaml::{Document, Node};
use crate::{secret, text};

/// The `lead` of a word that is itself a key.
pub const KEY: &str = ":";

/// A word, in any kind of text.
pub struct Site<'t> {
    pub span: Range<usize>,
    /// The key before it; in a comment, the word before it.
    pub lead: &'t str,
    pub in_comment: bool,
}

pub fn words(text: &str) -> impl Iterator<Item = Site<'_>> {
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
        word.contains(char::is_alphanumeric).then_some(Site {
            span: run.start..run.start + word.len(),
            lead,
            in_comment,
        })
    })
}

/// A scalar of a YAML file.
pub struct Fact {
    /// Its keys from the root. A list item is known by its `name`, since its position differs
    /// between clusters.
    pub address: String,
    pub key: String,
    pub value: String,
    pub scalar_type: Type,
    /// Where it starts in the text.
    pub start: usize,
}

impl Fact {
    pub fn is_secret(&self) -> bool {
        secret::is_secret(&self.key, &self.value)
    }

    /// Whether it is a secret, or has one inside.
    pub fn holds_secret(&self) -> bool {
        self.is_secret() || !secret::find(&self.value).is_empty()
    }
}

/// Each line is a fact without an address where the text is not YAML. `root` is the address of the
/// text itself.
pub fn facts(text: &str, root: &str) -> Vec<Fact> {
    let mut found = Vec::new();
    match Document::parse("", text) {
        Ok(document) if document.roots.iter().all(|root| root.text().is_none()) => {
            for (index, node) in document.roots.iter().enumerate() {
                collect(node, format!("{index}{root}"), "", &mut found);
            }
        }
        _ => found.extend(text.lines().map(|line| Fact {
            address: String::new(),
            key: String::new(),
            value: line.to_owned(),
            scalar_type: Type::String,
            start: 0,
        })),
    }
    found
}

fn collect(node: &Node, address: String, key: &str, found: &mut Vec<Fact>) {
    for (name, _, value) in node.pairs() {
        let key = node.label_of(name);
        collect(value, format!("{address}.{name}"), key, found);
    }
    for (index, item) in node.items().iter().enumerate() {
        let label = item
            .text_at("name")
            .map_or_else(|| index.to_string(), str::to_owned);
        collect(item, format!("{address}[{label}]"), key, found);
    }
    if let Some((value, scalar_type)) = node.text().zip(node.scalar_type()) {
        found.push(Fact {
            address,
            key: key.to_owned(),
            value: value.to_owned(),
            scalar_type,
            start: node.span().start,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_led_by_its_key_or_the_comment_before_it() {
        let text = "# on eu-1.\nurl: https://a/b # x\nlist:\n  - c\n";
        let found: Vec<_> = words(text)
            .map(|site| (site.lead, &text[site.span]))
            .collect();
        let expected = [
            ("", "on"),
            ("on", "eu-1"),
            (KEY, "url"),
            ("url", "https"),
            ("url", "//a/b"),
            ("", "x"),
            (KEY, "list"),
            ("list", "c"),
        ];
        assert_eq!(found, expected);
    }
}
