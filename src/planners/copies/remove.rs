//! Plans the removal of a cluster, or of one app from clusters: the entries go, and the files that
//! nothing else needs.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::{hub, proof};
use crate::argo::{self, is_kustomization};
use crate::error::{Error, Result};
use crate::finding::Place;
use crate::fleet::{Branch, ClusterGraph, Departure};
use crate::layout;
use crate::layout::{Owned, Part, SharedEntry};
use crate::plan::Plan;
use crate::planners::{losses, remove};
use crate::rules::copied;
use crate::text;
use crate::yaml::{Document, edit};

/// What to take away.
#[derive(Default)]
struct Target<'a> {
    files: Vec<String>,
    /// The file and the text of each entry.
    entries: HashSet<(&'a str, &'a str)>,
    /// The clusters' remaining files, each with the part that it may no longer refer to.
    referrers: Vec<(Vec<String>, Part)>,
}

/// The plan comes with the Applications that go.
pub fn cluster<'g>(graph: &'g ClusterGraph<'g>) -> Result<(Plan, Departure<'g>)> {
    let cluster = graph.cluster;
    hub::refuse(graph)?;
    let holdings = cluster.branch.holdings(cluster.paths);
    let target = Target {
        files: holdings.files.into_iter().map(|file| file.path).collect(),
        entries: holdings
            .entries
            .iter()
            .filter(|(entry, _)| !is_for_all(graph, entry))
            .map(|(entry, _)| (&*entry.file, &*entry.text))
            .collect(),
        referrers: Vec::new(),
    };
    let (mut plan, mut departures) = take_away(std::slice::from_ref(graph), &target)?;
    let deleted = plan
        .changes
        .iter()
        .filter(|change| change.file.is_none())
        .count();
    if 2 * deleted < target.files.len() {
        let message = format!(
            "{} of the {} files of {} are still in use",
            target.files.len() - deleted,
            target.files.len(),
            cluster.id()
        );
        return Err(Error::refused("in-use", message)
            .hints(plan.notes.into_iter().take(5))
            .hint("remove what uses them first")
            .hint("if that is the cluster's own, add its path to `paths.files` in the settings"));
    }
    plan.losses.doubts.extend(hub::warning(graph));
    let mut staying = holdings.of_other_tools.iter().map(|file| Place::file(file));
    plan.review.extend(staying.next().map(|first| {
        copied::SHARED_FILE
            .at(first, "this stays, since it is not for Argo CD")
            .related(staying)
    }));
    remove::note_what_stays(
        &mut plan,
        cluster,
        &[target.files, holdings.of_other_tools].concat(),
    )?;
    Ok((plan, departures.remove(0)))
}

/// The file that `plan` deletes, and that registers a cluster with Argo CD.
pub fn deleted_registration(branch: &Branch, plan: &Plan) -> Option<String> {
    let deleted = plan.changes.iter().filter(|change| change.file.is_none());
    deleted
        .map(|change| change.path.as_str().to_owned())
        .find(|file| {
            branch.files.text_with(file, argo::SECRET_TYPE).is_some()
                && branch
                    .checkout
                    .manifests(file)
                    .iter()
                    .any(argo::registers_cluster)
        })
}

/// Each of `graphs` has the app.
pub fn app<'g>(graphs: &'g [ClusterGraph<'g>], app: &str) -> Result<(Plan, Vec<Departure<'g>>)> {
    let mut target = Target::default();
    for ClusterGraph { cluster, .. } in graphs {
        let holdings = cluster.branch.holdings(cluster.paths);
        let is_meant = |of: &Option<String>| of.as_deref() == Some(app);
        let paths = |files: Vec<Owned>| files.into_iter().map(|file| file.path).collect_vec();
        let bases = holdings.bases_of(|of| of == app);
        let (own, others) = holdings
            .files
            .into_iter()
            .partition(|file| is_meant(&file.app));
        let (own, others) = (paths(own), paths(others));
        let part = Part::new(
            cluster.branch,
            own.iter().map(String::as_str),
            others.iter().map(String::as_str),
        )
        .with_bases(bases);
        target.files.extend(own);
        target.entries.extend(
            holdings
                .entries
                .iter()
                .filter(|(_, of)| is_meant(of))
                .map(|(entry, _)| (&*entry.file, &*entry.text)),
        );
        target.referrers.push((others, part));
    }
    take_away(graphs, &target)
}

/// Whether `entry` is a line of a kustomization that several clusters build, and that registers no
/// other. Then its file only has the cluster's name, and the others would lose it too.
fn is_for_all(graph: &ClusterGraph<'_>, entry: &SharedEntry) -> bool {
    let (branch, deployments) = (graph.cluster.branch, &graph.graph.deployments);
    let builders = deployments
        .iter()
        .filter(|deployment| deployment.depends_on(&entry.file))
        .filter_map(|deployment| branch.cluster_served_by(deployment, deployments));
    is_kustomization(&entry.file)
        && branch
            .foreign_entries(&entry.file)
            .all(|other| branch.cluster_of(other).id == *graph.id())
        && builders.unique_by(|builder| &builder.id).count() > 1
}

fn take_away<'g>(
    graphs: &'g [ClusterGraph<'g>],
    target: &Target<'_>,
) -> Result<(Plan, Vec<Departure<'g>>)> {
    let Some(first) = graphs.first() else {
        return Ok((Plan::default(), Vec::new()));
    };
    let branch = first.cluster.branch;
    let mut plan = Plan {
        clusters: graphs.iter().map(|graph| graph.id().clone()).collect(),
        ..Plan::default()
    };
    let going: BTreeSet<&str> = target.files.iter().map(String::as_str).collect();
    let with_entries = target.entries.iter().map(|(file, _)| (*file, None));
    let referrers = target
        .referrers
        .iter()
        .flat_map(|(files, part)| files.iter().map(move |file| (file.as_str(), Some(part))));
    for (file, part) in referrers
        .chain(with_entries)
        .filter(|(file, _)| !going.contains(file) && layout::is_manifest(file))
        .unique_by(|(file, _)| *file)
        .sorted_by_key(|(file, _)| *file)
    {
        let Some(document) = branch.files.document(file) else {
            continue;
        };
        let next = |document: &Document| {
            let entry = branch.entries_in(document).into_iter().find(|entry| {
                target
                    .entries
                    .iter()
                    .any(|(own, text)| *own == file && text.trim_end() == entry.text.trim_end())
            });
            entry
                .map(|entry| entry.item)
                .or_else(|| Some(branch.items_referring_to(part?, document).pop()?.item))
        };
        let edited = edit::remove_all(document.clone(), next)?;
        if edited.text != document.text {
            plan.rewrite(&branch.files, file, &edited.text)?;
        }
    }
    let later = proof::delete_unneeded(&mut plan, graphs, going)?;
    if plan.changes.is_empty() {
        let ids = text::short_list(graphs.iter().map(ClusterGraph::id), 3);
        return Err(Error::refused(
            "in-use",
            format!("nothing can be taken from {ids}, since others use every file"),
        )
        .hints(plan.notes));
    }
    let departures = Departure::of(graphs, &later);
    departures
        .iter()
        .for_each(|departure| plan.losses.extend(losses::of_departure(departure)));
    Ok((plan, departures))
}
