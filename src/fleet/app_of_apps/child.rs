//! A child Application: as Helm rendered it, or as far as its entry tells.

use crate::app_list::Values;
use crate::argo::Application;
use crate::fleet::Cluster;
use crate::footprint::app_in_name;

#[derive(Clone, Debug, Default)]
pub struct Child {
    /// The entry that it comes from; empty if none could be matched.
    pub app: String,
    pub application: Application,
    pub repos: Vec<String>,
    pub release: Option<String>,
}

impl Child {
    pub(super) fn rendered(
        application: &Application,
        cluster: Cluster<'_>,
        values: &Values,
    ) -> Self {
        let name = application.name.as_deref().unwrap_or_default();
        Self {
            app: app_in_name(name, cluster.id(), values)
                .unwrap_or_default()
                .to_owned(),
            application: application.clone(),
            repos: application.repos().map(str::to_owned).collect(),
            release: application
                .release(&cluster.branch.files)
                .map(str::to_owned),
        }
    }

    /// Its name if that is known, else its app's.
    pub fn label(&self) -> &str {
        self.application.name.as_deref().unwrap_or(&self.app)
    }

    /// Without what takes much memory.
    pub fn summary(&self) -> Self {
        let application = Application {
            manifest: None,
            sources: Vec::new(),
            ..self.application.clone()
        };
        Self {
            app: self.app.clone(),
            application,
            ..Self::default()
        }
    }
}
