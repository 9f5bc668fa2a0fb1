//! A copy has to be as valid as its original.

use crate::error::{Error, Result};
use crate::layout::ClusterId;
use crate::yaml::{Document, Node};
use crate::{names, path};

/// Kinds whose names may be any path segment.
const FREELY_NAMED: [&str; 5] = [
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "Group",
];
/// Kinds whose names may have no dot.
const NAMED_BY_LABEL: [&str; 3] = ["Namespace", "Service", "StatefulSet"];

/// Refuses `copy`, the file at `path` of the cluster `id`, if it has lost what `original` had.
pub fn require_valid(path: &str, original: &str, copy: &str, id: &ClusterId) -> Result<()> {
    if path::without_yaml(path).is_none() || original == copy {
        return Ok(());
    }
    let fault = match Document::parse(path, copy) {
        Ok(document) => document.roots.iter().find_map(invalid_name).map(|name| {
            Error::usage(
                "invalid-cluster",
                format!(
                    "with the name {}, {path} would have `{name}`, which Kubernetes forbids there",
                    id.name
                ),
            )
            .hint("use lower-case letters, digits and `-`")
        }),
        Err(fault) => Some(
            Error::usage(
                "invalid-value",
                format!(
                    "after --replace, {} is not valid YAML: {}",
                    fault.place, fault.cause
                ),
            )
            .hint("replace only a value, or a part of one"),
        ),
    };
    let was_valid = || {
        Document::parse(path, original).is_ok_and(|document| {
            document
                .roots
                .iter()
                .all(|root| invalid_name(root).is_none())
        })
    };
    match fault {
        Some(fault) if was_valid() => Err(fault),
        _ => Ok(()),
    }
}

fn invalid_name(manifest: &Node) -> Option<&str> {
    let kind = manifest.text_at("kind")?;
    let is_valid = |name: &str| match kind {
        _ if FREELY_NAMED.contains(&kind) => true,
        _ if NAMED_BY_LABEL.contains(&kind) => names::is_label(name),
        _ => names::is_subdomain(name),
    };
    let name = manifest
        .text_at("metadata.name")
        .filter(|name| !is_valid(name));
    let namespaces = [
        "metadata.namespace",
        "namespace",
        "spec.destination.namespace",
    ]
    .into_iter()
    .filter_map(|keys| manifest.text_at(keys));
    name.into_iter()
        .chain(namespaces.filter(|name| !name.is_empty() && !names::is_label(name)))
        .find(|name| !name.contains(['{', '$', '<']))
}
