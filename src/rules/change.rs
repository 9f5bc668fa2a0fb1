//! Runs the rules that compare a branch before and after a change.

use itertools::Itertools;

use super::deployed::Scene;
use super::engine::{on_branch, scopes};
use super::rule::Scope;
use crate::argo::Build;
use crate::error::Result;
use crate::finding::Finding;
use crate::fleet::{AppOfApps, Cluster, Effort, Reach, Version};
use crate::parallel;

/// What the change from `old` to `new` takes away or moves.
pub fn check_change(
    old: Version<'_>,
    new: Version<'_>,
    reach: &Reach,
    build: Build,
) -> Result<Vec<Finding>> {
    let compare = |was: &Cluster<'_>| {
        let mut found = Vec::new();
        let (Some(build), Some(_)) = (reach.build_for(was.id()), &was.paths.values) else {
            return Ok(found);
        };
        let load = |cluster| {
            AppOfApps::with_graph(Cluster::in_passing(cluster), build.min(Build::Applications))
        };
        let is = new
            .fleet
            .clusters_of(new.branch)
            .find(|cluster| cluster.id() == was.id());
        let (was, is) = (load(*was)?, is.map(load).transpose()?);
        for scope in scopes() {
            match (scope, &is) {
                (Scope::Change(check), _) => check(&was, is.as_ref(), &mut found),
                (Scope::GraphChange(check), Some(is)) => {
                    check(Scene::of(&was), Scene::of(is), &mut found)
                }
                _ => {}
            }
        }
        Ok(found)
    };
    let found: Vec<_> =
        parallel::try_map(&old.fleet.clusters_of(old.branch).collect_vec(), compare)?;
    let mut found = found.concat();

    let effort = Effort::from(build.min(Build::Applications)).within(reach.focus.as_ref());
    let [before, after] = [old, new].map(|version| {
        version
            .fleet
            .graph_outside_clusters(version.branch, &effort)
    });
    let (before, after) = (before?, after?);
    let [was, is] =
        [(old, &before), (new, &after)].map(|(Version { fleet, branch }, graph)| Scene {
            fleet,
            branch,
            cluster: None,
            graph,
        });
    for scope in scopes() {
        if let Scope::GraphChange(check) = scope {
            check(was, is, &mut found);
        }
    }
    Ok(on_branch(new.branch, found))
}
