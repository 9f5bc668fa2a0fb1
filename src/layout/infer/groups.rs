//! A folder below `clusters/` may be a cluster with its apps, or a group with its clusters, as in
//! `clusters/prod/eu-1`.

use super::shares::is_most;
use super::tree::{Member, Tree, looks_like_cluster};
use crate::layout::words::WORDS;
use crate::path;

/// Groups may hold groups, as an env holds regions.
const MOST_LEVELS: usize = 2;

/// `members`, with the clusters of each group in its place.
pub fn opened(tree: &Tree<'_>, members: Vec<Member>) -> Vec<Member> {
    opened_to(tree, members, MOST_LEVELS)
}

fn opened_to(tree: &Tree<'_>, members: Vec<Member>, levels: usize) -> Vec<Member> {
    let open = |member: Member| {
        let inner = (levels > 0).then(|| clusters_in(tree, &member, levels));
        inner.flatten().unwrap_or_else(|| vec![member])
    };
    members.into_iter().flat_map(open).collect()
}

/// The clusters in `group`, if it is one. A group has no files of its own.
fn clusters_in(tree: &Tree<'_>, group: &Member, levels: usize) -> Option<Vec<Member>> {
    let (listing, evidence) = (&tree.listings[&*group.path], tree.evidence);
    let all = listing.folders.iter().map(|name| Member {
        group: Some(group.name.clone()),
        ..Member::new(name, path::join(&group.path, name))
    });
    let (inner, mut words): (Vec<_>, Vec<_>) =
        all.partition(|member| tree.may_be_cluster(&member.name));
    let inner = opened_to(tree, inner, levels - 1);
    let is_declared =
        |member: &&Member| tree.is_declared(&member.name) && member.name != group.name;
    let seems_cluster = |member: &&Member| {
        listing.files.is_empty()
            && !evidence.apps.contains(&member.name)
            && ((looks_like_cluster(&member.name)) || (evidence.has_root_application(&member.path)))
    };
    let clusters = inner
        .iter()
        .filter(|member| is_declared(member) || seems_cluster(member));
    // Beside clusters that are declared, a word such as `infra` is one too.
    let are_declared = inner.iter().all(|member| is_declared(&member));
    words.retain(|word| {
        are_declared && WORDS.apps.has(&word.name) && evidence.holds_applications(&word.path)
    });
    is_most(clusters.count(), inner.len()).then(|| [inner, words].concat())
}
