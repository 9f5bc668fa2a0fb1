//! One branch of the fleet, with each cluster's files parsed at most once.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::argo::{Application, Project};
use crate::error::Result;
use crate::files::Files;
use crate::layout::{ClusterId, ClusterPaths, Layout, Tree, Values, ValuesFiles};
use crate::path;
use crate::yaml::Unreadable;

pub struct Branch {
    /// The env branch that these files stand for, if that is known.
    pub name: Option<String>,
    tree: Tree,
    /// One for each of the tree's clusters.
    pub(super) parsed: Vec<ParsedFiles>,
    projects: OnceLock<Vec<Project>>,
}

/// A file that may be absent, or may not parse. The outer error is a failure to read it.
pub(super) type Parsed<T> = Result<Option<Result<Arc<T>, Unreadable>>>;

#[derive(Default)]
pub(super) struct ParsedFiles {
    pub parent: OnceLock<Parsed<Application>>,
    pub values: OnceLock<Parsed<Values>>,
}

impl Deref for Branch {
    type Target = Tree;

    fn deref(&self) -> &Tree {
        &self.tree
    }
}

impl Branch {
    pub fn read(layout: &Layout, name: Option<&str>, files: Files) -> Result<Arc<Self>> {
        let tree = Tree::read(layout, files)?;
        let parsed = tree
            .clusters
            .iter()
            .map(|_| ParsedFiles::default())
            .collect();
        Ok(Arc::new(Self {
            name: name.map(str::to_owned),
            tree,
            parsed,
            projects: OnceLock::new(),
        }))
    }

    pub(super) fn parse_parent(&self, paths: &ClusterPaths) -> Parsed<Application> {
        let Some(path) = &paths.parent else {
            return Ok(None);
        };
        Ok(self
            .files
            .parse(path)?
            .map(|parsed| Ok(Arc::new(Application::new(parsed?)))))
    }

    pub(super) fn parse_values(&self, paths: &ClusterPaths) -> Parsed<Values> {
        Ok(self
            .files
            .parse(&paths.values)?
            .map(|parsed| Ok(Arc::new(Values::new(parsed?, &self.chart)))))
    }

    /// Names the branch after the one that most of its clusters belong on.
    pub fn name_by_majority(self: &mut Arc<Self>, layout: &Layout) {
        let share = |branch: &str| {
            self.clusters
                .iter()
                .filter(|cluster| cluster.id.env.branch == branch)
                .count()
        };
        let name = layout
            .envs
            .branches()
            .into_iter()
            .find(|branch| 2 * share(branch) > self.clusters.len());
        if let Some(branch) = Arc::get_mut(self) {
            branch.name = name.map(str::to_owned);
        }
    }

    /// The AppProjects in files whose path says `project`.
    pub fn projects(&self) -> &[Project] {
        self.projects.get_or_init(|| {
            let likely = |file: &&String| {
                path::without_yaml(file).is_some()
                    && file.to_lowercase().contains("project")
                    && !file.contains("templates/")
            };
            let documents = self
                .outline()
                .files
                .iter()
                .filter(likely)
                .filter_map(|file| self.files.document(file));
            documents.flat_map(Project::all_in).collect()
        })
    }

    pub fn project(&self, name: &str, namespace: &str) -> Option<&Project> {
        self.projects()
            .iter()
            .find(|project| project.is(name, namespace))
    }
}

impl ValuesFiles for Branch {
    fn values_of(&self, id: &ClusterId) -> Option<Arc<Values>> {
        let (paths, parsed) = self
            .clusters
            .iter()
            .zip(&self.parsed)
            .find(|(paths, _)| paths.id == *id)?;
        parsed
            .values
            .get_or_init(|| self.parse_values(paths))
            .clone()
            .ok()??
            .ok()
    }
}
