//! The files of the clusters that are compared, each read and indexed once.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::sites::{self, Fact};
use crate::fleet::Cluster;
use crate::layout;
use crate::layout::ClusterId;
use crate::memo::Memo;
use crate::secret;
use itertools::Itertools;

pub struct PeerFile {
    pub text: String,
    words: OnceLock<HashSet<(String, String)>>,
    facts: OnceLock<HashMap<String, String>>,
}

impl PeerFile {
    fn new(text: String) -> Arc<Self> {
        Arc::new(Self {
            text,

            words: OnceLock::new(),
            facts: OnceLock::new(),
        })
    }

    pub fn has_word(&self, lead: &str, word: &str) -> bool {
        let all = || {
            sites::words(&self.text)
                .map(|site| (site.lead.to_owned(), self.text[site.span].to_owned()))
                .collect()
        };
        self.text.contains(word)
            && self
                .words
                .get_or_init(all)
                .contains(&(lead.to_owned(), word.to_owned()))
    }

    pub fn value_at(&self, address: &str) -> Option<&str> {
        let all = || {
            sites::facts(&self.text, "")
                .into_iter()
                .filter(|fact| !fact.is_secret())
                .map(|Fact { address, value, .. }| (address, secret::hide(&value).into_owned()))
                .collect()
        };
        self.facts.get_or_init(all).get(address).map(String::as_str)
    }
}

#[derive(Default)]
pub struct PeerFiles {
    files: Memo<(ClusterId, String, Vec<String>), Option<Arc<PeerFile>>>,
    shared_words: Memo<ClusterId, Arc<HashSet<String>>>,
}

impl PeerFiles {
    /// `None` if there is no such text file.
    pub fn get(&self, cluster: Cluster<'_>, path: &str) -> Option<Arc<PeerFile>> {
        self.files
            .get((cluster.id().clone(), path.to_owned(), Vec::new()), || {
                Some(PeerFile::new(
                    String::from_utf8(cluster.branch.files.read(path).ok()??).ok()?,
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
                    .entries_of(cluster.paths, path)
                    .find(|entry| entry.keys == keys)?;
                Some(PeerFile::new(entry.text.clone()))
            },
        )
    }

    /// The words with the name of `cluster` in the manifests that are no cluster's, and register
    /// none.
    pub fn shared_words(&self, cluster: Cluster<'_>) -> Arc<HashSet<String>> {
        self.shared_words.get(cluster.id().clone(), || {
            let (branch, name) = (cluster.branch, &cluster.id().name);
            let is_shared = |file: &&String| {
                layout::is_manifest(file)
                    && !branch.is_sample(file)
                    && !layout::is_output(file)
                    && !branch.is_cluster_file(file)
                    && cluster.fleet.names.find(file).next().is_none()
                    && (cluster.layout().has_app_list()
                        || branch.foreign_entries(file).next().is_none())
            };
            let words_in = |text: String| {
                sites::words(&text)
                    .filter(|site| !site.in_comment)
                    .map(|site| text[site.span].to_owned())
                    .filter(|word| word.contains(name))
                    .collect_vec()
            };
            let texts = branch
                .outline()
                .files
                .iter()
                .filter(is_shared)
                .filter_map(|file| branch.files.text_with(file, name));
            Arc::new(texts.flat_map(words_in).collect())
        })
    }
}
