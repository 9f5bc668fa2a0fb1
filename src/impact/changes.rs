//! What a change to a branch does to its Applications. Only what it can reach is built.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use super::comparison::{self, Differences};
use super::file_changes::FileChanges;
use super::{Affected, ApplicationChange, Impact, affected, may_be_deployed};
use crate::argo::{Build, Graph, UnknownApplication};
use crate::compare::fields::Change;
use crate::compare::{Normalized, NormalizedSet, Normalizer};
use crate::error::Result;
use crate::fleet::{BranchGraph, Effort};
use crate::layout::ClusterId;
use crate::parallel;

#[derive(Default)]
pub struct Changes {
    /// Removals come first.
    pub applications: Vec<ApplicationChange>,
    /// Those that the change may affect in ways that cannot be told.
    pub unknown: Vec<UnknownApplication>,
    /// The changed files that may be deployed, and that no Application of the graph reads.
    pub unexplained: Vec<String>,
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
    let files = &FileChanges::of(impact);
    let mut parts: Vec<_> = parallel::try_map(&ids.unique().collect_vec(), |id| {
        below_parent(impact, files, id)
    })?;
    let graphs = both_graphs(impact.build, |effort| {
        Ok([
            impact.before.shared(effort.clone())?,
            impact.after.shared(effort.clone())?,
        ])
    })?;
    parts.push(comparison::compare(impact, files, &graphs, None));
    let explained: HashSet<_> = parts.iter().flat_map(|part| &part.explained).collect();
    let is_unexplained = |file: &&String| {
        let is_main_file = sides
            .iter()
            .any(|side| side.branch.owners.is_main_file(file));
        !explained.contains(file) && !is_main_file && may_be_deployed(file)
    };
    Ok(Changes {
        unexplained: impact
            .changed
            .iter()
            .filter(is_unexplained)
            .cloned()
            .collect(),
        unknown: parts
            .iter()
            .flat_map(|part| &part.unknown)
            .cloned()
            .collect(),
        applications: parts
            .into_iter()
            .flat_map(|part| part.applications)
            .sorted_by_key(|one| one.change)
            .collect(),
    })
}

impl Changes {
    /// Whether all that the change may do has been looked at.
    pub fn is_complete(&self) -> bool {
        self.unknown.is_empty() && self.unexplained.is_empty()
    }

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
                let whole = as_shown(application);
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

/// All that has to agree for two changes to be called the same. An Application that comes or goes is
/// shown without its values, so those may differ.
fn as_shown(application: &ApplicationChange) -> String {
    let ApplicationChange {
        name,
        change,
        assumed,
        fields,
        files,
        resources,
        ..
    } = application;
    let values = (*change == Change::Changed).then_some(&application.values);
    let lines = application.lines.iter().map(|lines| &**lines).collect_vec();
    let fates = format!("{:?}", [application.fate, application.fate_when_remade]);
    serde_json::json!([
        name, change, assumed, fields, files, values, lines, resources, fates
    ])
    .to_string()
}

fn below_parent(
    impact: &Impact<'_>,
    files: &FileChanges<'_>,
    id: &ClusterId,
) -> Result<Differences> {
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
            cluster: Some(id.name.clone()),
            reason: "its values file is missing or cannot be read".to_owned(),
        };
        return Ok(Differences {
            unknown: vec![unknown],
            ..Differences::default()
        });
    }
    Ok(comparison::compare(impact, files, &graphs, Some(id)))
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
