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
    let convention = &session.settings.convention;
    let env = env.as_deref().map(|env| convention.env(env)).transpose()?;
    let ground = session.ground_to_read()?;
    match &env {
        Some(env) => drop(ground.base(&session, &env.branch)?),
        None => session.warn_of_missing(ui, ground.bases.iter().map(|base| &*base.branch)),
    }
    let mut members: Vec<_> = ground
        .fleet
        .members()
        .filter(|member| env.as_ref().is_none_or(|env| *env == member.id().env))
        .collect();
    members.sort_by_key(|member| convention.envs.iter().position(|env| *env == member.id().env));
    let read: Vec<_> = members
        .into_par_iter()
        .map(|member| (member, member.require_values().map(|values| values.apps)))
        .collect();
    let unread = read.iter().filter_map(|(member, apps)| Some((member, apps.as_ref().err()?)));
    unread.for_each(|(member, error)| {
        ui.warn(&format!("the apps of {} are not known: {}", member.id(), error.message))
    });
    let all_apps: indexmap::IndexSet<_> = read.iter().flat_map(|(_, apps)| apps.iter().flatten()).collect();

    let shown: Vec<_> = read
        .iter()
        .filter(|(_, apps)| app.as_ref().is_none_or(|app| apps.as_ref().is_ok_and(|apps| apps.contains(app))))
        .collect();
    let as_json = shown.iter().map(|(member, apps)| {
        let id = member.id();
        json!({"env": id.env.name, "cluster": id.name, "kind": id.kind, "branch": id.env.branch, "apps": apps.as_deref().unwrap_or_default(),
               "valuesPath": member.cluster.values, "parentPath": member.cluster.parent})
    });
    ui.report().add("clusters", as_json.collect::<Vec<_>>());
    if shown.is_empty() {
        let guess =
            app.as_ref().and_then(|app| text::did_you_mean(app, &all_apps)).map(|guess| format!("; {guess}"));
        ui.say(&format!("No clusters{}", guess.unwrap_or_else(|| ".".to_owned())));
        return Ok(());
    }
    let rows = shown.iter().map(|(member, apps)| {
        let id = member.id();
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
