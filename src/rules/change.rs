//! Runs the rules that compare a branch before and after a change.

use itertools::Itertools;

use super::deployed::Subgraph;
use super::rule::Scope;
use super::run::{on_branch, scopes};
use crate::error::Result;
use crate::finding::Finding;
use crate::fleet::Cluster;
use crate::impact::{Affected, Impact};
use crate::parallel;

/// What the change takes away or moves.
pub fn check_change(impact: &Impact<'_>, affected: &Affected) -> Result<Vec<Finding>> {
    let (before, after) = (&impact.before, &impact.after);
    let clusters = before.fleet.clusters_of(before.branch).collect_vec();
    let found: Vec<_> = parallel::try_map(&clusters, |was| of_cluster(impact, affected, *was))?;
    let mut found = found.concat();
    let graphs = [
        before.shared(impact.build_for_applications())?,
        after.shared(impact.build_for_applications())?,
    ];
    let was = Subgraph::shared(before.fleet, before.branch, &graphs[0]);
    let is = Subgraph::shared(after.fleet, after.branch, &graphs[1]);
    for scope in scopes() {
        if let Scope::GraphChange(check) = scope {
            check(was, is, &mut found);
        }
    }
    Ok(on_branch(after.branch, found))
}

fn of_cluster(
    impact: &Impact<'_>,
    affected: &Affected,
    cluster: Cluster<'_>,
) -> Result<Vec<Finding>> {
    let (id, mut found) = (cluster.id(), Vec::new());
    let Some(build) = affected
        .build_for(id)
        .map(|build| build.min(impact.build_for_applications()))
    else {
        return Ok(found);
    };
    let (was, is) = (
        impact.before.below_parent(id, build)?,
        impact.after.below_parent(id, build)?,
    );
    for scope in scopes() {
        match (scope, &was, &is) {
            (Scope::Change(check), Some(was), _) => check(was, is.as_deref(), &mut found),
            (Scope::GraphChange(check), Some(was), Some(is)) => {
                check(Subgraph::of(was), Subgraph::of(is), &mut found)
            }
            (Scope::Gone(check), None, _) if impact.after.cluster(id).is_none() => {
                found.push(check(cluster))
            }
            _ => {}
        }
    }
    Ok(found)
}
