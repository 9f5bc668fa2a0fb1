//! What a removal makes Argo CD delete.

use itertools::Itertools;

use super::{Impact, Removed, dropped};
use crate::argo::{
    Application, Certainty, Deployment, Destination, Fate, Removal, Resource, Unknown,
};
use crate::fleet::{AppOfApps, ClusterGraph};
use crate::text;

#[derive(Clone)]
pub struct Loss {
    /// A child's name, or another resource's kind and name.
    pub name: String,
    pub namespace: Option<String>,
    pub fate: Fate,
    /// Its fate, in words.
    pub outcome: &'static str,
    pub is_child: bool,
}

#[derive(Clone, Default)]
pub struct Losses {
    pub items: Vec<Loss>,
    /// Why the list may be short.
    pub doubts: Vec<String>,
}

impl Losses {
    pub fn of(impact: &Impact<'_>, all: &[Removed<'_>]) -> Self {
        let gone = all
            .iter()
            .filter(|removed| impact.after.cluster(removed.from.id()).is_none());
        let of_hubs = gone.filter_map(|removed| doubt_about_hub(&removed.from));
        Self {
            items: all.iter().flat_map(items).collect(),
            doubts: all.iter().flat_map(doubts).chain(of_hubs).collect(),
        }
    }

    /// The names of those whose workloads go.
    pub fn destroyed(&self) -> Vec<&str> {
        self.items
            .iter()
            .filter(|loss| loss.fate == Fate::Destroyed)
            .map(|loss| loss.name.as_str())
            .collect()
    }
}

fn items(removed: &Removed<'_>) -> Vec<Loss> {
    let applications = removed.listed().filter(|(gone, _)| !gone.is_set());
    let applications = applications.map(|(gone, fate)| {
        let loss = of_deployment(gone, fate);
        if removed.spares(gone) {
            let outcome = "workloads stay, since Argo CD has to outlive the others";
            return Loss { outcome, ..loss };
        }
        loss
    });
    let resources = removed.dropped.iter().map(|(id, resource)| {
        let deployment = &removed.from.graph[*id];
        let removal = if removed.has(deployment) {
            Removal::Cascade
        } else {
            Removal::Pruning
        };
        of_resource(
            resource,
            (!deployment.is_applied_by_hand()).then_some(removal),
        )
    });
    applications
        .chain(resources)
        .chain(shared_namespaces(removed))
        .collect()
}

/// The Namespaces that go with an Application, and that another one of the cluster deploys into.
fn shared_namespaces(removed: &Removed<'_>) -> Vec<Loss> {
    let staying = removed
        .from
        .applications()
        .filter(|made| !removed.has(made))
        .collect_vec();
    let destroyed = removed
        .listed()
        .filter(|(_, fate)| *fate == Fate::Destroyed && !staying.is_empty());
    let of_gone = |(gone, _): (&Deployment, Fate)| {
        let is_used = |namespace: &Resource| {
            let mut others = staying.iter().map(|other| &other.application);
            others.any(|other| {
                other.namespace.as_ref() == Some(&namespace.name)
                    && other.destination == gone.application.destination
            })
        };
        let namespaces =
            dropped::namespaces(&removed.from.cluster.branch.checkout, gone).into_iter();
        namespaces.filter(is_used).collect_vec()
    };
    let loss = |namespace: Resource| match of_resource(&namespace, Some(Removal::Cascade)) {
        loss if loss.fate == Fate::Destroyed => Loss {
            outcome: "deleted, with the workloads that other Applications have in it",
            ..loss
        },
        loss => loss,
    };
    destroyed
        .flat_map(of_gone)
        .unique_by(Resource::label)
        .map(loss)
        .collect()
}

/// Why the list may be short, or long.
fn doubts(removed: &Removed<'_>) -> Vec<String> {
    let from = &removed.from;
    let is_doubtful = |made: &&Deployment| {
        !from.is_parent(made) && (made.may_deploy_more || made.certainty == Certainty::Tentative)
    };
    let by_cause = from.deployments().filter(is_doubtful).map(|made| {
        let why = made
            .unknown
            .as_ref()
            .map_or_else(|| "it fails".to_owned(), Unknown::to_string);
        (why, &made.label)
    });
    let of_makers = by_cause
        .into_group_map()
        .into_iter()
        .sorted()
        .map(|(why, labels)| {
            format!(
                "what goes with {} is not known: {why}",
                text::short_list(labels, 3)
            )
        });
    let of_children = from.app_of_apps.as_deref().and_then(doubt_about_children);
    let spares =
        |parent: &&Deployment| from.is_parent(parent) && parent.application.spares_workloads();
    let of_parent = removed.tops().find(spares).map(|parent| {
        format!(
            "{} has `Delete=false`, so from Argo CD 3.4 deleting it deletes none of these",
            parent.label
        )
    });
    let makers = removed
        .tops()
        .filter_map(|top| from.graph.maker_of(top))
        .unique_by(|maker| maker.id);
    let of_pruners = makers
        .filter(|maker| maker.application.has_sync_option("Prune=false"))
        .map(|maker| {
            format!(
                "{} has `Prune=false`, so from Argo CD 3.4 it prunes none of these",
                maker.label
            )
        });
    of_children
        .into_iter()
        .chain(doubt_about_assumed(removed))
        .chain(of_pruners)
        .chain(of_makers)
        .chain(of_parent)
        .collect()
}

fn doubt_about_assumed(removed: &Removed<'_>) -> Option<String> {
    let labels = removed.assumed().map(|(gone, _)| &gone.label).collect_vec();
    let destroyed = removed
        .assumed()
        .filter(|(_, fate)| *fate == Fate::Destroyed);
    (!labels.is_empty()).then(|| {
        format!(
            "{} is assumed to lose {} too, and the workloads of {} of those: {}",
            removed.from.id(),
            text::count(labels.len(), "Application"),
            destroyed.count(),
            text::short_list(&labels, 5)
        )
    })
}

fn doubt_about_children(cluster: &AppOfApps<'_>) -> Option<String> {
    let id = cluster.id();
    match cluster.why_children_are_unknown() {
        Some(why) => Some(format!("{id} may have other children, which go too: {why}")),
        None => cluster.may_have_unknown_resources().then(|| {
            format!(
                "without Helm, only the entries of {id} are known; \
                 whatever else its chart makes, such as a Namespace, goes too"
            )
        }),
    }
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

/// A warning that the cluster which is being removed may be the one that runs Argo CD. It is given
/// if one of the cluster's top Applications deploys to `in-cluster`, and the same maker also makes
/// Applications for other clusters, none of which deploys there. The cluster may then be the hub,
/// or only an env that runs on the hub.
fn doubt_about_hub(own: &ClusterGraph<'_>) -> Option<String> {
    let graph = &own.graph;
    let is_local = |made: &Deployment| {
        let destination = made.application.destination.as_ref();
        destination.is_some_and(Destination::is_local)
    };
    let beside_another = |local: &Deployment| {
        let mut neighbours = graph.made_by(local.maker?).filter_map(|made| {
            let served = own.served_by(made)?;
            (served != own.id()).then_some((made, served))
        });
        let (_, other) = neighbours.clone().next()?;
        neighbours.all(|(made, _)| !is_local(made)).then(|| {
            format!(
                "{} deploys to the cluster that runs the Argo CD of {}, so Argo CD itself may go with it",
                local.label, other.name
            )
        })
    };
    own.tops()
        .filter(|top| !own.is_parent(top))
        .filter(|top| is_local(top))
        .find_map(beside_another)
}
