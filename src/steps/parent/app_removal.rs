//! Deletes the children whose entry is gone from an app list.

use super::commands::{qualified_parent, render, rendered_names};
use crate::argo::{Deployment, Fate};
use crate::fleet::AppOfApps;
use crate::impact::Removed;
use crate::shell::Command;
use crate::steps::programs::{APPLICATIONS, apply, argocd, kubectl};
use crate::steps::{Merge, Step};

pub fn steps(merge: &Merge<'_>, removed: &[Removed<'_>]) -> Vec<Step> {
    let parts = removed
        .iter()
        .filter_map(|part| Some((part.from.app_of_apps.as_deref()?, part)));
    let prune = parts.clone().filter_map(|(cluster, _)| {
        Some(argocd(
            cluster,
            &["app", "sync", &qualified_parent(cluster)?, "--prune"],
        ))
    });
    let parentless = parts.filter(|(cluster, _)| !cluster.has_parent());
    let deletions = parentless.clone().flat_map(|(cluster, part)| {
        let unprotected = part
            .gone()
            .filter(|(gone, fate)| is_child(gone) && *fate != Fate::Protected);
        unprotected.map(|(child, _)| delete(merge, cluster, child))
    });
    // Without a parent, nothing else brings the changed ApplicationSet to Argo CD.
    let with_sets = parentless.filter(|(_, part)| {
        let mut applications = part.gone().filter(|(gone, _)| !gone.is_set()).peekable();
        applications.peek().is_some() && applications.all(|(gone, _)| !is_child(gone))
    });
    let steps = [
        Step::of(
            "sync",
            "Sync the parent with pruning. This is the step that deletes.",
            prune,
        ),
        Step::of(
            "delete",
            "There is no parent in this repository. If it has one elsewhere, sync that with pruning. If not, delete the child.",
            deletions,
        ),
        Step::of(
            "delete",
            "There is no parent in this repository. If it has one elsewhere, sync that. If not, \
             apply the ApplicationSet, which deletes the child.",
            with_sets.map(|(cluster, _)| render(cluster, &merge.merged()).pipe(apply(cluster))),
        ),
    ];
    steps.into_iter().flatten().collect()
}

fn is_child(deployment: &Deployment) -> bool {
    deployment.depth == 1 && !deployment.is_set()
}

fn delete(merge: &Merge<'_>, cluster: &AppOfApps<'_>, child: &Deployment) -> Command {
    let delete = kubectl(cluster, &["delete", APPLICATIONS]);
    if let Some(name) = &child.application.name {
        return delete.with_names([name]);
    }
    // Without Helm, a team's chart does not tell the child's name. It is the one that only the base
    // renders.
    let names_at = |revision: &str| rendered_names(cluster, revision, "application");
    let not_kept = Command::new(["grep", "-vxF"]).with_variable("kept");
    let gone = names_at(&merge.base.commit.to_string()).pipe(not_kept);
    names_at(&merge.merged())
        .assigned_to("kept")
        .and(gone.xargs(delete))
}
