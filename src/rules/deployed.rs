//! A deployment with all around it, and the line of the repository to change for a fault in it.

use std::ops::Range;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::argo::{Certainty, Deployment, Graph, Input, Manifest, Object, Origin, Project};
use crate::finding::Place;
use crate::fleet::{AppOfApps, Branch, ClusterGraph, Fleet};
use crate::layout::ClusterId;
use crate::yaml::Node;
use crate::{path, text};

/// One part of a branch's graph, and where it comes from.
#[derive(Clone, Copy)]
pub struct Subgraph<'a> {
    pub fleet: &'a Fleet,
    pub branch: &'a Branch,
    /// `None` for the shared graph.
    pub cluster: Option<&'a AppOfApps<'a>>,
    pub graph: &'a Graph,
}

impl<'a> Subgraph<'a> {
    pub fn of(cluster: &'a AppOfApps<'a>) -> Self {
        Self {
            fleet: cluster.fleet(),
            branch: cluster.branch(),
            cluster: Some(cluster),
            graph: &cluster.graph,
        }
    }

    pub fn shared(fleet: &'a Fleet, branch: &'a Branch, graph: &'a Graph) -> Self {
        Self {
            fleet,
            branch,
            cluster: None,
            graph,
        }
    }

    pub fn with(self, deployment: &'a Deployment) -> Deployed<'a> {
        Deployed {
            subgraph: self,
            deployment,
        }
    }

    /// The deployments that rules can judge. A parent is judged with its cluster.
    pub fn deployments(self) -> impl Iterator<Item = Deployed<'a>> {
        self.with_conjectured()
            .filter(|deployed| !deployed.deployment.is_conjectured)
    }

    /// Its Applications, with those together that surely deploy to one cluster from one Argo CD.
    pub fn by_target(self) -> Vec<Vec<Deployed<'a>>> {
        let target = |deployment: &'a Deployment| {
            let mut destinations = self
                .graph
                .lineage(deployment)
                .filter_map(|above| above.application.destination.as_ref());
            let root = self.graph.lineage(deployment).last().map(|root| root.id);
            (
                root,
                destinations.find(|destination| !destination.is_local()),
            )
        };
        let mut groups = IndexMap::<_, Vec<_>>::new();
        let is_application = |made: &&Deployment| {
            !made.is_set() && !made.is_applied_by_hand() && !made.is_conjectured
        };
        for deployment in self.graph.deployments.iter().filter(is_application) {
            groups
                .entry(target(deployment))
                .or_default()
                .push(self.with(deployment));
        }
        groups.into_values().collect()
    }

    /// With those that are only assumed to exist. Their inputs are real, and so are the faults in those.
    pub fn with_conjectured(self) -> impl Iterator<Item = Deployed<'a>> {
        self.graph
            .deployments
            .iter()
            .filter(|made| is_judged(made))
            .map(move |deployment| self.with(deployment))
    }
}

/// One cluster's Applications in the shared graph.
pub struct Share<'a> {
    pub graph: &'a ClusterGraph<'a>,
    /// Whether the plan that is being checked adds the cluster.
    pub is_new: bool,
}

impl<'a> Share<'a> {
    pub fn id(&self) -> &'a ClusterId {
        self.graph.id()
    }

    /// Those of its Applications that rules can judge.
    pub fn applications(&self) -> impl Iterator<Item = Deployed<'a>> + use<'a> {
        let ClusterGraph { cluster, graph, .. } = self.graph;
        let subgraph = Subgraph::shared(cluster.fleet, cluster.branch, graph);
        let judged = self.graph.applications().filter(|made| is_judged(made));
        judged.map(move |made| subgraph.with(made))
    }
}

fn is_judged(deployment: &Deployment) -> bool {
    deployment.certainty > Certainty::Tentative && !deployment.is_skipped
}

#[derive(Clone, Copy)]
pub struct Deployed<'a> {
    pub subgraph: Subgraph<'a>,
    pub deployment: &'a Deployment,
}

impl<'a> Deployed<'a> {
    pub fn is_parent(&self) -> bool {
        self.subgraph.cluster.is_some() && self.deployment.depth == 0
    }

    /// Whether it is among a cluster's `children`.
    pub fn is_child(&self) -> bool {
        self.subgraph.cluster.is_some() && self.deployment.depth == 1 && !self.deployment.is_set()
    }

    /// Whether it is a child that only its entry tells of.
    pub fn is_predicted(&self) -> bool {
        self.is_child() && self.deployment.manifest().is_none()
    }

    /// Its manifests, if they are all known. One that is in doubt has none.
    pub fn objects(&self) -> &'a [Object] {
        let objects = self.deployment.objects.as_deref();
        objects
            .filter(|_| self.deployment.certainty > Certainty::Tentative)
            .unwrap_or_default()
    }

    /// The AppProjects of the repository that may be its own. Several Argo CDs may each have one.
    pub fn projects(&self) -> Vec<&'a Project> {
        let (
            Subgraph {
                branch, cluster, ..
            },
            application,
        ) = (self.subgraph, &self.deployment.application);
        let namespace = cluster
            .map(|cluster| &cluster.id().env.namespace)
            .or(application.argocd_namespace.as_ref());
        let is_its = |project: &&Project| {
            application.project.as_ref() == Some(&project.name)
                && namespace.is_none_or(|namespace| project.is(&project.name, namespace))
        };
        branch.projects().iter().filter(is_its).collect()
    }

    pub fn made_by(&self) -> Option<Self> {
        Some(
            self.subgraph
                .with(self.subgraph.graph.maker_of(self.deployment)?),
        )
    }

    /// The line for it as a whole.
    pub fn place(&self) -> Place {
        self.place_of_text(&self.deployment.label)
    }

    /// The line that gives `node`, a key or a value of its manifest.
    pub fn place_of(&self, node: &Node) -> Place {
        let written = self
            .deployment
            .manifest()
            .and_then(|manifest| manifest.place(node))
            .or_else(|| self.before_build(node));
        written.unwrap_or_else(|| self.place_of_text(node.text().unwrap_or(&self.deployment.label)))
    }

    /// The line that gives the key `node` of its manifest, which is usually a template's.
    pub fn place_of_key(&self, node: &Node) -> Place {
        let in_template = || self.find_in(self.template()?, node.text()?, ":");
        in_template().unwrap_or_else(|| self.place_of(node))
    }

    /// The line that `text`, a value of it, most likely comes from.
    pub fn place_of_text(&self, text: &str) -> Place {
        self.in_manifest(text)
            .or_else(|| self.in_values(text))
            .or_else(|| self.in_inputs_of_maker(text))
            .unwrap_or_else(|| self.origin())
    }

    /// The line of the input that a program's message names, or else the line for it as a whole.
    pub fn place_named_in(&self, said: &str) -> Place {
        let mentioned = |file: &str| {
            // Helm puts the chart's name in place of its folder, and Kustomize names a folder.
            let in_chart = file.find("templates/").map(|start| &file[start..]);
            let of_kustomization =
                path::is_kustomization(file).then(|| format!("{}'", path::folder(file)));
            let spellings = [file]
                .into_iter()
                .chain(in_chart)
                .chain(of_kustomization.as_deref());
            spellings
                .filter_map(|spelling| Some(said.rfind(spelling)? + spelling.len()))
                .max()
        };
        let Some((end, file)) = self
            .deployment
            .files()
            .filter_map(|file| Some((mentioned(file)?, file)))
            .max()
        else {
            return self.place();
        };
        let line = said[end..].strip_prefix(':').and_then(|rest| {
            rest.split(|c: char| !c.is_ascii_digit())
                .next()?
                .parse()
                .ok()
        });
        Place {
            line: line.unwrap_or(1),
            ..Place::file(file)
        }
    }

    /// The manifest that Kustomize has built its own from, or that of its ApplicationSet from.
    pub fn original(&self) -> Option<Manifest> {
        let built = self
            .made_by()
            .filter(|maker| maker.deployment.is_set())
            .unwrap_or(*self);
        let manifest = built
            .deployment
            .manifest()
            .filter(|manifest| manifest.origin == Origin::Built { template: None })?;
        let checkout = &self.subgraph.branch.checkout;
        let files = built
            .made_by()?
            .deployment
            .files()
            .filter(|file| checkout.index.text_with(file, manifest.kind()).is_some());
        // A kustomization may have given the name a prefix or a suffix.
        let is_alike = |written: &Manifest| {
            written.kind() == manifest.kind()
                && text::contains_whole(manifest.name(), written.name())
        };
        files
            .flat_map(|file| checkout.manifests(file))
            .filter(is_alike)
            .min_by_key(|written| std::cmp::Reverse(written.name().len()))
    }

    /// Where the original has the pair that `node`, a key or a value, is in.
    fn before_build(&self, node: &Node) -> Option<Place> {
        let (original, mut pair, mut found) = (self.original()?, None, None);
        self.deployment.manifest()?.root.walk(&mut |_, map| {
            pair = pair.or_else(|| {
                map.pairs()
                    .find(|(_, key, value)| std::ptr::eq(*key, node) || std::ptr::eq(*value, node))
            });
        });
        let (name, _, value) = pair?;
        original.root.walk(&mut |_, map| {
            found = found.or_else(|| {
                map.pair(name)
                    .filter(|(_, written)| written.to_json() == value.to_json())
            });
        });
        original.place(&found?.0)
    }

    fn template(&self) -> Option<&'a str> {
        match &self.deployment.manifest()?.origin {
            Origin::Built { template } => template.as_deref(),
            Origin::Written => None,
        }
    }

    fn in_manifest(&self, text: &str) -> Option<Place> {
        let find_in = |manifest: &Manifest| {
            let mut found = None;
            manifest.root.walk(&mut |_, node| {
                if found.is_none() && node.text() == Some(text) {
                    found = manifest.place(node);
                }
            });
            found
        };
        find_in(self.deployment.manifest()?).or_else(|| find_in(&self.original()?))
    }

    /// In the cluster's values file: in its own entry, or else anywhere.
    fn in_values(&self, text: &str) -> Option<Place> {
        let cluster = self.subgraph.cluster?;
        let values = cluster.values.as_ref()?;
        let entry = cluster
            .app_of(self.deployment)
            .and_then(|app| values.entry(app));
        let unrooted = text.trim_start_matches("$values").trim_start_matches('/');
        let spellings = [text, unrooted, path::folder(unrooted)]
            .into_iter()
            .filter(|spelling| !spelling.is_empty());
        let node = spellings.into_iter().find_map(|spelling| {
            let mut found = None;
            entry.iter().for_each(|entry| {
                entry.node.walk(&mut |_, node| {
                    found = found.or(Some(node).filter(|node| node.text() == Some(spelling)))
                })
            });
            found.or_else(|| values.find_scalar(spelling))
        });
        node.map(|node| values.place(node))
    }

    /// In the template that printed it, or in a file that its maker reads.
    fn in_inputs_of_maker(&self, text: &str) -> Option<Place> {
        // A set reads nothing but what its generators do.
        let makers = self
            .subgraph
            .graph
            .lineage(self.deployment)
            .skip(1)
            .take_while_inclusive(|maker| maker.is_set());
        let files = makers
            .flat_map(|maker| &maker.inputs)
            .filter(|input| matches!(input, Input::File(_) | Input::Values(_)))
            .flat_map(Input::files);
        let others = files
            .filter(|file| !self.subgraph.branch.owners.is_main_file(file))
            .collect_vec();
        // Of several files with the text, the one that also has the name is the likeliest.
        let names_it = |file: &&str| self.find_in(file, &self.deployment.label, "").is_some();
        let likeliest = others.iter().copied().filter(names_it);
        likeliest
            .chain(self.template())
            .chain(others.iter().copied())
            .find_map(|file| self.find_in(file, text, ""))
    }

    /// The first place outside a comment where `file` has `text` as a whole, and then `after`.
    fn find_in(&self, file: &str, text: &str, after: &str) -> Option<Place> {
        if text.is_empty() {
            return None;
        }
        let content = self.subgraph.branch.checkout.index.text_with(file, text)?;
        let is_meant = |span: &Range<usize>| {
            let line = &content[text::line_start(&content, span.start)..];
            content[span.end..].starts_with(after) && !line.trim_start().starts_with('#')
        };
        let span = text::find_whole(&content, text).find(is_meant)?;
        Some(Place::within(file, &content, span))
    }

    /// Its name where it is written, else its entry, else the line for its maker.
    fn origin(&self) -> Place {
        let written = self
            .deployment
            .manifest()
            .and_then(|manifest| manifest.place(manifest.root.nearest(["metadata", "name"])));
        let of_entry = || {
            let cluster = self.subgraph.cluster?;
            let values = cluster.values.as_ref()?;
            Some(values.place(&values.entry(cluster.app_of(self.deployment)?)?.label))
        };
        written
            .or_else(of_entry)
            .unwrap_or_else(|| match (self.made_by(), self.subgraph.cluster) {
                (Some(maker), _) => maker.place(),
                (None, Some(cluster)) => cluster.place(),
                (None, None) => Place::file(
                    self.deployment
                        .files()
                        .next()
                        .unwrap_or(&self.deployment.label),
                ),
            })
    }
}
