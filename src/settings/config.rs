//! `config.yaml`: its keys, and how a team's file is laid over the built-in one.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer};

use super::{Layer, Questions, Settings, question, template};
use crate::error::Result;
use crate::layout::{Env, Kind, Layout, Pattern};
use crate::path::RepoPath;
use crate::repo_url::RepoUrl;
use crate::yaml::{Document, typed};
use crate::{git, names, rules, text};

const VERSION: &str = "1";
/// Written where a built-in value is to be taken away.
const NONE: &str = "none";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Config {
    version: Option<String>,
    #[serde(rename = "repoURL")]
    repo_url: Option<String>,
    forge: Option<Forge>,
    chart: Option<String>,
    envs: Option<IndexMap<String, Option<EnvConfig>>>,
    paths: Option<Paths>,
    children: Option<Children>,
    argocd_per_cluster: Option<bool>,
    parent_project: Option<String>,
    projects: Option<Vec<String>>,
    default_apps: Option<Vec<String>>,
    variables: Option<Questions>,
    rules: Option<BTreeMap<String, Level>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct EnvConfig {
    branch: Option<String>,
    namespace: Option<String>,
    #[serde(deserialize_with = "null_is_none")]
    folder: Option<String>,
    kinds: Option<Vec<Kind>>,
    apps_folder: Option<String>,
    aliases: Option<Vec<String>>,
    hosts_argocd: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Paths {
    #[serde(deserialize_with = "null_is_none")]
    parent: Option<String>,
    values: Option<String>,
    files: Option<Vec<String>>,
    app_values: Option<String>,
    charts: Option<String>,
    projects: Option<String>,
    ignore: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Children {
    key: Option<String>,
    form: Option<Form>,
    name: Option<String>,
}

/// How a values file lists its children.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// Objects with a `name`.
    #[default]
    List,
    /// Names to objects, which `enabled: false` switches off.
    Map,
    /// Names to `true` or `false`.
    Booleans,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Forge {
    Github,
    Gitlab,
}

fn null_is_none<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    Ok(Some(Option::deserialize(value)?.unwrap_or_else(|| NONE.to_owned())))
}

/// `documents` is the built-in file, and then the team's if there is one.
pub(super) fn lay(documents: &[Document], team: Option<Layer>) -> Result<Settings> {
    let mut configs = documents.iter().map(read).collect::<Result<Vec<_>>>()?.into_iter();
    let (base, own) = (configs.next().unwrap_or_default(), configs.next().unwrap_or_default());
    let check = Checker(&documents[documents.len() - 1]);
    let (base_paths, paths) = (base.paths.unwrap_or_default(), own.paths.unwrap_or_default());
    let (base_children, children) = (base.children.unwrap_or_default(), own.children.unwrap_or_default());

    let same = |own: &Option<String>, base: &Option<String>| own.is_none() || own == base;
    let incubator_parents = same(&paths.parent, &base_paths.parent);
    let incubator_values =
        same(&children.key, &base_children.key) && children.form.is_none_or(|form| form == Form::List);

    let per_cluster = ["env", "cluster", "kind", "folder"];
    let per_app = ["env", "cluster", "kind", "folder", "app"];
    let pattern = |key: &str, text: Option<String>, allowed: &[&str], required: &[&str]| {
        check.pattern(&["paths", key], &text.unwrap_or_default(), allowed, required)
    };
    let parent = paths.parent.or(base_paths.parent).filter(|parent| parent != NONE);
    let values = pattern("values", paths.values.or(base_paths.values), &per_cluster, &["cluster"])?;
    let files =
        paths.files.into_iter().flatten().map(|file| pattern("files", Some(file), &per_app, &["cluster"]));
    let child_name =
        children.name.map(|name| check.pattern(&["children", "name"], &name, &per_app, &["app"]));
    let base_envs = base.envs.unwrap_or_default();

    let layout = Layout {
        envs: check.envs(own.envs.as_ref().unwrap_or(&base_envs), &base_envs, &values)?,
        chart: check.folder(&["chart"], &own.chart.or(base.chart).unwrap_or_default())?,
        parent: parent
            .map(|parent| pattern("parent", Some(parent), &per_cluster, &["cluster"]))
            .transpose()?,
        files: files.collect::<Result<_>>()?,
        app_values: pattern(
            "appValues",
            paths.app_values.or(base_paths.app_values),
            &per_app,
            &["cluster", "app"],
        )?,
        charts: pattern("charts", paths.charts.or(base_paths.charts), &["app"], &["app"])?,
        project_files: pattern(
            "projects",
            paths.projects.or(base_paths.projects),
            &["namespace", "project"],
            &["project"],
        )?,
        ignored: check.globs(&paths.ignore.unwrap_or_default())?,
        children_key: children.key.or(base_children.key).unwrap_or_default(),
        form: children.form.or(base_children.form).unwrap_or_default(),
        child_name: child_name.transpose()?,
        argocd_per_cluster: own.argocd_per_cluster.unwrap_or_default(),
        parent_project: own.parent_project.or(base.parent_project).unwrap_or_default(),
        projects: own.projects.or(base.projects.filter(|_| incubator_values)).unwrap_or_default(),
        values,
        incubator_parents,
        incubator_values,
    };
    let variables = own.variables.unwrap_or_default();
    question::check(check.0, "variables", &variables, &template::VARIABLES)?;
    let repo_url = own.repo_url.map(|url| RepoUrl::parse(&url)).transpose();
    Ok(Settings {
        layout,
        repo_url: repo_url.map_err(|error| {
            typed::fault_at(check.0, &["repoURL"], error.message, text::clauses(&error.hints))
        })?,
        forge: own.forge,
        default_apps: own.default_apps.or(base.default_apps).unwrap_or_default(),
        variables,
        rule_levels: check.rule_levels(own.rules.unwrap_or_default())?,
        team,
        templates: Default::default(),
        catalog: Default::default(),
    })
}

fn read(document: &Document) -> Result<Config> {
    // The version comes first: a later format's keys would only be reported as unknown.
    let version = document.root().map(|root| root.text_at("version"));
    if let Some(Some(other)) = version.filter(|version| *version != Some(VERSION)) {
        let message =
            format!("this is version {other} of the settings, and this incubate reads version {VERSION}");
        return Err(typed::fault_at(
            document,
            &["version"],
            message,
            "upgrade incubate, or write `version: 1`",
        ));
    }
    let config: Config = typed::read(document)?;
    if version.is_some() && config.version.is_none() {
        return Err(typed::fault_at(
            document,
            &[],
            "the settings have no version",
            "start the file with `version: 1`",
        ));
    }
    Ok(config)
}

/// Turns raw values into checked ones, and points at the line of one that is wrong.
struct Checker<'a>(&'a Document);

impl Checker<'_> {
    fn require(&self, holds: bool, keys: &[&str], message: String, hint: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(typed::fault_at(self.0, keys, message, hint)) }
    }

    fn pattern(&self, keys: &[&str], text: &str, allowed: &[&str], required: &[&str]) -> Result<Pattern> {
        let pattern = Pattern::parse(&self.folder(keys, text)?, allowed, required);
        let slots = text::list(allowed.iter().map(|slot| format!("{{{slot}}}")));
        pattern.map_err(|cause| typed::fault_at(self.0, keys, cause, format!("this pattern may use {slots}")))
    }

    fn folder(&self, keys: &[&str], path: &str) -> Result<String> {
        let is_portable = !path.contains(['\\', ':']) && !path.contains(char::is_control);
        self.require(
            is_portable,
            keys,
            format!("`{path}` is not a path inside the repository"),
            "write it from the repository's root, with `/`",
        )?;
        match RepoPath::new(path.trim_start_matches("./").trim_end_matches('/')) {
            Ok(path) => Ok(path.as_str().to_owned()),
            Err(error) => Err(typed::fault_at(self.0, keys, error.message, text::clauses(&error.hints))),
        }
    }

    fn globs(&self, globs: &[String]) -> Result<globset::GlobSet> {
        let parsed: Result<Vec<_>, _> = globs.iter().map(|glob| globset::Glob::new(glob)).collect();
        parsed.and_then(globset::GlobSet::new).map_err(|cause| {
            typed::fault_at(
                self.0,
                &["paths", "ignore"],
                cause.to_string(),
                "write globs such as `values/*/common-*.yaml`",
            )
        })
    }

    fn rule_levels(&self, levels: BTreeMap<String, Level>) -> Result<BTreeMap<String, Level>> {
        let known = || rules::ALL.iter().map(|rule| rule.name);
        for name in levels.keys() {
            let hint =
                text::did_you_mean(name, known()).unwrap_or_else(|| "the manual lists every rule".to_owned());
            self.require(
                known().any(|rule| rule == name),
                &["rules", name],
                format!("unknown rule `{name}`"),
                &hint,
            )?;
        }
        Ok(levels)
    }

    /// A team's list replaces the built-in one; an env with a built-in name inherits what it leaves out.
    fn envs(
        &self,
        listed: &IndexMap<String, Option<EnvConfig>>,
        built_in: &IndexMap<String, Option<EnvConfig>>,
        values: &Pattern,
    ) -> Result<Vec<Arc<Env>>> {
        self.require(!listed.is_empty(), &["envs"], "there are no envs".to_owned(), "list at least one")?;
        let env = |(name, own): (&String, &Option<EnvConfig>)| {
            let base = built_in.get(name).cloned().flatten().unwrap_or_default();
            self.env(name, own.clone().unwrap_or_default(), base, values).map(Arc::new)
        };
        listed.iter().map(env).collect()
    }

    fn env(&self, name: &str, own: EnvConfig, base: EnvConfig, values: &Pattern) -> Result<Env> {
        let at = |key| ["envs", name, key];
        let given = |key, value: Option<String>| {
            let hint = "give each env a branch and a namespace";
            value.ok_or_else(|| {
                typed::fault_at(self.0, &at(key), format!("the env {name} has no {key}"), hint)
            })
        };
        let dns = "use lower-case letters, digits and `-`";
        self.require(names::is_label(name), &at(""), format!("`{name}` cannot be an env's name"), dns)?;
        let branch = given("branch", own.branch.or(base.branch))?;
        let hint = "`git check-ref-format --branch` tells what git accepts";
        self.require(
            git::is_branch_name(&branch),
            &at("branch"),
            format!("`{branch}` cannot be a branch"),
            hint,
        )?;
        let namespace = given("namespace", own.namespace.or(base.namespace))?;
        self.require(
            names::is_label(&namespace),
            &at("namespace"),
            format!("`{namespace}` cannot be a namespace"),
            dns,
        )?;

        let message = "both kinds would have the same values file".to_owned();
        let asks_for_apps = own.kinds.as_ref().is_some_and(|kinds| kinds.contains(&Kind::Apps));
        self.require(
            !asks_for_apps || values.has("kind"),
            &at("kinds"),
            message,
            "put {kind} in paths.values",
        )?;
        let mut kinds = own.kinds.or(base.kinds.filter(|_| values.has("kind"))).unwrap_or_default();
        if kinds.is_empty() {
            kinds.push(Kind::Infra);
        }
        let folder = |key, path: Option<String>| {
            path.filter(|path| path != NONE).map(|path| self.folder(&at(key), &path)).transpose()
        };
        let env = Env {
            name: name.to_owned(),
            aliases: own.aliases.or(base.aliases).unwrap_or_default(),
            branch,
            namespace,
            kinds,
            folder: folder("folder", own.folder.or(base.folder))?,
            apps_folder: folder("appsFolder", own.apps_folder.or(base.apps_folder))?,
            hosts_argocd: own.hosts_argocd.or(base.hosts_argocd).unwrap_or_default(),
        };
        let message = format!("paths.values uses {{folder}}, and the env {name} has none");
        self.require(
            env.folder.is_some() || !values.has("folder"),
            &at("folder"),
            message,
            "give it a folder",
        )?;
        Ok(env)
    }
}
