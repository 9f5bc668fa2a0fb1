//! What a removal makes Argo CD delete.

use crate::argo::Certainty;
use crate::argo::Deployment;
use crate::argo::{Application, Fate, Removal, Resource, Unknown};
use crate::fleet::Departure;
use crate::fleet::{AppOfApps, Lost};
use crate::plan::{Loss, Losses};
use crate::text;
use itertools::Itertools;

/// What goes when `removal` takes `lost` from the cluster.
pub fn of(cluster: &AppOfApps<'_>, removal: Removal, lost: &Lost) -> Losses {
    let children = lost
        .children
        .iter()
        .map(|child| of_application(child.label(), child, child.fate(removal)));
    let resources = lost
        .resources
        .iter()
        .map(|resource| of_resource(resource, cluster.has_parent().then_some(removal)));
    let descendants = lost.descendants.iter().map(|(application, fate)| {
        of_application(
            application.name.as_deref().unwrap_or_default(),
            application,
            *fate,
        )
    });
    Losses {
        items: children.chain(descendants).chain(resources).collect(),
        doubts: doubts(cluster, removal),
    }
}

/// What goes from a cluster that has no app list.
pub fn of_departure(
    Departure {
        from,
        gone,
        dropped,
        spared,
        ..
    }: &Departure<'_>,
) -> Losses {
    let applications = gone.iter().filter(|(deployment, _)| !deployment.is_set());
    let resources = dropped.iter().map(|(deployment, resource)| {
        of_resource(
            resource,
            Some(Removal::Pruning).filter(|_| !deployment.is_applied_by_hand()),
        )
    });
    let is_doubtful = |deployment: &&Deployment| {
        deployment.may_deploy_more || deployment.certainty == Certainty::Tentative
    };
    let doubtful = from
        .deployments()
        .filter(is_doubtful)
        .map(|deployment| {
            (
                deployment
                    .unknown
                    .as_ref()
                    .map_or_else(|| "it fails".to_owned(), Unknown::to_string),
                &deployment.label,
            )
        })
        .into_group_map();
    let doubts = doubtful.into_iter().sorted().map(|(why, labels)| {
        format!(
            "what goes with {} is not known: {why}",
            text::short_list(labels, 3)
        )
    });
    let mut losses = Losses {
        items: applications
            .map(|(gone, fate)| of_deployment(gone, *fate))
            .chain(resources)
            .collect(),
        doubts: doubts.collect(),
    };
    spare(&mut losses, spared);
    losses
}

/// Says of the `spared` Applications, which install Argo CD, that their workloads stay.
pub fn spare(losses: &mut Losses, spared: &[&Deployment]) {
    let is_spared = |loss: &&mut Loss| {
        loss.is_child
            && spared
                .iter()
                .any(|deployment| deployment.label == loss.name)
    };
    for loss in losses.items.iter_mut().filter(is_spared) {
        loss.fate = Fate::Orphaned;
        loss.outcome = "workloads stay, since Argo CD has to outlive the others";
    }
}

/// Why the list may be short, or long.
fn doubts(cluster: &AppOfApps<'_>, removal: Removal) -> Vec<String> {
    let id = cluster.id();
    let of_children = match cluster.why_children_are_unknown() {
        Some(why) => Some(format!("{id} may have other children, which go too: {why}")),
        None if cluster.may_have_unknown_resources() => Some(format!(
            "without Helm, only the entries of {id} are known; \
             whatever else its chart makes, such as a Namespace, goes too"
        )),
        None => None,
    };
    let makers = cluster
        .graph
        .deployments
        .iter()
        .filter(|made| made.depth > 0 && made.may_deploy_more);
    let of_makers = makers.map(|maker| {
        let why = maker
            .unknown
            .as_ref()
            .map_or_else(|| "it fails".to_owned(), Unknown::to_string);
        format!(
            "the Applications that {} makes are not listed, \
             and go once it no longer makes them: {why}",
            maker.label
        )
    });
    let parent = cluster
        .graph
        .deployments
        .first()
        .filter(|parent| removal == Removal::Cascade && parent.application.spares_workloads());
    let of_parent = parent.map(|parent| {
        format!(
            "{} has `Delete=false`, so from Argo CD 3.4 deleting it deletes none of these",
            parent.label
        )
    });
    of_children
        .into_iter()
        .chain(of_makers)
        .chain(of_parent)
        .collect()
}

fn of_deployment(gone: &Deployment, fate: Fate) -> Loss {
    let loss = of_application(&gone.label, &gone.application, fate);
    if fate == Fate::Destroyed
        && gone.certainty == Certainty::Tentative
        && !gone.application.finalizes
    {
        Loss {
            outcome: "workloads may be deleted",
            ..loss
        }
    } else {
        loss
    }
}

fn of_application(name: &str, application: &Application, fate: Fate) -> Loss {
    let outcome = match fate {
        Fate::Protected => "protected: stays, without its files",
        Fate::Destroyed if application.spares_workloads() => {
            "workloads deleted; from Argo CD 3.4, `Delete=false` keeps them"
        }
        Fate::Destroyed => "workloads deleted",
        Fate::Stranded => "stays, since what made it has no finalizer",
        Fate::Orphaned => "workloads stay, unmanaged",
    };
    Loss {
        name: name.to_owned(),
        namespace: application.namespace.clone(),
        fate,
        outcome,
        is_child: true,
    }
}

/// Without a `removal`, no Application deploys it.
fn of_resource(resource: &Resource, removal: Option<Removal>) -> Loss {
    let preserves = resource
        .manifest
        .at("spec.syncPolicy.preserveResourcesOnDeletion")
        .and_then(|node| node.boolean());
    let (fate, outcome) = match resource.kind.as_str() {
        _ if removal.is_some_and(|removal| resource.survives.contains(&removal)) => {
            (Fate::Protected, "protected: stays")
        }
        "ApplicationSet" if preserves == Some(true) => (
            Fate::Orphaned,
            "its Applications deleted; workloads stay, unmanaged",
        ),
        "ApplicationSet" => (
            Fate::Destroyed,
            "its Applications and their workloads deleted",
        ),
        _ if removal.is_none() => (Fate::Protected, "stays, unless tooling of yours prunes it"),
        "Namespace" => (Fate::Destroyed, "deleted, with everything in it"),
        _ => (Fate::Destroyed, "deleted"),
    };
    Loss {
        name: resource.label(),
        namespace: resource.namespace.clone(),
        fate,
        outcome,
        is_child: false,
    }
}
