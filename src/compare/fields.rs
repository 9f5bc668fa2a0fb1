//! What differs between two versions of a manifest, and between two sets of resources. The names
//! are the keys of `--format json`.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::leaves::{self, Leaf};
use super::normalizer::Normalized;
use super::pairing::{self, Addressed, Order};
use crate::argo::Resource;
use crate::yaml::Node;

/// In the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Removed,
    Added,
    Changed,
}

/// A secret is hidden on both sides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FieldChange {
    pub key: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Serialize)]
pub struct ResourceChange {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
    pub change: Change,
    pub fields: Vec<FieldChange>,
}

pub fn between(old: &Node, new: &Node) -> Vec<FieldChange> {
    let addressed = |leaf: Leaf| Addressed {
        address: leaf.position.address.clone(),
        value: Normalized::exactly(format!("{}:{}", leaf.is_string(), leaf.value())),
        item: leaf,
    };
    let [old, new] = [old, new].map(|root| {
        leaves::of_manifest(root)
            .into_iter()
            .map(addressed)
            .collect()
    });
    let pairs = pairing::differing(old, new, Order::Matters).into_iter();
    pairs
        .map(|pair| {
            let key = pair.as_ref().reduce(|_, new| new).key().to_owned();
            let (old, new) = pair.left_and_right();
            // Where only the type changes, quotes show which is the string.
            let is_retyped = old.as_ref().map(Leaf::value) == new.as_ref().map(Leaf::value);
            let shown = |leaf: Leaf| {
                if is_retyped && leaf.is_string() {
                    format!("\"{}\"", leaf.shown())
                } else {
                    leaf.shown()
                }
            };
            FieldChange {
                key,
                old: old.map(shown),
                new: new.map(shown),
            }
        })
        .collect()
}

pub fn of_resources(old: &[Resource], new: &[Resource]) -> Vec<ResourceChange> {
    let mut by_identity: IndexMap<_, [Option<&Node>; 2]> = IndexMap::new();
    for (side, resources) in [old, new].into_iter().enumerate() {
        // An ApplicationSet shows through what it makes.
        for resource in resources
            .iter()
            .filter(|resource| !resource.is_application_set())
        {
            by_identity
                .entry((&resource.kind, &resource.namespace, &resource.name))
                .or_default()[side] = Some(&resource.manifest);
        }
    }
    let changes = by_identity
        .into_iter()
        .filter_map(|((kind, namespace, name), versions)| {
            let (change, fields) = match versions {
                [Some(old), Some(new)] => (
                    Change::Changed,
                    Some(between(old, new)).filter(|fields| !fields.is_empty())?,
                ),
                [Some(_), None] => (Change::Removed, Vec::new()),
                [None, _] => (Change::Added, Vec::new()),
            };
            Some(ResourceChange {
                kind: kind.clone(),
                namespace: namespace.clone(),
                name: name.clone(),
                change,
                fields,
            })
        });
    changes.sorted_by_key(|resource| resource.change).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::Document;

    fn changes(old: &str, new: &str) -> Vec<String> {
        let [old, new] = [old, new].map(|text| Document::parse("", text).unwrap());
        let shown = |value: Option<String>| value.unwrap_or_else(|| "-".to_owned());
        let fields = between(&old.roots[0], &new.roots[0]).into_iter();
        fields
            .map(|field| format!("{} {} {}", field.key, shown(field.old), shown(field.new)))
            .collect()
    }

    #[test]
    fn an_inserted_item_is_one_change_and_another_order_is_a_change() {
        assert_eq!(changes("a: [x, y]", "a: [w, x, y]"), ["a.0 - w"]);
        assert_eq!(changes("a: [x, y]", "a: [y, x]"), ["a.0 x y", "a.1 y x"]);
    }

    #[test]
    fn a_change_of_type_alone_is_seen() {
        assert_eq!(changes("a: '1'", "a: 1"), ["a \"1\" 1"]);
    }

    #[test]
    fn a_secrets_data_is_hidden_whatever_its_key() {
        let secret = |value| format!("kind: Secret\ndata: {{colour: {value}}}");
        assert_eq!(
            changes(&secret("red"), &secret("blue")),
            ["data.colour *** ***"]
        );
    }
}
