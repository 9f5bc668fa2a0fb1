//! A reading is a set of names that may be the clusters. It comes from one hole, or from a family of holes
//! that differ in one folder, as `apps/*/overlays/*` do.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use itertools::Itertools;

use super::holes::{Hole, Word};
use super::likeness;
use super::shares::is_most;
use super::tree::{Member, Tree};
use crate::layout::words::WORDS;
use crate::path;

pub struct Reading<'h> {
    /// Such as `apps/*/overlays`.
    pub folder: String,
    pub holes: Vec<&'h Hole>,
    /// Those of the holes' names that count.
    pub names: BTreeSet<&'h str>,
    pub score: f64,
    /// What the witnesses say that speak for it or against it.
    pub reasons: Vec<&'static str>,
}

pub fn all<'h>(tree: &Tree<'_>, holes: &'h [Hole]) -> Vec<Reading<'h>> {
    let sizes = holes.iter().flat_map(families_of).counts();
    let mut families = BTreeMap::<_, Vec<_>>::new();
    for hole in holes {
        let largest = families_of(hole).max_by_key(|family| sizes[family]);
        let family = largest.filter(|family| sizes[family] > 1);
        let family = family.unwrap_or_else(|| (hole.folder.clone(), &hole.affixes));
        families.entry(family).or_default().push(hole);
    }
    let mut found = Vec::new();
    for ((folder, _), holes) in families {
        // Without a word such as `overlays`, the folders of a family may have nothing in common.
        if holes.len() > 1 && word_of(&holes) == Word::None && !is_of_groups(&folder, &holes) {
            let alone = |hole: &&'h Hole| Reading::new(tree, hole.folder.clone(), vec![hole]);
            found.extend(holes.iter().map(alone));
        }
        found.push(Reading::new(tree, folder, holes));
    }
    found.retain(|reading| !reading.names.is_empty());
    found
}

/// The folder of `hole` with a `*` for each segment in turn, other than a word such as `overlays`.
fn families_of(hole: &Hole) -> impl Iterator<Item = (String, &(String, String))> {
    let segments = hole.folder.split('/').collect_vec();
    let varied = (0..segments.len())
        .filter(|index| !hole.folder.is_empty() && Word::of(segments[*index]) == Word::None);
    let folders = varied.map(|index| {
        let parts = [&segments[..index], &["*"], &segments[index + 1..]];
        (parts.concat().join("/"), &hole.affixes)
    });
    folders.collect_vec().into_iter()
}

/// Whether the `*` in `folder` stands for envs, or for what is below a word such as `clusters`.
fn is_of_groups(folder: &str, holes: &[&Hole]) -> bool {
    let Some((above, _)) = folder.split_once('*') else {
        return false;
    };
    let mut varied = holes
        .iter()
        .filter_map(|hole| hole.folder[above.len()..].split('/').next());
    Word::of(above.trim_end_matches('/')) >= Word::Envs || varied.all(|name| WORDS.stages.has(name))
}

/// The word that half of `holes` have, or a stronger one.
fn word_of(holes: &[&Hole]) -> Word {
    let words = holes
        .iter()
        .map(|hole| hole.word)
        .sorted_unstable()
        .collect_vec();
    words[words.len() / 2]
}

/// In how many of `holes` each name stands.
pub fn support<'h>(holes: impl IntoIterator<Item = &'h Hole>) -> HashMap<&'h str, usize> {
    let mut counts = HashMap::default();
    for member in holes.into_iter().flat_map(|hole| &hole.members) {
        *counts.entry(&*member.name).or_default() += 1;
    }
    counts
}

impl<'h> Reading<'h> {
    /// In a family, a name that only one app has is a variant of that app, such as `values-tls.yaml`.
    fn new(tree: &Tree<'_>, folder: String, holes: Vec<&'h Hole>) -> Self {
        let (support, word) = (support(holes.iter().copied()), word_of(&holes));
        let none_recurs = support.values().all(|count| *count == 1);
        let counts = |name: &&str| {
            holes.len() == 1
                || support[name] > 1
                || word == Word::Clusters
                || tree.is_declared(name)
                || (word > Word::None && (none_recurs || (WORDS.stages.has(name))))
        };
        Self {
            names: support.keys().copied().filter(counts).collect(),
            folder,
            holes,
            score: 0.0,
            reasons: Vec::new(),
        }
    }

    pub fn word(&self) -> Word {
        word_of(&self.holes)
    }

    pub fn is_of_files(&self) -> bool {
        self.holes[0].is_of_files
    }

    pub fn pattern(&self) -> String {
        let (before, after) = &self.holes[0].affixes;
        path::join(&self.folder, &format!("{before}{{cluster}}{after}"))
    }

    /// The places of the names that count.
    pub fn members(&self) -> impl Iterator<Item = &'h Member> {
        let all = self.holes.iter().flat_map(|hole| &hole.members);
        all.filter(|member| self.names.contains(&*member.name))
    }

    /// How many of its names are among `known`.
    pub fn shared_with(&self, known: &BTreeSet<&str>) -> usize {
        self.names
            .iter()
            .filter(|name| known.contains(*name))
            .count()
    }

    /// The share of its names for which `holds` is true.
    pub fn share(&self, holds: impl Fn(&str) -> bool) -> f64 {
        self.names.iter().filter(|name| holds(name)).count() as f64 / self.names.len() as f64
    }

    /// The share of its places for which `holds` is true.
    pub fn share_of_places(&self, holds: impl Fn(&Member) -> bool) -> f64 {
        self.members().filter(|member| holds(member)).count() as f64 / self.members().count() as f64
    }

    /// `members` of this reading, each with the folder that `*` stands for as its group, if those folders
    /// are accounts and no apps. An app's folder has a part of nearly every cluster. An account has
    /// clusters of its own, so that two of one name are whole, and alike.
    pub fn in_groups(&self, tree: &Tree<'_>, members: Vec<Member>) -> Vec<Member> {
        let Some((above, _)) = self.folder.split_once('*') else {
            return members;
        };
        if self.word() < Word::Clusters && !is_of_groups(&self.folder, &self.holes) {
            return members;
        }
        let by_name = members.iter().into_group_map_by(|member| &member.name);
        let are_whole = |places: &&Vec<&Member>| match places[..] {
            [one, other, ..] => {
                let is_whole = |place: &Member| tree.evidence.holds_applications(&place.path);
                is_whole(one) && is_whole(other) && likeness::have_same_paths(tree, one, other)
            }
            _ => true,
        };
        if !is_most(by_name.values().filter(are_whole).count(), by_name.len()) {
            return members;
        }
        let with_group = |member: Member| Member {
            group: member.path[above.len()..]
                .split('/')
                .next()
                .map(str::to_owned),
            ..member
        };
        members.into_iter().map(with_group).collect()
    }
}
