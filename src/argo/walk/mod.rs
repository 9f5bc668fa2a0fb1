//! Follows Applications that make Applications, level by level, into a graph.

mod excuses;
mod grow;
mod likely_makers;
mod manifests;
mod visit;
mod visited;

pub use visit::Walk;

use std::collections::HashSet;

use grow::Grower;
use itertools::Itertools;
use visited::RootKind;

use super::{Certainty, Deployment, Graph, Identity, Manifest, Source, Survey, Unknown};
use crate::argo::{Build, DeploymentId};
use crate::error::Result;
use crate::path;

/// The graph below a cluster's parent, which comes first in it. The parent is built in spite of
/// any fault that leaves a way to do so, since its children are what matters. If it is not
/// built, `predicted` gives them.
pub fn graph_below_parent(
    walk: &Walk<'_>,
    identity: Identity,
    parent: Deployment,
    predicted: impl FnOnce() -> Vec<Deployment>,
) -> Result<Graph> {
    let (mut grower, assumption) = (Grower::new(identity), parent.assumption);
    grower.grow(walk, vec![parent], RootKind::Parent)?;
    if !grower.graph.deployments[0].is_worked_out() {
        let children = predicted().into_iter().map(|child| Deployment {
            maker: Some(DeploymentId(0)),
            depth: 1,
            assumption,
            ..child
        });
        let reader = Walk {
            build: Build::Nothing,
            ..*walk
        };
        grower.grow(&reader, children.collect(), RootKind::Other)?;
    }
    Ok(grower.graph)
}

/// Gives the roots that a graph lacks so far.
pub type FurtherRoots<'f> = &'f dyn Fn(&Graph) -> Vec<Deployment>;

/// The graph of all that is written in `survey`. Each of `further` then adds to it in turn.
pub fn graph_of_survey(
    walk: &Walk<'_>,
    identity: Identity,
    survey: &Survey,
    further: &[FurtherRoots<'_>],
) -> Result<Graph> {
    let mut grower = Grower::new(identity);
    grower.grow(
        walk,
        survey
            .written
            .iter()
            .map(|manifest| written(walk, manifest, survey))
            .collect(),
        RootKind::Other,
    )?;
    // A kustomization that no Application deploys is applied by hand, or not at all.
    let undeployed = |graph: &Graph, folders: &[&String]| {
        let read: HashSet<_> = graph
            .deployments
            .iter()
            // A plugin is not followed, so the Applications in its kustomization are still to be found.
            .filter(|made| made.unknown != Some(Unknown::Plugin))
            .flat_map(Deployment::files)
            .collect();
        let is_deployed = |folder: &str| {
            walk.checkout
                .files
                .kustomization_in(folder)
                .is_some_and(|file| read.contains(file.as_str()))
        };
        folders
            .iter()
            .filter(|folder| !is_deployed(folder))
            .map(|folder| (*folder).clone())
            .collect_vec()
    };
    let by_hand = |folder: &String| {
        let file = walk.checkout.files.kustomization_in(folder)?;
        Some(Deployment::of_kustomization(&file))
    };
    // One that only others of them deploy is found there, and then is no root.
    let waiting = undeployed(&grower.graph, &survey.kustomizations.iter().collect_vec());
    let deployed = folders_deployed_by(walk, &waiting);
    let (later, first): (Vec<_>, Vec<_>) = waiting
        .iter()
        .partition(|folder| deployed.contains(*folder));
    for folders in [first, later] {
        let roots = undeployed(&grower.graph, &folders)
            .iter()
            .filter_map(by_hand)
            .collect();
        grower.grow(walk, roots, RootKind::Other)?;
    }
    for roots in further {
        let roots = roots(&grower.graph);
        grower.grow(walk, roots, RootKind::Other)?;
    }
    excuses::apply(&mut grower.graph);
    likely_makers::note(&mut grower.graph, walk.checkout);
    Ok(grower.graph)
}

/// One that a kustomization passes over, or has in a comment, may well be switched
/// off. The one that deploys that very kustomization is applied by hand.
fn written(walk: &Walk<'_>, manifest: &Manifest, survey: &Survey) -> Deployment {
    let file = &manifest.document.path;
    let folder = path::folder(file);
    let is_root = Source::folders_of(&manifest.root).any(|source| path::is_under(file, &source));
    let is_passed_over = walk.checkout.files.kustomization_in(folder).is_some()
        || survey.picked_from.contains(folder);
    let is_left_out = (is_passed_over && !is_root) || survey.commented_out.contains(file);
    let certainty = if is_left_out {
        Certainty::Assumed
    } else {
        Certainty::Known
    };
    Deployment {
        certainty,
        ..Deployment::of(manifest.clone())
    }
}

/// The folders that the Applications of the kustomizations in `folders` name, as written.
fn folders_deployed_by(walk: &Walk<'_>, folders: &[String]) -> HashSet<String> {
    let mut found = HashSet::new();
    for folder in folders {
        let kustomization = walk.checkout.kustomization(folder);
        for manifest in kustomization
            .deploying
            .iter()
            .flat_map(|(file, _)| walk.checkout.manifests(file))
        {
            found.extend(Source::folders_of(&manifest.root).filter(|path| path != folder));
        }
    }
    found
}
