//! After an app is added to, or removed from, clusters that exist.

use super::merge::Merge;
use super::programs::{self, APPLICATIONS, argocd, kubectl, qualified_parent, rendered_names};
use super::{Step, onboarding};
use crate::argo::{Fate, Removal};
use crate::fleet::{AppOfApps, Child, Lost};
use crate::shell::Command;

/// `clusters` are as they are after the merge.
pub fn to_add(merge: &Merge<'_>, clusters: &[AppOfApps<'_>], app: &str) -> Vec<Step> {
    [
        merge.steps(),
        onboarding::prepare(clusters, |name| name == app),
        onboarding::create_children(merge, clusters),
    ]
    .concat()
}

/// `clusters` are as they are before the merge, and `lost` holds what each of them loses.
pub fn to_remove(merge: &Merge<'_>, clusters: &[AppOfApps<'_>], lost: &[Lost]) -> Vec<Step> {
    let prune = |cluster| {
        Some(argocd(
            cluster,
            &["app", "sync", &qualified_parent(cluster)?, "--prune"],
        ))
    };

    let parentless = clusters
        .iter()
        .zip(lost)
        .filter(|(cluster, _)| !cluster.has_parent());
    let deletions = parentless.flat_map(|(cluster, lost)| {
        let unprotected = lost
            .children
            .iter()
            .filter(|child| child.fate(Removal::Pruning) != Fate::Protected);
        unprotected.map(|child| delete(merge, cluster, child))
    });
    let by_hand =
        "There is no parent in this env. If no tooling of yours prunes it, delete the child.";

    let mut steps = merge.steps();
    steps.extend(Step::of(
        "sync",
        "Sync the parent with pruning. This is the step that deletes.",
        clusters.iter().filter_map(prune),
    ));
    steps.extend(Step::of("delete", by_hand, deletions));
    // Without a parent, nothing else brings the changed ApplicationSet to Argo CD.
    let with_sets = clusters.iter().zip(lost).filter(|(cluster, lost)| {
        !cluster.has_parent() && lost.children.is_empty() && !lost.descendants.is_empty()
    });
    steps.extend(Step::of(
        "delete",
        "There is no parent in this env. If no tooling of yours does, \
             apply the ApplicationSet, which deletes the child.",
        with_sets.map(|(cluster, _)| {
            programs::render(cluster, &merge.merged()).pipe(programs::apply(cluster))
        }),
    ));
    steps
}

fn delete(merge: &Merge<'_>, cluster: &AppOfApps<'_>, child: &Child) -> Command {
    let delete = kubectl(cluster, &["delete", APPLICATIONS]);
    if let Some(name) = &child.name {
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
