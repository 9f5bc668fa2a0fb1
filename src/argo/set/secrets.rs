//! The Secrets that register clusters in Argo CD.

use base64::Engine;
use serde_json::json;

use super::parameters::{Parameters, normalized, printed};
use crate::argo::Manifest;

pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

#[derive(Default)]
pub struct DeclaredClusters {
    /// Each cluster's `name`, `server`, `project` and `metadata`.
    pub(super) clusters: Vec<Parameters>,
    pub(super) files: Vec<String>,
    /// Some Secret is sealed, encrypted, or made by an operator.
    pub(super) is_incomplete: bool,
}

impl DeclaredClusters {
    /// Takes note of `manifest` if it registers a cluster.
    pub fn add(&mut self, manifest: &Manifest) {
        if !registers_cluster(manifest) {
            return;
        }
        let field = |key: &str| {
            let decoded = || {
                let encoded = manifest.root.get("data")?.text_at(key)?;
                String::from_utf8(
                    base64::prelude::BASE64_STANDARD
                        .decode(encoded.trim())
                        .ok()?,
                )
                .ok()
            };
            manifest
                .root
                .get("stringData")
                .and_then(|data| data.text_at(key))
                .map(str::to_owned)
                .or_else(decoded)
        };
        let is_plain = |text: &String| !text.starts_with("ENC[") && !text.contains(['<', '$', '{']);
        let (Some(name), Some(server), "Secret") = (
            field("name").filter(is_plain),
            field("server").filter(is_plain),
            manifest.kind(),
        ) else {
            self.is_incomplete = true;
            return;
        };
        let metadata: Parameters = ["labels", "annotations"]
            .into_iter()
            .filter_map(|key| {
                Some((
                    key.to_owned(),
                    manifest.root.get("metadata")?.get(key)?.to_json(),
                ))
            })
            .collect();
        self.clusters.push(cluster_parameters(
            &name,
            &server,
            &field("project").unwrap_or_default(),
        ));
        if let Some(added) = self.clusters.last_mut() {
            added.insert("metadata".to_owned(), json!(metadata));
        }
        self.files.extend(manifest.file().map(str::to_owned));
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.clusters
            .iter()
            .filter_map(|cluster| cluster.get("name")?.as_str())
    }

    /// The labels of the Secret that registers the cluster `name`, but for the one that they all
    /// have.
    pub fn labels_of(&self, name: &str) -> Option<Vec<(String, String)>> {
        let cluster = self
            .clusters
            .iter()
            .find(|cluster| cluster.get("name").is_some_and(|own| own == name))?;
        let labels = cluster.get("metadata")?["labels"]
            .as_object()?
            .iter()
            .filter(|(key, _)| *key != SECRET_TYPE);
        Some(
            labels
                .map(|(key, value)| (key.clone(), printed(value)))
                .collect(),
        )
    }
}

/// Whether `manifest` is a cluster's Secret, or something that makes one.
pub fn registers_cluster(manifest: &Manifest) -> bool {
    let mut registers = false;
    manifest.root.walk(&mut |keys, node| {
        registers |= keys.ends_with(&["labels", SECRET_TYPE]) && node.text() == Some("cluster");
    });
    registers
}

pub(super) fn cluster_parameters(name: &str, server: &str, project: &str) -> Parameters {
    [
        ("name", name),
        ("nameNormalized", &normalized(name)),
        ("server", server),
        ("project", project),
    ]
    .into_iter()
    .map(|(key, value)| (key.to_owned(), json!(value)))
    .collect()
}
