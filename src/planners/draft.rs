//! A cluster's values file in the making: apps are added to it one by one, each with its files.

use std::collections::BTreeSet;

use super::AppFinder;
use super::origin::AppOrigin;
use crate::app_list::{self, Values};
use crate::compare::{self, peers};
use crate::copy::{Copier, FleetCache, passwords};
use crate::error::{Error, Result};
use crate::files::File;
use crate::finding::Place;
use crate::fleet::{Branch, Fleet};
use crate::layout::{ClusterId, Kind};
use crate::plan::{Placements, Plan};
use crate::request::{Inputs, app_name};
use crate::settings::template::{self, Variables};
use crate::{names, path, rules, secret, text};

pub struct Draft<'a> {
    pub fleet: &'a Fleet,
    pub branch: &'a Branch,
    pub id: &'a ClusterId,
    pub plan: Plan,
    pub copier: Copier<'a>,
    pub variables: Variables,
    pub(super) inputs: &'a Inputs,
    /// The apps of the cluster's other kind.
    on_twin: Vec<String>,
    /// Every name that `--set` could have given.
    pub(super) settable: BTreeSet<String>,
}

impl<'a> Draft<'a> {
    pub fn new(
        cache: &'a FleetCache<'a>,
        branch: &'a Branch,
        id: &'a ClusterId,
        destination: &str,
        inputs: &'a Inputs,
        placements: &Placements,
    ) -> Result<Self> {
        let fleet = cache.fleet;
        let layout = fleet.layout();
        let (parent_name, values_path) = (layout.parent_name(id), layout.values_path(id));
        let release_name = if parent_name.len() > names::MAX_RELEASE {
            names::shorten(&id.name, names::MAX_RELEASE)
        } else {
            ""
        };
        let variables = Variables::default().with_all([
            ("env", id.env.name.as_str()),
            ("cluster", &id.name),
            ("kind", id.kind.as_str()),
            ("destination", destination),
            ("branch", &id.env.branch),
            ("argocd_namespace", &id.env.namespace),
            ("repo_url", fleet.url().map_or("", |url| url.as_str())),
            ("chart", &layout.app_list.chart),
            ("children_key", &layout.app_list.key),
            ("parent_name", &parent_name),
            ("parent_project", &layout.projects.of_parents),
            ("release_name", release_name),
            ("values_path", &values_path),
            (
                "values_file",
                &path::relative(&layout.app_list.chart, &values_path),
            ),
        ]);
        let plan = Plan {
            clusters: vec![id.clone()],
            ..Plan::default()
        };
        let copier = Copier::new(cache, branch, id, inputs, placements.clone());
        let on_twin = fleet
            .twin(branch, id)
            .map(|twin| twin.apps())
            .unwrap_or_default();
        Ok(Self {
            fleet,
            branch,
            id,
            plan,
            copier,
            variables,
            inputs,
            on_twin,
            settable: BTreeSet::new(),
        })
    }

    pub fn app_finder(&self) -> AppFinder<'a, 'a> {
        AppFinder {
            fleet: self.fleet,
            branch: self.branch,
            id: self.id,
        }
    }

    /// One app in both kinds of a cluster would give two parents one child.
    pub fn require_not_on_twin<'n>(
        &self,
        apps: impl Iterator<Item = &'n str>,
        remedy: &str,
    ) -> Result<()> {
        let both: Vec<_> = apps
            .filter(|app| self.on_twin.iter().any(|other| other == app))
            .collect();
        if both.is_empty() {
            return Ok(());
        }
        let message = format!(
            "{} runs {} already, from its other values file",
            self.id.name,
            text::list(&both)
        );
        Err(Error::refused("app-in-both-kinds", message).hint(format!(
            "two parents would own one child; {remedy} {}",
            both.join(",")
        )))
    }

    /// Where each of `typed` comes from, after whatever it needs. Apps that run already are left
    /// out.
    pub fn resolve(
        &mut self,
        typed: &[&str],
        running: &[String],
        without: &BTreeSet<String>,
    ) -> Result<Vec<AppOrigin<'a>>> {
        let catalog = self.fleet.settings.catalog()?;
        self.require_not_on_twin(typed.iter().map(|typed| app_name(typed)), "do without")?;
        let mut resolved: Vec<AppOrigin<'a>> = Vec::new();
        for name in typed
            .iter()
            .filter(|typed| !running.iter().any(|app| app == app_name(typed)))
        {
            let origin = self.app_finder().find(name)?;
            let needs = if let AppOrigin::Catalog(app) = &origin {
                catalog.with_needs(app)?
            } else {
                Vec::new()
            };
            for need in needs
                .iter()
                .map(|need| need.name.as_str())
                .filter(|need| *need != origin.app())
            {
                if without.contains(need) {
                    return Err(Error::usage(
                        "need-left-out",
                        format!("{name} needs {need}, which --without leaves out"),
                    )
                    .hint(format!("keep {need}, or leave out {name} too")));
                }
                if !running.iter().chain(&self.on_twin).any(|app| app == need)
                    && resolved.iter().all(|other| other.app() != need)
                {
                    self.plan.notes.extend(
                        (!typed.contains(&need))
                            .then(|| format!("Added {need}, which {name} needs.")),
                    );
                    resolved.push(self.app_finder().find(need)?);
                }
            }
            if resolved.iter().all(|other| other.app() != origin.app()) {
                resolved.push(origin);
            }
        }
        Ok(resolved)
    }

    pub fn add(
        &mut self,
        values: Values,
        Addition { origin, variables }: Addition<'a>,
    ) -> Result<Values> {
        let (layout, app) = (self.fleet.layout(), origin.app().to_owned());
        let values_dir = self.values_dir(&values, &app);
        let variables = variables.with_all([("app", app.as_str()), ("values_dir", &values_dir)]);
        let (snippet, starters) = match origin {
            AppOrigin::Catalog(known) => {
                let wave = self
                    .fleet
                    .settings
                    .catalog()?
                    .wave(known, &|need| Some(values.entry(need)?.wave()));
                let variables = variables.with("wave", i64::from(wave));
                (known.entry(&variables)?, known.starters(&variables)?)
            }
            AppOrigin::Folder { chart, .. }
                if layout.app_list.suits_built_in_templates()
                    || self
                        .fleet
                        .settings
                        .templates()?
                        .is_overridden(template::ENTRY) =>
            {
                let (templates, variables) = (
                    &self.fleet.settings.templates()?.set,
                    variables.with("chart_dir", chart.as_str()),
                );
                let entry = templates.render(template::ENTRY, &variables)?;
                let starter = entry
                    .contains(&values_dir)
                    .then(|| templates.render(template::APP_VALUES, &variables))
                    .transpose()?;
                (
                    entry,
                    starter
                        .map(|text| ("values.yaml".to_owned(), File::plain(text)))
                        .into_iter()
                        .collect(),
                )
            }
            AppOrigin::Folder { .. } | AppOrigin::Switch(_) => {
                (app_list::edit::bare_snippet(&values, &app), Vec::new())
            }
            AppOrigin::Cluster { lender, .. } => {
                let entry = self
                    .copier
                    .borrow(&mut self.plan, lender, &app, Some(&values))?;
                (entry.unwrap_or_default(), Vec::new())
            }
        };
        for (name, file) in starters {
            names::require_portable("invalid-value", &app)?;
            let path = path::join(&values_dir, &name);
            if values.entry(&app).is_none() || !self.branch.files.has_file(&path) {
                self.plan.create(&self.branch.files, &path, file)?;
            }
        }
        app_list::edit::with_app(&values, &app, &snippet)
    }

    /// Beside the other entries' folders where the file or the fleet shows how, else as the
    /// settings say.
    fn values_dir(&self, values: &Values, app: &str) -> String {
        let beside = |values: &Values, owner: &ClusterId| {
            values.running().find_map(|entry| {
                let folder = entry
                    .values_dir()
                    .filter(|folder| text::contains_whole(folder, &owner.name))?;
                let (before, after) = folder.rsplit_once(&entry.name).filter(|(before, _)| {
                    !entry.name.contains(&owner.name) || before.contains(&owner.name)
                })?;
                path::resolve("", &format!("{before}{app}{after}"))
                    .map(|folder| compare::moved(&folder, owner, self.id))
            })
        };
        let on_another = || {
            if self.branch.chart.is_ours() {
                return None;
            }
            let mut others = Kind::ALL.into_iter().flat_map(|kind| {
                peers::closest(self.fleet, self.id, kind)
                    .into_iter()
                    .take(3)
            });
            others.find_map(|other| beside(&*other.values()?, other.id()))
        };
        beside(values, self.id)
            .or_else(on_another)
            .unwrap_or_else(|| self.fleet.layout().app_values_path(self.id, app))
    }

    /// Makes the changes of `--value`, settles the claims, and lists what is left to review of the copied text.
    pub fn review_copies(&mut self) -> Result<()> {
        self.copier.set_values(&mut self.plan)?;
        self.copier.review(&mut self.plan);
        Ok(())
    }

    /// The plan, with the settings' rule levels applied to its review list.
    pub fn finish(mut self) -> Plan {
        for answer in &mut self.plan.unique_answers {
            answer.place = self.plan.changes.iter().find_map(|change| {
                let written = change.file.as_ref()?.text()?;
                Some(Place::within(
                    change.path.as_str(),
                    written,
                    text::find_whole(written, &answer.value).next()?,
                ))
            });
        }
        let secret_answers = &self.plan.secret_answers | &self.secret_answers();
        Plan {
            review: rules::in_order_of_risk(&self.fleet.settings, self.plan.review),
            secret_answers,
            ..self.plan
        }
    }

    pub fn is_complete(&self) -> bool {
        self.plan.missing_flags().is_empty()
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
}

/// An app to add, with its questions answered.
pub struct Addition<'a> {
    pub(super) origin: AppOrigin<'a>,
    pub(super) variables: Variables,
}
