//! Where another cluster has, or would have, a file of the sibling's.

use itertools::Itertools;

use super::name_map::{MappedName, Slot};
use super::votes::Votes;
use super::{NameMap, NamePart};
use crate::files::Found;
use crate::fleet::Cluster;
use crate::layout::OwnPlace;
use crate::layout::SharedEntry;
use crate::layout::is_ordinary_word;
use crate::layout::{ClusterId, Layout};
use crate::text;
use crate::yaml::splice;

/// A path of the sibling's, and the slots in it that follow the cluster.
pub struct MappedPath {
    pub path: String,
    /// The own place that it is in, in a layout without app lists.
    pub(super) place: Option<OwnPlace>,
    /// Set where not the file is meant, but the sibling's entry below these keys in it.
    pub(super) entry_keys: Option<Vec<String>>,
    slots: Vec<(Slot, Votes)>,
}

impl MappedPath {
    pub fn of_entry(entry: &SharedEntry) -> Self {
        Self {
            path: entry.file.clone(),
            place: None,
            entry_keys: Some(entry.keys.clone()),
            slots: Vec::new(),
        }
    }

    pub fn is_entry(&self) -> bool {
        self.entry_keys.is_some()
    }
}

impl NameMap<'_> {
    /// Which slots of `path` follow the cluster, going by the files that the peers have.
    pub fn map_path(&self, path: &str) -> MappedPath {
        if let Some((_, place)) = self.sibling.branch.owner_of(path) {
            return self.map_below(place, path);
        }
        let word = self.word(path);
        let needs_votes = word
            .slots
            .iter()
            .any(|slot| !matches!(slot.part, NamePart::Name(_)));
        let exists = |peer: usize, form: &str| {
            self.peers[peer].cluster.branch.files.find(form) != Found::Nothing
        };
        let votes = if needs_votes {
            self.vote(&word, exists)
        } else {
            word.slots.iter().map(|_| Votes::default()).collect()
        };
        let is_folder = |slot: &Slot| path.split('/').any(|segment| segment == word.written(slot));
        let follows = |(slot, votes): &(Slot, Votes)| match slot.part {
            NamePart::Name(_) => true,
            NamePart::Env => votes.follows > votes.stays || (votes.stays == 0 && is_folder(slot)),
            NamePart::Part(_) | NamePart::Region | NamePart::Zone | NamePart::Namespace => {
                votes.follows > votes.stays
            }
        };
        MappedPath {
            path: path.to_owned(),
            place: None,
            entry_keys: None,
            slots: word
                .slots
                .iter()
                .cloned()
                .zip(votes)
                .filter(follows)
                .collect(),
        }
    }

    /// The place follows its pattern. In the rest of the path, the sibling's name follows unless
    /// the peers keep it.
    fn map_below(&self, place: &OwnPlace, path: &str) -> MappedPath {
        let mut word = self.word(&path[place.path.len()..]);
        word.slots
            .retain(|slot| matches!(slot.part, NamePart::Name(_)));
        let exists = |peer: usize, rest: &str| {
            let peer = self.peers[peer].cluster;
            peer.branch
                .files
                .find(&(place.counterpart_in(peer.paths) + rest))
                != Found::Nothing
        };
        let votes = if word.slots.is_empty() {
            Vec::new()
        } else {
            self.vote(&word, exists)
        };
        let is_ordinary = is_ordinary_word(&self.sibling.id().name);
        let follows = |(_, votes): &(Slot, Votes)| {
            votes.follows > votes.stays || (votes.stays == 0 && !is_ordinary)
        };
        MappedPath {
            path: path.to_owned(),
            place: Some(place.clone()),
            entry_keys: None,
            slots: word.slots.into_iter().zip(votes).filter(follows).collect(),
        }
    }

    pub fn path_for(&self, mapped: &MappedPath, name: &MappedName) -> String {
        let rest = &mapped.path[mapped.place.as_ref().map_or(0, |place| place.path.len())..];
        let edit = |(slot, votes): &(Slot, Votes)| {
            let values = name.values(slot.part);
            // Of an env's spellings, the one that is written or that its clusters use comes first.
            let mut preferred = [
                Some(&rest[slot.span.clone()]),
                votes.env_spelling.as_deref(),
            ]
            .into_iter()
            .flatten();
            let value = preferred
                .find(|known| values.iter().any(|value| value == known))
                .or(values.first().map(String::as_str))?;
            Some((slot.span.clone(), value.to_owned()))
        };
        let moved = splice::plain(rest, &mapped.slots.iter().filter_map(edit).collect_vec());
        match &mapped.place {
            Some(place) => place.path_for(&name.id) + &moved,
            None => Layout::moved_between_folders(moved, self.sibling.id(), &name.id),
        }
    }

    /// Where the new cluster gets the sibling's file at `path`.
    pub fn new_path(&self, path: &str) -> String {
        self.path_for(&self.map_path(path), &self.target)
    }
}

/// Where the cluster `to` has, or would have, the file that `from` has at `path`.
pub fn counterpart(path: &str, from: Cluster<'_>, to: Cluster<'_>) -> String {
    if let Some((_, place)) = from.branch.owner_of(path) {
        return place.counterpart_in(to.paths)
            + &moved(&path[place.path.len()..], from.id(), to.id());
    }
    let pairs = [
        (&from.paths.parent, &to.paths.parent),
        (&from.paths.values, &to.paths.values),
    ];
    let same = pairs
        .into_iter()
        .find(|(own, _)| own.as_deref() == Some(path))
        .and_then(|(_, theirs)| theirs.clone());
    same.unwrap_or_else(|| moved(path, from.id(), to.id()))
}

/// `path` with one cluster's name, and its env where that is a folder, changed to another's.
pub fn moved(path: &str, from: &ClusterId, to: &ClusterId) -> String {
    let segment = |segment: &str| {
        if segment == from.env.name && segment != from.name {
            return to.env.name.clone();
        }
        let first = text::find_whole(segment, &from.name).next();
        splice::plain(
            segment,
            first.map(|span| (span, to.name.clone())).as_slice(),
        )
    };
    path.split('/').map(segment).join("/")
}
