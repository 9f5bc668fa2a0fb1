//! YAML that cannot be read, or that is read with a part silently lost.

use super::Rule;
use crate::finding::{Finding, Place};
use crate::fleet::AppOfApps;
use crate::yaml;

pub const INVALID: Rule = Rule::error("invalid-yaml");
pub const LIMITS: Rule = Rule::error("yaml-limits");
pub const NO_BREAK_SPACE: Rule = Rule::warning("no-break-space");
pub const DUPLICATE_KEY: Rule = Rule::error("duplicate-key");
pub const SEVERAL_DOCUMENTS: Rule = Rule::error("several-documents");

pub fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    for fault in cluster.unreadable.iter().cloned() {
        found.push(match fault.past_limit {
            true => fault
                .into_finding(LIMITS.name)
                .hint("split the file, or move its bulk into the apps' own values"),
            false => {
                fault.into_finding(INVALID.name).hint("nothing else in this file is checked until it parses")
            }
        });
    }
    let values = cluster.values.as_ref().map(|values| &values.document);
    for document in cluster.parent.iter().map(|parent| &parent.document).chain(values) {
        found.extend(yaml::no_break_space(&document.text).map(|span| {
            NO_BREAK_SPACE
                .at(Place::within(&document.path, &document.text, span), yaml::NO_BREAK_SPACE)
                .hint("it often comes with text from a web page; type a plain space in its place")
        }));
        for (first, second) in &document.repeated_keys {
            let message = format!(
                "`{}` is given twice, and the first is dropped whole",
                second.text().unwrap_or_default()
            );
            found.push(
                DUPLICATE_KEY
                    .at(document.place(second), message)
                    .related([document.place(first)])
                    .hint("join the two"),
            );
        }
    }
    if let Some(document) =
        cluster.parent.as_ref().map(|parent| &parent.document).filter(|_| cluster.layout().has_incubators())
        && let Some(second) =
            document.roots.iter().filter(|root| root.text_at("kind") == Some("Application")).nth(1)
    {
        let finding = SEVERAL_DOCUMENTS
            .at(document.place(second), "this is a second Application, which no rule has checked");
        found.push(finding.expected("one Application").hint("give each incubator a file of its own"));
    }
    if let Some(document) = values
        && let Some(later) = document.roots.iter().skip(1).find(|root| !root.is_null())
    {
        let message = "this is a further YAML document: Helm 3 ignores it, and Helm 4 merges it";
        found.push(
            SEVERAL_DOCUMENTS
                .at(document.place(later), message)
                .expected("one document")
                .hint("remove the `---` above it"),
        );
    }
}
