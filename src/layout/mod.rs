//! Where a fleet keeps things: its envs, and the paths of a cluster's files.

mod argocd;
pub mod discover;
mod edit;
mod frame;
mod mentions;
mod own_paths;
mod pattern;
mod references;
pub mod values;

use std::fmt;
use std::sync::Arc;

pub use argocd::ArgoCd;
use itertools::Itertools;
pub use mentions::{Names, is_distinctive};
pub use own_paths::Owned;
pub use pattern::Pattern;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::settings::Form;
use crate::{path, text};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Infra,
    Apps,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Infra, Self::Apps];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Infra => "infra",
            Self::Apps => "apps",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Env {
    pub name: String,
    pub aliases: Vec<String>,
    pub branch: String,
    /// Where Argo CD looks for this env's Applications.
    pub namespace: String,
    pub kinds: Vec<Kind>,
    pub folder: Option<String>,
    pub apps_folder: Option<String>,
    /// Its clusters may be the one that Argo CD runs in.
    pub hosts_argocd: bool,
}

impl Env {
    pub fn folder(&self, kind: Kind) -> Option<&str> {
        self.apps_folder.as_deref().filter(|_| kind == Kind::Apps).or(self.folder.as_deref())
    }

    /// The name, then the aliases.
    pub fn spellings(&self) -> impl Iterator<Item = &str> + Clone {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }

    pub fn slots(&self, kind: Kind) -> [(&'static str, &str); 3] {
        [("env", &self.name), ("kind", kind.as_str()), ("folder", self.folder(kind).unwrap_or_default())]
    }
}

/// One values file's worth of a cluster. The name is as the repository has it, valid or not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClusterId {
    pub env: Arc<Env>,
    pub name: String,
    pub kind: Kind,
}

impl ClusterId {
    /// Leaves `{app}` open.
    pub fn fill(&self, pattern: &Pattern) -> Pattern {
        let [env, kind, folder] = self.env.slots(self.kind);
        pattern.fill(&[env, kind, folder, ("cluster", &self.name)])
    }

    pub fn fill_app(&self, pattern: &Pattern, app: &str) -> String {
        self.fill(pattern).fill(&[("app", app)]).to_string()
    }

    /// Whether the two differ at most in their kind.
    pub fn is_same_cluster(&self, other: &Self) -> bool {
        self.name == other.name && self.env == other.env
    }

    /// The flags that name it.
    pub fn flags(&self) -> Vec<String> {
        let kind = (self.kind != Kind::Infra).then(|| ["--kind", self.kind.as_str()]);
        ["--env", &self.env.name, "--cluster", &self.name]
            .into_iter()
            .chain(kind.into_iter().flatten())
            .map(str::to_owned)
            .collect()
    }
}

impl fmt::Display for ClusterId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Infra => write!(f, "{} ({})", self.name, self.env.name),
            Kind::Apps => write!(f, "{} ({}, apps)", self.name, self.env.name),
        }
    }
}

pub struct Layout {
    pub envs: Vec<Arc<Env>>,
    /// The folder of the chart that renders the children.
    pub chart: String,
    pub parent: Option<Pattern>,
    pub values: Pattern,
    /// Further per-cluster files. If none are listed, they are found by the cluster's name.
    pub files: Vec<Pattern>,
    pub app_values: Pattern,
    pub charts: Pattern,
    pub project_files: Pattern,
    pub ignored: globset::GlobSet,
    pub children_key: String,
    pub form: Form,
    /// How a team's chart names a child, if the team has said.
    pub child_name: Option<Pattern>,
    /// Each cluster runs an Argo CD of its own, so names need not differ between clusters.
    pub(crate) argocd_per_cluster: bool,
    pub parent_project: String,
    /// The children's projects. If none are listed, any is allowed.
    pub projects: Vec<String>,
    /// Whether the parents are the built-in convention's incubators, so that its rules on them apply.
    pub incubator_parents: bool,
    /// Likewise for the values files.
    pub incubator_values: bool,
}

impl Layout {
    /// By name or alias, in any case.
    pub fn env_called(&self, word: &str) -> Option<&Arc<Env>> {
        let by_name = self.envs.iter().find(|env| env.name.eq_ignore_ascii_case(word));
        by_name.or_else(|| {
            self.envs.iter().find(|env| env.aliases.iter().any(|alias| alias.eq_ignore_ascii_case(word)))
        })
    }

    pub fn env(&self, typed: &str) -> Result<Arc<Env>> {
        self.env_called(typed.trim()).cloned().ok_or_else(|| {
            let nearest = text::nearest(typed, self.envs.iter().flat_map(|env| env.spellings()));
            Error::usage("unknown-env", format!("there is no env `{}`", typed.escape_debug()))
                .hints(
                    nearest
                        .and_then(|word| self.env_called(word))
                        .map(|env| format!("did you mean `{}`?", env.name)),
                )
                .hint(format!("the envs are {}", text::list(self.envs.iter().map(|env| &env.name))))
        })
    }

    pub fn require_kind(&self, env: &Env, kind: Kind) -> Result<()> {
        if env.kinds.contains(&kind) {
            return Ok(());
        }
        let others =
            text::list(self.envs.iter().filter(|env| env.kinds.contains(&kind)).map(|env| &env.name));
        Err(Error::usage("invalid-kind", format!("the env {} has no clusters of kind {kind}", env.name))
            .hint(match others.as_str() {
                "" => "no env has; `kinds` in the settings allows it".to_owned(),
                _ => format!("--kind {kind} is for {others}"),
            }))
    }

    /// Each env branch once, in the order of the envs.
    pub fn branches(&self) -> Vec<&str> {
        self.envs
            .iter()
            .map(|env| env.branch.as_str())
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .collect()
    }

    /// Every env with each kind that it allows.
    pub fn places(&self) -> impl Iterator<Item = (&Arc<Env>, Kind)> {
        self.envs.iter().flat_map(|env| env.kinds.iter().map(move |kind| (env, *kind)))
    }

    /// The pairs of envs that share a branch, and whose clusters have the same paths there.
    pub fn indistinct_envs(&self) -> impl Iterator<Item = (&Env, &Env)> {
        let paths = |env: &Env, kind| (self.values.fill(&env.slots(kind)), self.parent_pattern(env, kind));
        let pairs = self.envs.iter().map(|env| &**env).array_combinations().map(|[one, other]| (one, other));
        pairs.filter(move |(one, other)| {
            let mut shared_kinds = one.kinds.iter().filter(|kind| other.kinds.contains(kind));
            one.branch == other.branch && shared_kinds.any(|kind| paths(one, *kind) == paths(other, *kind))
        })
    }

    pub fn values_path(&self, id: &ClusterId) -> String {
        id.fill(&self.values).to_string()
    }

    /// The cluster whose values file `path` is, going by the path alone.
    pub fn owner_of_values(&self, path: &str) -> Option<ClusterId> {
        let owner = |(env, kind): (&Arc<Env>, Kind)| {
            let name = self.values.fill(&env.slots(kind)).capture(path, "cluster")?.to_owned();
            Some(ClusterId { env: env.clone(), name, kind })
        };
        self.places().find_map(owner).filter(|_| !self.ignored.is_match(path))
    }

    /// `None` where the env has no parents.
    pub fn parent_pattern(&self, env: &Env, kind: Kind) -> Option<Pattern> {
        let pattern =
            self.parent.as_ref().filter(|pattern| !pattern.has("folder") || env.folder(kind).is_some())?;
        Some(pattern.fill(&env.slots(kind)))
    }

    pub fn parent_path(&self, id: &ClusterId) -> Option<String> {
        Some(id.fill(&self.parent_pattern(&id.env, id.kind)?).to_string())
    }

    /// The parent's file name, where that tells the clusters apart.
    pub fn parent_name(&self, id: &ClusterId) -> String {
        match self.parent.as_ref().map(Pattern::file_name).filter(|name| name.has("cluster")) {
            Some(name) => path::stem(&id.fill(&name).to_string()).to_owned(),
            None if id.kind == Kind::Infra => id.name.clone(),
            None => format!("{}-{}", id.name, id.kind),
        }
    }
}
