//! A cluster with its files parsed and its children worked out: what the rules and the steps look
//! at.

use std::sync::Arc;

use super::{Child, Rendering, prediction, root};
use crate::app_list::{Chart, Values};
use crate::argo::{
    self, ApplicationFile, Build, Deployment, Destination, Graph, Resource, Unknown, Walk,
};
use crate::error::Result;
use crate::finding::Place;
use crate::fleet::{Branch, Cluster, Effort, Fleet};
use crate::footprint::app_in_name;
use crate::layout::{ArgoCd, ClusterId, ClusterPaths, Layout};
use crate::names;
use crate::yaml::{Document, Unreadable};

pub struct AppOfApps<'a> {
    pub cluster: Cluster<'a>,
    pub parent: Option<Arc<ApplicationFile>>,
    pub values: Option<Arc<Values>>,
    pub unreadable: Vec<Unreadable>,
    pub children: Vec<Child>,
    /// What else the chart renders. It is empty until Helm has said.
    pub resources: Vec<Resource>,
    pub rendering: Rendering,
    /// The parent, and all below it. It is empty unless that was asked for, and the values parse.
    pub graph: Arc<Graph>,
}

impl<'a> AppOfApps<'a> {
    pub fn load(cluster: Cluster<'a>) -> Result<Self> {
        let mut unreadable = Vec::new();
        let parent = cluster
            .parsed_parent()?
            .and_then(|parsed| parsed.map_err(|fault| unreadable.push(fault)).ok());
        let values = cluster
            .parsed_values()?
            .and_then(|parsed| parsed.map_err(|fault| unreadable.push(fault)).ok());
        let children = values
            .as_ref()
            .map(|values| prediction::children(cluster, values))
            .unwrap_or_default();
        Ok(Self {
            cluster,
            parent,
            values,
            unreadable,
            children,
            resources: Vec::new(),
            rendering: Rendering::NotTried,
            graph: Arc::default(),
        })
    }

    pub fn with_graph(cluster: Cluster<'a>, effort: impl Into<Effort>) -> Result<Self> {
        let mut loaded = Self::load(cluster)?;
        loaded.walk(&effort.into())?;
        Ok(loaded)
    }

    /// Where Helm renders the parent, its children take the place of the predicted ones.
    fn walk(&mut self, effort: &Effort) -> Result<()> {
        let branch = self.cluster.branch;
        let Some(values) = self.values.clone() else {
            return Ok(());
        };
        branch
            .checkout
            .inspector
            .take_as_sound(self.paths().values_file());
        let walk = Walk {
            checkout: &branch.checkout,
            elsewhere: &self.fleet().remote.elsewhere,
            registry: &|| branch.registry(&[]),
            build: effort.build,
            unchanged: &effort.unchanged,
            keeps_workloads: effort.keeps_workloads,
            is_of_other_graph: &|_| false,
            is_spared: &|_, _| false,
        };
        let identity = self.fleet().identity(&self.id().env.branch);
        let predicted = || prediction::deployments(self.cluster, &values, &self.children);
        self.graph = Arc::new(argo::graph_below_parent(
            &walk,
            identity,
            root::root(self.cluster, self.parent.as_deref()),
            predicted,
        )?);
        let parent = &self.graph.deployments[0];
        if effort.build > Build::Nothing {
            self.rendering = root::rendering_of(parent);
        }
        if self.is_rendered() {
            let made = self.graph.made_by(parent.id).filter(|made| !made.is_set());
            self.children = made
                .map(|made| Child::rendered(&made.application, self.cluster, &values))
                .collect();
            self.resources = parent.resources.clone();
        }
        Ok(())
    }

    pub fn id(&self) -> &'a ClusterId {
        self.cluster.id()
    }

    pub fn paths(&self) -> &'a ClusterPaths {
        self.cluster.paths
    }

    pub fn branch(&self) -> &'a Branch {
        self.cluster.branch
    }

    pub fn fleet(&self) -> &'a Fleet {
        self.cluster.fleet
    }

    pub fn layout(&self) -> &'a Layout {
        self.cluster.layout()
    }

    pub fn chart(&self) -> &'a Arc<Chart> {
        self.cluster.chart()
    }

    pub fn has_parent(&self) -> bool {
        self.cluster.has_parent()
    }

    /// The Applications below its children, and those that its ApplicationSets make.
    pub fn descendants(&self) -> impl Iterator<Item = &Deployment> {
        self.graph
            .deployments
            .iter()
            .filter(|made| made.depth > 1 && !made.is_set())
    }

    /// The app that `deployment`, which is in its graph, belongs to.
    pub fn app_of(&self, deployment: &Deployment) -> Option<&str> {
        let top = self
            .graph
            .lineage(deployment)
            .filter(|above| above.depth > 0 && !above.is_set())
            .last()?;
        let of_child = self
            .children
            .iter()
            .find(|child| child.label() == top.label)
            .map(|child| child.app.as_str());
        of_child.or_else(|| app_in_name(&top.label, self.id(), self.values.as_ref()?))
    }

    /// Its parent and its values, as far as they parse.
    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        let parent = self.parent.iter().map(|parent| &*parent.document);
        parent.chain(self.values.iter().map(|values| &values.document))
    }

    /// The chart that its parent names, if that is there; else the layout's.
    pub fn chart_folder(&self) -> String {
        self.cluster.chart_folder(self.parent.as_deref())
    }

    pub fn is_rendered(&self) -> bool {
        matches!(self.rendering, Rendering::Done)
    }

    /// Whether the rendered children of a team's chart take the place of what its keys seem to say.
    pub fn is_told_by_helm(&self) -> bool {
        !self.chart().is_ours()
            && self.is_rendered()
            && !self.children.is_empty()
            && self.fleet().url().is_some()
    }

    /// Whether the parent may make more than Applications, for all that is known.
    pub fn may_have_unknown_resources(&self) -> bool {
        !self.is_rendered() && !self.chart().is_ours()
    }

    pub fn may_have_application_sets(&self) -> bool {
        if self.may_have_unknown_resources() {
            self.chart().words().contains("ApplicationSet") || self.chart().has_subcharts()
        } else {
            self.resources.iter().any(Resource::is_application_set)
        }
    }

    pub fn argocd(&self) -> ArgoCd<'a> {
        let of_chart = || {
            self.chart()
                .names_local_destination()
                .then(|| Destination::Name(names::IN_CLUSTER.to_owned()))
        };
        self.layout()
            .argocd(self.id(), self.destination().or_else(of_chart).as_ref())
    }

    /// Where its children deploy to: as they say, or else as the values do.
    fn destination(&self) -> Option<Destination> {
        let declared = || Some(self.values.as_ref()?.destination()?.0);
        self.children
            .iter()
            .find_map(|child| child.application.destination.clone())
            .or_else(declared)
    }

    pub fn why_helm_was_skipped(&self) -> Option<&Unknown> {
        if let Rendering::Skipped(why) = &self.rendering {
            Some(why)
        } else {
            None
        }
    }

    /// Why `children` cannot be relied on, if it cannot.
    pub fn why_children_are_unknown(&self) -> Option<&'static str> {
        match (&self.values, &self.rendering) {
            (None, _) => Some("its values file is missing or cannot be read"),
            (_, Rendering::Failed(_)) => Some("Helm cannot render it"),
            (_, Rendering::Done) => None,
            (Some(values), _) => {
                let is_overridden = self
                    .cluster
                    .effective_apps()
                    .is_ok_and(|apps| apps != values.apps);
                (!values.tells_children() || is_overridden)
                    .then_some("its own values file does not list them")
            }
        }
    }

    /// Its children that `later`, the same cluster after a change, no longer has.
    pub fn children_lost_in(&self, later: &AppOfApps<'_>) -> Vec<Child> {
        // Names that Helm gave compare only with others that it gave.
        let comparable = |cluster: &AppOfApps<'_>| match &cluster.values {
            Some(values) if self.is_rendered() != later.is_rendered() => {
                prediction::children(cluster.cluster, values)
            }
            _ => cluster.children.clone(),
        };
        // A team's chart may put the destination into names that are not known here.
        let is_same = |old: &Child, new: &Child| {
            old.label() == new.label()
                && (old.application.name.is_some()
                    || old.application.destination == new.application.destination)
        };
        let kept = comparable(later);
        comparable(self)
            .into_iter()
            .filter(|old| !kept.iter().any(|new| is_same(old, new)))
            .collect()
    }

    pub fn parent_name(&self) -> Option<String> {
        let written = self
            .parent
            .as_ref()
            .and_then(|parent| parent.text_at("metadata.name"));
        self.paths()
            .parent
            .as_ref()
            .map(|_| written.map_or_else(|| self.layout().parent_name(self.id()), str::to_owned))
    }

    /// The name that Argo CD knows the cluster by.
    pub fn destination_name(&self) -> String {
        match self.destination() {
            Some(destination) if destination.is_local() => names::IN_CLUSTER.to_owned(),
            Some(Destination::Name(name)) => name,
            _ => self.id().name.clone(),
        }
    }

    /// The other cluster of the fleet that `destination` stands for.
    pub fn other_cluster_at<'d>(&self, destination: &'d Destination) -> Option<&'d str> {
        let Destination::Name(name) = destination else {
            return None;
        };
        let name = names::cluster_in_context(name).unwrap_or(name);
        (name != self.id().name && self.fleet().names.contains(name)).then_some(name)
    }

    /// Whether `url` is the repository that the cluster's files are in.
    pub fn is_own_repo(&self, url: &str) -> bool {
        let of_parent = || self.parent.as_ref()?.repo_url();
        self.fleet().url().is_some_and(|own| own.is(url))
            || of_parent().is_some_and(|own| own.is(url))
    }

    /// The line to change for something about the cluster as a whole.
    pub fn place(&self) -> Place {
        match (&self.parent, &self.values) {
            (Some(parent), _) => parent.place("metadata.name"),
            (None, Some(values)) => values.top(),
            (None, None) => Place::file(self.paths().main_file()),
        }
    }

    /// The line to change for a child's `value`: in its entry, else anywhere in the file, else the
    /// entry's name.
    pub fn origin(&self, child: &Child, value: &str) -> Place {
        let Some(values) = &self.values else {
            return self.place();
        };
        let entry = values.entry(&child.app);
        let in_entry = entry.and_then(|entry| {
            entry
                .node
                .pairs()
                .map(|(.., node)| node)
                .filter(|node| node.text() == Some(value))
                .last()
        });
        let node = in_entry
            .or_else(|| values.find_scalar(value))
            .or(entry.map(|entry| &entry.label));
        node.map_or_else(|| values.top(), |node| values.place(node))
    }
}
