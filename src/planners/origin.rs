//! What `--app NAME` can mean: an app of the catalog, a chart folder, or another cluster's entry.

use indexmap::IndexMap;

use crate::compare::peers;
use crate::error::{Error, Result};
use crate::files::Found;
use crate::fleet::{Branch, Cluster, Fleet};
use crate::layout::ClusterId;
use crate::request::app_name;
use crate::settings::catalog::App;
use crate::{names, path, text};

pub enum AppOrigin<'a> {
    Catalog(&'a App),
    Folder {
        app: String,
        chart: String,
    },
    Cluster {
        app: String,
        lender: Cluster<'a>,
    },
    /// The chart's own values.yaml describes it, and it only has to be switched on.
    Switch(String),
}

impl AppOrigin<'_> {
    pub fn app(&self) -> &str {
        match self {
            Self::Catalog(app) => &app.name,
            Self::Folder { app, .. } | Self::Cluster { app, .. } | Self::Switch(app) => app,
        }
    }
}

/// Where the cluster `id` can get apps from.
#[derive(Clone, Copy)]
pub struct AppFinder<'a, 'i> {
    pub fleet: &'a Fleet,
    pub branch: &'a Branch,
    pub id: &'i ClusterId,
}

impl<'a> AppFinder<'a, '_> {
    /// On our chart the catalog comes first. On a team's, what its clusters run is the better
    /// guide.
    pub fn find(&self, typed: &str) -> Result<AppOrigin<'a>> {
        let chart = &self.branch.chart;
        let catalog = self
            .fleet
            .settings
            .catalog()?
            .get(typed)
            .filter(|app| app.fits(chart))
            .map(AppOrigin::Catalog);
        let switch = || {
            chart
                .default_of(typed)
                .map(|_| AppOrigin::Switch(typed.to_owned()))
        };
        let found = if chart.is_ours() {
            catalog
                .or_else(|| self.folder(typed))
                .or_else(|| self.borrowed(typed))
        } else {
            self.borrowed(typed)
                .or(catalog)
                .or_else(switch)
                .or_else(|| self.folder(typed))
        };
        found.ok_or_else(|| self.unknown("add", typed))
    }

    /// The app as the cluster `like` has it.
    pub fn lent_by(&self, like: &str, app: &str) -> Result<AppOrigin<'a>> {
        let lender = peers::named(self.fleet, like, self.id)?;
        let values = lender.require_values()?;
        if !values.runs(app) {
            return Err(Self::not_on(lender, app));
        }
        Ok(AppOrigin::Cluster {
            app: app.to_owned(),
            lender,
        })
    }

    pub(super) fn not_on(lender: Cluster<'_>, app: &str) -> Error {
        Error::usage(
            "unknown-app",
            format!("--like: {} has no app `{app}`", lender.id()),
        )
        .hints(text::did_you_mean(app, lender.apps()))
        .hint(format!(
            "`incubate list --app {app}` shows the clusters that have it"
        ))
    }

    pub fn unknown(&self, verb: &str, typed: &str) -> Error {
        let known = self.offered().unwrap_or_default();
        let is_built_in = self
            .catalog()
            .is_ok_and(|apps| apps.iter().any(|app| app.name == typed));
        Error::usage(
            "unknown-app",
            format!("there is no app `{typed}` to {verb} for {}", self.id),
        )
        .hints(text::did_you_mean(typed, known.keys()))
        .hints(is_built_in.then(|| {
            "the built-in catalog is written for incubate's own \
                 chart, and this repository has another"
                .to_owned()
        }))
        .hint(if known.is_empty() {
            "an app is a chart folder of the repository, \
                 or one of .incubate/catalog"
                .to_owned()
        } else {
            format!("there are {}", text::short_list(known.keys(), 20))
        })
    }

    /// The apps to choose from, each with a few words on what or where it is.
    pub fn offered(&self) -> Result<IndexMap<String, String>> {
        const LENDERS: usize = 20;
        let mut offered = IndexMap::new();
        let fits = |app: &&App| app.fits(&self.branch.chart) && app.suits(&self.id.env.name);
        for app in self.catalog()?.into_iter().filter(fits) {
            let lacks_files = app
                .about
                .requires
                .keys()
                .any(|path| self.branch.files.find(path) == Found::Nothing);
            let about = if lacks_files {
                format!("first see `incubate catalog {}`", app.name)
            } else {
                app.about.description.clone()
            };
            offered.insert(app.name.clone(), about);
        }
        for lender in peers::closest(self.fleet, self.id, self.id.kind)
            .into_iter()
            .take(LENDERS)
        {
            for app in lender.apps() {
                offered
                    .entry(app)
                    .or_insert_with(|| format!("as on {}", lender.id().name));
            }
        }
        for chart in self.chart_folders() {
            offered
                .entry(path::file_name(chart).to_owned())
                .or_insert_with(|| chart.to_owned());
        }
        Ok(offered)
    }

    /// The apps of the catalog. They are entries for an app list, so a layout without one has none.
    fn catalog(&self) -> Result<Vec<&'a App>> {
        let apps = self.fleet.settings.catalog()?.apps();
        Ok(apps
            .filter(|_| self.fleet.layout().has_app_list())
            .collect())
    }

    fn chart_folders(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let (files, own) = (&self.branch.files, &self.fleet.layout().app_list.chart);
        let charts = self
            .branch
            .owners
            .searched()
            .files
            .iter()
            .filter_map(|file| file.strip_suffix("/Chart.yaml"));
        let is_subchart = |chart: &str| {
            path::folder(chart)
                .strip_suffix("/charts")
                .is_some_and(|outer| files.has_file(&path::join(outer, "Chart.yaml")))
        };
        // It takes the chart of an app list to deploy a folder.
        let has_own = self.branch.chart.exists;
        charts.filter(move |chart| {
            has_own
                && chart != own
                && !is_subchart(chart)
                && names::is_label(path::file_name(chart))
        })
    }

    fn folder(&self, typed: &str) -> Option<AppOrigin<'a>> {
        let layout = self.fleet.layout();
        let as_path = if typed.contains('/') {
            path::resolve("", typed)
        } else {
            None
        };
        let usual = layout.chart_path(typed);
        let mut named = as_path
            .into_iter()
            .chain([usual])
            .filter(|chart| *chart != layout.app_list.chart);
        let chart =
            named.find(|chart| self.branch.files.has_file(&path::join(chart, "Chart.yaml")));
        let chart = chart.or_else(|| {
            self.chart_folders()
                .find(|chart| path::file_name(chart) == typed)
                .map(str::to_owned)
        })?;
        Some(AppOrigin::Folder {
            app: app_name(typed).to_owned(),
            chart,
        })
    }

    fn borrowed(&self, app: &str) -> Option<AppOrigin<'a>> {
        let same_chart =
            |lender: &Cluster<'_>| lender.chart().is_ours() == self.branch.chart.is_ours();
        let mut lenders = peers::lenders(self.fleet, self.id, app)
            .into_iter()
            .filter(same_chart);
        lenders.find_map(|lender| {
            lender.values().filter(|values| values.runs(app))?;
            Some(AppOrigin::Cluster {
                app: app.to_owned(),
                lender,
            })
        })
    }
}
