//! A child Application: as Helm rendered it, or as far as its entry tells.

use std::ops::Deref;

use super::Cluster;
use crate::argo::Application;
use crate::layout::Values;

#[derive(Clone, Debug, Default)]
pub struct Child {
    /// The entry that it comes from; empty if none could be matched.
    pub app: String,
    pub application: Application,
    pub repos: Vec<String>,
    pub release: Option<String>,
}

impl Deref for Child {
    type Target = Application;

    fn deref(&self) -> &Application {
        &self.application
    }
}

impl Child {
    pub(super) fn rendered(
        application: &Application,
        cluster: Cluster<'_>,
        values: &Values,
    ) -> Self {
        let name = application.name.as_deref().unwrap_or_default();
        Self {
            app: app_in_name(name, cluster, values)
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
        self.name.as_deref().unwrap_or(&self.app)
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

/// The app of `values` that an Application called `name` is for.
pub(super) fn app_in_name<'v>(
    name: &str,
    cluster: Cluster<'_>,
    values: &'v Values,
) -> Option<&'v str> {
    // The cluster's name is taken out first: it may itself contain an app's name.
    let rest = name
        .rsplit_once(&cluster.id().name)
        .map_or(name.to_owned(), |(before, after)| {
            format!("{before} {after}")
        });
    let within = |text: &str| {
        values
            .apps
            .iter()
            .filter(|app| text.contains(*app))
            .max_by_key(|app| app.len())
    };
    within(&rest).or_else(|| within(name)).map(String::as_str)
}
