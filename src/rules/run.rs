//! Gives each rule of the table what its scope asks for.

use std::collections::HashSet;

use itertools::Itertools;

use super::deployed::{Share, Subgraph};
use super::rule::{BranchCheck, Scope};
use super::table;
use crate::argo::{ApplicationFile, Certainty, Fault};
use crate::finding::Finding;
use crate::fleet::{AppOfApps, Branch, ClusterGraph};
use crate::layout::ClusterId;
use crate::yaml::Node;

pub(super) fn scopes() -> impl Iterator<Item = &'static Scope> {
    table::all().flat_map(|rule| rule.scopes)
}

pub(super) fn check_cluster(cluster: &AppOfApps<'_>) -> Vec<Finding> {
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
    check_graph(Subgraph::of(cluster), &mut found);
    on_branch(cluster.branch(), found)
}

/// The findings on the Applications of `cluster`, without those of the convention's rules.
pub fn check_graph_of(cluster: &AppOfApps<'_>) -> Vec<Finding> {
    let mut found = Vec::new();
    check_graph(Subgraph::of(cluster), &mut found);
    found
}

pub(super) fn check_graph(subgraph: Subgraph<'_>, found: &mut Vec<Finding>) {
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
    for deployed in subgraph.with_conjectured() {
        let deployment = deployed.deployment;
        let application = deployment
            .manifest()
            .filter(|manifest| manifest.is_application());
        let mut own = Vec::new();
        for scope in &on_graphs {
            let mut more = Vec::new();
            match (scope, application) {
                (Scope::Fault(check), _) => {
                    own.extend(deployment.faults.iter().filter_map(|(fault, certainty)| {
                        // A file that does not parse is at fault whoever reads it.
                        let certainty = match fault {
                            Fault::Unparsable(_) => Certainty::Known,
                            _ => deployment.certainty.min(*certainty),
                        };
                        let mut finding = weighed(check(&deployed, fault)?, certainty);
                        finding.is_error_if_new = fault.is_the_files_own(certainty);
                        Some(finding)
                    }))
                }
                _ if deployment.is_conjectured => {}
                (Scope::Deployment(check), _) => check(&deployed, &mut more),
                (Scope::Manifest(check), Some(manifest)) => check(&deployed, manifest, &mut more),
                _ => {}
            }
            own.extend(
                more.into_iter()
                    .map(|finding| weighed(finding, deployment.certainty)),
            );
        }
        own.retain(|finding| {
            let place = finding.place.to_string();
            !reported.contains(&place) && said.insert((place, finding.message.clone()))
        });
        found.extend(own);
    }
    for scope in scopes() {
        if let Scope::Graph(check) = scope {
            check(subgraph, found);
        }
    }
}

/// Runs the rules on the clusters' shares of the shared graph. `is_new` accepts those that a plan adds.
pub(super) fn check_shares(
    shares: &[ClusterGraph<'_>],
    is_new: impl Fn(&ClusterId) -> bool,
) -> Vec<Finding> {
    let shares = shares.iter().map(|graph| Share {
        graph,
        is_new: is_new(graph.id()),
    });
    // A collision is reported on the later cluster.
    let shares = shares.sorted_by_key(|share| share.is_new).collect_vec();
    let mut found = Vec::new();
    for scope in scopes() {
        match scope {
            Scope::Shares(check) => check(&shares, &mut found),
            Scope::Served(check) => {
                for (share, deployed) in shares
                    .iter()
                    .flat_map(|share| std::iter::repeat(share).zip(share.applications()))
                {
                    found.extend(
                        check(share, &deployed)
                            .map(|finding| weighed(finding, deployed.deployment.certainty)),
                    );
                }
            }
            _ => {}
        }
    }
    found
}

fn weighed(finding: Finding, certainty: Certainty) -> Finding {
    if certainty == Certainty::Known {
        finding
    } else {
        finding.at_most_warning()
    }
}

pub(super) fn check_branch(branch: &Branch, check: BranchCheck) -> Vec<Finding> {
    let mut found = Vec::new();
    check(branch, &mut found);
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
