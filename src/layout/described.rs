//! Turns what the settings say into a `Layout`, and points at the line of a value that is wrong.

use std::sync::Arc;

use super::app_list::{AppList, Keys};
use super::config::{Description, EnvConfig, EnvList, NONE};
use super::copies::Copies;
use super::env::{Env, Envs, Kind};
use super::pattern::Pattern;
use super::{Layout, LayoutSource, OwnPaths, Parents, Projects};
use crate::error::Result;
use crate::path::RepoPath;
use crate::yaml::{Document, typed};
use crate::{git, names, text};

const CLUSTER_SLOTS: &[&str] = &["env", "cluster", "kind", "folder"];
const APP_SLOTS: &[&str] = &["env", "cluster", "kind", "folder", "app"];
const LABEL_HINT: &str = "use lower-case letters, digits and `-`";

impl Layout {
    /// `described` holds the merged layers, of which `document` is the top one.
    /// Where it agrees with `convention`, more is known than the settings can say.
    pub fn described(
        described: Description,
        convention: &Description,
        document: &Document,
        source: LayoutSource,
    ) -> Result<Self> {
        let has_copies = described.has_copies();
        let Description {
            chart,
            branch,
            namespace,
            cluster_lists,
            envs,
            paths,
            children,
            argocd_per_cluster,
            parent_project,
            projects,
        } = described;
        let reader = Reader(document);
        let path = |key, text: Option<String>, allowed, required| {
            reader.pattern(
                &["paths", key],
                &text.unwrap_or_default(),
                allowed,
                required,
            )
        };

        let values = path("values", paths.values, CLUSTER_SLOTS, &["cluster"])?;
        let envs = if has_copies {
            reader.envs_of_copies(envs, branch, namespace, &values)?
        } else if let Some(key) = [("branch", branch), ("namespace", namespace)]
            .into_iter()
            .find_map(|(key, value)| value.map(|_| key))
        {
            return reader.refuse(
                &[key],
                format!("`{key}` goes with paths.clusters or clusterLists"),
                "here, each of `envs` has its own",
            );
        } else {
            reader.envs(envs.unwrap_or_default(), &values)?
        };
        let telling = paths
            .clusters
            .into_iter()
            .flatten()
            .map(|place| path("clusters", Some(place), APP_SLOTS, &["cluster"]));
        let copies = Copies {
            clusters: telling.collect::<Result<_>>()?,
            lists: cluster_lists.unwrap_or_default(),
        };
        let chart = reader.folder(&["chart"], &chart.unwrap_or_default())?;
        let parents = match paths.parent {
            parent if parent.as_deref().is_none_or(|parent| parent == NONE) => Parents::None,
            parent if parent == convention.paths.parent => {
                Parents::Incubators(path("parent", parent, CLUSTER_SLOTS, &[])?)
            }
            parent => Parents::Own(path("parent", parent, CLUSTER_SLOTS, &["cluster"])?),
        };
        let files = paths
            .files
            .into_iter()
            .flatten()
            .map(|file| path("files", Some(file), APP_SLOTS, &["cluster"]));
        let own_paths = OwnPaths {
            parents,
            values,
            files: files.collect::<Result<_>>()?,
            app_values: path(
                "appValues",
                paths.app_values,
                APP_SLOTS,
                &["cluster", "app"],
            )?,
            ignored: reader.globs(&paths.ignore.unwrap_or_default())?,
        };
        let keys = if !has_copies && children.is_same_list(&convention.children) {
            Keys::AppSpec
        } else {
            Keys::Unknown
        };
        let child_name = children
            .name
            .map(|name| reader.pattern(&["children", "name"], &name, APP_SLOTS, &["app"]));
        let app_list = AppList {
            chart,
            key: children.key.unwrap_or_default(),
            form: children.form.unwrap_or_default(),
            keys,
            child_name: child_name.transpose()?,
        };
        Ok(Self {
            envs,
            own_paths,
            app_list: Arc::new(app_list),
            charts: path("charts", paths.charts, &["app"], &["app"])?,
            projects: Projects {
                of_parents: parent_project.unwrap_or_default(),
                of_children: projects.unwrap_or_default(),
                files: path(
                    "projects",
                    paths.projects,
                    &["namespace", "project"],
                    &["project"],
                )?,
            },
            argocd_per_cluster: argocd_per_cluster.unwrap_or_default(),
            copies: has_copies.then_some(copies),
            source,
        })
    }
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
    fn envs_of_copies(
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
