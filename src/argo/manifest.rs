//! One Kubernetes resource, with the text that it was parsed from.

use std::sync::Arc;

use crate::finding::Place;
use crate::yaml::{Document, Node};

#[derive(Clone, Debug)]
pub struct Manifest {
    pub root: Node,
    pub document: Arc<Document>,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Its document is a file of the repository.
    Written,
    /// A program printed it, or it is written in another tree. Helm says from which of the
    /// repository's templates.
    Built { template: Option<String> },
}

impl Manifest {
    /// The resources in `document`. As in Argo CD, a list of resources is opened.
    pub fn all_in(document: Document, origin: &Origin) -> Vec<Self> {
        let document = Arc::new(document);
        let opened = document
            .roots
            .iter()
            .flat_map(|root| match root.get("items") {
                Some(items) if items.is_list() => items.items(),
                _ => std::slice::from_ref(root),
            });
        opened
            .filter(|root| root.text_at("kind").is_some())
            .map(|root| Self {
                root: root.clone(),
                document: document.clone(),
                origin: origin.clone(),
            })
            .collect()
    }

    /// The value at `keys`, unless it is empty.
    pub fn text_at(&self, keys: &str) -> Option<&str> {
        self.root.text_at(keys).filter(|text| !text.is_empty())
    }

    pub fn kind(&self) -> &str {
        self.text_at("kind").unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.text_at("metadata.name").unwrap_or_default()
    }

    /// Other projects have a kind called Application too.
    fn is_argo_cds(&self, kind: &str) -> bool {
        self.kind() == kind
            && self
                .text_at("apiVersion")
                .is_none_or(|api| api.starts_with("argoproj.io/"))
    }

    pub fn is_application(&self) -> bool {
        self.is_argo_cds("Application")
    }

    pub fn is_application_set(&self) -> bool {
        self.is_argo_cds("ApplicationSet")
    }

    /// Whether it is an Application or an ApplicationSet.
    pub fn deploys(&self) -> bool {
        self.is_application() || self.is_application_set()
    }

    /// The file that it is written in.
    pub fn file(&self) -> Option<&str> {
        (self.origin == Origin::Written).then_some(&self.document.path)
    }

    /// Where `node`, a part of it, is written in the repository.
    pub fn place(&self, node: &Node) -> Option<Place> {
        (self.file().is_some() && node.span().end > 0).then(|| self.document.place(node))
    }

    pub fn with_root(&self, root: Node) -> Self {
        Self {
            root,
            ..self.clone()
        }
    }
}

/// Whether `text` may hold, or be a template of, an Application or an ApplicationSet.
pub fn may_deploy(text: &[u8]) -> bool {
    let has = |word: &[u8]| memchr::memmem::find(text, word).is_some();
    has(b"argoproj.io/v1alpha1") && has(b"Application")
}
