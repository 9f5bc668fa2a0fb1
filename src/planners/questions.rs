//! The variables and the apps' questions that a draft needs answered.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::draft::Draft;
use super::origin::AppOrigin;
use crate::copy::passwords;
use crate::error::{Error, Result};
use crate::files::{File, Found};
use crate::plan::OpenQuestion;
use crate::plan::UniqueAnswer;
use crate::request::{HiddenAnswer, UnusedInput};
use crate::settings::Questions;
use crate::settings::catalog::App;
use crate::settings::template::{self, Variables};
use crate::{secret, text};

/// An app to add, with its questions answered.
pub struct Addition<'a> {
    pub(super) origin: AppOrigin<'a>,
    pub(super) variables: Variables,
}

impl<'a> Draft<'a> {
    /// Asks for the team's variables that `is_needed` accepts.
    pub fn ask_variables(&mut self, is_needed: impl Fn(&str) -> bool) -> Result<()> {
        // Loading them finds a variable that none uses, which must not be asked for.
        self.fleet.settings.templates()?;
        let needed = self
            .fleet
            .settings
            .variables
            .iter()
            .filter(|(name, _)| is_needed(name));
        self.variables = self.answered(
            None,
            &needed
                .map(|(name, question)| (name.clone(), question.clone()))
                .collect(),
        )?;
        Ok(())
    }

    /// Asks only for the team's variables that adding `origins` renders.
    pub fn ask_variables_of(&mut self, origins: &[AppOrigin<'_>]) -> Result<()> {
        let templates = &self.fleet.settings.templates()?.set;
        self.ask_variables(|name| {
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
    pub fn ask(&mut self, origins: Vec<AppOrigin<'a>>) -> Result<Vec<Addition<'a>>> {
        let with_answers = |origin: AppOrigin<'a>| {
            let variables = match &origin {
                AppOrigin::Catalog(app) => {
                    self.admit(app)?;
                    self.answered(Some(&app.name), &app.about.questions)?
                }
                _ => self.variables.clone(),
            };
            Ok(Addition { origin, variables })
        };
        origins.into_iter().map(with_answers).collect()
    }

    /// The variables with `questions` answered as far as they can be. The open ones go into the
    /// plan.
    fn answered(&mut self, app: Option<&String>, questions: &Questions) -> Result<Variables> {
        let mut variables = self.variables.clone();
        for (key, question) in questions {
            let name = app.map_or_else(|| key.clone(), |app| format!("{app}.{key}"));
            let given = self.inputs.set.get(&name).map(|answer| &**answer);
            match given {
                Some(answer) if HiddenAnswer::has_stand_in(answer) => {}
                Some(answer) => question.accept(&name, answer)?,
                None => self.plan.questions.push(OpenQuestion {
                    name: name.clone(),
                    question: question.clone(),
                    is_of_default_app: app
                        .is_some_and(|app| self.fleet.settings.default_apps.contains(app)),
                }),
            }
            let value = given
                .or(question.default.as_deref())
                .unwrap_or_default()
                .to_owned();
            variables = variables.with(key, value.as_str());
            if question.unique && !value.is_empty() {
                self.plan.unique_answers.push(UniqueAnswer {
                    cluster: self.id.clone(),
                    app: app.cloned(),
                    name: name.clone(),
                    value,
                    place: None,
                });
            }
            self.settable.insert(name);
        }
        Ok(variables)
    }

    pub fn is_complete(&self) -> bool {
        self.plan.missing_flags().is_empty()
    }

    fn admit(&self, app: &App) -> Result<()> {
        let (name, on) = (&app.name, &self.id.env.branch);
        if !app.suits(&self.id.env.name) {
            return Err(
                Error::usage("app-env", format!("{name} is not for {}", self.id.env.name))
                    .hint(format!("it is for {}", text::list(&app.about.envs))),
            );
        }
        if let Some(version) = self
            .branch
            .chart
            .version
            .filter(|version| *version < app.about.min_incubate_chart)
        {
            let message = format!(
                "{name} needs version {} of the chart, and {on} has version {version}",
                app.about.min_incubate_chart
            );
            return Err(Error::refused("chart-too-old", message)
                .hint("`incubate init` proposes the upgrade"));
        }
        match app
            .about
            .requires
            .iter()
            .find(|(required, _)| self.branch.files.find(required) == Found::Nothing)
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

    /// The answers that are passwords, going by what they replace and where they end up.
    pub(super) fn secret_answers(&self) -> BTreeSet<String> {
        let mut answers = self.inputs.texts().peekable();
        if answers.peek().is_none() {
            return BTreeSet::new();
        }
        let mut secrets: Vec<_> = self.copier.secrets().collect();
        for change in &self.plan.changes {
            let Some(written) = change.file.as_ref().and_then(File::text) else {
                continue;
            };
            if secret::reason(change.path.as_str(), written.as_bytes()).is_some() {
                secrets.push(written.to_owned());
            }
            secrets.extend(
                passwords::find(written)
                    .into_iter()
                    .map(|password| password.value),
            );
        }
        let is_secret = |answer: &&str| {
            secrets.iter().any(|secret| {
                text::contains_whole(secret, answer) || text::contains_whole(answer, secret)
            })
        };
        answers.filter(is_secret).map(str::to_owned).collect()
    }

    pub fn unused_inputs(&self) -> Vec<UnusedInput> {
        let takes = if self.settable.is_empty() {
            "it sets a variable of the settings, or answers a catalog app that is being added"
                .to_owned()
        } else {
            format!("--set takes {}", text::list(&self.settable))
        };
        let unknown = |name: &String| {
            let error = Error::usage(
                "unknown-variable",
                format!("--set {name}: nothing here asks for that"),
            );
            UnusedInput::new(
                name,
                error
                    .hints(text::did_you_mean(name, &self.settable))
                    .hint(&takes),
            )
        };
        let mut unused = self
            .inputs
            .set
            .keys()
            .filter(|name| !self.settable.contains(*name))
            .map(unknown)
            .collect_vec();
        // While answers are missing, not everything has been copied yet.
        if self.is_complete() {
            unused.extend(self.copier.unmatched());
        }
        unused
    }
}
