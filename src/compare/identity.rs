//! A value that is different on each cluster is an identity, whatever its key is called.

use super::leaves::Leaf;
use super::normalizer::{Normalized, NormalizedSet};
use crate::app_list::{is_repo_key, is_revision_key};

/// So many clusters make a pattern.
pub const QUORUM: usize = 3;

/// False for what differs between clusters without identifying one: sizes, counts, versions,
/// switches, sentences, and what a manifest is or is made of.
pub fn could_identify(leaf: &Leaf) -> bool {
    const SHORTEST_SERIAL: usize = 8;
    let (label, value) = (leaf.label(), leaf.value());
    let start = value
        .trim_start_matches('v')
        .split('.')
        .next()
        .unwrap_or_default();
    let is_size_or_version =
        start.starts_with(|c: char| c.is_ascii_digit()) && start.len() < SHORTEST_SERIAL;
    let is_serial = value.len() >= SHORTEST_SERIAL
        && value.bytes().all(|byte| byte.is_ascii_digit())
        && !value.ends_with("000");
    let is_word = leaf.is_string() && !is_size_or_version && value.contains(char::is_alphabetic);
    let is_structure = matches!(
        label,
        "kind" | "apiVersion" | "op" | "path" | "resources" | "components" | "bases"
    ) || crate::path::without_yaml(value).is_some();
    (is_serial || is_word)
        && !value.contains(char::is_whitespace)
        && !is_structure
        && !is_repo_key(label)
        && !is_revision_key(label)
        && !matches!(label, "image" | "newTag")
        && !leaf.holds_secret()
}

/// Whether it looks drawn from a series or at random, as `lon1` and `40411122330` do.
pub fn is_opaque(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
}

/// Whether nearly each of `values`, which are those of one key, is unlike the others.
pub fn are_mostly_unlike(values: impl IntoIterator<Item = Normalized>) -> bool {
    let (mut seen, mut unlike, mut all) = (NormalizedSet::default(), 0, 0);
    for value in values {
        unlike += usize::from(seen.insert(value));
        all += 1;
    }
    4 * unlike >= 3 * all
}
