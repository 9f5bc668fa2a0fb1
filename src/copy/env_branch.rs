//! A copy into another env follows that env's branch, under whatever key the fleet has it.

use std::collections::HashSet;

use itertools::Itertools;

use super::renaming::{Doubt, Renaming};
use crate::app_list::may_be_revision_key;
use crate::compare::leaves::{self, Leaf};
use crate::compare::{self, MappedPath, NameMap, Normalizer};
use crate::layout::ClusterId;
use crate::rules::copied;
use crate::text;
use crate::yaml::splice;

/// Rewrites each value that holds the sibling's branch, if most clusters that can tell have their own
/// env's branch in its place. `address` is where `text` stands in its file, if it is not all of it.
pub fn rename(
    name_map: &NameMap<'_>,
    mapped_path: &MappedPath,
    address: &str,
    text: &str,
    renaming: &mut Renaming,
) {
    let sibling = name_map.sibling.id();
    let (old, new) = (&sibling.env.branch, &name_map.target.id.env.branch);
    if old == new || !text::contains_whole(text, old) {
        return;
    }
    let all = leaves::opened(text, address).unwrap_or_default();
    let is_url = |leaf: &&Leaf| leaf.value().contains("://") || leaf.value().starts_with("git@");
    let with_url: HashSet<_> = all.iter().filter(is_url).map(holder_of).collect();
    // `git_sources` decides on the keys that are known to hold a revision.
    let may_be_revision = |leaf: &Leaf| {
        leaf.value() == old
            && !may_be_revision_key(leaf.label())
            && with_url.contains(holder_of(leaf))
    };
    let with_branch = all
        .iter()
        .filter(|leaf| !leaf.holds_secret() && text::contains_whole(leaf.value(), old));
    for leaf in with_branch {
        match follows_env(name_map, mapped_path, leaf) {
            Some(true) => {
                let span = leaf.span();
                let places = text::find_whole(&text[span.clone()], old);
                renaming.edits.extend(
                    places.map(|at| (span.start + at.start..span.start + at.end, new.clone())),
                );
            }
            None if may_be_revision(leaf) => renaming.doubts.push(doubt(name_map, old)),
            _ => {}
        }
    }
}

/// The key of the map that `leaf` is in.
fn holder_of(leaf: &Leaf) -> &str {
    leaf.key().rsplit_once('.').map_or("", |(above, _)| above)
}

/// The item of the review list for a `revision` that was left as the sibling has it.
pub fn doubt(name_map: &NameMap<'_>, revision: &str) -> Doubt {
    Doubt {
        token: revision.to_owned(),
        rule: &copied::ENV,
        why: format!(
            "is the revision that {} follows",
            name_map.sibling.id().name
        ),
        suggestion: Some(name_map.target.id.env.branch.clone()),
    }
}

/// `None` if no cluster on another branch than the sibling's has a value in the place of `leaf`.
/// Where clusters on the new one's branch have one, only those count.
fn follows_env(name_map: &NameMap<'_>, mapped_path: &MappedPath, leaf: &Leaf) -> Option<bool> {
    let (sibling, normalizer) = (name_map.sibling.id(), Normalizer::of(name_map.sibling.id()));
    let (old, address) = (
        &sibling.env.branch,
        normalizer.without_name(&leaf.position.address),
    );
    let on_branch_of = |id: &ClusterId| {
        let places = text::find_whole(leaf.value(), old).map(|span| (span, id.env.branch.clone()));
        normalizer.without_name(&splice::plain(leaf.value(), &places.collect_vec()))
    };
    let vote = |(index, id): (usize, &ClusterId)| {
        let file = compare::peer_file(name_map, mapped_path, index)?;
        let (theirs, wanted) = (file.leaves_at(&address), on_branch_of(id));
        let follows = theirs
            .iter()
            .any(|other| file.normalizer.without_name(other.value()) == wanted);
        (!theirs.is_empty()).then_some((id.env.branch == name_map.target.id.env.branch, follows))
    };
    let peers = name_map.peers.iter().map(|peer| &peer.name.id).enumerate();
    let votes = peers
        .filter(|(_, id)| id.env.branch != *old)
        .filter_map(vote);
    let nearest = votes.max_set_by_key(|(is_on_new_branch, _)| *is_on_new_branch);
    let following = nearest.iter().filter(|(_, follows)| *follows).count();
    (!nearest.is_empty()).then_some(2 * following > nearest.len())
}
