//! One branch of the fleet, with each cluster's files parsed at most once.

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use crate::argo::{ApplicationFile, Project, Survey};
use crate::error::Result;
use crate::files::Files;
use crate::layout::{ClusterId, ClusterPaths, Layout, Tree, Values, ValuesFiles};
use crate::memo::Memo;
use crate::path;
use crate::yaml::{Document, Unreadable};

pub struct Branch {
    /// The env branch that these files stand for, if that is known.
    pub name: Option<String>,
    tree: Tree,
    /// One for each of the tree's clusters.
    pub(super) parsed: Vec<ParsedFiles>,
    survey: OnceLock<Arc<Survey>>,
    pub(super) read_outside_clusters: Memo<(), Arc<HashSet<String>>>,
}

/// A file that may be absent, or may not parse. The outer error is a failure to read it.
pub(super) type Parsed<T> = Result<Option<Result<Arc<T>, Unreadable>>>;

#[derive(Default)]
pub(super) struct ParsedFiles {
    pub parent: OnceLock<Parsed<ApplicationFile>>,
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
            survey: OnceLock::new(),
            read_outside_clusters: Memo::default(),
        }))
    }

    pub(super) fn parse_parent(&self, paths: &ClusterPaths) -> Parsed<ApplicationFile> {
        let Some(path) = &paths.parent else {
            return Ok(None);
        };
        Ok(self
            .files
            .parse(path)?
            .map(|parsed| Ok(Arc::new(ApplicationFile::new(as_helm_reads(parsed)?)))))
    }

    pub(super) fn parse_values(&self, paths: &ClusterPaths) -> Parsed<Values> {
        let Some(path) = &paths.values else {
            return Ok(None);
        };
        Ok(self
            .files
            .parse(path)?
            .map(|parsed| Ok(Arc::new(Values::new(as_helm_reads(parsed)?, &self.chart)))))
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

    /// What of Argo CD's is written outside the clusters' own folders and files.
    pub fn survey(&self) -> &Arc<Survey> {
        // It is made outside the cell: a thread that waits there may hold work that this needs.
        self.survey.get().unwrap_or_else(|| {
            let survey = self.survey_of(&self.outline().files);
            self.survey.get_or_init(|| Arc::new(survey))
        })
    }

    pub(super) fn survey_of(&self, files: &[String]) -> Survey {
        let may_count = |file: &&str| {
            !path::file_name(file).starts_with("values")
                && !self.is_sample(file)
                && !self.is_cluster_file(file)
        };
        Survey::of(
            &self.checkout,
            &files
                .iter()
                .map(String::as_str)
                .filter(may_count)
                .collect_vec(),
        )
    }

    pub fn projects(&self) -> &[Project] {
        &self.survey().projects
    }

    pub fn project(&self, name: &str, namespace: &str) -> Option<&Project> {
        self.projects()
            .iter()
            .find(|project| project.is(name, namespace))
    }
}

fn as_helm_reads(parsed: Result<Document, Unreadable>) -> Result<Document, Unreadable> {
    parsed.and_then(|document| document.refusal_by_go_yaml().map_or(Ok(document), Err))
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
