//! Follows Applications that make Applications, level by level, into a graph.

mod grow;
mod likely_makers;
mod visit;

use std::collections::HashSet;
use std::sync::Arc;

use grow::Grower;
use itertools::Itertools;
use visit::Role;

use super::{
    Application, Certainty, Checkout, DeclaredClusters, Deployment, Graph, Identity, Manifest,
    Source, Survey,
};
use crate::argo::{Build, DeploymentId};
use crate::error::Result;
use crate::git::Oid;
use crate::path;

pub struct Walk<'a> {
    pub checkout: &'a Checkout,
    /// Gives the cluster Secrets. It is asked only if a generator needs them.
    pub clusters: &'a (dyn Fn() -> Arc<DeclaredClusters> + Sync),
    pub build: Build,
    /// The fingerprints of workloads that need not be built.
    pub unchanged: &'a HashSet<Oid>,
    /// Whether the workloads that are built stay in the graph. They take much memory.
    pub keeps_workloads: bool,
    /// An Application that is written in such a file, or reads it, is not followed.
    pub is_elsewhere: &'a (dyn Fn(&str) -> bool + Sync),
    /// Whether a deployment, whose makers are in the graph, is only read and not built.
    pub is_spared: &'a (dyn Fn(&Deployment, &Graph) -> bool + Sync),
}

impl Walk<'_> {
    /// The graph below a cluster's parent, which comes first in it. The parent is built in spite of
    /// any fault that leaves a way to do so, since its children are what matters. If it is not
    /// built, `predicted` gives them.
    pub fn below_parent(
        &self,
        identity: Identity,
        parent: Deployment,
        predicted: impl FnOnce() -> Vec<Deployment>,
    ) -> Result<Graph> {
        let mut grower = Grower::new(identity);
        grower.grow(self, vec![parent], Role::Parent)?;
        if !grower.graph.deployments[0].is_worked_out() {
            let children = predicted().into_iter().map(|child| Deployment {
                maker: Some(DeploymentId(0)),
                depth: 1,
                ..child
            });
            let reader = Walk {
                build: Build::Nothing,
                ..*self
            };
            grower.grow(&reader, children.collect(), Role::Other)?;
        }
        Ok(grower.graph)
    }

    /// The graph of all that is written in `survey`. The kustomizations in the folders `further`
    /// are in it too, even if they list no Application.
    pub fn all_of(&self, identity: Identity, survey: &Survey, further: &[String]) -> Result<Graph> {
        let mut grower = Grower::new(identity);
        grower.grow(
            self,
            survey
                .written
                .iter()
                .map(|manifest| self.written(manifest, survey))
                .collect(),
            Role::Other,
        )?;
        // A kustomization that no Application deploys is applied by hand, or not at all.
        let undeployed = |graph: &Graph, folders: &[&String]| {
            let read: HashSet<_> = graph
                .deployments
                .iter()
                .flat_map(Deployment::files)
                .collect();
            let is_deployed = |folder: &str| {
                self.checkout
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
            let source = Source {
                path: Some(path::join(".", folder)),
                is_taken_from_here: true,
                ..Source::default()
            };
            let application = Application {
                sources: vec![source],
                ..Application::default()
            };
            Deployment {
                certainty: Certainty::Assumed,
                ..Deployment::new(path::join(folder, path::KUSTOMIZATIONS[0]), application)
            }
        };
        // One that only others of them deploy is found there, and then is no root.
        let waiting = undeployed(&grower.graph, &survey.kustomizations.iter().collect_vec());
        let deployed = self.folders_deployed_by(&waiting);
        let (later, first): (Vec<_>, Vec<_>) = waiting
            .iter()
            .partition(|folder| deployed.contains(*folder));
        for folders in [first, later, further.iter().collect()] {
            let roots = undeployed(&grower.graph, &folders)
                .iter()
                .map(by_hand)
                .collect();
            grower.grow(self, roots, Role::Other)?;
        }
        likely_makers::note(&mut grower.graph, self.checkout);
        Ok(grower.graph)
    }

    /// One that a kustomization passes over, or has in a comment, may well be switched
    /// off. The one that deploys that very kustomization is applied by hand.
    fn written(&self, manifest: &Manifest, survey: &Survey) -> Deployment {
        let file = &manifest.document.path;
        let folder = path::folder(file);
        let is_root =
            Source::folders_of(&manifest.root).any(|source| path::is_under(file, &source));
        let is_passed_over = self.checkout.files.kustomization_in(folder).is_some()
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
    fn folders_deployed_by(&self, folders: &[String]) -> HashSet<String> {
        let mut found = HashSet::new();
        for folder in folders {
            let kustomization = self.checkout.kustomization(folder);
            for manifest in kustomization
                .deploying
                .iter()
                .flat_map(|(file, _)| self.checkout.manifests(file))
            {
                found.extend(Source::folders_of(&manifest.root).filter(|path| path != folder));
            }
        }
        found
    }
}
