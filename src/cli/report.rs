//! The one JSON object that `--format json` prints. Keys may be added; none is ever renamed or removed.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::ui;
use crate::error::Error;
use crate::finding::Finding;
use crate::layout::{ClusterId, Kind};
use crate::steps::Step;
use crate::text;

const VERSION: u32 = 1;

#[derive(Default)]
pub struct Report {
    pub changes: Vec<Change>,
    pub findings: Vec<Finding>,
    /// What concerns the run and no line, such as a branch that could not be read.
    pub warnings: Vec<String>,
    /// What one command adds, such as `clusters`.
    pub extra: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Created,
    Unchanged,
    Exists,
    Planned,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub status: Status,
    pub branch: Option<String>,
    /// The env branch that it is for.
    pub base: String,
    pub base_commit: Option<String>,
    pub commit: Option<String>,
    pub files: Vec<FileChange>,
    pub clusters: Vec<ClusterRow>,
    pub pushed: bool,
    pub pull_request: Option<String>,
    pub steps: Vec<Step>,
}

impl Change {
    pub fn new(status: Status, base: &str) -> Self {
        Self {
            status,
            branch: None,
            base: base.to_owned(),
            base_commit: None,
            commit: None,
            files: Vec::new(),
            clusters: Vec::new(),
            pushed: false,
            pull_request: None,
            steps: Vec::new(),
        }
    }
}

#[derive(Serialize)]
pub struct ClusterRow {
    pub env: String,
    pub cluster: String,
    pub kind: Kind,
}

impl From<&ClusterId> for ClusterRow {
    fn from(id: &ClusterId) -> Self {
        Self { env: id.env.name.clone(), cluster: id.name.clone(), kind: id.kind }
    }
}

#[derive(Serialize)]
pub struct FileChange {
    pub path: String,
    pub action: Action,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
}

impl FileChange {
    pub fn new(path: &str, existed: bool, exists: bool) -> Self {
        let action = match (existed, exists) {
            (_, false) => Action::Delete,
            (true, true) => Action::Update,
            (false, true) => Action::Create,
        };
        Self { path: path.to_owned(), action }
    }
}

impl Report {
    pub fn add(&mut self, key: &str, value: impl Serialize) {
        self.extra.insert(key.to_owned(), json!(value));
    }

    pub fn print(&self, error: Option<&Error>) {
        let findings: Vec<_> =
            self.findings.iter().chain(error.iter().flat_map(|error| &error.findings)).collect();
        let mut object = json!({"version": VERSION, "changes": self.changes, "findings": findings, "warnings": self.warnings});
        for (key, value) in &self.extra {
            object[key] = value.clone();
        }
        if let Some(error) = error {
            object["error"] =
                json!({"code": error.code, "message": error.whole_message(), "hints": error.hints});
        }
        redact(&mut object);
        // JSON escapes only the ASCII control characters; a terminal acts on a few more.
        let escape = |c: char| {
            if c != '\n' && text::is_control(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() }
        };
        let printed = format!("{object:#}\n");
        let needs_escapes = printed.contains(|c: char| c != '\n' && text::is_control(c));
        ui::write_stdout(&if needs_escapes { printed.chars().map(escape).collect() } else { printed });
    }
}

fn redact(value: &mut Value) {
    match value {
        Value::String(text) => *text = text::redact(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(redact),
        Value::Object(pairs) => pairs.values_mut().for_each(redact),
        _ => {}
    }
}
