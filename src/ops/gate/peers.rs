//! The clusters that could collide with those that a plan touches.

use std::collections::HashSet;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use crate::fleet::{Cluster, Fleet};
use crate::layout::ClusterId;

/// The clusters that could collide with, or depend on, the touched ones. Their bytes are searched,
/// and not parsed.
pub(super) fn of(fleet: &Fleet, touched: &HashSet<&ClusterId>) -> HashSet<ClusterId> {
    let (changed, others): (Vec<_>, Vec<_>) = fleet
        .all_clusters()
        .partition(|cluster| touched.contains(cluster.id()));
    let destinations: Vec<_> = changed
        .par_iter()
        .filter_map(Cluster::values)
        .flat_map_iter(|values| {
            let nodes = values
                .destination()
                .map(|(_, node)| node)
                .into_iter()
                .chain(values.server());
            nodes
                .filter_map(|node| Some(node.text()?.to_owned()))
                .collect::<Vec<_>>()
        })
        .collect();
    let names: HashSet<_> = touched.iter().map(|id| id.name.as_str()).collect();
    let needles = AhoCorasick::new(
        names
            .iter()
            .copied()
            .chain(destinations.iter().map(String::as_str))
            .collect::<HashSet<_>>(),
    )
    .ok();
    let envs: HashSet<_> = touched.iter().map(|id| &id.env).collect();

    // `a-b` on `c` and `a` on `b-c` give one child's name.
    let endings = |name: &str| {
        name.match_indices('-')
            .map(|(dash, _)| name[dash + 1..].to_owned())
            .chain([name.to_lowercase()])
            .collect::<Vec<_>>()
    };
    let touched_endings: HashSet<_> = names.iter().flat_map(|name| endings(name)).collect();
    let is_peer = |cluster: &Cluster<'_>| {
        let id = cluster.id();
        let is_near = envs.iter().any(|env| {
            env.namespace == id.env.namespace || cluster.branch.name.as_ref() == Some(&env.branch)
        });
        let mentions = |path: &String| {
            let text = cluster.branch.index.text(path);
            needles
                .as_ref()
                .is_none_or(|needles| needles.is_match(&*text))
        };
        touched_endings.contains(&id.name)
            || endings(&id.name)
                .iter()
                .any(|ending| names.contains(ending.as_str()))
            || (is_near && cluster.paths.main_files().any(mentions))
    };
    others
        .into_par_iter()
        .filter(is_peer)
        .map(|cluster| cluster.id().clone())
        .collect()
}
