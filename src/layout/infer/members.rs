//! From the best reading to all the clusters. One app's overlays, or a hub's list, seldom have every
//! cluster, and a folder of clusters often has something else in it too.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::holes::{Hole, Word};
use super::likeness;
use super::readings::{self, Reading};
use super::shares::is_half;
use super::tree::{Member, SEPARATORS, Tree, is_name, is_sample};
use super::witnesses::PLAUSIBLE;
use crate::layout::is_ordinary_word;
use crate::layout::words::WORDS;
use crate::{path, text};

/// A name such as `summit-sim` is a variant of `summit` if that stands in so many times as many holes.
const NEAR_NAME_RATIO: usize = 4;
/// A member is compared with so many others before it is called unlike them.
const MOST_NEIGHBOURS: usize = 8;

pub struct MemberFinder<'a, 'h> {
    pub tree: &'a Tree<'a>,
    pub holes: &'h [Hole],
    /// All of them, rated.
    pub readings: &'a [Reading<'h>],
}

pub fn names_of(members: &[Member]) -> BTreeSet<&str> {
    members.iter().map(|member| &*member.name).collect()
}

impl MemberFinder<'_, '_> {
    /// The clusters, starting from these `members` of `best`.
    pub fn from(&self, best: &Reading<'_>, members: Vec<Member>) -> Vec<Member> {
        let mut members = best.in_groups(self.tree, members);
        loop {
            let more = self.further(best, &names_of(&members));
            if more.is_empty() {
                break;
            }
            members.extend(more);
        }
        let strangers = self.strangers(&members);
        members.retain(|member| !strangers.contains(&member.name));
        members.extend(self.called_by_a_word(best, &members));
        members
    }

    /// The places in `best` of those with a name such as `base` or `infra` that are clusters all the same.
    /// Such a one fills about as many holes as `members` do, is like them but for its name, and is no base of theirs.
    fn called_by_a_word(&self, best: &Reading<'_>, members: &[Member]) -> Vec<Member> {
        let known = names_of(members);
        let neighbours = |hole: &'_ Hole| {
            let known = hole
                .members
                .iter()
                .filter(|other| known.contains(&*other.name));
            known.take(MOST_NEIGHBOURS).cloned().collect_vec()
        };
        let support = readings::support(self.holes.iter().filter(|hole| !hole.is_of_files));
        let least_support = known
            .iter()
            .filter_map(|name| support.get(name))
            .min()
            .copied()
            .unwrap_or_default();
        let is_cluster = |name: &&str| {
            let places = self
                .holes
                .iter()
                .filter(|hole| !hole.is_of_files)
                .filter_map(|hole| {
                    Some((
                        hole.left_out.iter().find(|word| word.name == *name)?,
                        neighbours(hole),
                    ))
                });
            let is_usual = is_half(
                places
                    .clone()
                    .filter(|(_, others)| !others.is_empty())
                    .count(),
                least_support,
            );
            let mut pairs = places
                .flat_map(|(word, others)| others.into_iter().map(move |other| (word, other)));
            is_usual
                && !pairs
                    .clone()
                    .any(|(word, other)| likeness::builds_on(self.tree, &other, word))
                && pairs.any(|(word, other)| {
                    likeness::names_itself(self.tree, word, &other)
                        && likeness::are_alike(self.tree, word, &other)
                })
        };
        let words = || best.holes.iter().flat_map(|hole| &hole.left_out);
        let names = words().map(|word| &*word.name).unique();
        let names = names
            .filter(|name| !is_skeleton(name) && is_cluster(name))
            .collect_vec();
        words()
            .filter(|word| names.contains(&&*word.name))
            .cloned()
            .collect()
    }

    /// The members of other readings that have many of the `known` names, as far as something bears them out.
    fn further(&self, best: &Reading<'_>, known: &BTreeSet<&str>) -> Vec<Member> {
        let overlaps = |other: &&Reading<'_>| {
            let shared = other.shared_with(known);
            other.score >= PLAUSIBLE
                && !other.is_of_files()
                && is_half(shared, other.names.len().min(known.len()))
        };
        let related = self.readings.iter().filter(overlaps).collect_vec();
        let has_known = |hole: &&Hole| hole.members.iter().any(|one| known.contains(&*one.name));
        let holes = related.iter().flat_map(|other| other.holes.iter().copied());
        let support = readings::support(
            holes
                .filter(|hole| hole.word > Word::None)
                .filter(has_known),
        );
        let of_reading = |other: &&Reading<'_>| {
            let is_named_so = other.word() >= best.word().max(Word::Envs);
            let has_only_clusters =
                is_named_so && is_half(other.shared_with(known), other.names.len());
            // A hub's list may have only a few of the clusters that one app has overlays for.
            let has_all_and_more = other.word() > Word::None
                && known.len() > 2
                && other.shared_with(known) == known.len()
                && other.holes.len() == 1;
            // A name such as `empty-base` recurs as a cluster's does.
            let is_borne_out = |member: &&Member| {
                has_only_clusters
                    || (has_all_and_more && !is_ordinary_word(&member.name))
                    || (self.tree.is_declared(&member.name))
                    || (support.get(&*member.name) > Some(&1)
                        && (WORDS.shared.part_of(&member.name).is_none()))
            };
            other
                .members()
                .filter(|member| !known.contains(&*member.name))
                .filter(is_borne_out)
                .cloned()
                .collect_vec()
        };
        let more = related.iter().flat_map(of_reading);
        more.unique_by(|member| member.name.clone()).collect()
    }

    /// The names among `members` that are no clusters.
    fn strangers(&self, members: &[Member]) -> BTreeSet<String> {
        let names = names_of(members);
        let holes = || self.holes.iter().filter(|hole| !hole.is_of_files);
        let support = readings::support(holes());
        let named_so = readings::support(holes().filter(|hole| hole.word >= Word::Envs));
        let support = |name: &str| support.get(name).copied().unwrap_or_default();
        let is_near_name = |name: &str| {
            let is_near = |other: &&str| {
                *other != name
                    && NEAR_NAME_RATIO * support(name) <= support(other)
                    && (text::contains_whole(name, other) || text::contains_whole(other, name))
            };
            !named_so.contains_key(name) && names.iter().any(is_near)
        };
        let groups: BTreeSet<_> = members
            .iter()
            .filter_map(|member| member.group.as_deref())
            .collect();
        // As `prod` is, beside `prod/eu-1` and `prod/eu-2`.
        let is_layer = |name: &str| {
            let holds_clusters = |hole: &Hole| {
                let inside = hole.members.iter().filter(|one| names.contains(&*one.name));
                path::file_name(&hole.folder) == name && inside.count() > 1
            };
            groups.contains(name) || (WORDS.stages.has(name) && holes().any(holds_clusters))
        };
        let is_spare_copy = |name: &str| {
            let parts = name.rsplit_once(SEPARATORS);
            parts.is_some_and(|(original, word)| names.contains(original) && WORDS.copies.has(word))
        };
        let has_real_names = !names.iter().all(|name| is_skeleton(name));
        let is_stranger = |name: &&str| {
            !self.tree.is_declared(name)
                && ((is_near_name(name))
                    || (is_layer(name))
                    || (is_spare_copy(name))
                    || (is_skeleton(name) && has_real_names)
                    || (self.is_library(name, members)))
        };
        names
            .iter()
            .copied()
            .filter(is_stranger)
            .map(str::to_owned)
            .collect()
    }

    /// Whether it is unlike the others, and serves them: they build on it, as on `clusters/lib`, or its name
    /// says what it holds, as `cluster-secrets` does.
    fn is_library(&self, name: &str, members: &[Member]) -> bool {
        let Some(own) = members.iter().find(|member| member.name == name) else {
            return false;
        };
        let folder = path::folder(&own.path);
        let is_beside = |other: &&Member| other.name != name && path::folder(&other.path) == folder;
        let others = members.iter().filter(is_beside).take(MOST_NEIGHBOURS);
        !others
            .clone()
            .any(|other| likeness::have_same_paths(self.tree, own, other))
            && ((name
                .rsplit(SEPARATORS)
                .next()
                .is_some_and(|last| WORDS.apps.has(last)))
                || others
                    .into_iter()
                    .any(|other| likeness::builds_on(self.tree, other, own)))
    }
}

/// Whether `name` is one such as `_template`, `example` or `cluster-template`.
pub fn is_skeleton(name: &str) -> bool {
    let has_word = WORDS.shared.part_of(name).is_some_and(is_sample);
    !is_name(name) || is_sample(name) || has_word
}
