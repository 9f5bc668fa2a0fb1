//! One cluster's Applications in one part of its branch's graph, and the Argo CD that has them.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::app_of_apps::AppOfApps;
use super::{
    Branch, Child, Cluster, Fleet, at_destination_of, deployer_of, served_by, switched_off,
};
use crate::argo::{Deployment, DeploymentId, Destination, Graph};
use crate::layout::{ArgoCd, ClusterId};

#[derive(Clone)]
pub struct ClusterGraph<'a> {
    pub cluster: Cluster<'a>,
    pub graph: Arc<Graph>,
    /// It is set for the part below the cluster's parent, all of which is the cluster's.
    pub app_of_apps: Option<Arc<AppOfApps<'a>>>,
    own: BTreeSet<DeploymentId>,
    /// Those that are only assumed to exist. They are kept apart, since no step may name one.
    conjectured: Vec<DeploymentId>,
    /// The clusters of its branch that run an Argo CD.
    hosts: Arc<HashSet<&'a ClusterId>>,
}

/// The cluster whose Argo CD holds an Application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Host<'a> {
    /// The fleet has one Argo CD, so commands need not name it.
    Only,
    Cluster(&'a str),
    /// The fleet has several, and nothing tells which.
    Unknown,
}

impl<'a> Host<'a> {
    /// Where the parent and the children of `cluster` are.
    pub fn of(cluster: &AppOfApps<'a>) -> Self {
        match cluster.argocd() {
            ArgoCd::Shared => Self::Only,
            ArgoCd::Own { cluster, .. } => Self::Cluster(cluster),
        }
    }
}

/// Each cluster of `branch`, with its share of the shared `graph`.
pub(super) fn divide<'a>(
    fleet: &'a Fleet,
    branch: &'a Branch,
    graph: &Arc<Graph>,
) -> Vec<ClusterGraph<'a>> {
    let off = switched_off::roots(branch, graph);
    // A kustomization of all parents brings them into this graph too. Each has a graph of its own.
    let is_parent = |made: &Deployment| {
        made.file().is_none()
            && made
                .application
                .named_paths()
                .any(|file| branch.owners.is_main_file(&file))
    };
    let with_cluster = |deployment: &Deployment| {
        let root = graph.lineage(deployment).skip(1).last();
        // Two sorts of Application are in no cluster's share. One lies below a root that is
        // switched off. The other comes from a file of a cluster with an app list, such as one of
        // its overrides. As far as is known, a child of that cluster deploys it, so it belongs to
        // the part below the parent.
        let mut files = graph.lineage(deployment).filter_map(Deployment::file);
        if root.is_some_and(|root| off.contains(&root.id))
            || files.any(|file| branch.owners.is_for_app_list(file))
            || is_parent(deployment)
        {
            return None;
        }
        Some((
            (
                served_by(branch, graph, deployment)?,
                deployment.is_conjectured,
            ),
            deployment.id,
        ))
    };
    let served: Vec<_> = graph
        .deployments
        .par_iter()
        .filter_map(with_cluster)
        .collect();
    let mut shares = served.into_iter().into_group_map();
    let share_of = |cluster: Cluster<'a>| ClusterGraph {
        cluster,
        graph: graph.clone(),
        app_of_apps: None,
        own: shares
            .remove(&(cluster.id(), false))
            .into_iter()
            .flatten()
            .collect(),
        conjectured: shares.remove(&(cluster.id(), true)).unwrap_or_default(),
        hosts: Arc::default(),
    };
    let mut all = fleet.clusters_of(branch).map(share_of).collect_vec();
    let hosts = Arc::new(hosts_among(&all));
    for share in &mut all {
        share.hosts = hosts.clone();
    }
    all
}

/// The clusters that run an Argo CD.
fn hosts_among<'a>(all: &[ClusterGraph<'a>]) -> HashSet<&'a ClusterId> {
    let roots = all.iter().flat_map(|cluster| {
        let roots = cluster.tops().filter(|top| {
            let destination = top.application.destination.as_ref();
            cluster.shared_maker_of(top).is_none() && destination.is_some_and(Destination::is_local)
        });
        roots.map(|root| (root.identity(), cluster.id()))
    });
    // One Argo CD cannot hold two Applications of one name, such as `root`.
    let namesakes = roots
        .unique()
        .into_group_map()
        .into_values()
        .filter(|owners| owners.len() > 1);
    // A cluster with no Application at all says nothing of the others.
    let is_known = |cluster: &&ClusterGraph<'_>| {
        cluster.cluster.layout().argocd_per_cluster || cluster.tops().next().is_some()
    };
    let unmanaged = all
        .iter()
        .filter(is_known)
        .filter(|cluster| cluster.runs_argocd());
    unmanaged
        .map(ClusterGraph::id)
        .chain(namesakes.flatten())
        .collect()
}

impl<'a> ClusterGraph<'a> {
    pub fn below_parent(cluster: Arc<AppOfApps<'a>>) -> Self {
        Self {
            cluster: cluster.cluster,
            graph: cluster.graph.clone(),
            own: cluster
                .graph
                .deployments
                .iter()
                .map(|made| made.id)
                .collect(),
            conjectured: Vec::new(),
            app_of_apps: Some(cluster),
            hosts: Arc::default(),
        }
    }

    /// The same with the Applications that are only assumed to exist.
    pub fn with_conjectured(&self) -> Self {
        let mut all = self.clone();
        all.own.extend(all.conjectured.drain(..));
        all
    }

    pub fn has(&self, deployment: &Deployment) -> bool {
        self.own.contains(&deployment.id)
    }

    /// Whether `deployment` is the parent that the cluster's app list is given to.
    pub fn is_parent(&self, deployment: &Deployment) -> bool {
        self.app_of_apps.is_some() && deployment.maker.is_none()
    }

    /// The cluster that `deployment`, which may be anywhere in the graph, is for.
    pub fn served_by(&self, deployment: &Deployment) -> Option<&'a ClusterId> {
        served_by(self.cluster.branch, &self.graph, deployment)
    }

    /// Whether `deployment` deploys to another cluster of the fleet.
    pub fn deploys_to_another(&self, deployment: &Deployment) -> bool {
        let there = at_destination_of(self.cluster.branch, &deployment.application);
        there.is_some_and(|there| !there.is_same_cluster(self.id()))
    }

    pub fn id(&self) -> &'a ClusterId {
        self.cluster.id()
    }

    /// Its Applications and ApplicationSets, and the kustomizations that stand in for some.
    pub fn deployments(&self) -> impl Iterator<Item = &Deployment> + Clone {
        self.own.iter().map(|id| &self.graph[*id])
    }

    pub fn applications(&self) -> impl Iterator<Item = &Deployment> + Clone {
        self.deployments()
            .filter(|deployment| deployment.manifest().is_some() && !deployment.is_set())
    }

    /// Its Applications and ApplicationSets that no other of them makes.
    pub fn tops(&self) -> impl Iterator<Item = &Deployment> {
        self.deployments().filter(|deployment| {
            deployment.manifest().is_some() && !self.is_made_by_own(deployment)
        })
    }

    fn is_made_by_own(&self, deployment: &Deployment) -> bool {
        deployment.maker.is_some_and(|maker| {
            self.own.contains(&maker) && self.graph[maker].manifest().is_some()
        })
    }

    /// The maker of `deployment`, if that is an Application or an ApplicationSet of others too.
    pub fn shared_maker_of(&self, deployment: &Deployment) -> Option<&Deployment> {
        self.graph
            .maker_of(deployment)
            .filter(|maker| maker.manifest().is_some() && !self.is_made_by_own(deployment))
    }

    /// What its parents make and, where a top one makes nothing, that one itself.
    pub fn direct_children(&self) -> Vec<&Deployment> {
        let made = self
            .deployments()
            .filter_map(|made| Some((made.maker?, made)))
            .into_group_map();
        self.tops()
            .flat_map(|top| made.get(&top.id).cloned().unwrap_or_else(|| vec![top]))
            .collect()
    }

    /// What the preview and the commit message list.
    pub fn children(&self) -> Vec<Child> {
        if let Some(cluster) = &self.app_of_apps {
            return cluster.children.iter().map(Child::summary).collect();
        }
        let child = |deployment: &Deployment| {
            Child {
                app: deployment.label.clone(),
                application: (*deployment.application).clone(),
                ..Child::default()
            }
            .summary()
        };
        self.applications().map(child).collect()
    }

    /// Where most of its Applications deploy to, unless that is Argo CD's own cluster or another one.
    pub fn remote_destination(&self) -> Option<&Destination> {
        let destinations = self
            .applications()
            .filter(|made| !self.deploys_to_another(made))
            .filter_map(|made| made.application.destination.as_ref());
        let counts = destinations.filter(|to| !to.is_local()).counts();
        counts
            .into_iter()
            .max_by_key(|(to, count)| (*count, to.as_str()))
            .map(|(to, _)| to)
    }

    /// Its `remote_destination`, unless that still has a placeholder such as `{{server}}`.
    pub fn filled_destination(&self) -> Option<&Destination> {
        self.remote_destination()
            .filter(|to| !to.as_str().contains("{{"))
    }

    /// Whether an Application of another cluster deploys to its `remote_destination` too.
    pub fn shares_destination(&self) -> bool {
        let remote = self.remote_destination();
        let mut there = self
            .graph
            .deployments
            .iter()
            .filter(|made| remote.is_some() && made.application.destination.as_ref() == remote);
        there.any(|made| {
            self.served_by(made)
                .is_some_and(|id| !id.is_same_cluster(self.id()))
        })
    }

    /// Applications that all deploy to `in-cluster` are in the cluster's own Argo CD, unless
    /// something that other clusters share makes each of them.
    fn runs_argocd(&self) -> bool {
        let is_managed = || {
            let mut tops = self.tops().peekable();
            self.remote_destination().is_some()
                || self.is_only_registered()
                || (tops.peek().is_some() && tops.all(|top| self.shared_maker_of(top).is_some()))
        };
        self.cluster.layout().argocd_per_cluster || !is_managed()
    }

    /// The Argo CD that holds this cluster's Applications. If the cluster has no app list and runs
    /// no Argo CD of its own, the first of its `tops` decides.
    pub fn host(&self) -> Host<'a> {
        if let Some(cluster) = &self.app_of_apps {
            return Host::of(cluster);
        }
        match self.tops().next() {
            _ if self.runs_argocd() => Host::Cluster(&self.id().name),
            Some(top) => self.host_of(top),
            None => self.host_of_shared(),
        }
    }

    /// Where the Argo CD is that deploys to this cluster from outside, and so has its Secret.
    pub fn host_of_registration(&self) -> Host<'a> {
        let remote = self.remote_destination();
        self.applications()
            .find(|made| remote.is_some() && made.application.destination.as_ref() == remote)
            .map_or_else(|| self.host_of_shared(), |made| self.host_of(made))
    }

    /// An Application is in the Argo CD of its root, which is that of the cluster whose files hold
    /// the root.
    pub fn host_of(&self, deployment: &Deployment) -> Host<'a> {
        if self.app_of_apps.is_some() {
            return self.host();
        }
        let graph = &self.graph;
        let lineage = graph.lineage(deployment);
        let root = lineage
            .filter(|above| above.manifest().is_some())
            .last()
            .unwrap_or(deployment);
        // That a shared root reads another cluster's files does not put it in that cluster.
        let owner = deployer_of(self.cluster.branch, graph, root)
            .or_else(|| self.served_by(root).filter(|served| *served == self.id()));
        let stays_at_home = || {
            let below = self
                .deployments()
                .filter(|made| graph.descends_from(made, root.id));
            below
                .chain([root])
                .all(|made| made.application.may_deploy_locally())
        };
        match owner {
            Some(owner) if self.hosts.contains(owner) => Host::Cluster(&owner.name),
            // A hub may run it on the cluster's behalf, or the cluster may have an Argo CD too.
            Some(owner) if owner == self.id() && root.is_worked_out() && stays_at_home() => {
                Host::Unknown
            }
            None if self.cluster.layout().argocd_per_cluster && stays_at_home() => {
                Host::Cluster(&self.id().name)
            }
            _ => self.host_of_shared(),
        }
    }

    /// The host of what is in no cluster's own files. Where only one other cluster runs Argo CD, that
    /// is the hub, and the fleet's only one.
    fn host_of_shared(&self) -> Host<'a> {
        if self.hosts.len() > 1 || self.hosts.contains(self.id()) {
            Host::Unknown
        } else {
            Host::Only
        }
    }

    /// Whether all its Applications come from cluster generators, and so are not known here.
    pub fn is_only_registered(&self) -> bool {
        self.applications().next().is_none()
            && self.sets_over_registered_clusters().next().is_some()
    }

    /// The ApplicationSets that may make further Applications for it, once it is registered.
    pub fn sets_over_registered_clusters(&self) -> impl Iterator<Item = &Deployment> {
        self.graph
            .deployments
            .iter()
            .filter(|set| set.takes_registered_clusters())
    }
}
