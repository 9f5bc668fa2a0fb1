//! Lines two sets of values up by their addresses, and gives those that differ.

use indexmap::IndexMap;
use itertools::{EitherOrBoth, Itertools};

use super::normalizer::{Normalized, NormalizedSet};

pub struct Addressed<T> {
    /// The items of one list of scalars share it.
    pub address: String,
    pub value: Normalized,
    pub item: T,
}

/// Whether two lists with the same items in another order differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Matters,
    IsFree,
}

pub fn differing<T>(
    left: Vec<Addressed<T>>,
    right: Vec<Addressed<T>>,
    order: Order,
) -> Vec<EitherOrBoth<T>> {
    let mut by_address: IndexMap<String, [Vec<Addressed<T>>; 2]> = IndexMap::new();
    for (side, values) in [left, right].into_iter().enumerate() {
        for value in values {
            by_address.entry(value.address.clone()).or_default()[side].push(value);
        }
    }
    by_address
        .into_values()
        .flat_map(|sides| at_one_address(sides, order))
        .collect()
}

/// An item that is added to a list is one difference, however many others it moves.
fn at_one_address<T>(
    [mut left, mut right]: [Vec<Addressed<T>>; 2],
    order: Order,
) -> Vec<EitherOrBoth<T>> {
    let set_of = |values: &[Addressed<T>]| {
        let mut set = NormalizedSet::default();
        for value in values {
            set.insert(value.value.clone());
        }
        set
    };
    let (in_left, in_right) = (set_of(&left), set_of(&right));
    let [common_left, common_right] =
        [(&left, &in_right), (&right, &in_left)].map(|(values, other)| {
            values
                .iter()
                .map(|value| &value.value)
                .filter(|value| other.contains(value))
                .collect_vec()
        });
    let keeps_order = common_left.len() == common_right.len()
        && common_left
            .iter()
            .zip(&common_right)
            .all(|(one, other)| one.is_like(other));
    if keeps_order || order == Order::IsFree {
        left.retain(|value| !in_right.contains(&value.value));
        right.retain(|value| !in_left.contains(&value.value));
    }
    let pairs = left.into_iter().zip_longest(right);
    pairs
        .filter(|pair| !matches!(pair, EitherOrBoth::Both(one, other) if one.value.is_like(&other.value)))
        .map(|pair| pair.map_any(|one| one.item, |other| other.item))
        .collect()
}
