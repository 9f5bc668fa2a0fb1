//! A child Application: as Helm rendered it, or as far as its entry tells.

use super::Cluster;
use crate::argo::{self, Destination, Fate, Input, Removal};
use crate::layout::{Entry, Values};
use crate::yaml::Node;
use crate::{names, path};

/// The project of an entry that names none, on our chart.
const DEFAULT_PROJECT: &str = "sre";

/// A field is `None` where it is not known.
#[derive(Clone, Debug, Default)]
pub struct Child {
    /// The entry that it comes from; empty if none could be matched.
    pub app: String,
    pub name: Option<String>,
    pub argocd_namespace: Option<String>,
    pub project: Option<String>,
    pub destination: Option<Destination>,
    /// Where its workloads go.
    pub namespace: Option<String>,
    pub repos: Vec<String>,
    pub release: Option<String>,
    /// Whether it has the finalizer that takes its workloads along.
    pub finalizes: bool,
    /// What its annotation protects it from.
    pub survives: Vec<Removal>,
    /// The Application as rendered.
    pub manifest: Option<Node>,
}

impl Child {
    pub(super) fn predicted(cluster: Cluster<'_>, values: &Values) -> Vec<Self> {
        let (layout, ours) = (cluster.layout(), cluster.chart().is_ours());
        let destination = values.destination().map(|(destination, _)| destination);
        let team_repo = values
            .sources()
            .first()
            .and_then(|source| source.url?.text());
        let suffix = values.own_name().and_then(Node::text);
        let child = |app: &String, entry: Option<&Entry>| {
            let field = |key: &str| layout.app_list.field(entry?, key);
            let text = |key: &str| field(key)?.text().map(str::to_owned);
            let protected = ours && field("protect").and_then(Node::boolean) == Some(true);
            let helm_repo = if ours { text("helmRepo") } else { None };
            let from_git = if ours {
                helm_repo.is_none() || field("valuesDir").is_some()
            } else {
                field("chartDir").is_some() && field("repoURL").is_none()
            };
            let git_repo = if from_git {
                team_repo.map(str::to_owned)
            } else {
                None
            };
            let by_pattern = || layout.app_list.child_name(cluster.id(), app);
            Self {
                app: app.clone(),
                name: suffix
                    .map(|suffix| format!("{app}-{suffix}"))
                    .or_else(by_pattern),
                project: text("project").or_else(|| ours.then(|| DEFAULT_PROJECT.to_owned())),
                destination: destination.clone(),
                namespace: text("namespace"),
                release: (helm_repo.is_some() || field("chartDir").is_some()).then(|| app.clone()),
                repos: helm_repo.into_iter().chain(git_repo).collect(),
                finalizes: !protected,
                survives: if protected {
                    vec![Removal::Pruning, Removal::Cascade]
                } else {
                    Vec::new()
                },
                ..Self::default()
            }
        };
        // `apps` starts with the running entries, in their order.
        let entries = values.running().map(Some).chain(std::iter::repeat(None));
        values
            .apps
            .iter()
            .zip(entries)
            .map(|(app, entry)| child(app, entry))
            .collect()
    }

    pub(super) fn rendered(manifest: &Node, cluster: Cluster<'_>, values: &Values) -> Self {
        let text = |keys: &str| {
            manifest
                .text_at(keys)
                .filter(|text| !text.is_empty())
                .map(str::to_owned)
        };
        let name = text("metadata.name").unwrap_or_default();
        let finalizes = manifest
            .items_at("metadata.finalizers")
            .iter()
            .filter_map(Node::text)
            .any(|name| name.starts_with(names::FINALIZER));
        let is_helm = |source: &&Node| {
            let has_chart = |folder| {
                cluster
                    .branch
                    .files
                    .has_file(&path::join(folder, "Chart.yaml"))
            };
            source.get("helm").is_some()
                || source.get("chart").is_some()
                || source.text_at("path").is_some_and(has_chart)
        };
        let release = argo::sources(manifest).iter().find(is_helm).map(|source| {
            source
                .text_at("helm.releaseName")
                .unwrap_or(&name)
                .to_owned()
        });
        // The cluster's name is taken out first: it may itself contain an app's name.
        let rest = name
            .rsplit_once(&cluster.id().name)
            .map_or(name.clone(), |(before, after)| format!("{before} {after}"));
        let within = |text: &str| {
            values
                .apps
                .iter()
                .filter(|app| text.contains(*app))
                .max_by_key(|app| app.len())
        };
        Self {
            app: within(&rest)
                .or_else(|| within(&name))
                .cloned()
                .unwrap_or_default(),
            argocd_namespace: text("metadata.namespace"),
            project: text("spec.project"),
            destination: text("spec.destination.name")
                .map(Destination::Name)
                .or_else(|| text("spec.destination.server").map(Destination::Server)),
            namespace: text("spec.destination.namespace"),
            repos: argo::sources(manifest)
                .iter()
                .filter_map(|source| source.text_at("repoURL"))
                .map(str::to_owned)
                .collect(),
            release,
            finalizes,
            survives: Removal::survived_by(manifest),
            manifest: Some(manifest.clone()),
            name: Some(name),
        }
    }

    pub fn fate(&self, removal: Removal) -> Fate {
        match (self.survives.contains(&removal), self.finalizes) {
            (true, _) => Fate::Protected,
            (false, true) => Fate::Destroyed,
            (false, false) => Fate::Orphaned,
        }
    }

    /// The repository and revision of each source of the rendered child.
    pub fn revisions(&self) -> impl Iterator<Item = (&str, &str)> {
        let sources = self
            .manifest
            .as_ref()
            .map(argo::sources)
            .unwrap_or_default();
        sources.iter().filter_map(|source| {
            source
                .text_at("repoURL")
                .zip(source.text_at("targetRevision"))
        })
    }

    /// Its name if that is known, else its app's.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.app)
    }

    /// The folders and values files that the rendered child cannot do without, of sources that
    /// `is_local` accepts.
    pub fn needed_paths(&self, is_local: impl Fn(&Node) -> bool) -> Vec<String> {
        self.inputs(is_local)
            .into_iter()
            .filter(|input| !input.is_optional)
            .map(|input| input.path)
            .collect()
    }

    pub fn inputs(&self, is_local: impl Fn(&Node) -> bool) -> Vec<Input> {
        self.manifest
            .as_ref()
            .map(|manifest| argo::inputs(manifest, is_local))
            .unwrap_or_default()
    }
}
