//! The variables and the apps' questions that a draft needs answered.

use itertools::Itertools;

use super::draft::{Addition, Draft};
use super::origin::AppOrigin;
use crate::error::{Error, Result};
use crate::files::Found;
use crate::plan::{OpenQuestion, UniqueAnswer};
use crate::request::{HiddenAnswer, UnusedInput};
use crate::settings::Questions;
use crate::settings::catalog::App;
use crate::settings::template::{self, Variables};
use crate::text;

/// Asks for the team's variables that `is_needed` accepts.
pub fn ask_variables<'a>(draft: &mut Draft<'a>, is_needed: impl Fn(&str) -> bool) -> Result<()> {
    // Loading them finds a variable that none uses, which must not be asked for.
    draft.fleet.settings.templates()?;
    let needed = draft
        .fleet
        .settings
        .variables
        .iter()
        .filter(|(name, _)| is_needed(name));
    draft.variables = answered(
        draft,
        None,
        &needed
            .map(|(name, question)| (name.clone(), question.clone()))
            .collect(),
    )?;
    Ok(())
}

/// Asks only for the team's variables that adding `origins` renders.
pub fn ask_variables_of<'a>(draft: &mut Draft<'a>, origins: &[AppOrigin<'_>]) -> Result<()> {
    let templates = &draft.fleet.settings.templates()?.set;
    ask_variables(draft, |name| {
        origins.iter().any(|origin| match origin {
            AppOrigin::Catalog(app) => app.uses(name).unwrap_or_default(),
            AppOrigin::Folder { .. } => [template::ENTRY, template::APP_VALUES]
                .iter()
                .any(|file| templates.variables_of(file).contains(name)),
            AppOrigin::Cluster { .. } | AppOrigin::Switch(_) => false,
        })
    })
}

/// Puts the apps' questions before any of them is rendered, so that all missing answers show at
/// once.
pub fn ask<'a>(draft: &mut Draft<'a>, origins: Vec<AppOrigin<'a>>) -> Result<Vec<Addition<'a>>> {
    let with_answers = |origin: AppOrigin<'a>| {
        let variables = match &origin {
            AppOrigin::Catalog(app) => {
                admit(draft, app)?;
                answered(draft, Some(&app.name), &app.about.questions)?
            }
            _ => draft.variables.clone(),
        };
        Ok(Addition { origin, variables })
    };
    origins.into_iter().map(with_answers).collect()
}

/// The variables with `questions` answered as far as they can be. The open ones go into the
/// plan.
fn answered<'a>(
    draft: &mut Draft<'a>,
    app: Option<&String>,
    questions: &Questions,
) -> Result<Variables> {
    let mut variables = draft.variables.clone();
    for (key, question) in questions {
        let name = app.map_or_else(|| key.clone(), |app| format!("{app}.{key}"));
        let given = draft.inputs.set.get(&name).map(|answer| &**answer);
        match given {
            Some(answer) if HiddenAnswer::has_stand_in(answer) => {}
            Some(answer) => question.accept(&name, answer)?,
            None => draft.plan.questions.push(OpenQuestion {
                name: name.clone(),
                question: question.clone(),
                is_of_default_app: app
                    .is_some_and(|app| draft.fleet.settings.default_apps.contains(app)),
            }),
        }
        let value = given
            .or(question.default.as_deref())
            .unwrap_or_default()
            .to_owned();
        variables = variables.with(key, value.as_str());
        if question.unique && !value.is_empty() {
            draft.plan.unique_answers.push(UniqueAnswer {
                cluster: draft.id.clone(),
                app: app.cloned(),
                name: name.clone(),
                value,
                place: None,
            });
        }
        draft.settable.insert(name);
    }
    Ok(variables)
}

fn admit<'a>(draft: &Draft<'a>, app: &App) -> Result<()> {
    let (name, on) = (&app.name, &draft.id.env.branch);
    if !app.suits(&draft.id.env.name) {
        return Err(Error::usage(
            "app-env",
            format!("{name} is not for {}", draft.id.env.name),
        )
        .hint(format!("it is for {}", text::list(&app.about.envs))));
    }
    if let Some(version) = draft
        .branch
        .chart
        .version
        .filter(|version| *version < app.about.min_incubate_chart)
    {
        let message = format!(
            "{name} needs version {} of the chart, and {on} has version {version}",
            app.about.min_incubate_chart
        );
        return Err(
            Error::refused("chart-too-old", message).hint("`incubate init` proposes the upgrade")
        );
    }
    match app
        .about
        .requires
        .iter()
        .find(|(required, _)| draft.branch.files.find(required) == Found::Nothing)
    {
        Some((required, commands)) => Err(Error::refused(
            "app-files-missing",
            format!("{name} needs {required}, which is not on {on}"),
        )
        .hint(format!(
            "run this in a checkout of {on}, and merge the result: {}",
            commands.join(" && ")
        ))),
        None => Ok(()),
    }
}

pub fn unused_inputs<'a>(draft: &Draft<'a>) -> Vec<UnusedInput> {
    let takes = if draft.settable.is_empty() {
        "it answers a fact of a copy, a variable of the settings, or a catalog app that is being added"
            .to_owned()
    } else {
        format!("--set takes {}", text::list(&draft.settable))
    };
    let unknown = |name: &String| {
        let error = Error::usage(
            "unknown-variable",
            format!("--set {name}: nothing here asks for that"),
        );
        UnusedInput::new(
            name,
            error
                .hints(text::did_you_mean(name, &draft.settable))
                .hint(&takes),
        )
    };
    let mut unused = draft
        .inputs
        .set
        .keys()
        .filter(|name| !draft.settable.contains(*name))
        .map(unknown)
        .collect_vec();
    // While answers are missing, not everything has been copied yet.
    if draft.is_complete() {
        unused.extend(draft.copier.unmatched());
    }
    unused
}
