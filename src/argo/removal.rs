//! What Argo CD does with a resource whose parent no longer wants it.

use super::object::annotation;
use crate::yaml::Node;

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
    pub fn survived_by(manifest: &Node) -> Vec<Self> {
        let options = annotation(manifest, "argocd.argoproj.io/sync-options").unwrap_or_default();
        let outlives_parent = options.contains("Delete=false")
            || annotation(manifest, "helm.sh/resource-policy") == Some("keep")
            || manifest.text_at("kind") == Some("CustomResourceDefinition");
        let survived = [
            (options.contains("Prune=false"), Self::Pruning),
            (outlives_parent, Self::Cascade),
        ];
        survived
            .into_iter()
            .filter(|(survives, _)| *survives)
            .map(|(_, removal)| removal)
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Protected,
    /// It goes, and its workloads with it.
    Destroyed,
    /// It goes, and its workloads stay.
    Orphaned,
    /// It stays, since what made it goes without a cascade.
    Stranded,
}

impl Fate {
    pub fn stays(self) -> bool {
        matches!(self, Self::Protected | Self::Stranded)
    }
}
