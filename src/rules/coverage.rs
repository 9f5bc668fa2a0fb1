//! How much of the Applications was worked out.

use std::collections::HashSet;

use crate::argo::{Deployment, Graph, Unknown, UnknownApplication};
use crate::fleet::AppOfApps;
use crate::repo_url::RepoUrl;

#[derive(Default)]
pub struct Coverage {
    pub unknown: Vec<UnknownApplication>,
    /// The Applications that were found, at any depth.
    pub applications: usize,
    /// Those of them whose manifests were all had.
    pub built: usize,
    /// Those of them that rest on something which the repository does not say.
    pub assumed: usize,
    /// Whether Helm or Kustomize has built anything.
    pub is_built: bool,
    /// The URL that was taken for this repository's, since no source has the remote's.
    pub assumed_url: Option<RepoUrl>,
}

impl Coverage {
    /// Lists the unknown deployments that `matters` accepts.
    pub fn of(graph: &Graph, matters: impl Fn(&Deployment) -> bool) -> Self {
        let unknown = graph.deployments.iter().filter_map(|deployment| {
            let reason = deployment.unknown.as_ref()?;
            matters(deployment).then(|| UnknownApplication {
                application: deployment.label.clone(),
                cluster: None,
                reason: reason.to_string(),
            })
        });
        // A kustomization that is applied by hand is no Application, unless one is assumed for it.
        let makers: HashSet<_> = graph
            .deployments
            .iter()
            .filter_map(|made| made.maker)
            .collect();
        let is_by_hand = |made: &Deployment| {
            made.is_lone_kustomization() && (made.assumption.is_none() || makers.contains(&made.id))
        };
        let found = graph
            .deployments
            .iter()
            .filter(|made| !made.is_set() && !made.is_skipped && !is_by_hand(made));
        Self {
            applications: found.clone().count(),
            built: found.clone().filter(|made| made.objects.is_some()).count(),
            assumed: found.filter(|made| made.assumption.is_some()).count(),
            unknown: unknown.collect(),
            is_built: graph.is_built,
            assumed_url: graph.identity.assumed_url.clone(),
        }
    }

    /// That a parent was not rendered goes without saying, and a guess at a child tells nothing.
    pub(super) fn of_cluster(cluster: &AppOfApps<'_>) -> Self {
        let mut coverage = Self::of(&cluster.graph, |deployment| match deployment.depth {
            0 => !matches!(deployment.unknown, Some(Unknown::NotBuilt(_))),
            _ => deployment.manifest().is_some() || cluster.chart().is_ours(),
        });
        for unknown in &mut coverage.unknown {
            unknown.cluster = Some(cluster.id().name.clone());
        }
        coverage
    }

    pub fn extend(&mut self, more: Self) {
        self.unknown.extend(more.unknown);
        self.applications += more.applications;
        self.built += more.built;
        self.assumed += more.assumed;
        self.is_built |= more.is_built;
        self.assumed_url = self.assumed_url.take().or(more.assumed_url);
    }
}
