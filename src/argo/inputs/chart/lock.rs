//! Whether a Chart.lock still belongs to its Chart.yaml, by Helm's own digest of the two.

use itertools::Itertools;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::argo::Fault;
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
