//! What two clusters may not share.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::argo::{Certainty, Destination};
use crate::finding::{Finding, Severity};
use crate::rules::Rule;
use crate::rules::claims::{Clash, Collisions, Holder};
use crate::rules::deployed::{Deployed, Share, Subgraph};
use crate::rules::rule::Scope;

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
    scopes: &[
        Scope::Fleet(applications),
        Scope::Graph(made_twice),
        Scope::Shares(namesakes),
    ],
    explanation: "Two Applications in one Argo CD namespace have one name, on one env branch or \
        across them. Where nothing shows that one Argo CD has both, it is a warning.",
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

/// What one maker makes is surely in one Argo CD.
fn made_twice(subgraph: Subgraph<'_>, found: &mut Vec<Finding>) {
    if subgraph.cluster.is_some() {
        return;
    }
    let mut first_holders = HashMap::new();
    for made in subgraph.deployments() {
        let key = (made.deployment.maker, made.deployment.identity());
        let (Some(maker), Some(first)) = (made.made_by(), first_holders.insert(key, made)) else {
            continue;
        };
        let finding = APPLICATION.at(
            made.place(),
            format!(
                "{} makes two Applications named {}",
                maker.deployment.label, made.deployment.label
            ),
        );
        let related = Some(first.place()).filter(|place| *place != finding.place);
        let finding = finding
            .related(related)
            .hint("only one of them is deployed; rename or remove the other");
        // A set stops at that. An Application takes the later one, and warns.
        let stops = maker.deployment.is_set()
            && made.deployment.certainty.min(maker.deployment.certainty) == Certainty::Known;
        found.push(if stops {
            finding
        } else {
            finding.at_most_warning()
        });
    }
}

/// Compares different clusters' Applications. Those that deploy to `in-cluster` and have no root in
/// common are in an Argo CD each, and may have the same names.
fn namesakes(shares: &[Share<'_>], found: &mut Vec<Finding>) {
    let mut holders = HashMap::new();
    for share in shares {
        let mut clashes = Vec::new();
        for made in share.applications() {
            let (graph, deployment) = (made.subgraph.graph, made.deployment);
            let root = graph
                .lineage(deployment)
                .last()
                .filter(|root| root.id != deployment.id);
            let root = root
                .filter(|_| graph.is_in_argocd_of_root(deployment))
                .map(|root| root.id);
            let is_remote = !deployment.application.may_deploy_locally();
            if root.is_none() && !is_remote {
                continue;
            }
            let key = (deployment.identity(), root.filter(|_| !is_remote));
            let (holder, first, first_root) =
                *holders.entry(key).or_insert((share.id(), made, root));
            // Two of one maker are `made_twice`.
            let has_same_maker =
                deployment.maker.is_some() && deployment.maker == first.deployment.maker;
            if holder != share.id() && !has_same_maker {
                let is_known =
                    deployment.certainty.min(first.deployment.certainty) == Certainty::Known;
                clashes.push((
                    made,
                    (holder, first),
                    is_known && root.is_some() && root == first_root,
                ));
            }
        }
        let Some((made, (holder, theirs), is_certain)) = clashes.first() else {
            continue;
        };
        let more = match clashes.len() - 1 {
            0 => String::new(),
            more => format!(", and the same goes for {more} more of {}", share.id()),
        };
        let message = format!(
            "{holder} has an Application named {} too{more}",
            made.deployment.label
        );
        let finding = APPLICATION
            .at(made.place(), message)
.related(Some(theirs.place()).filter(|place| *place != made.place()))
            .related(clashes[1..].iter().map(|(more, ..)| more.place()))
            .hint("in one Argo CD they would overwrite each other; rename one, for a new cluster with --replace");
        found.push(if *is_certain {
            finding
        } else {
            finding.at_most_warning()
        });
    }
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
    scopes: &[
        Scope::Fleet(destinations),
        Scope::Shares(remote_destinations),
    ],
    explanation: "Two clusters of one Argo CD deploy to the same destination, by name or by \
        server. Envs that keep to namespaces of their own may share one. Without an app list, it is a \
        warning unless they have one server.",
};

fn destinations(collisions: &mut Collisions<'_>, found: &mut Vec<Finding>) {
    for clash in collisions.clashes(|claims| &claims.destinations, Holder::key_in_argocd) {
        let (one, other) = (clash.first.id(), clash.later.id());
        if !one.is_same_cluster(other)
            && !clash.is_of_envs_apart()
            && collisions.is_first_of_pair(&clash)
        {
            let message = format!(
                "{one} and {other} both deploy to {}",
                clash.later.claim.name
            );
            let hint = "give each cluster its own; for a new one, --destination sets it";
            found.push(finding(&DESTINATION, &clash, message).hint(hint));
        }
    }
}

/// Envs in one cluster may have a few namespaces in common, such as `monitoring`, and not most.
fn remote_destinations(shares: &[Share<'_>], found: &mut Vec<Finding>) {
    let mut holders: HashMap<_, Vec<(_, HashSet<_>)>> = HashMap::new();
    for share in shares {
        // A placeholder that nothing has filled in is `generator-failed`.
        let Some(destination) = share.graph.filled_destination() else {
            continue;
        };
        let goes_there = |made: &Deployed<'_>| {
            made.deployment.application.destination.as_ref() == Some(destination)
        };
        let there = share.applications().filter(goes_there).collect_vec();
        let own: HashSet<_> = there
            .iter()
            .filter_map(|made| made.deployment.application.namespace.as_ref())
            .collect();
        let earlier = holders.entry(destination).or_default();
        let overlaps = |theirs: &HashSet<_>| {
            2 * own.intersection(theirs).count() > own.len().max(theirs.len())
        };
        if let Some((other, _)) = earlier.iter().find(|(_, theirs)| overlaps(theirs)) {
            let message = format!(
                "{other} and {} both deploy to {destination}, into the same namespaces",
                share.id()
            );
            let finding = DESTINATION.at(there[0].place_of_text(destination.as_str()), message);
            let finding =
                finding.hint("give each cluster its own; for a new one, --destination sets it");
            // A name may mean another cluster in each of two Argo CDs, and a server cannot.
            let is_certain = matches!(destination, Destination::Server(_))
                && there
                    .iter()
                    .all(|made| made.deployment.certainty == Certainty::Known);
            found.push(if is_certain {
                finding
            } else {
                finding.at_most_warning()
            });
        }
        earlier.push((share.id(), own));
    }
}

fn finding(rule: &Rule, clash: &Clash<'_>, message: String) -> Finding {
    rule.at(clash.later.place(), message)
        .related([clash.first.place()])
}
