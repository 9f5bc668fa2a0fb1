//! The Secrets that register clusters in Argo CD.

use std::sync::Arc;

use base64::Engine;

use super::{Destination, Manifest};
use crate::yaml::Node;

pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

pub struct ClusterSecret {
    pub name: String,
    pub server: String,
    /// The project that may deploy to the cluster without listing it.
    pub project: Option<String>,
    pub manifest: Manifest,
}

impl ClusterSecret {
    /// It is `None` if its name or server is sealed, encrypted, or filled in by an operator.
    fn of(manifest: &Manifest) -> Option<Self> {
        let is_plain = |text: &String| !text.starts_with("ENC[") && !text.contains(['<', '$', '{']);
        let field = |key| secret_field(manifest, key).filter(is_plain);
        (manifest.kind() == "Secret").then_some(())?;
        Some(Self {
            name: field("name")?,
            server: field("server")?,
            project: field("project").filter(|project| !project.is_empty()),
            manifest: manifest.clone(),
        })
    }

    pub fn is_at(&self, destination: &Destination) -> bool {
        match destination {
            Destination::Name(name) => *name == self.name,
            Destination::Server(url) => {
                url.trim_end_matches('/') == self.server.trim_end_matches('/')
            }
        }
    }

    pub fn labels(&self) -> impl Iterator<Item = (&str, &str)> {
        let labels = self.manifest.root.at("metadata.labels").into_iter();
        labels
            .flat_map(Node::pairs)
            .map(|(key, _, value)| (key, value.text().unwrap_or_default()))
    }
}

#[derive(Default)]
pub struct DeclaredClusters {
    pub secrets: Vec<ClusterSecret>,
    /// The manifests that register a cluster whose name or server cannot be read.
    pub unreadable: Vec<Manifest>,
}

impl DeclaredClusters {
    /// Takes note of `manifest` if it registers a cluster.
    pub fn add(&mut self, manifest: &Manifest) {
        if registers_cluster(manifest) {
            match ClusterSecret::of(manifest) {
                Some(secret) => self.secrets.push(secret),
                None => self.unreadable.push(manifest.clone()),
            }
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.secrets.iter().map(|secret| secret.name.as_str())
    }

    pub fn at(&self, destination: &Destination) -> impl Iterator<Item = &ClusterSecret> {
        self.secrets
            .iter()
            .filter(|secret| secret.is_at(destination))
    }

    /// The labels of the Secret that registers the cluster `name`, but for the one that they all
    /// have.
    pub fn labels_of(&self, name: &str) -> Option<Vec<(String, String)>> {
        let secret = self.secrets.iter().find(|secret| secret.name == name)?;
        let labels = secret.labels().filter(|(key, _)| *key != SECRET_TYPE);
        Some(
            labels
                .map(|(key, value)| (key.to_owned(), value.to_owned()))
                .collect(),
        )
    }
}

/// The clusters that a cluster generator finds.
#[derive(Clone, Default)]
pub struct Registry {
    pub declared: Arc<DeclaredClusters>,
    /// The fleet's clusters that have no Secret here. It is `None` where most of them have one, since
    /// the others are then not taken to be registered in some other way.
    pub assumed: Option<Vec<String>>,
}

/// The value of `key` in a Secret, in plain text or in base64.
pub fn secret_field(manifest: &Manifest, key: &str) -> Option<String> {
    let text_in = |map: &str| manifest.root.get(map)?.text_at(key);
    let decoded = || {
        let bytes = base64::prelude::BASE64_STANDARD.decode(text_in("data")?.trim());
        String::from_utf8(bytes.ok()?).ok()
    };
    text_in("stringData").map(str::to_owned).or_else(decoded)
}

/// Whether `manifest` is a cluster's Secret, or something that makes one. A selector for such Secrets
/// is neither.
pub fn registers_cluster(manifest: &Manifest) -> bool {
    let mut registers = false;
    manifest.root.walk(&mut |keys, node| {
        registers |= keys.ends_with(&["labels", SECRET_TYPE]) && node.text() == Some("cluster");
    });
    registers
}
