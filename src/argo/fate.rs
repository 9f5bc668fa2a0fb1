//! What becomes of an Application and its workloads when a change takes it away.

use itertools::Itertools;

use super::{Certainty, Counterparts, Deployment, DeploymentId, Fate, Graph, Removal};

/// An Application or an ApplicationSet that a later graph lacks.
pub struct Gone<'g> {
    pub deployment: &'g Deployment,
    /// `None` if nothing made it, so that it stays in Argo CD until somebody deletes it.
    pub fate: Option<Fate>,
}

/// What `later` is known to lack of `graph`, and what Argo CD does about it.
pub fn gone_in<'g>(graph: &'g Graph, later: &Graph) -> Vec<Gone<'g>> {
    let counterparts = still_deployed(graph, later);
    let is_gone = |id: DeploymentId| counterparts.of(id).is_none();
    let with_fate = |deployment: &'g Deployment| {
        // The highest of those that are gone decides what becomes of the others.
        let lineage = graph.lineage(deployment);
        let gone = lineage
            .take_while_inclusive(|above| above.maker.is_some_and(is_gone))
            .collect_vec();
        let Some(maker) = gone.last()?.maker else {
            return (gone.len() == 1).then_some(Gone {
                deployment,
                fate: None,
            });
        };
        let maker = &later[counterparts.of(maker)?];
        let fate = Some(fate_when_pruned(&gone, Some(maker)));
        maker.is_worked_out().then_some(Gone { deployment, fate })
    };
    let lacking = graph.deployments.iter().filter(|made| is_gone(made.id));
    lacking.filter_map(with_fate).collect()
}

/// An Application that another maker takes over.
pub struct Remade<'g> {
    pub was: &'g Deployment,
    pub is: &'g Deployment,
    /// What its old maker does to it, before the new one makes it again.
    pub fate: Fate,
}

/// The Applications of `graph` that have another maker in `later`. The old maker deletes such a one, as
/// it does any that it no longer makes.
pub fn remade_in<'g>(graph: &'g Graph, later: &'g Graph) -> Vec<Remade<'g>> {
    let counterparts = graph.counterparts(later);
    let remade = |was: &'g Deployment| {
        let (is, maker) = (&later[counterparts.of(was.id)?], was.maker?);
        if was.is_set() || is.maker.is_none() || counterparts.of(maker) == is.maker {
            return None;
        }
        let is_gone = |id: DeploymentId| counterparts.of(id).is_none();
        let going = graph
            .lineage(was)
            .take_while_inclusive(|above| above.maker.is_some_and(is_gone));
        let going = going.collect_vec();
        let fate = match going
            .last()?
            .maker
            .and_then(|staying| counterparts.of(staying))
        {
            Some(staying) if graph[going.last()?.maker?].manifest().is_some() => {
                fate_when_pruned(&going, Some(&later[staying]))
            }
            // Nothing prunes what was applied by hand.
            _ => return None,
        };
        (!fate.stays()).then_some(Remade { was, is, fate })
    };
    graph.deployments.iter().filter_map(remade).collect()
}

/// The counterparts in `later`, less those that their maker no longer lists. Such a one is pruned,
/// although its file stays.
fn still_deployed(graph: &Graph, later: &Graph) -> Counterparts {
    let mut counterparts = graph.counterparts(later);
    for deployment in &graph.deployments {
        let root = counterparts
            .of(deployment.id)
            .filter(|new| later[*new].maker.is_none());
        let maker = deployment.maker.and_then(|maker| counterparts.of(maker));
        if let (Some(root), Some(maker)) = (root, maker)
            && !later.descends_from(&later[maker], root)
        {
            counterparts.forget(|new| later.descends_from(&later[new], root));
        }
    }
    counterparts
}

/// What becomes of `deployment` when its root is deleted with a cascade.
pub fn fate_in_cascade(graph: &Graph, deployment: &Deployment) -> Fate {
    fate_when_deleted(&graph.lineage(deployment).collect_vec())
}

/// The fate of the first of `lineage`, when `maker` no longer makes the last.
pub fn fate_when_pruned(lineage: &[&Deployment], maker: Option<&Deployment>) -> Fate {
    if maker.is_some_and(|maker| maker.keeps_applications) {
        return Fate::Protected;
    }
    fate_down(lineage, Removal::Pruning, maker)
}

/// The fate of the first of `lineage`, when the last is deleted with a cascade. The command adds the
/// finalizer that this one may lack.
pub fn fate_when_deleted(lineage: &[&Deployment]) -> Fate {
    match lineage {
        [below @ .., top] => fate_down(below, Removal::Cascade, Some(top)),
        [] => Fate::Destroyed,
    }
}

/// The fate of the first of `lineage`, when `removal` takes the last, which `maker` has made.
fn fate_down(lineage: &[&Deployment], mut removal: Removal, maker: Option<&Deployment>) -> Fate {
    let mut fate = Fate::Destroyed;
    let mut is_generated = maker.is_some_and(Deployment::is_set);
    for deployment in lineage.iter().rev() {
        match fate {
            Fate::Destroyed => {}
            Fate::Protected => return Fate::Protected,
            Fate::Orphaned | Fate::Stranded => return Fate::Stranded,
        }
        let application = &deployment.application;
        // Only a sync reads `Prune=false` and `Delete=false`. A set deletes what it made regardless.
        fate = match application.fate(removal) {
            Fate::Protected if !is_generated => Fate::Protected,
            _ if may_finalize(deployment) || deployment.is_set() => Fate::Destroyed,
            _ => Fate::Orphaned,
        };
        (removal, is_generated) = (Removal::Cascade, deployment.is_set());
    }
    fate
}

/// A patch that was not applied may add the finalizer, so nothing says that the workloads stay.
fn may_finalize(deployment: &Deployment) -> bool {
    deployment.application.finalizes || deployment.certainty == Certainty::Tentative
}
