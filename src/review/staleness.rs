//! Whether the base has changed what an onboarding in review should hold.

use itertools::Itertools;

use super::History;
use crate::error::Result;
use crate::git::{self, Oid};
use crate::plan::Plan;

/// Why merging the branch at `tip` would not give what `add` gives today. `was` is the plan for the commits
/// that the branch was made from, and `is` that for today's.
pub fn cause(history: &History<'_>, tip: Oid, was: &Plan, is: &Result<Plan>) -> Option<String> {
    let (repo, base) = (history.repo, history.base.commit);
    let Ok(is) = is else {
        return Some("its answers no longer fit".to_owned());
    };
    let fork = git::merge_base(repo, tip, base)?;
    let planned = |plan: &Plan, path: &str| {
        let mut changes = plan.changes.iter();
        changes
            .find(|change| change.path.as_str() == path)
            .map(|change| change.file.clone())
    };
    let paths = was
        .changes
        .iter()
        .chain(&is.changes)
        .map(|change| change.path.as_str());
    paths.unique().find_map(|path| {
        let (old, new) = (planned(was, path), planned(is, path));
        let is_shared = old.is_some() && new.is_some() && git::entry_at(repo, base, path).is_some();
        // A shared file differs whenever the base has edited it, and git merges most such edits.
        let has_moved = git::entry_at(repo, fork, path) != git::entry_at(repo, base, path);
        match is_shared {
            true if has_moved && git::conflict(repo, path, fork, base, tip).unwrap_or(true) => {
                Some(format!("{path} is in conflict"))
            }
            false if old != new => Some(format!("{path} would differ today")),
            _ => None,
        }
    })
}
