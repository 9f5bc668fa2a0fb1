//! The only code that knows a repository's shape: which files are whose, and how a cluster lists
//! its apps.
//!
//! The built-in convention is one `Layout` among others. Other modules ask what a layout has, never
//! which it is.

mod app_list;
mod app_paths;
mod argocd;
mod attribution;
mod by_name;
mod chart;
mod cluster_id;
pub mod config;
mod copies;
mod described;
mod discover;
mod edit;
mod env;
mod form;
mod frame;
mod generators;
mod holdings;
pub mod infer;
mod key_names;
mod mentions;
mod own_paths;
mod pattern;
mod references;
mod referring_items;
mod shared_entries;
mod tree;
mod values;
mod words;

use std::sync::Arc;

use app_list::AppList;
pub use app_list::{CLUSTER_SPEC, FOLDER_KEYS, FolderKey, TEAM_SPEC};
pub use argocd::ArgoCd;
pub use chart::Chart;
pub use cluster_id::ClusterId;
use copies::Copies;
pub use copies::OwnPlace;
pub use env::{Env, Envs, Kind};
pub use holdings::is_output;
use itertools::Itertools;
pub use key_names::{
    GitSource, is_inline, is_repo_key, is_revision_key, key_has, may_be_revision_key,
};
pub use mentions::{Names, is_distinctive};
pub use own_paths::{Owned, Owner, ValuesFiles};
use pattern::Pattern;
pub use references::is_manifest;
pub use referring_items::{Part, may_be_path};
pub use shared_entries::SharedEntry;
pub use tree::{ClusterPaths, Tree};
pub use values::{Entry, Values};
pub use words::{
    is_claiming_key, is_lasting_branch, is_ordinary_word, is_owner_key, is_public_host,
    is_word_for_cluster, names_argocd, regions_in,
};

use crate::error::Result;
use crate::files::{Files, Found};
use crate::names::ClusterName;
use crate::path;

pub struct Layout {
    pub envs: Envs,
    pub app_list: Arc<AppList>,
    pub projects: Projects,
    own_paths: OwnPaths,
    /// Where an app's chart is, with `{app}`.
    charts: Pattern,
    pub argocd_per_cluster: bool,
    /// Set where a cluster has no app list, and is no more than its own paths and its entries.
    copies: Option<Copies>,
    pub source: LayoutSource,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LayoutSource {
    Settings,
    Convention,
    /// With an example of each rival reading, where the evidence is split.
    Inferred {
        rivals: Vec<String>,
    },
}

/// The patterns for the files of one cluster.
struct OwnPaths {
    parents: Parents,
    values: Pattern,
    /// Further files and folders. If none are listed, they are found by the cluster's name.
    files: Vec<Pattern>,
    app_values: Pattern,
    /// Files that match a pattern and are no cluster's.
    ignored: globset::GlobSet,
}

enum Parents {
    None,
    /// The convention's. Each of their fields has one right value, and a misplaced one is still
    /// recognised.
    Incubators(Pattern),
    /// Applications of the team's own design.
    Own(Pattern),
}

impl Parents {
    fn pattern(&self) -> Option<&Pattern> {
        match self {
            Self::None => None,
            Self::Incubators(pattern) | Self::Own(pattern) => Some(pattern),
        }
    }
}

/// The AppProjects.
pub struct Projects {
    pub of_parents: String,
    /// If none are listed, any is allowed.
    pub of_children: Vec<String>,
    files: Pattern,
}

impl Projects {
    pub fn allows(&self, project: &str) -> bool {
        self.of_children.is_empty() || self.of_children.iter().any(|allowed| allowed == project)
    }

    pub fn path(&self, project: &str, namespace: &str) -> String {
        self.files
            .fill(&[("project", project), ("namespace", namespace)])
            .to_string()
    }
}

impl Layout {
    /// Whether each cluster has a values file from which a chart makes its children.
    pub fn has_app_list(&self) -> bool {
        self.copies.is_none()
    }

    /// `typed`, if a new cluster can be called so.
    pub fn cluster_name(&self, typed: &str) -> Result<String> {
        let name = if self.has_app_list() {
            ClusterName::parse(typed)
        } else {
            ClusterName::parse_as_folder(typed)
        };
        Ok(name?.to_string())
    }

    /// The patterns of a cluster's files, the telling ones first.
    pub fn patterns(&self) -> Vec<String> {
        let OwnPaths {
            parents,
            values,
            files,
            app_values,
            ..
        } = &self.own_paths;
        match &self.copies {
            Some(copies) => copies
                .clusters
                .iter()
                .chain(files)
                .map(Pattern::to_string)
                .chain(
                    copies
                        .lists
                        .iter()
                        .map(|list| format!("{}: {}", list.file, list.key)),
                )
                .collect(),
            None => parents
                .pattern()
                .into_iter()
                .chain([values])
                .chain(files)
                .chain([app_values])
                .map(Pattern::to_string)
                .collect(),
        }
    }

    /// A path of one cluster under each reading of the repository, where the user has to choose.
    pub fn rivals(&self) -> &[String] {
        match &self.source {
            LayoutSource::Inferred { rivals } => rivals,
            LayoutSource::Settings | LayoutSource::Convention => &[],
        }
    }

    /// Whether `files` have its chart, or one of its clusters.
    pub fn is_used_in(&self, files: &Files) -> bool {
        files.find(&self.app_list.chart) != Found::Nothing
            || discover::clusters(self, files).is_ok_and(|found| !found.clusters.is_empty())
    }

    /// Whether the parents are incubators, so that the rules on those apply.
    pub fn has_incubators(&self) -> bool {
        matches!(self.own_paths.parents, Parents::Incubators(_))
    }

    pub fn has_parents(&self, env: &Env, kind: Kind) -> bool {
        self.parent_pattern(env, kind).is_some()
    }

    fn parent_pattern(&self, env: &Env, kind: Kind) -> Option<Pattern> {
        let pattern = self.own_paths.parents.pattern()?;
        let lacks_folder = pattern.has("folder") && env.folder(kind).is_none();
        (!lacks_folder).then(|| pattern.fill(&env.slots(kind)))
    }

    /// `None` where the env has no parents.
    pub fn parent_path(&self, id: &ClusterId) -> Option<String> {
        Some(id.fill(&self.parent_pattern(&id.env, id.kind)?).to_string())
    }

    /// The parent's file name, where that tells the clusters apart.
    pub fn parent_name(&self, id: &ClusterId) -> String {
        let file_name = self.own_paths.parents.pattern().map(Pattern::file_name);
        match file_name.filter(|name| name.has("cluster")) {
            Some(name) => path::stem(&id.fill(&name).to_string()).to_owned(),
            None if id.kind == Kind::Infra => id.name.clone(),
            None => format!("{}-{}", id.name, id.kind),
        }
    }

    pub fn values_path(&self, id: &ClusterId) -> String {
        id.fill(&self.own_paths.values).to_string()
    }

    /// The path that a commit has if, and only if, it has the cluster.
    pub fn key_file(&self, id: &ClusterId) -> Option<String> {
        match &self.copies {
            Some(copies) => copies
                .clusters
                .iter()
                .find(|pattern| !pattern.has("app"))
                .map(|pattern| id.fill(pattern).to_string()),
            None => Some(self.values_path(id)),
        }
    }

    /// The cluster whose values file `path` is, going by the path alone.
    pub fn owner_of_values(&self, path: &str) -> Option<ClusterId> {
        if self.own_paths.ignored.is_match(path) {
            return None;
        }
        self.envs.with_kinds().find_map(|(env, kind)| {
            let name = self
                .own_paths
                .values
                .fill(&env.slots(kind))
                .capture(path, "cluster")?
                .to_owned();
            Some(ClusterId {
                env: env.clone(),
                name,
                kind,
            })
        })
    }

    /// The folder for the starter files of `app`.
    pub fn app_values_path(&self, id: &ClusterId, app: &str) -> String {
        id.fill_app(&self.own_paths.app_values, app)
    }

    /// The values files that the settings' patterns give for `app`. They may not exist.
    pub fn overrides_of(&self, id: &ClusterId, app: &str) -> impl Iterator<Item = String> {
        let patterns = self
            .own_paths
            .files
            .iter()
            .chain([&self.own_paths.app_values]);
        patterns
            .filter(|pattern| pattern.has("app"))
            .filter_map(move |pattern| {
                let place = id.fill_app(pattern, app);
                match path::without_yaml(&place) {
                    Some(_) => place.contains("values").then_some(place),
                    None => Some(path::join(&place, "values.yaml")),
                }
            })
    }

    pub fn chart_path(&self, app: &str) -> String {
        self.charts.fill(&[("app", app)]).to_string()
    }

    pub fn is_chart_path(&self, path: &str) -> bool {
        self.charts.matches(path).is_some()
    }

    /// `path`, which is in the folder of `from`, moved into that of `to`. Any other path stays.
    pub fn moved_between_folders(path: String, from: &ClusterId, to: &ClusterId) -> String {
        match [from, to].map(|id| id.env.folder(id.kind)) {
            [Some(from), Some(to)] if path::is_under(&path, from) => {
                format!("{to}{}", &path[from.len()..])
            }
            _ => path,
        }
    }

    /// The pairs of envs that share a branch, and whose clusters have the same paths there.
    pub fn indistinct_envs(&self) -> impl Iterator<Item = [&Env; 2]> {
        let paths = |env: &Env, kind| {
            (
                self.own_paths.values.fill(&env.slots(kind)),
                self.parent_pattern(env, kind),
            )
        };
        self.envs
            .iter()
            .map(|env| &**env)
            .array_combinations()
            .filter(move |[one, other]| {
                let mut shared_kinds = one.kinds.iter().filter(|kind| other.kinds.contains(kind));
                self.has_app_list()
                    && one.branch == other.branch
                    && shared_kinds.any(|kind| paths(one, *kind) == paths(other, *kind))
            })
    }

    /// Whether a cluster's env decides where its files go.
    pub fn has_env_in_paths(&self) -> bool {
        self.copies.as_ref().is_none_or(|copies| {
            self.envs.branches().len() > 1
                || copies
                    .clusters
                    .iter()
                    .chain(&self.own_paths.files)
                    .any(|pattern| pattern.has("env"))
        })
    }
}
