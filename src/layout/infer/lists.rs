//! The list generators whose elements may be clusters.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::shares::is_half;
use crate::app_list::key_has;
use crate::argo::{self, Manifest};
use crate::layout::by_pattern::list_elements;
use crate::layout::config::ClusterList;
use crate::layout::words::{WORDS, is_cluster_key};
use crate::yaml::Node;
use crate::{names, text};

/// What the elements of one ApplicationSet have under one key.
#[derive(Clone)]
pub struct Column {
    pub list: ClusterList,
    pub names: Vec<String>,
    pub holds: Holds,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Clusters,
    /// Names such as `dev` and `prod`, which all deploy to one cluster.
    Envs,
    Other,
}

pub fn columns_of(set: &Manifest) -> Vec<Column> {
    let elements = list_elements(&set.root);
    let pairs = elements.iter().flat_map(|element| element.pairs());
    let keys = pairs
        .filter(|(.., value)| value.text().is_some())
        .map(|(key, ..)| key);
    let keys = keys.unique().collect_vec();
    let telling = cluster_key(set, &keys, &elements);
    let column = |key: &&str| {
        let names = elements.iter().filter_map(|element| element.text_at(key));
        let names =
            names.filter(|name| *name != names::IN_CLUSTER && !name.contains(['{', '/', ' ']));
        Column {
            list: ClusterList {
                file: set.document.path.clone(),
                key: (*key).to_owned(),
            },
            names: names.unique().map(str::to_owned).collect(),
            holds: if telling != Some(key) {
                Holds::Other
            } else if destination(set, "name")
                .or(destination(set, "server"))
                .is_some()
                || key_has(key, "cluster")
            {
                Holds::Clusters
            } else {
                Holds::Envs
            },
        }
    };
    keys.iter().map(column).collect()
}

/// The field of the template's destination, if a generator fills it in.
fn destination<'s>(set: &'s Manifest, field: &str) -> Option<&'s str> {
    let template = set
        .root
        .at("spec.template.spec.destination")?
        .text_at(field);
    template.filter(|template| template.contains("{{"))
}

/// Of `keys`, the one that holds a cluster's name: one that says so, the one that the destination is filled
/// from, an env's, the one that is merged with a cluster generator, or a name beside a server of its own.
fn cluster_key<'k>(set: &Manifest, keys: &[&'k str], elements: &[&Node]) -> Option<&'k str> {
    let fills =
        |field, key: &str| destination(set, field).is_some_and(|to| text::contains_whole(to, key));
    let is_unique = |key: &str| {
        elements
            .iter()
            .map(|element| element.text_at(key))
            .all_unique()
    };
    let has_own_server = keys
        .iter()
        .any(|key| fills("server", key) && is_unique(key));
    let merged = argo::merged_with_clusters(set);
    let is_merged = |key: &str| {
        let mut names = elements.iter().filter_map(|element| element.text_at(key));
        key.starts_with("name") && names.any(|name| merged.contains(&name))
    };
    let tests: [&dyn Fn(&str) -> bool; 5] = [
        &|key| is_cluster_key(key) && key_has(key, "cluster"),
        &|key| fills("name", key),
        &is_cluster_key,
        &is_merged,
        &|key| key == "name" && has_own_server,
    ];
    tests
        .iter()
        .find_map(|test| keys.iter().copied().find(|key| test(key)))
}

/// Those of `columns` that name clusters beyond the ones `with_paths`. Where there are such, half of a
/// list's names have to be among them.
pub fn beyond<'c>(
    columns: impl Iterator<Item = &'c Column>,
    with_paths: &BTreeSet<&str>,
) -> Vec<Column> {
    let agrees = |column: &&Column| {
        let known = column
            .names
            .iter()
            .filter(|name| with_paths.contains(name.as_str()));
        with_paths.is_empty() || is_half(known.count(), column.names.len())
    };
    let is_sample = |column: &&Column| {
        column
            .list
            .file
            .split('/')
            .any(|name| WORDS.samples.has(name))
    };
    let columns = columns
        .filter(|column| agrees(column) && !is_sample(column))
        .sorted_by_key(|column| (std::cmp::Reverse(column.names.len()), &column.list.file))
        .collect_vec();
    let mut known = with_paths.clone();
    let adds_clusters = |column: &&&'c Column| {
        let is_new = |name: &&String| !WORDS.shared.has(name) && !known.contains(name.as_str());
        let new = column.names.iter().filter(is_new).collect_vec();
        known.extend(new.iter().map(|name| name.as_str()));
        !new.is_empty()
    };
    columns
        .iter()
        .filter(adds_clusters)
        .copied()
        .cloned()
        .collect()
}
