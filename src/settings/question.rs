//! A value that a template needs from the user: a team's variable, or an app's question.

use indexmap::IndexMap;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::yaml::{Document, typed};
use crate::{names, secret, text};

pub type Questions = IndexMap<String, Question>;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub prompt: String,
    /// Without one, an answer is required.
    pub default: Option<String>,
    /// A regular expression for the whole answer.
    pub pattern: Option<String>,
    /// No two clusters may have the same answer.
    #[serde(default)]
    pub unique: bool,
}

impl Question {
    fn regex(&self) -> Option<Result<Regex, regex::Error>> {
        self.pattern
            .as_ref()
            .map(|pattern| Regex::new(&format!("^(?:{pattern})$")))
    }

    /// `name` is the question's name in `--set`.
    pub fn accept(&self, name: &str, answer: &str) -> Result<()> {
        names::one_line(name, answer)?;
        if self.default.as_deref() == Some(answer)
            || !matches!(self.regex(), Some(Ok(regex)) if !regex.is_match(answer))
        {
            return Ok(());
        }
        let shown = if secret::is_secret(name, answer) {
            secret::HIDDEN
        } else {
            answer
        };
        Err(
            Error::usage("invalid-value", format!("`{shown}` is not a valid {name}")).hint(
                format!(
                    "{}: it must match {}",
                    self.prompt,
                    self.pattern.as_deref().unwrap_or_default()
                ),
            ),
        )
    }
}

/// Checks the declarations under `key`. Their patterns are compiled only when an answer needs them.
pub(super) fn check(
    document: &Document,
    key: &str,
    questions: &Questions,
    reserved: &[&str],
) -> Result<()> {
    for (name, question) in questions {
        let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_identifier || reserved.contains(&name.as_str()) {
            let hint = format!(
                "use letters, digits and `_`, and none of the built-in names: {}",
                text::list(reserved)
            );
            return Err(typed::fault_at(
                document,
                &[key, name],
                format!("`{name}` cannot be a variable's name"),
                hint,
            ));
        }
        if let Some(Err(cause)) = question.pattern.as_deref().map(regex_syntax::parse) {
            let cause = cause.to_string();
            let message = format!(
                "the pattern of `{name}` is not valid: {}",
                cause.rsplit("error: ").next().unwrap_or_default()
            );
            return Err(typed::fault_at(
                document,
                &[key, name, "pattern"],
                message,
                "write a regular expression",
            ));
        }
    }
    Ok(())
}
