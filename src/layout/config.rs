//! The keys of the settings that describe a layout, and how a team's are laid over the built-in
//! ones.

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer};

use super::env::Kind;
use crate::app_list::Form;

/// Written where a built-in value is to be taken away.
pub(super) const NONE: &str = "none";

pub type EnvList = IndexMap<String, Option<EnvConfig>>;

#[derive(Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct EnvConfig {
    /// The base branch, and the targetRevision.
    pub(super) branch: Option<String>,
    /// Where Argo CD looks for this env's Applications.
    pub(super) namespace: Option<String>,
    /// Fills {folder}. With `none`, a parent path that uses it gives no parent.
    #[serde(deserialize_with = "null_is_none")]
    pub(super) folder: Option<String>,
    /// The kinds of cluster that it may have.
    pub(super) kinds: Option<Vec<Kind>>,
    /// Fills {folder} for the kind apps.
    pub(super) apps_folder: Option<String>,
    /// Other names for the env.
    pub(super) aliases: Option<Vec<String>>,
    /// Its clusters may be the one that Argo CD runs in.
    pub(super) hosts_argocd: Option<bool>,
}

/// Patterns from the repository's root, with {env}, {cluster}, {kind}, {folder} and {app}.
#[derive(Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Paths {
    /// The parent Application, or `none`.
    #[serde(deserialize_with = "null_is_none")]
    pub(super) parent: Option<String>,
    /// The values file.
    pub(super) values: Option<String>,
    /// In a fleet without values files: each folder or file that these match is a cluster.
    pub(super) clusters: Option<Vec<String>>,
    /// Further files and folders of one cluster.
    pub(super) files: Option<Vec<String>>,
    /// The folder for a new app's starter files.
    pub(super) app_values: Option<String>,
    /// An app's chart, with {app}.
    pub(super) charts: Option<String>,
    /// Where init writes an AppProject, with {namespace} and {project}.
    pub(super) projects: Option<String>,
    /// Globs of files that look like a cluster's and are not.
    pub(super) ignore: Option<Vec<String>>,
}

/// How a values file lists its children.
#[derive(Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Children {
    /// The key that holds the children; dots lead into maps.
    pub(super) key: Option<String>,
    pub(super) form: Option<Form>,
    /// How your chart names a child, such as {app}-{cluster}.
    pub(super) name: Option<String>,
}

fn null_is_none<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    Ok(Some(
        Option::deserialize(value)?.unwrap_or_else(|| NONE.to_owned()),
    ))
}

/// The list generators of one file, each of whose elements is a cluster.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ClusterList {
    /// The file with the ApplicationSet.
    pub(super) file: String,
    /// The key of an element that holds the cluster's name.
    pub(super) key: String,
}

/// What one layer of the settings says of the layout.
#[derive(Clone, Default)]
pub struct Description {
    pub chart: Option<String>,
    pub branch: Option<String>,
    pub namespace: Option<String>,
    pub cluster_lists: Option<Vec<ClusterList>>,
    pub envs: Option<EnvList>,
    pub paths: Paths,
    pub children: Children,
    pub argocd_per_cluster: Option<bool>,
    pub parent_project: Option<String>,
    pub projects: Option<Vec<String>>,
}

impl Description {
    pub(super) fn finds_clusters_by_pattern(&self) -> bool {
        self.paths.clusters.is_some() || self.cluster_lists.is_some()
    }

    /// Whether it gives one branch or namespace for the whole fleet. Such a fleet has none of the
    /// convention's envs.
    pub(super) fn has_own_envs(&self) -> bool {
        self.finds_clusters_by_pattern() || self.branch.is_some() || self.namespace.is_some()
    }

    /// Each key that `upper` gives takes the place of this one's.
    pub fn overridden_by(self, upper: Self) -> Self {
        if self.finds_clusters_by_pattern() {
            // What comes after such a layer says nothing of the layout.
            return self;
        }
        // Without values files, nothing of the convention applies.
        if upper.finds_clusters_by_pattern() {
            let paths = self.paths.overridden_by(upper.paths);
            let paths = Paths {
                parent: None,
                ..paths
            };
            return Self {
                paths,
                chart: self.chart,
                children: self.children,
                ..upper
            };
        }
        let paths = self.paths.overridden_by(upper.paths);
        let children = self.children.clone().overridden_by(upper.children);
        let envs = match upper.envs {
            envs if upper.branch.is_some() || upper.namespace.is_some() => envs,
            Some(envs) => Some(inherited(envs, &self.envs.unwrap_or_default(), &paths)),
            None => self.envs,
        };
        // The projects belong to the entries' keys, so another app list does not inherit them.
        let projects = if children.is_same_list(&self.children) {
            self.projects
        } else {
            None
        };
        Self {
            chart: upper.chart.or(self.chart),
            branch: upper.branch.or(self.branch),
            namespace: upper.namespace.or(self.namespace),
            cluster_lists: self.cluster_lists,
            envs,
            paths,
            children,
            argocd_per_cluster: upper.argocd_per_cluster.or(self.argocd_per_cluster),
            parent_project: upper.parent_project.or(self.parent_project),
            projects: upper.projects.or(projects),
        }
    }
}

impl Paths {
    fn overridden_by(self, upper: Self) -> Self {
        Self {
            parent: upper.parent.or(self.parent),
            values: upper.values.or(self.values),
            clusters: upper.clusters.or(self.clusters),
            files: upper.files.or(self.files),
            app_values: upper.app_values.or(self.app_values),
            charts: upper.charts.or(self.charts),
            projects: upper.projects.or(self.projects),
            ignore: upper.ignore.or(self.ignore),
        }
    }
}

impl Children {
    fn overridden_by(self, upper: Self) -> Self {
        Self {
            key: upper.key.or(self.key),
            form: upper.form.or(self.form),
            name: upper.name.or(self.name),
        }
    }

    pub(super) fn is_same_list(&self, other: &Self) -> bool {
        self.key == other.key && self.form == other.form
    }
}

/// A list of envs replaces the one below it, but an env with a name from there inherits the keys
/// that it leaves out.
fn inherited(envs: EnvList, below: &EnvList, paths: &Paths) -> EnvList {
    let has_kinds = paths
        .values
        .as_ref()
        .is_some_and(|values| values.contains("{kind}"));
    let inherit = |(name, own): (String, Option<EnvConfig>)| {
        let (own, base) = (
            own.unwrap_or_default(),
            below.get(&name).cloned().flatten().unwrap_or_default(),
        );
        let env = EnvConfig {
            branch: own.branch.or(base.branch),
            namespace: own.namespace.or(base.namespace),
            folder: own.folder.or(base.folder),
            kinds: if has_kinds {
                own.kinds.or(base.kinds)
            } else {
                own.kinds
            },
            apps_folder: own.apps_folder.or(base.apps_folder),
            aliases: own.aliases.or(base.aliases),
            hosts_argocd: own.hosts_argocd.or(base.hosts_argocd),
        };
        (name, Some(env))
    };
    envs.into_iter().map(inherit).collect()
}
