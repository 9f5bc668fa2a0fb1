//! The cluster generator, over the cluster Secrets that the repository holds.

use base64::Engine;
use itertools::Itertools;
use serde_json::json;

use super::{Expander, Halt, Parameters, flattened, normalized, printed, selector};
use crate::argo::{Certainty, Input, Manifest, Unknown};
use crate::names;
use crate::yaml::Node;

pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

#[derive(Default)]
pub struct DeclaredClusters {
    /// Each cluster's `name`, `server`, `project` and `metadata`.
    clusters: Vec<Parameters>,
    files: Vec<String>,
    /// Some Secret is sealed, encrypted, or made by an operator.
    is_incomplete: bool,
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
        self.clusters.push(parameters(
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

/// The options of each cluster generator of `set`.
pub fn cluster_generators(set: &Manifest) -> Vec<&Node> {
    let mut found = Vec::new();
    for generator in set.root.items_at("spec.generators") {
        generator.walk(&mut |keys, options| {
            if matches!(keys, ["clusters"] | [.., "generators", "clusters"]) {
                found.push(options);
            }
        });
    }
    found
}

fn parameters(name: &str, server: &str, project: &str) -> Parameters {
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

impl Expander<'_> {
    pub(super) fn clusters(&mut self, options: &Node) -> Result<Vec<Parameters>, Halt> {
        let declared = &*(self.clusters)();
        if declared.clusters.is_empty() {
            return Err(Halt::Unknown(Unknown::UndeclaredClusters));
        }
        if declared.is_incomplete {
            self.expansion
                .unknown
                .get_or_insert(Unknown::UndeclaredClusters);
        }
        // Nothing says which Secrets are applied to this set's Argo CD, or what is added to them.
        self.expansion.certainty = self.expansion.certainty.min(Certainty::Assumed);
        self.expansion
            .inputs
            .extend(declared.files.iter().cloned().map(Input::File));

        let selector = options
            .get("selector")
            .filter(|selector| selector.pairs().any(|(.., terms)| !terms.is_empty()));
        let is_selected = |cluster: &&Parameters| {
            let labels = cluster
                .get("metadata")
                .and_then(|metadata| metadata["labels"].as_object());
            selector.is_none_or(|selector| {
                selector::matches(selector, &labels.map(flattened).unwrap_or_default())
            })
        };
        let mut all = declared
            .clusters
            .iter()
            .filter(is_selected)
            .unique_by(|cluster| cluster.get("name"))
            .cloned()
            .collect_vec();
        // The cluster that Argo CD runs in needs no Secret, and then has no labels.
        let is_local = |cluster: &Parameters| {
            cluster
                .get("server")
                .is_some_and(|server| server == names::IN_CLUSTER_SERVER)
        };
        if selector.is_none() && !all.iter().any(is_local) {
            all.push(parameters(names::IN_CLUSTER, names::IN_CLUSTER_SERVER, ""));
        }
        Ok(if self.is_go_template {
            all
        } else {
            all.iter().map(flattened).collect()
        })
    }
}
