//! Copies an app list, or one entry of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::aim_app_list;
use super::renaming::Renaming;
use super::texts::Texts;
use crate::app_list::{self, Values, other_kind};
use crate::compare::{self, NameMap};
use crate::error::{Error, Result};
use crate::files::Found;
use crate::fleet::{Branch, Cluster};
use crate::plan::Plan;
use crate::yaml::Document;
use crate::{path, secret, text};

/// The sibling's values without the apps `without`.
pub(super) fn without(theirs: &Values, without: &BTreeSet<String>) -> Result<Values> {
    let mut running = without.iter().filter(|app| theirs.runs(app));
    running.try_fold(theirs.clone(), |values, app| {
        app_list::edit::without_app(&values, app)
    })
}

/// The first values file of a kind, from one of the other kind. It has none of that one's apps.
pub(super) fn of_other_kind<'a>(
    texts: &mut Texts<'a>,
    plan: &mut Plan,
    name_map: &Arc<NameMap<'a>>,
    theirs: &Values,
) -> Result<Values> {
    let sibling = name_map.sibling;
    let heading = format!("The {} of {}.", texts.id.kind, sibling.id().name);
    let kept = Values::new(
        other_kind::without_entries(theirs, &heading)?,
        sibling.chart(),
    );
    let taken = match other_kind::cluster_keys(theirs)[..] {
        [one, other] => format!("{one} and {other}"),
        _ => "the settings".to_owned(),
    };
    plan.notes.push(format!(
        "Took {taken} from {}, and none of its apps.",
        sibling.id()
    ));
    copy(texts, plan, name_map, &kept)
}

/// The new cluster's values, from `kept`, which is what it takes of the sibling's.
pub(super) fn copy<'a>(
    texts: &mut Texts<'a>,
    plan: &mut Plan,
    name_map: &Arc<NameMap<'a>>,
    kept: &Values,
) -> Result<Values> {
    let (
        sibling,
        Document {
            path: source, text, ..
        },
    ) = (name_map.sibling, &kept.document);
    if let Some(reason) = secret::reason(source, text.as_bytes()) {
        return Err(Error::refused(
            "secret-in-values",
            format!("{source} {reason}, and secrets are never copied"),
        )
        .hint("leave that app out with --without, or choose another cluster with --like"));
    }
    if let Some((error, apps)) = lacking_charts(texts, sibling, kept, &kept.apps) {
        return Err(error.hint(format!("or leave it out: --without {apps}")));
    }
    let renaming = aim_app_list::edits(name_map, kept, texts.destination.as_deref(), plan)?;
    let path = sibling.layout().values_path(texts.id);
    let copy = texts.copy_text(
        name_map,
        compare::map_path(name_map, source),
        &path,
        "",
        text,
        renaming,
    );
    let document = Document::parse(&path, texts.keep(copy)).map_err(|fault| {
        Error::usage(
            "invalid-value",
            format!(
                "after --replace, {} is not valid YAML: {}",
                fault.place, fault.cause
            ),
        )
        .hint("replace only a value, or a part of one")
    })?;
    Ok(Values::new(document, &texts.branch.chart))
}

/// The entry of `app` as `lender` has it, fit to go `into` another file.
pub(super) fn snippet(
    texts: &Texts<'_>,
    lender: Cluster<'_>,
    app: &str,
    into: &Values,
) -> Result<String> {
    let theirs = lender.require_values()?;
    let snippet = app_list::edit::snippet(&theirs, app, into);
    if let Some(reason) = secret::reason(&into.document.path, snippet.as_bytes()) {
        let message = format!(
            "the entry {app} of {} {reason}, and secrets are never copied",
            lender.id()
        );
        return Err(Error::refused("secret-in-values", message).hint("add the entry by hand"));
    }
    match lacking_charts(texts, lender, &theirs, &[app.to_owned()]) {
        Some((error, _)) => Err(error),
        None => Ok(snippet),
    }
}

pub(super) fn copy_entry<'a>(
    texts: &mut Texts<'a>,
    name_map: &Arc<NameMap<'a>>,
    snippet: &str,
    into: &Values,
) -> String {
    let source = compare::map_path(name_map, name_map.sibling.paths.values_file());
    let address = format!(".{}", into.app_list().key);
    let copy = texts.copy_text(
        name_map,
        source,
        &into.document.path,
        &address,
        snippet,
        Renaming::default(),
    );
    texts.keep(copy)
}

/// Across branches, a chart may not have arrived yet. The error comes with the apps that lack
/// theirs.
fn lacking_charts(
    texts: &Texts<'_>,
    from: Cluster<'_>,
    values: &Values,
    apps: &[String],
) -> Option<(Error, String)> {
    let lacking = apps.iter().filter_map(|app| {
        Some((
            app.as_str(),
            missing_chart(from, values, app, texts.branch)?,
        ))
    });
    let (apps, charts): (Vec<_>, Vec<_>) = lacking.unzip();
    if apps.is_empty() {
        return None;
    }
    let message = format!(
        "{} runs {}, and {} lacks {}",
        from.id(),
        text::list(&apps),
        texts.id.env.branch,
        text::list(charts)
    );
    Some((
        Error::refused("app-chart-missing", message).hint(format!(
            "merge the chart into {} first",
            texts.id.env.branch
        )),
        apps.join(","),
    ))
}

/// The chart of `app`, if the branch of `from` has it and `target` does not.
pub fn missing_chart(
    from: Cluster<'_>,
    values: &Values,
    app: &str,
    target: &Branch,
) -> Option<String> {
    let written = values
        .entry(app)
        .and_then(|entry| path::resolve("", entry.chart_dir()?));
    let chart = written.unwrap_or_else(|| from.layout().chart_path(app));
    let is_missing = target.files.find(&chart) == Found::Nothing
        && from.branch.files.find(&chart) == Found::Folder;
    // A chart that is the sibling's own is copied with its other files.
    (is_missing && !from.fleet.names.mentions(&chart, &from.id().name)).then_some(chart)
}
