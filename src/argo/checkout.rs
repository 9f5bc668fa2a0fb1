//! The tree that sources are read from.

use std::sync::Arc;

use super::Configuration;
use super::inputs::{Chart, Inspector, Kustomization, Kustomizations};
use crate::argo::{Manifest, Origin};
use crate::error::Result;
use crate::files::{self, Files, Found};
use crate::index::Index;
use crate::memo::{Lazy, Memo};
use crate::secret::SecretFiles;

/// One branch's files as the repo server has them. What many Applications share is read once.
pub struct Checkout {
    /// The same as `index.files`.
    pub files: Files,
    pub index: Index,
    pub secret_files: SecretFiles,
    pub inspector: Inspector,
    charts: Memo<String, Result<Arc<Chart>>>,
    kustomizations: Kustomizations,
    configuration: Lazy<Configuration>,
}

impl Checkout {
    pub fn new(index: &Index) -> Result<Self> {
        let whole = files::with_submodules(&index.files)?;
        let whole = whole.map_or_else(|| index.clone(), |files| index.of_related(files));
        Ok(Self {
            files: whole.files.clone(),
            inspector: Inspector::new(&whole),
            index: whole,
            secret_files: SecretFiles::of(index),
            charts: Memo::default(),
            kustomizations: Kustomizations::default(),
            configuration: Lazy::default(),
        })
    }

    /// Finding it reads every file, so ask only where the outcome depends on it.
    pub fn configuration(&self) -> &Configuration {
        self.configuration.get(|| Configuration::find(&self.index))
    }

    /// Whether an Application could deploy `folder`. Every branch has a root, so that counts only
    /// with a chart or a kustomization.
    pub(super) fn has_source_at(&self, folder: &str) -> bool {
        match folder {
            "" => self.files.has_file("Chart.yaml") || self.files.kustomization_in("").is_some(),
            _ => self.files.find(folder) == Found::Folder,
        }
    }

    /// Whether the chart in `folder` has a template of an Application or an ApplicationSet.
    pub fn chart_may_deploy(&self, folder: &str) -> bool {
        self.chart(folder).is_ok_and(|chart| chart.may_deploy)
    }

    pub(super) fn chart(&self, folder: &str) -> Result<Arc<Chart>> {
        self.charts.get(folder.to_owned(), || {
            Chart::read(&self.inspector, folder).map(Arc::new)
        })
    }

    /// The kustomization in `folder`.
    pub fn kustomization(&self, folder: &str) -> Arc<Kustomization> {
        self.kustomizations.get(&self.inspector, folder, &[])
    }

    /// The resources that are written in a file.
    pub fn manifests(&self, path: &str) -> Vec<Manifest> {
        self.index
            .document(path)
            .map(|document| Manifest::all_in(document, &Origin::Written))
            .unwrap_or_default()
    }
}
