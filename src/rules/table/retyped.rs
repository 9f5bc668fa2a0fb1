//! A bare scalar that Helm or Kubernetes reads as a number or a boolean, where a string is needed.

use crate::finding::{Finding, Severity};
use crate::fleet::AppOfApps;
use crate::layout::{is_inline, is_revision_key};
use crate::rules::Rule;
use crate::rules::rule::Scope;
use crate::yaml::scalar::{self, Type};
use crate::yaml::{Document, Node};

pub static RULE: Rule = Rule {
    name: "retyped-scalar",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(check)],
    explanation: "A name, namespace, revision, path or label is written bare and read as \
        something else: `1.10` as 1.1, `no` as false, `0123` as 83. Put it in quotes.",
};

const STRING_KEYS: [&str; 14] = [
    "name",
    "namespace",
    "project",
    "path",
    "chart",
    "version",
    "chartVersion",
    "releaseName",
    "cluster",
    "clusterName",
    "destination",
    "env",
    "argocdNamespace",
    "valueFiles",
];

fn needs_string(keys: &[&str]) -> bool {
    match keys {
        [.., "labels" | "annotations", _] => true,
        [.., last] => STRING_KEYS.contains(last) || last.ends_with("Dir") || is_revision_key(last),
        [] => false,
    }
}

fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let mut inspect = |document: &Document, keys: &[&str], node: &Node| {
        let becomes = match node.scalar_type() {
            Some(Type::Boolean(value)) if needs_string(keys) => format!("the boolean {value}"),
            Some(Type::Number(value)) if needs_string(keys) => format!("the number {value}"),
            _ => return,
        };
        let written = node.text().unwrap_or_default();
        let message = format!("`{written}` is read as {becomes}, where a string is needed");
        found.push(
            RULE.at(document.place(node), message)
                .expected(format!("\"{}\"", scalar::escape(written)))
                .hint("put it in quotes"),
        );
    };
    // Inline values follow their app's schema, which may well want numbers.
    if let Some(parent) = &cluster.parent
        && let Some(root) = parent.root()
    {
        root.walk(&mut |keys, node| {
            if !is_inline(keys) {
                inspect(&parent.document, keys, node);
            }
        });
    }
    let Some(values) = &cluster.values else {
        return;
    };
    values.walk_settings(|keys, node| {
        let is_for_argocd =
            values.app_list().is_argocd_section(keys[0]) || keys.last() == Some(&"targetRevision");
        if is_for_argocd && !is_inline(keys) {
            inspect(&values.document, keys, node);
        }
    });
    for entry in &values.entries {
        if values.app_list().names_entries_by_key() {
            inspect(&values.document, &["name"], &entry.label);
        }
        entry.node.walk(&mut |keys, node| {
            if matches!(
                keys,
                [_] | ["labels" | "annotations", _] | [_, "targetRevision"]
            ) && !is_inline(keys)
            {
                inspect(&values.document, keys, node);
            }
        });
    }
}
