//! What two clusters may not share.

use std::collections::HashMap;

use crate::argo::Certainty;
use crate::argo::Deployment;
use crate::finding::{Finding, Severity};
use crate::fleet::ClusterGraph;
use crate::layout::ClusterId;
use crate::rules::Rule;
use crate::rules::claims::{Clash, Collisions, Holder};
use crate::rules::deployed::Scene;
use crate::rules::rule::Scope;
use itertools::Itertools;

pub static BOTH_KINDS: Rule = Rule {
    name: "app-in-both-kinds",
    severity: Severity::Error,
    scopes: &[Scope::Fleet(both_kinds)],
    explanation: "A cluster's infra and apps files have the same app. Deleting one parent would \
        destroy the other's workloads.",
};

fn both_kinds(collisions: &mut Collisions<'_>, found: &mut Vec<Finding>) {
    for clash in collisions.clashes(|claims| &claims.apps, Holder::key_in_cluster) {
        let Clash { first, later } = clash;
        if first.id().kind != later.id().kind {
            // Each app is reported, and the rules below then pass over the pair.
            collisions.is_first_of_pair(&clash);
            let message = format!(
                "{} is in both the infra and the apps file of {}",
                later.claim.name,
                later.id().name
            );
            let hint =
                "deleting one parent would destroy the other's workloads; keep it in one file";
            found.push(finding(&BOTH_KINDS, &clash, message).hint(hint));
        }
    }
}

pub static APPLICATION: Rule = Rule {
    name: "duplicate-application",
    severity: Severity::Error,
    scopes: &[Scope::Fleet(applications), Scope::Graph(made_twice)],
    explanation: "Two Applications in one Argo CD namespace have one name, on one env branch or \
        across them.",
};

fn applications(collisions: &mut Collisions<'_>, found: &mut Vec<Finding>) {
    for clash in collisions.clashes(|claims| &claims.applications, Holder::key_in_argocd) {
        // Two entries of one name are `duplicate-entry`.
        if !clash.is_with_itself() && collisions.is_first_of_pair(&clash) {
            let message = format!(
                "two Applications in {} are named {}",
                clash.later.namespace(),
                clash.later.claim.name
            );
            found.push(
                finding(&APPLICATION, &clash, message)
                    .hint("they would overwrite each other; rename one"),
            );
        }
    }
}

/// Outside the clusters there may be many Argo CDs, so only what one maker makes is compared.
fn made_twice(scene: Scene<'_>, found: &mut Vec<Finding>) {
    if scene.cluster.is_some() {
        return;
    }
    let mut first_holders = HashMap::new();
    for made in scene.deployments() {
        let key = (made.maker, made.deployment.identity());
        let (Some(maker), Some(first)) = (made.made_by(), first_holders.insert(key, made)) else {
            continue;
        };
        let finding = APPLICATION.at(
            made.place(),
            format!(
                "{} makes two Applications named {}",
                maker.label, made.label
            ),
        );
        let related = Some(first.place()).filter(|place| *place != finding.place);
        let finding = finding
            .related(related)
            .hint("only one of them is deployed; rename or remove the other");
        // A set stops at that. An Application takes the later one, and warns.
        let stops = maker.is_set() && made.certainty.min(maker.certainty) == Certainty::Known;
        found.push(if stops {
            finding
        } else {
            finding.at_most_warning()
        });
    }
}

/// The Applications of the clusters that `is_new` accepts whose names another cluster's have, where
/// both deploy to remote clusters. Nothing says that one Argo CD has both, so these are warnings.
pub fn namesakes_among(
    clusters: &[ClusterGraph<'_>],
    is_new: impl Fn(&ClusterId) -> bool,
) -> Vec<Finding> {
    let (mut holders, mut found) = (HashMap::new(), Vec::new());
    for cluster in clusters
        .iter()
        .sorted_by_key(|cluster| is_new(cluster.id()))
    {
        let scene = Scene {
            fleet: cluster.cluster.fleet,
            branch: cluster.cluster.branch,
            cluster: None,
            graph: &cluster.graph,
        };
        let is_remote = |made: &&Deployment| {
            made.certainty > Certainty::Tentative
                && made
                    .application
                    .destination
                    .as_ref()
                    .is_some_and(|to| !to.is_local())
        };
        let shared = cluster.applications().filter(is_remote).filter_map(|made| {
            let holder = *holders.entry(made.identity()).or_insert(cluster.id());
            (holder != cluster.id() && is_new(cluster.id())).then_some((made, holder))
        });
        if let [(first, holder), more @ ..] = &shared.collect_vec()[..] {
            let finding = APPLICATION.at(
                scene.with(first).place(),
                format!("{holder} has an Application named {} too", first.label),
            );
            found.push(
                finding
                    .related(more.iter().map(|(made, _)| scene.with(made).place()))
                    .hint("in one Argo CD they would overwrite each other; rename with --replace")
                    .at_most_warning(),
            );
        }
    }
    found
}

pub static CASE: Rule = Rule {
    name: "name-case",
    severity: Severity::Error,
    scopes: &[Scope::Fleet(cases)],
    explanation: "Two clusters' names differ only in case, so their files are one on macOS and \
        Windows.",
};

fn cases(collisions: &mut Collisions<'_>, found: &mut Vec<Finding>) {
    for clash in collisions.clashes(
        |claims| std::slice::from_ref(&claims.name),
        |holder| holder.claim.name.to_lowercase(),
    ) {
        let (one, other) = (&clash.first.claim.name, &clash.later.claim.name);
        if one != other && collisions.is_first_of_pair(&clash) {
            let message = format!("the clusters {one} and {other} differ only in case");
            found.push(
                finding(&CASE, &clash, message)
                    .hint("on macOS and Windows their files are one; rename one"),
            );
        }
    }
}

pub static DESTINATION: Rule = Rule {
    name: "shared-destination",
    severity: Severity::Error,
    scopes: &[Scope::Fleet(destinations)],
    explanation: "Two clusters of one Argo CD deploy to the same destination, by name or by \
        server.",
};

fn destinations(collisions: &mut Collisions<'_>, found: &mut Vec<Finding>) {
    for clash in collisions.clashes(|claims| &claims.destinations, Holder::key_in_argocd) {
        let (one, other) = (clash.first.id(), clash.later.id());
        if !one.is_same_cluster(other) && collisions.is_first_of_pair(&clash) {
            let message = format!(
                "{one} and {other} both deploy to {}",
                clash.later.claim.name
            );
            let hint = "give each cluster its own; for a new one, --destination sets it";
            found.push(finding(&DESTINATION, &clash, message).hint(hint));
        }
    }
}

fn finding(rule: &Rule, clash: &Clash<'_>, message: String) -> Finding {
    rule.at(clash.later.place(), message)
        .related([clash.first.place()])
}
