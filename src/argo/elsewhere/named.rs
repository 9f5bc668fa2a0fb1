//! The repositories that a tree names.

use std::collections::HashSet;

use rayon::prelude::*;

use crate::index::Index;
use crate::memo::Lazy;
use crate::{path, text};

pub(super) struct NamedRepositories {
    tree: Index,
    addresses: Lazy<HashSet<String>>,
}

impl NamedRepositories {
    pub fn of(tree: Index) -> Self {
        Self {
            tree,
            addresses: Lazy::default(),
        }
    }

    /// Whether a manifest, a values file or a template has all of `url` as one word, outside its
    /// comments. A host does not stand for all that lies on it.
    pub fn has(&self, url: &str) -> bool {
        let search = || addresses_in(&self.tree);
        self.addresses.get(search).contains(&address(url))
    }
}

fn addresses_in(tree: &Index) -> HashSet<String> {
    let files = tree.paths().unwrap_or_default().par_iter();
    let of_file = |file: &String| {
        let text = tree.text(file);
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        let lines = code.map(|line| line.split(" #").next().unwrap_or(line));
        let words = lines.flat_map(|line| {
            let is_in_url = |c: char| c.is_alphanumeric() || "-_./:@~+%?=&".contains(c);
            text::runs(line, is_in_url).map(|run| &line[run])
        });
        let with_host = words.filter(|word| word.contains(['/', '.']));
        with_host
            .map(|word| address(repository_in(word)))
            .collect::<Vec<_>>()
    };
    files
        .filter(|file| path::is_manifest(file))
        .flat_map_iter(of_file)
        .collect()
}

/// `word` without the folder and the revision that a kustomization puts after a repository.
fn repository_in(word: &str) -> &str {
    let start = word.find("://").map_or(0, |colon| colon + "://".len());
    let ends = ["?", "//", ".git/"].map(|mark| word[start..].find(mark));
    &word[..ends
        .into_iter()
        .flatten()
        .min()
        .map_or(word.len(), |end| start + end)]
}

/// What the spellings of one repository share. Argo CD writes a registry without `oci://`. Any
/// `http://` stays, so that a change cannot have a login sent in plain text.
fn address(url: &str) -> String {
    let address = url.trim_end_matches('/').trim_end_matches(".git");
    let address = address.trim_start_matches("https://");
    address.trim_start_matches("oci://").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Files;

    #[test]
    fn a_repository_is_named_only_by_its_whole_address() {
        let text = "a: {repoURL: 'https://git.example.com/charts.git'} # https://git.example.com/old\n\
            b: registry.example.com/team\n\
            c: [https://git.example.com/bases//web?ref=v1]\n";
        let files = [
            ("a.yaml", text),
            ("README.md", "https://git.example.com/told"),
        ];
        let named = NamedRepositories::of(Index::new(Files::of_texts(files)));
        for (url, is_named) in [
            ("https://git.example.com/charts", true),
            ("oci://registry.example.com/team", true),
            ("https://git.example.com/bases.git", true),
            ("http://git.example.com/charts", false),
            ("https://git.example.com/chart", false),
            ("https://git.example.com/charts-private", false),
            ("https://git.example.com/charts.git/../private", false),
            ("https://git.example.com/charts//../private", false),
            ("oci://registry.example.com/team/private", false),
            ("https://git.example.com/old", false),
            ("https://git.example.com/told", false),
        ] {
            assert_eq!(named.has(url), is_named, "{url}");
        }
    }
}
