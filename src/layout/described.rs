//! Turns what the settings say into a `Layout`, and points at the line of a value that is wrong.

use std::sync::Arc;

use super::config::{Description, EnvConfig, EnvList, NONE, Paths};
use super::env::{Env, Envs, Kind};
use super::pattern::Pattern;
use super::shape::{ByPattern, Ignored, OwnPaths, Parents, Projects};
use super::{Layout, LayoutSource, OwnPattern, Trust};
use crate::app_list::{AppList, Keys};
use crate::error::Result;
use crate::path::RepoPath;
use crate::yaml::{Document, typed};
use crate::{git, names, text};

const CLUSTER_SLOTS: &[&str] = &["env", "cluster", "kind", "folder"];
const APP_SLOTS: &[&str] = &["env", "cluster", "kind", "folder", "app"];
const LABEL_HINT: &str = "use lower-case letters, digits and `-`";

/// `description` holds the merged layers, of which `document` is the top one. Where it agrees with
/// `convention`, more is known than the settings can say.
pub fn described(
    description: &Description,
    convention: &Description,
    document: &Document,
    source: LayoutSource,
) -> Result<Layout> {
    let reader = Reader(document);
    let Description {
        paths, children, ..
    } = description;
    let values = reader.path("values", paths.values.as_ref(), CLUSTER_SLOTS, &["cluster"])?;
    let envs = reader.all_envs(description, &values)?;
    let by_pattern = ByPattern {
        clusters: reader.paths("clusters", &paths.clusters)?,
        lists: description.cluster_lists.clone().unwrap_or_default(),
    };
    let by_pattern = description
        .finds_clusters_by_pattern()
        .then_some(by_pattern);
    let is_conventional = by_pattern.is_none() && children.is_same_list(&convention.children);
    let app_list = AppList {
        chart: reader.folder(&["chart"], description.chart.as_deref().unwrap_or_default())?,
        key: children.key.clone().unwrap_or_default(),
        form: children.form.unwrap_or_default(),
        keys: if is_conventional {
            Keys::AppSpec
        } else {
            Keys::Unknown
        },
    };
    let mut own_paths = reader.own_paths(paths, &convention.paths, values)?;
    own_paths.all = own_patterns(&own_paths, by_pattern.as_ref(), &source);
    let child_name = children.name.as_ref();
    let child_name =
        child_name.map(|name| reader.pattern(&["children", "name"], name, APP_SLOTS, &["app"]));
    Ok(Layout {
        envs,
        own_paths,
        app_list: Arc::new(app_list),
        child_name: child_name.transpose()?,
        charts: reader.path("charts", paths.charts.as_ref(), &["app"], &["app"])?,
        projects: Projects {
            of_parents: description.parent_project.clone().unwrap_or_default(),
            of_children: description.projects.clone().unwrap_or_default(),
            files: reader.path(
                "projects",
                paths.projects.as_ref(),
                &["namespace", "project"],
                &["project"],
            )?,
        },
        argocd_per_cluster: description.argocd_per_cluster.unwrap_or_default(),
        has_own_envs: description.has_own_envs(),
        by_pattern,
        source,
        doubt: None,
    })
}

/// The patterns that make a cluster one come first.
fn own_patterns(
    paths: &OwnPaths,
    by_pattern: Option<&ByPattern>,
    source: &LayoutSource,
) -> Vec<Arc<OwnPattern>> {
    let of_files = match source {
        LayoutSource::Inferred => Trust::Guessed,
        LayoutSource::Settings | LayoutSource::Convention => Trust::Stated,
    };
    let telling = by_pattern.iter().flat_map(|telling| &telling.clusters);
    let starters = by_pattern
        .is_none()
        .then_some((&paths.app_values, Trust::StarterFiles));
    let all = telling
        .map(|shape| (shape, Trust::Stated))
        .chain(paths.files.iter().map(|shape| (shape, of_files)))
        .chain(starters);
    all.map(|(shape, trust)| {
        Arc::new(OwnPattern {
            shape: shape.clone(),
            trust,
        })
    })
    .collect()
}

struct Reader<'a>(&'a Document);

impl Reader<'_> {
    fn refuse<T>(
        &self,
        keys: &[&str],
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Result<T> {
        Err(typed::fault_at(self.0, keys, message, hint))
    }

    /// The pattern at `paths.KEY`.
    fn path(
        &self,
        key: &str,
        text: Option<&String>,
        allowed: &[&str],
        required: &[&str],
    ) -> Result<Pattern> {
        self.pattern(
            &["paths", key],
            text.map_or("", String::as_str),
            allowed,
            required,
        )
    }

    fn paths(&self, key: &str, texts: &Option<Vec<String>>) -> Result<Vec<Pattern>> {
        let texts = texts.iter().flatten();
        texts
            .map(|text| self.path(key, Some(text), APP_SLOTS, &["cluster"]))
            .collect()
    }

    fn own_paths(&self, paths: &Paths, convention: &Paths, values: Pattern) -> Result<OwnPaths> {
        let parent = paths.parent.as_ref();
        let parents = if parent.is_none_or(|parent| parent == NONE) {
            Parents::None
        } else if paths.parent == convention.parent {
            Parents::Incubators(self.path("parent", parent, CLUSTER_SLOTS, &[])?)
        } else {
            Parents::Own(self.path("parent", parent, CLUSTER_SLOTS, &["cluster"])?)
        };
        Ok(OwnPaths {
            parents,
            values,
            files: self.paths("files", &paths.files)?,
            app_values: self.path(
                "appValues",
                paths.app_values.as_ref(),
                APP_SLOTS,
                &["cluster", "app"],
            )?,
            all: Vec::new(),
            ignored: Ignored {
                globs: self.globs(paths.ignore.as_deref().unwrap_or_default())?,
                skeleton: None,
            },
        })
    }

    fn all_envs(&self, description: &Description, values: &Pattern) -> Result<Envs> {
        let Description {
            envs,
            branch,
            namespace,
            ..
        } = description.clone();
        let given = branch
            .as_ref()
            .map(|_| "branch")
            .or(namespace.as_ref().map(|_| "namespace"));
        match given {
            // The convention's paths have an env in them, and each of its envs has a branch.
            Some(key) if !description.finds_clusters_by_pattern() && values.has("kind") => self.refuse(
                &[key],
                format!("`{key}` goes with paths.clusters, clusterLists or a paths.values of your own"),
                "here, each of `envs` has its own",
            ),
            _ if description.has_own_envs() => self.envs_with_defaults(envs, branch, namespace, values),
            _ => self.envs(envs.unwrap_or_default(), values),
        }
    }

    fn pattern(
        &self,
        keys: &[&str],
        text: &str,
        allowed: &[&str],
        required: &[&str],
    ) -> Result<Pattern> {
        Pattern::parse(&self.folder(keys, text)?, allowed, required).or_else(|cause| {
            let slots = text::list(allowed.iter().map(|slot| format!("{{{slot}}}")));
            self.refuse(keys, cause, format!("this pattern may use {slots}"))
        })
    }

    fn folder(&self, keys: &[&str], path: &str) -> Result<String> {
        if path.contains('\\')
            || path
                .split('/')
                .next()
                .is_some_and(|first| first.contains(':'))
            || path.contains(char::is_control)
        {
            let message = format!("`{path}` is not a path inside the repository");
            return self.refuse(
                keys,
                message,
                "write it from the repository's root, with `/`",
            );
        }
        match RepoPath::new(path.trim_start_matches("./").trim_end_matches('/')) {
            Ok(path) => Ok(path.as_str().to_owned()),
            Err(error) => self.refuse(keys, error.message, text::clauses(&error.hints)),
        }
    }

    fn globs(&self, globs: &[String]) -> Result<globset::GlobSet> {
        let parsed: Result<Vec<_>, _> = globs.iter().map(|glob| globset::Glob::new(glob)).collect();
        parsed.and_then(globset::GlobSet::new).or_else(|cause| {
            self.refuse(
                &["paths", "ignore"],
                cause.to_string(),
                "write globs such as `values/*/common-*.yaml`",
            )
        })
    }

    fn envs(&self, listed: EnvList, values: &Pattern) -> Result<Envs> {
        if listed.is_empty() {
            return self.refuse(&["envs"], "there are no envs", "list at least one");
        }
        let envs = listed.into_iter().map(|(name, env)| {
            self.env(&name, env.unwrap_or_default(), values)
                .map(Arc::new)
        });
        envs.collect::<Result<_>>().map(Envs)
    }

    /// A fleet without envs has one that has no name.
    fn envs_with_defaults(
        &self,
        listed: Option<EnvList>,
        branch: Option<String>,
        namespace: Option<String>,
        values: &Pattern,
    ) -> Result<Envs> {
        let completed = |env: Option<EnvConfig>| {
            let env = env.unwrap_or_default();
            EnvConfig {
                branch: env.branch.or(branch.clone()).or(Some("main".to_owned())),
                namespace: env
                    .namespace
                    .or(namespace.clone())
                    .or(Some(names::ARGOCD_NAMESPACE.to_owned())),
                kinds: None,
                ..env
            }
        };
        let Some(listed) = listed else {
            let env = self.env("fleet", completed(None), values)?;
            return Ok(Envs(vec![Arc::new(Env {
                name: String::new(),
                ..env
            })]));
        };
        self.envs(
            listed
                .into_iter()
                .map(|(name, env)| (name, Some(completed(env))))
                .collect(),
            values,
        )
    }

    fn env(&self, name: &str, config: EnvConfig, values: &Pattern) -> Result<Env> {
        let at = |key| ["envs", name, key];
        let required = |key, value: Option<String>| match value {
            Some(value) => Ok(value),
            None => self.refuse(
                &at(key),
                format!("the env {name} has no {key}"),
                "give each env a branch and a namespace",
            ),
        };
        let folder = |key, path: Option<String>| {
            path.filter(|path| path != NONE)
                .map(|path| self.folder(&at(key), &path))
                .transpose()
        };

        if !names::is_label(name) {
            return self.refuse(
                &at(""),
                format!("`{name}` cannot be an env's name"),
                LABEL_HINT,
            );
        }
        let branch = required("branch", config.branch)?;
        if !git::is_branch_name(&branch) {
            let hint = "`git check-ref-format --branch` tells what git accepts";
            return self.refuse(
                &at("branch"),
                format!("`{branch}` cannot be a branch"),
                hint,
            );
        }
        let namespace = required("namespace", config.namespace)?;
        if !names::is_label(&namespace) {
            return self.refuse(
                &at("namespace"),
                format!("`{namespace}` cannot be a namespace"),
                LABEL_HINT,
            );
        }
        let kinds = config
            .kinds
            .filter(|kinds| !kinds.is_empty())
            .unwrap_or(vec![Kind::Infra]);
        if kinds.contains(&Kind::Apps) && !values.has("kind") {
            return self.refuse(
                &at("kinds"),
                "both kinds would have the same values file",
                "put {kind} in paths.values",
            );
        }
        let env = Env {
            name: name.to_owned(),
            aliases: config.aliases.unwrap_or_default(),
            branch,
            namespace,
            kinds,
            folder: folder("folder", config.folder)?,
            apps_folder: folder("appsFolder", config.apps_folder)?,
            hosts_argocd: config.hosts_argocd.unwrap_or_default(),
        };
        if env.folder.is_none() && values.has("folder") {
            let message = format!("paths.values uses {{folder}}, and the env {name} has none");
            return self.refuse(&at("folder"), message, "give it a folder");
        }
        Ok(env)
    }
}
