//! How to take a cluster, or one of its apps, out of Argo CD.

use itertools::Itertools;

use super::makers::{
    application_above, apply_by_hand, move_revisions, on_application, to_apply_for,
};
use super::parent::app_removal;
use super::parent::offboarding::Offboarding;
use super::programs::{
    APPLICATIONS, Home, delete, delete_around_argocd, kubectl, orphan, why_spared,
};
use super::{Merge, Step, registration};
use crate::argo::{self, Deployment, Fate};
use crate::error::{Error, Result};
use crate::impact::{Impact, Removed};
use crate::shell::Command;
use crate::text;

/// Without a parent, only the values say which Applications are the cluster's.
pub fn require_known_children(removed: &[Removed<'_>]) -> Result<()> {
    let parents = removed
        .iter()
        .filter_map(|part| part.from.app_of_apps.as_deref());
    let mut parentless = parents.filter(|cluster| !cluster.has_parent());
    match parentless.find_map(|cluster| Some((cluster.id(), cluster.why_children_are_unknown()?))) {
        Some((id, why)) => Err(Error::refused(
            "children-unknown",
            format!("the children of {id} are not known: {why}"),
        )
        .hint("mend that first; `incubate check --all --render` says more")),
        None => Ok(()),
    }
}

/// The steps that take one cluster out of Argo CD. Before the merge, the user follows one of two
/// procedures: KEEP leaves the workloads running, and DELETE deletes them. KEEP is printed first,
/// since it is harmless. The merge and the steps after it come last. `removed` is what the cluster
/// loses.
pub fn of_cluster(merge: &Merge<'_>, impact: &Impact<'_>, removed: &[Removed<'_>]) -> Vec<Step> {
    let (base, shared) = (merge.base.commit.to_string(), in_shared_graph(removed));
    let parent = removed.iter().find_map(|part| Offboarding::of(part, &base));
    let mut steps = Vec::from_iter(merge.push_step());
    if parent.is_none() && shared.iter().all(|part| part.gone().next().is_none()) {
        let title = format!(
            "No Application of {} is known to go. BEFORE the merge, deal with any \
             that reads its files: once they are gone it fails, or prunes.",
            text::list(&impact.subjects)
        );
        let choose = of_assumed(removed).unwrap_or_else(|| Step::new("choose", title, []));
        steps.extend([choose, merge.merge_step()]);
        return steps;
    }
    let unregister = removed
        .first()
        .and_then(|part| registration::unregister(&part.from));
    let rest = if shared.is_empty() {
        ""
    } else {
        ", and then the unmarked ones"
    };
    steps.extend(of_assumed(removed));
    let choose = format!(
        "BEFORE the merge, choose: KEEP the workloads, or DELETE them. Follow only those steps{rest}."
    );
    steps.push(Step::new("choose", choose, []));
    steps.extend(parent.iter().flat_map(Offboarding::keep).flatten());
    steps.extend(
        shared
            .iter()
            .flat_map(|part| keep(part, unregister.as_ref())),
    );
    steps.extend(confirmation(removed, "DELETE: "));
    steps.extend(parent.iter().flat_map(Offboarding::delete).flatten());
    steps.extend(
        shared
            .iter()
            .flat_map(|part| delete_steps(part, impact))
            .flatten(),
    );
    steps.push(merge.merge_step());
    steps.extend(prune(merge, &shared));
    let title = match &parent {
        Some(parent) if shared.is_empty() => parent.why_unregister_last(),
        _ => "DELETE: once the Applications are gone, remove the cluster's Secret from Argo \
              CD. Any earlier, and the workloads are orphaned."
            .to_owned(),
    };
    steps.extend(Step::of("unregister", &title, unregister));
    steps
}

/// What to do about the Applications that are only assumed to exist, which no command may name.
fn of_assumed(removed: &[Removed<'_>]) -> Option<Step> {
    let makers = removed.iter().flat_map(|part| {
        let gone = part.assumed();
        gone.filter_map(|(gone, _)| part.from.graph.maker_of(gone))
    });
    let makers = makers.map(|maker| &maker.label).unique().collect_vec();
    let title = format!(
        "BEFORE the merge, find in Argo CD the cluster's Applications that come from {}: they are only assumed here, \
         so no command names them. To KEEP their workloads, take away their finalizers; those of an ApplicationSet \
         need `preserveResourcesOnDeletion: true`. To DELETE their workloads, have them deleted while the cluster is still registered.",
        text::short_list(&makers, 5)
    );
    (!makers.is_empty()).then(|| Step::new("choose", title, []))
}

/// `removed` is what the clusters lose with one app.
pub fn of_app(merge: &Merge<'_>, removed: &[Removed<'_>]) -> Vec<Step> {
    let shared = in_shared_graph(removed);
    let mut steps = merge.steps();
    steps.extend(confirmation(removed, ""));
    steps.extend(app_removal::steps(merge, removed));
    steps.extend(shared.iter().filter_map(|part| spare_argocd(part, "")));
    steps.extend(Step::of(
        "delete",
        "Delete what was applied by hand, with its workloads.",
        shared.iter().flat_map(|part| delete_by_hand(part)),
    ));
    steps.extend(prune(merge, &shared));
    steps.extend(Step::of(
        "sync",
        "Sync what deployed its other resources, with pruning, unless it has done so by itself.",
        shared.iter().flat_map(|part| prune_resources(part)),
    ));
    steps
}

/// A confirmation counts only once the deletion has begun, so its command is none to run in turn.
fn confirmation(removed: &[Removed<'_>], mark: &str) -> Option<Step> {
    const OPTIONS: [&str; 2] = ["Prune=confirm", "Delete=confirm"];
    let asks_for_all = |made: &&Deployment| {
        OPTIONS
            .iter()
            .any(|option| made.application.has_sync_option(option))
    };
    let is_marked = |made: &Deployment| {
        let options = made
            .manifest()
            .and_then(|own| argo::annotation(&own.root, "argocd.argoproj.io/sync-options"));
        options.is_some_and(|options| OPTIONS.iter().any(|option| options.contains(option)))
    };
    // It is given to the Application that deletes, and not to the one that is deleted.
    let commands = removed.iter().flat_map(|part| {
        let deleting = part.gone().flat_map(move |(gone, _)| {
            let maker = application_above(&part.from, gone)
                .filter(|maker| is_marked(gone) || asks_for_all(maker));
            maker.into_iter().chain(Some(gone).filter(asks_for_all))
        });
        deleting.map(|made| format!("`{}`", on_application(&part.from, "confirm-deletion", made)))
    });
    let commands = commands.unique().collect_vec();
    let title = format!(
        "{mark}Argo CD waits for a confirmation before it deletes some of this. While a step below waits, \
         give it from another terminal: {}.",
        text::short_list(&commands, 3)
    );
    (!commands.is_empty()).then(|| Step::new("delete", title, []))
}

fn in_shared_graph<'r, 'a>(removed: &'r [Removed<'a>]) -> Vec<&'r Removed<'a>> {
    let is_shared = |part: &&Removed<'_>| part.from.app_of_apps.is_none() && !part.is_empty();
    removed.iter().filter(is_shared).collect()
}

fn delete_steps(removed: &Removed<'_>, impact: &Impact<'_>) -> [Option<Step>; 5] {
    let title = "DELETE: delete what was applied by hand, and wait for the workloads to go.";
    [
        left_running(removed),
        deleted_registration(impact).and_then(|file| unregistered_too_soon(removed, file)),
        pruned_installers(removed),
        spare_argocd(removed, "DELETE: "),
        Step::of("delete", title, delete_by_hand(removed)),
    ]
}

/// The file that the change deletes, and that registers a cluster with Argo CD.
fn deleted_registration<'i>(impact: &'i Impact<'_>) -> Option<&'i str> {
    let (before, after) = (impact.before.branch, impact.after.branch);
    let registers = |file: &&str| {
        before.index.text_with(file, argo::SECRET_TYPE).is_some()
            && before
                .checkout
                .manifests(file)
                .iter()
                .any(argo::registers_cluster)
    };
    let changed = impact.changed.iter().map(String::as_str);
    changed
        .filter(|file| !after.files.has_file(file))
        .find(registers)
}

fn prune_resources(removed: &Removed<'_>) -> Vec<Command> {
    let deployments = removed
        .dropped
        .iter()
        .map(|(id, _)| &removed.from.graph[*id]);
    deployments
        .filter(|deployment| !deployment.is_applied_by_hand())
        .map(|application| on_application(&removed.from, "sync", application).with(["--prune"]))
        .collect()
}

/// No command is given, since it would delete more than the list of losses has said.
fn left_running(removed: &Removed<'_>) -> Option<Step> {
    let cluster = &removed.from;
    // Argo CD has to outlive the others, and what is deployed for another cluster stays with that.
    let may_go = |gone: &Deployment| {
        !removed.spares(gone)
            && !removed.installers.contains(&gone.id)
            && cluster
                .served_by(gone)
                .is_none_or(|served| served == cluster.id())
    };
    let orphaned = removed
        .gone()
        .filter(|(gone, fate)| *fate == Fate::Orphaned && !gone.is_set() && may_go(gone))
        .map(|(gone, _)| &gone.label)
        .collect_vec();
    let title = format!(
        "DELETE: the workloads of {} stay, for want of a finalizer. To delete them too, first give \
         each of those Applications `resources-finalizer.argocd.argoproj.io`.",
        text::short_list(&orphaned, 5)
    );
    (!orphaned.is_empty()).then(|| Step::new("delete", title, []))
}

/// Argo CD drops the finalizers of an Application whose cluster it no longer knows.
fn unregistered_too_soon(removed: &Removed<'_>, registration: &str) -> Option<Step> {
    let title = format!(
        "DELETE: this branch also deletes the cluster's Secret, in {registration}. If Argo CD \
         prunes that first, the workloads stay. So first merge a change that takes the \
         Applications away and leaves the Secret."
    );
    let goes_with_the_merge = removed.tops().any(|top| !removed.is_deleted_by_hand(top));
    goes_with_the_merge.then(|| Step::new("delete", title, []))
}

fn keep(removed: &Removed<'_>, unregister: Option<&Command>) -> Vec<Step> {
    let cluster = &removed.from;
    let is_shared = |deployment: &Deployment| {
        let lineage = || cluster.graph.lineage(deployment);
        let likely = lineage().filter_map(|made| cluster.graph.likely_maker_of(made));
        lineage()
            .skip(1)
            .chain(likely)
            .any(|above| above.manifest().is_some() && !removed.has(above))
    };
    let gone = removed
        .gone()
        .map(|(deployment, _)| deployment)
        .filter(|deployment| cluster.graph.is_in_argocd_of_root(deployment));
    // A maker that stays would put back the finalizers of what it makes.
    let (shared, own): (Vec<_>, Vec<_>) = gone.partition(|deployment| is_shared(deployment));
    // Removing the cluster's Secret protects only what is deployed to that cluster.
    let is_in_cluster = |made: &&Deployment| {
        !made.application.may_deploy_locally() && !cluster.deploys_to_another(made)
    };
    let makes_others = |deployment: &Deployment| {
        deployment.is_set() || cluster.graph.below(deployment.id).next().is_some()
    };
    let exposed = shared
        .iter()
        .copied()
        .filter(|deployment| !is_in_cluster(deployment) && !makes_others(deployment))
        .map(|deployment| &deployment.label)
        .collect_vec();

    let mut steps = Vec::from_iter(Step::of(
        "keep",
        "KEEP: delete the Applications from the top down, without their finalizers.",
        orphan(cluster, own.into_iter()),
    ));
    let title = "KEEP: remove the cluster's Secret from Argo CD, which can then delete nothing \
         there. If a file or a tool of yours would restore it, stop that first.";
    steps.extend(Step::of("keep", title, unregister.cloned()));
    if !exposed.is_empty() {
        steps.push(Step::new(
            "keep",
            format!(
                "KEEP: the merge makes Argo CD delete {}, and a command cannot disarm them, \
             since their maker would undo it. First merge a change that takes away their \
             finalizers, or that gives their ApplicationSet `preserveResourcesOnDeletion: \
             true`.",
                text::short_list(exposed, 5)
            ),
            [],
        ));
    }
    steps
}

/// `procedure` starts the title.
fn spare_argocd(removed: &Removed<'_>, procedure: &str) -> Option<Step> {
    Step::of(
        "delete",
        &format!("{procedure}{}", why_spared(removed)),
        delete_around_argocd(removed),
    )
}

/// No command can disarm these, since their maker stays.
fn pruned_installers(removed: &Removed<'_>) -> Option<Step> {
    let installers = removed.pruned_installers();
    let title = format!(
        "DELETE: the merge deletes {}, which installs Argo CD, and Argo CD has to outlive the others. \
         So first merge a change that takes away only the other Applications.",
        text::short_list(installers.iter().map(|made| &made.label), 3)
    );
    (!installers.is_empty()).then(|| Step::new("delete", title, []))
}

fn delete_by_hand(removed: &Removed<'_>) -> Vec<Command> {
    let cluster = &removed.from;
    let by_hand = removed
        .tops()
        .filter(|top| removed.is_deleted_by_hand(top) && !removed.spares(top));
    let with_cascade = |top: &Deployment| {
        if top.is_set() {
            return vec![delete(cluster, top)];
        }
        vec![
            on_application(cluster, "delete", top).with(["--cascade", "--yes"]),
            kubectl(&Home::of(top, cluster), &["wait", APPLICATIONS])
                .with_names([&top.label])
                .with(["--for=delete", "--timeout=30m"]),
        ]
    };
    by_hand.flat_map(with_cascade).collect()
}

/// The steps after the merge that make Argo CD prune the Applications whose maker stays. They apply
/// the changed ApplicationSets, move the makers' revisions where that is needed, and sync the
/// makers with pruning.
fn prune(merge: &Merge<'_>, all: &[&Removed<'_>]) -> Vec<Step> {
    let tops = all
        .iter()
        .flat_map(|removed| {
            removed
                .tops()
                .filter_map(move |top| Some((removed, top, to_apply_for(&removed.from, top)?)))
        })
        .collect_vec();
    let sets = tops
        .iter()
        .filter(|(_, top, applied)| top.id != applied.id)
        .map(|(removed, _, set)| (&removed.from, *set));
    let makers = tops.iter().filter_map(|(removed, _, applied)| {
        let maker = application_above(&removed.from, applied)?;
        (!removed.has(maker) && !maker.is_conjectured).then_some((&removed.from, maker))
    });
    let syncs = makers
        .clone()
        .map(|(cluster, maker)| on_application(cluster, "sync", maker).with(["--prune"]));
    let steps = [
        Step::of(
            "apply",
            "Apply the changed ApplicationSets, which deletes what they no longer make.",
            apply_by_hand(merge, sets),
        ),
        move_revisions(makers),
        Step::of(
            "sync",
            "Sync what made them, with pruning, unless it has done so by itself.",
            syncs,
        ),
    ];
    steps.into_iter().flatten().collect()
}
