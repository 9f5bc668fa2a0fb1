//! What a removal makes Argo CD delete.

use crate::argo::{Fate, Removal, Resource};
use crate::fleet::{AppOfApps, Child};
use crate::plan::{Loss, Losses};

/// What goes when `removal` takes `children` and `resources` from the cluster.
pub fn of(
    cluster: &AppOfApps<'_>,
    removal: Removal,
    children: &[Child],
    resources: &[Resource],
) -> Losses {
    let id = cluster.id();
    let children = children.iter().map(|child| of_child(child, removal));
    let items = children
        .chain(
            resources
                .iter()
                .map(|resource| of_resource(cluster, resource, removal)),
        )
        .collect();
    let doubt = match cluster.why_children_are_unknown() {
        Some(why) => Some(format!("{id} may have other children, which go too: {why}")),
        None if cluster.may_have_unknown_resources() => Some(format!(
            "without Helm, only the entries of {id} are known; \
             whatever else its chart makes, such as a Namespace, goes too"
        )),
        None if cluster.resources.iter().any(Resource::is_application_set) => Some(format!(
            "the Applications that an ApplicationSet of {id} makes are not listed; \
             they go once it no longer makes them"
        )),
        None => None,
    };
    Losses {
        items,
        doubts: doubt.into_iter().collect(),
    }
}

fn of_child(child: &Child, removal: Removal) -> Loss {
    let fate = child.fate(removal);
    let outcome = match fate {
        Fate::Protected => "protected: stays, without its files",
        Fate::Destroyed => "workloads deleted",
        Fate::Orphaned => "workloads stay, unmanaged",
    };
    Loss {
        name: child.label().to_owned(),
        namespace: child.namespace.clone(),
        fate,
        outcome,
        is_child: true,
    }
}

fn of_resource(cluster: &AppOfApps<'_>, resource: &Resource, removal: Removal) -> Loss {
    let preserves = resource
        .manifest
        .at("spec.syncPolicy.preserveResourcesOnDeletion")
        .and_then(|node| node.boolean());
    let (fate, outcome) = match resource.kind.as_str() {
        _ if resource.survives.contains(&removal) => (Fate::Protected, "protected: stays"),
        "ApplicationSet" if preserves == Some(true) => (
            Fate::Orphaned,
            "its Applications deleted; workloads stay, unmanaged",
        ),
        "ApplicationSet" => (
            Fate::Destroyed,
            "its Applications and their workloads deleted",
        ),
        _ if !cluster.has_parent() => (Fate::Protected, "stays, unless tooling of yours prunes it"),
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
