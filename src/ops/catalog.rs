//! `incubate catalog`.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::{CommitOptions, Context, FleetRepo, find_settings};
use crate::error::{Error, Result};
use crate::settings::catalog::App;
use crate::settings::{Questions, Settings};
use crate::text;

/// The names are the keys of `--format json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AppSummary {
    pub name: String,
    pub description: String,
    pub default: bool,
    pub built_in: bool,
    pub needs: Vec<String>,
    pub conflicts: Vec<String>,
    pub wave: i32,
    pub envs: Vec<String>,
    pub questions: Questions,
    pub requires: BTreeMap<String, Vec<String>>,
    pub files: Vec<String>,
    pub notes: Vec<String>,
}

pub fn list(context: Context<'_>) -> Result<Vec<AppSummary>> {
    let settings = settings(context)?;
    settings
        .catalog()?
        .apps()
        .map(|app| summary(&settings, app))
        .collect()
}

/// One app, with the template of its entry.
pub fn explain(context: Context<'_>, name: &str) -> Result<(AppSummary, String)> {
    let settings = settings(context)?;
    let catalog = settings.catalog()?;
    let app = catalog.get(name).ok_or_else(|| {
        Error::usage("unknown-app", format!("the catalog has no app `{name}`"))
            .hints(text::did_you_mean(
                name,
                catalog.apps().map(|app| &app.name),
            ))
            .hint("`incubate catalog` lists them")
    })?;
    Ok((summary(&settings, app)?, app.entry_source()?))
}

/// The catalog can be read outside a repository too.
fn settings(context: Context<'_>) -> Result<Arc<Settings>> {
    match FleetRepo::discover(context, CommitOptions::default())? {
        Some(repo) => Ok(repo.settings),
        None => find_settings::load(find_settings::given(context)?, None),
    }
}

fn summary(settings: &Settings, app: &App) -> Result<AppSummary> {
    let (catalog, about) = (settings.catalog()?, &app.about);
    Ok(AppSummary {
        name: app.name.clone(),
        description: about.description.clone(),
        default: settings.default_apps.contains(&app.name),
        built_in: app.built_in,
        needs: about.needs.clone(),
        conflicts: catalog
            .apps()
            .filter(|other| app.conflicts_with(other))
            .map(|other| other.name.clone())
            .collect(),
        wave: catalog.wave(app, &|_| None),
        envs: about.envs.clone(),
        questions: about.questions.clone(),
        requires: about.requires.clone(),
        files: app.starter_names()?,
        notes: about.notes.clone(),
    })
}
