//! Gives Argo CD a cluster's Secret, and takes it away.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::Step;
use super::programs::{Home, Managed, argocd};
use crate::argo::{self, Deployment, Destination};
use crate::fleet::{AppOfApps, ClusterGraph, Fleet};
use crate::layout::ArgoCd;
use crate::shell::Command;
use crate::{names, text};

/// `parents` are the new clusters that have an app list, and `shares` the others.
pub fn register(
    before: &Fleet,
    parents: &[AppOfApps<'_>],
    shares: &[&ClusterGraph<'_>],
) -> Option<Step> {
    let known: HashSet<_> = before
        .clusters()
        .map(|cluster| (&cluster.id().env.namespace, &cluster.id().name))
        .collect();
    let is_new = |cluster: &&AppOfApps<'_>| {
        cluster.argocd() == ArgoCd::Shared
            && !known.contains(&(&cluster.id().env.namespace, &cluster.id().name))
    };
    let names = parents
        .iter()
        .filter(is_new)
        .map(|cluster| (cluster, cluster.destination_name()));
    let of_parents = names
        .filter(|(_, name)| name != names::IN_CLUSTER)
        .map(|(cluster, name)| add(cluster, &name));
    let is_remote = |share: &&&ClusterGraph<'_>| {
        share.remote_destination().is_some()
            || share.sets_over_registered_clusters().next().is_some()
    };
    let remote = shares.iter().filter(is_remote).collect_vec();
    let of_shares = remote.iter().map(|share| {
        let labels = declared_labels(share).into_iter().flatten();
        let flags =
            labels.flat_map(|(key, value)| ["--label".to_owned(), format!("{key}={value}")]);
        add(&Home::of_registration(share), name_in_argocd(share)).with(flags)
    });
    let exception = if remote.is_empty() {
        ""
    } else {
        ", unless a Secret of yours does"
    };
    let mut title = format!(
        "Register the cluster{exception}. The first argument is its context in your kubeconfig."
    );
    let unlabelled = remote
        .first()
        .filter(|share| declared_labels(share).is_none());
    if let Some(asked @ [_, ..]) = unlabelled.map(|share| selected_labels(share)).as_deref() {
        title += &format!(
            " ApplicationSets pick it up by its labels: add `--label` for those that apply, of {}.",
            text::short_list(asked, 12)
        );
    }
    Step::of("register", &title, of_parents.chain(of_shares))
}

fn add(home: &impl Managed, name: &str) -> Command {
    argocd(home, &["cluster", "add"])
        .with_names([name])
        .with(["--name", name])
}

fn name_in_argocd<'g>(share: &'g ClusterGraph<'_>) -> &'g str {
    match share.remote_destination() {
        Some(Destination::Name(name)) if name != names::MARKER => name,
        _ => &share.id().name,
    }
}

/// The labels of the Secret that the repository has for the cluster, if it has one.
fn declared_labels(share: &ClusterGraph<'_>) -> Option<Vec<(String, String)>> {
    share
        .cluster
        .branch
        .declared()
        .clusters
        .labels_of(name_in_argocd(share))
}

/// The labels that the cluster generators ask for, the commonest first.
fn selected_labels(cluster: &ClusterGraph<'_>) -> Vec<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    let sets = cluster
        .sets_over_registered_clusters()
        .filter_map(Deployment::manifest);
    for selector in sets
        .flat_map(argo::cluster_generators)
        .filter_map(|options| options.get("selector"))
    {
        let exact = selector
            .get("matchLabels")
            .into_iter()
            .flat_map(|labels| labels.pairs())
            .map(|(key, _, value)| (key, value.text().unwrap_or_default().to_owned()));
        let terms = selector
            .items_at("matchExpressions")
            .iter()
            .filter(|term| matches!(term.text_at("operator"), Some("In" | "Exists")));
        let one_of = terms
            .filter_map(|term| Some((term.text_at("key")?, term.texts_at("values").join("|"))));
        for (key, value) in exact
            .chain(one_of)
            .filter(|(key, _)| *key != argo::SECRET_TYPE)
        {
            *counts.entry(format!("{key}={value}")).or_default() += 1;
        }
    }
    counts
        .into_iter()
        .sorted_by_key(|(_, count)| std::cmp::Reverse(*count))
        .map(|(label, _)| label)
        .collect()
}

/// The command that removes the cluster's Secret, unless Argo CD needs none for it, or still needs it
/// for the cluster's other kind or for another env.
pub fn unregister(from: &ClusterGraph<'_>) -> Option<Command> {
    let home = Home::of_registration(from);
    let name = match &from.app_of_apps {
        Some(parent) if parent.argocd().is_own() || parent.cluster.twin().is_some() => return None,
        Some(parent) => parent.destination_name(),
        None if from.shares_destination() => return None,
        None => from.remote_destination()?.to_string(),
    };
    let remove = argocd(&home, &["cluster", "rm"])
        .with_names([&name])
        .with(["--yes"]);
    (name != names::IN_CLUSTER).then_some(remove)
}
