//! What has been read of the fleet, so that a batch reads each sibling and peer once.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;

use crate::compare::peers;
use crate::compare::sites::{self, Fact};
use crate::error::{Error, Result};
use crate::finding::Place;
use crate::fleet::{Branch, Cluster, Fleet, Helm};
use crate::layout::{ClusterId, Kind, is_distinctive};
use crate::{path, rules, secret};

/// A peer's file.
pub struct PeerFile {
    pub text: String,
    words: OnceLock<HashSet<(String, String)>>,
    facts: OnceLock<HashMap<String, String>>,
}

impl PeerFile {
    pub fn has_word(&self, lead: &str, word: &str) -> bool {
        let all = || {
            sites::words(&self.text)
                .map(|site| (site.lead.to_owned(), self.text[site.span].to_owned()))
                .collect()
        };
        self.text.contains(word) && self.words.get_or_init(all).contains(&(lead.to_owned(), word.to_owned()))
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

struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    /// The lock is not held while `make` runs, so two threads may both make a value.
    fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = known().get(&key).cloned();
        found.unwrap_or_else(|| {
            let value = make();
            known().entry(key).or_insert(value).clone()
        })
    }
}

pub struct FleetCache<'a> {
    pub fleet: &'a Fleet,
    texts: Memo<(Option<String>, String), Option<Arc<PeerFile>>>,
    sound: Memo<ClusterId, bool>,
    mentions: Memo<(Option<String>, String), Vec<Place>>,
}

impl<'a> FleetCache<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        Self { fleet, texts: Memo::new(), sound: Memo::new(), mentions: Memo::new() }
    }

    pub fn text(&self, branch: &Branch, path: &str) -> Option<Arc<PeerFile>> {
        self.texts.get((branch.name.clone(), path.to_owned()), || {
            let text = String::from_utf8(branch.files.read(path).ok()??).ok()?;
            Some(Arc::new(PeerFile { text, words: OnceLock::new(), facts: OnceLock::new() }))
        })
    }

    /// The closest cluster whose values have no error to copy. The first of a kind takes after the other kind.
    pub fn best_sibling(&self, id: &ClusterId) -> Result<Cluster<'a>> {
        const TRIED: usize = 10;
        let kinds = [id.kind].into_iter().chain(Kind::ALL);
        let candidates = kinds
            .map(|kind| peers::closest(self.fleet, id, kind))
            .find(|clusters| !clusters.is_empty())
            .unwrap_or_default();
        let is_sound = |cluster: &&Cluster<'a>| {
            self.sound.get(cluster.id().clone(), || {
                let checked = rules::check(
                    self.fleet,
                    &[**cluster],
                    |_| Helm::Skip,
                    |cluster| cluster.values.map(drop),
                );
                checked.is_ok_and(|checked| {
                    !checked.kept.is_empty()
                        && checked
                            .findings
                            .iter()
                            .all(|finding| !finding.is_error() || finding.place.path != cluster.paths.values)
                })
            })
        };
        candidates.iter().take(TRIED).find(is_sound).or(candidates.first()).copied().ok_or_else(|| {
            Error::refused("no-sibling", "this repository has a chart of its own, and no cluster to model the new one on")
                .hint("if its clusters are on a branch that this clone lacks, add --fetch")
                .hint("or give the values file a template: run `incubate templates export`, and edit values.yaml.tera")
        })
    }

    /// The first mention of `name` in each file of `branch` that belongs to no cluster.
    pub fn shared_mentions(&self, branch: &Branch, name: &str) -> Vec<Place> {
        self.mentions.get((branch.name.clone(), name.to_owned()), || {
            let names = &self.fleet.names;
            let mention = |file: &String| {
                let text = branch.files.text_with(file, name)?;
                // Prose counts if it lists the fleet. A plain word is a name only beside another cluster's.
                let named: HashSet<_> = names.find(&text).map(|(_, found)| found).collect();
                let is_meant = match path::is_prose(file) {
                    true => named.len() > 1 && 2 * named.len() > branch.clusters.len(),
                    false => named.len() > 1 || is_distinctive(name),
                };
                let span = names.first(&text, name).filter(|_| is_meant)?;
                Some(Place::within(file, &text, span))
            };
            let is_shared = |file: &&String| {
                !branch.is_cluster_file(file)
                    && !branch.chart.is_our_file(file)
                    && names.find(file).all(|(_, found)| !is_distinctive(found) && found != name)
            };
            branch.outline().files.par_iter().filter(is_shared).filter_map(mention).collect()
        })
    }
}
