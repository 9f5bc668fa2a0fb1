//! The files of the clusters that are compared, each read and indexed once.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::leaves::{self, Leaf};
use super::{Normalizer, tokens, words};
use crate::fleet::Cluster;
use crate::layout::{self, ClusterId};
use crate::memo::Memo;
use crate::source_text::SourceText;
use crate::{path, text};

/// A longer text is indexed once, and not searched for each word.
const SEARCHED_BYTES: usize = 4096;

/// A text of one cluster's.
pub struct PeerFile {
    pub text: SourceText,
    pub normalizer: Arc<Normalizer>,
    words: OnceLock<HashSet<(String, String)>>,
    /// By their addresses, without the cluster's name.
    leaves: OnceLock<HashMap<String, Vec<Leaf>>>,
    tokens: OnceLock<HashSet<String>>,
    values: OnceLock<HashSet<String>>,
}

impl PeerFile {
    pub fn new(text: String, normalizer: Arc<Normalizer>) -> Arc<Self> {
        let (words, leaves, tokens, values) = Default::default();
        Arc::new(Self {
            text: text.into(),
            normalizer,
            words,
            leaves,
            tokens,
            values,
        })
    }

    fn words(&self) -> &HashSet<(String, String)> {
        self.words.get_or_init(|| {
            words::of(&self.text)
                .map(|site| (site.lead.to_owned(), self.text[site.span].to_owned()))
                .collect()
        })
    }

    pub fn has_word(&self, lead: &str, word: &str) -> bool {
        (self.text.len() > SEARCHED_BYTES || self.text.contains(word))
            && self.words().contains(&(lead.to_owned(), word.to_owned()))
    }

    /// Whether it has a word after `lead` that starts with `before` and ends with `after`.
    pub fn has_word_around(&self, lead: &str, before: &str, after: &str) -> bool {
        let has_affixes = |word: &str| {
            word.strip_prefix(before)
                .is_some_and(|rest| rest.ends_with(after))
        };
        self.text.contains(before)
            && self
                .words()
                .iter()
                .any(|(own, word)| own == lead && has_affixes(word))
    }

    pub fn leaves(&self) -> &HashMap<String, Vec<Leaf>> {
        self.leaves.get_or_init(|| {
            let leaves = leaves::opened(&self.text, "")
                .into_iter()
                .flatten()
                .filter(|leaf| !leaf.holds_secret());
            leaves.into_group_map_by(|leaf| self.normalizer.without_name(&leaf.position.address))
        })
    }

    /// `address` is without the name of its cluster.
    pub fn leaves_at(&self, address: &str) -> &[Leaf] {
        self.leaves().get(address).map_or(&[], Vec::as_slice)
    }

    /// Whether `value` is written in it as it is, under any key.
    pub fn has_value(&self, value: &str) -> bool {
        let all = || {
            self.leaves()
                .values()
                .flatten()
                .map(|leaf| leaf.value().to_owned())
                .collect()
        };
        self.values.get_or_init(all).contains(value)
    }

    /// Whether it has this address, id, host or bucket, under any key.
    pub fn has_token(&self, token: &str) -> bool {
        if self.text.len() <= SEARCHED_BYTES {
            return text::contains_whole(&self.text, token);
        }
        let all = || {
            tokens::in_text(&self.text, "")
                .into_iter()
                .map(|found| found.text)
                .collect()
        };
        self.tokens.get_or_init(all).contains(token)
    }
}

#[derive(Default)]
pub struct PeerFiles {
    files: Memo<(ClusterId, String, Vec<String>), Option<Arc<PeerFile>>>,
    shared_words: Memo<Option<String>, Arc<HashSet<String>>>,
    normalizer: Memo<ClusterId, Arc<Normalizer>>,
}

impl PeerFiles {
    /// `None` if there is no such text file.
    pub fn get(&self, cluster: Cluster<'_>, path: &str) -> Option<Arc<PeerFile>> {
        self.files
            .get((cluster.id().clone(), path.to_owned(), Vec::new()), || {
                Some(PeerFile::new(
                    String::from_utf8(cluster.branch.files.read(path).ok()??).ok()?,
                    self.normalizer(cluster.id()),
                ))
            })
    }

    /// The entry that `cluster` has below `keys` in the shared file at `path`.
    pub fn entry(
        &self,
        cluster: Cluster<'_>,
        path: &str,
        keys: &[String],
    ) -> Option<Arc<PeerFile>> {
        self.files.get(
            (cluster.id().clone(), path.to_owned(), keys.to_vec()),
            || {
                let entry = cluster
                    .branch
                    .entries
                    .of_cluster_in(cluster.id(), path)
                    .into_iter()
                    .find(|entry| entry.keys == keys)?;
                Some(PeerFile::new(
                    entry.text.clone(),
                    self.normalizer(cluster.id()),
                ))
            },
        )
    }

    /// What leaves the names of the cluster `id` blank.
    pub fn normalizer(&self, id: &ClusterId) -> Arc<Normalizer> {
        self.normalizer
            .get(id.clone(), || Arc::new(Normalizer::of(id)))
    }

    /// The words, and the segments of paths, in the manifests of the branch of `cluster` that are no
    /// cluster's and register none.
    pub fn shared_words(&self, cluster: Cluster<'_>) -> Arc<HashSet<String>> {
        let branch = cluster.branch;
        self.shared_words.get(branch.name.clone(), || {
            let is_shared = |file: &&String| {
                path::is_manifest(file)
                    && !branch.owners.is_sample(file)
                    && !layout::is_output(file)
                    && !branch.owners.is_main_file(file)
                    && cluster.fleet.names.find(file).next().is_none()
                    && branch.entries.foreign_in(file).is_empty()
            };
            let mut all = HashSet::new();
            for file in branch.owners.searched().files.iter().filter(is_shared) {
                let text = branch.index.text(file);
                let words = words::of(&text)
                    .filter(|site| !site.in_comment)
                    .map(|site| &text[site.span]);
                for word in words.flat_map(|word| word.split('/').chain([word])) {
                    if !all.contains(word) {
                        all.insert(word.to_owned());
                    }
                }
            }
            Arc::new(all)
        })
    }
}
