//! What has been read of the fleet, so that a batch reads each sibling and peer once.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use crate::argo::{Build, Destination};
use crate::compare::{PeerFiles, peers};
use crate::error::{Error, Result};
use crate::finding::{Finding, Place};
use crate::fleet::{Branch, BranchGraph, Cluster, Fleet, Whereabouts};
use crate::footprint::Role;
use crate::index::is_distinctive;
use crate::layout::{ClusterId, Kind, is_ordinary_word};
use crate::memo::Memo;
use crate::plan::{EntryId, Placements};
use crate::{path, rules};

pub struct FleetCache<'a> {
    pub fleet: &'a Fleet,
    /// The most that is built to learn what an edit does.
    pub build: Build,
    /// By the entries that a plan repeats, and the files in which one of them has a marker.
    pub placements: Memo<(Vec<EntryId>, Vec<String>), Result<Placements>>,
    pub(super) peer_files: PeerFiles,
    whereabouts: Memo<ClusterId, Result<Arc<Whereabouts>>>,
    destinations: Memo<ClusterId, Option<Destination>>,
    sound: Memo<ClusterId, bool>,
    mentions: Memo<(Option<String>, String), Vec<Place>>,
    named: Memo<ClusterId, Vec<String>>,
}

impl<'a> FleetCache<'a> {
    pub fn new(fleet: &'a Fleet, build: Build) -> Self {
        Self {
            fleet,
            build,
            placements: Memo::default(),
            whereabouts: Memo::default(),
            destinations: Memo::default(),
            peer_files: PeerFiles::default(),
            sound: Memo::default(),
            mentions: Memo::default(),
            named: Memo::default(),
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
        let is_sound =
            |cluster: &&Cluster<'a>| self.sound.get(cluster.id().clone(), || is_sound(**cluster));
        let best = candidates
            .iter()
            .take(TRIED)
            .find(is_sound)
            .or(candidates.first());
        best.copied()
            .ok_or_else(|| no_sibling(self.fleet.branch(&id.env.branch)))
    }

    /// An app list has a key for the destination, so it takes no walk.
    pub fn whereabouts(&self, cluster: Cluster<'_>) -> Result<Arc<Whereabouts>> {
        if cluster.paths.values.is_some() {
            return Ok(Arc::default());
        }
        self.whereabouts.get(cluster.id().clone(), || {
            Whereabouts::of(cluster, self.build).map(Arc::new)
        })
    }

    /// Finds in one walk where each of `clusters`, which are on one branch, deploys to. A walk for each would
    /// search the whole branch each time.
    pub fn prepare_destinations(&self, clusters: &[Cluster<'_>]) -> Result<()> {
        let without_list = clusters
            .iter()
            .filter(|cluster| cluster.paths.values.is_none());
        let ids: Vec<_> = without_list.map(|cluster| cluster.id().clone()).collect();
        if ids.is_empty() {
            return Ok(());
        }
        let graph = BranchGraph::around(
            self.fleet,
            clusters[0].branch,
            ids.iter().cloned().collect(),
        );
        for share in graph.shares_of(&ids, self.build)? {
            let remote = share.filled_destination();
            self.destinations
                .get(share.id().clone(), || remote.cloned());
        }
        Ok(())
    }

    /// Where most of the Applications of `cluster` deploy to, unless that is Argo CD's own cluster.
    pub fn destination(&self, cluster: Cluster<'_>) -> Result<Option<Destination>> {
        match self.destinations.known(cluster.id()) {
            Some(known) => Ok(known),
            None => Ok(self.whereabouts(cluster)?.remote.clone()),
        }
    }

    /// The files with the name of `cluster` in their paths that are not its own, or are another tool's.
    pub fn named_after(&self, cluster: Cluster<'_>) -> Vec<String> {
        self.named.get(cluster.id().clone(), || {
            let (owners, name, footprint) = (
                &cluster.branch.owners,
                &cluster.id().name,
                cluster.footprint(),
            );
            let own: HashSet<_> = footprint.files.iter().map(|own| &own.path).collect();
            let has_name = |file: &&String| {
                let is_whole_segment = || file.split(['/', '.']).any(|segment| segment == name);
                self.fleet.names.mentions(file, name)
                    && !own.contains(file)
                    && owners.of(file).is_none_or(|owner| owner.id.name != *name)
                    && !owners.is_main_file(file)
                    && (!is_ordinary_word(name) || is_whole_segment())
            };
            let others = owners
                .searched()
                .files
                .iter()
                .filter(has_name)
                .map(String::as_str);
            footprint
                .paths_in_role(Role::OtherTool)
                .chain(others)
                .map(str::to_owned)
                .collect()
        })
    }

    /// The first mention of `name` in each file of `branch` that belongs to no cluster.
    pub fn shared_mentions(&self, branch: &Branch, name: &str) -> Vec<Place> {
        self.mentions
            .get((branch.name.clone(), name.to_owned()), || {
                let names = &self.fleet.names;
                let mention = |file: &String| {
                    let text = branch.index.text_with(file, name)?;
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
                    !branch.owners.is_main_file(file)
                        && !branch.chart.is_our_file(file)
                        && names
                            .find(file)
                            .all(|(_, found)| !is_distinctive(found) && found != name)
                };
                branch
                    .owners
                    .searched()
                    .files
                    .par_iter()
                    .filter(is_shared)
                    .filter_map(mention)
                    .collect()
            })
    }
}

/// A hub has much that a new cluster must not have, and an error in a values file would be copied.
fn is_sound(cluster: Cluster<'_>) -> bool {
    let is_copied_error =
        |finding: &Finding| finding.is_error() && cluster.paths.is_values_file(&finding.place.path);
    let checked = rules::check_clusters(cluster.fleet, &[], &[cluster], |_| ());
    cluster.app_list().is_ok()
        && checked.is_ok_and(|checked| !checked.findings.iter().any(is_copied_error))
        && cluster.hub_file().is_none()
}

fn no_sibling(branch: Option<&Branch>) -> Error {
    if branch.is_none_or(|branch| !branch.chart.exists) {
        return Error::refused("no-sibling", "there is no cluster to model the new one on")
            .hint("`incubate list --verbose` says where clusters were looked for");
    }
    Error::refused("no-sibling", "this repository has a chart of its own, and no cluster to model the new one on")
        .hint("if its clusters are on a branch that this clone lacks, add --fetch")
        .hint("or give the values file a template: run `incubate templates export`, and edit values.yaml.tera")
}
