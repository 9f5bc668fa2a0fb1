//! The clusters of one branch where the user has named none, and how sure that is.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::holes;
use super::lists::{self, Column, Holds};
use super::members::{MemberFinder, names_of};
use super::readings::Reading;
use super::shares::is_half;
use super::tree::{Member, Tree};
use super::witnesses::{self, PLAUSIBLE};
use crate::{path, text};

/// From this score on, a reading that has no rival is certain.
const CONVINCING: f64 = 5.0;
/// A reading of other names is a rival if its score is this close to the best one's.
const CLOSE: f64 = 1.0;
const MOST_RIVALS: usize = 3;

#[derive(Default)]
pub struct Clusters {
    pub members: Vec<Member>,
    /// The lists with further clusters, which have no path of their own.
    pub lists: Vec<Column>,
    /// Whether the witnesses make a good case for them.
    pub is_convincing: bool,
    /// The other readings that they speak for.
    pub rivals: Vec<Rival>,
}

pub struct Rival {
    pub names: BTreeSet<String>,
    /// A path or a name of one of them.
    pub example: String,
}

impl Clusters {
    pub fn find(tree: &Tree<'_>) -> Self {
        let holes = holes::all(tree);
        let readings = witnesses::rated(tree, &holes);
        for reading in readings.iter().take(5) {
            let (pattern, reasons) = (reading.pattern(), reading.reasons.join("; "));
            log::debug!("{pattern} scores {:.1}: {reasons}", reading.score);
        }
        let columns = || tree.evidence.columns.iter();
        let telling = || columns().filter(|column| column.holds != Holds::Other);
        let Some(best) = readings.first().filter(|best| best.score >= PLAUSIBLE) else {
            return Self::of_lists(lists::beyond(telling(), &BTreeSet::new()));
        };
        let finder = MemberFinder {
            tree,
            holes: &holes,
            readings: &readings,
        };
        let members = finder.from(best, best.members().cloned().collect());
        let names = names_of(&members);
        let rivals = readings[1..]
            .iter()
            .take_while(|other| other.score >= PLAUSIBLE)
            .filter(|other| {
                other.shared_with(&names) == 0
                    && is_rival(tree, other, best)
                    && !is_splinter(other, &members)
            })
            .unique_by(|other| &other.names)
            .filter_map(|other| {
                Some(Rival {
                    names: other.names.iter().map(|name| (*name).to_owned()).collect(),
                    example: other.members().next()?.path.clone(),
                })
            });
        let by_paths = Self {
            lists: lists::beyond(telling(), &names),
            is_convincing: best.score >= CONVINCING,
            rivals: rivals.take(MOST_RIVALS).collect(),
            members,
        };
        let of_clusters = columns().filter(|column| column.holds == Holds::Clusters);
        by_paths.against(Self::of_lists(lists::beyond(of_clusters, &BTreeSet::new())))
    }

    fn of_lists(lists: Vec<Column>) -> Self {
        Self {
            is_convincing: !lists.is_empty(),
            lists,
            ..Self::default()
        }
    }

    /// Where the lists deploy to other names than the paths have, either may be meant. If there are more
    /// of them, the paths are envs that several clusters share.
    fn against(self, listed: Self) -> Self {
        let (ours, theirs) = (self.names(), listed.names());
        if theirs.len() < 2 || !ours.is_disjoint(&theirs) {
            return self;
        }
        let (mut taken, other) = if theirs.len() > ours.len() {
            (listed, self)
        } else {
            (self, listed)
        };
        taken.rivals.extend(other.example().map(|example| Rival {
            names: other.names().into_iter().map(str::to_owned).collect(),
            example,
        }));
        taken
    }

    pub fn names(&self) -> BTreeSet<&str> {
        let listed = self.lists.iter().flat_map(|column| &column.names);
        listed
            .map(String::as_str)
            .chain(names_of(&self.members))
            .collect()
    }

    /// A path or a name of one of them.
    pub fn example(&self) -> Option<String> {
        let listed = || self.lists.first()?.names.first();
        self.members
            .first()
            .map(|first| &first.path)
            .or_else(listed)
            .cloned()
    }

    pub fn is_certain(&self) -> bool {
        self.is_convincing && self.rivals.is_empty()
    }
}

/// Whether `other` scores about as well as `best`, or is convincing and has the manifests on its side.
fn is_rival(tree: &Tree<'_>, other: &Reading<'_>, best: &Reading<'_>) -> bool {
    let is_favoured = |witness: fn(&Tree<'_>, &Reading<'_>) -> f64| {
        witness(tree, other) > 0.5 && witness(tree, best) == 0.0
    };
    (best.score - other.score < CLOSE)
        || (other.score >= CONVINCING
            && (is_favoured(witnesses::deployed_to)
                || is_favoured(witnesses::holding_applications)))
}

/// Whether `other` only cuts a few of the clusters' own names short, as `{cluster}` in `shop-{cluster}`
/// does with `shop-dev` and `shop-prod` among many.
fn is_splinter(other: &Reading<'_>, members: &[Member]) -> bool {
    let names = names_of(members);
    let has_part = |name: &&&str| {
        other
            .names
            .iter()
            .any(|part| text::contains_whole(name, part))
    };
    let is_of_a_cluster = |place: &Member| {
        names
            .iter()
            .any(|name| path::file_name(&place.path).contains(name))
    };
    other.members().all(is_of_a_cluster)
        && !is_half(names.iter().filter(has_part).count(), names.len())
}
