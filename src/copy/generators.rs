//! What a generator makes of an entry, as its ApplicationSet is written. Some can serve no second cluster.

use std::collections::HashMap;

use itertools::Itertools;

use crate::app_list::key_has;
use crate::fleet::Branch;
use crate::footprint::SharedEntry;
use crate::yaml::{Document, Node};
use crate::{argo, text};

/// Whether the Applications that `copy` generates would be named like those of `entry`, or
/// after its cluster.
pub fn keeps_application_names(branch: &Branch, entry: &SharedEntry, copy: &str) -> bool {
    let document = branch.index.document(&entry.file);
    let set = document
        .iter()
        .flat_map(|document| &document.roots)
        .find(|root| entry.is_generated_from && holds(root, entry));
    let Some(name) = set.and_then(name_template) else {
        return false;
    };
    // Only a list generator's fields are parameters as they stand.
    let (before, after) = if entry.keys.last().is_some_and(|key| key == "elements") {
        (fields_of(&entry.text), fields_of(copy))
    } else {
        Default::default()
    };
    let changes = argo::placeholders(name)
        .map(|placeholder| is_changed(placeholder, &before, &after))
        .collect_vec();
    let is_named_after_cluster = text::contains_whole(name, &entry.cluster.name);
    changes.iter().all(|changed| *changed == Some(false))
        || (is_named_after_cluster && !changes.contains(&Some(true)))
}

/// Whether `entry` is in a matrix whose git half has its cluster's paths, and whose list half
/// says where those go: each cluster would get the paths of both. The matrix may be written in a chart's values.
pub fn is_in_own_matrix(branch: &Branch, entry: &SharedEntry) -> bool {
    if !entry.keys.iter().any(|key| key_has(key, "matrix")) {
        return false;
    }
    let has_own_path = |git: &Node| {
        branch
            .entries
            .of_cluster_in(&entry.cluster, &entry.file)
            .iter()
            .any(|own| holds(git, own))
    };
    let mut is_found = false;
    let document = branch.index.document(&entry.file);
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

/// The key of the element `entry` that its template makes the destination of, if no other element has that value.
pub fn own_destination_key(branch: &Branch, entry: &SharedEntry) -> Option<String> {
    entry
        .keys
        .last()
        .filter(|key| entry.is_generated_from && *key == "elements")?;
    let document = branch.index.document(&entry.file)?;
    let set = document.roots.iter().find(|root| holds(root, entry))?;
    let destination = set.at("spec.template.spec.destination")?;
    let template = ["name", "server"]
        .iter()
        .filter_map(|key| destination.text_at(key))
        .find(|text| !text.is_empty())?;
    let key = template
        .strip_prefix("{{")?
        .strip_suffix("}}")?
        .trim()
        .trim_start_matches('.');
    let own = fields_of(&entry.text).remove(key)?;
    let mut holders = 0;
    set.walk(&mut |keys, node| {
        holders += usize::from(keys.ends_with(&["elements", key]) && node.to_flow() == own)
    });
    (holders == 1).then(|| key.to_owned())
}

/// How `set` names its Applications, unless a generator has a template that says otherwise.
fn name_template(set: &Node) -> Option<&str> {
    let mut is_overridden = false;
    set.at("spec.generators")?.walk(&mut |keys, _| {
        is_overridden |= keys.ends_with(&["template", "metadata", "name"]);
    });
    set.text_at("spec.template.metadata.name")
        .filter(|_| !is_overridden)
}

type Fields = HashMap<String, String>;

/// The keys and values of a generator's entry, given as text.
fn fields_of(entry: &str) -> Fields {
    let document = Document::parse("", entry).ok();
    let element = document
        .as_ref()
        .and_then(Document::root)
        .map(|root| root.items().first().unwrap_or(root));
    element
        .into_iter()
        .flat_map(Node::pairs)
        .map(|(key, _, value)| (key.to_owned(), value.to_flow()))
        .collect()
}

/// `None` if `placeholder` uses none of the fields.
fn is_changed(placeholder: &str, before: &Fields, after: &Fields) -> Option<bool> {
    text::runs(placeholder, |c| c.is_alphanumeric() || "-_".contains(c))
        .filter_map(|run| before.get_key_value(&placeholder[run]))
        .map(|(key, value)| after.get(key) != Some(value))
        .max()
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
