//! A hole is a spot in a path that several names fill, such as `clusters/*` or `dns/values-*.yaml`. The
//! clusters' names fill some of a repository's holes, and the apps' names fill others.

use std::collections::BTreeMap;

use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;

use super::tree::{Member, SEPARATORS, Tree, is_sample};
use super::{groups, likeness};
use crate::layout::is_output;
use crate::layout::words::WORDS;
use crate::path;

#[derive(Clone)]
pub struct Hole {
    pub folder: String,
    /// What stands before and after the name.
    pub affixes: (String, String),
    pub word: Word,
    /// Whether its members are single files, other than values files.
    pub is_of_files: bool,
    pub members: Vec<Member>,
    /// Those that fill it too, and whose names are words such as `base`.
    pub left_out: Vec<Member>,
}

/// What the name of a folder says of those in it. Each is a stronger sign of clusters than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Word {
    None,
    /// Overlays, and values files.
    Variants,
    Envs,
    Clusters,
}

impl Word {
    pub fn of(folder: &str) -> Self {
        let (name, above) = (
            path::file_name(folder),
            path::file_name(path::folder(folder)),
        );
        let (first, last) = name.rsplit_once(['-', '_']).unwrap_or(("", name));
        // `blue-cluster` is one of them, `all-clusters` holds what they share, and `kafka-clusters` may
        // hold no Kubernetes clusters at all.
        let ends_in_clusters =
            WORDS.clusters.has(last) && last != "cluster" && !WORDS.shared.has(first);
        if WORDS.clusters.has(name) || (WORDS.variants.has(name) && WORDS.clusters.has(above)) {
            Self::Clusters
        } else if WORDS.envs.has(last) || ends_in_clusters {
            Self::Envs
        } else if WORDS.variants.has(name) {
            Self::Variants
        } else {
            Self::None
        }
    }
}

type Affixes<'n> = (&'n str, &'n str);

/// Every hole that has a member, in the order of their folders.
pub fn all(tree: &Tree<'_>) -> Vec<Hole> {
    let mut folders: Vec<_> = tree.listings.keys().collect();
    folders.par_sort_unstable();
    folders
        .into_par_iter()
        .filter(|folder| !holds_samples(folder))
        .flat_map_iter(|folder| [of_folders(tree, folder), of_files(tree, folder)].concat())
        .filter(|hole| !hole.members.is_empty())
        .collect()
}

/// At the top of a repository, `test/` holds tests. Further down it is an env's.
pub fn holds_samples(folder: &str) -> bool {
    let mut names = folder.split('/');
    names.next().is_some_and(|top| WORDS.samples.has(top))
        || names.any(is_sample)
        || is_output(folder)
}

impl Hole {
    /// The hole in `folder` that `names` fill.
    fn new<'n>(
        tree: &Tree<'_>,
        folder: &str,
        (before, after): Affixes<'_>,
        names: impl IntoIterator<Item = &'n str>,
    ) -> Self {
        let (members, left_out) = names
            .into_iter()
            .map(|name| Member::new(name, path::join(folder, &[before, name, after].concat())))
            .partition(|member| tree.may_be_cluster(&member.name));
        let is_of_values = path::is_data(after) && [before, after].concat().contains("values");
        let least = if is_of_values {
            Word::Variants
        } else {
            Word::None
        };
        Self {
            folder: folder.to_owned(),
            affixes: (before.to_owned(), after.to_owned()),
            word: Word::of(folder).max(least),
            is_of_files: path::is_data(after) && !is_of_values,
            members,
            left_out,
        }
    }

    /// The hole with these affixes, and all in `folder` that has them.
    pub fn around(tree: &Tree<'_>, folder: &str, affixes @ (before, after): Affixes<'_>) -> Self {
        let listing = &tree.listings[folder];
        let entries = if path::is_data(after) {
            listing.files.clone()
        } else {
            listing.folders.iter().copied().collect()
        };
        let names = entries
            .into_iter()
            .filter_map(|entry| entry.strip_prefix(before)?.strip_suffix(after));
        Self::new(tree, folder, affixes, names.filter(|name| !name.is_empty()))
    }
}

fn of_folders(tree: &Tree<'_>, folder: &str) -> Vec<Hole> {
    if tree.listings[folder].folders.is_empty() {
        return Vec::new();
    }
    let mut found = behind_affixes(tree, folder);
    let mut whole = Hole::around(tree, folder, ("", ""));
    let taken = found.iter().flat_map(|hole| &hole.members);
    let taken: HashSet<_> = taken.map(|member| member.path.clone()).collect();
    whole.members.retain(|member| !taken.contains(&member.path));
    let holds_applications = |member: &Member| tree.evidence.applications_in(&member.path) > 0;
    if whole.word > Word::None {
        whole.members = groups::opened(tree, whole.members);
    } else if whole
        .members
        .iter()
        .filter(|m| holds_applications(m))
        .count()
        > 1
    {
        // The folder's name does not say what is in it, so the Applications have to.
        whole.members.retain(holds_applications);
    }
    // Folders that build on a `base` beside them are overlays, whatever the one above is called.
    let mut bases = whole
        .left_out
        .iter()
        .filter(|other| WORDS.shared.has(&other.name));
    let is_built_on = |base: &Member| {
        whole
            .members
            .iter()
            .take(2)
            .any(|one| likeness::builds_on(tree, one, base))
    };
    if whole.word == Word::None && bases.any(is_built_on) {
        whole.word = Word::Variants;
    }
    found.push(whole);
    found
}

/// The holes of folders such as `apps_dev` and `apps_prd` beside `metal_dev` and `metal_prd`. The same
/// names stand behind two affixes, which hold different files. If all four were alike, they would be
/// four clusters.
fn behind_affixes(tree: &Tree<'_>, folder: &str) -> Vec<Hole> {
    let entries = tree.listings[folder].folders.iter();
    let splits = entries
        .filter(|entry| !tree.is_declared(entry))
        .flat_map(|entry| splits(entry, ""))
        .collect_vec();
    let affixes_of = splits.iter().copied().into_group_map();
    let member = |name: &str, (before, after): Affixes<'_>| {
        Member::new(name, path::join(folder, &[before, name, after].concat()))
    };
    let mut by_affixes = BTreeMap::<_, Vec<_>>::new();
    for (name, affixes) in splits {
        by_affixes.entry(affixes).or_default().push(name);
    }
    let is_hole = |(affixes, names): &(Affixes<'_>, Vec<&str>)| {
        let others = names.iter().flat_map(|name| {
            let others = affixes_of[name].iter().filter(|other| *other != affixes);
            others.map(move |other| (*other, *name))
        });
        let holds_other_files = |(other, shared): (Affixes<'_>, Vec<&str>)| {
            let [one, next, ..] = shared[..] else {
                return false;
            };
            let own = member(one, *affixes);
            !likeness::have_same_paths(tree, &own, &member(one, other))
                && likeness::have_same_paths(tree, &own, &member(next, *affixes))
        };
        *affixes != ("", "") && others.into_group_map().into_iter().any(holds_other_files)
    };
    by_affixes
        .into_iter()
        .filter(is_hole)
        .map(|(affixes, names)| Hole::new(tree, folder, affixes, names))
        .collect()
}

/// A file's name is cut at `values`, or at the name of an env or a declared cluster, as in `dns-prod.yaml`.
fn of_files(tree: &Tree<'_>, folder: &str) -> Vec<Hole> {
    let mut by_affixes = BTreeMap::<_, Vec<_>>::new();
    for file in &tree.listings[folder].files {
        let usual = usual_split(file);
        let ending = file.rfind('.').map_or("", |dot| &file[dot..]);
        let is_telling = |split: &(&str, Affixes<'_>)| {
            *split != usual && (WORDS.stages.has(split.0) || tree.is_declared(split.0))
        };
        for (name, affixes) in splits(file, ending).filter(is_telling).chain([usual]) {
            let names = by_affixes.entry((affixes, (name, affixes) == usual));
            names.or_default().push(name);
        }
    }
    by_affixes
        .into_iter()
        .filter(|((_, is_usual), names)| *is_usual || names.len() > 1)
        .filter(|(_, names)| names.iter().any(|name| tree.may_be_cluster(name)))
        .map(|((affixes, _), names)| Hole::new(tree, folder, affixes, names))
        .collect()
}

/// The name in `values-NAME.yaml`, `NAME.values.yaml` or `NAME.yaml`, with what stands around it.
pub fn usual_split(file: &str) -> (&str, Affixes<'_>) {
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let start = stem
        .strip_prefix("values")
        .and_then(|rest| rest.strip_prefix(SEPARATORS))
        .map_or(0, |name| stem.len() - name.len());
    let end = stem[start..]
        .strip_suffix("values")
        .and_then(|rest| rest.strip_suffix(SEPARATORS))
        .map_or(stem.len(), |name| start + name.len());
    (&file[start..end], (&file[..start], &file[end..]))
}

/// Each way to take a name from one end of `entry`, which ends in `ending`: `a-b` gives `a-b`, `a` and `b`.
fn splits<'e>(
    entry: &'e str,
    ending: &str,
) -> impl Iterator<Item = (&'e str, Affixes<'e>)> + use<'e> {
    let end = entry.len() - ending.len();
    let cuts = entry[..end].match_indices(SEPARATORS);
    let spans = cuts.flat_map(move |(cut, _)| [0..cut, cut + 1..end]);
    std::iter::once(0..end)
        .chain(spans)
        .filter(|span| !span.is_empty())
        .map(|span| {
            (
                &entry[span.clone()],
                (&entry[..span.start], &entry[span.end..]),
            )
        })
}
