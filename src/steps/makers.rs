//! Brings a change to whatever makes an Application: a hand that applies it, an ApplicationSet, or
//! another Application.

use itertools::Itertools;

use super::programs::{Home, Managed, apply, apply_kustomization, argocd, git};
use super::{Merge, Step};
use crate::argo::{Deployment, Source, Unknown};
use crate::fleet::ClusterGraph;
use crate::shell::Command;
use crate::{path, text};

/// What has to be applied or synced for `top` to come or go: itself, or the set that lists its cluster.
/// `None` if a generator sees the change by itself.
pub(super) fn to_apply_for<'g>(
    cluster: &'g ClusterGraph<'_>,
    top: &'g Deployment,
) -> Option<&'g Deployment> {
    match cluster.graph.maker_of(top).filter(|maker| maker.is_set()) {
        Some(set) => {
            let generators = set.manifest()?.root.at("spec.generators")?.to_flow();
            text::contains_whole(&generators, &cluster.id().name).then_some(set)
        }
        None => Some(top),
    }
}

/// The commands that apply `deployments` from the merged branch, as far as no Application does.
pub(super) fn apply_by_hand<'g>(
    merge: &Merge<'_>,
    deployments: impl Iterator<Item = (&'g ClusterGraph<'g>, &'g Deployment)>,
) -> Vec<Command> {
    let (mut files, mut kustomizations) = (Vec::new(), Vec::new());
    for (cluster, deployment) in deployments.filter(|(_, made)| made.likely_maker.is_none()) {
        let home = Home::of(deployment, cluster);
        match (
            cluster.graph.maker_of(deployment),
            deployment.manifest().and_then(|manifest| manifest.file()),
        ) {
            (Some(maker), _) if maker.is_lone_kustomization() => {
                let folder = path::folder(&maker.label);
                let options = build_options(cluster, folder);
                kustomizations.push(apply_kustomization(&home, folder, options))
            }
            (None, Some(file)) => files.push(apply_file(merge, &home, file)),
            _ => {}
        }
    }
    if !kustomizations.is_empty() {
        files.push(git(&["switch", "--detach", &merge.merged()]));
        files.extend(kustomizations);
        files.push(git(&["checkout", "-"]));
    }
    files.into_iter().unique().collect()
}

/// The flags without which Kustomize refuses the kustomization in `folder`.
fn build_options(cluster: &ClusterGraph<'_>, folder: &str) -> &'static [&'static str] {
    let kustomization = cluster.cluster.branch.checkout.kustomization(folder);
    match kustomization.unknown {
        Some(Unknown::Plugin) => &["--enable-alpha-plugins", "--enable-exec"],
        _ if kustomization.inflates_charts() => &["--enable-helm"],
        _ => &[],
    }
}

pub(super) fn apply_file(merge: &Merge<'_>, home: &impl Managed, file: &str) -> Command {
    git(&["show", &format!("{}:{file}", merge.merged())])
        .pipe(apply(home).with(["--filename", "-"]))
}

/// `argocd app VERB` on `application`.
pub(super) fn on_application(
    cluster: &ClusterGraph<'_>,
    verb: &str,
    application: &Deployment,
) -> Command {
    let home = Home::of(application, cluster);
    argocd(&home, &["app", verb]).with_names([format!(
        "{}/{}",
        home.namespace(),
        application.label
    )])
}

/// The step for those of `makers` that do not follow the branch which is merged into.
pub(super) fn move_revisions<'g>(
    makers: impl Iterator<Item = (&'g ClusterGraph<'g>, &'g Deployment)>,
) -> Option<Step> {
    let pinned = |(cluster, maker): (&ClusterGraph<'_>, &Deployment)| {
        let locate = |source: &Source| {
            cluster
                .graph
                .identity
                .locate(&source.repo_url, &source.revision)
        };
        let mut sources = maker
            .application
            .sources
            .iter()
            .filter(|source| source.path.is_some() && !source.is_taken_from_here);
        match locate(sources.next()?) {
            Err(Unknown::OtherRevision(revision)) => {
                Some(format!("{} follows {revision}", maker.label))
            }
            _ => None,
        }
    };
    let pinned = makers.filter_map(pinned).unique().collect_vec();
    let title = format!(
        "Bring the change to the revision that deploys it: {}.",
        text::short_list(&pinned, 3)
    );
    (!pinned.is_empty()).then(|| Step::new("revision", title, []))
}

/// The Application that makes `deployment`, if one does.
pub(super) fn application_above<'g>(
    cluster: &'g ClusterGraph<'_>,
    deployment: &Deployment,
) -> Option<&'g Deployment> {
    cluster
        .graph
        .maker_of(deployment)
        .filter(|maker| maker.manifest().is_some() && !maker.is_set())
        .or_else(|| cluster.graph.likely_maker_of(deployment))
}
