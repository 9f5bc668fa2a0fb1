//! Adds deployments to a graph, a level at a time, and each manifest once below each root.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::visited::RootKind;
use crate::argo::source::reference_in;
use crate::argo::{
    Assumption, Certainty, Deployment, DeploymentId, Fault, Graph, Identity, Manifest, Output,
    Unknown, Walk, set,
};
use crate::error::Result;
use crate::git::{self, Oid};
use crate::{parallel, path};

const MAX_DEPLOYMENTS: usize = 100_000;

/// A graph, with what it takes to add to it.
pub(super) struct Grower {
    pub graph: Graph,
    /// The id of each manifest that is in it, by a digest.
    first: HashMap<Oid, DeploymentId>,
    /// The same, by the id of its root too.
    below_root: HashMap<(Oid, DeploymentId), DeploymentId>,
}

impl Grower {
    pub fn new(identity: Identity) -> Self {
        Self {
            graph: Graph {
                identity,
                ..Graph::default()
            },
            first: HashMap::new(),
            below_root: HashMap::new(),
        }
    }

    pub fn grow(
        &mut self,
        walk: &Walk<'_>,
        roots: Vec<Deployment>,
        mut role: RootKind,
    ) -> Result<()> {
        let mut start = self.graph.deployments.len();
        let digests: Vec<_> = roots
            .par_iter()
            .map(|root| root.manifest().map(digest_of))
            .collect();
        for (root, digest) in roots.into_iter().zip(digests) {
            self.add(root, digest);
        }
        while start < self.graph.deployments.len() {
            if !self.graph.identity.is_url_confirmed {
                let level = self.graph.deployments[start..].iter();
                let mentions = level.flat_map(mentions).collect_vec();
                self.graph
                    .identity
                    .learn_from(&mentions, &walk.checkout.files);
            }
            let graph = &self.graph;
            let visited: Vec<_> = parallel::try_map(&graph.deployments[start..], |deployment| {
                let visited = walk.visit(graph, deployment, role)?;
                let made = visited.made.iter();
                let digests = made
                    .map(|made| made.manifest().map(digest_of))
                    .collect_vec();
                Ok((visited, digests))
            })?;
            start = graph.deployments.len();
            let mut made = Vec::new();
            for (visited, digests) in visited {
                let id = visited.deployment.id;
                self.graph.is_built |= visited.is_built;
                self.graph.deployments[id.0] = visited.deployment;
                made.push((id, visited.made, digests));
            }
            for (maker, manifests, digests) in made {
                self.add_made(maker, manifests, digests);
            }
            role = RootKind::Other;
        }
        Ok(())
    }

    fn add_made(&mut self, maker: DeploymentId, made: Vec<Deployment>, digests: Vec<Option<Oid>>) {
        let is_full = self.graph.deployments.len() + made.len() > MAX_DEPLOYMENTS;
        let above = &mut self.graph.deployments[maker.0];
        if is_full {
            let limit = format!("there are more Applications than the limit of {MAX_DEPLOYMENTS}");
            above.unknown = Some(Unknown::PastLimit(limit.clone()));
            above
                .faults
                .push((Fault::PastLimit(limit), Certainty::Known));
            (above.output, above.may_deploy_more) = (Output::Incomplete, true);
            return;
        }
        // What a kustomization lists is as certain as what is written by hand.
        let (certainty, assumption) = if above.is_lone_kustomization() {
            (Certainty::Known, None)
        } else {
            (above.certainty, above.assumption)
        };
        let is_conjectured = above.is_conjectured && assumption == Some(Assumption::Reader);
        let depth = above.depth + 1;
        for (own, digest) in made.into_iter().zip(digests) {
            let deployment = Deployment {
                maker: Some(maker),
                depth,
                certainty: certainty.min(own.certainty),
                assumption: assumption.or(own.assumption),
                is_conjectured: is_conjectured || own.is_conjectured,
                ..own
            };
            self.add(deployment, digest);
        }
    }

    /// A manifest that is below the same root already is not followed again, which ends every
    /// cycle.
    /// One that was taken for a root becomes its maker's.
    fn add(&mut self, deployment: Deployment, digest: Option<Oid>) {
        let next = DeploymentId(self.graph.deployments.len());
        let deployment = Deployment {
            id: next,
            ..deployment
        };
        let Some(digest) = digest else {
            return self.graph.deployments.push(deployment);
        };
        let first = *self.first.entry(digest).or_insert(next);
        let makers =
            std::iter::successors(deployment.maker, |maker| self.graph[*maker].maker).collect_vec();
        if makers.contains(&first) {
            return;
        }
        if first < next && (makers.is_empty() || self.graph[first].maker.is_none()) {
            let known = &mut self.graph.deployments[first.0];
            known.maker = known.maker.or(deployment.maker);
            return;
        }
        let root = makers.last().copied().unwrap_or(next);
        let known = *self.below_root.entry((digest, root)).or_insert(next);
        // A maker that gives it twice has a fault, which a rule has to see.
        if known == next || self.graph[known].maker == deployment.maker {
            self.graph.deployments.push(deployment);
        }
    }
}

fn digest_of(manifest: &Manifest) -> Oid {
    let file = manifest.file().unwrap_or_default().as_bytes();
    git::id_of(&[&manifest.root.fingerprint(), file].concat())
}

/// Each repository that `deployment` names, with a path in it.
fn mentions(deployment: &Deployment) -> Vec<(&str, String)> {
    if let Some(set) = deployment
        .manifest()
        .filter(|manifest| manifest.is_application_set())
    {
        return set::mentions(set);
    }
    let application = &deployment.application;
    let mut found = Vec::new();
    for source in application
        .sources
        .iter()
        .filter(|source| !source.is_taken_from_here)
    {
        if let (Some(folder), None) = (&source.path, &source.chart) {
            found
                .extend(path::resolve("", folder).map(|folder| (source.repo_url.as_str(), folder)));
        }
        for (name, rest) in source
            .value_files
            .iter()
            .filter_map(|entry| reference_in(entry))
        {
            let holder = application
                .referred_source(name)
                .map(|holder| holder.repo_url.as_str());
            found.extend(holder.zip(path::resolve("", path::folder(rest))));
        }
    }
    found
}
