//! The values of a YAML file, each with a key to set it by and an address to line it up by.

use std::ops::Range;

use itertools::Itertools;

use crate::secret::{self, Secrecy, Secret, Verdict, Verdicts};
use crate::yaml::scalar::Type;
use crate::yaml::{Document, Node};

/// A scalar, or an empty list or map.
#[derive(Clone)]
pub struct Leaf {
    pub position: Position,
    pub node: Node,
    /// Where the YAML that holds it is in the file, if that is itself a string of the file.
    pub embedded_in: Option<Range<usize>>,
    verdict: Verdict,
}

#[derive(Clone, Default)]
pub struct Position {
    /// Dotted. A list item goes by its `name`, or else by its index.
    pub key: String,
    /// The same with indexes only.
    pub numbered: String,
    /// What stays the same on another cluster, where lists and documents have another order. The
    /// scalars of one list share theirs.
    pub address: String,
    /// What says what the value is; see `Node::label_of`.
    pub label: String,
    /// Whether it is an item of a list.
    pub is_listed: bool,
}

impl Leaf {
    pub fn key(&self) -> &str {
        &self.position.key
    }

    pub fn label(&self) -> &str {
        &self.position.label
    }

    pub fn value(&self) -> &str {
        self.node
            .text()
            .unwrap_or(if self.node.is_list() { "[]" } else { "{}" })
    }

    pub fn is_string(&self) -> bool {
        self.node.scalar_type() == Some(Type::String)
    }

    /// Where it is written in the file.
    pub fn span(&self) -> Range<usize> {
        let (offset, span) = (
            self.embedded_in.as_ref().map_or(0, |region| region.start),
            self.node.span(),
        );
        offset + span.start..offset + span.end
    }

    pub fn is_secret(&self) -> bool {
        self.verdict.secrecy >= Secrecy::Withheld
    }

    /// Whether it is a secret, or has one inside.
    pub fn holds_secret(&self) -> bool {
        secret::scalar_has_secret(self.verdict, self.value())
    }

    /// Their spans are in its value.
    pub fn secrets_inside(&self) -> Vec<Secret> {
        secret::secrets_in_scalar(self.verdict, self.value())
    }

    /// The value without its secrets.
    pub fn shown(&self) -> String {
        secret::shown_scalar(self.verdict, self.value()).into_owned()
    }

    /// Like `shown`, with quotes around a string that would otherwise read as a boolean or a number.
    pub fn shown_with_type(&self) -> String {
        let shown = self.shown();
        let is_ambiguous = self.is_string()
            && !shown.is_empty()
            && crate::yaml::scalar::resolve(&shown) != Type::String;
        if is_ambiguous {
            format!("\"{shown}\"")
        } else {
            shown
        }
    }

    /// The leaves of `yaml`, which is its value, if that holds a map or a list.
    fn inside(&self, yaml: &str) -> Option<Vec<Self>> {
        if !self.value().contains('\n') || self.is_secret() {
            return None;
        }
        let document = Document::parse("", yaml).ok()?;
        let root = document
            .roots
            .iter()
            .exactly_one()
            .ok()
            .filter(|root| root.scalar_type().is_none())?;
        let mut found = Vec::new();
        collect(
            root,
            self.position.clone(),
            &self.verdict.inside(root),
            &mut found,
        );
        Some(found)
    }
}

/// Where a file has several documents, a key starts with the index of its own. `address` is that of
/// the document itself, if it is a part of a file.
pub fn of(document: &Document, address: &str) -> Vec<Leaf> {
    let roots = document
        .roots
        .iter()
        .filter(|root| !root.is_null())
        .collect_vec();
    let kinds = roots.iter().map(|root| root.text_at("kind")).counts();
    let (verdicts, mut found) = (Verdicts::of(&document.roots), Vec::new());
    for (index, root) in roots.iter().enumerate() {
        let key = if roots.len() > 1 {
            index.to_string()
        } else {
            String::new()
        };
        let address = match (root.text_at("kind"), root.text_at("metadata.name")) {
            (Some(kind), Some(name)) if kinds[&Some(kind)] > 1 => format!("{kind}/{name}"),
            (Some(kind), Some(_)) => kind.to_owned(),
            _ => format!("{key}{address}"),
        };
        collect(
            root,
            Position {
                numbered: key.clone(),
                key,
                address,
                ..Position::default()
            },
            &verdicts,
            &mut found,
        );
    }
    found
}

/// Like `of`, with each block of YAML in a string, such as a Kustomize patch, opened. `None` if
/// `text` is not YAML.
pub fn opened(text: &str, address: &str) -> Option<Vec<Leaf>> {
    let document = Document::parse("", text)
        .ok()
        .filter(|file| file.roots.iter().all(|root| root.text().is_none()))?;
    let block = |leaf: &Leaf| {
        let span = Some(leaf.span()).filter(|_| leaf.value().contains('\n'))?;
        let start = span.end - text[span.clone()].trim_start().len();
        let region = text[..start].trim_end_matches(' ').len()..span.end;
        if !text[..region.start].ends_with('\n') {
            return None;
        }
        let inside = leaf.inside(&text[region.clone()])?.into_iter();
        Some(
            inside
                .map(|inner| Leaf {
                    embedded_in: Some(region.clone()),
                    ..inner
                })
                .collect_vec(),
        )
    };
    Some(
        of(&document, address)
            .into_iter()
            .flat_map(|leaf| block(&leaf).unwrap_or_else(|| vec![leaf]))
            .collect(),
    )
}

/// The opened leaves of a manifest that may be written nowhere, so that their spans mean nothing.
pub fn of_manifest(root: &Node) -> Vec<Leaf> {
    let mut found = Vec::new();
    collect(root, Position::default(), &Verdicts::of([root]), &mut found);
    found
        .into_iter()
        .flat_map(|leaf| leaf.inside(leaf.value()).unwrap_or_else(|| vec![leaf]))
        .collect()
}

fn collect(node: &Node, here: Position, verdicts: &Verdicts, found: &mut Vec<Leaf>) {
    let dotted = |above: &str, step: &str| {
        if above.is_empty() {
            step.to_owned()
        } else {
            format!("{above}.{step}")
        }
    };
    for (name, _, value) in node.pairs() {
        let label = match node.patched_path(name) {
            Some(path) => crate::path::file_name(path),
            // In an ExternalSecret, it only names the field to fill.
            None if name == "secretKey" && node.get("remoteRef").is_some() => "field",
            None => node.label_of(name),
        };
        let position = Position {
            key: dotted(&here.key, name),
            numbered: dotted(&here.numbered, name),
            address: dotted(&here.address, name),
            label: label.to_owned(),
            is_listed: false,
        };
        collect(value, position, verdicts, found);
    }
    let items = node.items();
    let goes_by_name = items.iter().all(|item| item.text_at("name").is_some())
        && items.iter().map(|item| item.text_at("name")).all_unique();
    for (index, item) in items.iter().enumerate() {
        let index = index.to_string();
        let name = if goes_by_name {
            item.text_at("name")
        } else {
            None
        };
        let mark = if item.is_map() {
            mark_of(item).unwrap_or_else(|| index.clone())
        } else {
            String::new()
        };
        let position = Position {
            key: dotted(&here.key, name.unwrap_or(&index)),
            numbered: dotted(&here.numbered, &index),
            address: format!("{}[{mark}]", here.address),
            is_listed: true,
            label: here.label.clone(),
        };
        collect(item, position, verdicts, found);
    }
    let is_empty = node.scalar_type().is_none() && node.is_empty() && !here.key.is_empty();
    if node.text().is_some() || is_empty {
        found.push(Leaf {
            position: here,
            node: node.clone(),
            embedded_in: None,
            verdict: verdicts.on(node),
        });
    }
}

/// What tells an item from the others of its list: its name, or what it patches.
fn mark_of(item: &Node) -> Option<String> {
    let own = item
        .text_at("name")
        .or_else(|| item.text_at("path"))
        .map(str::to_owned);
    own.or_else(|| {
        Some(format!(
            "{}/{}",
            item.text_at("target.kind")?,
            item.text_at("target.name").unwrap_or_default()
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_in_a_string_is_opened_where_it_is_written() {
        let text = "patches:\n- target: {kind: Route}\n  patch: |\n    \
            - op: add\n      path: /spec/host\n      value: a.example\n";
        let host = opened(text, "").unwrap().pop().unwrap();
        assert_eq!(
            (host.key(), host.label(), &text[host.span()]),
            ("patches.0.patch.0.value", "host", "a.example")
        );
        assert_eq!(
            host.position.address,
            "patches[Route/].patch[/spec/host].value"
        );
    }

    #[test]
    fn the_field_that_an_external_secret_fills_is_no_secret() {
        let is_secret = |text| opened(text, "").unwrap()[0].is_secret();
        assert!(is_secret("{secretKey: config}"));
        assert!(!is_secret("{secretKey: config, remoteRef: {key: a}}"));
    }

    #[test]
    fn the_data_of_a_secret_is_hidden_wherever_it_stands() {
        for text in [
            "kind: Secret\ndata: {a: hush}",
            "extra: [{kind: Secret, stringData: {a: hush}}]",
            "extra: |\n  kind: Secret\n  data:\n    a: hush\n",
            "secretGenerator: [{literals: [a=hush]}]",
            "url: https://me:hush@example.com",
        ] {
            assert!(
                opened(text, "")
                    .unwrap()
                    .iter()
                    .all(|leaf| !leaf.shown().contains("hush")),
                "{text}"
            );
        }
    }
}
