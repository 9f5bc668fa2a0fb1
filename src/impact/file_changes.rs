//! How a changed file differs, for the Applications that read it.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::Impact;
use crate::compare::fields::{self, FieldChange};
use crate::fleet::Branch;
use crate::memo::Memo;
use crate::yaml::Node;
use crate::{git, secret};

/// A changed key of a values file. The names are the keys of `--format json`.
#[derive(Clone, Serialize)]
pub struct ValueChange {
    pub path: String,
    #[serde(flatten)]
    pub field: FieldChange,
}

/// Many Applications may read one file, and it is compared once.
pub(super) struct FileChanges<'i> {
    versions: [&'i Branch; 2],
    values: Memo<String, Arc<[ValueChange]>>,
    lines: Memo<String, Arc<str>>,
}

impl<'i> FileChanges<'i> {
    pub fn of(impact: &'i Impact<'_>) -> Self {
        Self {
            versions: [impact.before.branch, impact.after.branch],
            values: Memo::default(),
            lines: Memo::default(),
        }
    }

    /// There are none if either version of `file` does not parse.
    pub fn values(&self, file: &str) -> Arc<[ValueChange]> {
        self.values.get(file.to_owned(), || {
            let root = |branch: &Branch| {
                let empty = Node::from_json(&serde_json::json!({}));
                if !branch.checkout.files.has_file(file) {
                    return Some(empty);
                }
                let document = branch.checkout.index.document(file)?;
                Some(
                    document
                        .root()
                        .filter(|root| root.is_map())
                        .cloned()
                        .unwrap_or(empty),
                )
            };
            let [Some(old), Some(new)] = self.versions.map(root) else {
                return Arc::default();
            };
            let is_secret = self.versions.iter().any(|branch| {
                let checkout = &branch.checkout;
                checkout
                    .secret_files
                    .reason(file, checkout.index.text(file).as_bytes())
                    .is_some()
            });
            let shown = |value: Option<String>| {
                value.map(|text| {
                    if is_secret {
                        secret::HIDDEN.to_owned()
                    } else {
                        text
                    }
                })
            };
            let change = |FieldChange { key, old, new }| ValueChange {
                path: file.to_owned(),
                field: FieldChange {
                    key,
                    old: shown(old),
                    new: shown(new),
                },
            };
            fields::between(&old, &new)
                .into_iter()
                .map(change)
                .collect()
        })
    }

    /// The lines that `file` loses and gains. They are only compared, and never shown.
    pub fn lines(&self, file: &str) -> Arc<str> {
        self.lines.get(file.to_owned(), || {
            let text = |branch: &Branch| {
                let (checkout, id) = (&branch.checkout, || {
                    format!("{:?}", branch.checkout.files.id(file).map(git::short))
                });
                checkout
                    .index
                    .try_text(file)
                    .map_or_else(|_| id(), |text| text.to_string())
            };
            let [old, new] = self.versions.map(text);
            let diff = TextDiff::from_lines(&old, &new);
            let changed = diff
                .iter_all_changes()
                .filter(|line| line.tag() != ChangeTag::Equal);
            changed
                .map(|line| format!("{}{}", line.tag(), line.value()))
                .join("")
                .into()
        })
    }
}
