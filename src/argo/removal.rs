//! What Argo CD does with a resource whose parent no longer wants it.

use itertools::Itertools;

use super::{Certainty, Deployment, Graph};
use crate::yaml::Node;

/// The two ways in which a parent deletes a child.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// The child is no longer rendered.
    Pruning,
    /// The parent itself is deleted.
    Cascade,
}

impl Removal {
    /// What a rendered resource is protected from.
    pub fn survived_by(manifest: &Node) -> Vec<Self> {
        let annotation = |name: &str| manifest.at("metadata.annotations")?.get(name)?.text();
        let options = annotation("argocd.argoproj.io/sync-options").unwrap_or_default();
        let outlives_parent = options.contains("Delete=false")
            || annotation("helm.sh/resource-policy") == Some("keep")
            || manifest.text_at("kind") == Some("CustomResourceDefinition");
        let survived = [
            (options.contains("Prune=false"), Self::Pruning),
            (outlives_parent, Self::Cascade),
        ];
        survived
            .into_iter()
            .filter(|(survives, _)| *survives)
            .map(|(_, removal)| removal)
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Protected,
    /// It goes, and its workloads with it.
    Destroyed,
    /// It goes, and its workloads stay.
    Orphaned,
    /// It stays, since what made it goes without a cascade.
    Stranded,
}

impl Fate {
    pub fn stays(self) -> bool {
        matches!(self, Self::Protected | Self::Stranded)
    }

    /// The fate of the first of `lineage`, when `maker` no longer makes the last.
    pub fn when_pruned(lineage: &[&Deployment], maker: Option<&Deployment>) -> Self {
        if maker.is_some_and(|maker| !maker.deletes_what_it_no_longer_makes()) {
            return Self::Protected;
        }
        fate_down(lineage, Removal::Pruning, maker)
    }

    /// The fate of the first of `lineage`, when the last is deleted with a cascade. The command
    /// adds the finalizer that this one may lack.
    pub fn when_deleted(lineage: &[&Deployment]) -> Self {
        match lineage {
            [below @ .., top] => fate_down(below, Removal::Cascade, Some(top)),
            [] => Self::Destroyed,
        }
    }
}

/// An Application or an ApplicationSet that a later graph lacks.
pub struct Casualty<'g> {
    pub deployment: &'g Deployment,
    /// `None` if nothing made it, so that it stays in Argo CD until somebody deletes it.
    pub fate: Option<Fate>,
}

impl Graph {
    /// What `later` is known to lack, and what Argo CD does about it.
    pub fn casualties<'g>(&'g self, later: &Self) -> Vec<Casualty<'g>> {
        let mut counterparts = self.counterparts(later);
        // One that its maker no longer lists is pruned, although its file stays.
        for (index, deployment) in self.deployments.iter().enumerate() {
            let root = counterparts[index].filter(|new| later.deployments[*new].maker.is_none());
            if let (Some(root), Some(maker)) = (root, deployment.maker)
                && counterparts[maker].is_some()
            {
                let is_below = |new: usize| {
                    later
                        .lineage(&later.deployments[new])
                        .any(|above| std::ptr::eq(above, &later.deployments[root]))
                };
                let maker_is_below = counterparts[maker].is_some_and(is_below);
                if !maker_is_below {
                    counterparts
                        .iter_mut()
                        .for_each(|new| *new = new.filter(|new| !is_below(*new)));
                }
            }
        }
        let casualty = |(deployment, counterpart): (&'g Deployment, &Option<usize>)| {
            if counterpart.is_some() {
                return None;
            }
            // The highest of those that are gone decides what becomes of the others.
            let lineage = self.lineage(deployment);
            let gone = lineage
                .take_while_inclusive(|above| {
                    above
                        .maker
                        .is_some_and(|maker| counterparts[maker].is_none())
                })
                .collect_vec();
            let Some(maker) = gone.last()?.maker else {
                return (gone.len() == 1).then_some(Casualty {
                    deployment,
                    fate: None,
                });
            };
            let maker = &later.deployments[counterparts[maker]?];
            let fate = Fate::when_pruned(&gone, Some(maker));
            maker.is_worked_out().then_some(Casualty {
                deployment,
                fate: Some(fate),
            })
        };
        self.deployments
            .iter()
            .zip(&counterparts)
            .filter_map(casualty)
            .collect()
    }

    /// What becomes of `deployment` when its root is deleted with a cascade.
    pub fn fate_in_cascade(&self, deployment: &Deployment) -> Fate {
        Fate::when_deleted(&self.lineage(deployment).collect_vec())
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
            _ if deployment.may_finalize() || deployment.is_set() => Fate::Destroyed,
            _ => Fate::Orphaned,
        };
        (removal, is_generated) = (Removal::Cascade, deployment.is_set());
    }
    fate
}

impl Deployment {
    /// A patch that was not applied may add the finalizer, so nothing says that the workloads stay.
    fn may_finalize(&self) -> bool {
        self.application.finalizes || self.certainty == Certainty::Tentative
    }

    fn deletes_what_it_no_longer_makes(&self) -> bool {
        let policy = self
            .manifest()
            .and_then(|manifest| manifest.text_at("spec.syncPolicy.applicationsSync"));
        !matches!(policy, Some("create-only" | "create-update"))
    }
}
