//! `--value FILE:KEY=NEW`: one value of a copied file, named by its place.

use std::ops::Range;

use itertools::Itertools;

use crate::compare::leaves::{self, Leaf};
use crate::error::{Error, Result};
use crate::text;
use crate::yaml::{Document, splice};

/// The scalars of the file, and then those of the YAML in its strings.
fn scalars(document: &Document) -> Vec<Leaf> {
    let embedded = leaves::opened(&document.text, "")
        .into_iter()
        .flatten()
        .filter(|leaf| leaf.embedded_in.is_some());
    leaves::of(document, "")
        .into_iter()
        .chain(embedded)
        .filter(|leaf| leaf.node.text().is_some())
        .collect()
}

/// The index of the one of `all`, which are those of `file`, that `key` means.
fn index_of(all: &[Leaf], file: &str, key: &str) -> Result<usize> {
    match all
        .iter()
        .positions(|leaf| leaf.key() == key || leaf.position.numbered == key)
        .collect_vec()[..]
    {
        [only] => Ok(only),
        [] => Err(Error::usage(
            "unmatched-value",
            format!("--value: {file} has no value at `{key}`"),
        )
        .hints(text::did_you_mean(key, all.iter().map(Leaf::key)))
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
    let all = scalars(&Document::parse(path, text)?);
    let index = index_of(&all, path, key)?;
    let region = all[index].embedded_in.clone().unwrap_or(0..text.len());
    let yaml = &text[region.clone()];
    let edited = splice::yaml(yaml, &[splice::set_scalar(yaml, &all[index].node, new)]);
    let edited = splice::plain(text, &[(region, edited)]);
    // Setting an item's name changes its key, so the scalars are compared by their order.
    let now = Document::parse(path, &*edited)
        .ok()
        .and_then(|document| scalars(&document).into_iter().nth(index));
    if now.is_some_and(|now| now.value().trim_end_matches('\n') == new) {
        return Ok(edited);
    }
    Err(Error::refused(
        "cannot-edit",
        format!("--value: the edit of `{key}` in {path} would not give what was meant"),
    )
    .hint("change a part of it with --replace OLD=NEW, or edit it on the branch"))
}

/// Where the scalar at `key` is written.
pub fn span(document: &Document, key: &str) -> Option<Range<usize>> {
    let all = scalars(document);
    Some(all[index_of(&all, &document.path, key).ok()?].span())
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
