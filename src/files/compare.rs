//! Which files differ between two trees. Equal ids spare reading them.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Files;
use super::item::{Content, Item};
use super::{Action, Change, FileChange};
use crate::error::Result;
use crate::git::Oid;
use crate::path;

impl Files {
    /// An id of the content of the file that `path` leads to.
    pub fn id(&self, path: &str) -> Option<Oid> {
        match self.item(path).ok()?? {
            Item::File(content, _) => content.id(),
            _ => None,
        }
    }

    /// Like `id`, where git knows it without the file being read.
    pub fn stored_id(&self, path: &str) -> Option<Oid> {
        match self.item(path).ok()?? {
            Item::File(Content::Git(_, blob), _) => Some(*blob),
            _ => None,
        }
    }

    /// The id of the blob or the tree that git has at `path`. A link there is not followed.
    pub fn object_id(&self, path: &str) -> Option<Oid> {
        match self.entry(path).ok()?? {
            Item::File(Content::Git(_, blob), _) => Some(*blob),
            Item::Folder(folder) => Some(folder.tree()?.1),
            _ => None,
        }
    }

    /// What each of `changes` would do here.
    pub fn describe(&self, changes: &[Change]) -> Vec<FileChange> {
        let described = |Change { path, file }: &Change| {
            let action = match file {
                None => Action::Delete,
                Some(_) if self.has_file(path.as_str()) => Action::Update,
                Some(_) => Action::Create,
            };
            FileChange::new(path.as_str(), action)
        };
        changes.iter().map(described).collect()
    }

    /// The files and links that are added, changed or deleted since `old`, in order.
    pub fn changed_since(&self, old: &Self) -> Result<Vec<String>> {
        differences("", Some(&old.root), Some(&self.root))
    }
}

fn differences(place: &str, old: Option<&Item>, new: Option<&Item>) -> Result<Vec<String>> {
    let id = |item: Option<&Item>| match item? {
        Item::File(content, _) => content.id(),
        Item::Folder(folder) => folder.tree().map(|(_, tree)| tree),
        Item::Submodule(at) => at.as_ref().map(|(_, commit)| *commit),
    };
    if id(old).is_some_and(|known| id(new) == Some(known)) {
        return Ok(Vec::new());
    }
    let [before, after] = [old, new].map(|item| match item {
        Some(Item::Folder(folder)) => folder.entries().map(Some),
        _ => Ok(None),
    });
    let (before, after) = (before?, after?);
    let names: BTreeSet<_> = before
        .into_iter()
        .chain(after)
        .flat_map(|entries| entries.keys())
        .collect();
    let inside = names.into_par_iter().map(|name| {
        let [old, new] = [before, after].map(|entries| entries?.get(name));
        differences(&path::join(place, name), old, new)
    });
    let mut found = inside.collect::<Result<Vec<_>>>()?.concat();
    if [old, new]
        .into_iter()
        .any(|item| matches!(item, Some(Item::File(..))))
    {
        found.insert(0, place.to_owned());
    }
    Ok(found)
}
