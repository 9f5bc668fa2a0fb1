//! What `check` is asked.

use crate::argo::Build;
use crate::ops::Target;

pub struct CheckRequest {
    pub target: Target,
    /// Report only what has come since this revision.
    pub since: Option<String>,
    pub build: Build,
}
