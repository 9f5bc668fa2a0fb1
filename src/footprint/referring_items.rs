//! The items of a cluster's file that refer to its other files, such as a kustomization's lines.

use std::collections::HashSet;

use super::{Owners, elements};
use crate::index::{may_be_path, meanings};
use crate::path;
use crate::yaml::edit::Member;
use crate::yaml::{Document, Node};

pub struct ReferringItem {
    pub item: Member,
    /// The keys down to the list or map that holds it.
    pub keys: Vec<String>,
}

/// Some of a cluster's files, and the folders that hold none of its others.
#[derive(Clone, Default)]
pub struct PathSet {
    paths: HashSet<String>,
    /// The apps whose elements in the cluster's own ApplicationSets come and go with them.
    listed_apps: HashSet<String>,
}

impl PathSet {
    /// `others` are the rest of the cluster's files.
    pub(super) fn of_files<'p>(
        owners: &Owners,
        files: impl Iterator<Item = &'p str>,
        others: impl Iterator<Item = &'p str>,
    ) -> Self {
        let shared: HashSet<_> = others.flat_map(path::folders_above).collect();
        let places = files.flat_map(|file| path::folders_above(file).chain([file]));
        let own = places.filter(|place| !shared.contains(place) && owners.of(place).is_some());
        Self {
            paths: own.map(str::to_owned).collect(),
            ..Self::default()
        }
    }

    pub(super) fn with(mut self, more: impl Iterator<Item = String>) -> Self {
        self.paths.extend(more);
        self
    }

    pub(super) fn with_listed_apps(mut self, apps: impl Iterator<Item = String>) -> Self {
        self.listed_apps.extend(apps);
        self
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.listed_apps.is_empty()
    }
}

/// The innermost list items of `document` that refer to `paths`, and the pairs that are named
/// after the folder which they refer to. So are the elements of the apps that `paths` stand for.
pub fn items_referring_to(paths: &PathSet, document: &Document) -> Vec<ReferringItem> {
    let targets = |root: &Node, above: &[&str], item: &Node| {
        let mut found = Vec::new();
        item.walk(&mut |inside, scalar| {
            let written = scalar
                .text()
                .filter(|text| may_be_path(text, &document.path, root, above, inside));
            found.extend(
                written
                    .into_iter()
                    .flat_map(|text| meanings(&document.path, text)),
            )
        });
        found.retain(|path| paths.has(path));
        found
    };
    let mut found: Vec<ReferringItem> = Vec::new();
    for root in &document.roots {
        root.walk(&mut |keys, holder| {
            let items = holder
                .items()
                .iter()
                .map(|item| !targets(root, keys, item).is_empty());
            let pairs = holder.pairs().map(|(key, _, value)| {
                value.is_map()
                    && targets(root, keys, value)
                        .iter()
                        .any(|path| path::stem(path) == key)
            });
            for (index, _) in items.chain(pairs).enumerate().filter(|(_, refers)| *refers) {
                let Some(item) = Member::within(&document.text, holder, index) else {
                    continue;
                };
                // The walk meets an outer item first. A pair stands for its app as a whole.
                let is_outer = |outer: &ReferringItem| outer.item.span.contains(&item.span.start);
                if found
                    .iter()
                    .any(|outer| is_outer(outer) && outer.item.is_pair())
                {
                    continue;
                }
                found.retain(|outer| !is_outer(outer));
                found.push(ReferringItem {
                    item,
                    keys: keys.iter().map(|key| (*key).to_owned()).collect(),
                });
            }
        });
    }
    for element in elements::in_document(document) {
        if paths.listed_apps.contains(element.app) {
            found.retain(|inner| !element.item.span.contains(&inner.item.span.start));
            found.push(ReferringItem {
                item: element.item,
                keys: element.keys,
            });
        }
    }
    found
}
