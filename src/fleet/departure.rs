//! The Applications that one cluster loses by a change, in a layout without app lists.

use std::collections::HashMap;

use super::ClusterGraph;
use crate::argo::{Deployment, Fate, Graph};

pub struct Departure<'g> {
    pub from: &'g ClusterGraph<'g>,
    /// Makers come before what they make.
    pub gone: Vec<(&'g Deployment, Fate)>,
}

impl<'g> Departure<'g> {
    /// One for each of `clusters`, which share a graph.
    pub fn of(clusters: &'g [ClusterGraph<'g>], later: &Graph) -> Vec<Self> {
        let Some(ClusterGraph { graph, .. }) = clusters.first() else {
            return Vec::new();
        };
        let pruned: HashMap<_, _> = graph
            .casualties(later)
            .into_iter()
            .filter_map(|casualty| Some((std::ptr::from_ref(casualty.deployment), casualty.fate?)))
            .collect();
        let counterparts: HashMap<_, _> = graph
            .deployments
            .iter()
            .map(std::ptr::from_ref)
            .zip(graph.counterparts(later))
            .collect();
        let fate_of = |deployment: &'g Deployment| {
            let key = std::ptr::from_ref(deployment);
            // What was applied by hand is deleted by hand, with a cascade.
            let by_hand = || {
                let is_top = graph
                    .maker_of(deployment)
                    .is_none_or(Deployment::is_applied_by_hand);
                counterparts[&key].is_none().then(|| {
                    if is_top {
                        Fate::Destroyed
                    } else {
                        graph.fate_in_cascade(deployment)
                    }
                })
            };
            let is_pruned = !graph
                .maker_of(deployment)
                .is_some_and(Deployment::is_applied_by_hand);
            let fate = match pruned.get(&key) {
                Some(_) if !is_pruned => Some(Fate::Destroyed),
                fate => fate.copied().or_else(by_hand),
            };
            Some((deployment, fate?))
        };
        let departure = |from: &'g ClusterGraph<'g>| {
            let mut gone: Vec<_> = from
                .deployments()
                .filter(|deployment| deployment.manifest().is_some())
                .filter_map(fate_of)
                .collect();
            gone.sort_by_key(|(deployment, _)| graph.lineage(deployment).count());
            Self { from, gone }
        };
        clusters.iter().map(departure).collect()
    }

    /// Those whose maker does not go with them.
    pub fn tops(&self) -> impl Iterator<Item = &'g Deployment> {
        let goes = |maker: &Deployment| {
            self.gone
                .iter()
                .any(|(other, _)| std::ptr::eq(*other, maker))
        };
        self.gone
            .iter()
            .map(|(deployment, _)| *deployment)
            .filter(move |deployment| !self.from.graph.maker_of(deployment).is_some_and(goes))
    }
}
