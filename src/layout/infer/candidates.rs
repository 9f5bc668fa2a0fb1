//! Each set of folders or files that might be the clusters.

use std::collections::BTreeSet;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::evidence::Evidence;
use crate::layout::is_output;
use crate::layout::words::WORDS;
use crate::{names, path};

/// Neighbours in one folder, or in its groups, that differ in one name.
#[derive(Clone)]
pub struct Candidate {
    pub folder: String,
    /// What stands before and after the name.
    pub affixes: (String, String),
    pub members: Vec<Member>,
    pub score: f64,
    pub reasons: Vec<&'static str>,
}

#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub path: String,
}

/// The folders and the YAML files in one folder.
#[derive(Default)]
struct Listing<'p> {
    /// Only those with YAML somewhere below.
    folders: BTreeSet<&'p str>,
    files: Vec<&'p str>,
}

struct CandidateFinder<'a> {
    listings: HashMap<&'a str, Listing<'a>>,
    evidence: &'a Evidence,
}

/// They are in the order of their folders.
pub fn all(paths: &[String], evidence: &Evidence) -> Vec<Candidate> {
    let finder = CandidateFinder {
        listings: listings(paths),
        evidence,
    };
    let mut folders: Vec<_> = finder.listings.keys().collect();
    folders.par_sort_unstable();
    folders
        .into_par_iter()
        .flat_map_iter(|folder| finder.in_folder(folder))
        .filter(|candidate| !candidate.members.is_empty() && !is_sample(&candidate.folder))
        .collect()
}

fn listings(paths: &[String]) -> HashMap<&str, Listing<'_>> {
    let mut listings: HashMap<&str, Listing<'_>> = HashMap::default();
    for file in paths.iter().filter(|file| path::is_data(file)) {
        let mut folder = path::folder(file);
        listings
            .entry(folder)
            .or_default()
            .files
            .push(path::file_name(file));
        // Once a folder is in its parent's listing, all those above it are in theirs.
        while !folder.is_empty()
            && listings
                .entry(path::folder(folder))
                .or_default()
                .folders
                .insert(path::file_name(folder))
        {
            folder = path::folder(folder);
        }
    }
    listings
}

/// `test` is an env more often than not, so it counts as a sample only at the top.
fn is_sample(folder: &str) -> bool {
    let mut names = folder.split('/').enumerate();
    names.any(|(depth, name)| WORDS.samples.has(name) && (depth == 0 || !WORDS.stages.has(name)))
        || is_output(folder)
}

impl CandidateFinder<'_> {
    fn in_folder(&self, folder: &str) -> Vec<Candidate> {
        let candidate = |affixes: (&str, &str), members| Candidate {
            folder: folder.to_owned(),
            affixes: (affixes.0.to_owned(), affixes.1.to_owned()),
            members,
            score: 0.0,
            reasons: Vec::new(),
        };
        let mut members = self.folders_in(folder, 0);
        // Where the folder's name does not say what is in it, the Applications in some have to.
        let holds_applications =
            |member: &Member| self.evidence.applications_below.contains_key(&member.path);
        if word_of(folder) <= 0.0
            && members
                .iter()
                .filter(|member| holds_applications(member))
                .count()
                > 1
        {
            members.retain(holds_applications);
        }
        let mut found = vec![candidate(("", ""), members)];
        let by_affixes = self.listings[folder]
            .files
            .iter()
            .map(|file| (affixes_of(file), *file))
            .into_group_map();
        for ((before, after), files) in by_affixes.into_iter().sorted() {
            let member = |file: &str| Member {
                name: file[before.len()..file.len() - after.len()].to_owned(),
                path: path::join(folder, file),
            };
            let members = files
                .into_iter()
                .map(member)
                .filter(|member| self.may_be_cluster(&member.name));
            found.push(candidate((before, after), members.collect()));
        }
        found
    }

    fn may_be_cluster(&self, name: &str) -> bool {
        let is_word = [
            &WORDS.shared,
            &WORDS.apps,
            &WORDS.variants,
            &WORDS.clusters,
            &WORDS.envs,
            &WORDS.output,
        ]
        .iter()
        .any(|list| list.has(name));
        let is_sample = WORDS.samples.has(name) && !WORDS.stages.has(name)
            || WORDS
                .shared
                .part_of(name)
                .is_some_and(|part| WORDS.samples.has(part));
        let is_name = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        is_name
            && name != names::IN_CLUSTER
            && (self.evidence.clusters.contains(name) || !(is_word || is_sample))
    }

    /// The folders in `folder`. Where those may be clusters, each group of them is opened.
    fn folders_in(&self, folder: &str, depth: usize) -> Vec<Member> {
        const MOST_LEVELS: usize = 2;
        let may_have_groups = depth < MOST_LEVELS && (depth > 0 || word_of(folder) > 0.0);
        let member = |name: &&str| {
            let path = path::join(folder, name);
            let inner = if may_have_groups {
                self.group(&path, depth)
            } else {
                None
            };
            inner.unwrap_or_else(|| {
                vec![Member {
                    name: (*name).to_owned(),
                    path,
                }]
            })
        };
        self.listings[folder]
            .folders
            .iter()
            .filter(|name| self.may_be_cluster(name))
            .flat_map(member)
            .collect()
    }

    /// The clusters in `folder`, if it is a group of them, such as an env or a region, and no
    /// cluster with its apps.
    fn group(&self, folder: &str, depth: usize) -> Option<Vec<Member>> {
        let (listing, name, evidence) = (
            &self.listings[folder],
            path::file_name(folder),
            self.evidence,
        );
        let mut inner = self.folders_in(folder, depth + 1);
        if listing.folders.is_empty() {
            let member = |file: &&str| Member {
                name: stem_of(file).to_owned(),
                path: path::join(folder, file),
            };
            inner = listing
                .files
                .iter()
                .map(member)
                .filter(|member| evidence.clusters.contains(&member.name))
                .collect();
            return (2 * inner.len() > listing.files.len()
                && inner.iter().any(|member| member.name != name))
            .then_some(inner);
        }
        let is_declared =
            |member: &Member| evidence.clusters.contains(&member.name) && member.name != name;
        let looks_like_cluster = |member: &&Member| {
            (looks_like_cluster(&member.name) || evidence.has_root_application(&member.path))
                && !evidence.apps.contains(&member.name)
        };
        let has_structure = listing
            .folders
            .iter()
            .any(|inside| WORDS.apps.has(inside) && !evidence.clusters.contains(*inside));
        if evidence.clusters.contains(name) {
            return None;
        }
        let declared = inner.iter().filter(|member| is_declared(member)).count();
        if 2 * declared >= inner.len().max(1) && (declared > 1 || !has_structure) {
            // Beside clusters that are declared, a word such as `infra` is one too.
            let is_further = |inside: &&&str| {
                WORDS.apps.has(inside)
                    && evidence
                        .applications_below
                        .contains_key(&path::join(folder, inside))
                    && !evidence.clusters.contains(**inside)
            };
            inner.extend(
                listing
                    .folders
                    .iter()
                    .filter(is_further)
                    .map(|inside| Member {
                        name: (*inside).to_owned(),
                        path: path::join(folder, inside),
                    }),
            );
            return Some(inner);
        }
        let is_group = !has_structure
            && listing.files.is_empty()
            && 2 * inner.iter().filter(looks_like_cluster).count() > inner.len();
        is_group.then_some(inner)
    }
}

fn stem_of(file: &str) -> &str {
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}

/// What stands around the name in `values-NAME.yaml`, `NAME.values.yaml` or `NAME.yaml`.
fn affixes_of(file: &str) -> (&str, &str) {
    let (stem, separators) = (stem_of(file), ['-', '.', '_']);
    let start = stem
        .strip_prefix("values")
        .and_then(|rest| rest.strip_prefix(separators))
        .map_or(0, |name| stem.len() - name.len());
    let end = stem[start..]
        .strip_suffix("values")
        .and_then(|rest| rest.strip_suffix(separators))
        .map_or(stem.len(), |name| start + name.len());
    (&file[..start], &file[end..])
}

/// Whether `name` has a word for an env or a place, or ends in a number or a letter of its own.
pub fn looks_like_cluster(name: &str) -> bool {
    let last = name.rsplit(['-', '_', '.']).next().unwrap_or(name);
    WORDS
        .stages
        .part_of(name)
        .or(WORDS.places.part_of(name))
        .is_some()
        || last.len() == 1
        || last.ends_with(|c: char| c.is_ascii_digit())
}

/// How strongly the name of `folder` says that clusters are in it.
fn word_of(folder: &str) -> f64 {
    let (name, above) = (
        path::file_name(folder),
        path::file_name(path::folder(folder)),
    );
    let last = name.rsplit(['-', '_']).next().unwrap_or(name);
    // `blue-cluster` is one of them, and does not hold them.
    let is_of_clusters =
        WORDS.clusters.has(name) || (WORDS.clusters.has(last) && last != "cluster");
    if is_of_clusters || (WORDS.variants.has(name) && WORDS.clusters.has(above)) {
        4.0
    } else if WORDS.envs.has(last) {
        3.0
    } else if WORDS.variants.has(name) {
        1.5
    } else if WORDS.apps.has(name) {
        -1.0
    } else {
        0.0
    }
}

impl Candidate {
    pub fn pattern(&self) -> String {
        path::join(
            &self.folder,
            &format!("{}{{cluster}}{}", self.affixes.0, self.affixes.1),
        )
    }

    pub fn names(&self) -> BTreeSet<&str> {
        self.members
            .iter()
            .map(|member| member.name.as_str())
            .collect()
    }

    pub fn is_of_values_files(&self) -> bool {
        self.affixes.0.contains("values") || self.affixes.1.contains("values")
    }

    pub fn word(&self) -> f64 {
        if self.is_of_values_files() {
            word_of(&self.folder).max(1.5)
        } else {
            word_of(&self.folder)
        }
    }

    /// The candidate that has `example`, a name or a path, among its members. `candidates` has the
    /// best first.
    pub fn around(example: &str, candidates: &[Self], paths: &[String]) -> Option<Self> {
        let example = example.trim_start_matches("./").trim_end_matches('/');
        let is_it = |member: &Member| member.path == example || member.name == example;
        if let Some(found) = candidates
            .iter()
            .find(|candidate| candidate.members.iter().any(is_it))
        {
            return Some(found.clone());
        }
        // Its name is a word, such as `base`, that no cluster would be taken to have unasked.
        let places = paths
            .iter()
            .flat_map(|file| path::folders_above(file).chain([file.as_str()]));
        let path = places
            .filter(|place| *place == example || path::file_name(place) == example)
            .max_by(|a, b| word_of(path::folder(a)).total_cmp(&word_of(path::folder(b))))?;
        let (folder, name) = (path::folder(path), path::file_name(path));
        let (before, after) = if paths.iter().any(|file| file == path) {
            affixes_of(name)
        } else {
            ("", "")
        };
        let affixes = (before.to_owned(), after.to_owned());
        let neighbours = candidates
            .iter()
            .find(|other| other.folder == folder && other.affixes == affixes);
        let member = Member {
            name: name[before.len()..name.len() - after.len()].to_owned(),
            path: path.to_owned(),
        };
        let members = [member]
            .into_iter()
            .chain(
                neighbours
                    .into_iter()
                    .flat_map(|other| other.members.clone()),
            )
            .collect();
        Some(Self {
            folder: folder.to_owned(),
            affixes,
            members,
            score: 0.0,
            reasons: Vec::new(),
        })
    }
}
