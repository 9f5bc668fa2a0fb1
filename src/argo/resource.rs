//! Whatever an Application deploys beside other Applications.

use super::{Manifest, Removal};
use crate::yaml::Node;

#[derive(Clone, Debug)]
pub struct Resource {
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
    /// What it is protected from.
    pub survives: Vec<Removal>,
    pub manifest: Node,
}

impl Resource {
    pub fn of(manifest: &Manifest) -> Self {
        Self {
            kind: manifest.kind().to_owned(),
            name: manifest.name().to_owned(),
            namespace: manifest.text_at("metadata.namespace").map(str::to_owned),
            survives: Removal::survived_by(&manifest.root),
            manifest: manifest.root.clone(),
        }
    }

    pub fn is_application_set(&self) -> bool {
        self.kind == "ApplicationSet"
    }

    /// As kubectl names it.
    pub fn label(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    pub fn is(&self, other: &Self) -> bool {
        (&self.kind, &self.name, &self.namespace) == (&other.kind, &other.name, &other.namespace)
    }
}
