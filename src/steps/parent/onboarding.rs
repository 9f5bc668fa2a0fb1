//! From a merged app list to children that are Synced.

use std::collections::HashSet;

use itertools::Itertools;

use super::commands::{qualified_parent, render};
use crate::fleet::{AppOfApps, Fleet};
use crate::steps::makers::apply_file;
use crate::steps::programs::{apply, argocd};
use crate::steps::{Merge, Step};

/// The steps for the AppProjects of each Argo CD that gets its first cluster.
pub fn first_projects(merge: &Merge<'_>, clusters: &[AppOfApps<'_>]) -> Vec<Step> {
    let first = first_in_their_argocd(merge.fleet, clusters);
    first
        .filter_map(|cluster| projects(merge, cluster))
        .collect()
}

pub fn apply_parents(merge: &Merge<'_>, clusters: &[AppOfApps<'_>]) -> Option<Step> {
    let apply = |cluster: &AppOfApps<'_>| {
        Some(apply_file(merge, cluster, cluster.paths().parent.as_ref()?))
    };
    Step::of(
        "apply",
        "Apply the parent, in the cluster that Argo CD runs in.",
        clusters.iter().filter_map(apply),
    )
}

pub fn look(clusters: &[AppOfApps<'_>]) -> Option<Step> {
    let look = |cluster: &AppOfApps<'_>| match qualified_parent(cluster) {
        Some(name) => argocd(cluster, &["app", "get", &name]),
        None => argocd(
            cluster,
            &[
                "app",
                "list",
                "--app-namespace",
                &cluster.id().env.namespace,
            ],
        ),
    };
    Step::of("look", "Look at the children.", clusters.iter().map(look))
}

/// One cluster for each Argo CD that had none before, and so has no AppProjects yet.
fn first_in_their_argocd<'c, 'a>(
    before: &Fleet,
    clusters: &'c [AppOfApps<'a>],
) -> impl Iterator<Item = &'c AppOfApps<'a>> {
    let in_use: HashSet<_> = before
        .clusters()
        .map(|cluster| &cluster.id().env.namespace)
        .collect();
    let is_first = move |cluster: &&AppOfApps<'_>| {
        cluster.argocd().is_own() || !in_use.contains(&cluster.id().env.namespace)
    };
    clusters
        .iter()
        .filter(is_first)
        .unique_by(|cluster| (cluster.argocd(), &cluster.id().env.namespace))
}

fn projects(merge: &Merge<'_>, cluster: &AppOfApps<'_>) -> Option<Step> {
    let (namespace, wanted) = (
        &cluster.id().env.namespace,
        &cluster.layout().projects.of_children,
    );
    if wanted.is_empty() {
        return None;
    }
    let files = wanted
        .iter()
        .filter_map(|name| Some(cluster.branch().project(name, namespace)?.path()))
        .unique()
        .collect_vec();
    let title = if files.is_empty() {
        format!(
            "Make sure that {namespace} has the AppProjects {}: without them no child syncs.",
            wanted.join(" and ")
        )
    } else {
        format!("Apply the AppProjects, which are new in {namespace}: without them no child syncs.")
    };
    let commands = files.iter().map(|file| apply_file(merge, cluster, file));
    Some(Step::new("projects", title, commands))
}

/// What the catalog says a person has to do for the apps that `is_new` accepts.
pub fn prepare(clusters: &[AppOfApps<'_>], is_new: impl Fn(&str) -> bool) -> Vec<Step> {
    let notes = clusters.iter().flat_map(|cluster| {
        let catalog = cluster.fleet().settings.catalog().ok();
        let entries = cluster
            .values
            .iter()
            .flat_map(|values| values.running())
            .filter(|entry| is_new(&entry.name));
        let apps = entries.filter_map(move |entry| catalog?.app_of(entry, cluster.chart()));
        apps.flat_map(|app| {
            app.about
                .notes
                .iter()
                .map(|note| format!("{}: {note}", app.name))
        })
    });
    notes
        .unique()
        .map(|note| Step::new("prepare", note, []))
        .collect()
}

/// Syncing each parent or, for a cluster that has none, applying its children.
pub fn create_children(merge: &Merge<'_>, clusters: &[AppOfApps<'_>]) -> Vec<Step> {
    let sync = |cluster| {
        Some(argocd(
            cluster,
            &["app", "sync", &qualified_parent(cluster)?],
        ))
    };

    let parentless = clusters.iter().filter(|cluster| !cluster.has_parent());
    let apply_children =
        |cluster| render(cluster, &merge.merged()).pipe(apply(cluster).with(["-f", "-"]));
    let by_hand = "There is no parent in this repository. If the other clusters get theirs from elsewhere, \
         such as Terraform, add one there for this cluster. If nothing reads its values file, apply the children.";

    let sync = Step::of(
        "sync",
        "Sync the parent, which creates the children.",
        clusters.iter().filter_map(sync),
    );
    let apply = Step::of("apply", by_hand, parentless.map(apply_children));
    sync.into_iter().chain(apply).collect()
}
