//! What a cluster that borrows an app already has in place of one of the lender's values.

use itertools::Itertools;

use super::FleetCache;
use crate::compare;
use crate::finding::{Answer, Finding};
use crate::fleet::Cluster;
use crate::layout::ClusterId;
use crate::text;

/// The value that the cluster `id` has wherever one of the `lenders` has the token of `item`, such as its
/// account, with one file that shows it. It is `None` unless all such places agree.
pub fn known_value(
    cache: &FleetCache<'_>,
    id: &ClusterId,
    lenders: &[ClusterId],
    item: &Finding,
) -> Option<(String, String)> {
    let (own, Answer::Replace(token)) =
        (cache.fleet.cluster(id)?, &item.suggestion.as_ref()?.answer)
    else {
        return None;
    };
    // A short word may stand in the lender's other files for something else.
    if item.is_claim() || !token.contains(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let lenders = lenders
        .iter()
        .filter_map(|lender| cache.fleet.cluster(lender));
    let found = lenders.flat_map(|lender| {
        let files = lender
            .own_paths()
            .into_iter()
            .chain(lender.paths.values.clone());
        files.flat_map(move |file| in_place_of(cache, [lender, own], &file, token))
    });
    found
        .unique_by(|(value, _)| value.clone())
        .exactly_one()
        .ok()
}

fn in_place_of(
    cache: &FleetCache<'_>,
    [lender, own]: [Cluster<'_>; 2],
    file: &str,
    token: &str,
) -> Vec<(String, String)> {
    let counterpart = compare::counterpart(file, lender, own);
    let theirs = cache
        .peer_files
        .get(lender, file)
        .filter(|theirs| theirs.text.contains(token));
    let Some((theirs, ours)) =
        theirs.and_then(|theirs| Some((theirs, cache.peer_files.get(own, &counterpart)?)))
    else {
        return Vec::new();
    };
    let renamed = |text: &str| text.replace(&lender.id().name, &own.id().name);
    let values = theirs.leaves().iter().filter_map(|(address, leaves)| {
        let ([leaf], [our_leaf]) = (&leaves[..], ours.leaves_at(address)) else {
            return None;
        };
        let span = text::find_whole(leaf.value(), token).exactly_one().ok()?;
        let (before, after) = (
            renamed(&leaf.value()[..span.start]),
            renamed(&leaf.value()[span.end..]),
        );
        let value = our_leaf
            .value()
            .strip_prefix(&before)?
            .strip_suffix(&after)?;
        (!value.is_empty() && !value.contains(crate::names::MARKER))
            .then(|| (value.to_owned(), counterpart.clone()))
    });
    values.collect()
}
