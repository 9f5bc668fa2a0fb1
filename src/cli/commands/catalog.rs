//! `incubate catalog`.

use itertools::Itertools;

use crate::cli::output::{BOLD, paint};
use crate::cli::preview;
use crate::cli::terminal::Terminal;
use crate::error::Result;
use crate::ops::catalog::AppSummary;
use crate::secret;
use crate::{ops, text};

pub fn run(terminal: &Terminal, name: Option<&str>) -> Result<()> {
    if let Some(name) = name {
        let (app, entry) = ops::catalog::explain(terminal.context(), name)?;
        terminal.painted_data(&explain(&app, &entry));
        terminal.report().add("apps", [app]);
    } else {
        let apps = ops::catalog::list(terminal.context())?;
        let row = |app: &AppSummary| {
            vec![
                app.name.clone(),
                tags(app).join(","),
                app.description.clone(),
            ]
        };
        terminal.data(&(preview::table(&apps.iter().map(row).collect_vec()).join("\n") + "\n"));
        terminal.report().add("apps", apps);
    }
    Ok(())
}

fn tags(app: &AppSummary) -> Vec<&'static str> {
    let tags = [("default", app.default), ("team", !app.built_in)];
    tags.into_iter()
        .filter(|(_, applies)| *applies)
        .map(|(tag, _)| tag)
        .collect()
}

fn explain(app: &AppSummary, entry: &str) -> String {
    let facts = [
        ("Tags", text::list(tags(app))),
        ("Wave", app.wave.to_string()),
        ("Needs", text::list(&app.needs)),
        ("Conflicts with", text::list(&app.conflicts)),
        ("Only for", text::list(&app.envs)),
        ("Starter files", text::list(&app.files)),
    ];
    let facts: Vec<_> = facts
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| vec![name.to_owned(), value])
        .collect();
    let questions = app.questions.iter().map(|(key, question)| {
        let default = question
            .default
            .as_deref()
            .map_or("required".to_owned(), |default| {
                format!(
                    "default: {}",
                    if default.is_empty() { "none" } else { default }
                )
            });
        vec![
            format!("--set {}.{key}=", app.name),
            format!("{} ({default})", question.prompt),
        ]
    });
    let required = app.requires.iter().flat_map(|(path, commands)| {
        [format!("{path}, which these commands add:")]
            .into_iter()
            .chain(commands.iter().map(|command| format!("  {command}")))
    });
    let sections = [
        (
            format!("{}: {}", app.name, app.description),
            preview::table(&facts),
        ),
        (
            "Questions".to_owned(),
            preview::table(&questions.collect::<Vec<_>>()),
        ),
        ("The repository must hold".to_owned(), required.collect()),
        ("Left to you".to_owned(), app.notes.clone()),
        (
            "Its entry".to_owned(),
            entry.lines().map(str::to_owned).collect(),
        ),
    ];
    let section = |(title, lines): (String, Vec<String>)| {
        format!(
            "{}\n{}",
            paint(BOLD, &title),
            preview::listing(lines.iter().map(|line| secret::printable(line)), 2)
        )
    };
    sections
        .into_iter()
        .filter(|(_, lines)| !lines.is_empty())
        .map(section)
        .join("\n")
}
