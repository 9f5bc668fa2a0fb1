//! Where another cluster has, or would have, a file of the sibling's.

use std::sync::Arc;

use itertools::Itertools;

use super::mapped_name::MappedName;
use super::name_map::Peer;
use super::votes::Votes;
use super::{NameMap, NamePart, PeerFile, Slot};
use crate::files::Found;
use crate::fleet::Cluster;
use crate::footprint::{OwnPlace, SharedEntry};
use crate::layout::{ClusterId, Layout, is_ordinary_word};
use crate::yaml::splice;
use crate::{compare, path, text};

/// A path of the sibling's, and the slots in it that follow the cluster.
pub struct MappedPath {
    pub path: String,
    /// The own place that it is in, if a pattern gives one.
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

/// Which slots of `path` follow the cluster. A place follows its pattern. For the rest of the path,
/// the files that the peers have decide.
pub fn map_path(map: &NameMap<'_>, path: &str) -> MappedPath {
    let place = place_that_moves(map, path);
    let rest = &path[place.map_or(0, |place| place.path.len())..];
    let word = map.word(rest);
    let is_name = |slot: &Slot| matches!(slot.part, NamePart::Name(_));
    let exists = |peer: usize, form: &str| {
        let peer = map.peers[peer].cluster;
        let start = place.map(|place| peer.branch.owners.counterpart(place, peer.id()));
        peer.branch.files.find(&(start.unwrap_or_default() + form)) != Found::Nothing
    };
    let votes = if word
        .slots
        .iter()
        .all(|slot| is_name(slot) && place.is_none())
    {
        word.slots.iter().map(|_| Votes::default()).collect()
    } else {
        compare::vote(map, &word, exists)
    };
    let is_folder = |slot: &Slot| rest.split('/').any(|segment| segment == word.written(slot));
    let is_ordinary = is_ordinary_word(&map.sibling.id().name);
    let follows = |(slot, votes): &(Slot, Votes)| {
        let is_unopposed = votes.stays == 0;
        votes.follows > votes.stays
            || match slot.part {
                // Outside a place, the name is all that tells the copy from the original.
                NamePart::Name(_) => place.is_none() || (is_unopposed && !is_ordinary),
                NamePart::Env => is_unopposed && is_folder(slot),
                NamePart::Part(_) | NamePart::Region | NamePart::Zone | NamePart::Namespace => {
                    false
                }
            }
    };
    MappedPath {
        path: path.to_owned(),
        place: place.cloned(),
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

/// The place whose pattern gives `path` its new start. A hub may keep a file for each cluster in its own
/// folder, such as `kafka/hub/{cluster}.yaml`. The hub's own file moves with that folder, whose list has it.
fn place_that_moves<'a>(map: &NameMap<'a>, path: &str) -> Option<&'a OwnPlace> {
    let owners = &map.sibling.branch.owners;
    let (owner, inner) = owners.place_of(path)?;
    let would_stay_in = |outer: &&OwnPlace| {
        outer.path.len() < inner.path.len()
            && path::is_under(&inner.path, &outer.path)
            && !map.target.id.is_same_cluster(&owner.id)
            && path::is_under(&owners.counterpart(inner, &map.target.id), &outer.path)
    };
    Some(
        owners
            .places_of(&owner.id)
            .iter()
            .find(would_stay_in)
            .unwrap_or(inner),
    )
}

pub fn path_for(map: &NameMap<'_>, mapped: &MappedPath, name: &MappedName) -> String {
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
        None => Layout::moved_between_folders(moved, map.sibling.id(), &name.id),
    }
}

/// Where the new cluster gets the sibling's file at `path`.
pub fn new_path(map: &NameMap<'_>, path: &str) -> String {
    let mapped = map_path(map, path);
    let new = path_for(map, &mapped, &map.target);
    let Some(place) = mapped.place.map(|place| place.path_for(&map.target.id)) else {
        return new;
    };
    let moves = map.moves.iter();
    moves.fold(place.clone(), |moved, (old, new)| {
        path::with_folder(&moved, old, new)
    }) + &new[place.len()..]
}

/// A peer's counterpart of a file of the sibling's.
pub fn peer_file(
    map: &NameMap<'_>,
    mapped_path: &MappedPath,
    peer: usize,
) -> Option<Arc<PeerFile>> {
    let Peer { cluster, name } = &map.peers[peer];
    if let Some(keys) = &mapped_path.entry_keys {
        return map.files.entry(*cluster, &mapped_path.path, keys);
    }
    let path = match &mapped_path.place {
        Some(place) => {
            cluster.branch.owners.counterpart(place, cluster.id())
                + &path_for(map, mapped_path, name)[place.path_for(&name.id).len()..]
        }
        None if map.sibling.paths.is_values_file(&mapped_path.path) => {
            cluster.paths.values_file().to_owned()
        }
        None => path_for(map, mapped_path, name),
    };
    map.files.get(*cluster, &path)
}

pub fn peer_files(map: &NameMap<'_>, mapped_path: &MappedPath) -> Vec<Option<Arc<PeerFile>>> {
    (0..map.peers.len())
        .map(|peer| peer_file(map, mapped_path, peer))
        .collect()
}

/// Where the cluster `to` has, or would have, the file that `from` has at `path`.
pub fn counterpart(path: &str, from: Cluster<'_>, to: Cluster<'_>) -> String {
    if let Some((_, place)) = from.branch.owners.place_of(path) {
        return to.branch.owners.counterpart(place, to.id())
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
