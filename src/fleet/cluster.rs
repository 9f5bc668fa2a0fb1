//! One cluster of a fleet.

use std::sync::{Arc, OnceLock};

use super::branch::{Parsed, ParsedFiles};
use super::{Branch, Fleet};
use crate::argo::ApplicationFile;
use crate::error::{Error, Result};
use crate::layout::Owned;
use crate::layout::{Chart, ClusterId, ClusterPaths, Layout, Owner, Values};

/// A handle that costs nothing to copy. Its files are parsed when they are first asked for.
#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    pub fleet: &'a Fleet,
    pub branch: &'a Branch,
    pub paths: &'a ClusterPaths,
    parsed: &'a ParsedFiles,
    keeps_parsed: bool,
}

impl<'a> Cluster<'a> {
    pub(super) fn new(fleet: &'a Fleet, branch: &'a Branch, index: usize) -> Self {
        Self {
            fleet,
            branch,
            paths: &branch.clusters[index],
            parsed: &branch.parsed[index],
            keeps_parsed: true,
        }
    }

    /// For a single pass over a whole fleet, which would otherwise stay in memory.
    pub fn in_passing(self) -> Self {
        Self {
            keeps_parsed: false,
            ..self
        }
    }

    pub fn id(&self) -> &'a ClusterId {
        &self.paths.id
    }

    pub fn layout(&self) -> &'a Layout {
        self.fleet.layout()
    }

    pub fn chart(&self) -> &'a Arc<Chart> {
        &self.branch.chart
    }

    /// The same cluster's other kind.
    pub fn twin(&self) -> Option<Cluster<'a>> {
        self.fleet.twin(self.branch, self.id())
    }

    pub fn is_on_own_branch(&self) -> bool {
        self.branch
            .name
            .as_ref()
            .is_none_or(|name| *name == self.id().env.branch)
    }

    /// Whether `typed` is its name, `ENV/NAME`, or one of its paths.
    pub fn is_called(&self, typed: &str) -> bool {
        let (id, path) = (
            self.id(),
            typed.trim_start_matches("./").trim_end_matches('/'),
        );
        let is_in_env = |(env, name): (&str, &str)| {
            name == id.name && self.layout().envs.called(env) == Some(&id.env)
        };
        let mut paths = self
            .paths
            .files()
            .chain(self.paths.places.iter().map(|place| &place.path));
        typed == id.name
            || typed.split_once('/').is_some_and(is_in_env)
            || paths.any(|own| own == path)
    }

    pub fn has_parent(&self) -> bool {
        self.paths.parent.is_some()
    }

    fn parse_once<T>(
        &self,
        kept: &OnceLock<Parsed<T>>,
        parse: impl FnOnce() -> Parsed<T>,
    ) -> Parsed<T> {
        if self.keeps_parsed {
            kept.get_or_init(parse).clone()
        } else {
            kept.get().cloned().unwrap_or_else(parse)
        }
    }

    pub(super) fn parsed_parent(&self) -> Parsed<ApplicationFile> {
        self.parse_once(&self.parsed.parent, || self.branch.parse_parent(self.paths))
    }

    pub(super) fn parsed_values(&self) -> Parsed<Values> {
        self.parse_once(&self.parsed.values, || self.branch.parse_values(self.paths))
    }

    /// The parent, for a reader that can do without it.
    pub fn parent(&self) -> Option<Arc<ApplicationFile>> {
        self.parsed_parent().ok()??.ok()
    }

    /// The values, for a reader that can do without them.
    pub fn values(&self) -> Option<Arc<Values>> {
        self.parsed_values().ok()??.ok()
    }

    pub fn require_values(&self) -> Result<Arc<Values>> {
        let parsed = self.parsed_values()?.ok_or_else(|| {
            Error::refused(
                "values-file-missing",
                format!(
                    "{} has no values file at {}",
                    self.id(),
                    self.paths.values_file()
                ),
            )
            .hint("`incubate check --all` says more")
        })?;
        Ok(parsed?)
    }

    /// The apps that it runs. None, if its values cannot be read.
    pub fn apps(&self) -> Vec<String> {
        if self.paths.values.is_none() {
            return self.branch.holdings(self.paths).apps();
        }
        self.values()
            .map(|values| values.apps.clone())
            .unwrap_or_default()
    }

    /// The apps that it runs, with the further values files of its parent taken into account.
    pub fn effective_apps(&self) -> Result<Vec<String>> {
        if self.paths.values.is_none() {
            return Ok(self.apps());
        }
        let own = self.require_values()?;
        let listed = self
            .parent()
            .map(|parent| self.value_paths_of(&parent))
            .unwrap_or_default();
        let lay_over = |earlier, file: &String| match self.branch.files.document(file) {
            Some(document) => Values::new(document, self.chart()).apps_after(earlier),
            None => earlier,
        };
        let has_further_files =
            listed.len() > 1 && listed.iter().any(|file| self.paths.is_values_file(file));
        let apps = has_further_files.then(|| listed.iter().fold(None, lay_over));
        Ok(apps.flatten().unwrap_or_else(|| own.apps.clone()))
    }

    /// The values files that its parent lists.
    pub fn value_paths_of(&self, parent: &ApplicationFile) -> Vec<String> {
        parent.value_paths(&self.layout().app_list.chart, &self.branch.files)
    }

    /// Finds its own files.
    pub fn owner(&self) -> Owner<'a> {
        Owner {
            id: self.id(),
            layout: self.layout(),
            tree: self.branch,
            names: &self.fleet.names,
            values_files: self.branch,
        }
    }

    /// All its own files, with its parent and its values file.
    pub fn own_files(&self) -> Vec<Owned> {
        if self.paths.values.is_none() {
            return self.branch.holdings(self.paths).files;
        }
        let main = self.paths.files().map(|path| Owned {
            path: path.clone(),
            app: None,
            is_proven: true,
        });
        main.chain(
            self.values()
                .into_iter()
                .flat_map(|values| self.owner().files(&values)),
        )
        .collect()
    }
}
