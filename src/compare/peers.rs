//! Which cluster is closest to a new one.

use crate::error::{Error, Result};
use crate::fleet::{Fleet, Member};
use crate::layout::{ClusterId, Kind};
use crate::text;

pub fn parts(name: &str) -> Vec<&str> {
    name.split(['-', '.']).collect()
}

fn env_distance(one: &ClusterId, other: &ClusterId) -> usize {
    usize::from(one.env != other.env) + usize::from(one.env.branch != other.env.branch)
}

/// In how many parts, and then in how many letters, two names differ.
fn name_distance(one: &ClusterId, other: &ClusterId) -> (usize, usize) {
    let by_parts = strsim::generic_levenshtein(&parts(&one.name), &parts(&other.name));
    (by_parts, strsim::levenshtein(&one.name, &other.name))
}

fn others<'a>(fleet: &'a Fleet, id: &ClusterId, kind: Kind) -> Vec<Member<'a>> {
    fleet.members().filter(|member| member.id().kind == kind && member.id() != id).collect()
}

/// The clusters of `kind`: those of the same env first, then those on the same branch, each by name.
pub fn closest<'a>(fleet: &'a Fleet, id: &ClusterId, kind: Kind) -> Vec<Member<'a>> {
    let mut members = others(fleet, id, kind);
    members.sort_by_cached_key(|member| (env_distance(id, member.id()), name_distance(id, member.id())));
    members
}

/// The clusters to learn from. The env counts no more than one part of the name, so that they differ in every way.
pub fn witnesses<'a>(sibling: Member<'a>, id: &ClusterId) -> Vec<Member<'a>> {
    const READ: usize = 20;
    let mut members = others(sibling.fleet, id, sibling.id().kind);
    members.retain(|member| member.id() != sibling.id());
    members.sort_by_cached_key(|member| {
        let (by_parts, by_letters) = name_distance(id, member.id());
        (by_parts + env_distance(id, member.id()).min(1), by_letters)
    });
    members.truncate(READ - 1);
    members
}

/// The cluster that `--like NAME` or `--like ENV/NAME` means.
pub fn named<'a>(fleet: &'a Fleet, typed: &str, id: &ClusterId) -> Result<Member<'a>> {
    let (env, name) = match typed.split_once('/') {
        Some((env, name)) => (Some(fleet.convention().env(env)?), name),
        None => (None, typed),
    };
    let is_meant = |member: &Member<'_>| {
        member.id().name == name
            && member.id() != id
            && env.as_ref().is_none_or(|env| *env == member.id().env)
    };
    let found = fleet
        .members()
        .filter(is_meant)
        .min_by_key(|member| (member.id().kind != id.kind, env_distance(id, member.id())));
    found.ok_or_else(|| {
        let unread: Vec<_> = fleet
            .convention()
            .branches()
            .into_iter()
            .filter(|branch| fleet.branch(branch).is_none())
            .collect();
        Error::usage("unknown-sibling", format!("--like {typed}: there is no such cluster"))
            .hints(text::did_you_mean(
                name,
                fleet.members().map(|member| &member.id().name).filter(|other| *other != name),
            ))
            .hints((!unread.is_empty()).then(|| {
                format!("this clone lacks {}; --fetch brings every env branch", text::list(&unread))
            }))
            .hint("`incubate list` shows the clusters")
    })
}
