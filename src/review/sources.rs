//! The trailer by which a copy records the commit that its sibling was read from. The branch's fork cannot
//! tell that: the sibling may be on another env's branch, and someone may have merged the base in since.

use crate::git::{self, Base, Oid, Recorded, Repo};
use crate::plan::Plan;

const TRAILER: &str = "Incubate-Source";

/// One line for each of `bases` that has a sibling of `plan`.
pub fn trailers(plan: &Plan, bases: &[Base]) -> Vec<String> {
    let has_sibling = |base: &&Base| plan.siblings.iter().any(|id| id.env.branch == base.branch);
    let line = |base: &Base| format!("{TRAILER}: {} {}", base.branch, base.commit);
    bases.iter().filter(has_sibling).map(line).collect()
}

/// `base` as `commit` has read it. It stays as it is if that is not recorded, or this clone lacks it.
pub fn as_read_by(repo: &Repo, commit: &Recorded, base: Base) -> Base {
    let start = format!("{TRAILER}: {} ", base.branch);
    let recorded = commit
        .message
        .lines()
        .find_map(|line| Oid::from_str(line.trim().strip_prefix(&start)?).ok());
    let known = recorded.filter(|source| git::merge_base(repo, *source, base.commit).is_some());
    Base {
        commit: known.unwrap_or(base.commit),
        ..base
    }
}
