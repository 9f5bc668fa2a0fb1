//! The layout itself: the paths that it gives to a cluster, and what else it knows of a fleet.

use std::sync::Arc;

use itertools::Itertools;

use super::config::ClusterList;
use super::matching::{Match, matches};
use super::{ArgoCd, ClusterId, Env, Envs, Kind, Pattern};
use crate::app_list::AppList;
use crate::argo::Destination;
use crate::error::Result;
use crate::files::Files;
use crate::names::ClusterName;
use crate::{path, text};

pub struct Layout {
    pub envs: Envs,
    pub app_list: Arc<AppList>,
    pub projects: Projects,
    pub(super) own_paths: OwnPaths,
    /// Where an app's chart is, with `{app}`.
    pub(super) charts: Pattern,
    /// How a team's chart names a child, if the team has said.
    pub(super) child_name: Option<Pattern>,
    pub argocd_per_cluster: bool,
    /// Whether the settings give the fleet a branch, so that an env need not have one.
    pub(super) has_own_envs: bool,
    /// It is set where no values file makes a cluster one.
    pub(super) by_pattern: Option<ByPattern>,
    pub source: LayoutSource,
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LayoutSource {
    Settings,
    Convention,
    Inferred,
}

/// Why inference is not certain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The convention then stands in for a layout.
    NoCluster { has_applications: bool },
    /// A path or a name of one cluster under each reading. The first is the one that was taken.
    Candidates(Vec<String>),
}

/// The patterns for the files of one cluster.
pub(super) struct OwnPaths {
    pub parents: Parents,
    pub values: Pattern,
    /// `paths.files`. If there are none, further files are found by the cluster's name.
    pub files: Vec<Pattern>,
    pub app_values: Pattern,
    /// Every pattern that gives a cluster a folder or a further file.
    pub all: Vec<Arc<OwnPattern>>,
    /// Files that match a pattern and are no cluster's.
    pub ignored: Ignored,
}

pub(super) struct Ignored {
    pub globs: globset::GlobSet,
    /// The name of a skeleton that `--like` has made a cluster for this run.
    pub skeleton: Option<String>,
}

impl Ignored {
    pub fn is_match(&self, path: &str) -> bool {
        let is_skeleton = |name: &String| text::contains_whole(path, name);
        self.globs.is_match(path) && !self.skeleton.as_ref().is_some_and(is_skeleton)
    }
}

#[derive(Debug)]
pub struct OwnPattern {
    pub shape: Pattern,
    pub trust: Trust,
}

/// What a pattern proves of the files that it matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// They are the cluster's: the team says so, or they are what makes it a cluster.
    Stated,
    /// Inference has only seen the cluster's name there.
    Guessed,
    /// It is `paths.appValues`, so they are the cluster's, and `{app}` is always an app.
    StarterFiles,
}

/// What makes a cluster one, in a fleet without values files.
pub(super) struct ByPattern {
    /// Whatever one of these matches is a cluster.
    pub clusters: Vec<Pattern>,
    pub lists: Vec<ClusterList>,
}

pub(super) enum Parents {
    None,
    /// The convention's. Each of their fields has one right value, and a misplaced one is still
    /// recognised.
    Incubators(Pattern),
    /// Applications of the team's own design.
    Own(Pattern),
}

impl Parents {
    pub fn pattern(&self) -> Option<&Pattern> {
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
    pub(super) files: Pattern,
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
        self.by_pattern.is_none()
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
        match &self.by_pattern {
            Some(telling) => telling
                .clusters
                .iter()
                .chain(files)
                .map(Pattern::to_string)
                .chain(
                    telling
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

    /// A path or a name of one cluster under each reading, where inference is not certain.
    pub fn candidates(&self) -> &[String] {
        match &self.doubt {
            Some(Doubt::Candidates(candidates)) => candidates,
            Some(Doubt::NoCluster { .. }) | None => &[],
        }
    }

    /// Whether the repository has Applications, of which inference could make nothing.
    pub fn is_unknown(&self) -> bool {
        self.doubt
            == Some(Doubt::NoCluster {
                has_applications: true,
            })
    }

    /// The name of the skeleton that counts as a cluster in this run.
    pub fn skeleton(&self) -> Option<&str> {
        self.own_paths.ignored.skeleton.as_deref()
    }

    pub fn with_skeleton(mut self, name: Option<String>) -> Self {
        self.own_paths.ignored.skeleton = name;
        self
    }

    /// The name in `path`, if that lies where a cluster does and the settings ignore it.
    pub fn ignored_name<'p>(&self, path: &'p str) -> Option<&'p str> {
        let name = self
            .telling_patterns()
            .iter()
            .find_map(|pattern| pattern.capture(path, "cluster"));
        name.filter(|_| self.own_paths.ignored.is_match(path))
    }

    /// The patterns that make a cluster one.
    fn telling_patterns(&self) -> &[Pattern] {
        match &self.by_pattern {
            Some(telling) => &telling.clusters,
            None => std::slice::from_ref(&self.own_paths.values),
        }
    }

    pub fn own_patterns(&self) -> &[Arc<OwnPattern>] {
        &self.own_paths.all
    }

    /// Whether `paths.files` says which further files a cluster has.
    pub fn lists_own_files(&self) -> bool {
        !self.own_paths.files.is_empty()
    }

    /// The folders and files that `pattern` gives for the cluster `id`. An env's folder may have any
    /// of that env's names.
    pub fn matches_for(&self, id: &ClusterId, pattern: &OwnPattern, files: &Files) -> Vec<Match> {
        let [_, kind, folder] = id.env.slots(id.kind);
        let filled = pattern.shape.fill(&[kind, folder, ("cluster", &id.name)]);
        let in_env =
            |env: String| matches(&filled.fill(&[("env", &env)]), files).unwrap_or_default();
        let spellings = id
            .env
            .spellings()
            .filter(|env| self.envs.called(env) == Some(&id.env));
        let mut found = if filled.has("env") {
            spellings
                .flat_map(in_each_case)
                .unique()
                .flat_map(in_env)
                .collect()
        } else {
            matches(&filled, files).unwrap_or_default()
        };
        found.retain(|place| !self.own_paths.ignored.is_match(&place.path));
        found
    }

    pub fn child_name(&self, id: &ClusterId, app: &str) -> Option<String> {
        Some(id.fill_app(self.child_name.as_ref()?, app))
    }

    /// Whether a cluster's name, or that of its sibling, may tell its env. Where each env has
    /// to name its branch, the user has to say the env.
    pub fn takes_env_from_names(&self) -> bool {
        self.has_own_envs
    }

    /// `destination` is where the cluster's children deploy to, if that is known yet.
    pub fn argocd<'a>(&self, id: &'a ClusterId, destination: Option<&Destination>) -> ArgoCd<'a> {
        // In the convention, `in-cluster` is the one cluster that hosts the shared Argo CD.
        let deploys_to_itself =
            !self.app_list.has_known_keys() && destination.is_some_and(Destination::is_local);
        if self.argocd_per_cluster || deploys_to_itself {
            ArgoCd::Own {
                env: &id.env.name,
                cluster: &id.name,
            }
        } else {
            ArgoCd::Shared
        }
    }

    /// Whether two clusters of one name, in different envs, would overwrite each other's
    /// Applications.
    pub fn namesakes_collide(&self, one: &ClusterId, other: &ClusterId) -> bool {
        let share_argocd =
            one.env.namespace == other.env.namespace && self.argocd(one, None) == ArgoCd::Shared;
        let share_parent_name = self.own_paths.parents.pattern().is_some()
            && self.parent_name(one) == self.parent_name(other);
        share_argocd && (self.app_list.names_children_after_cluster() || share_parent_name)
    }

    /// Whether the parents are incubators, so that the rules on those apply.
    pub fn has_incubators(&self) -> bool {
        matches!(self.own_paths.parents, Parents::Incubators(_))
    }

    pub fn has_parents(&self, env: &Env, kind: Kind) -> bool {
        self.parent_pattern(env, kind).is_some()
    }

    pub(super) fn parent_pattern(&self, env: &Env, kind: Kind) -> Option<Pattern> {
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
        match &self.by_pattern {
            Some(telling) => telling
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
                !self.has_own_envs
                    && one.branch == other.branch
                    && shared_kinds.any(|kind| paths(one, *kind) == paths(other, *kind))
            })
    }

    /// Whether a cluster's env decides where its files go.
    pub fn has_env_in_paths(&self) -> bool {
        let mut patterns = self.telling_patterns().iter().chain(&self.own_paths.files);
        !self.has_own_envs
            || self.envs.branches().len() > 1
            || patterns.any(|pattern| pattern.has("env"))
    }
}

/// The ways in which a folder may be named after `word`: `prod`, `PROD` and `Prod`.
fn in_each_case(word: &str) -> [String; 4] {
    let (lower, upper) = (word.to_ascii_lowercase(), word.to_ascii_uppercase());
    let capitalised = upper.chars().take(1).chain(lower.chars().skip(1)).collect();
    [word.to_owned(), lower, upper, capitalised]
}
