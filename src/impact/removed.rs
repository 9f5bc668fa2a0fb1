//! The Applications and other resources that a cluster loses by a change.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Impact, dropped, installer};
use crate::argo::{self, Build, Counterparts, Deployment, DeploymentId, Fate, Graph, Resource};
use crate::error::Result;
use crate::fleet::{AppOfApps, ClusterGraph, deployer_of};
use crate::layout::ClusterId;
use crate::parallel;

/// What goes from one cluster in one part of the graph.
pub struct Removed<'a> {
    /// As it is before the change.
    pub from: ClusterGraph<'a>,
    /// Makers come before what they make.
    gone: IndexMap<DeploymentId, Fate>,
    /// The Applications that go and are only assumed to exist, so that no command may name them.
    assumed: Vec<(DeploymentId, Fate)>,
    /// What else goes, each with the deployment that had it.
    pub dropped: Vec<(DeploymentId, Resource)>,
    /// Those that go, and that Argo CD cannot run without.
    pub installers: Vec<DeploymentId>,
    /// The installers, with their makers, that the steps delete without a cascade.
    spared: Vec<DeploymentId>,
    /// The installers whose workloads the merge itself deletes.
    pruned_installers: Vec<DeploymentId>,
}

/// What the subjects of `impact` lose: first below their parents, and then in the shared graph.
pub fn removed_by<'a>(impact: &Impact<'a>) -> Result<Vec<Removed<'a>>> {
    let build = impact.build_for_applications();
    let below: Vec<_> = parallel::try_map(&impact.subjects, |id| below_parent(impact, id, build))?;
    let shares = impact.before.shares_of(&impact.subjects, build)?;
    let later = impact.after.shared(build)?;
    Ok(below
        .into_iter()
        .flatten()
        .chain(in_shared_graph(shares, &later))
        .collect())
}

fn below_parent<'a>(
    impact: &Impact<'a>,
    id: &ClusterId,
    build: Build,
) -> Result<Option<Removed<'a>>> {
    let Some(was) = impact.before.below_parent(id, build)? else {
        return Ok(None);
    };
    // The names that Helm renders may differ from those that are predicted from the entries. So if
    // the earlier version was not rendered, the later one is not either.
    let build = if was.is_rendered() {
        build
    } else {
        Build::Nothing
    };
    let is = impact.after.below_parent(id, build)?;
    let later = is.as_ref().map(|is| is.graph.clone()).unwrap_or_default();
    let from = ClusterGraph::below_parent(was.clone());
    let gone = fates(&from, &later, &from.graph.counterparts(&later));
    let is_kept = |old: &Resource| {
        let mut later = is.iter();
        later.any(|is| !is.is_rendered() || is.resources.iter().any(|new| new.is(old)))
    };
    let dropped = was.resources.iter().filter(|old| !is_kept(old));
    let dropped = dropped
        .map(|old| (DeploymentId::default(), old.clone()))
        .collect_vec();
    let loses_application = gone.keys().any(|id| !from.graph[*id].is_set());
    if !loses_application && is.is_some_and(|is| sets_of(&was) != sets_of(&is)) {
        // An ApplicationSet that cannot be worked out makes the child, so only its entry tells of it.
        let by_entries = below_parent(impact, id, Build::Nothing)?;
        return Ok(by_entries.map(|mut removed| {
            removed.from.app_of_apps = Some(was);
            Removed { dropped, ..removed }
        }));
    }
    Ok(Some(Removed::new(from, gone, dropped)))
}

fn sets_of(cluster: &AppOfApps<'_>) -> Vec<String> {
    let sets = cluster
        .resources
        .iter()
        .filter(|resource| resource.is_application_set());
    sets.map(|set| set.manifest.to_flow()).collect()
}

/// One for each of `shares`.
fn in_shared_graph<'a>(shares: Vec<ClusterGraph<'a>>, later: &Graph) -> Vec<Removed<'a>> {
    let Some(first) = shares.first().cloned() else {
        return Vec::new();
    };
    let (graph, branch) = (&first.graph, first.cluster.branch);
    let counterparts = graph.counterparts(later);
    let fates = fates(&first, later, &counterparts);
    let ids: HashSet<_> = shares.iter().map(ClusterGraph::id).collect();
    // An Application that cluster `a` deploys may read the files of cluster `b`, and `served_by`
    // then gives it to `b`. If `a` is among `shares` and `b` is not, this finds `a`, so that the
    // loss is still reported.
    let deployer = |id: &DeploymentId| {
        first
            .served_by(&graph[*id])
            .filter(|served| !ids.contains(served))?;
        let mut deployers = graph
            .lineage(&graph[*id])
            .filter_map(|above| deployer_of(branch, graph, above));
        deployers.find(|deployer| ids.contains(deployer))
    };
    let of_others: HashMap<_, _> = fates
        .keys()
        .filter_map(|id| Some((*id, deployer(id)?)))
        .collect();
    let staying = graph
        .deployments
        .iter()
        .filter(|was| !was.is_set() && !fates.contains_key(&was.id));
    let dropped = staying.flat_map(|was| {
        let is = counterparts.of(was.id).into_iter();
        let resources = is.flat_map(|is| dropped::resources(&branch.checkout, was, &later[is]));
        resources.map(|resource| (was.id, resource)).collect_vec()
    });
    // What a shared deployment drops is told with the first cluster.
    let mut dropped = dropped.into_group_map_by(|(id, _)| {
        let served = first.served_by(&graph[*id]);
        served
            .filter(|served| ids.contains(served))
            .unwrap_or(first.id())
    });
    let removed = |from: ClusterGraph<'a>| {
        let is_its =
            |id: &DeploymentId| from.has(&graph[*id]) || of_others.get(id) == Some(&from.id());
        let gone = fates
            .iter()
            .filter(|(id, _)| is_its(id))
            .map(|(id, fate)| (*id, *fate))
            .collect();
        let dropped = dropped.remove(from.id()).unwrap_or_default();
        let with_assumed = from.with_conjectured();
        let is_assumed = |made: &Deployment| {
            made.is_conjectured && !made.is_set() && made.maker.is_some() && with_assumed.has(made)
        };
        let assumed = fates.iter().filter(|(id, _)| is_assumed(&graph[**id]));
        Removed {
            assumed: assumed.map(|(id, fate)| (*id, *fate)).collect(),
            ..Removed::new(from, gone, dropped)
        }
    };
    shares.into_iter().map(removed).collect()
}

/// The fate of each Application and ApplicationSet that `later` lacks, if the steps are followed.
fn fates(
    from: &ClusterGraph<'_>,
    later: &Graph,
    counterparts: &Counterparts,
) -> IndexMap<DeploymentId, Fate> {
    let graph = &from.graph;
    let pruned = argo::gone_in(graph, later).into_iter();
    let pruned: HashMap<_, _> = pruned
        .filter_map(|gone| Some((gone.deployment.id, gone.fate?)))
        .collect();
    let goes = |made: &Deployment| {
        (from.is_parent(made) || !made.is_applied_by_hand())
            && (counterparts.of(made.id).is_none() || pruned.contains_key(&made.id))
    };
    let with_fate = |deployment: &Deployment| {
        let lineage = graph
            .lineage(deployment)
            .take_while(|above| goes(above))
            .collect_vec();
        let top = *lineage.last()?;
        let fate = if is_deleted_by_hand(from, top, goes) {
            argo::fate_when_deleted(&lineage)
        } else {
            let known = pruned.get(&deployment.id).copied();
            known.unwrap_or_else(|| argo::fate_when_pruned(&lineage, graph.maker_of(top)))
        };
        Some((deployment.id, fate))
    };
    let fates = graph.deployments.iter().filter_map(with_fate);
    fates
        .sorted_by_key(|(id, _)| graph.lineage(&graph[*id]).count())
        .collect()
}

/// Whether nothing that stays would prune `top`.
fn is_deleted_by_hand(
    from: &ClusterGraph<'_>,
    top: &Deployment,
    goes: impl Fn(&Deployment) -> bool,
) -> bool {
    let is_no_application =
        |maker: &Deployment| maker.is_applied_by_hand() && !from.is_parent(maker);
    from.graph.maker_of(top).is_none_or(is_no_application)
        && from.graph.likely_maker_of(top).is_none_or(goes)
}

impl<'a> Removed<'a> {
    fn new(
        from: ClusterGraph<'a>,
        gone: IndexMap<DeploymentId, Fate>,
        dropped: Vec<(DeploymentId, Resource)>,
    ) -> Self {
        let mut removed = Self {
            from,
            gone,
            assumed: Vec::new(),
            dropped,
            installers: Vec::new(),
            spared: Vec::new(),
            pruned_installers: Vec::new(),
        };
        removed.spare_argocd();
        removed
    }

    fn spare_argocd(&mut self) {
        let graph = &self.from.graph;
        let all = self.listed().map(|(gone, _)| gone).collect_vec();
        let installers = installer::installers(&self.from, &all);
        let is_destroyed = |made: &&Deployment| self.fate(made) == Some(Fate::Destroyed);
        let going = all.iter().copied().filter(is_destroyed).collect_vec();
        let is_by_hand = |installer: &&Deployment| {
            let top = graph
                .lineage(installer)
                .take_while(|above| self.has(above))
                .last();
            top.is_some_and(|top| self.is_deleted_by_hand(top))
        };
        let (by_hand, pruned): (Vec<_>, Vec<_>) = installers
            .iter()
            .copied()
            .filter(is_destroyed)
            .partition(is_by_hand);
        let ids =
            |deployments: &[&Deployment]| deployments.iter().map(|made| made.id).collect_vec();
        let is_too_soon = !installer::to_spare(graph, &going, &pruned).is_empty();
        (self.installers, self.spared, self.pruned_installers) = (
            ids(&installers),
            ids(&installer::to_spare(graph, &going, &by_hand)),
            if is_too_soon {
                ids(&pruned)
            } else {
                Vec::new()
            },
        );
        for id in &self.spared {
            self.gone[id] = Fate::Orphaned;
        }
    }

    /// The Applications and ApplicationSets that go. Makers come before what they make.
    pub fn gone(&self) -> impl Iterator<Item = (&Deployment, Fate)> + Clone {
        self.gone
            .iter()
            .map(|(id, fate)| (&self.from.graph[*id], *fate))
    }

    pub fn assumed(&self) -> impl Iterator<Item = (&Deployment, Fate)> + Clone {
        self.assumed
            .iter()
            .map(|(id, fate)| (&self.from.graph[*id], *fate))
    }

    /// Like `gone`, without the parent of an app list. Its children stand for it.
    pub fn listed(&self) -> impl Iterator<Item = (&Deployment, Fate)> + Clone {
        self.gone().filter(|(gone, _)| !self.from.is_parent(gone))
    }

    pub fn is_empty(&self) -> bool {
        self.gone.is_empty() && self.dropped.is_empty()
    }

    pub fn fate(&self, deployment: &Deployment) -> Option<Fate> {
        self.gone.get(&deployment.id).copied()
    }

    pub fn has(&self, deployment: &Deployment) -> bool {
        self.gone.contains_key(&deployment.id)
    }

    pub fn spares(&self, deployment: &Deployment) -> bool {
        self.spared.contains(&deployment.id)
    }

    pub fn spared(&self) -> Vec<&Deployment> {
        self.spared.iter().map(|id| &self.from.graph[*id]).collect()
    }

    pub fn pruned_installers(&self) -> Vec<&Deployment> {
        self.pruned_installers
            .iter()
            .map(|id| &self.from.graph[*id])
            .collect()
    }

    /// Those whose maker does not go with them.
    pub fn tops(&self) -> impl Iterator<Item = &Deployment> {
        let gone = self.gone().map(|(deployment, _)| deployment);
        gone.filter(|made| {
            made.maker
                .is_none_or(|maker| !self.gone.contains_key(&maker))
        })
    }

    /// Whether nothing that stays would prune `top`.
    pub fn is_deleted_by_hand(&self, top: &Deployment) -> bool {
        is_deleted_by_hand(&self.from, top, |maker| self.has(maker))
    }
}
