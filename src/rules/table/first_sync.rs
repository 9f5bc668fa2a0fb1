//! What keeps an Application from syncing on a fresh cluster, although it may sync on an old one.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::argo::{self, Deployment, GroupKind, Object, selector};
use crate::finding::{Finding, Severity};
use crate::rules::Rule;
use crate::rules::deployed::{Deployed, Subgraph};
use crate::rules::rule::Scope;
use crate::text;

pub static NO_STEP: Rule = Rule {
    name: "no-rollout-step",
    severity: Severity::Warning,
    scopes: &[Scope::Graph(no_step)],
    explanation: "An ApplicationSet rolls its Applications out with `RollingSync`, and no step selects this \
        one. That strategy switches automated syncs off, so the Application is only ever synced by hand.",
};

fn no_step(subgraph: Subgraph<'_>, found: &mut Vec<Finding>) {
    for deployed in subgraph.deployments() {
        let (Some(set), Some(own)) = (deployed.made_by(), deployed.deployment.manifest()) else {
            continue;
        };
        let strategy = set
            .deployment
            .manifest()
            .and_then(|set| set.root.at("spec.strategy"));
        let rolling = strategy.filter(|strategy| strategy.text_at("type") == Some("RollingSync"));
        let Some((key, steps)) = rolling.and_then(|strategy| strategy.pair_at("rollingSync.steps"))
        else {
            continue;
        };
        let label = |key: &str| {
            own.root
                .at("metadata.labels")
                .and_then(|labels| labels.get(key)?.text())
                .into()
        };
        if !steps.items().is_empty()
            && !steps
                .items()
                .iter()
                .any(|step| selector::matches(step, label))
        {
            let message = format!(
                "no step of {} selects {}, so nothing syncs it",
                set.deployment.label,
                own.name()
            );
            found.push(
                NO_STEP
                    .at(set.place_of(key), message)
                    .hint("add its label's value to one of the steps"),
            );
        }
    }
}

pub static NAMESPACE: Rule = Rule {
    name: "namespace-forbidden",
    severity: Severity::Warning,
    scopes: &[Scope::Graph(namespace_forbidden)],
    explanation: "An Application has `CreateNamespace=true`, its AppProject allows no Namespace, and nothing \
        else in the repository makes that namespace. The first sync on a fresh cluster fails.",
};

fn namespace_forbidden(subgraph: Subgraph<'_>, found: &mut Vec<Finding>) {
    let creating = subgraph.deployments().filter_map(|deployed| {
        let application = &deployed.deployment.application;
        let creates = application.has_sync_option("CreateNamespace=true");
        Some((
            application.namespace.as_deref().filter(|_| creates)?,
            deployed,
        ))
    });
    for (namespace, all) in creating.into_group_map() {
        let is_forbidden = |deployed: &Deployed<'_>| {
            let projects = deployed.projects();
            !projects.is_empty()
                && projects
                    .iter()
                    .all(|project| !project.allows_namespaces && !project.may_be_patched)
        };
        let holds_argocd = |deployed: &Deployed<'_>| {
            deployed.deployment.application.argocd_namespace.as_deref() == Some(namespace)
        };
        if !all.iter().all(is_forbidden)
            || all.iter().any(holds_argocd)
            || is_made_otherwise(subgraph, namespace)
        {
            continue;
        }
        found.extend(all.iter().map(|deployed| {
            let project = deployed.projects()[0];
            let message = format!(
                "the project {} does not let {} create the namespace {namespace}",
                project.name, deployed.deployment.label
            );
            let hint = format!(
                "add Namespace to clusterResourceWhitelist in {}, or create it in another way",
                project.path()
            );
            NAMESPACE
                .at(deployed.place_of_text("CreateNamespace=true"), message)
                .related([project.place.clone()])
                .hint(hint)
        }));
    }
}

/// A template of a Namespace may make any, unless it has been built.
fn is_made_otherwise(subgraph: Subgraph<'_>, namespace: &str) -> bool {
    let (branch, mut built) = (
        subgraph.branch,
        subgraph
            .deployments()
            .flat_map(|deployed| deployed.objects()),
    );
    let declares = |file: &&String| match branch.index.document(file) {
        Some(_) => branch
            .checkout
            .manifests(file)
            .iter()
            .any(|made| made.kind() == "Namespace" && made.name() == namespace),
        None => !subgraph.graph.is_built,
    };
    argo::is_built_in_namespace(namespace)
        || built.any(|object| object.kind.kind == "Namespace" && object.name == namespace)
        || branch
            .owners
            .files_with(&["Namespace\n", "Namespace\r", "Namespace,"])
            .iter()
            .any(declares)
}

pub static CRD_LATER: Rule = Rule {
    name: "crd-in-later-wave",
    severity: Severity::Warning,
    scopes: &[Scope::Graph(crds_in_later_waves)],
    explanation: "A resource comes in an earlier sync wave than the CRD of its kind: in one Application, or in \
        two that have one parent. On a fresh cluster its sync fails, and may hold up the later wave. This needs `--deep`.",
};

fn crds_in_later_waves(subgraph: Subgraph<'_>, found: &mut Vec<Finding>) {
    for target in subgraph.by_target() {
        let crds = crds_among(&target);
        for user in &target {
            for object in user
                .objects()
                .iter()
                .filter(|object| !object.is_hook)
                .unique_by(|object| (&object.kind, object.wave))
            {
                let Some([(provider, crd)]) = crds.get(&object.kind).map(Vec::as_slice) else {
                    continue;
                };
                let [own, theirs] = [user, provider].map(|deployed| deployed.deployment);
                let (wave, later) = if own.id == theirs.id {
                    (object.wave, crd.wave)
                } else if have_one_parent(user, provider) {
                    (wave_of(own), wave_of(theirs))
                } else {
                    continue;
                };
                if wave < later {
                    let message = format!(
                        "{} has a {} in wave {wave}, and its CRD comes with {} in wave {later}",
                        own.label, object.kind.kind, theirs.label
                    );
                    found.push(
                        CRD_LATER
                            .at(user.place(), message)
                            .hint("give the CRD an earlier wave than what uses it"),
                    );
                }
            }
        }
    }
}

/// Waves order only what one Application syncs. A set makes its Applications all at once.
fn have_one_parent(one: &Deployed<'_>, other: &Deployed<'_>) -> bool {
    let is_application = |maker: Deployed<'_>| {
        !maker.deployment.is_set() && !maker.deployment.is_lone_kustomization()
    };
    one.deployment.maker == other.deployment.maker && one.made_by().is_some_and(is_application)
}

fn wave_of(deployment: &Deployment) -> i32 {
    deployment
        .manifest()
        .map_or(0, |manifest| argo::wave_of(&manifest.root))
}

/// Each kind that `applications` define, with those that do and their CRDs.
fn crds_among<'a>(
    applications: &[Deployed<'a>],
) -> HashMap<&'a GroupKind, Vec<(Deployed<'a>, &'a Object)>> {
    let defined = applications.iter().flat_map(|deployed| {
        let objects = deployed.objects().iter();
        objects.filter_map(move |crd| Some((crd.defines.as_ref()?, (*deployed, crd))))
    });
    defined.into_group_map()
}

pub static CRD_MISSING: Rule = Rule {
    name: "crd-missing",
    severity: Severity::Warning,
    scopes: &[Scope::Graph(crds_missing)],
    explanation: "A cluster gets a resource and not the CRD of its kind, while every other cluster with that \
        kind gets the CRD from an Application. It is said only where all of the cluster's Applications were built.",
};

fn crds_missing(subgraph: Subgraph<'_>, found: &mut Vec<Finding>) {
    let mut targets = subgraph.by_target();
    // An Application that stands alone tells nothing of what else its cluster has.
    targets.retain(|target| {
        target
            .iter()
            .all(|made| made.deployment.objects.is_some() && made.deployment.maker.is_some())
    });
    let crds = targets
        .iter()
        .map(|target| crds_among(target))
        .collect_vec();
    let kinds = |target: &Vec<Deployed<'_>>| {
        target
            .iter()
            .flat_map(Deployed::objects)
            .map(|object| object.kind.clone())
            .collect::<HashSet<_>>()
    };
    let uses = targets
        .iter()
        .map(kinds)
        .enumerate()
        .flat_map(|(at, kinds)| kinds.into_iter().map(move |kind| (kind, at)));
    for (kind, users) in uses.into_group_map() {
        let (served, lacking): (Vec<usize>, Vec<usize>) =
            users.iter().partition(|at| crds[**at].contains_key(&kind));
        let (Some(witness), [lacking]) = (served.first(), &lacking[..]) else {
            continue;
        };
        let providers = text::short_list(
            crds[*witness][&kind]
                .iter()
                .map(|(provider, _)| &provider.deployment.label),
            1,
        );
        let has_one =
            |user: &&Deployed<'_>| user.objects().iter().any(|object| object.kind == kind);
        found.extend(targets[*lacking].iter().filter(has_one).map(|user| {
            let message = format!(
                "{} has a {}, and nothing gives its cluster that CRD",
                user.deployment.label, kind.kind
            );
            CRD_MISSING
                .at(user.place(), message)
                .hint(format!("another cluster gets it from {providers}"))
        }));
    }
}
