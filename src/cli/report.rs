//! The one JSON object that `--format json` prints. Keys may be added; none is ever renamed or
//! removed.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::output::write_stdout;
use crate::error::Error;
use crate::finding::Finding;
use crate::ops::BranchChange;
use crate::{secret, text};

const VERSION: u32 = 1;

#[derive(Default)]
pub struct Report {
    pub changes: Vec<BranchChange>,
    pub findings: Vec<Finding>,
    /// What concerns the run and no line, such as a branch that could not be read.
    pub warnings: Vec<String>,
    /// For `add`, the line that repeats it.
    pub command: Option<String>,
    /// For `render`, whose user has asked to see them whole.
    pub manifests: Option<Vec<Value>>,
    /// What one command adds, such as `clusters`.
    pub extra: Map<String, Value>,
}

impl Report {
    pub fn add(&mut self, key: &str, value: impl Serialize) {
        self.extra.insert(key.to_owned(), json!(value));
    }

    pub fn print(&self, error: Option<&Error>) {
        let findings: Vec<_> = self
            .findings
            .iter()
            .chain(error.iter().flat_map(|error| &error.findings))
            .map(secret::hide_in_finding)
            .collect();
        let mut object = json!({
            "version": VERSION,
            "changes": self.changes,
            "findings": findings,
            "warnings": self.warnings,
        });
        if let Some(command) = &self.command {
            object["command"] = json!(command);
        }
        for (key, value) in &self.extra {
            object[key] = value.clone();
        }
        if let Some(error) = error {
            object["error"] =
                json!({"code": error.code, "message": error.whole_message(), "hints": error.hints});
        }
        hide_secrets(&mut object);
        if let Some(manifests) = &self.manifests {
            object["children"] = json!(manifests);
        }
        // JSON escapes only the ASCII control characters; a terminal acts on a few more.
        let escape = |c: char| {
            if c != '\n' && text::is_control(c) {
                format!("\\u{:04x}", c as u32)
            } else {
                c.to_string()
            }
        };
        let printed = format!("{object:#}\n");
        let needs_escapes = printed.contains(|c: char| c != '\n' && text::is_control(c));
        write_stdout(&if needs_escapes {
            printed.chars().map(escape).collect()
        } else {
            printed
        });
    }
}

fn hide_secrets(value: &mut Value) {
    match value {
        Value::String(text) => *text = secret::hide_in_message(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(hide_secrets),
        Value::Object(pairs) => pairs.values_mut().for_each(hide_secrets),
        _ => {}
    }
}
