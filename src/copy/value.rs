//! `--value FILE:KEY=NEW`: one value of a copied file, named by its place.

use std::ops::Range;

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::text;
use crate::yaml::{Document, Node, splice};

/// A scalar, and its dotted key. A list item goes by its `name`, or else by its position.
pub struct Keyed<'d> {
    pub key: String,
    /// The same with positions only.
    numbered: String,
    /// See `Node::label_of`.
    pub label: &'d str,
    pub node: &'d Node,
}

/// Where a file has several documents, a key starts with the position of its own.
pub fn scalars(document: &Document) -> Vec<Keyed<'_>> {
    let roots: Vec<_> = document
        .roots
        .iter()
        .filter(|root| !root.is_null())
        .collect();
    let mut found = Vec::new();
    for (index, node) in roots.iter().enumerate() {
        let key = if roots.len() > 1 {
            index.to_string()
        } else {
            String::new()
        };
        collect(
            Keyed {
                numbered: key.clone(),
                key,
                label: "",
                node,
            },
            &mut found,
        );
    }
    found
}

fn collect<'d>(here: Keyed<'d>, found: &mut Vec<Keyed<'d>>) {
    let dotted = |above: &str, step: &str| {
        if above.is_empty() {
            step.to_owned()
        } else {
            format!("{above}.{step}")
        }
    };
    for (name, _, node) in here.node.pairs() {
        let label = here.node.label_of(name);
        collect(
            Keyed {
                key: dotted(&here.key, name),
                numbered: dotted(&here.numbered, name),
                label,
                node,
            },
            found,
        );
    }
    let items = here.node.items();
    let names: Vec<_> = items
        .iter()
        .filter_map(|item| item.text_at("name"))
        .collect();
    let goes_by_name = names.len() == items.len() && names.iter().all_unique();
    for (index, node) in items.iter().enumerate() {
        let position = index.to_string();
        let key = dotted(
            &here.key,
            if goes_by_name {
                names[index]
            } else {
                &position
            },
        );
        collect(
            Keyed {
                key,
                numbered: dotted(&here.numbered, &position),
                label: here.label,
                node,
            },
            found,
        );
    }
    if here.node.text().is_some() {
        found.push(here);
    }
}

fn scalar_at<'d>(document: &'d Document, key: &str) -> Result<&'d Node> {
    let (all, file) = (scalars(document), &document.path);
    let matching: Vec<_> = all
        .iter()
        .filter(|scalar| scalar.key == key || scalar.numbered == key)
        .collect();
    match matching[..] {
        [only] => Ok(only.node),
        [] => Err(Error::usage(
            "unmatched-value",
            format!("--value: {file} has no value at `{key}`"),
        )
        .hints(text::did_you_mean(
            key,
            all.iter().map(|scalar| &scalar.key),
        ))
        .hint("join the keys with dots; a list item goes by its name, or by its position from 0")),
        _ => Err(Error::usage(
            "unmatched-value",
            format!("--value: `{key}` can mean several values of {file}"),
        )
        .hint("change the one that you mean with --replace OLD=NEW")),
    }
}

/// `text`, which is the file at `path`, with the scalar at `key` set to `new`.
pub fn set(path: &str, text: &str, key: &str, new: &str) -> Result<String> {
    let document = Document::parse(path, text)?;
    let edit = splice::set_scalar(text, scalar_at(&document, key)?, new);
    let edited = Document::parse(path, splice::yaml(text, &[edit])).ok();
    let reads_right = |edited: &Document| {
        // Setting an item's name changes its key, so the scalars are compared by their order.
        let position = scalars(&document)
            .iter()
            .position(|scalar| scalar.key == key || scalar.numbered == key);
        let now = position.and_then(|position| scalars(edited).get(position)?.node.text());
        now.is_some_and(|now| now.trim_end_matches('\n') == new)
    };
    edited
        .filter(reads_right)
        .map(|edited| edited.text)
        .ok_or_else(|| {
            Error::refused(
                "cannot-edit",
                format!("--value: the edit of `{key}` in {path} would not give what was meant"),
            )
            .hint("change a part of it with --replace OLD=NEW, or edit it on the branch")
        })
}

/// Where the scalar at `key` is written.
pub fn span(document: &Document, key: &str) -> Option<Range<usize>> {
    scalar_at(document, key).ok().map(Node::span)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_value_changes_and_stays_text() {
        for (text, key, new, expected) in [
            ("a: x\nb: x # x\n", "b", "no", "a: x\nb: \"no\" # x\n"),
            ("a.ini: {b: 'x'}", "a.ini.b", "it's", "a.ini: {b: 'it''s'}"),
            (
                "env: [{name: A, value: x}]",
                "env.A.value",
                "a, b",
                "env: [{name: A, value: \"a, b\"}]",
            ),
            (
                "env: [{name: A, value: x}]",
                "env.0.name",
                "B",
                "env: [{name: B, value: x}]",
            ),
            ("a: 1\n---\na: 1\n", "1.a", "2", "a: 1\n---\na: 2\n"),
            ("a: &a x\nb: *a\n", "b", "y1", "a: &a x\nb: y1\n"),
            ("a: \"x\\ty\"\n", "a", "p: q", "a: \"p: q\"\n"),
            ("a: |\n  x\nb: 1\n", "a", "z", "a: |\n  z\nb: 1\n"),
        ] {
            assert_eq!(set("f.yaml", text, key, new).unwrap(), expected);
        }
    }

    #[test]
    fn a_key_has_to_name_one_scalar() {
        for key in ["c", "a", "a.b"] {
            assert_eq!(
                set("f.yaml", "a: {b: 1}\na.b: 2\n", key, "3")
                    .unwrap_err()
                    .code,
                "unmatched-value"
            );
        }
    }
}
