//! What has been read of the fleet, so that a batch reads each sibling and peer once.

use std::collections::HashSet;

use rayon::prelude::*;

use crate::compare::{PeerFiles, peers};
use crate::error::{Error, Result};
use crate::finding::Place;
use crate::fleet::{Branch, Cluster, Fleet};
use crate::layout::{ClusterId, Kind, is_distinctive};
use crate::memo::Memo;
use crate::path;
use crate::rules::Checker;

pub struct FleetCache<'a> {
    pub fleet: &'a Fleet,
    pub(super) peer_files: PeerFiles,
    sound: Memo<ClusterId, bool>,
    mentions: Memo<(Option<String>, String), Vec<Place>>,
}

impl<'a> FleetCache<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        Self {
            fleet,
            peer_files: PeerFiles::default(),
            sound: Memo::default(),
            mentions: Memo::default(),
        }
    }

    /// The closest cluster whose values have no error to copy. The first of a kind takes after the
    /// other kind.
    pub fn best_sibling(&self, id: &ClusterId) -> Result<Cluster<'a>> {
        const TRIED: usize = 10;
        let kinds = [id.kind].into_iter().chain(Kind::ALL);
        let candidates = kinds
            .map(|kind| peers::closest(self.fleet, id, kind))
            .find(|clusters| !clusters.is_empty())
            .unwrap_or_default();
        let is_sound = |cluster: &&Cluster<'a>| {
            // A hub has much that a new cluster must not have.
            if cluster.paths.values.is_none() {
                return cluster.branch.hub_file_of(cluster.paths).is_none();
            }
            self.sound.get(cluster.id().clone(), || {
                let checked = Checker {
                    fleet: self.fleet,
                    earlier: None,
                }
                .clusters(
                    &[**cluster],
                    |_| None,
                    |cluster| cluster.values.map(drop),
                );
                checked.is_ok_and(|checked| {
                    !checked.kept.is_empty()
                        && checked.findings.iter().all(|finding| {
                            !finding.is_error() || finding.place.path != cluster.paths.values_file()
                        })
                })
            })
        };
        candidates
            .iter()
            .take(TRIED)
            .find(is_sound)
            .or(candidates.first())
            .copied()
            .ok_or_else(|| {
                if !self.fleet.layout().has_app_list() {
                    return Error::refused(
                        "no-sibling",
                        "there is no cluster to model the new one on",
                    )
                    .hint("`incubate list --verbose` says where clusters were looked for");
                }
                Error::refused(
                    "no-sibling",
                    "this repository has a chart of its own, \
                 and no cluster to model the new one on",
                )
                .hint("if its clusters are on a branch that this clone lacks, add --fetch")
                .hint(
                    "or give the values file a template: \
                     run `incubate templates export`, and edit values.yaml.tera",
                )
            })
    }

    /// The first mention of `name` in each file of `branch` that belongs to no cluster.
    pub fn shared_mentions(&self, branch: &Branch, name: &str) -> Vec<Place> {
        self.mentions
            .get((branch.name.clone(), name.to_owned()), || {
                let names = &self.fleet.names;
                let mention = |file: &String| {
                    let text = branch.files.text_with(file, name)?;
                    // Prose counts if it lists the fleet. A plain word is a name only beside
                    // another cluster's.
                    let named: HashSet<_> = names.find(&text).map(|(_, found)| found).collect();
                    let is_meant = if path::is_prose(file) {
                        named.len() > 1 && 2 * named.len() > branch.clusters.len()
                    } else {
                        named.len() > 1 || is_distinctive(name)
                    };
                    if is_meant {
                        Some(branch.checkout.secret_files.place(
                            file,
                            &text,
                            names.first(&text, name)?,
                        ))
                    } else {
                        None
                    }
                };
                let is_shared = |file: &&String| {
                    !branch.is_cluster_file(file)
                        && !branch.chart.is_our_file(file)
                        && names
                            .find(file)
                            .all(|(_, found)| !is_distinctive(found) && found != name)
                };
                branch
                    .outline()
                    .files
                    .par_iter()
                    .filter(is_shared)
                    .filter_map(mention)
                    .collect()
            })
    }
}
