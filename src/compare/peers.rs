//! Which cluster is closest to a new one.

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::fleet::{Cluster, Fleet};
use crate::layout::{ClusterId, Kind, LayoutSource};
use crate::{path, text};

pub fn parts(name: &str) -> Vec<&str> {
    name.split(['-', '.', '_']).collect()
}

fn env_distance(one: &ClusterId, other: &ClusterId) -> usize {
    usize::from(one.env != other.env) + usize::from(one.env.branch != other.env.branch)
}

/// In how many parts, and then in how many letters, two names differ.
fn name_distance(one: &ClusterId, other: &ClusterId) -> (usize, usize) {
    // On macOS, a dependency's traits keep the compiler from inferring these types.
    let by_parts =
        strsim::generic_levenshtein::<Vec<_>, Vec<_>, _, _>(&parts(&one.name), &parts(&other.name));
    (by_parts, strsim::levenshtein(&one.name, &other.name))
}

/// The clusters of `kind`: those of the same env first, then those on the same branch, each by
/// name.
pub fn closest<'a>(fleet: &'a Fleet, id: &ClusterId, kind: Kind) -> Vec<Cluster<'a>> {
    by_closeness(
        fleet
            .clusters()
            .filter(|cluster| cluster.id().kind == kind && cluster.id() != id)
            .collect(),
        id,
    )
}

/// Like `closest`, for those that run `app`.
pub fn lenders<'a>(fleet: &'a Fleet, id: &ClusterId, app: &str) -> Vec<Cluster<'a>> {
    by_closeness(fleet.neighbours(id, id.kind, Some(app)), id)
}

fn by_closeness<'a>(mut clusters: Vec<Cluster<'a>>, id: &ClusterId) -> Vec<Cluster<'a>> {
    clusters.sort_by_cached_key(|cluster| {
        (
            env_distance(id, cluster.id()),
            name_distance(id, cluster.id()),
        )
    });
    clusters
}

/// The clusters to learn from. The env counts no more than one part of the name, so that they
/// differ in every way.
pub fn to_compare<'a>(sibling: Cluster<'a>, id: &ClusterId) -> Vec<Cluster<'a>> {
    const READ: usize = 20;
    let mut clusters = sibling.fleet.neighbours(id, sibling.id().kind, None);
    clusters.retain(|cluster| cluster.id() != sibling.id());
    clusters.sort_by_cached_key(|cluster| {
        let (by_parts, by_letters) = name_distance(id, cluster.id());
        (by_parts + env_distance(id, cluster.id()).min(1), by_letters)
    });
    clusters.truncate(READ - 1);
    clusters
}

/// The cluster that `--like` means.
pub fn named<'a>(fleet: &'a Fleet, typed: &str, id: &ClusterId) -> Result<Cluster<'a>> {
    let is_meant = |cluster: &Cluster<'_>| cluster.is_called(typed) && cluster.id() != id;
    if let Some((env, _)) = typed.split_once('/')
        && !fleet.layout().takes_env_from_names()
        && !fleet.clusters().any(|cluster| is_meant(&cluster))
    {
        fleet.layout().envs.get(env)?;
    }
    let closest = fleet
        .clusters()
        .filter(is_meant)
        .min_set_by_key(|cluster| (cluster.id().kind != id.kind, env_distance(id, cluster.id())));
    match closest[..] {
        [] => Err(unknown(fleet, typed)),
        [_, _, ..] if fleet.layout().takes_env_from_names() => {
            let ids = closest.iter().map(|cluster| cluster.id().clone());
            Err(ambiguous("--like", typed, &ids.collect_vec()))
        }
        [first, ..] => Ok(first),
    }
}

/// The error for a name that fits the clusters of several envs.
pub fn ambiguous(flag: &str, typed: &str, ids: &[ClusterId]) -> Error {
    let whole = ids
        .iter()
        .map(|id| format!("{}/{}", id.env.name, id.name))
        .collect_vec();
    let message = format!(
        "{flag} {typed} fits {}: {}",
        text::count(ids.len(), "cluster"),
        text::list(&whole)
    );
    Error::usage("missing-flags", message).hint(format!("say which, as in {flag} {}", whole[0]))
}

/// The error for a `--like` that names no cluster.
pub fn unknown(fleet: &Fleet, typed: &str) -> Error {
    let (layout, name) = (fleet.layout(), path::file_name(typed.trim_end_matches('/')));
    let branches = layout.envs.branches().into_iter();
    let unread = branches
        .filter(|branch| layout.doubt.is_none() && fleet.branch(branch).is_none())
        .collect_vec();
    let others = fleet
        .clusters()
        .map(|cluster| &cluster.id().name)
        .filter(|other| *other != name);
    let is_guessed = layout.source == LayoutSource::Inferred || layout.is_unknown();
    Error::usage(
        "unknown-sibling",
        format!("--like {typed}: there is no such cluster"),
    )
    .hints(text::did_you_mean(name, others))
    .hints((!unread.is_empty()).then(|| {
        format!(
            "this clone lacks {}; --fetch brings every env branch",
            text::list(&unread)
        )
    }))
    .hints(is_guessed.then(|| "if it is one, or a skeleton beside them, give its path".to_owned()))
    .hint("`incubate list` shows the clusters")
}
