//! Whether a piece of a word follows the cluster's name, going by what the peers have in its place.

use itertools::Itertools;

use super::name_map::Peer;
use super::{NameMap, Word};
use crate::yaml::splice;

#[derive(Default)]
pub struct Votes {
    /// The peers that have a value of their own there.
    pub follows: usize,
    /// The peers that have the sibling's.
    pub stays: usize,
    /// The peers that have a third thing there, as `letsencrypt-staging` beside `letsencrypt-prod`.
    pub differs: usize,
    /// Whether a cluster of the new one's env is among those that have the sibling's.
    pub stays_in_new_env: bool,
    /// What a cluster of the new one's env writes for the env here.
    pub env_spelling: Option<String>,
}

/// The votes on each slot of `word`. `has` tells whether a peer, given by its index, has a form
/// of the word.
pub fn vote(map: &NameMap<'_>, word: &Word<'_>, has: impl Fn(usize, &str) -> bool) -> Vec<Votes> {
    const MOST_FORMS: usize = 200;
    let mut all: Vec<Votes> = word.slots.iter().map(|_| Votes::default()).collect();
    for (index, Peer { name, .. }) in map.peers.iter().enumerate() {
        let is_in_new_env = name.id.env == map.target.id.env;
        let own = word
            .slots
            .iter()
            .map(|slot| name.values(slot.part))
            .collect_vec();
        // Each slot may have one of the peer's values, or the sibling's.
        let options = word.slots.iter().zip(&own).map(|(slot, own)| {
            let values = own
                .iter()
                .map(String::as_str)
                .chain([word.written(slot)])
                .unique();
            values
                .map(|value| (slot.span.clone(), value.to_owned()))
                .collect_vec()
        });
        let forms = options.multi_cartesian_product().take(MOST_FORMS);
        for form in forms.filter(|form| has(index, &splice::plain(word.text, form))) {
            for (slot, (_, value), own, votes) in
                itertools::izip!(&word.slots, form, &own, &mut all)
            {
                let written = word.written(slot);
                if own.is_empty() || own.iter().any(|own| own == written) {
                    continue;
                }
                if value == written {
                    votes.stays += 1;
                    votes.stays_in_new_env |= is_in_new_env;
                } else {
                    votes.follows += 1;
                }
                if is_in_new_env && name.id.env.spellings().any(|spelling| spelling == value) {
                    votes.env_spelling.get_or_insert(value);
                }
            }
        }
    }
    all
}
