//! The items of a cluster's file that refer to its other files, such as a kustomization's lines.

use std::collections::HashSet;

use super::Tree;
use crate::argo::{self, is_kustomization};
use crate::path;
use crate::yaml::edit::Member;
use crate::yaml::{Document, Node};

pub struct ReferringItem {
    pub item: Member,
    /// The keys down to the list or map that holds it.
    pub keys: Vec<String>,
}

/// Some of a cluster's files, and the folders that hold nothing else.
#[derive(Default)]
pub struct Part(HashSet<String>);

impl Part {
    /// `others` are the rest of the cluster's files.
    pub fn new<'p>(
        tree: &Tree,
        files: impl IntoIterator<Item = &'p str>,
        others: impl IntoIterator<Item = &'p str>,
    ) -> Self {
        let shared: HashSet<_> = others.into_iter().flat_map(path::folders_above).collect();
        let places = files
            .into_iter()
            .flat_map(|file| path::folders_above(file).chain([file]));
        Self(
            places
                .filter(|place| !shared.contains(place) && tree.owner_of(place).is_some())
                .map(str::to_owned)
                .collect(),
        )
    }

    /// With the shared folders that the cluster lists for the same apps.
    pub fn with_bases(mut self, bases: Vec<String>) -> Self {
        self.0.extend(bases);
        self
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.contains(path)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Tree {
    /// The innermost list items of `document` that refer to `part`, and the pairs that are named
    /// after the folder which they refer to.
    pub fn items_referring_to(&self, part: &Part, document: &Document) -> Vec<ReferringItem> {
        let targets = |root: &Node, above: &[&str], item: &Node| {
            let mut found = Vec::new();
            item.walk(&mut |inside, scalar| {
                let written = scalar
                    .text()
                    .filter(|text| may_be_path(text, document, root, above, inside));
                found.extend(
                    written
                        .into_iter()
                        .flat_map(|text| self.paths_meant(&document.path, text)),
                )
            });
            found.retain(|path| part.has(path));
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
                    let is_outer =
                        |outer: &ReferringItem| outer.item.span.contains(&item.span.start);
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
        found
    }
}

/// Whether `text`, a scalar below `root`, may be a path. A bare word may only in some places, since an
/// app's name is also a label's value and a namespace. `above` leads to a list's item, and `inside`
/// from there to the scalar.
pub fn may_be_path(
    text: &str,
    document: &Document,
    root: &Node,
    above: &[&str],
    inside: &[&str],
) -> bool {
    if text.contains(['/', '.']) {
        return true;
    }
    if is_kustomization(&document.path) {
        return argo::holds_paths(&[above, inside].concat());
    }
    let lists_apps = root.get("kind").is_none() || above.contains(&"generators");
    lists_apps
        && matches!(
            inside,
            [] | ["name" | "app"] | [.., "path" | "dir" | "folder"]
        )
}
