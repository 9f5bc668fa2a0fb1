//! How much of a graph is walked, and how much of that is built.

use std::collections::HashSet;

use super::seeds::Seeds;
use crate::argo::Build;
use crate::git::Oid;
use crate::layout::ClusterId;

#[derive(Clone, Default)]
pub struct Effort {
    pub build: Build,
    /// The fingerprints of workloads that need not be built.
    pub unchanged: HashSet<Oid>,
    pub keeps_workloads: bool,
}

impl From<Build> for Effort {
    fn from(build: Build) -> Self {
        Self {
            build,
            ..Self::default()
        }
    }
}

/// What a walk of the shared graph is about. Other clusters' Applications are read and not built.
#[derive(Default)]
pub struct Focus {
    pub clusters: HashSet<ClusterId>,
    /// The files that a change adds, edits or deletes. Whatever reads one is built too.
    pub changed: crate::argo::ChangedFiles,
    /// With `None`, the walk starts from every file.
    pub(super) seeds: Option<Seeds>,
}
