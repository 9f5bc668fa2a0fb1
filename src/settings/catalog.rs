//! The known apps: one folder each, with `app.yaml`, an entry and starter files.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::Deserialize;

use super::template::{self, TemplateSet, Variables};
use super::{Layer, Questions, question};
use crate::app_list::{Chart, Entry};
use crate::error::{Error, Result};
use crate::files::File;
use crate::yaml::typed;
use crate::{names, path, text};

const FOLDER: &str = "catalog";
const STARTERS: &str = "files/";

/// `app.yaml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct About {
    pub description: String,
    /// Apps that must be there, in an earlier wave.
    pub needs: Vec<String>,
    pub conflicts: Vec<String>,
    /// The earliest wave. Needs may push it later.
    pub wave: i32,
    /// The only envs that it is for, if any are listed.
    pub envs: Vec<String>,
    /// The oldest `incubate/chart-version` that can render its entry.
    pub min_incubate_chart: u32,
    pub questions: Questions,
    /// Paths that the repository must hold, each with the commands that put it there.
    pub requires: BTreeMap<String, Vec<String>>,
    /// What the user has to do that incubate cannot.
    pub notes: Vec<String>,
}

pub struct App {
    pub name: String,
    pub about: About,
    pub built_in: bool,
    layer: Layer,
    templates: OnceLock<Result<TemplateSet>>,
}

impl App {
    fn folder(&self) -> String {
        path::join(FOLDER, &self.name)
    }

    fn templates(&self) -> Result<&TemplateSet> {
        let compile = || {
            let set = TemplateSet::compile(template::read_sources(&self.layer, &self.folder())?)?;
            match self.about.questions.keys().find(|name| !set.uses(name)) {
                Some(unused) => Err(self
                    .fault(format!(
                        "asks for `{unused}`, which none of its templates uses"
                    ))
                    .hint("use it, or take it out of `questions`")),
                None => Ok(set),
            }
        };
        self.templates
            .get_or_init(compile)
            .as_ref()
            .map_err(Error::clone)
    }

    fn fault(&self, message: String) -> Error {
        Error::refused(
            "invalid-catalog",
            format!("{} {message}", self.layer.shown(&self.folder())),
        )
    }

    pub fn uses(&self, variable: &str) -> Result<bool> {
        Ok(self.templates()?.uses(variable))
    }

    pub fn entry_source(&self) -> Result<String> {
        self.layer
            .text(&path::join(&self.folder(), template::ENTRY))?
            .ok_or_else(|| {
                self.fault(format!("has no {}", template::ENTRY))
                    .hint("that file holds the app's entry in the values file")
            })
    }

    pub fn entry(&self, variables: &Variables) -> Result<String> {
        self.entry_source()?;
        self.templates()?.render(template::ENTRY, variables)
    }

    fn starter_sources(&self) -> Result<Vec<String>> {
        Ok(self
            .layer
            .below(&self.folder())?
            .into_iter()
            .filter(|name| name.starts_with(STARTERS))
            .collect())
    }

    pub fn starter_names(&self) -> Result<Vec<String>> {
        Ok(self
            .starter_sources()?
            .iter()
            .map(|source| starter_name(source))
            .collect())
    }

    /// Each starter file, by its name in the app's values folder.
    pub fn starters(&self, variables: &Variables) -> Result<Vec<(String, File)>> {
        let starter = |source: &String| {
            let bytes = if source.ends_with(template::SUFFIX) {
                self.templates()?.render(source, variables)?.into_bytes()
            } else {
                self.layer
                    .read(&path::join(&self.folder(), source))?
                    .unwrap_or_default()
            };
            Ok((starter_name(source), File::plain(bytes)))
        };
        self.starter_sources()?.iter().map(starter).collect()
    }

    /// The built-in catalog is written for incubate's chart; a team's catalog, for whichever chart
    /// it has.
    pub fn fits(&self, chart: &Chart) -> bool {
        chart.is_ours() || !self.built_in
    }

    pub fn suits(&self, env: &str) -> bool {
        self.about.envs.is_empty() || self.about.envs.iter().any(|allowed| allowed == env)
    }

    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.about.conflicts.contains(&other.name) || other.about.conflicts.contains(&self.name)
    }
}

fn starter_name(source: &str) -> String {
    source.strip_suffix(template::SUFFIX).unwrap_or(source)[STARTERS.len()..].to_owned()
}

pub struct Catalog(BTreeMap<String, App>);

impl Catalog {
    /// A team's app replaces the built-in one of that name, as a whole.
    pub(super) fn load(team: Option<&Layer>) -> Result<Self> {
        let mut apps = BTreeMap::new();
        let layers = [(Layer::built_in(), true)]
            .into_iter()
            .chain(team.map(|team| (team, false)));
        for (layer, built_in) in layers {
            let files = layer.below(FOLDER)?;
            let folders: indexmap::IndexSet<_> = files
                .iter()
                .filter_map(|file| Some(file.split_once('/')?.0))
                .collect();
            for name in folders {
                let mut app = App {
                    name: name.to_owned(),
                    about: About::default(),
                    built_in,
                    layer: layer.clone(),
                    templates: OnceLock::new(),
                };
                if !names::is_label(name) {
                    return Err(app
                        .fault("cannot be an app's name".to_owned())
                        .hint("use lower-case letters, digits and `-`"));
                }
                let document = layer.document(&format!("{FOLDER}/{name}/app"))?;
                let document = document.ok_or_else(|| {
                    app.fault("has no app.yaml".to_owned())
                        .hint("add one with a `description`")
                })?;
                app.about = typed::read(&document)?;
                question::check(
                    &document,
                    "questions",
                    &app.about.questions,
                    &template::VARIABLES,
                )?;
                apps.insert(name.to_owned(), app);
            }
        }
        let catalog = Self(apps);
        catalog
            .apps()
            .try_for_each(|app| catalog.with_needs(app).map(drop))?;
        Ok(catalog)
    }

    pub fn apps(&self) -> impl Iterator<Item = &App> {
        self.0.values()
    }

    pub fn get(&self, name: &str) -> Option<&App> {
        self.0.get(name)
    }

    /// The app that `entry` stands for. A chart folder that merely shares its name is not that app.
    pub fn app_of(&self, entry: &Entry, chart: &Chart) -> Option<&App> {
        self.get(&entry.name)
            .filter(|app| app.fits(chart) && !(app.built_in && entry.chart_dir().is_some()))
    }

    pub(super) fn uses(&self, variable: &str) -> Result<bool> {
        self.apps()
            .filter(|app| !app.built_in)
            .try_fold(false, |used, app| Ok(used || app.uses(variable)?))
    }

    /// `app` after all that it needs, each once.
    pub fn with_needs<'a>(&'a self, app: &'a App) -> Result<Vec<&'a App>> {
        let mut ordered = Vec::new();
        self.visit(app, &mut Vec::new(), &mut ordered)?;
        Ok(ordered)
    }

    fn visit<'a>(
        &'a self,
        app: &'a App,
        trail: &mut Vec<&'a str>,
        ordered: &mut Vec<&'a App>,
    ) -> Result<()> {
        if let Some(start) = trail.iter().position(|name| *name == app.name) {
            let cycle = [&trail[start..], &[&app.name]].concat().join(" needs ");
            return Err(Error::refused(
                "catalog-cycle",
                format!("the catalog has a cycle: {cycle}"),
            )
            .hint("take one of them out of `needs` in its app.yaml"));
        }
        if ordered.iter().any(|done| done.name == app.name) {
            return Ok(());
        }
        trail.push(&app.name);
        for need in &app.about.needs {
            let needed = self.get(need).ok_or_else(|| {
                app.fault(format!("needs `{need}`, which is not in the catalog"))
                    .hints(text::did_you_mean(need, self.0.keys()))
                    .hint("`incubate catalog` lists the apps")
            })?;
            self.visit(needed, trail, ordered)?;
        }
        trail.pop();
        ordered.push(app);
        Ok(())
    }

    /// One wave after the latest of its needs. `placed` gives the wave of an app that a cluster
    /// already has.
    pub fn wave(&self, app: &App, placed: &dyn Fn(&str) -> Option<i32>) -> i32 {
        let wave_of =
            |need: &String| placed(need).or_else(|| Some(self.wave(self.get(need)?, placed)));
        app.about
            .needs
            .iter()
            .filter_map(wave_of)
            .map(|wave| wave.saturating_add(1))
            .fold(app.about.wave, i32::max)
    }
}
