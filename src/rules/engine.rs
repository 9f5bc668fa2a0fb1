//! Runs the table's rules over some clusters, in parallel, keeping only a summary of each in
//! memory.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use super::claims::{Claims, Collisions};
use super::deployed::Scene;
use super::rule::{BranchCheck, Scope};
use super::table::{self, location};
use super::{apply_levels, namesakes};
use crate::argo::UnknownApplication;
use crate::argo::{ApplicationFile, Build, Certainty, Deployment, Graph, Unknown};
use crate::compare::Lineup;
use crate::error::Result;
use crate::finding::Finding;
use crate::fleet::Focus;
use crate::fleet::{AppOfApps, Branch, Cluster, Effort, Fleet, Reach};
use crate::layout::ClusterId;
use crate::parallel;
use crate::repo_url::RepoUrl;
use crate::settings::Level;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Checker<'a> {
    pub fleet: &'a Fleet,
    /// The fleet before a change. A workload that is the same there is not built.
    pub earlier: Option<&'a Fleet>,
}

pub struct Checked<T> {
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    /// What `keep` gave for each cluster.
    pub kept: Vec<T>,
}

/// How much of the Applications was worked out.
#[derive(Default)]
pub struct Coverage {
    pub unknown: Vec<UnknownApplication>,
    /// Whether Helm or Kustomize has built anything.
    pub is_built: bool,
    /// The URL that was taken for this repository's, since no source has the remote's.
    pub assumed_url: Option<RepoUrl>,
}

impl Coverage {
    /// Lists the unknown deployments that `matters` accepts.
    pub fn of(graph: &Graph, matters: impl Fn(&Deployment) -> bool) -> Self {
        let unknown = graph.deployments.iter().filter_map(|deployment| {
            let reason = deployment.unknown.as_ref()?;
            matters(deployment).then(|| UnknownApplication {
                application: deployment.label.clone(),
                reason: reason.to_string(),
            })
        });
        Self {
            unknown: unknown.collect(),
            is_built: graph.is_built,
            assumed_url: graph.identity.assumed_url.clone(),
        }
    }

    /// That a parent was not rendered goes without saying, and a guess at a child tells nothing.
    fn of_cluster(cluster: &AppOfApps<'_>) -> Self {
        Self::of(&cluster.graph, |deployment| match deployment.depth {
            0 => !matches!(deployment.unknown, Some(Unknown::NotBuilt(_))),
            _ => deployment.manifest().is_some() || cluster.chart().is_ours(),
        })
    }

    pub fn extend(&mut self, more: Self) {
        self.unknown.extend(more.unknown);
        self.is_built |= more.is_built;
        self.assumed_url = self.assumed_url.take().or(more.assumed_url);
    }
}

impl<'a> Checker<'a> {
    /// `build` says how much of each cluster is built; for `None`, nothing is, and its unknown
    /// Applications are left out. Where two clusters collide, the finding is on the later one.
    pub fn clusters<T: Send>(
        self,
        clusters: &[Cluster<'a>],
        build: impl Fn(&Cluster<'_>) -> Option<Build> + Sync,
        keep: impl Fn(AppOfApps<'a>) -> Option<T> + Sync,
    ) -> Result<Checked<T>> {
        let check_one = |cluster: &Cluster<'a>| {
            let build = build(cluster);
            let effort = Effort::since(build.unwrap_or_default(), || {
                self.earlier_graph(cluster.id())
            })?;
            let cluster = AppOfApps::with_graph(*cluster, effort)?;
            let coverage = build.map(|_| Coverage::of_cluster(&cluster));
            Ok((
                check_cluster(&cluster),
                Claims::of(&cluster),
                coverage,
                keep(cluster),
            ))
        };
        // A team that merges its env branches into one another turns that rule off; the copies then
        // count for nothing.
        let ignores_copies =
            self.fleet.settings.rule_levels.get(location::BRANCH.name) == Some(&Level::Off);
        let clusters = clusters
            .iter()
            .copied()
            .filter(|cluster| {
                cluster.paths.values.is_some() && (!ignores_copies || cluster.is_on_own_branch())
            })
            .collect_vec();
        for cluster in clusters
            .iter()
            .unique_by(|cluster| std::ptr::from_ref(cluster.branch))
        {
            // Made here once, and not by each thread.
            cluster.branch.survey();
        }
        let results: Vec<_> = parallel::try_map(&clusters, check_one)?;
        let (findings, claims, coverages, kept): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            results.into_iter().multiunzip();

        let mut findings = findings.concat();
        let claims = namesakes::with_suspects_rendered(self.fleet, claims)?;
        let mut collisions = Collisions::new(&claims);
        for scope in scopes() {
            if let Scope::Fleet(check) = scope {
                check(&mut collisions, &mut findings);
            }
        }
        findings.extend(self.fleet.branches.iter().flat_map(|branch| {
            check_branch(branch, |scope| match scope {
                Scope::Branch(check) => Some(*check),
                _ => None,
            })
        }));
        let mut coverage = Coverage::default();
        coverages
            .into_iter()
            .flatten()
            .for_each(|more| coverage.extend(more));
        Ok(Checked {
            findings: apply_levels(&self.fleet.settings, findings),
            coverage,
            kept: kept.into_iter().flatten().collect(),
        })
    }

    fn earlier_graph(&self, id: &ClusterId) -> Result<Option<Graph>> {
        let earlier = self.earlier.and_then(|fleet| fleet.cluster(id));
        earlier
            .map(|cluster| {
                Ok(AppOfApps::with_graph(cluster.in_passing(), Build::Applications)?.graph)
            })
            .transpose()
    }

    /// Checks all of `branch` that belongs to no cluster. With `reach`, only the unknown
    /// Applications that the change touches are listed. The graph is kept.
    pub fn outside_clusters(
        self,
        branch: &Branch,
        build: Build,
        reach: Option<&Reach>,
        focus: Option<&Arc<Focus>>,
    ) -> Result<Checked<Graph>> {
        let earlier_graph = || {
            let earlier = self.earlier.and_then(|fleet| {
                Some((
                    fleet,
                    fleet.branches.iter().rfind(|old| old.name == branch.name)?,
                ))
            });
            earlier
                .map(|(fleet, old)| {
                    fleet.graph_outside_clusters(
                        old,
                        &Effort::from(Build::Applications).within(focus),
                    )
                })
                .transpose()
        };
        let graph = self
            .fleet
            .graph_outside_clusters(branch, &Effort::since(build, earlier_graph)?.within(focus))?;
        let mut found = check_branch(branch, |scope| match scope {
            Scope::WholeTree(check) => Some(*check),
            _ => None,
        });
        check_graph(
            Scene {
                fleet: self.fleet,
                branch,
                cluster: None,
                graph: &graph,
            },
            &mut found,
        );
        let is_touched = |deployment: &Deployment| {
            reach.is_none_or(|reach| graph.lineage(deployment).any(|above| reach.touches(above)))
        };
        Ok(Checked {
            findings: on_branch(branch, found),
            coverage: Coverage::of(&graph, is_touched),
            kept: vec![graph],
        })
    }

    /// Compares the clusters' files with one another.
    pub fn lineup(self) -> Vec<Finding> {
        let (lineup, mut found) = (Lineup::of(self.fleet), Vec::new());
        for scope in scopes() {
            if let Scope::Lineup(check) = scope {
                check(&lineup, &mut found);
            }
        }
        found
    }
}

pub(super) fn scopes() -> impl Iterator<Item = &'static Scope> {
    table::all().flat_map(|rule| rule.scopes)
}

fn check_cluster(cluster: &AppOfApps<'_>) -> Vec<Finding> {
    let is_incubator = |parent: &&ApplicationFile| {
        cluster.layout().has_incubators() && parent.root().is_some_and(Node::is_map)
    };
    let (values, incubator) = (
        cluster.values.as_deref(),
        cluster.parent.as_deref().filter(is_incubator),
    );
    let mut found = Vec::new();
    for scope in scopes() {
        match (scope, values, incubator) {
            (Scope::Cluster(check), ..) => check(cluster, &mut found),
            (Scope::Values(check), Some(values), _) => check(cluster, values, &mut found),
            (Scope::Rendered(check), Some(values), _) if cluster.is_rendered() => {
                check(cluster, values, &mut found)
            }
            (Scope::Incubator(check), _, Some(incubator)) => check(cluster, incubator, &mut found),
            _ => {}
        }
    }
    check_graph(Scene::of(cluster), &mut found);
    on_branch(cluster.branch, found)
}

/// The findings on the Applications of `cluster`, without those of the convention's rules.
pub fn check_graph_of(cluster: &AppOfApps<'_>) -> Vec<Finding> {
    let mut found = Vec::new();
    check_graph(Scene::of(cluster), &mut found);
    found
}

fn check_graph(scene: Scene<'_>, found: &mut Vec<Finding>) {
    let on_graphs = scopes()
        .filter(|scope| {
            matches!(
                scope,
                Scope::Deployment(_) | Scope::Manifest(_) | Scope::Fault(_)
            )
        })
        .collect_vec();
    // One wrong line usually misleads many Applications, and a rule on the values may have named
    // it.
    let reported: HashSet<_> = found
        .iter()
        .filter(|finding| finding.is_error())
        .map(|finding| finding.place.to_string())
        .collect();
    let mut said = HashSet::new();
    for deployed in scene.deployments() {
        let application = deployed
            .manifest()
            .filter(|manifest| manifest.is_application());
        let mut own = Vec::new();
        for scope in &on_graphs {
            match (scope, application) {
                (Scope::Deployment(check), _) => check(&deployed, &mut own),
                (Scope::Manifest(check), Some(manifest)) => check(&deployed, manifest, &mut own),
                (Scope::Fault(check), _) => {
                    own.extend(deployed.faults.iter().filter_map(|(fault, certainty)| {
                        Some(weighed(check(&deployed, fault)?, *certainty))
                    }))
                }
                _ => {}
            }
        }
        own.retain(|finding| {
            let place = finding.place.to_string();
            !reported.contains(&place) && said.insert((place, finding.message.clone()))
        });
        found.extend(
            own.into_iter()
                .map(|finding| weighed(finding, deployed.certainty)),
        );
    }
    for scope in scopes() {
        if let Scope::Graph(check) = scope {
            check(scene, found);
        }
    }
}

fn weighed(finding: Finding, certainty: Certainty) -> Finding {
    if certainty == Certainty::Known {
        finding
    } else {
        finding.at_most_warning()
    }
}

fn check_branch(branch: &Branch, select: fn(&Scope) -> Option<BranchCheck>) -> Vec<Finding> {
    let mut found = Vec::new();
    scopes()
        .filter_map(select)
        .for_each(|check| check(branch, &mut found));
    on_branch(branch, found)
}

pub(super) fn on_branch(branch: &Branch, mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        for place in finding.related.iter_mut().chain([&mut finding.place]) {
            place.branch = place.branch.take().or_else(|| branch.name.clone());
        }
    }
    findings
}
