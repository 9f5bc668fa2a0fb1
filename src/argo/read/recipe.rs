//! How the manifests of a source are made.

use itertools::Itertools;

use crate::argo::{helm, kustomize};
use crate::git::{self, Oid};
use crate::index::Index;

/// How the manifests of a source are made.
pub(in crate::argo) enum Recipe {
    Helm(helm::Job),
    Kustomize(Box<kustomize::Job>),
    /// They are written in these files.
    Files(Index, Vec<String>),
}

impl Recipe {
    /// The same for two that give the same manifests.
    pub fn id(&self) -> Oid {
        match self {
            Self::Helm(job) => job.id(),
            Self::Kustomize(job) => job.id(),
            Self::Files(index, paths) => {
                let ids = paths.iter().map(|path| index.files.id(path)).collect_vec();
                git::id_of(format!("{ids:?}").as_bytes())
            }
        }
    }
}
