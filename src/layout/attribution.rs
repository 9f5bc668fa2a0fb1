//! Which cluster an Application is for, in a layout without app lists, and what makes a cluster a
//! hub.

use itertools::Itertools;

use super::{ClusterPaths, Tree, is_ordinary_word};
use crate::argo::{self, Application, Deployment, Destination, Manifest};
use crate::names;

impl Tree {
    /// The cluster whose paths it reads, that it deploys to, or in whose files it is written; else
    /// its maker's. `graph` holds its makers.
    pub fn cluster_served_by(
        &self,
        deployment: &Deployment,
        graph: &[Deployment],
    ) -> Option<&ClusterPaths> {
        let maker_of = |made: &Deployment| graph.get(made.maker?);
        std::iter::successors(Some(deployment), |made| maker_of(made)).find_map(|made| {
            // Only a generator's names are sure to follow the cluster.
            let by_name = || {
                maker_of(made).filter(|maker| maker.is_set())?;
                let (_, name) = self.names.find(&made.label).last()?;
                self.only_cluster_called(name)
            };
            let by_destination = self.cluster_at_destination_of(&made.application);
            // One that is generated for each cluster may deploy to the hub.
            let is_named =
                |cluster: &&ClusterPaths| self.names.mentions(&made.label, &cluster.id.name);
            self.cluster_read_by(&made.application)
                .or(by_destination.filter(is_named))
                .or_else(|| by_name().filter(|named| !is_ordinary_word(&named.id.name)))
                .or(by_destination)
                .or_else(by_name)
                .or_else(|| self.cluster_written_in(made))
        })
    }

    /// The cluster in whose files it is written, or else the one that its maker is for.
    pub fn cluster_deploying(
        &self,
        deployment: &Deployment,
        graph: &[Deployment],
    ) -> Option<&ClusterPaths> {
        self.cluster_written_in(deployment)
            .or_else(|| self.cluster_served_by(graph.get(deployment.maker?)?, graph))
    }

    fn cluster_written_in(&self, deployment: &Deployment) -> Option<&ClusterPaths> {
        Some(self.owner_of(deployment.manifest()?.file()?)?.0)
    }

    fn cluster_read_by(&self, application: &Application) -> Option<&ClusterPaths> {
        application
            .named_paths()
            .find_map(|path| Some(self.owner_of(&path)?.0))
    }

    pub fn cluster_at_destination_of(&self, application: &Application) -> Option<&ClusterPaths> {
        let destination = application.destination.as_ref()?;
        match destination {
            _ if destination.is_local() => None,
            Destination::Name(name) => {
                self.only_cluster_called(names::cluster_in_context(name).unwrap_or(name))
            }
            Destination::Server(url) => self.cluster_with_server(url),
        }
    }

    pub fn only_cluster_called(&self, name: &str) -> Option<&ClusterPaths> {
        self.by_name
            .get(name)?
            .iter()
            .exactly_one()
            .ok()
            .map(|index| &self.clusters[*index])
    }

    /// Whether `file`, which is one of `cluster`'s, manages other clusters as a whole, and so
    /// cannot be had without them.
    pub fn manages_others(&self, cluster: &ClusterPaths, file: &str) -> bool {
        let is_other =
            |found: Option<&ClusterPaths>| found.is_some_and(|found| found.id != cluster.id);
        let serves_other = |manifest: Manifest| {
            let application = Application::of(manifest);
            let reads_own = self
                .cluster_read_by(&application)
                .is_some_and(|read| read.id == cluster.id);
            !reads_own && is_other(self.cluster_at_destination_of(&application))
        };
        let generates_for_other = |set: &Manifest| {
            argo::generated_by(&self.checkout, set)
                .into_iter()
                .any(|made| {
                    is_other(self.cluster_read_by(&Application::of(made.clone())))
                        || serves_other(made)
                })
        };
        let mut entries = self.foreign_entries(file).peekable();
        if entries.peek().is_some() {
            return entries
                .any(|entry| entry.is_generated_from || entry.keys == ["spec", "destinations"]);
        }
        argo::may_deploy(&self.files.skim(file))
            && self.checkout.manifests(file).into_iter().any(|manifest| {
                if manifest.is_application_set() {
                    generates_for_other(&manifest)
                } else {
                    manifest.is_application() && serves_other(manifest)
                }
            })
    }
}
