//! How to take a cluster, or one of its apps, out of Argo CD.

use itertools::Itertools;

use super::{application_above, apply_by_hand, carrier, move_revisions, on_application};
use crate::argo::{Deployment, Destination, Fate};
use crate::fleet::Departure;
use crate::shell::Command;
use crate::steps::programs::{
    APPLICATIONS, Home, argocd, delete, delete_around, kubectl, orphan, why_spared,
};
use crate::steps::{Merge, Step};
use crate::text;

/// Both procedures, which come before the merge, and what follows either. The harmless one is
/// first. `registration` is the file of the cluster's Secret, if the merge deletes that too.
pub fn of_cluster(
    merge: &Merge<'_>,
    departure: &Departure<'_>,
    registration: Option<&str>,
) -> Vec<Step> {
    let (cluster, departures) = (departure.from, std::slice::from_ref(departure));
    let unregister = cluster.remote_destination().map(|destination| {
        let (Destination::Name(name) | Destination::Server(name)) = destination;
        argocd(&Home::of_registration(cluster), &["cluster", "rm"])
            .with_names([name])
            .with(["--yes"])
    });
    if departure.gone.is_empty() {
        let title = format!(
            "No Application of {} is known to go. BEFORE the merge, deal with any \
                 that reads its files: once they are gone it fails, or prunes.",
            cluster.id()
        );
        return [
            merge.push_step(),
            Some(Step::new("choose", title, [])),
            Some(merge.merge_step()),
        ]
        .into_iter()
        .flatten()
        .collect();
    }
    let choose = "BEFORE the merge, choose: KEEP the workloads, or DELETE them. Follow only those \
         steps, and then the unmarked ones.";
    let mut steps = Vec::from_iter(merge.push_step());
    steps.push(Step::new("choose", choose, []));
    steps.extend(keep(departure, unregister.as_ref()));
    steps.extend(left_running(departure));
    steps.extend(registration.and_then(|file| unregistered_too_soon(departure, file)));
    steps.extend(pruned_installers(departure));
    steps.extend(spare_argocd(departure, "DELETE: "));
    steps.extend(Step::of(
        "delete",
        "DELETE: delete what was applied by hand, and wait for the workloads to go.",
        delete_by_hand(departure),
    ));
    steps.push(merge.merge_step());
    steps.extend(prune(merge, departures));
    steps.extend(Step::of(
        "unregister",
        "DELETE: once the Applications are gone, remove the cluster's Secret from Argo \
         CD. Any earlier, and the workloads are orphaned.",
        unregister,
    ));
    steps
}

pub fn of_app(merge: &Merge<'_>, departures: &[Departure<'_>]) -> Vec<Step> {
    let mut steps = merge.steps();
    steps.extend(
        departures
            .iter()
            .filter_map(|departure| spare_argocd(departure, "")),
    );
    steps.extend(Step::of(
        "delete",
        "Delete what was applied by hand, with its workloads.",
        departures.iter().flat_map(delete_by_hand),
    ));
    steps.extend(prune(merge, departures));
    steps.extend(Step::of(
        "sync",
        "Sync what deployed its other resources, with pruning, unless it has done so by itself.",
        departures.iter().flat_map(prune_resources),
    ));
    steps
}

fn prune_resources(departure: &Departure<'_>) -> Vec<Command> {
    let deployments = departure.dropped.iter().map(|(deployment, _)| deployment);
    deployments
        .filter(|deployment| !deployment.is_applied_by_hand())
        .map(|application| on_application(departure.from, "sync", application).with(["--prune"]))
        .collect()
}

/// No command is given, since it would delete more than the list of losses has said.
fn left_running(departure: &Departure<'_>) -> Option<Step> {
    let cluster = departure.from;
    // Argo CD has to outlive the others, and what is deployed for another cluster stays with that.
    let may_go = |gone: &Deployment| {
        let served = cluster
            .cluster
            .branch
            .cluster_served_by(gone, &cluster.graph.deployments);
        !departure.spares(gone)
            && !gone.is_among(&departure.installers)
            && served.is_none_or(|served| served.id == *cluster.id())
    };
    let orphaned = departure
        .gone
        .iter()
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
fn unregistered_too_soon(departure: &Departure<'_>, registration: &str) -> Option<Step> {
    let title = format!(
        "DELETE: this branch also deletes the cluster's Secret, in {registration}. If Argo CD \
         prunes that first, the workloads stay. So first merge a change that takes the \
         Applications away and leaves the Secret."
    );
    let goes_with_the_merge = departure
        .tops()
        .any(|top| !departure.is_deleted_by_hand(top));
    goes_with_the_merge.then(|| Step::new("delete", title, []))
}

fn keep(departure: &Departure<'_>, unregister: Option<&Command>) -> Vec<Step> {
    let cluster = departure.from;
    let is_shared = |deployment: &Deployment| {
        let lineage = || cluster.graph.lineage(deployment);
        let likely = lineage().filter_map(|made| cluster.graph.likely_maker_of(made));
        lineage()
            .skip(1)
            .chain(likely)
            .any(|above| above.manifest().is_some() && !departure.has(above))
    };
    let gone = departure
        .gone
        .iter()
        .map(|(deployment, _)| *deployment)
        .filter(|deployment| cluster.graph.is_in_argocd_of_root(deployment));
    // A maker that stays would put back the finalizers of what it makes.
    let (shared, own): (Vec<_>, Vec<_>) = gone.partition(|deployment| is_shared(deployment));
    // Removing the cluster's Secret protects only what is deployed to that cluster.
    let is_in_cluster = |deployment: &&Deployment| {
        let application = &deployment.application;
        let is_remote = application
            .destination
            .as_ref()
            .is_some_and(|to| !to.is_local());
        let there = cluster
            .cluster
            .branch
            .cluster_at_destination_of(application);
        is_remote && there.is_none_or(|there| there.id == *cluster.id())
    };
    let makes_others = |deployment: &Deployment| {
        deployment.is_set() || cluster.graph.below(deployment).next().is_some()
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
fn spare_argocd(departure: &Departure<'_>, procedure: &str) -> Option<Step> {
    let (cluster, spared) = (departure.from, &departure.spared);
    let goes = |made: &Deployment| {
        let mut gone = departure.gone.iter();
        gone.any(|(own, fate)| std::ptr::eq(*own, made) && !fate.stays())
    };
    let commands = delete_around(cluster, &cluster.graph, spared, goes);
    Step::of(
        "delete",
        &format!("{procedure}{}", why_spared(spared)),
        commands,
    )
}

/// No command can disarm these, since their maker stays.
fn pruned_installers(departure: &Departure<'_>) -> Option<Step> {
    let names = departure.pruned_installers.iter().map(|made| &made.label);
    let title = format!(
        "DELETE: the merge deletes {}, which installs Argo CD, and Argo CD has to outlive the others. \
         So first merge a change that takes only those away.",
        text::short_list(names, 3)
    );
    (!departure.pruned_installers.is_empty()).then(|| Step::new("delete", title, []))
}

fn delete_by_hand(departure: &Departure<'_>) -> Vec<Command> {
    let cluster = departure.from;
    let by_hand = departure
        .tops()
        .filter(|top| departure.is_deleted_by_hand(top) && !departure.spares(top));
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

/// What tells the makers that stay of the change.
fn prune(merge: &Merge<'_>, departures: &[Departure<'_>]) -> Vec<Step> {
    let carriers = departures
        .iter()
        .flat_map(|departure| {
            departure
                .tops()
                .filter_map(move |top| Some((departure, top, carrier(departure.from, top)?)))
        })
        .collect_vec();
    let sets = carriers
        .iter()
        .filter(|(_, top, carrier)| !std::ptr::eq(*top, *carrier))
        .map(|(departure, _, set)| (departure.from, *set));
    let makers = carriers.iter().filter_map(|(departure, _, carrier)| {
        let maker = application_above(departure.from, carrier)?;
        (!departure.has(maker)).then_some((departure.from, maker))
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
