//! From a review branch to a new cluster, or a new app, that is Synced.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::{
    application_above, apply_by_hand, apply_file, carrier, move_revisions, on_application,
    other_repositories,
};
use crate::argo::{self, Certainty, Deployment, Destination};
use crate::fleet::ClusterGraph;
use crate::shell::Command;
use crate::steps::programs::{Home, Managed, argocd};
use crate::steps::{Merge, Step};
use crate::text;

/// `clusters` are the new ones, as they are after the merge.
pub fn of_clusters(merge: &Merge<'_>, clusters: &[ClusterGraph<'_>]) -> Vec<Step> {
    let mut steps = merge.steps();
    steps.extend(other_repositories::step(clusters));
    steps.extend(register(clusters));
    steps.extend(Step::of(
        "projects",
        "Apply the AppProjects, which nothing in this repository deploys.",
        clusters.iter().flat_map(|cluster| projects(merge, cluster)),
    ));
    let unread = clusters
        .iter()
        .filter(|cluster| cluster.applications().next().is_none() && !cluster.is_only_registered())
        .map(|cluster| cluster.cluster.paths.main_file().to_owned());
    steps.extend(bring(merge, clusters, &unread.collect_vec(), |_, _| true));
    steps
}

/// `before` and `after` are the same clusters.
pub fn of_app(
    merge: &Merge<'_>,
    before: &[ClusterGraph<'_>],
    after: &[ClusterGraph<'_>],
) -> Vec<Step> {
    let known: HashSet<_> = before
        .iter()
        .flat_map(|cluster| {
            cluster
                .deployments()
                .map(|deployment| (cluster.id(), deployment.identity()))
        })
        .collect();
    // How many Applications it has, and how many files they read.
    let reach = |cluster: &ClusterGraph<'_>| -> usize {
        cluster
            .applications()
            .filter(|made| is_live(cluster, made))
            .map(|made| 1 + made.files().count())
            .sum()
    };
    let reach_before: HashMap<_, _> = before
        .iter()
        .map(|cluster| (cluster.id(), reach(cluster)))
        .collect();
    let unread = after
        .iter()
        .filter(|cluster| reach_before.get(cluster.id()) == Some(&reach(cluster)))
        .filter(|cluster| cluster.sets_over_registered_clusters().next().is_none())
        .map(|cluster| format!("what {} gains", cluster.id().name));
    [
        merge.steps(),
        bring(
            merge,
            after,
            &unread.collect_vec(),
            |cluster, deployment| !known.contains(&(cluster.id(), deployment.identity())),
        ),
    ]
    .concat()
}

/// What it takes for the Applications that `is_new` accepts to appear. `unread` is what is new, and
/// read by none.
fn bring(
    merge: &Merge<'_>,
    clusters: &[ClusterGraph<'_>],
    unread: &[String],
    is_new: impl Fn(&ClusterGraph<'_>, &Deployment) -> bool,
) -> Vec<Step> {
    let mut carriers = Vec::new();
    for cluster in clusters {
        let new = cluster
            .deployments()
            .filter(|deployment| is_live(cluster, deployment) && is_new(cluster, deployment));
        carriers.extend(
            new.filter_map(|deployment| carrier(cluster, deployment))
                .map(|carrier| (cluster, carrier)),
        );
    }
    carriers.sort_by_key(|(cluster, carrier)| cluster.graph.lineage(carrier).count());
    let makers = carriers
        .iter()
        .filter_map(|(cluster, carrier)| Some((*cluster, application_above(cluster, carrier)?)));
    let syncs = makers
        .clone()
        .filter(|(cluster, maker)| {
            !maker.is_automated() && cluster.graph.is_in_argocd_of_root(maker)
        })
        .map(|(cluster, maker)| on_application(cluster, "sync", maker));
    let mut steps = Vec::from_iter(Step::of(
        "apply",
        "Apply what no Application of this repository deploys, in the cluster \
                 that Argo CD runs in.",
        apply_by_hand(merge, carriers.iter().copied()),
    ));
    steps.extend(move_revisions(makers));
    steps.extend(Step::of(
        "sync",
        "Sync what makes the new Applications, since it does not sync by itself.",
        syncs,
    ));

    let look = if !unread.is_empty() {
        format!(
            "No Application in this repository is known to read {}. Point Argo CD at \
                 it as you did for the other clusters, and look at the result.",
            text::short_list(unread, 3)
        )
    } else if steps.is_empty() {
        "There is nothing to apply: Argo CD picks it up by itself, within a few \
             minutes. Look at the Applications."
            .to_owned()
    } else {
        "Look at the Applications.".to_owned()
    };
    steps.extend(Step::of(
        "look",
        &look,
        clusters.iter().map(list_applications),
    ));
    steps
}

/// A file that its kustomization leaves out is switched off.
fn is_live(cluster: &ClusterGraph<'_>, deployment: &Deployment) -> bool {
    let root = cluster.graph.lineage(deployment).last();
    deployment.manifest().is_some()
        && root.is_some_and(|root| root.is_applied_by_hand() || root.certainty == Certainty::Known)
}

fn list_applications(cluster: &ClusterGraph<'_>) -> Command {
    let list = argocd(cluster, &["app", "list"]);
    // Only its Applications tell which namespace they are in.
    match cluster.applications().next() {
        Some(first) => list.with(["--app-namespace", Home::of(first, cluster).namespace()]),
        None => list,
    }
}

fn projects(merge: &Merge<'_>, cluster: &ClusterGraph<'_>) -> Vec<Command> {
    let (branch, paths) = (cluster.cluster.branch, cluster.cluster.paths);
    let is_concerned = |file: &&str| {
        branch.entries_of(paths, file).next().is_some()
            || branch
                .owner_of(file)
                .is_some_and(|(owner, _)| owner.id == paths.id)
    };
    let is_deployed = |file: &str| {
        cluster
            .graph
            .deployments
            .iter()
            .any(|deployment| deployment.depends_on(file))
    };
    let files = branch
        .projects()
        .iter()
        .map(|project| project.path())
        .filter(is_concerned)
        .filter(|file| !is_deployed(file));
    files.map(|file| apply_file(merge, cluster, file)).collect()
}

fn register(clusters: &[ClusterGraph<'_>]) -> Option<Step> {
    let mut title =
        "Register the cluster, unless a Secret of yours does. The first argument is its \
         context in your kubeconfig."
            .to_owned();
    let mut commands = Vec::new();
    for cluster in clusters.iter().filter(|cluster| {
        cluster.remote_destination().is_some()
            || cluster.sets_over_registered_clusters().next().is_some()
    }) {
        let name = match cluster.remote_destination() {
            Some(Destination::Name(name)) => name,
            _ => &cluster.id().name,
        };
        let mut labels = cluster.cluster.branch.survey().clusters.labels_of(name);
        if labels.is_none()
            && commands.is_empty()
            && let asked @ [_, ..] = &selected_labels(cluster)[..]
        {
            title += &format!(
                " ApplicationSets pick it up by its labels: add `--label` for those \
                     that apply, of {}.",
                text::short_list(asked, 12)
            );
        }
        let labels = labels
            .get_or_insert_default()
            .iter()
            .flat_map(|(key, value)| ["--label".to_owned(), format!("{key}={value}")]);
        let add = argocd(&Home::of_registration(cluster), &["cluster", "add"]).with_names([name]);
        commands.push(add.with(["--name", name]).with(labels));
    }
    Step::of("register", &title, commands)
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
