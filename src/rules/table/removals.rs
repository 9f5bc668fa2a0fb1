//! What a change takes away, and what Argo CD deletes because of it.

use crate::argo::{self, Application, Deployment, Fate, Gone, Manifest, Project, Removal};
use crate::files::Found;
use crate::finding::{Finding, Place, Severity};
use crate::fleet::{AppOfApps, Child, Cluster};
use crate::layout::ClusterId;
use crate::rules::Rule;
use crate::rules::deployed::{Deployed, Subgraph};
use crate::rules::rule::Scope;
use crate::text;

pub static CLUSTER: Rule = Rule {
    name: "cluster-removed",
    severity: Severity::Warning,
    scopes: &[Scope::Change(cluster_removed), Scope::Gone(cluster_gone)],
    explanation: "A cluster or its parent is removed or renamed. The old Application stays in Argo CD, and \
        deleting it destroys the workloads that are listed. See \
        [offboarding](changing.md#offboarding-a-cluster).",
};

fn cluster_removed(was: &AppOfApps<'_>, is: Option<&AppOfApps<'_>>, found: &mut Vec<Finding>) {
    if is.is_some_and(|is| has_same_parent(was, is)) {
        return;
    }
    let destroyed = was
        .children
        .iter()
        .filter(|child| child.application.fate(Removal::Cascade) == Fate::Destroyed);
    let fate = match text::short_list(destroyed.map(Child::label), 8).as_str() {
        "" => String::new(),
        children => format!("; deleting that destroys the workloads of {children}"),
    };
    let message = match (was.parent_name(), is.and_then(AppOfApps::parent_name)) {
        (Some(old), Some(new)) => {
            format!("{old} is renamed to {new}, and the old Application stays in Argo CD{fate}")
        }
        (Some(old), None) => {
            format!("{old} is removed from git, and stays in Argo CD, unable to render{fate}")
        }
        (None, _) => {
            format!(
                "the values of {} are removed, and what they rendered stays in Argo CD{fate}",
                was.id()
            )
        }
    };
    found.push(with_steps(was.id(), was.place(), message));
}

/// `app-removed` tells of each of its Applications that is known.
fn cluster_gone(was: Cluster<'_>) -> Finding {
    let message = format!("the cluster {} is removed or renamed", was.id());
    with_steps(was.id(), Place::file(was.paths.main_file()), message)
}

fn with_steps(id: &ClusterId, place: Place, message: String) -> Finding {
    let command = id.command(&["remove", "--dry-run"]);
    // The old line is gone, so it is neither shown nor able to silence this.
    let place = Place {
        excerpt: None,
        ..place
    };
    CLUSTER
        .at(place, message)
        .hint(format!("before the merge, follow the steps of `{command}`"))
}

fn has_same_parent(was: &AppOfApps<'_>, is: &AppOfApps<'_>) -> bool {
    !was.has_parent() || is.parent_name() == was.parent_name()
}

pub static APP: Rule = Rule {
    name: "app-removed",
    severity: Severity::Warning,
    scopes: &[
        Scope::Change(apps_removed),
        Scope::GraphChange(others_removed),
    ],
    explanation: "An entry is removed or renamed, so the parent's next prune deletes its \
        workloads. With `--render`, so is a child that a change to the chart or to \
        another values file takes away. So is any other Application that the later graph lacks.",
};

fn apps_removed(was: &AppOfApps<'_>, is: Option<&AppOfApps<'_>>, found: &mut Vec<Finding>) {
    let Some(is) = is.filter(|is| has_same_parent(was, is)) else {
        return;
    };
    let Some(values) = &is.values else { return };
    for child in was.children_lost_in(is) {
        let message = format!(
            "{} is removed or renamed: {}",
            child.label(),
            consequence(
                &child.application,
                child.application.fate(Removal::Pruning),
                "once the parent prunes it"
            )
        );
        let hint = "to keep the workloads, strip the child's finalizer before the parent prunes it";
        found.push(APP.at(values.list_place(), message).hint(hint));
    }
}

/// Those that are no cluster's own children.
fn others_removed(was: Subgraph<'_>, is: Subgraph<'_>, found: &mut Vec<Finding>) {
    if was.cluster.map(AppOfApps::is_rendered) != is.cluster.map(AppOfApps::is_rendered) {
        return;
    }
    for Gone { deployment, fate } in argo::gone_in(was.graph, is.graph) {
        let old = was.with(deployment);
        found.extend(assumed_source_removed(old, is));
        let is_in_parent_file = old
            .deployment
            .manifest()
            .and_then(Manifest::file)
            .is_some_and(|file| was.branch.owners.is_main_file(file));
        if old.is_child()
            || is_in_parent_file
            || old.deployment.manifest().is_none()
            || (old.deployment.is_set() && fate.is_some())
        {
            continue;
        }
        let when = match old.made_by() {
            Some(maker) if maker.deployment.is_set() => {
                format!("as soon as {} no longer makes it", maker.deployment.label)
            }
            Some(maker) => format!("once {} prunes it", maker.deployment.label),
            None => String::new(),
        };
        let (outcome, hint) = match fate {
            Some(Fate::Protected) if old.made_by().is_some_and(|set| set.deployment.keeps_applications) => (
                "the policy of its ApplicationSet protects it, unless the controller has a policy of its own".to_owned(),
                "see `applicationsetcontroller.policy` in argocd-cmd-params-cm".to_owned(),
            ),
            Some(fate @ Fate::Orphaned) => (
                consequence(&old.deployment.application, fate, &when),
                "delete them by hand, if they are to go".to_owned(),
            ),
            Some(fate) => (
                consequence(&old.deployment.application, fate, &when),
                was.graph
                    .maker_of(deployment)
                    .map_or_else(String::new, how_to_keep),
            ),
            None => (
                format!(
                    "nothing here deploys it, so it stays in Argo CD if it was ever applied{}",
                    cascade_of(old)
                ),
                "delete it there, with a cascade or without".to_owned(),
            ),
        };
        // The old line is gone, so it is neither shown nor able to silence this.
        let place = Place {
            excerpt: None,
            ..old.place()
        };
        found.push(
            APP.at(
                place,
                format!("{} is removed or renamed: {outcome}", old.deployment.label),
            )
            .hint(hint),
        );
    }
}

/// An Application that is only assumed goes with the last of its files.
fn assumed_source_removed(old: Deployed<'_>, is: Subgraph<'_>) -> Option<Finding> {
    let Deployment {
        label, assumption, ..
    } = old.deployment;
    let is_removed = old.deployment.is_applied_by_hand()
        && assumption.is_some()
        && old
            .subgraph
            .graph
            .made_by(old.deployment.id)
            .next()
            .is_none()
        && is.branch.files.find(label) == Found::Nothing;
    let message =
        format!("{label} is removed, and an Application outside this repository may deploy it");
    let hint = "that one would prune its workloads, or fail to sync; delete it first, with a cascade or without";
    is_removed.then(|| APP.at(Place::file(label), message).hint(hint))
}

/// Stripping a finalizer by hand does not last: a set restores it within seconds, and an Application
/// at its next sync.
pub(super) fn how_to_keep(maker: &Deployment) -> String {
    let change = if maker.is_set() {
        format!(
            "gives {} `preserveResourcesOnDeletion: true`, and its template no finalizer",
            maker.label
        )
    } else {
        "takes away its finalizer".to_owned()
    };
    format!("to keep the workloads, first merge and sync a change that {change}")
}

/// Ends a sentence on `root` with what deleting it takes along.
fn cascade_of(root: Deployed<'_>) -> String {
    let graph = root.subgraph.graph;
    let destroyed = graph
        .below(root.deployment.id)
        .filter(|made| !made.is_set() && argo::fate_in_cascade(graph, made) == Fate::Destroyed);
    match text::short_list(destroyed.map(|made| &made.label), 8).as_str() {
        "" => String::new(),
        names => format!("; a cascade destroys the workloads of {names}"),
    }
}

/// What follows, `when`, for an Application that is no longer made.
fn consequence(application: &Application, fate: Fate, when: &str) -> String {
    // Where that is Argo CD's own, the workloads name theirs themselves.
    let namespace = application
        .namespace
        .as_ref()
        .filter(|namespace| application.argocd_namespace.as_ref() != Some(namespace))
        .map_or_else(String::new, |namespace| {
            format!(" in the namespace {namespace}")
        });
    match fate {
        Fate::Protected => "it is protected, so Argo CD leaves it and its workloads".to_owned(),
        Fate::Destroyed if application.spares_workloads() => {
            format!(
                "{when}, Argo CD before 3.4 deletes its workloads{namespace}; \
                 from 3.4, `Delete=false` keeps them"
            )
        }
        Fate::Destroyed => format!("{when}, Argo CD deletes its workloads{namespace}"),
        Fate::Orphaned => format!("{when}, its workloads stay, unmanaged"),
        Fate::Stranded => "what makes it has no finalizer, so it stays in Argo CD".to_owned(),
    }
}

pub static PROJECT: Rule = Rule {
    name: "project-removed",
    severity: Severity::Warning,
    scopes: &[Scope::GraphChange(projects_removed)],
    explanation: "An AppProject is deleted, \
         renamed or moved to another namespace while Applications use it. \
         Without it they neither sync nor can be deleted. A project in a chart's templates is not seen.",
};

fn projects_removed(was: Subgraph<'_>, is: Subgraph<'_>, found: &mut Vec<Finding>) {
    let is_rendered = |name: &str| {
        let mut resources = is
            .graph
            .deployments
            .iter()
            .flat_map(|deployment| &deployment.resources);
        resources.any(|resource| {
            resource.kind == "AppProject"
                && resource.name == name
                && !is
                    .branch
                    .projects()
                    .iter()
                    .any(|written| written.name == name)
        })
    };
    for old in was.branch.projects() {
        let stays = |new: &Project| {
            new.name == old.name
                && (new.namespace == old.namespace
                    || new.namespace.is_none()
                    || old.namespace.is_none())
        };
        if is.branch.projects().iter().any(stays) || is_rendered(&old.name) {
            continue;
        }
        let uses_it = |deployed: Deployed<'_>| {
            let application = &deployed.deployment.application;
            let namespace = is
                .cluster
                .map(|cluster| &cluster.id().env.namespace)
                .or(application.argocd_namespace.as_ref());
            application.project.as_ref() == Some(&old.name)
                && namespace.is_none_or(|namespace| old.is(&old.name, namespace))
        };
        if is.deployments().any(uses_it) {
            let place = Place {
                excerpt: None,
                ..old.place.clone()
            };
            let finding = PROJECT.at(
                place,
                format!(
                    "the project {} is gone from its namespace, and Applications still use it",
                    old.name
                ),
            );
            found.push(finding.hint("move them to another project first"));
        }
    }
}
