//! An Application: from a manifest, or as far as something else tells of it.

use std::sync::LazyLock;

use super::source::reference_in;
use super::{Destination, Fate, Manifest, Removal, Source};
use crate::files::Files;
use crate::git::Oid;
use crate::{names, path};

/// A field is `None` where it is not known.
#[derive(Clone, Debug, Default)]
pub struct Application {
    pub name: Option<String>,
    pub argocd_namespace: Option<String>,
    pub project: Option<String>,
    pub destination: Option<Destination>,
    /// Where its workloads go.
    pub namespace: Option<String>,
    pub sources: Vec<Source>,
    pub sync_options: Vec<String>,
    /// Whether it has the finalizer that takes its workloads along.
    pub finalizes: bool,
    /// What its annotation protects it from.
    pub survives: Vec<Removal>,
    pub manifest: Option<Manifest>,
}

impl Application {
    pub fn of(manifest: Manifest) -> Self {
        let root = &manifest.root;
        let text = |keys: &str| manifest.text_at(keys).map(str::to_owned);
        Self {
            name: Some(manifest.name().to_owned()),
            argocd_namespace: text("metadata.namespace"),
            project: text("spec.project"),
            destination: text("spec.destination.name")
                .map(Destination::Name)
                .or_else(|| text("spec.destination.server").map(Destination::Server)),
            namespace: text("spec.destination.namespace"),
            sources: Source::nodes_of(root).iter().map(Source::of).collect(),
            sync_options: root.texts_at("spec.syncPolicy.syncOptions"),
            finalizes: root
                .texts_at("metadata.finalizers")
                .iter()
                .any(|name| name.starts_with(names::FINALIZER)),
            survives: Removal::survived_by(root),
            manifest: Some(manifest),
        }
    }

    /// Whether it deploys to the cluster that its Argo CD runs in, or does not say where.
    pub fn may_deploy_locally(&self) -> bool {
        self.destination.as_ref().is_none_or(Destination::is_local)
    }

    pub fn fate(&self, removal: Removal) -> Fate {
        match (self.survives.contains(&removal), self.finalizes) {
            (true, _) => Fate::Protected,
            (false, true) => Fate::Destroyed,
            (false, false) => Fate::Orphaned,
        }
    }

    /// From Argo CD 3.4, the finalizer of such an Application deletes nothing.
    pub fn spares_workloads(&self) -> bool {
        self.has_sync_option("Delete=false")
    }

    pub fn has_sync_option(&self, wanted: &str) -> bool {
        self.sync_options.iter().any(|option| option == wanted)
    }

    pub fn repos(&self) -> impl Iterator<Item = &str> {
        self.sources
            .iter()
            .map(|source| source.repo_url.as_str())
            .filter(|url| !url.is_empty())
    }

    /// The name of its Helm release, if it has one.
    pub fn release(&self, files: &Files) -> Option<&str> {
        let is_chart = |folder: &String| {
            let has = |name: &str| files.has_file(&path::join(folder, name));
            has("Chart.yaml") && !path::KUSTOMIZATIONS.into_iter().any(has)
        };
        let is_helm = |source: &&Source| {
            source.at("helm").is_some()
                || source.chart.is_some()
                || source.path.as_ref().is_some_and(is_chart)
        };
        self.sources
            .iter()
            .find(is_helm)?
            .text_at("helm.releaseName")
            .or(self.name.as_deref())
    }

    /// The source that `$name` stands for in a path.
    pub fn referred_source(&self, name: &str) -> Option<&Source> {
        self.sources
            .iter()
            .find(|source| source.reference.as_deref() == Some(name))
    }

    /// The folders and values files that its sources name, in whichever repository.
    pub fn named_paths(&self) -> impl Iterator<Item = String> {
        self.sources.iter().flat_map(|source| {
            let folder = source.path.as_deref().unwrap_or_default();
            let files = source
                .value_files
                .iter()
                .map(|entry| reference_in(entry).map_or(&**entry, |(_, rest)| rest));
            let files = files.filter_map(move |file| path::resolve(folder, file));
            files.chain(
                source
                    .path
                    .as_ref()
                    .and_then(|folder| path::resolve("", folder)),
            )
        })
    }

    /// `text` with Argo CD's build variables filled in. One that it does not know is empty.
    pub fn expand(&self, text: &str, source: &Source, commit: Option<Oid>) -> String {
        static VARIABLE: LazyLock<regex::Regex> = LazyLock::new(|| {
            regex::Regex::new(r"\$(?:\{([^}]*)\}|([*#$@!?\-0-9]|[A-Za-z0-9_]+))")
                .expect("it is valid")
        });
        if !text.contains('$') {
            return text.to_owned();
        }
        let commit = commit.unwrap_or(Oid::ZERO_SHA1).to_string();
        let value = |name: &str| match name {
            "$" => Some("$"),
            "ARGOCD_APP_NAME" => self.name.as_deref(),
            "ARGOCD_APP_NAMESPACE" => self.namespace.as_deref(),
            "ARGOCD_APP_PROJECT_NAME" => self.project.as_deref(),
            "ARGOCD_APP_REVISION" => Some(&*commit),
            "ARGOCD_APP_REVISION_SHORT" => Some(&commit[..7]),
            "ARGOCD_APP_REVISION_SHORT_8" => Some(&commit[..8]),
            "ARGOCD_APP_SOURCE_REPO_URL" => Some(&*source.repo_url),
            "ARGOCD_APP_SOURCE_PATH" => source.path.as_deref(),
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => Some(&*source.revision),
            _ => None,
        };
        let replace = |found: &regex::Captures<'_>| {
            let name = found.get(1).or(found.get(2));
            name.and_then(|name| value(name.as_str()))
                .unwrap_or_default()
        };
        VARIABLE.replace_all(text, replace).into_owned()
    }
}
