//! One cluster's part of its branch's graph, in a layout without app lists.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::{Branch, Child, Cluster, Effort, Fleet, Focus, switched_off};
use crate::argo::{Build, Deployment, Destination, Graph};
use crate::error::Result;
use crate::layout::ClusterId;

pub struct ClusterGraph<'a> {
    pub cluster: Cluster<'a>,
    pub graph: Arc<Graph>,
    pub build: Build,
    /// The indexes of its deployments.
    own: BTreeSet<usize>,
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

impl Fleet {
    /// The graphs of those of `ids` that it has. Only they are built.
    pub fn cluster_graphs(&self, ids: &[ClusterId], build: Build) -> Result<Vec<ClusterGraph<'_>>> {
        let focus = Arc::new(Focus {
            clusters: ids.iter().map(|id| self.as_found(id).clone()).collect(),
            changed: Vec::new(),
        });
        let (effort, mut all) = (Effort::from(build).within(Some(&focus)), Vec::new());
        for branch in self.branches.iter().filter(|branch| {
            ids.iter()
                .any(|id| branch.name.as_ref() == Some(&id.env.branch))
        }) {
            let graphs = self.divide(branch, self.graph_outside_clusters(branch, &effort)?, build);
            all.extend(
                graphs
                    .into_iter()
                    .filter(|graph| focus.clusters.contains(graph.id())),
            );
        }
        Ok(all)
    }

    /// The id that the cluster which was added as `id` has here. Where no path tells the env, it
    /// goes by the name.
    pub fn as_found<'i>(&'i self, id: &'i ClusterId) -> &'i ClusterId {
        if self.layout().has_env_in_paths() {
            return id;
        }
        // All such envs share one branch.
        let namesake = self
            .branches
            .iter()
            .find_map(|branch| branch.only_cluster_called(&id.name));
        namesake.map_or(id, |cluster| &cluster.id)
    }

    /// Each cluster of `branch`, with its part of `graph`.
    pub fn divide<'a>(
        &'a self,
        branch: &'a Branch,
        graph: Graph,
        build: Build,
    ) -> Vec<ClusterGraph<'a>> {
        let (graph, mut parts) = (Arc::new(graph), HashMap::<_, BTreeSet<_>>::new());
        let off = switched_off::roots(branch, &graph);
        let is_switched_off = |deployment| {
            let root = graph.lineage(deployment).skip(1).last();
            root.is_some_and(|root| off.contains(&std::ptr::from_ref(root)))
        };
        for (index, deployment) in graph.deployments.iter().enumerate() {
            if let Some(cluster) = branch.cluster_served_by(deployment, &graph.deployments)
                && !is_switched_off(deployment)
            {
                parts.entry(&cluster.id).or_default().insert(index);
            }
        }
        let part_of = |cluster: Cluster<'a>| ClusterGraph {
            cluster,
            graph: graph.clone(),
            build,
            own: parts.remove(cluster.id()).unwrap_or_default(),
            hosts: Arc::default(),
        };
        let mut all = self.clusters_of(branch).map(part_of).collect_vec();
        let hosts = Arc::new(hosts_among(&all));
        all.iter_mut()
            .for_each(|cluster| cluster.hosts = Arc::clone(&hosts));
        all
    }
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
    pub fn id(&self) -> &'a ClusterId {
        self.cluster.id()
    }

    /// Its Applications and ApplicationSets, and the kustomizations that stand in for some.
    pub fn deployments(&self) -> impl Iterator<Item = &Deployment> + Clone {
        self.own.iter().map(|index| &self.graph.deployments[*index])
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
            self.own.contains(&maker) && self.graph.deployments[maker].manifest().is_some()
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
            .filter_map(|made| Some((std::ptr::from_ref(self.graph.maker_of(made)?), made)))
            .into_group_map();
        self.tops()
            .flat_map(|top| {
                made.get(&std::ptr::from_ref(top))
                    .cloned()
                    .unwrap_or_else(|| vec![top])
            })
            .collect()
    }

    pub fn children(&self) -> Vec<Child> {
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
        let is_own = |made: &&Deployment| {
            let there = self
                .cluster
                .branch
                .cluster_at_destination_of(&made.application);
            there.is_none_or(|there| there.id == *self.id())
        };
        let destinations = self
            .applications()
            .filter(is_own)
            .filter_map(|made| made.application.destination.as_ref());
        let counts = destinations.filter(|to| !to.is_local()).counts();
        counts
            .into_iter()
            .max_by_key(|(to, count)| (*count, to.as_str()))
            .map(|(to, _)| to)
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

    /// Where most of its Applications are.
    pub fn host(&self) -> Host<'a> {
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
        let (branch, graph) = (self.cluster.branch, &self.graph);
        let lineage = graph.lineage(deployment);
        let root = lineage
            .filter(|above| above.manifest().is_some())
            .last()
            .unwrap_or(deployment);
        let owner = branch
            .cluster_deploying(root, &graph.deployments)
            .or_else(|| {
                // That a shared root reads another cluster's files does not put it in that cluster.
                let served = branch.cluster_served_by(root, &graph.deployments);
                served.filter(|served| served.id == *self.id())
            });
        let stays_at_home = || {
            let is_below =
                |made: &&Deployment| graph.lineage(made).any(|above| std::ptr::eq(above, root));
            let mut tree = self.deployments().filter(is_below).chain([root]);
            tree.all(|made| made.application.may_deploy_locally())
        };
        match owner {
            Some(owner) if self.hosts.contains(&owner.id) => Host::Cluster(&owner.id.name),
            // A hub may run it on the cluster's behalf, or the cluster may have an Argo CD too.
            Some(owner) if owner.id == *self.id() && root.is_worked_out() && stays_at_home() => {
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
