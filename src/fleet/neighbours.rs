//! The clusters whose names are near a given one, without a pass over a large fleet for each.

use std::sync::Arc;

use itertools::Itertools;

use crate::layout::{ClusterId, Kind};
use crate::memo::Memo;

/// How many are taken on each side of a name, in each order. An env with at most four times as
/// many is taken whole.
const EACH_SIDE: usize = 16;

/// For a kind and perhaps an app, the clusters of each env.
#[derive(Default)]
pub(super) struct Neighbourhoods(Memo<(Kind, Option<String>), Arc<Vec<SortedEnv>>>);

/// The indexes of a branch, and of a cluster in it.
pub(super) type Position = (usize, usize);

/// Names that start alike are close in the first order, and those that end alike in the second.
struct SortedEnv([Vec<(String, Position)>; 2]);

fn sort_keys(name: &str) -> [String; 2] {
    [name.to_owned(), name.chars().rev().collect()]
}

impl SortedEnv {
    fn of(clusters: &[(&ClusterId, Position)]) -> Self {
        Self([0, 1].map(|order| {
            let keyed = |(id, position): &(&ClusterId, Position)| {
                (sort_keys(&id.name)[order].clone(), *position)
            };
            clusters.iter().map(keyed).sorted().collect()
        }))
    }
}

impl Neighbourhoods {
    /// The positions of those `candidates` that are named most like `name`, in order. The candidates
    /// are asked for once for each kind and app.
    pub fn around<'c, F: FnOnce() -> Vec<(&'c ClusterId, Position)>>(
        &self,
        name: &str,
        kind: Kind,
        app: Option<&str>,
        candidates: F,
    ) -> impl Iterator<Item = Position> + use<F> {
        let envs = self.0.get((kind, app.map(str::to_owned)), || {
            let by_env = candidates()
                .into_iter()
                .into_group_map_by(|(id, _)| &id.env.name);
            Arc::new(by_env.values().map(|env| SortedEnv::of(env)).collect())
        });
        let mut positions = Vec::new();
        for (sorted, key) in envs
            .iter()
            .flat_map(|env| env.0.iter().zip(sort_keys(name)))
        {
            let taken = if sorted.len() <= 4 * EACH_SIDE {
                sorted.len()
            } else {
                EACH_SIDE
            };
            let middle = sorted.partition_point(|(other, _)| *other < key);
            let near = sorted[middle.saturating_sub(taken)..]
                .iter()
                .take(2 * taken);
            positions.extend(near.map(|(_, position)| *position));
        }
        positions.into_iter().sorted().dedup()
    }
}
