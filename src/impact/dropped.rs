//! What a deployment no longer deploys, beside Applications. It is told from the files that are no
//! longer read, so it needs no build, and the names are those that are written.

use std::collections::HashSet;

use itertools::Itertools;

use crate::argo::{Checkout, Deployment, Resource};
use crate::path;

/// The resources, other than Applications, that a deployment has before a change (`was`) and lacks
/// after it (`is`). One that gives no namespace may be in any. `checkout` is
/// the tree before the change. It is used to read the files of `is` too, since a removal never
/// changes a manifest's name.
pub fn resources(checkout: &Checkout, was: &Deployment, is: &Deployment) -> Vec<Resource> {
    let written_in = |file: &str| {
        let is_manifest = path::without_yaml(file).is_some() && !path::is_kustomization(file);
        let manifests = if is_manifest {
            checkout.manifests(file)
        } else {
            Vec::new()
        };
        manifests
            .into_iter()
            .filter(|manifest| !manifest.deploys() && !manifest.name().is_empty())
            .map(|manifest| Resource::of(&manifest))
    };
    let still_read: HashSet<_> = is.files().collect();
    let unread = was.files().filter(|file| !still_read.contains(file));
    let lost = unread.flat_map(written_in).collect_vec();
    if lost.is_empty() {
        return lost;
    }
    // A patch has the kind and the name of what it changes, which may stay.
    let remaining = still_read.into_iter().flat_map(written_in);
    let staying =
        remaining.into_group_map_by(|resource| (resource.kind.clone(), resource.name.clone()));
    let stays = |lost: &Resource| {
        let mut namesakes = staying
            .get(&(lost.kind.clone(), lost.name.clone()))
            .into_iter()
            .flatten();
        namesakes
            .any(|other| other.namespace.is_none() || lost.namespace.is_none() || other.is(lost))
    };
    let lost = lost.into_iter().filter(|resource| !stays(resource));
    lost.unique_by(|resource| (resource.label(), resource.namespace.clone()))
        .collect()
}

/// The Namespaces that are written in the files of `deployment`.
pub fn namespaces(checkout: &Checkout, deployment: &Deployment) -> Vec<Resource> {
    let files = deployment
        .files()
        .filter(|file| checkout.index.text_with(file, "Namespace").is_some());
    let manifests = files.flat_map(|file| checkout.manifests(file));
    let namespaces = manifests.filter(|manifest| manifest.kind() == "Namespace");
    namespaces.map(|manifest| Resource::of(&manifest)).collect()
}
