//! What a command that commits has done. The names are the keys of `--format json`.

use serde::Serialize;

use crate::error::Error;
use crate::files::FileChange;
use crate::layout::ClusterId;
use crate::steps::Step;

#[derive(Default)]
pub struct Outcome {
    pub changes: Vec<BranchChange>,
    /// What stopped the run. A branch may have been made before a push failed.
    pub failure: Option<Error>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BranchChange {
    pub status: Status,
    pub branch: Option<String>,
    /// The env branch that it is for.
    pub base: String,
    pub base_commit: Option<String>,
    pub commit: Option<String>,
    pub files: Vec<FileChange>,
    pub clusters: Vec<ClusterId>,
    pub pushed: bool,
    pub pull_request: Option<String>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Created,
    Unchanged,
    Exists,
    Planned,
}

impl BranchChange {
    pub(super) fn new(status: Status, base: &str) -> Self {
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
