//! Applications and ApplicationSets, and which of them makes which.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::ops;

use itertools::Itertools;

use super::{Deployment, DeploymentId, Identity};
use crate::git::Oid;

#[derive(Clone, Default)]
pub struct Graph {
    /// In the order of their ids.
    pub deployments: Vec<Deployment>,
    /// Which sources were taken to mean the tree at hand.
    pub identity: Identity,
    /// Whether a program has built any of it.
    pub is_built: bool,
    /// The clusters' own files that should have a reader in it, and have none.
    pub unread: Vec<String>,
}

/// For each deployment of one graph, the same one in another.
pub struct Counterparts(Vec<Option<DeploymentId>>);

impl Counterparts {
    pub fn of(&self, id: DeploymentId) -> Option<DeploymentId> {
        self.0[id.0]
    }

    /// Leaves without a counterpart those whose counterpart `is_void` accepts.
    pub(super) fn forget(&mut self, is_void: impl Fn(DeploymentId) -> bool) {
        for counterpart in &mut self.0 {
            *counterpart = counterpart.filter(|id| !is_void(*id));
        }
    }
}

impl ops::Index<DeploymentId> for Graph {
    type Output = Deployment;

    fn index(&self, id: DeploymentId) -> &Deployment {
        &self.deployments[id.0]
    }
}

impl Graph {
    pub fn maker_of(&self, deployment: &Deployment) -> Option<&Deployment> {
        deployment.maker.map(|maker| &self[maker])
    }

    pub fn likely_maker_of(&self, deployment: &Deployment) -> Option<&Deployment> {
        deployment.likely_maker.map(|maker| &self[maker])
    }

    /// `deployment`, its maker, and so on up.
    pub fn lineage<'g>(
        &'g self,
        deployment: &'g Deployment,
    ) -> impl Iterator<Item = &'g Deployment> {
        std::iter::successors(Some(deployment), |made| self.maker_of(made))
    }

    /// Whether `deployment` is in the same Argo CD as its root. Below an Application that deploys
    /// to another cluster, another takes over.
    pub fn is_in_argocd_of_root(&self, deployment: &Deployment) -> bool {
        let mut makers = self
            .lineage(deployment)
            .skip(1)
            .filter(|maker| maker.depth > 0);
        makers.all(|maker| maker.application.may_deploy_locally())
    }

    /// Whether `deployment` is `top`, or lies below it.
    pub fn descends_from(&self, deployment: &Deployment, top: DeploymentId) -> bool {
        self.lineage(deployment).any(|above| above.id == top)
    }

    /// All that is below `top`.
    pub fn below(&self, top: DeploymentId) -> impl Iterator<Item = &Deployment> {
        let all = self.deployments.iter();
        all.filter(move |made| made.id != top && self.descends_from(made, top))
    }

    pub fn made_by(&self, maker: DeploymentId) -> impl Iterator<Item = &Deployment> + Clone {
        let all = self.deployments.iter();
        all.filter(move |made| made.maker == Some(maker))
    }

    /// Whether nothing beyond its deployments can read the repository on their behalf.
    pub fn is_complete(&self) -> bool {
        self.deployments
            .iter()
            .all(|deployment| !deployment.may_deploy_more)
    }

    pub fn fingerprints(&self) -> HashSet<Oid> {
        self.deployments
            .iter()
            .filter_map(|deployment| deployment.fingerprint)
            .collect()
    }

    /// Several Argo CDs may each have an Application of one name. Those are told apart by where they
    /// come from.
    pub fn counterparts(&self, other: &Self) -> Counterparts {
        let mut theirs = other.by_identity(self);
        let mut found = vec![None; self.deployments.len()];
        for (identity, ours) in self.by_identity(other) {
            let mut candidates = theirs.remove(&identity).unwrap_or_default();
            // A set may have made several of one name, one for each cluster or for each of its possible labels.
            // Then only the folders tell them apart, and likewise what lies below them.
            for heeds_sources in [true, false] {
                let folders = |graph: &Self, id: DeploymentId| {
                    let lineage = graph.lineage(&graph[id]).filter(|_| heeds_sources);
                    let sources = lineage.flat_map(|made| &made.application.sources);
                    sources.map(|source| source.path.clone()).collect_vec()
                };
                let mut by_key = candidates
                    .into_iter()
                    .rev()
                    .into_group_map_by(|id| (other.descent(*id), folders(other, *id)));
                for id in &ours {
                    found[id.0] = found[id.0].or_else(|| {
                        by_key
                            .get_mut(&(self.descent(*id), folders(self, *id)))?
                            .pop()
                    });
                }
                candidates = by_key
                    .into_values()
                    .flatten()
                    .sorted_by_key(|id| id.0)
                    .collect();
            }
            let unmatched = ours.iter().filter(|id| found[id.0].is_none()).collect_vec();
            if let ([one], [other]) = (&unmatched[..], &candidates[..]) {
                found[one.0] = Some(*other);
            }
        }
        Counterparts(found)
    }

    fn by_identity(&self, other: &Self) -> HashMap<(bool, Option<&str>, &str), Vec<DeploymentId>> {
        let unlisted = self.unlisted_since(other);
        let listed = self
            .deployments
            .iter()
            .filter(|made| !unlisted.contains(&made.id));
        listed
            .map(|made| (made.identity(), made.id))
            .into_group_map()
    }

    /// Whether it means anything that `other` lacks `made`. It does not if their closest common maker is
    /// worked out in only one of the two graphs.
    pub fn is_comparable(
        &self,
        made: &Deployment,
        other: &Self,
        counterparts: &Counterparts,
    ) -> bool {
        let mut makers = self.lineage(made).skip(1);
        let common = makers.find_map(|maker| Some((maker, &other[counterparts.of(maker.id)?])));
        common.is_none_or(|(own, theirs)| own.is_worked_out() == theirs.is_worked_out())
    }

    /// The roots that something deploys in `other`, and all below them. Their files
    /// are still there, but what listed them does so no longer, and prunes them.
    pub fn unlisted_since(&self, other: &Self) -> HashSet<DeploymentId> {
        let (roots, made): (Vec<_>, Vec<_>) = other
            .deployments
            .iter()
            .partition(|deployment| deployment.maker.is_none());
        let written = |root: &Deployment| Some((root.label.clone(), root.file()?.to_owned()));
        let known: HashSet<_> = roots.iter().copied().filter_map(written).collect();
        let known_labels: HashSet<_> = roots.iter().map(|root| &root.label).collect();
        let read: LazyCell<HashSet<_>, _> = LazyCell::new(|| {
            other
                .deployments
                .iter()
                .flat_map(Deployment::files)
                .collect()
        });
        let made = made
            .into_iter()
            .into_group_map_by(|made| made.label.as_str());
        let made_here = self.deployments.iter().filter(|made| made.maker.is_some());
        let made_here = made_here.counts_by(|made| made.label.as_str());
        let was_deployed = |(label, file): (String, String)| {
            let namesakes = made.get(label.as_str()).map_or(&[][..], Vec::as_slice);
            let mut makers = namesakes.iter().filter_map(|made| other.maker_of(made));
            // Its file may also have moved out of the folder that was deployed.
            namesakes.len() > made_here.get(label.as_str()).copied().unwrap_or_default()
                || makers.any(|maker| maker.files().any(|read| read == file))
        };
        let is_unlisted = |root: &&Deployment| {
            if root.is_lone_kustomization() {
                // The label is the kustomization's file.
                return !known_labels.contains(&root.label) && read.contains(root.label.as_str());
            }
            root.maker.is_none()
                && written(root)
                    .filter(|root| !known.contains(root))
                    .is_some_and(was_deployed)
        };
        let unlisted = self.deployments.iter().filter(is_unlisted);
        let unlisted: HashSet<_> = unlisted.map(|root| root.id).collect();
        let is_below_one =
            |made: &&Deployment| self.lineage(made).any(|above| unlisted.contains(&above.id));
        self.deployments
            .iter()
            .filter(is_below_one)
            .map(|made| made.id)
            .collect()
    }

    fn descent(&self, id: DeploymentId) -> Vec<(&str, Option<&str>)> {
        let lineage = self.lineage(&self[id]);
        lineage
            .map(|above| (above.label.as_str(), above.file()))
            .collect()
    }
}
