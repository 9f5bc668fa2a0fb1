//! What the name of a folder or a branch says. `templates/words/names.yaml` explains each list.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::{names, path};

#[derive(Deserialize)]
pub struct Words {
    pub samples: List,
    pub lasting: List,
    pub output: List,
    pub copies: List,
    pub clusters: List,
    pub envs: List,
    pub variants: List,
    pub apps: List,
    pub catalogs: List,
    pub structure: List,
    pub shared: List,
    pub stages: List,
    pub places: List,
    pub ordinary: List,
    public: List,
    regions: Vec<String>,
    argocd: List,
}

pub static WORDS: LazyLock<Words> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../templates/words/names.yaml"))
        .expect("the built-in list is valid")
});

/// Whether all of `text` is a cloud's region.
pub fn is_region(text: &str) -> bool {
    regions_in(text).any(|region| region == (0..text.len()))
}

/// Where `text` has a cloud's region. A zone, such as `eu-west-1a`, starts with one.
pub fn regions_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    static REGION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&WORDS.regions.join("|")).expect("the built-in list is valid"));
    // Most words have no direction in them, and so need no expression compiled.
    let directions = ["central", "north", "south", "east", "west"];
    let may_have_one = text.contains(|c: char| c.is_ascii_digit())
        && directions.iter().any(|direction| text.contains(direction));
    let found = may_have_one
        .then(|| REGION.find_iter(text))
        .into_iter()
        .flatten();
    found.map(|region| region.range()).filter(|region| {
        !text[..region.start].ends_with(char::is_alphanumeric)
            && !text[region.end..].starts_with(|c: char| c.is_ascii_digit())
    })
}

/// Whether `name` is what an installation of Argo CD is called.
pub fn names_argocd(name: &str) -> bool {
    WORDS.argocd.has(name)
}

#[derive(Deserialize)]
pub struct List(foldhash::HashSet<String>);

impl List {
    /// Whatever its case, and any `_` or number that orders it among its neighbours.
    pub fn has(&self, name: &str) -> bool {
        let word = name
            .trim_start_matches(|c: char| !c.is_alphabetic())
            .trim_end_matches('_');
        self.0.contains(word)
            || (word.contains(char::is_uppercase) && self.0.contains(&word.to_lowercase()))
    }

    /// The first part of `name` that it has, with or without a number after it.
    pub fn part_of<'n>(&self, name: &'n str) -> Option<&'n str> {
        let mut parts = name
            .split(['-', '_', '.'])
            .flat_map(|part| [part, part.trim_end_matches(|c: char| c.is_ascii_digit())]);
        parts.find(|part| self.0.contains(*part))
    }
}

/// Whether `branch` starts like one that a team keeps, such as `env/prod`.
pub fn is_lasting_branch(branch: &str) -> bool {
    branch
        .split_once('/')
        .is_some_and(|(start, _)| WORDS.lasting.has(start))
}

/// Whether a key with this name holds clusters, or the name of one.
pub fn is_cluster_key(key: &str) -> bool {
    let word = key.to_lowercase();
    let word = word.trim_end_matches("name").trim_end_matches(['_', '-']);
    WORDS.clusters.has(word) || WORDS.envs.has(word)
}

/// Whether `word` is one such as `cluster`, which in a name says only what the named thing is.
pub fn is_word_for_cluster(word: &str) -> bool {
    WORDS.clusters.has(word)
}

/// Whether `name` is likely to stand in manifests for something other than a cluster.
pub fn is_ordinary_word(name: &str) -> bool {
    let lists = [
        &WORDS.ordinary,
        &WORDS.apps,
        &WORDS.shared,
        &WORDS.samples,
        &WORDS.clusters,
        &WORDS.places,
    ];
    name.len() < 3 || !name.contains(char::is_alphabetic) || lists.iter().any(|list| list.has(name))
}

/// Whether `host` is in a domain that serves everybody.
pub fn is_public_host(host: &str) -> bool {
    let mut domains = host
        .match_indices('.')
        .map(|(dot, _)| &host[dot + 1..])
        .chain([host]);
    domains.any(|domain| WORDS.public.0.contains(domain))
}

/// Whether a program has made `file` from others, going by its folders.
pub fn is_output(file: &str) -> bool {
    file.split('/').any(|folder| WORDS.output.has(folder))
}

/// Whether `folder` holds other people's code, or incubate's settings.
pub fn is_vendored(folder: &str) -> bool {
    matches!(
        path::file_name(folder),
        "vendor" | "node_modules" | names::SETTINGS_FOLDER
    )
}
