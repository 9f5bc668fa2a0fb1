//! How likely it is that the names of a reading are the clusters. Each witness gives a share, from 0 to 1,
//! of its weight. `tests.rs` has a fleet for each that is misread without it.

use std::collections::BTreeSet;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::holes::{Hole, Word};
use super::likeness;
use super::readings::{self, Reading};
use super::shares::is_half;
use super::tree::{Tree, looks_like_cluster};
use crate::layout::words::WORDS;

/// The least score at which a reading is taken for clusters.
pub const PLAUSIBLE: f64 = 3.0;

struct Witness {
    says: &'static str,
    weight: f64,
    share: fn(&Court<'_, '_>, &Reading<'_>) -> f64,
}

const SEVERAL: &str = "there are several";

const WITNESSES: [Witness; 11] = [
    Witness {
        says: "Applications deploy to these names",
        weight: 4.0,
        share: |court, reading| deployed_to(court.tree, reading),
    },
    Witness {
        says: "each holds Applications",
        weight: 3.0,
        share: |court, reading| holding_applications(court.tree, reading),
    },
    Witness {
        says: "these are names of apps",
        weight: -4.0,
        share: |court, reading| reading.share(|name| is_app(court.tree, name)),
    },
    Witness {
        says: "the folder is named for clusters",
        weight: 4.0,
        share: |_, reading| f64::from(reading.word() == Word::Clusters),
    },
    Witness {
        says: "the folder is named for envs",
        weight: 3.0,
        share: |_, reading| f64::from(reading.word() == Word::Envs),
    },
    Witness {
        says: "they are overlays or values files",
        weight: 2.0,
        share: |_, reading| f64::from(reading.word() == Word::Variants),
    },
    Witness {
        says: "these are envs, beside a folder of clusters",
        weight: -3.0,
        share: |court, reading| court.envs_beside_clusters(reading),
    },
    Witness {
        says: "they are single files",
        weight: -2.0,
        share: |_, reading| f64::from(reading.is_of_files()),
    },
    Witness {
        says: "the names recur elsewhere",
        weight: 1.0,
        share: |court, reading| reading.share(|name| court.support.get(name) > Some(&1)),
    },
    Witness {
        says: "the names look like clusters'",
        weight: 1.0,
        share: |_, reading| reading.share(looks_like_cluster),
    },
    Witness {
        says: SEVERAL,
        weight: 1.5,
        share: |_, reading| (reading.names.len() as f64).log(8.0).min(1.0),
    },
];

/// It reads files, so it is heard only on the readings that the others have put first. Apps from one
/// boilerplate are alike too, so it only seconds another witness.
const LIKENESS: Witness = Witness {
    says: "their files are alike",
    weight: 2.0,
    share: |court, reading| {
        let has_other = reading.reasons.iter().any(|reason| *reason != SEVERAL);
        if has_other {
            alike(court.tree, reading)
        } else {
            0.0
        }
    },
};
const MOST_COMPARED_READINGS: usize = 20;
const MOST_COMPARED_NAMES: usize = 8;

/// What the readings say of one another.
struct Court<'a, 'h> {
    tree: &'a Tree<'a>,
    /// In how many holes with a word each name stands.
    support: HashMap<&'h str, usize>,
    /// The names in folders that are named for clusters, and hold several.
    named_clusters: BTreeSet<&'h str>,
}

/// The readings of `holes` with their scores, the best first.
pub fn rated<'h>(tree: &Tree<'_>, holes: &'h [Hole]) -> Vec<Reading<'h>> {
    let mut readings = readings::all(tree, holes);
    let is_of_clusters = |reading: &&Reading<'h>| {
        let apps = reading.names.iter().filter(|name| is_app(tree, name));
        reading.word() == Word::Clusters
            && reading.names.len() > 1
            && !is_half(apps.count(), reading.names.len())
    };
    let of_clusters = readings.iter().filter(is_of_clusters);
    let court = Court {
        tree,
        support: readings::support(holes.iter().filter(|hole| hole.word > Word::None)),
        named_clusters: of_clusters
            .flat_map(|reading| &reading.names)
            .copied()
            .collect(),
    };
    court.hear(&WITNESSES, &mut readings);
    let compared = readings.len().min(MOST_COMPARED_READINGS);
    court.hear(&[LIKENESS], &mut readings[..compared]);
    readings
}

impl Court<'_, '_> {
    fn hear(&self, witnesses: &[Witness], readings: &mut [Reading<'_>]) {
        readings.par_iter_mut().for_each(|reading| {
            for witness in witnesses.iter() {
                let share = (witness.share)(self, reading);
                reading.score += witness.weight * share;
                reading
                    .reasons
                    .extend((share >= 0.5).then_some(witness.says));
            }
        });
        readings.sort_by(|one, other| {
            let by_score = other.score.total_cmp(&one.score);
            by_score.then(other.names.len().cmp(&one.names.len()))
        });
    }

    /// `envs/prod` beside `clusters/eu-1` holds what the clusters of that env share.
    fn envs_beside_clusters(&self, reading: &Reading<'_>) -> f64 {
        let clusters = &self.named_clusters;
        if clusters.is_empty() || reading.shared_with(clusters) > 0 {
            return 0.0;
        }
        reading.share(|name| WORDS.stages.has(name) && !self.tree.is_declared(name))
    }
}

/// The share of names that a manifest gives to a cluster, or whose files all go to a destination that gets
/// no other's. The files of an app go to many clusters, or to the same one as those of the other apps.
pub fn deployed_to(tree: &Tree<'_>, reading: &Reading<'_>) -> f64 {
    let one_each = reading.members().unique_by(|member| &member.name);
    let destinations: HashMap<_, _> = one_each
        .filter_map(|member| Some((&*member.name, tree.evidence.destinations_of(&member.path)?)))
        .collect();
    let users = destinations.values().copied().flatten().counts();
    let is_apart = |name: &str| {
        let only = destinations
            .get(name)
            .and_then(|all| all.iter().exactly_one().ok());
        destinations.len() > 1 && only.is_some_and(|only| users[only] == 1)
    };
    reading.share(|name| tree.is_declared(name) || is_apart(name))
}

/// A lone folder of Applications, such as `argo/`, says nothing. Nearly every repository has one.
pub fn holding_applications(tree: &Tree<'_>, reading: &Reading<'_>) -> f64 {
    if reading.names.len() == 1 && reading.word() == Word::None {
        return 0.0;
    }
    reading.share_of_places(|member| tree.evidence.holds_applications(&member.path))
}

/// An env often gives its name to a namespace or an Application, and is no app for that.
pub fn is_app(tree: &Tree<'_>, name: &str) -> bool {
    tree.evidence.apps.contains(name) && !tree.is_declared(name) && !looks_like_cluster(name)
}

/// The share of names whose files are like those of a neighbour in their hole.
fn alike(tree: &Tree<'_>, reading: &Reading<'_>) -> f64 {
    let step = reading.names.len().div_ceil(MOST_COMPARED_NAMES);
    let compared = reading.names.iter().step_by(step);
    let is_alike = |name: &&&str| {
        let holes = reading.holes.iter().map(|hole| &hole.members);
        let places = holes
            .filter(|members| members.len() > 1)
            .filter_map(|members| Some((members, members.iter().position(|m| m.name == **name)?)));
        places.take(2).any(|(members, position)| {
            let neighbours = [1, members.len() - 1].map(|step| (position + step) % members.len());
            let is_like =
                |other: usize| likeness::are_alike(tree, &members[position], &members[other]);
            neighbours.into_iter().any(is_like)
        })
    };
    compared.clone().filter(is_alike).count() as f64 / compared.count() as f64
}
