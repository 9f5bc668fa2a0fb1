//! The start of a cluster's first values file of a kind, taken from one of the other kind.

use super::values::Values;
use super::{CLUSTER_SPEC, TEAM_SPEC};
use crate::error::Result;
use crate::text;
use crate::yaml::{Document, Node, edit};

/// The top-level keys that describe the cluster, and so hold for both of its kinds.
pub fn cluster_keys(values: &Values) -> Vec<&str> {
    let list = values.app_list().key.split('.').next();
    let keys = values
        .document
        .root()
        .into_iter()
        .flat_map(Node::pairs)
        .map(|(key, ..)| key);
    let is_about_cluster =
        |key: &&str| !values.app_list().has_known_keys() || [CLUSTER_SPEC, TEAM_SPEC].contains(key);
    keys.filter(|key| Some(*key) != list)
        .filter(is_about_cluster)
        .collect()
}

/// This file under `heading`, with an empty app list: with the same entries, two parents would
/// own the same children.
pub fn without_entries(values: &Values, heading: &str) -> Result<Document> {
    let (source, root) = (&values.document.text, values.document.root());
    let kept = cluster_keys(values);
    let sections = || {
        root.into_iter()
            .flat_map(Node::pairs)
            .filter(|(key, ..)| kept.contains(key))
    };
    let as_written = sections().map(|(_, key, _)| {
        source[edit::block_at(source, text::line_start(source, key.span().start))]
            .trim_end()
            .to_owned()
    });
    let resolved =
        sections().map(|(_, key, value)| format!("{}: {}", key.to_flow(), value.to_flow()));

    let newline = text::newline_of(source);
    let empty = values.app_list().form.empty();
    let list = emptied(root, &values.app_list().key, empty, 0).replace('\n', newline);
    let document = |mut sections: Vec<String>| {
        sections.push(list.clone());
        let body = sections.join(&newline.repeat(2));
        Document::parse(
            &values.document.path,
            format!("# {heading}{newline}{body}{newline}"),
        )
    };
    // The sections may use anchors that are left behind, or share a line with the entries.
    let stands_alone = |document: &Document| {
        document.repeated_keys.is_empty()
            && document
                .root()
                .is_some_and(|root| root.pairs().count() == kept.len() + 1)
    };
    match document(as_written.collect()) {
        Ok(written) if stands_alone(&written) => Ok(written),
        _ => Ok(document(resolved.collect())?),
    }
}

/// The first of the dotted `keys` of `map` as YAML, with `empty` at their end and all else inside
/// it kept.
fn emptied(map: Option<&Node>, keys: &str, empty: &str, indent: usize) -> String {
    let margin = " ".repeat(indent);
    let Some((key, rest)) = keys.split_once('.') else {
        return format!("{margin}{keys}: {empty}");
    };
    let inner = map.and_then(|map| map.get(key));
    let others: String = inner
        .into_iter()
        .flat_map(Node::pairs)
        .filter(|(name, ..)| Some(*name) != rest.split('.').next())
        .map(|(_, name, value)| {
            format!(
                "{margin}  {}:{}\n",
                name.to_flow(),
                value.to_block(indent + 4)
            )
        })
        .collect();
    format!(
        "{margin}{key}:\n{others}{}",
        emptied(inner, rest, empty, indent + 2)
    )
}
