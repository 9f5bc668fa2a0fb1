//! A Chart.lock: the versions that it pins, and whether it still belongs to its Chart.yaml.

use itertools::Itertools;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::argo::Fault;
use crate::argo::inputs::{Inspector, RemoteChart};
use crate::path;
use crate::yaml::{Document, Node};

/// A dependency's fields, in the order of Helm's JSON.
const FIELDS: [&str; 8] = [
    "name",
    "version",
    "repository",
    "condition",
    "tags",
    "enabled",
    "import-values",
    "alias",
];

/// The version of `dependency` that the chart in `folder` is built with: the locked one, unless the
/// dependency itself names a single version.
pub fn version(inspector: &Inspector, folder: &str, dependency: &Node) -> String {
    let wanted = dependency.text_at("version").unwrap_or_default();
    let is_same = |locked: &&Node| {
        ["name", "repository"]
            .iter()
            .all(|key| locked.text_at(key) == dependency.text_at(key))
    };
    let lock = inspector.index.document(&path::join(folder, "Chart.lock"));
    let locked = lock
        .iter()
        .filter_map(Document::root)
        .flat_map(|root| root.items_at("dependencies"));
    let versions = locked
        .filter(is_same)
        .filter_map(|locked| locked.text_at("version"));
    let only = versions.exactly_one().ok();
    only.filter(|_| !RemoteChart::new("", "", wanted).is_pinned())
        .unwrap_or(wanted)
        .to_owned()
}

/// Helm keeps a digest of the two files' dependencies in the lock.
pub fn staleness(chart: &Document, lock: &Document) -> Option<Fault> {
    let wanted = chart.root()?.items_at("dependencies");
    // Only the machine that runs Helm knows which URL such a name stands for.
    let names_alias = |dependency: &Node| {
        dependency
            .text_at("repository")
            .is_some_and(|name| name.starts_with('@') || name.starts_with("alias:"))
    };
    if wanted.is_empty() || wanted.iter().any(names_alias) {
        return None;
    }
    let (locked, written) = (
        lock.root()?.items_at("dependencies"),
        lock.root()?.get("digest")?,
    );
    let lists = [wanted, locked].map(|list| list.iter().map(as_in_helm).collect_vec());
    // Go's JSON escapes these three.
    let text = json!(lists)
        .to_string()
        .replace('<', "\\u003c")
        .replace('>', "\\u003e")
        .replace('&', "\\u0026");
    let digest = Sha256::digest(text)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .join("");
    (written.text()? != format!("sha256:{digest}")).then(|| Fault::StaleLock(lock.place(written)))
}

fn as_in_helm(dependency: &Node) -> Json {
    let field = |key: &'static str| {
        let mut value = match dependency.get(key).filter(|value| !value.is_empty()) {
            Some(value) if key == "enabled" || value.text().is_none() => value.to_json(),
            Some(value) => json!(value.text()),
            None if key == "repository" => json!(""),
            None => return None,
        };
        value.sort_all_objects();
        Some((key, value))
    };
    FIELDS.into_iter().filter_map(field).collect()
}
