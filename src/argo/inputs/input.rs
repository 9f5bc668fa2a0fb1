//! What a source's manifests depend on.

use std::sync::Arc;

use super::Chart;
use crate::path;

/// Something that a source's manifests depend on.
#[derive(Clone)]
pub enum Input {
    /// It may be missing.
    File(String),
    /// A file that Helm takes values from. It may be missing.
    Values(String),
    Chart(Arc<Chart>),
    /// A folder that is searched. What is found there is an input of its own.
    Listing(String),
    /// A folder of which a plugin or Jsonnet may read anything.
    Folder(String),
}

impl Input {
    /// The files that are read.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let (file, chart) = match self {
            Self::File(path) | Self::Values(path) => (Some(path.as_str()), None),
            Self::Chart(chart) => (None, Some(chart)),
            Self::Listing(_) | Self::Folder(_) => (None, None),
        };
        file.into_iter()
            .chain(chart.into_iter().flat_map(|chart| chart.sources()))
    }

    /// Whether Helm takes values from `path` because of it.
    pub fn has_values_in(&self, path: &str) -> bool {
        match self {
            Self::Values(file) => file == path,
            Self::Chart(chart) => path::join(&chart.folder, "values.yaml") == path,
            Self::File(_) | Self::Listing(_) | Self::Folder(_) => false,
        }
    }

    /// Whether adding, changing or deleting `path` may change the manifests.
    pub fn depends_on(&self, path: &str) -> bool {
        match self {
            Self::File(file) | Self::Values(file) => path::is_under(path, file),
            Self::Chart(chart) => chart.depends_on(path),
            Self::Listing(folder) | Self::Folder(folder) => {
                folder.is_empty() || path::is_under(path, folder)
            }
        }
    }
}
