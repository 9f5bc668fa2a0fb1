//! The clusters whose names are near a given one, without a pass over a large fleet for each.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Cluster, Fleet};
use crate::layout::{ClusterId, Kind};
use crate::memo::Memo;

/// How many are taken on each side of a name, in each order. An env with at most four times as
/// many is taken whole.
const REACH: usize = 16;

/// For a kind and perhaps an app, the clusters of each env.
#[derive(Default)]
pub(super) struct Neighbourhoods(Memo<(Kind, Option<String>), Arc<Vec<SortedEnv>>>);

/// The indexes of a branch, and of a cluster in it.
type Position = (usize, usize);

/// Names that start alike are close in the first order, and those that end alike in the second.
struct SortedEnv([Vec<(String, Position)>; 2]);

fn sort_keys(name: &str) -> [String; 2] {
    [name.to_owned(), name.chars().rev().collect()]
}

impl Fleet {
    /// Of each env, the clusters of `kind` that are named most like `id`, in the fleet's order. With
    /// `app`, only those that run it count.
    pub fn neighbours(&self, id: &ClusterId, kind: Kind, app: Option<&str>) -> Vec<Cluster<'_>> {
        let envs = self
            .neighbourhoods
            .0
            .get((kind, app.map(str::to_owned)), || {
                Arc::new(self.sorted_envs(kind, app))
            });
        let mut positions = Vec::new();
        for (sorted, key) in envs
            .iter()
            .flat_map(|env| env.0.iter().zip(sort_keys(&id.name)))
        {
            let reach = if sorted.len() <= 4 * REACH {
                sorted.len()
            } else {
                REACH
            };
            let middle = sorted.partition_point(|(other, _)| *other < key);
            positions.extend(
                sorted[middle.saturating_sub(reach)..]
                    .iter()
                    .take(2 * reach)
                    .map(|(_, position)| *position),
            );
        }
        let clusters = positions
            .into_iter()
            .sorted()
            .dedup()
            .map(|position| self.at(position));
        clusters.filter(|cluster| cluster.id() != id).collect()
    }

    fn at(&self, (branch, index): Position) -> Cluster<'_> {
        Cluster::new(self, &self.branches[branch], index)
    }

    fn sorted_envs(&self, kind: Kind, app: Option<&str>) -> Vec<SortedEnv> {
        let all = self
            .branches
            .iter()
            .enumerate()
            .flat_map(|(at, branch)| (0..branch.clusters.len()).map(move |index| (at, index)));
        let counts = |position: &Position| {
            let cluster = self.at(*position);
            cluster.is_on_own_branch()
                && cluster.id().kind == kind
                && app.is_none_or(|app| runs(cluster, app))
        };
        let counted: Vec<_> = all.collect_vec().into_par_iter().filter(counts).collect();
        let sorted = |positions: Vec<Position>| {
            let keyed = |order: usize, position: &Position| {
                (
                    sort_keys(&self.at(*position).id().name)[order].clone(),
                    *position,
                )
            };
            SortedEnv([0, 1].map(|order| {
                positions
                    .iter()
                    .map(|position| keyed(order, position))
                    .sorted()
                    .collect()
            }))
        };
        counted
            .into_iter()
            .into_group_map_by(|position| &self.at(*position).id().env.name)
            .into_values()
            .map(sorted)
            .collect()
    }
}

/// A values file that does not mention the app is not parsed.
fn runs(cluster: Cluster<'_>, app: &str) -> bool {
    match &cluster.paths.values {
        Some(_) => {
            let text = cluster.branch.files.skim(cluster.paths.values_file());
            memchr::memmem::find(&text, app.as_bytes()).is_some()
                && cluster
                    .in_passing()
                    .values()
                    .is_some_and(|values| values.runs(app))
        }
        None => cluster.apps().iter().any(|running| running == app),
    }
}
