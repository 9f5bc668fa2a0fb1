//! Works out the graph below a cluster's parent, and with it the children.

use super::{AppOfApps, Child, Effort};
use crate::argo::{Application, Build, Deployment, Fault, Source, Unknown, Walk};
use crate::error::Result;
use crate::files::Found;
use crate::path;
use crate::yaml::Node;

pub enum Rendering {
    NotTried,
    /// Why Helm could not be asked.
    Skipped(Unknown),
    Failed(String),
    Done,
}

impl AppOfApps<'_> {
    /// Where Helm renders the parent, its children take the place of the predicted ones.
    pub(super) fn walk(&mut self, effort: &Effort) -> Result<()> {
        let branch = self.cluster.branch;
        let Some(values) = self.values.clone() else {
            return Ok(());
        };
        branch.checkout.take_as_sound(self.paths.values_file());
        let walk = Walk {
            checkout: &branch.checkout,
            survey: &|| branch.survey().clone(),
            build: effort.build,
            unchanged: &effort.unchanged,
            keeps_workloads: effort.keeps_workloads,
            is_elsewhere: &|_| false,
            is_spared: &|_, _| false,
        };
        let identity = self.fleet.identity(&self.id().env.branch);
        self.graph = walk.below_parent(identity, self.root(), || self.predicted_deployments())?;
        let root = &self.graph.deployments[0];
        if effort.build > Build::Nothing {
            self.rendering = rendering_of(root);
        }
        if self.is_rendered() {
            let made = self.graph.made_by(0).filter(|made| !made.is_set());
            self.children = made
                .map(|made| Child::rendered(&made.application, self.cluster, &values))
                .collect();
            self.resources = root.resources.clone();
        }
        Ok(())
    }

    /// The parent as Argo CD would see it, less the faults that the convention's rules report: a
    /// wrong repository, chart or values file. A cluster without one gets one made up.
    fn root(&self) -> Deployment {
        let manifest = self.parent.as_ref().and_then(|parent| parent.manifest());
        let mut application = manifest.map(Application::of).unwrap_or_default();
        let name = application.name.take().filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| self.layout().parent_name(self.id()));
        application.name = Some(name.clone());
        application
            .namespace
            .get_or_insert_with(|| self.id().env.namespace.clone());

        let written = self
            .parent
            .as_ref()
            .and_then(|parent| parent.source())
            .map(Node::span);
        let index = application
            .sources
            .iter()
            .position(|source| source.node.as_ref().map(Node::span) == written);
        let index = index.unwrap_or_else(|| {
            application.sources.push(Source::default());
            application.sources.len() - 1
        });
        let chart = self.with_own_files(application.sources[index].clone());
        for other in &mut application.sources {
            other.is_taken_from_here = chart.is_taken_from_here
                && (&other.repo_url, &other.revision) == (&chart.repo_url, &chart.revision);
        }
        application.sources[index] = chart;
        Deployment::new(name, application)
    }

    /// `source`, made to read the chart and the cluster's values file from this branch.
    fn with_own_files(&self, mut source: Source) -> Source {
        let (folder, files) = (self.chart_folder(), &self.branch.files);
        let is_elsewhere = source.chart.is_some()
            || (source.path.is_some()
                && !self.fleet.url().is_some_and(|url| url.is(&source.repo_url)));
        if is_elsewhere && files.find(&folder) == Found::Nothing {
            return source;
        }
        let named = self
            .parent
            .as_ref()
            .map(|parent| parent.value_files(&folder, files))
            .unwrap_or_default();
        if named.iter().all(|(_, path)| *path != self.paths.values) {
            source
                .value_files
                .retain(|entry| named.iter().all(|(node, _)| node.text() != Some(entry)));
            source
                .value_files
                .push(format!("/{}", self.paths.values_file().replace('$', "$$")));
        }
        let is_as_written = source
            .path
            .as_ref()
            .and_then(|path| path::resolve("", path))
            .as_ref()
            == Some(&folder);
        let path = if is_as_written {
            source.path
        } else {
            Some(folder)
        };
        Source {
            path,
            chart: None,
            is_taken_from_here: true,
            ..source
        }
    }
}

fn rendering_of(root: &Deployment) -> Rendering {
    let failure = root.faults.iter().find_map(|(fault, _)| match fault {
        Fault::BuildFailed { said, .. } | Fault::PastLimit(said) => Some(said.clone()),
        Fault::MissingFolder { path, .. } => Some(format!("there is no chart at {path}")),
        Fault::Unparsable(unreadable) => Some(format!("{} cannot be read", unreadable.place.path)),
        _ => None,
    });
    match (failure, &root.unknown) {
        _ if root.is_worked_out() => Rendering::Done,
        (Some(said), _) => Rendering::Failed(said),
        (None, Some(unknown)) => Rendering::Skipped(unknown.clone()),
        (None, None) => Rendering::Failed("a source of its parent is at fault".to_owned()),
    }
}
