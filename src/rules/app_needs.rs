//! A catalog app has what it needs, in an earlier wave, and nothing that it conflicts with.

use super::Rule;
use crate::finding::Finding;
use crate::fleet::AppOfApps;
use crate::layout::Entry;
use crate::settings::catalog::App;
use crate::text;

pub const NEEDS: Rule = Rule::error("app-needs");
pub const CONFLICT: Rule = Rule::error("app-conflict");

pub fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let (settings, ours) = (&cluster.fleet.settings, cluster.chart().is_ours());
    let Some(values) = cluster.values.as_ref().filter(|_| ours || settings.team.is_some()) else { return };
    let Ok(catalog) = settings.catalog() else { return };
    let known: Vec<(&Entry, &App)> =
        values.running().filter_map(|entry| Some((entry, catalog.app_of(entry, cluster.chart())?))).collect();

    for (index, (entry, app)) in known.iter().enumerate() {
        for need in &app.about.needs {
            let place = values.place(&entry.label);
            match values.entry(need).filter(|needed| needed.enabled) {
                Some(needed) if needed.wave() > entry.wave() => {
                    let finding =
                        NEEDS.at(place, format!("{} needs {need}, which is in a later wave", app.name));
                    let expected = format!("syncWave: {}", needed.wave().saturating_add(1));
                    found.push(
                        finding
                            .expected(expected)
                            .related([values.place(&needed.label)])
                            .hint("it would wait for an app that waits for it"),
                    );
                }
                None if !values.runs(need)
                    && !cluster.twin().and_then(|twin| twin.values()).is_some_and(|twin| twin.runs(need)) =>
                {
                    let command = ["incubate", "app", "add", need]
                        .map(str::to_owned)
                        .into_iter()
                        .chain(cluster.id().flags());
                    let finding = NEEDS
                        .at(place, format!("{} needs {need}, which this cluster does not run", app.name));
                    found.push(finding.expected(format!("an entry named {need}")).hint(text::shell(command)));
                }
                _ => {}
            }
        }
        for (other, _) in known[..index].iter().filter(|(_, other)| app.conflicts_with(other)) {
            let finding = CONFLICT.at(
                values.place(&entry.label),
                format!("{} and {} manage the same resources", other.name, app.name),
            );
            found.push(finding.related([values.place(&other.label)]).hint("keep one of the two"));
        }
    }
}
