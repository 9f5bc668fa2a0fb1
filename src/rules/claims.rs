//! The names that each cluster takes for itself, and those that two clusters take at once.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::ops::Range;

use super::naming::Naming;
use crate::app_list::Values;
use crate::argo::{Certainty, Deployment, Destination};
use crate::finding::Place;
use crate::fleet::{AppOfApps, Cluster};
use crate::layout::{ArgoCd, ClusterId};
use crate::yaml::Node;

/// A name, and where it is written. The text is read again only for a finding.
pub struct Claim {
    pub name: Box<str>,
    file: In,
    pub span: Range<usize>,
}

/// Which of the cluster's files a claim is in.
#[derive(Clone, Copy, PartialEq)]
enum In {
    Parent,
    Values,
}

impl Claim {
    fn new(name: &str, file: In, span: Range<usize>) -> Self {
        Self {
            name: name.into(),
            file,
            span,
        }
    }

    fn of_node(node: &Node, file: In) -> Option<Self> {
        Some(Self::new(node.text()?, file, node.span()))
    }
}

/// All that has to be remembered of a cluster to compare it with the others.
pub struct Claims<'a> {
    pub cluster: Cluster<'a>,
    pub argocd: ArgoCd<'a>,
    pub is_rendered: bool,
    /// How its children are named, if it is rendered.
    pub namings: Vec<Naming>,
    /// The parent's own, which may be a wrong one.
    parent_namespace: String,
    pub name: Claim,
    pub applications: Vec<Claim>,
    /// Empty where the env has only one kind.
    pub apps: Vec<Claim>,
    /// By name, by server, or both.
    pub destinations: Vec<Claim>,
    /// The namespaces that its children deploy to, as far as they are known.
    namespaces: HashSet<String>,
}

impl<'a> Claims<'a> {
    /// The claims of a cluster without an app list. Those of its Applications are in the shared graph.
    pub fn of_name(cluster: Cluster<'a>) -> Self {
        let id = cluster.id();
        Self {
            cluster,
            argocd: ArgoCd::Shared,
            is_rendered: false,
            namings: Vec::new(),
            parent_namespace: id.env.namespace.clone(),
            name: Claim::new(&id.name, In::Values, 0..0),
            applications: Vec::new(),
            apps: Vec::new(),
            destinations: Vec::new(),
            namespaces: HashSet::new(),
        }
    }

    pub fn of(cluster: &AppOfApps<'a>) -> Self {
        let (id, parent, values) = (
            cluster.id(),
            cluster.parent.as_deref(),
            cluster.values.as_deref(),
        );
        let parent_name = parent.and_then(|parent| parent.at("metadata.name"));
        let entries = || values.into_iter().flat_map(Values::running);
        let spans: HashMap<_, _> = entries()
            .map(|entry| (&entry.name, entry.label.span()))
            .collect();
        let in_entry = |name: &str, app: &String| {
            Claim::new(
                name,
                In::Values,
                spans.get(app).cloned().unwrap_or_default(),
            )
        };
        let children = cluster
            .children
            .iter()
            .filter_map(|child| Some(in_entry(child.application.name.as_ref()?, &child.app)));
        let is_in_same_argocd = |made: &&Deployment| {
            made.certainty == Certainty::Known && cluster.graph.is_in_argocd_of_root(made)
        };
        let descendants = cluster.descendants().filter(is_in_same_argocd);
        let descendants = descendants.map(|made| {
            in_entry(
                &made.label,
                &cluster.app_of(made).unwrap_or_default().to_owned(),
            )
        });
        let has_two_kinds = id.env.kinds.len() > 1;
        Self {
            cluster: cluster.cluster,
            argocd: cluster.argocd(),
            is_rendered: cluster.is_rendered(),
            namings: if cluster.is_rendered() {
                Naming::all_of(cluster)
            } else {
                Vec::new()
            },
            parent_namespace: parent
                .and_then(|parent| parent.text_at("metadata.namespace"))
                .unwrap_or(&id.env.namespace)
                .to_owned(),
            name: match parent_name {
                Some(node) => Claim::new(&id.name, In::Parent, node.span()),
                None => Claim::new(&id.name, In::Values, 0..0),
            },
            applications: parent_name
                .and_then(|node| Claim::of_node(node, In::Parent))
                .into_iter()
                .chain(children)
                .chain(descendants)
                .collect(),
            apps: if has_two_kinds {
                entries()
                    .map(|entry| in_entry(&entry.name, &entry.name))
                    .collect()
            } else {
                Vec::new()
            },
            namespaces: cluster
                .children
                .iter()
                .filter_map(|child| child.application.namespace.clone())
                .collect(),
            destinations: values
                .map(|values| destinations(cluster, values))
                .unwrap_or_default(),
        }
    }
}

fn destinations(cluster: &AppOfApps<'_>, values: &Values) -> Vec<Claim> {
    // Another cluster's name there is `foreign-destination`.
    let is_claimed = |(to, _): &(Destination, &Node)| {
        values.app_list().has_destination_key()
            && !to.as_str().contains("{{")
            && cluster.other_cluster_at(to).is_none()
    };
    let declared = values
        .destination()
        .filter(is_claimed)
        .map(|(_, node)| node);
    declared
        .into_iter()
        .chain(values.server())
        .filter_map(|node| Claim::of_node(node, In::Values))
        .collect()
}

/// One claim of one cluster.
#[derive(Clone, Copy)]
pub struct Holder<'a> {
    claims: &'a Claims<'a>,
    /// The position of `claims` among all, and of `claim` among those of its kind.
    position: (usize, usize),
    pub claim: &'a Claim,
}

impl<'a> Holder<'a> {
    pub fn id(&self) -> &'a ClusterId {
        self.claims.cluster.id()
    }

    /// The Argo CD namespace in which the name counts.
    pub fn namespace(&self) -> &'a str {
        match self.claim.file {
            In::Parent => &self.claims.parent_namespace,
            In::Values => &self.id().env.namespace,
        }
    }

    /// Two holders with the same key want one name of one Argo CD.
    pub fn key_in_argocd(self) -> (ArgoCd<'a>, &'a str, &'a str) {
        (self.claims.argocd, self.namespace(), &self.claim.name)
    }

    /// Two holders with the same key want one name in the two kinds of one cluster.
    pub fn key_in_cluster(self) -> [&'a str; 3] {
        [&self.id().env.name, &self.id().name, &self.claim.name]
    }

    pub fn place(&self) -> Place {
        let Cluster { branch, paths, .. } = self.claims.cluster;
        let path = match self.claim.file {
            In::Parent => paths.main_file(),
            In::Values => paths.values_file(),
        };
        let place = Place::within(path, branch.index.text(path), self.claim.span.clone());
        Place {
            branch: branch.name.clone(),
            ..place
        }
    }
}

pub struct Clash<'a> {
    pub first: Holder<'a>,
    pub later: Holder<'a>,
}

impl Clash<'_> {
    /// Whether the same line of one cluster makes both claims.
    pub fn is_with_itself(&self) -> bool {
        self.first.position.0 == self.later.position.0
            && self.first.claim.span == self.later.claim.span
    }

    /// Whether the two are envs that keep apart in one cluster, each in namespaces of its own.
    pub fn is_of_envs_apart(&self) -> bool {
        let [one, other] = [self.first, self.later].map(|holder| &holder.claims.namespaces);
        self.first.id().env != self.later.id().env
            && !one.is_empty()
            && !other.is_empty()
            && one.is_disjoint(other)
    }
}

/// The claims of all clusters that are being checked.
pub struct Collisions<'a> {
    all: &'a [Claims<'a>],
    reported: HashSet<[usize; 2]>,
}

impl<'a> Collisions<'a> {
    pub fn new(all: &'a [Claims<'a>]) -> Self {
        Self {
            all,
            reported: HashSet::new(),
        }
    }

    /// Each later holder of a key, with the first one.
    pub fn clashes<K: Hash + Eq>(
        &self,
        claims: fn(&'a Claims<'a>) -> &'a [Claim],
        key: impl Fn(Holder<'a>) -> K,
    ) -> Vec<Clash<'a>> {
        let mut first_holders = HashMap::new();
        let holders = self.all.iter().enumerate().flat_map(|(cluster, owner)| {
            claims(owner)
                .iter()
                .enumerate()
                .map(move |(index, claim)| Holder {
                    claims: owner,
                    position: (cluster, index),
                    claim,
                })
        });
        let clashes = holders.map(|later| Clash {
            first: *first_holders.entry(key(later)).or_insert(later),
            later,
        });
        clashes
            .filter(|clash| clash.first.position != clash.later.position)
            .collect()
    }

    /// True once for each pair of clusters. Two that collide usually do so in every child, and the
    /// first says enough.
    pub fn is_first_of_pair(&mut self, clash: &Clash<'a>) -> bool {
        self.reported
            .insert([clash.first.position.0, clash.later.position.0])
    }
}
