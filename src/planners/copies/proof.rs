//! Which of a cluster's files can go: those that nothing needs once they are gone.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use crate::argo::{Deployment, Fault, Graph, is_kustomization};
use crate::error::Result;
use crate::files::{Change, Found};
use crate::fleet::{Branch, ClusterGraph, Effort, Focus};
use crate::layout::may_be_path;
use crate::path::{self, RepoPath};
use crate::plan::Plan;
use crate::text;

/// Adds the deletions to `plan`, and returns the graph that it leaves. `owners` are on one branch.
pub fn delete_unneeded(
    plan: &mut Plan,
    owners: &[ClusterGraph<'_>],
    mut going: BTreeSet<&str>,
) -> Result<Graph> {
    let ClusterGraph {
        cluster,
        graph: before,
        build,
        ..
    } = &owners[0];
    // A file that is kept keeps what it needs, so this runs until nothing more is spared.
    loop {
        let deletions: Vec<_> = going
            .iter()
            .map(|file| RepoPath::new(*file).map(|path| Change { path, file: None }))
            .try_collect()?;
        let changes = [plan.changes.clone(), deletions].concat();
        let later = Branch::read(
            cluster.layout(),
            cluster.branch.name.as_deref(),
            cluster.branch.files.with(&changes)?,
        )?;
        let focus = Focus {
            clusters: plan.clusters.iter().cloned().collect(),
            changed: changes
                .iter()
                .map(|change| change.path.as_str().to_owned())
                .collect(),
        };
        let effort = Effort {
            assumed_url: before.identity.assumed_url.clone(),
            ..Effort::from(*build)
        };
        let after = cluster
            .fleet
            .graph_outside_clusters(&later, &effort.within(Some(&Arc::new(focus))))?;

        let needs = [
            missed_in(&after),
            read_by_others(owners, before, &after),
            listed_in(&later),
        ]
        .concat();
        // A shared folder, or a hub's, is read just as well without the cluster's file in it.
        let is_own = |place: &str| {
            let owner = cluster.branch.owner_of(place);
            owner.is_some_and(|(owner, _)| plan.clusters.contains(&owner.id))
        };
        let needed_by = |file: &str| {
            needs
                .iter()
                .find(|(place, _)| path::is_under(file, place) && is_own(place))
        };
        let kept = going
            .iter()
            .filter_map(|file| Some((needed_by(file)?, *file)))
            .into_group_map();
        if kept.is_empty() {
            let unknown = after
                .deployments
                .iter()
                .filter(|deployment| deployment.may_deploy_more && deployment.unknown.is_some())
                .map(|deployment| &deployment.label)
                .unique()
                .collect_vec();
            if !unknown.is_empty() && !going.is_empty() {
                plan.notes.push(format!(
                    "What {} may read is not known: {}.",
                    text::count(unknown.len(), "Application"),
                    text::short_list(unknown, 3)
                ));
            }
            plan.changes = changes;
            return Ok(after);
        }
        for ((place, reader), files) in kept.into_iter().sorted() {
            plan.notes
                .push(format!("Kept {place}, which {reader} uses."));
            going.retain(|file| !files.contains(file));
        }
    }
}

/// A path, and what needs it.
type Need = (String, String);

/// What a cluster generator makes goes once the cluster is no longer registered, so it needs
/// nothing.
fn missed_in(after: &Graph) -> Vec<Need> {
    let staying = after.deployments.iter().filter(|deployment| {
        !after
            .lineage(deployment)
            .any(Deployment::takes_registered_clusters)
    });
    let missed = |deployment: &Deployment| {
        let paths = deployment
            .faults
            .iter()
            .filter_map(|(fault, _)| match fault {
                Fault::MissingFolder { path, .. } | Fault::MissingFile { path, .. } => {
                    Some(path.clone())
                }
                _ => None,
            });
        paths
            .map(|path| (path, deployment.label.clone()))
            .collect_vec()
    };
    staying.flat_map(missed).collect()
}

/// Another cluster's Application may pass over a missing values file without a word.
fn read_by_others(owners: &[ClusterGraph<'_>], before: &Graph, after: &Graph) -> Vec<Need> {
    let (branch, ids) = (
        owners[0].cluster.branch,
        owners.iter().map(ClusterGraph::id).collect::<HashSet<_>>(),
    );
    let staying = before
        .deployments
        .iter()
        .zip(before.counterparts(after))
        .filter(|(_, counterpart)| counterpart.is_some());
    let of_others = staying.filter(|(deployment, _)| {
        branch
            .cluster_served_by(deployment, &before.deployments)
            .is_some_and(|served| !ids.contains(&served.id))
    });
    of_others
        .flat_map(|(deployment, _)| {
            deployment
                .application
                .named_paths()
                .map(|path| (path, deployment.label.clone()))
        })
        .collect()
}

/// What the remaining kustomizations and links lead to and no longer find, whether or not an
/// Application reads them.
fn listed_in(later: &Branch) -> Vec<Need> {
    let missed_by = |file: &String| {
        let mut places = Vec::new();
        if later.files.is_link(file) {
            let target = later.files.stored(file).ok().flatten();
            places.extend(target.and_then(|link| path::resolve(path::folder(file), link.text()?)));
        } else if is_kustomization(file)
            && let Some(document) = later.files.document(file)
            && let Some(root) = document.root()
        {
            root.walk(&mut |keys, node| {
                let written = node
                    .text()
                    .filter(|text| may_be_path(text, &document, root, &[], keys));
                places.extend(written.and_then(|text| later.paths_meant(file, text).next()))
            });
        }
        places
            .into_iter()
            .filter(|place| later.files.find(place) == Found::Nothing)
            .map(|place| (place, file.clone()))
            .collect_vec()
    };
    later
        .outline()
        .files
        .par_iter()
        .filter(|file| !later.is_sample(file))
        .flat_map_iter(missed_by)
        .collect()
}
