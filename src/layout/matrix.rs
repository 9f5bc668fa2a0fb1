//! A matrix generator that crosses one cluster's paths with that cluster. It serves no second one,
//! since each cluster would get the paths of both.

use super::{SharedEntry, Tree, key_has};
use crate::yaml::Node;

impl Tree {
    /// Whether `entry` is in a matrix whose git half has its cluster's paths, and whose list half
    /// says where those go. The matrix may be written in a chart's values.
    pub fn is_in_own_matrix(&self, entry: &SharedEntry) -> bool {
        if !entry.keys.iter().any(|key| key_has(key, "matrix")) {
            return false;
        }
        let has_own_path = |git: &Node| {
            self.entries_of(self.cluster_of(entry), &entry.file)
                .any(|own| holds(git, own))
        };
        let mut is_found = false;
        let document = self.files.document(&entry.file);
        for root in document.iter().flat_map(|document| &document.roots) {
            root.walk(&mut |keys, node| {
                let halves = || node.items().iter();
                is_found |= keys.iter().any(|key| key_has(key, "matrix"))
                    && halves().any(names_a_destination)
                    && halves()
                        .filter_map(|half| half.get("git"))
                        .any(has_own_path)
                    && holds(node, entry);
            });
        }
        is_found
    }
}

fn names_a_destination(generator: &Node) -> bool {
    let mut pairs = generator
        .items_at("list.elements")
        .iter()
        .flat_map(Node::pairs);
    pairs.any(|(key, ..)| {
        let key = key.to_lowercase();
        ["cluster", "clustername", "server"]
            .iter()
            .any(|word| key.ends_with(word))
    })
}

fn holds(node: &Node, entry: &SharedEntry) -> bool {
    let mut is_found = false;
    node.walk(&mut |_, inner| {
        is_found |= inner.text().is_some() && entry.item.span.contains(&inner.span().start);
    });
    is_found
}
