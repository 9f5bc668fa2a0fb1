//! How the manifests of a source are made.

use itertools::Itertools;

use crate::argo::{helm, kustomize};
use crate::files::Files;
use crate::git::{self, Oid};

/// How the manifests of a source are made.
pub enum Recipe {
    Helm(helm::Job),
    Kustomize(kustomize::Job),
    /// They are written in these files.
    Files(Vec<String>),
}

impl Recipe {
    /// The same for two that give the same manifests.
    pub fn id(&self, files: &Files) -> Oid {
        match self {
            Self::Helm(job) => job.id(files),
            Self::Kustomize(job) => job.id(files),
            Self::Files(paths) => {
                let ids = paths.iter().map(|path| files.id(path)).collect_vec();
                git::id_of(format!("{ids:?}").as_bytes())
            }
        }
    }
}
