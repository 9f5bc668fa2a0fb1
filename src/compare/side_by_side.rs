//! One file of each cluster, side by side. A few clusters show which values are worth a look, so that
//! most files of a large fleet are not read.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::leaves::Leaf;
use super::{Normalizer, PeerFile, counterpart};
use crate::finding::Place;
use crate::fleet::{Cluster, Fleet};
use crate::{path, yaml};

/// How many clusters are read whole.
const SAMPLE: usize = 12;

pub struct SideBySide<'a> {
    clusters: Vec<(Cluster<'a>, Arc<Normalizer>)>,
    /// For each file that several clusters have, those of the sample.
    rows: Vec<Vec<ClusterFile<'a>>>,
}

pub struct ClusterFile<'a> {
    pub cluster: Cluster<'a>,
    pub path: String,
    pub file: Arc<PeerFile>,
}

/// What clusters have at one address of one file.
pub type Column<'l, 'a> = Vec<(&'l ClusterFile<'a>, &'l Leaf)>;

impl<'a> ClusterFile<'a> {
    fn read(cluster: Cluster<'a>, normalizer: &Arc<Normalizer>, path: String) -> Option<Self> {
        let text = cluster.branch.index.read_up_to(&path, yaml::MAX_BYTES).ok();
        let text = text
            .filter(|text| !text.is_empty() && !cluster.branch.checkout.secret_files.has(&path))?;
        Some(Self {
            cluster,
            path,
            file: PeerFile::new(text.to_string(), normalizer.clone()),
        })
    }

    pub fn place(&self, leaf: &Leaf) -> Place {
        Place {
            branch: self.cluster.branch.name.clone(),
            ..Place::within(&self.path, &self.file.text, leaf.span())
        }
    }
}

impl<'a> SideBySide<'a> {
    pub fn of(fleet: &'a Fleet) -> Self {
        let clusters = fleet
            .clusters()
            .map(|cluster| (cluster.in_passing(), Arc::new(Normalizer::of(cluster.id()))))
            .collect_vec();
        let sample = clusters
            .iter()
            .step_by(clusters.len().div_ceil(SAMPLE).max(1))
            .collect_vec();
        let Some((first, _)) = sample.first() else {
            return Self {
                clusters,
                rows: Vec::new(),
            };
        };
        let files_of = |(cluster, normalizer): &&(Cluster<'a>, Arc<Normalizer>)| {
            let own = cluster
                .own_paths()
                .into_iter()
                .filter(|own| path::without_yaml(own).is_some());
            let read = own.filter_map(|own| ClusterFile::read(*cluster, normalizer, own));
            read.map(|file| {
                (
                    (cluster.id().kind, counterpart(&file.path, *cluster, *first)),
                    file,
                )
            })
            .collect_vec()
        };
        let files: Vec<_> = sample.par_iter().flat_map_iter(files_of).collect();
        let rows = files
            .into_iter()
            .into_group_map()
            .into_iter()
            .sorted_by(|(one, _), (other, _)| one.cmp(other));
        Self {
            rows: rows
                .map(|(_, row)| row)
                .filter(|row| row.len() > 1)
                .collect(),
            clusters,
        }
    }

    /// Only the `files` of `model`, beside their counterparts on all other clusters.
    pub fn around(model: Cluster<'a>, files: &[String]) -> Self {
        let clusters = model
            .fleet
            .clusters()
            .filter(|cluster| cluster.id().kind == model.id().kind);
        let clusters = clusters
            .map(|cluster| (cluster.in_passing(), Arc::new(Normalizer::of(cluster.id()))))
            .collect_vec();
        let row = |file: &String| {
            let read = |(cluster, normalizer): &(Cluster<'a>, _)| {
                ClusterFile::read(*cluster, normalizer, counterpart(file, model, *cluster))
            };
            clusters.par_iter().filter_map(read).collect::<Vec<_>>()
        };
        Self {
            rows: files.iter().map(row).filter(|row| row.len() > 1).collect(),
            clusters: Vec::new(),
        }
    }

    /// Gives `judge` all clusters' values at each address that `is_telling` accepts in the sample.
    /// Beyond the sample, only files that `is_suspect` accepts are parsed.
    pub fn judge<T: Send>(
        &self,
        is_telling: impl Fn(&Column<'_, 'a>) -> bool + Sync,
        is_suspect: impl Fn(&ClusterFile<'a>) -> bool + Sync,
        judge: impl Fn(&Column<'_, 'a>) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let of_row = |row: &Vec<ClusterFile<'a>>| {
            let mut telling = columns(row.iter());
            telling.retain(|_, column| column.len() > 1 && is_telling(column));
            if telling.is_empty() {
                return Vec::new();
            }
            let ClusterFile {
                cluster: model,
                path,
                ..
            } = &row[0];
            let read = |(cluster, normalizer): &(Cluster<'a>, Arc<Normalizer>)| {
                let is_new = cluster.id().kind == model.id().kind
                    && row.iter().all(|known| known.cluster.id() != cluster.id());
                let file = is_new.then(|| {
                    ClusterFile::read(*cluster, normalizer, counterpart(path, *model, *cluster))
                })??;
                // It is parsed here, on all cores.
                (is_suspect(&file) && !file.file.leaves().is_empty()).then_some(file)
            };
            let rest: Vec<_> = self.clusters.par_iter().filter_map(read).collect();
            let all = columns(
                row.iter()
                    .chain(&rest)
                    .unique_by(|file| (&file.cluster.branch.name, &file.path)),
            );
            telling
                .keys()
                .sorted()
                .filter_map(|address| all.get(address))
                .flat_map(&judge)
                .collect()
        };
        self.rows.par_iter().flat_map_iter(of_row).collect()
    }
}

/// A list of several scalars gives no column, since its items have no places.
fn columns<'l, 'a>(
    files: impl Iterator<Item = &'l ClusterFile<'a>>,
) -> HashMap<&'l str, Column<'l, 'a>> {
    let cells = files.flat_map(|file| {
        file.file
            .leaves()
            .iter()
            .filter_map(move |(address, leaves)| {
                Some((address.as_str(), (file, leaves.iter().exactly_one().ok()?)))
            })
    });
    cells.into_group_map()
}
