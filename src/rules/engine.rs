//! Runs the table's rules over a fleet, in parallel, keeping only a summary of each cluster in memory.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::claims::{Claims, Collisions};
use super::deployed::Subgraph;
use super::rule::Scope;
use super::run::{self, on_branch, scopes};
use super::table::location;
use super::{Coverage, apply_levels, namesakes};
use crate::argo::{Build, Deployment, Graph, Unknown};
use crate::compare::SideBySide;
use crate::error::Result;
use crate::finding::Finding;
use crate::fleet::{AppOfApps, BranchGraph, Cluster, Effort, Fleet};
use crate::impact::{Affected, Impact};
use crate::layout::ClusterId;
use crate::parallel;
use crate::settings::Level;

/// A branch that is checked.
#[derive(Clone, Copy)]
pub struct CheckedBranch<'t, 'a> {
    pub graph: &'t BranchGraph<'a>,
    /// The most that is built of it.
    pub build: Build,
    /// It is set where only what a change affects is built.
    pub change: Option<ChangeTo<'t, 'a>>,
}

#[derive(Clone, Copy)]
pub struct ChangeTo<'t, 'a> {
    pub impact: &'t Impact<'a>,
    pub affected: &'t Affected,
    /// The branch on the other side of the change. A workload that is the same there is not built.
    pub other: &'t BranchGraph<'a>,
}

#[derive(Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    /// For each cluster that Helm was to render and could not, the reason.
    pub not_rendered: Vec<Unknown>,
}

impl<'t, 'a> CheckedBranch<'t, 'a> {
    pub fn after(impact: &'t Impact<'a>, affected: &'t Affected, build: Build) -> Self {
        let other = &impact.before;
        Self {
            graph: &impact.after,
            build,
            change: Some(ChangeTo {
                impact,
                affected,
                other,
            }),
        }
    }

    /// The branch as `graph` has it from before the change, to learn what was wrong already.
    pub fn before(self, graph: &'t BranchGraph<'a>, build: Build) -> Self {
        let change = self.change.map(|change| ChangeTo {
            other: self.graph,
            ..change
        });
        Self {
            graph,
            build,
            change,
        }
    }

    fn build_for(&self, id: &ClusterId) -> Option<Build> {
        match self.change {
            Some(change) => Some(change.affected.build_for(id)?.min(self.build)),
            None => Some(self.build),
        }
    }

    /// `build`, less the workloads that are the same in the graph that `walk` gives of the other side.
    fn effort(
        &self,
        build: Build,
        walk: impl FnOnce(&BranchGraph<'a>) -> Result<Option<Arc<Graph>>>,
    ) -> Result<Effort> {
        let other = self.change.filter(|_| build == Build::Workloads);
        let other = other
            .map(|change| walk(change.other))
            .transpose()?
            .flatten();
        Ok(Effort {
            unchanged: other.map(|graph| graph.fingerprints()).unwrap_or_default(),
            ..build.into()
        })
    }

    fn below_parent(&self, id: &ClusterId, build: Build) -> Result<Option<Arc<AppOfApps<'a>>>> {
        let effort = self.effort(build, |other| {
            Ok(other
                .below_parent(id, Build::Applications)?
                .map(|cluster| cluster.graph.clone()))
        })?;
        self.graph.below_parent(id, effort)
    }

    /// Checks the shared graph. With a change, only the unknown Applications that it touches are listed.
    pub fn check_shared_graph(&self) -> Result<Checked> {
        let BranchGraph { fleet, branch, .. } = *self.graph;
        let effort = self.effort(self.build, |other| {
            other.shared(Build::Applications).map(Some)
        })?;
        let (graph, mut found) = (self.graph.shared(effort)?, Vec::new());
        run::check_graph(Subgraph::shared(fleet, branch, &graph), &mut found);
        let is_new = |id: &ClusterId| {
            self.change.is_some_and(|change| {
                change.impact.is_subject(id) && change.other.cluster(id).is_none()
            })
        };
        found.extend(run::check_shares(&self.graph.shares(self.build)?, is_new));
        let is_touched = |made: &Deployment| {
            self.change.is_none_or(|change| {
                graph
                    .lineage(made)
                    .any(|above| change.impact.touches(above))
            })
        };
        Ok(Checked {
            findings: on_branch(branch, found),
            coverage: Coverage::of(&graph, is_touched),
            ..Checked::default()
        })
    }
}

/// Checks `clusters` one by one, and against one another. Where two collide, the finding is on the
/// later one. Nothing is built of a cluster on a branch that is none of the `targets`.
pub fn check_clusters<'a>(
    fleet: &'a Fleet,
    targets: &[CheckedBranch<'_, 'a>],
    clusters: &[Cluster<'a>],
    done: impl Fn(&ClusterId) + Sync,
) -> Result<Checked> {
    // A team that merges its env branches into one another turns that rule off. The copies then
    // count for nothing.
    let ignores_copies = fleet.settings.rule_levels.get(location::BRANCH.name) == Some(&Level::Off);
    let counts = |cluster: &&Cluster<'a>| !ignores_copies || cluster.is_on_own_branch();
    let clusters = clusters.iter().filter(counts).copied().collect_vec();
    // The projects are looked for here once, and not by each thread.
    for cluster in &clusters {
        cluster.branch.declared();
    }
    let (parts, claims): (Vec<_>, Vec<_>) = parallel::try_map(&clusters, |cluster| {
        let target = targets
            .iter()
            .find(|target| target.graph.branch.name == cluster.branch.name);
        check_cluster(*cluster, target).inspect(|_| done(cluster.id()))
    })?;
    let mut all = Checked::default();
    parts.into_iter().for_each(|part| all.extend(part));
    let claims = namesakes::with_suspects_rendered(fleet, claims)?;
    let mut collisions = Collisions::new(&claims);
    for scope in scopes() {
        match scope {
            Scope::Fleet(check) => check(&mut collisions, &mut all.findings),
            Scope::Branch(check) => all.findings.extend(
                fleet
                    .branches
                    .iter()
                    .flat_map(|branch| run::check_branch(branch, *check)),
            ),
            _ => {}
        }
    }
    all.findings = apply_levels(&fleet.settings, all.findings);
    Ok(all)
}

fn check_cluster<'a>(
    cluster: Cluster<'a>,
    target: Option<&CheckedBranch<'_, 'a>>,
) -> Result<(Checked, Claims<'a>)> {
    let wanted = target.and_then(|target| Some((target, target.build_for(cluster.id())?)));
    let walked = match wanted {
        Some((target, build)) => target.below_parent(cluster.id(), build)?,
        None => BranchGraph::whole(cluster.fleet, cluster.branch)
            .below_parent(cluster.id(), Build::Nothing)?,
    };
    let Some(walked) = walked else {
        return Ok((Checked::default(), Claims::of_name(cluster)));
    };
    let checked = Checked {
        findings: run::check_cluster(&walked),
        coverage: wanted
            .map(|_| Coverage::of_cluster(&walked))
            .unwrap_or_default(),
        not_rendered: walked.why_helm_was_skipped().cloned().into_iter().collect(),
    };
    Ok((checked, Claims::of(&walked)))
}

/// Runs the rules that read every file of a branch. The gate leaves these out.
pub fn check_whole_tree(target: &CheckedBranch<'_, '_>) -> Result<Vec<Finding>> {
    let branch = target.graph.branch;
    let files = match target.change {
        Some(change) => &change.impact.changed,
        None => branch.index.paths()?,
    };
    let of_scope = |scope: &Scope| match scope {
        Scope::WholeTree(check) => run::check_branch(branch, *check),
        Scope::File(check) => {
            let found = files.par_iter().filter_map(|file| check(branch, file));
            on_branch(branch, found.collect())
        }
        _ => Vec::new(),
    };
    Ok(scopes().flat_map(of_scope).collect())
}

/// Compares the clusters' files with one another.
pub fn check_side_by_side(fleet: &Fleet) -> Vec<Finding> {
    let (side_by_side, mut found) = (SideBySide::of(fleet), Vec::new());
    for scope in scopes() {
        if let Scope::SideBySide(check) = scope {
            check(&side_by_side, &mut found);
        }
    }
    found
}

impl Checked {
    pub fn extend(&mut self, more: Self) {
        self.findings.extend(more.findings);
        self.coverage.extend(more.coverage);
        self.not_rendered.extend(more.not_rendered);
    }
}
