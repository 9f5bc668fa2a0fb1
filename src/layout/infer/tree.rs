//! The folders and the YAML files of one branch, with what its manifests say of them.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::evidence::Evidence;
use crate::index::Index;
use crate::layout::words::WORDS;
use crate::{names, path};

/// What stands between the parts of a name.
pub const SEPARATORS: [char; 3] = ['-', '_', '.'];

pub struct Tree<'a> {
    pub index: &'a Index,
    pub evidence: &'a Evidence,
    /// The name that the user has given as a cluster's. It counts as if a manifest declared it.
    pub named: Option<String>,
    /// The path of each YAML and JSON file, in order.
    files: Vec<&'a str>,
    pub listings: HashMap<&'a str, Listing<'a>>,
}

/// The names in one folder.
#[derive(Default)]
pub struct Listing<'p> {
    /// Only those with YAML somewhere below.
    pub folders: BTreeSet<&'p str>,
    pub files: Vec<&'p str>,
}

/// A folder or a file, with the name that fills the hole in its path.
#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub path: String,
    /// The folder above it that holds some of the clusters, such as an account's or a region's.
    pub group: Option<String>,
}

impl Member {
    pub fn new(name: &str, path: String) -> Self {
        Self {
            name: name.to_owned(),
            path,
            group: None,
        }
    }
}

impl<'a> Tree<'a> {
    pub fn new(index: &'a Index, paths: &'a [String], evidence: &'a Evidence) -> Self {
        let data = paths.iter().filter(|file| {
            path::is_data(file) && fits_a_pattern(file) && !evidence.is_of_terraform(file)
        });
        let mut files: Vec<_> = data.map(String::as_str).collect();
        files.sort_unstable();
        let mut listings: HashMap<&str, Listing<'_>> = HashMap::default();
        for file in &files {
            let mut folder = path::folder(file);
            let listing = listings.entry(folder).or_default();
            listing.files.push(path::file_name(file));
            // Once a folder is in its parent's listing, all those above it are in theirs.
            while !folder.is_empty() {
                let above = listings.entry(path::folder(folder)).or_default();
                if !above.folders.insert(path::file_name(folder)) {
                    break;
                }
                folder = path::folder(folder);
            }
        }
        Self {
            index,
            evidence,
            named: None,
            files,
            listings,
        }
    }

    /// The file at `place`, or the files below that folder.
    pub fn files_at(&self, place: &str) -> &[&'a str] {
        if let Ok(position) = self.files.binary_search(&place) {
            return &self.files[position..=position];
        }
        let start = format!("{place}/");
        let rest = &self.files[self.files.partition_point(|file| *file < start.as_str())..];
        &rest[..rest.partition_point(|file| file.starts_with(&start))]
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.evidence.clusters.contains(name) || self.named.as_deref() == Some(name)
    }

    /// Whether `name` is no word such as `base`, `charts` or `docs`, or is declared in spite of that.
    pub fn may_be_cluster(&self, name: &str) -> bool {
        let lists = [
            &WORDS.shared,
            &WORDS.apps,
            &WORDS.variants,
            &WORDS.clusters,
            &WORDS.envs,
            &WORDS.output,
        ];
        let is_word = || lists.iter().any(|list| list.has(name)) || is_sample(name);
        self.named.as_deref() == Some(name)
            || (is_name(name) && (self.is_declared(name) || !is_word()))
    }
}

/// Whether the settings can have `path` in a pattern.
pub fn fits_a_pattern(path: &str) -> bool {
    let top = path.split('/').next().unwrap_or_default();
    !top.contains(':') && !path.contains(|c: char| "{}\\".contains(c) || c.is_control())
}

/// Whether a cluster can be called so, which rules out `_template` and `{{cluster}}`.
pub fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name != names::IN_CLUSTER
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// Whether `name` is a word such as `example`. `test` is an env more often than not.
pub fn is_sample(name: &str) -> bool {
    WORDS.samples.has(name) && !WORDS.stages.has(name)
}

/// Whether `name` has a word for an env or a place, or ends in a number or a letter of its own.
pub fn looks_like_cluster(name: &str) -> bool {
    let last = name.rsplit(SEPARATORS).next().unwrap_or(name);
    WORDS.stages.part_of(name).is_some()
        || WORDS.places.part_of(name).is_some()
        || last.len() == 1
        || last.ends_with(|c: char| c.is_ascii_digit())
}
