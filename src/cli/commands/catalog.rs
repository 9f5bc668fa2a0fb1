//! `incubate catalog`.

use serde_json::{Value, json};

use crate::cli::preview;
use crate::cli::session::{self, Session};
use crate::cli::ui::{BOLD, Ui, paint};
use crate::error::{Error, Result};
use crate::settings::catalog::{App, Catalog};
use crate::settings::{Flags, Settings};
use crate::text;

pub fn run(ui: &Ui, name: Option<&str>) -> Result<()> {
    let settings = match Session::open(ui) {
        Err(error) if error.code == session::not_a_repository().code => {
            Settings::load(session::given_settings(ui)?, Flags::default())?.into()
        }
        opened => opened?.settings,
    };
    let catalog = settings.catalog()?;
    let unknown = |name: &str| {
        Error::usage("unknown-app", format!("the catalog has no app `{name}`"))
            .hints(text::did_you_mean(name, catalog.apps().map(|app| &app.name)))
            .hint("`incubate catalog` lists them")
    };
    let one = name.map(|name| catalog.get(name).ok_or_else(|| unknown(name))).transpose()?;
    let apps: Vec<_> = one.map_or_else(|| catalog.apps().collect(), |app| vec![app]);
    ui.report()
        .add("apps", apps.iter().map(|app| as_json(&settings, catalog, app)).collect::<Result<Vec<_>>>()?);
    match one {
        Some(app) => ui.painted_data(&explain(&settings, catalog, app)?),
        None => {
            let row = |app: &&App| {
                vec![app.name.clone(), tags(&settings, app).join(","), app.about.description.clone()]
            };
            ui.data(&(preview::table(&apps.iter().map(row).collect::<Vec<_>>()).join("\n") + "\n"));
        }
    }
    Ok(())
}

fn tags(settings: &Settings, app: &App) -> Vec<&'static str> {
    let tags = [("default", settings.default_apps.contains(&app.name)), ("team", !app.built_in)];
    tags.into_iter().filter(|(_, applies)| *applies).map(|(tag, _)| tag).collect()
}

fn conflicts<'c>(catalog: &'c Catalog, app: &App) -> Vec<&'c str> {
    catalog.apps().filter(|other| app.conflicts_with(other)).map(|other| other.name.as_str()).collect()
}

fn as_json(settings: &Settings, catalog: &Catalog, app: &App) -> Result<Value> {
    let about = &app.about;
    Ok(json!({
        "name": app.name, "description": about.description, "default": settings.default_apps.contains(&app.name), "builtIn": app.built_in,
        "needs": about.needs, "conflicts": conflicts(catalog, app), "wave": catalog.wave(app, &|_| None), "envs": about.envs,
        "questions": about.questions, "requires": about.requires, "files": app.starter_names()?, "notes": about.notes,
    }))
}

fn explain(settings: &Settings, catalog: &Catalog, app: &App) -> Result<String> {
    let about = &app.about;
    let facts = [
        ("Tags", text::list(tags(settings, app))),
        ("Wave", catalog.wave(app, &|_| None).to_string()),
        ("Needs", text::list(&about.needs)),
        ("Conflicts with", text::list(conflicts(catalog, app))),
        ("Only for", text::list(&about.envs)),
        ("Starter files", text::list(app.starter_names()?)),
    ];
    let facts: Vec<_> = facts
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| vec![name.to_owned(), value])
        .collect();
    let questions = about.questions.iter().map(|(key, question)| {
        let default = question.default.as_deref().map_or("required".to_owned(), |default| {
            format!("default: {}", if default.is_empty() { "none" } else { default })
        });
        vec![format!("--set {}.{key}=", app.name), format!("{} ({default})", question.prompt)]
    });
    let required = about.requires.iter().flat_map(|(path, commands)| {
        [format!("{path}, which these commands add:")]
            .into_iter()
            .chain(commands.iter().map(|command| format!("  {command}")))
    });
    let sections = [
        (format!("{}: {}", app.name, about.description), preview::table(&facts)),
        ("Questions".to_owned(), preview::table(&questions.collect::<Vec<_>>())),
        ("The repository must hold".to_owned(), required.collect()),
        ("Left to you".to_owned(), about.notes.clone()),
        ("Its entry".to_owned(), app.entry_source()?.lines().map(str::to_owned).collect()),
    ];
    let section = |(title, lines): (String, Vec<String>)| {
        format!(
            "{}\n{}",
            paint(BOLD, &title),
            preview::listing(lines.iter().map(|line| text::printable(line)), 2)
        )
    };
    Ok(sections
        .into_iter()
        .filter(|(_, lines)| !lines.is_empty())
        .map(section)
        .collect::<Vec<_>>()
        .join("\n"))
}
