//! The Applications and other resources that one cluster loses by a change, in a layout without app lists.

use std::collections::{HashMap, HashSet};
use std::ptr;

use itertools::Itertools;

use super::{ClusterGraph, dropped, installer};
use crate::argo::{Deployment, Fate, Graph, Resource};

pub struct Departure<'g> {
    pub from: &'g ClusterGraph<'g>,
    /// Makers come before what they make.
    pub gone: Vec<(&'g Deployment, Fate)>,
    /// What else goes, each with the deployment that stays and no longer has it.
    pub dropped: Vec<(&'g Deployment, Resource)>,
    /// Those of `gone` that Argo CD cannot run without.
    pub installers: Vec<&'g Deployment>,
    /// The installers, with their makers, that the steps delete without a cascade.
    pub spared: Vec<&'g Deployment>,
    /// The installers whose workloads the merge itself deletes.
    pub pruned_installers: Vec<&'g Deployment>,
}

impl<'g> Departure<'g> {
    /// One for each of `clusters`, which share a graph.
    pub fn of(clusters: &'g [ClusterGraph<'g>], later: &Graph) -> Vec<Self> {
        let Some(ClusterGraph { graph, cluster, .. }) = clusters.first() else {
            return Vec::new();
        };
        let counterparts = graph.counterparts(later);
        let fates = fates_in(graph, later, &counterparts);
        let with_fate = |made: &'g Deployment| Some((made, *fates.get(&ptr::from_ref(made))?));

        // What a cluster deploys may read another's files, and so count as that one's.
        let (branch, all) = (cluster.branch, &graph.deployments);
        let ids: HashSet<_> = clusters.iter().map(ClusterGraph::id).collect();
        let mut of_others = all
            .iter()
            .filter_map(with_fate)
            .filter(|(made, _)| {
                let served = branch.cluster_served_by(made, all);
                served.is_some_and(|served| !ids.contains(&served.id))
            })
            .into_group_map_by(|(made, _)| {
                let mut deployers = graph
                    .lineage(made)
                    .filter_map(|above| branch.cluster_deploying(above, all));
                deployers.find_map(|deployer| ids.get(&deployer.id).copied())
            });
        let staying = all
            .iter()
            .zip(&counterparts)
            .filter(|(was, _)| !was.is_set() && with_fate(was).is_none())
            .filter_map(|(was, is)| Some((was, &later.deployments[(*is)?])));
        // What a shared deployment drops is told with the first cluster.
        let mut dropped = staying
            .flat_map(|(was, is)| {
                let resources = dropped::resources(&branch.checkout, was, is);
                resources.into_iter().map(move |resource| (was, resource))
            })
            .into_group_map_by(|(deployment, _)| {
                let served = branch.cluster_served_by(deployment, all);
                served
                    .and_then(|served| ids.get(&served.id).copied())
                    .unwrap_or(cluster.id())
            });
        let departure = |from: &'g ClusterGraph<'g>| {
            let mut gone = from.deployments().filter_map(with_fate).collect_vec();
            gone.extend(of_others.remove(&Some(from.id())).unwrap_or_default());
            gone.sort_by_key(|(deployment, _)| graph.lineage(deployment).count());
            let dropped = dropped.remove(from.id()).unwrap_or_default();
            Self {
                from,
                gone,
                dropped,
                installers: Vec::new(),
                spared: Vec::new(),
                pruned_installers: Vec::new(),
            }
            .sparing_argocd()
        };
        clusters.iter().map(departure).collect()
    }

    fn sparing_argocd(mut self) -> Self {
        let graph = &self.from.graph;
        let destroyed = self
            .gone
            .iter()
            .filter(|(_, fate)| *fate == Fate::Destroyed);
        let going = destroyed.map(|(gone, _)| *gone).collect_vec();
        let is_by_hand = |installer: &&Deployment| {
            let top = graph
                .lineage(installer)
                .take_while(|above| self.has(above))
                .last();
            top.is_some_and(|top| self.is_deleted_by_hand(top))
        };
        let all = self.gone.iter().map(|(gone, _)| *gone).collect_vec();
        let installers = installer::installers(self.from.cluster, graph, &all);
        let (by_hand, pruned): (Vec<_>, Vec<_>) = installers
            .iter()
            .copied()
            .filter(|installer| installer.is_among(&going))
            .partition(is_by_hand);
        self.spared = installer::to_spare(graph, &going, &by_hand);
        if !installer::to_spare(graph, &going, &pruned).is_empty() {
            self.pruned_installers = pruned;
        }
        self.installers = installers;
        for (gone, fate) in &mut self.gone {
            if gone.is_among(&self.spared) {
                *fate = Fate::Orphaned;
            }
        }
        self
    }

    pub fn spares(&self, deployment: &Deployment) -> bool {
        deployment.is_among(&self.spared)
    }

    pub fn has(&self, deployment: &Deployment) -> bool {
        self.gone.iter().any(|(gone, _)| ptr::eq(*gone, deployment))
    }

    /// Those whose maker does not go with them.
    pub fn tops(&self) -> impl Iterator<Item = &'g Deployment> {
        let gone = self.gone.iter().map(|(deployment, _)| *deployment);
        gone.filter(|deployment| {
            let maker = self.from.graph.maker_of(deployment);
            maker.is_none_or(|maker| !self.has(maker))
        })
    }

    /// Whether nothing that stays would prune `top`.
    pub fn is_deleted_by_hand(&self, top: &Deployment) -> bool {
        is_deleted_by_hand(&self.from.graph, top, |maker| self.has(maker))
    }
}

fn is_deleted_by_hand(graph: &Graph, top: &Deployment, goes: impl Fn(&Deployment) -> bool) -> bool {
    graph
        .maker_of(top)
        .is_none_or(Deployment::is_applied_by_hand)
        && graph.likely_maker_of(top).is_none_or(goes)
}

/// The fate of each Application and ApplicationSet that `later` lacks, if the steps are followed.
fn fates_in(
    graph: &Graph,
    later: &Graph,
    counterparts: &[Option<usize>],
) -> HashMap<*const Deployment, Fate> {
    let pruned: HashMap<_, _> = graph
        .casualties(later)
        .into_iter()
        .filter_map(|casualty| Some((ptr::from_ref(casualty.deployment), casualty.fate?)))
        .collect();
    let gone: HashSet<_> = graph
        .deployments
        .iter()
        .zip(counterparts)
        .filter(|(made, counterpart)| {
            made.manifest().is_some()
                && (counterpart.is_none() || pruned.contains_key(&ptr::from_ref(*made)))
        })
        .map(|(made, _)| ptr::from_ref(made))
        .collect();
    let goes = |deployment: &Deployment| gone.contains(&ptr::from_ref(deployment));
    let with_fate = |deployment: &Deployment| {
        let lineage = graph.lineage(deployment);
        let lineage = lineage.take_while(|above| goes(above)).collect_vec();
        let top = *lineage.last()?;
        let fate = if is_deleted_by_hand(graph, top, goes) {
            Fate::when_deleted(&lineage)
        } else {
            let known = pruned.get(&ptr::from_ref(deployment)).copied();
            known.unwrap_or_else(|| Fate::when_pruned(&lineage, graph.maker_of(top)))
        };
        Some((ptr::from_ref(deployment), fate))
    };
    graph.deployments.iter().filter_map(with_fate).collect()
}
