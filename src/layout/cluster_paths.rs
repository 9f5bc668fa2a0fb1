//! The files that make a cluster one.

use super::ClusterId;

#[derive(Clone, Debug)]
pub struct ClusterPaths {
    pub id: ClusterId,
    pub parent: Option<String>,
    /// The file with its app list, which may be missing. It is `None` in a layout without app lists.
    pub values: Option<String>,
    /// Its parent or values file, the path that `paths.clusters` matched, or the file that lists it.
    pub(super) found_at: String,
}

impl ClusterPaths {
    pub(super) fn with_values(id: ClusterId, parent: Option<String>, values: String) -> Self {
        Self {
            id,
            found_at: parent.clone().unwrap_or_else(|| values.clone()),
            parent,
            values: Some(values),
        }
    }

    /// Its parent and its values file.
    pub fn main_files(&self) -> impl Iterator<Item = &String> + Clone {
        self.parent.iter().chain(&self.values)
    }

    /// The path to name for the cluster as a whole.
    pub fn main_file(&self) -> &str {
        &self.found_at
    }

    /// The path to name for its apps.
    pub fn values_file(&self) -> &str {
        self.values.as_deref().unwrap_or(&self.found_at)
    }

    pub fn is_values_file(&self, path: &str) -> bool {
        self.values.as_deref() == Some(path)
    }
}
