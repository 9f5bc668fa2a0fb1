//! A bare scalar that Helm or Kubernetes reads as a number or a boolean, where a string is needed.

use crate::app_list::{is_inline, is_revision_key};
use crate::argo::{Manifest, schema};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::AppOfApps;
use crate::rules::Rule;
use crate::rules::deployed::Deployed;
use crate::rules::rule::Scope;
use crate::yaml::scalar::{self, Type};
use crate::yaml::{Document, Node};

pub static RULE: Rule = Rule {
    name: "retyped-scalar",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(check), Scope::Manifest(in_manifest)],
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
        if needs_string(keys) {
            found.extend(retyped(node, || document.place(node)));
        }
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

fn in_manifest(deployed: &Deployed<'_>, manifest: &Manifest, found: &mut Vec<Finding>) {
    manifest.root.walk(&mut |keys, node| {
        if !schema::needs_string(keys) {
            return;
        }
        let as_written = || {
            let original = deployed.original()?;
            let written = original.root.at(&keys.join("."))?;
            let place = original.place(written)?;
            retyped(written, || place)
        };
        let Some(finding) = retyped(node, || deployed.place_of(node)) else {
            return;
        };
        if let Some(finding) = as_written() {
            return found.push(finding);
        }
        let Some((key, _)) = manifest
            .root
            .pair_at(&keys.join("."))
            .filter(|(_, value)| manifest.place(value).is_none())
        else {
            // Where a program has printed it, its line is only a guess.
            let is_written = manifest.place(node).is_some();
            return found.push(if is_written {
                finding
            } else {
                Finding {
                    fix: None,
                    ..finding
                }
            });
        };
        // The value may be in quotes where it is written, and lose them in the template.
        let message = format!("once rendered, {} in {}", finding.message, keys.join("."));
        let template = deployed.place_of_key(key);
        let related = (template != finding.place).then_some(template);
        found.push(
            Finding {
                message,
                fix: None,
                ..finding
            }
            .related(related)
            .hint("pipe it through `quote` in the template"),
        );
    });
}

fn retyped(node: &Node, place: impl FnOnce() -> Place) -> Option<Finding> {
    let becomes = match node.scalar_type()? {
        Type::Boolean(value) => format!("the boolean {value}"),
        Type::Number(value) => format!("the number {value}"),
        Type::Null | Type::String => return None,
    };
    let written = node.text().unwrap_or_default();
    let finding = RULE.at(
        place(),
        format!("`{written}` is read as {becomes}, where a string is needed"),
    );
    let quoted = format!("\"{}\"", scalar::escape(written));
    Some(
        finding
            .fix(written, &quoted)
            .expected(quoted)
            .hint("put it in quotes"),
    )
}
