//! Applications and ApplicationSets, each with what it reads and what it makes.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::{Application, Fault, Identity, Input, Manifest, Resource, Unknown};
use crate::git::Oid;
use crate::yaml::Node;

/// How far a result can be relied on. The weaker of two is the lesser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It is read as it is written, although a kustomization may patch it. No rule judges it.
    Tentative,
    /// It rests on a guess, so a fault in it is a warning.
    Assumed,
    #[default]
    Known,
}

/// What is known of the manifests that a deployment gives.
#[derive(Clone, Default)]
pub enum Output {
    /// They were not worked out, or not all of them.
    #[default]
    Incomplete,
    /// They were not worked out, and no Application is among them.
    Workloads,
    /// They were read from files, or made by a generator.
    Read,
    /// A program printed this.
    Built(Arc<str>),
}

/// An Application or an ApplicationSet.
#[derive(Clone, Default)]
pub struct Deployment {
    /// Its name or, where that is not known, what else it is called by.
    pub label: String,
    /// Of an ApplicationSet, only the metadata is set.
    pub application: Arc<Application>,
    /// The index of the deployment that makes it.
    pub maker: Option<usize>,
    /// Where no Application is known to make it: the index of an unknown one that names the folder
    /// which it comes from.
    pub likely_maker: Option<usize>,
    pub depth: usize,
    pub certainty: Certainty,
    pub inputs: Vec<Input>,
    /// Each with how sure it is that the input at fault is read.
    pub faults: Vec<(Fault, Certainty)>,
    pub unknown: Option<Unknown>,
    /// Whether Applications may be among the manifests that were not worked out.
    pub may_deploy_more: bool,
    pub output: Output,
    /// What it deploys beside Applications, where it deploys any of those, is a cluster's parent, or
    /// the walk keeps workloads.
    pub resources: Vec<Resource>,
    /// Whether `resources` are all that it deploys beside Applications.
    pub has_all_resources: bool,
    /// Stands for all that its manifests depend on. It is set where anything is built.
    pub fingerprint: Option<Oid>,
}

impl Deployment {
    pub fn new(label: impl Into<String>, application: Application) -> Self {
        Self {
            label: label.into(),
            application: Arc::new(application),
            ..Self::default()
        }
    }

    /// By address, since two deployments of one graph may have the same name and content.
    pub fn is_among(&self, others: &[&Self]) -> bool {
        others.iter().any(|other| std::ptr::eq(*other, self))
    }

    pub fn of(manifest: Manifest) -> Self {
        Self::new(manifest.name().to_owned(), Application::of(manifest))
    }

    pub fn manifest(&self) -> Option<&Manifest> {
        self.application.manifest.as_ref()
    }

    /// Whether it stands for a kustomization that no Application deploys.
    pub fn is_applied_by_hand(&self) -> bool {
        self.maker.is_none() && self.manifest().is_none()
    }

    pub fn is_set(&self) -> bool {
        self.manifest().is_some_and(Manifest::is_application_set)
    }

    /// Whether it is certain which Applications it makes.
    pub fn is_worked_out(&self) -> bool {
        !matches!(self.output, Output::Incomplete)
    }

    /// The files that it reads.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().flat_map(Input::files)
    }

    /// Whether a change to `path` may change it, or what it deploys.
    pub fn depends_on(&self, path: &str) -> bool {
        self.manifest().and_then(Manifest::file) == Some(path)
            || self.inputs.iter().any(|input| input.depends_on(path))
    }

    /// What it has to share with another for the two to be one in Argo CD.
    pub fn identity(&self) -> (bool, Option<&str>, &str) {
        (
            self.is_set(),
            self.application.argocd_namespace.as_deref(),
            &self.label,
        )
    }

    /// Whether it is a set with a cluster generator.
    pub fn takes_registered_clusters(&self) -> bool {
        self.manifest()
            .is_some_and(|set| !super::cluster_generators(set).is_empty())
    }

    /// Whether Argo CD syncs it unasked.
    pub fn is_automated(&self) -> bool {
        let policy = self
            .manifest()
            .and_then(|manifest| manifest.root.at("spec.syncPolicy.automated"));
        policy.is_some_and(|policy| {
            policy.is_map() && policy.get("enabled").and_then(Node::boolean) != Some(false)
        })
    }
}

/// A deployment that cannot be worked out offline. The names are the keys of `--format json`.
#[derive(Clone, PartialEq, Eq, Hash, serde::Serialize)]
pub struct UnknownApplication {
    pub application: String,
    pub reason: String,
}

#[derive(Clone, Default)]
pub struct Graph {
    pub deployments: Vec<Deployment>,
    /// Which sources were taken to mean the tree at hand.
    pub identity: Identity,
    /// Whether a program has built any of it.
    pub is_built: bool,
}

impl Graph {
    pub fn maker_of(&self, deployment: &Deployment) -> Option<&Deployment> {
        self.deployments.get(deployment.maker?)
    }

    pub fn likely_maker_of(&self, deployment: &Deployment) -> Option<&Deployment> {
        self.deployments.get(deployment.likely_maker?)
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

    /// All that is below `deployment`.
    pub fn below<'g>(&'g self, deployment: &'g Deployment) -> impl Iterator<Item = &'g Deployment> {
        self.deployments.iter().filter(move |made| {
            self.lineage(made)
                .skip(1)
                .any(|above| std::ptr::eq(above, deployment))
        })
    }

    /// What the deployment at `maker` makes.
    pub fn made_by(&self, maker: usize) -> impl Iterator<Item = &Deployment> + Clone {
        self.deployments
            .iter()
            .filter(move |made| made.maker == Some(maker))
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

    /// For each deployment, the index of the same one in `other`. Several Argo CDs may each have
    /// one of a name; those are told apart by where they come from.
    pub fn counterparts(&self, other: &Self) -> Vec<Option<usize>> {
        fn by_identity<'g>(
            graph: &'g Graph,
            other: &Graph,
        ) -> HashMap<(bool, Option<&'g str>, &'g str), Vec<usize>> {
            let unlisted = graph.unlisted_since(other);
            let all = graph.deployments.iter().map(Deployment::identity).zip(0..);
            all.filter(|(_, index)| !unlisted.contains(index))
                .into_group_map()
        }
        let mut theirs = by_identity(other, self);
        let mut found = vec![None; self.deployments.len()];
        for (identity, ours) in by_identity(self, other) {
            let mut candidates = theirs.remove(&identity).unwrap_or_default();
            let mut by_descent = candidates
                .iter()
                .rev()
                .map(|index| (other.descent(*index), *index))
                .into_group_map();
            for index in &ours {
                found[*index] = by_descent.get_mut(&self.descent(*index)).and_then(Vec::pop);
            }
            candidates = by_descent.into_values().flatten().collect();
            let unmatched = ours
                .into_iter()
                .filter(|index| found[*index].is_none())
                .collect_vec();
            if let ([one], [other]) = (&unmatched[..], &candidates[..]) {
                found[*one] = Some(*other);
            }
        }
        found
    }

    /// The indexes of the roots that something deploys in `other`, and of all below them. Their files
    /// are still there, but what listed them does so no longer, and prunes them.
    pub fn unlisted_since(&self, other: &Self) -> HashSet<usize> {
        let (roots, made): (Vec<_>, Vec<_>) = other
            .deployments
            .iter()
            .partition(|deployment| deployment.maker.is_none());
        let written =
            |root: &Deployment| Some((root.label.clone(), root.manifest()?.file()?.to_owned()));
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
        let was_deployed = |(label, file): (String, String)| {
            let mut makers = made
                .get(label.as_str())
                .into_iter()
                .flatten()
                .filter_map(|made| other.maker_of(made));
            makers.any(|maker| maker.files().any(|read| read == file))
        };
        let is_unlisted = |root: &&Deployment| {
            if root.is_applied_by_hand() {
                // The label is the kustomization's file.
                return !known_labels.contains(&root.label) && read.contains(root.label.as_str());
            }
            root.maker.is_none()
                && written(root)
                    .filter(|root| !known.contains(root))
                    .is_some_and(was_deployed)
        };
        let unlisted: HashSet<_> = self
            .deployments
            .iter()
            .filter(is_unlisted)
            .map(std::ptr::from_ref)
            .collect();
        let is_below_one = |deployment| {
            self.lineage(deployment)
                .any(|above| unlisted.contains(&std::ptr::from_ref(above)))
        };
        self.deployments.iter().positions(is_below_one).collect()
    }

    fn descent(&self, index: usize) -> Vec<(&str, Option<&str>)> {
        let lineage = self.lineage(&self.deployments[index]);
        lineage
            .map(|above| {
                (
                    above.label.as_str(),
                    above.manifest().and_then(Manifest::file),
                )
            })
            .collect()
    }
}
