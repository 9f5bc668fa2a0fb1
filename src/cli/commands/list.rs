//! `incubate list`.

use itertools::Itertools;
use serde_json::json;

use crate::cli::terminal::Terminal;
use crate::cli::{args, preview};
use crate::error::Result;
use crate::layout::{ClusterId, Kind, Layout, LayoutSource};
use crate::ops::list::{ListedCluster, Listing};
use crate::ops::{self, Ui};
use crate::text;

pub fn run(terminal: &Terminal, args: &args::List) -> Result<()> {
    let Listing {
        settings,
        clusters,
        guess,
    } = ops::list::run(terminal.context(), args.env.as_deref(), args.app.as_deref())?;
    terminal
        .report()
        .add("clusters", clusters.iter().map(as_json).collect_vec());
    let layout = &settings.layout;
    let source = match layout.source {
        LayoutSource::Settings => "settings",
        LayoutSource::Convention => "convention",
        LayoutSource::Inferred => "inferred",
    };
    terminal.report().add(
        "layout",
        json!({"source": source, "patterns": layout.patterns(), "certain": layout.doubt.is_none(), "candidates": layout.candidates()}),
    );
    if layout.source == LayoutSource::Inferred {
        terminal.aside(&format!(
            "Inferred: {}. --verbose says why, and `incubate init` keeps it as settings.",
            text::short_list(layout.patterns(), 4)
        ));
    }
    if let Some(doubt) = doubt_about(layout) {
        terminal.warn(&doubt);
    }
    if clusters.is_empty() {
        if settings.describe_layout() && args.app.is_none() {
            let patterns = text::short_list(layout.patterns(), 4);
            terminal.aside(&format!(
                "With these settings nothing is inferred, and a cluster has {patterns}."
            ));
        }
        terminal.say(&guess.map_or_else(
            || "No clusters.".to_owned(),
            |guess| format!("No clusters; {guess}"),
        ));
        return Ok(());
    }
    let heading = ["ENV", "CLUSTER", "KIND", "BRANCH", "APPS"]
        .map(str::to_owned)
        .to_vec();
    let rows = [heading]
        .into_iter()
        .chain(clusters.iter().map(as_row))
        .map(|row| columns_for(layout, row))
        .collect_vec();
    terminal.data(&(preview::table(&rows).join("\n") + "\n"));
    Ok(())
}

fn doubt_about(layout: &Layout) -> Option<String> {
    if layout.is_unknown() {
        let said = "this repository has Applications, but no cluster was found in it; \
                    name one, or give its path: incubate init --like CLUSTER";
        return Some(said.to_owned());
    }
    let (taken, rivals) = layout.candidates().split_first()?;
    let instead = if rivals.is_empty() {
        "little speaks for them".to_owned()
    } else {
        format!(
            "they may as well be those like {}",
            rivals.join(", or like ")
        )
    };
    Some(format!(
        "it is not certain that these are the clusters, since {instead}; name a real one to settle it, as in: {}",
        text::shell(["incubate", "init", "--like", taken])
    ))
}

fn as_json(ListedCluster { paths, apps }: &ListedCluster) -> serde_json::Value {
    json!({
        "env": paths.id.env.shown_name(),
        "cluster": paths.id.name,
        "kind": paths.id.kind,
        "branch": paths.id.env.branch,
        "apps": apps.as_deref().unwrap_or_default(),
        "valuesPath": paths.values,
        "parentPath": paths.parent,
    })
}

fn as_row(ListedCluster { paths, apps }: &ListedCluster) -> Vec<String> {
    let ClusterId { env, name, kind } = &paths.id;
    let apps = apps
        .as_ref()
        .map_or_else(|| "?".to_owned(), |apps| apps.join(","));
    vec![
        env.name.clone(),
        name.clone(),
        kind.to_string(),
        env.branch.clone(),
        apps,
    ]
}

/// Only some fleets have several kinds, or envs.
fn columns_for(layout: &Layout, mut row: Vec<String>) -> Vec<String> {
    if layout
        .envs
        .with_kinds()
        .all(|(_, kind)| kind == Kind::Infra)
    {
        row.remove(2);
    }
    if layout.envs[0].shown_name().is_none() {
        row.remove(0);
    }
    row
}
