//! The facts that a team has named in its settings.

use indexmap::IndexMap;
use serde::Deserialize;

use crate::error::Result;
use crate::layout::Pattern;
use crate::yaml::{Document, typed};

pub type NamedFacts = IndexMap<String, FactPlace>;

/// Where each cluster has the value of a fact.
#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct FactPlace {
    /// A pattern with {cluster}, and perhaps {env} and {kind}.
    file: String,
    /// Dotted, as for --value.
    pub key: String,
}

impl FactPlace {
    pub fn file(&self) -> Result<Pattern, String> {
        Pattern::parse(
            &self.file,
            &["env", "cluster", "kind", "folder"],
            &["cluster"],
        )
    }
}

pub(super) fn check(document: &Document, facts: &NamedFacts) -> Result<()> {
    for (name, place) in facts {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || !name.chars().all(is_plain) {
            let message = format!("`{name}` cannot be a fact's name");
            return Err(typed::fault_at(
                document,
                &["facts", name],
                message,
                "use letters, digits, `-`, `_` and `.`",
            ));
        }
        place.file().map_err(|cause| {
            typed::fault_at(
                document,
                &["facts", name, "file"],
                cause,
                "write a path such as clusters/{cluster}/values.yaml",
            )
        })?;
    }
    Ok(())
}
