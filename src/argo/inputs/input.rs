//! What a source's manifests depend on.

use std::sync::Arc;

use super::Chart;
use crate::path;

/// Something that a source's manifests depend on.
#[derive(Clone)]
pub enum Input {
    /// It may be missing.
    File(String),
    Chart(Arc<Chart>),
    /// A folder that is searched. What is found there is an input of its own.
    Listing(String),
}

impl Input {
    /// The files that are read.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let (file, chart) = match self {
            Self::File(path) => (Some(path.as_str()), None),
            Self::Chart(chart) => (None, Some(chart)),
            Self::Listing(_) => (None, None),
        };
        file.into_iter()
            .chain(chart.into_iter().flat_map(|chart| chart.sources()))
    }

    /// Whether adding, changing or deleting `path` may change the manifests.
    pub fn depends_on(&self, path: &str) -> bool {
        match self {
            Self::File(file) => path::is_under(path, file),
            Self::Chart(chart) => chart.depends_on(path),
            Self::Listing(folder) => folder.is_empty() || path::is_under(path, folder),
        }
    }
}
