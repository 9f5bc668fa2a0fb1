//! `incubate list`.

use rayon::prelude::*;
use serde_json::json;

use crate::cli::args::List;
use crate::cli::preview;
use crate::cli::session::Session;
use crate::cli::ui::Ui;
use crate::error::Result;
use crate::text;

pub fn run(ui: &Ui, List { env, app }: &List) -> Result<()> {
    let session = Session::open(ui)?;
    let layout = &session.settings.layout;
    let env = env.as_deref().map(|env| layout.envs.get(env)).transpose()?;
    let ground = session.ground_to_read()?;
    match &env {
        Some(env) => drop(ground.base(&session, &env.branch)?),
        None => session.warn_of_missing(ui, ground.bases.iter().map(|base| &*base.branch)),
    }
    let mut clusters: Vec<_> = ground
        .fleet
        .clusters()
        .filter(|cluster| env.as_ref().is_none_or(|env| *env == cluster.id().env))
        .collect();
    clusters.sort_by_key(|cluster| layout.envs.iter().position(|env| *env == cluster.id().env));
    let read: Vec<_> = clusters
        .into_par_iter()
        .map(|cluster| (cluster, cluster.in_passing().require_values().map(|values| values.apps.clone())))
        .collect();
    let unread = read.iter().filter_map(|(cluster, apps)| Some((cluster, apps.as_ref().err()?)));
    unread.for_each(|(cluster, error)| {
        ui.warn(&format!("the apps of {} are not known: {}", cluster.id(), error.message))
    });
    let all_apps: indexmap::IndexSet<_> = read.iter().flat_map(|(_, apps)| apps.iter().flatten()).collect();

    let shown: Vec<_> = read
        .iter()
        .filter(|(_, apps)| app.as_ref().is_none_or(|app| apps.as_ref().is_ok_and(|apps| apps.contains(app))))
        .collect();
    let as_json = shown.iter().map(|(cluster, apps)| {
        let id = cluster.id();
        json!({"env": id.env.name, "cluster": id.name, "kind": id.kind, "branch": id.env.branch, "apps": apps.as_deref().unwrap_or_default(),
               "valuesPath": cluster.paths.values, "parentPath": cluster.paths.parent})
    });
    ui.report().add("clusters", as_json.collect::<Vec<_>>());
    if shown.is_empty() {
        let guess =
            app.as_ref().and_then(|app| text::did_you_mean(app, &all_apps)).map(|guess| format!("; {guess}"));
        ui.say(&format!("No clusters{}", guess.unwrap_or_else(|| ".".to_owned())));
        return Ok(());
    }
    let rows = shown.iter().map(|(cluster, apps)| {
        let id = cluster.id();
        vec![
            id.env.name.clone(),
            id.name.clone(),
            id.kind.to_string(),
            id.env.branch.clone(),
            apps.as_ref().map_or_else(|_| "?".to_owned(), |apps| apps.join(",")),
        ]
    });
    let heading = ["ENV", "CLUSTER", "KIND", "BRANCH", "APPS"].map(str::to_owned).to_vec();
    ui.data(&(preview::table(&[heading].into_iter().chain(rows).collect::<Vec<_>>()).join("\n") + "\n"));
    Ok(())
}
