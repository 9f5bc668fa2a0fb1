//! How a team's chart names a child, as far as a rendered cluster shows it.

use itertools::Itertools;

use crate::argo::Deployment;
use crate::fleet::AppOfApps;

/// Stands for the cluster's name. No Application's can hold it.
const CLUSTER: &str = "{}";

/// What a chart puts around an app's name to name its child.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Naming {
    before: String,
    after: String,
}

impl Naming {
    /// What stands before and after an app's name on the cluster called `name`.
    pub fn around_app_of(&self, name: &str) -> (String, String) {
        (
            self.before.replace(CLUSTER, name),
            self.after.replace(CLUSTER, name),
        )
    }

    pub fn all_of(cluster: &AppOfApps<'_>) -> Vec<Self> {
        let own_name = &cluster.id().name;
        let naming = |deployment: &Deployment| {
            let app = cluster.app_of(deployment)?;
            let ways = deployment.label.match_indices(app).map(|(start, _)| Self {
                before: deployment.label[..start].replace(own_name, CLUSTER),
                after: deployment.label[start + app.len()..].replace(own_name, CLUSTER),
            });
            // The app's name may be a part of the cluster's too.
            ways.min_by_key(|way| way.before.len() + way.after.len())
        };
        let made = cluster
            .graph
            .deployments
            .iter()
            .filter(|made| made.depth > 0 && made.manifest().is_some());
        made.filter_map(naming).unique().collect()
    }
}
