//! As much of a manifest as it takes to compare it with those of other Applications.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Manifest;
use crate::yaml::Node;

/// `templates/words/kubernetes.yaml` explains each list.
#[derive(Deserialize)]
struct BuiltIn {
    cluster_scoped: Vec<String>,
    namespaces: Vec<String>,
}

static BUILT_IN: LazyLock<BuiltIn> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../templates/words/kubernetes.yaml"))
        .expect("the built-in list is valid")
});

/// Whether a fresh cluster has the namespace `name`.
pub fn is_built_in_namespace(name: &str) -> bool {
    let mut known = BUILT_IN.namespaces.iter();
    known.any(|known| known == name || (known.ends_with('-') && name.starts_with(known)))
}

/// An API group, which is empty for Kubernetes' core, and a kind in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GroupKind {
    pub group: String,
    pub kind: String,
}

#[derive(Debug)]
pub struct Object {
    pub kind: GroupKind,
    pub name: String,
    pub namespace: Option<String>,
    pub wave: i32,
    /// A hook runs during a sync, and no Application owns it.
    pub is_hook: bool,
    /// The kind that it defines, if it is a CustomResourceDefinition.
    pub defines: Option<GroupKind>,
}

impl Object {
    pub fn of(manifest: &Manifest) -> Self {
        let text = |keys| manifest.text_at(keys).unwrap_or_default().to_owned();
        let version = text("apiVersion");
        let defined = || GroupKind {
            group: text("spec.group"),
            kind: text("spec.names.kind"),
        };
        let hooks = ["argocd.argoproj.io/hook", "helm.sh/hook"];
        Self {
            kind: GroupKind {
                group: version
                    .rsplit_once('/')
                    .map_or("", |(group, _)| group)
                    .to_owned(),
                kind: text("kind"),
            },
            name: text("metadata.name"),
            namespace: manifest.text_at("metadata.namespace").map(str::to_owned),
            wave: wave_of(&manifest.root),
            is_hook: hooks
                .iter()
                .any(|key| annotation(&manifest.root, key).is_some()),
            defines: (manifest.kind() == "CustomResourceDefinition").then(defined),
        }
    }

    /// The namespace that it ends up in, if its Application deploys to `usual`.
    pub fn namespace_given<'o>(&'o self, usual: Option<&'o str>) -> Option<&'o str> {
        let is_namespaced = !BUILT_IN.cluster_scoped.contains(&self.kind.kind);
        self.namespace
            .as_deref()
            .or(usual)
            .filter(|_| is_namespaced)
    }
}

pub fn annotation<'n>(manifest: &'n Node, key: &str) -> Option<&'n str> {
    manifest.at("metadata.annotations")?.get(key)?.text()
}

/// The sync wave of a resource. Argo CD takes 0 for one that is no number.
pub fn wave_of(manifest: &Node) -> i32 {
    let written = annotation(manifest, "argocd.argoproj.io/sync-wave");
    written
        .and_then(|wave| wave.parse().ok())
        .unwrap_or_default()
}
