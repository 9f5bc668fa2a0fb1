//! A catalog app has what it needs, in an earlier wave, and nothing that it conflicts with.

use itertools::Itertools;

use crate::app_list::{Entry, Values};
use crate::finding::{Finding, Severity};
use crate::fleet::AppOfApps;
use crate::rules::Rule;
use crate::rules::rule::Scope;
use crate::settings::catalog::App;

pub static NEEDS: Rule = Rule {
    name: "app-needs",
    severity: Severity::Error,
    scopes: &[Scope::Values(needs)],
    explanation: "A [catalog](catalog.md) app needs another that is absent, or in a later wave.",
};

fn needs(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    let runs_on_twin = |need: &str| {
        cluster
            .cluster
            .twin()
            .and_then(|twin| twin.values())
            .is_some_and(|twin| twin.runs(need))
    };
    for (entry, app) in catalog_apps(cluster, values) {
        for need in &app.about.needs {
            let place = values.place(&entry.label);
            match values.entry(need).filter(|needed| needed.enabled) {
                Some(needed) if needed.wave() > entry.wave() => {
                    let finding = NEEDS
                        .at(
                            place,
                            format!("{} needs {need}, which is in a later wave", app.name),
                        )
                        .expected(format!("syncWave: {}", needed.wave().saturating_add(1)))
                        .related([values.place(&needed.label)]);
                    found.push(finding.hint("it would wait for an app that waits for it"));
                }
                None if !values.runs(need) && !runs_on_twin(need) => {
                    let finding = NEEDS
                        .at(
                            place,
                            format!("{} needs {need}, which this cluster does not run", app.name),
                        )
                        .expected(format!("an entry named {need}"));
                    found.push(
                        finding.hint(cluster.id().command(&["app", "add", need]).to_string()),
                    );
                }
                _ => {}
            }
        }
    }
}

pub static CONFLICT: Rule = Rule {
    name: "app-conflict",
    severity: Severity::Error,
    scopes: &[Scope::Values(conflicts)],
    explanation: "Two catalog apps manage the same resources.",
};

fn conflicts(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    for [(earlier, one), (later, other)] in catalog_apps(cluster, values)
        .into_iter()
        .array_combinations()
    {
        if one.conflicts_with(other) {
            let message = format!(
                "{} and {} manage the same resources",
                earlier.name, other.name
            );
            let finding = CONFLICT
                .at(values.place(&later.label), message)
                .related([values.place(&earlier.label)]);
            found.push(finding.hint("keep one of the two"));
        }
    }
}

fn catalog_apps<'a>(cluster: &'a AppOfApps<'_>, values: &'a Values) -> Vec<(&'a Entry, &'a App)> {
    let settings = &cluster.fleet().settings;
    // No app of the built-in catalog fits a team's chart, so that catalog need not be loaded for
    // one.
    if !cluster.chart().is_ours() && settings.team.is_none() {
        return Vec::new();
    }
    let Ok(catalog) = settings.catalog() else {
        return Vec::new();
    };
    values
        .running()
        .filter_map(|entry| Some((entry, catalog.app_of(entry, cluster.chart())?)))
        .collect()
}
