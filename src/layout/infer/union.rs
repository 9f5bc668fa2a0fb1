//! One app's overlays, or a hub's list, seldom have every cluster, so several candidates are
//! joined.

use std::collections::HashSet;

use itertools::Itertools;

use super::candidates::{Candidate, Member};
use super::evidence::Evidence;
use crate::layout::is_ordinary_word;
use crate::layout::words::WORDS;
use crate::path;

/// The members of `best`, and those that it lacks of the candidates that are like it.
pub fn widened(best: &Candidate, candidates: &[Candidate], evidence: &Evidence) -> Vec<Member> {
    let mut members = best.members.clone();
    // Each env may have a cluster of the same name.
    let of_other_envs = candidates
        .iter()
        .filter(|other| is_of_another_env(best, other));
    members.extend(of_other_envs.flat_map(|other| other.members.clone()));
    let likely = candidates
        .iter()
        .filter(|other| other.word() > 0.0)
        .collect_vec();
    loop {
        let more = further(&members, best, &likely, evidence);

        if more.is_empty() {
            break;
        }
        members.extend(more);
    }
    drop_layers_and_copies(&mut members, candidates, evidence);
    // Where generators pick the folders out by name, any other is not deployed.
    let is_picked = |member: &Member| evidence.picked.contains(&member.name);
    if 2 * members.iter().filter(|member| is_picked(member)).count() > members.len() {
        members.retain(is_picked);
    }
    members
}

/// The members of the `likely` candidates that are not yet among `members`, and that something bears out.
fn further(
    members: &[Member],
    best: &Candidate,
    likely: &[&Candidate],
    evidence: &Evidence,
) -> Vec<Member> {
    let known: HashSet<_> = members.iter().map(|member| member.name.clone()).collect();
    let shared = |other: &Candidate| {
        other
            .members
            .iter()
            .filter(|member| known.contains(&member.name))
            .count()
    };
    let overlaps = |other: &Candidate| {
        shared(other) > 0 && 2 * shared(other) >= other.members.len().min(known.len())
    };
    let alike = likely
        .iter()
        .copied()
        .filter(|other| overlaps(other) || is_of_another_app(best, other))
        .collect_vec();
    let support = alike.iter().flat_map(|other| other.names()).counts();
    let is_borne_out = |other: &Candidate, member: &Member| {
        let is_mostly_known = 2 * shared(other) >= other.members.len();
        let is_folder_of_clusters =
            other.word() >= best.word().max(3.0) && other.affixes == best.affixes;
        // A hub's list may have well under half of the clusters.
        let has_all = known.len() > 2
            && shared(other) == known.len()
            && 3 * known.len() >= other.members.len()
            && !is_ordinary_word(&member.name);
        let recurs = support[&*member.name] > 1
            && best.word() < 3.0
            && (is_mostly_known || is_of_another_app(best, other));
        evidence.clusters.contains(&member.name)
            || recurs
            || has_all
            || (is_mostly_known && is_folder_of_clusters)
    };
    let more = alike.iter().flat_map(|other| {
        other
            .members
            .iter()
            .filter(|member| !known.contains(&member.name) && is_borne_out(other, member))
    });
    more.unique_by(|member| &member.name).cloned().collect_vec()
}

/// Takes out a copy such as `prod-old`, and an env's layer such as `prod` beside `prod/eu-1`.
fn drop_layers_and_copies(
    members: &mut Vec<Member>,
    candidates: &[Candidate],
    evidence: &Evidence,
) {
    let names: HashSet<_> = members.iter().map(|member| member.name.clone()).collect();
    let holds_clusters = |name: &str| {
        candidates.iter().any(|other| {
            path::file_name(&other.folder) == name
                && other.affixes.1.is_empty()
                && other
                    .members
                    .iter()
                    .filter(|member| names.contains(&member.name))
                    .count()
                    > 1
        })
    };
    let is_copy = |name: &str| {
        name.rsplit_once(['-', '_', '.'])
            .is_some_and(|(original, suffix)| names.contains(original) && WORDS.copies.has(suffix))
    };
    members.retain(|Member { name, .. }| {
        evidence.clusters.contains(name)
            || !(is_copy(name) || (WORDS.stages.has(name) && holds_clusters(name)))
    });
}

/// Whether the two are like `clusters/prod` and `clusters/staging`.
fn is_of_another_env(one: &Candidate, other: &Candidate) -> bool {
    let above = path::folder(&one.folder);
    let is_env = |candidate: &Candidate| WORDS.stages.has(path::file_name(&candidate.folder));
    [&WORDS.clusters, &WORDS.envs]
        .iter()
        .any(|list| list.has(path::file_name(above)))
        && above == path::folder(&other.folder)
        && one.folder != other.folder
        && one.affixes == other.affixes
        && is_env(one)
        && is_env(other)
}

/// Whether the two differ in one folder only, as the overlays of two apps do.
fn is_of_another_app(one: &Candidate, other: &Candidate) -> bool {
    let (ours, theirs) = (
        one.folder.split('/').collect_vec(),
        other.folder.split('/').collect_vec(),
    );
    one.word() < 3.0
        && one.word() == other.word()
        && one.affixes == other.affixes
        && ours.len() == theirs.len()
        && ours.iter().zip(&theirs).filter(|(a, b)| a != b).count() == 1
}
