//! A child Application: as Helm rendered it, or as far as its entry tells.

use std::fmt;

use super::{Entry, Member, Values, parent};
use crate::yaml::Node;
use crate::{names, path};

/// The project of an entry that names none, on our chart.
const DEFAULT_PROJECT: &str = "sre";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Destination {
    Name(String),
    Server(String),
}

impl Destination {
    pub fn as_str(&self) -> &str {
        let (Self::Name(text) | Self::Server(text)) = self;
        text
    }

    /// Whether it is the cluster that Argo CD itself runs in.
    pub fn is_local(&self) -> bool {
        [names::IN_CLUSTER, names::IN_CLUSTER_SERVER].contains(&self.as_str().trim_end_matches('/'))
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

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
    pub(super) fn survived_by(manifest: &Node) -> Vec<Self> {
        let annotation = |name: &str| manifest.at("metadata.annotations")?.get(name)?.text();
        let options = annotation("argocd.argoproj.io/sync-options").unwrap_or_default();
        let outlives_parent = options.contains("Delete=false")
            || annotation("helm.sh/resource-policy") == Some("keep")
            || manifest.text_at("kind") == Some("CustomResourceDefinition");
        let survived = [(options.contains("Prune=false"), Self::Pruning), (outlives_parent, Self::Cascade)];
        survived.into_iter().filter(|(survives, _)| *survives).map(|(_, removal)| removal).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Protected,
    /// It goes, and its workloads with it.
    Destroyed,
    /// It goes, and its workloads stay.
    Orphaned,
}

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
    pub(super) fn predicted(member: Member<'_>, values: &Values) -> Vec<Self> {
        let (convention, ours) = (member.convention(), member.chart().is_ours());
        let destination = values.destination().map(|(destination, _)| destination);
        let team_repo = values.sources().first().and_then(|source| source.url?.text());
        let suffix = values.own_name().and_then(Node::text);
        let child = |app: &String, entry: Option<&Entry>| {
            let field = |key: &str| entry.filter(|_| convention.incubator_values)?.node.get(key);
            let text = |key: &str| field(key)?.text().map(str::to_owned);
            let protected = ours && field("protect").and_then(Node::boolean) == Some(true);
            let helm_repo = text("helmRepo").filter(|_| ours);
            let from_git = if ours {
                helm_repo.is_none() || field("valuesDir").is_some()
            } else {
                field("chartDir").is_some() && field("repoURL").is_none()
            };
            let by_pattern = || Some(member.id().fill_app(convention.child_name.as_ref()?, app));
            Self {
                app: app.clone(),
                name: suffix.map(|suffix| format!("{app}-{suffix}")).or_else(by_pattern),
                project: text("project").or_else(|| ours.then(|| DEFAULT_PROJECT.to_owned())),
                destination: destination.clone(),
                namespace: text("namespace"),
                release: (helm_repo.is_some() || field("chartDir").is_some()).then(|| app.clone()),
                repos: helm_repo
                    .into_iter()
                    .chain(team_repo.filter(|_| from_git).map(str::to_owned))
                    .collect(),
                finalizes: !protected,
                survives: if protected { vec![Removal::Pruning, Removal::Cascade] } else { Vec::new() },
                ..Self::default()
            }
        };
        // `apps` starts with the running entries, in their order.
        let entries = values.running().map(Some).chain(std::iter::repeat(None));
        values.apps.iter().zip(entries).map(|(app, entry)| child(app, entry)).collect()
    }

    pub(super) fn rendered(manifest: &Node, member: Member<'_>, values: &Values) -> Self {
        let text = |keys: &str| manifest.text_at(keys).filter(|text| !text.is_empty()).map(str::to_owned);
        let name = text("metadata.name").unwrap_or_default();
        let finalizes = manifest
            .items_at("metadata.finalizers")
            .iter()
            .filter_map(Node::text)
            .any(|name| name.starts_with(names::FINALIZER));
        let is_helm = |source: &&Node| {
            let has_chart = |folder| member.branch.files.has_file(&path::join(folder, "Chart.yaml"));
            source.get("helm").is_some()
                || source.get("chart").is_some()
                || source.text_at("path").is_some_and(has_chart)
        };
        let release = sources(manifest)
            .iter()
            .find(is_helm)
            .map(|source| source.text_at("helm.releaseName").unwrap_or(&name).to_owned());
        // The cluster's name is taken out first: it may itself contain an app's name.
        let rest = name
            .rsplit_once(&member.id().name)
            .map_or(name.clone(), |(before, after)| format!("{before} {after}"));
        let within =
            |text: &str| values.apps.iter().filter(|app| text.contains(*app)).max_by_key(|app| app.len());
        Self {
            app: within(&rest).or_else(|| within(&name)).cloned().unwrap_or_default(),
            argocd_namespace: text("metadata.namespace"),
            project: text("spec.project"),
            destination: text("spec.destination.name")
                .map(Destination::Name)
                .or_else(|| text("spec.destination.server").map(Destination::Server)),
            namespace: text("spec.destination.namespace"),
            repos: sources(manifest)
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
        let sources = self.manifest.as_ref().map(sources).unwrap_or_default();
        sources.iter().filter_map(|source| source.text_at("repoURL").zip(source.text_at("targetRevision")))
    }

    /// Its name if that is known, else its app's.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.app)
    }

    /// The folders and values files that the rendered child cannot do without, of sources that `is_local` accepts.
    pub fn needed_paths(&self, is_local: impl Fn(&Node) -> bool) -> Vec<String> {
        self.inputs(is_local).into_iter().filter(|input| !input.is_optional).map(|input| input.path).collect()
    }

    pub fn inputs(&self, is_local: impl Fn(&Node) -> bool) -> Vec<Input> {
        self.manifest.as_ref().map(|manifest| inputs(manifest, is_local)).unwrap_or_default()
    }
}

/// A folder or a values file that an Application reads.
pub struct Input {
    pub path: String,
    pub is_optional: bool,
    /// For a folder of plain manifests, whether those below it are read too.
    pub recurses: bool,
}

/// What `application` reads from sources that `is_local` accepts.
pub fn inputs(application: &Node, is_local: impl Fn(&Node) -> bool) -> Vec<Input> {
    let (sources, mut inputs) = (sources(application), Vec::new());
    for source in sources {
        let is_on = |keys: &str| source.at(keys).and_then(Node::boolean) == Some(true);
        let folder = source.text_at("path").filter(|_| is_local(source));
        if let Some(path) = folder.and_then(|folder| path::resolve("", folder)) {
            inputs.push(Input { path, is_optional: false, recurses: is_on("directory.recurse") });
        }
        for entry in source.items_at("helm.valueFiles").iter().filter_map(Node::text) {
            let referred = entry.strip_prefix('$').and_then(|rest| rest.split('/').next());
            let holder = referred
                .map_or(Some(source), |name| sources.iter().find(|other| other.text_at("ref") == Some(name)));
            let file =
                parent::local_file(entry).and_then(|file| path::resolve(folder.unwrap_or_default(), file));
            if let Some(path) = file
                && holder.is_some_and(&is_local)
            {
                inputs.push(Input {
                    path,
                    is_optional: is_on("helm.ignoreMissingValueFiles"),
                    recurses: false,
                });
            }
        }
    }
    inputs
}

/// `sources` makes Argo CD ignore `source`.
fn sources(manifest: &Node) -> &[Node] {
    match manifest.items_at("spec.sources") {
        [] => manifest.at("spec.source").map(std::slice::from_ref).unwrap_or_default(),
        several => several,
    }
}
