//! What a change to a branch does to its Applications. Only what it can reach is built.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use super::comparison::{self, Differences};
use super::{Affected, ApplicationChange, Impact, affected};
use crate::argo::{Build, Graph, UnknownApplication};
use crate::compare::{Normalized, NormalizedSet, Normalizer};
use crate::error::Result;
use crate::fleet::{BranchGraph, Effort};
use crate::layout::ClusterId;
use crate::{parallel, path, text};

#[derive(Default)]
pub struct Changes {
    /// Removals come first.
    pub applications: Vec<ApplicationChange>,
    /// Those that the change may affect in ways that cannot be told.
    pub unknown: Vec<UnknownApplication>,
}

/// What `diff` shows of `impact`.
pub fn changes_of(impact: &Impact<'_>) -> Result<Changes> {
    if impact.changed.is_empty() {
        return Ok(Changes::default());
    }
    let (affected, sides) = (
        Affected::by_change(impact, Build::Workloads)?,
        [&impact.before, &impact.after],
    );
    let clusters = sides.iter().flat_map(|side| side.branch.clusters.iter());
    let ids = clusters
        .map(|cluster| &cluster.id)
        .filter(|id| affected.build_for(id).is_some());
    let mut parts: Vec<_> =
        parallel::try_map(&ids.unique().collect_vec(), |id| below_parent(impact, id))?;
    let graphs = both_graphs(impact.build, |effort| {
        Ok([
            impact.before.shared(effort.clone())?,
            impact.after.shared(effort.clone())?,
        ])
    })?;
    parts.push(comparison::compare(impact, &graphs, None));
    let (applications, unknown): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let unknown = unknown
        .into_iter()
        .flatten()
        .chain(unread_by_cluster(impact, &graphs));
    Ok(Changes {
        applications: applications
            .into_iter()
            .flatten()
            .sorted_by_key(|one| one.change)
            .collect(),
        unknown: unknown.unique().collect(),
    })
}

impl Changes {
    /// The Applications, with those together that have the same change on different clusters.
    pub fn groups(&self) -> Vec<Vec<&ApplicationChange>> {
        let (mut alike, mut groups) = (NormalizedSet::default(), Vec::<Vec<_>>::new());
        for (cluster, applications) in &self
            .applications
            .iter()
            .chunk_by(|application| &application.cluster)
        {
            let blanks = cluster.as_ref().map(Normalizer::of);
            for application in applications {
                let ApplicationChange {
                    name,
                    change,
                    fields,
                    files,
                    resources,
                    fate,
                    ..
                } = application;
                let whole = serde_json::json!([
                    name,
                    change,
                    fields,
                    files,
                    resources,
                    format!("{fate:?}")
                ])
                .to_string();
                let group = alike.group_of(blanks.as_ref().map_or_else(
                    || Normalized::exactly(whole.clone()),
                    |blanks| blanks.normalized(&whole),
                ));
                groups.resize_with(groups.len().max(group + 1), Vec::new);
                groups[group].push(application);
            }
        }
        groups
    }
}

/// The clusters with changed files that nothing in either graph reads. What deploys them is not in
/// sight, so it would be wrong to say that nothing changes.
fn unread_by_cluster(impact: &Impact<'_>, graphs: &[Arc<Graph>; 2]) -> Vec<UnknownApplication> {
    let deployments = graphs.iter().flat_map(|graph| &graph.deployments);
    let read: HashSet<_> = deployments
        .flat_map(|made| made.files().chain(made.file()))
        .collect();
    let unread = impact
        .changed
        .iter()
        .filter(|file| path::is_manifest(file) && !read.contains(file.as_str()));
    let owned = unread.filter_map(|file| {
        let mut owners = [&impact.before, &impact.after]
            .into_iter()
            .map(|side| &side.branch.owners);
        let owner =
            owners.find_map(|owners| owners.of(file).filter(|_| !owners.is_for_app_list(file)))?;
        Some((&owner.id.name, file))
    });
    let unknown = |(cluster, files): (&String, Vec<_>)| UnknownApplication {
        application: cluster.clone(),
        reason: format!(
            "no Application here is known to read its {}",
            text::short_list(files, 2)
        ),
    };
    owned
        .into_group_map()
        .into_iter()
        .sorted()
        .map(unknown)
        .collect()
}

fn below_parent(impact: &Impact<'_>, id: &ClusterId) -> Result<Differences> {
    let (before, after) = (&impact.before, &impact.after);
    let graph_of = |side: &BranchGraph<'_>, effort: &Effort| -> Result<_> {
        Ok(side
            .below_parent(id, effort.clone())?
            .map(|cluster| cluster.graph.clone()))
    };
    // On incubate's chart the entries tell exactly who reads what, so Helm has nothing to add.
    let is_told_by_entries = impact.build < Build::Workloads
        && after.branch.chart.is_ours()
        && graph_of(after, &Effort::default())?.is_some_and(|graph| {
            affected::needed_for(impact, &graph, Build::Applications) == Some(Build::Nothing)
        });
    let build = if is_told_by_entries {
        Build::Nothing
    } else {
        impact.build
    };
    let is_unreadable = Cell::new(false);
    let graphs = both_graphs(build, |effort| {
        let (was, is) = rayon::join(|| graph_of(before, effort), || graph_of(after, effort));
        let graphs = [was?, is?];
        is_unreadable.set(
            graphs
                .iter()
                .flatten()
                .any(|graph| graph.deployments.is_empty()),
        );
        Ok(graphs.map(Option::unwrap_or_default))
    })?;
    if is_unreadable.get() {
        let unknown = UnknownApplication {
            application: after.fleet.layout().parent_name(id),
            reason: "its values file is missing or cannot be read".to_owned(),
        };
        return Ok((Vec::new(), vec![unknown]));
    }
    Ok(comparison::compare(impact, &graphs, Some(id)))
}

/// The graphs before and after, as `walk` gives them. Workloads are built only where they may differ.
fn both_graphs(
    build: Build,
    walk: impl Fn(&Effort) -> Result<[Arc<Graph>; 2]>,
) -> Result<[Arc<Graph>; 2]> {
    let [before, after] = walk(&build.min(Build::Applications).into())?;
    if build < Build::Workloads {
        return Ok([before, after]);
    }
    let changed_in = |graph: &Graph, other: &Graph| {
        let counterparts = graph.counterparts(other);
        let changed = graph.deployments.iter().filter(|own| {
            counterparts
                .of(own.id)
                .is_none_or(|theirs| other[theirs].fingerprint != own.fingerprint)
        });
        changed
            .filter_map(|own| own.fingerprint)
            .collect::<HashSet<_>>()
    };
    let changed = &changed_in(&before, &after) | &changed_in(&after, &before);
    walk(&Effort {
        build,
        unchanged: &before.fingerprints() - &changed,
        keeps_workloads: true,
    })
}
