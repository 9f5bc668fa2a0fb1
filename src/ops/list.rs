//! `incubate list`.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Context, FleetRepo, env_branches};
use crate::error::{Error, Result};
use crate::fleet::Cluster;
use crate::layout::ClusterPaths;
use crate::settings::Settings;
use crate::text;

pub struct Listing {
    pub settings: Arc<Settings>,
    pub clusters: Vec<ListedCluster>,
    /// Where no cluster runs the app that was asked for, a question about the nearest one.
    pub guess: Option<String>,
}

pub struct ListedCluster {
    pub paths: ClusterPaths,
    /// `None` if its values cannot be read.
    pub apps: Option<Vec<String>>,
}

pub fn run(context: Context<'_>, env: Option<&str>, app: Option<&str>) -> Result<Listing> {
    let repo = FleetRepo::open_to_read(context)?;
    let envs = &repo.layout().envs;
    let env = env.map(|env| envs.get(env)).transpose()?;
    let branches = env_branches::env_branches(&repo)?;
    match &env {
        Some(env) => drop(branches.base(&repo, &env.branch)?),
        None if repo.layout().is_unknown() => {}
        None => {
            env_branches::warn_of_missing(&repo, branches.bases.iter().map(|base| &*base.branch))
        }
    }

    let in_env = branches
        .fleet
        .clusters()
        .filter(|cluster| env.as_ref().is_none_or(|env| *env == cluster.id().env));
    let in_order = in_env
        .sorted_by_key(|cluster| envs.iter().position(|env| *env == cluster.id().env))
        .collect_vec();
    branches.fleet.prepare_footprints();
    let read_apps = |cluster: &Cluster<'_>| cluster.in_passing().effective_apps();
    let apps: Vec<_> = in_order.par_iter().map(read_apps).collect();
    let listed = |(cluster, apps): (&Cluster<'_>, Result<Vec<String>>)| {
        let warn = |error: &Error| {
            context.ui.warn(&format!(
                "the apps of {} are not known: {}",
                cluster.id(),
                error.message
            ))
        };
        ListedCluster {
            paths: cluster.paths.clone(),
            apps: apps.inspect_err(warn).ok(),
        }
    };
    let mut clusters = in_order.iter().zip(apps).map(listed).collect_vec();

    let Some(app) = app else {
        return Ok(Listing {
            settings: repo.settings.clone(),
            clusters,
            guess: None,
        });
    };
    let guess = text::did_you_mean(
        app,
        clusters
            .iter()
            .flat_map(|cluster| cluster.apps.iter().flatten())
            .unique(),
    );
    clusters.retain(|cluster| cluster.apps.iter().flatten().any(|running| running == app));
    Ok(Listing {
        settings: repo.settings.clone(),
        clusters,
        guess,
    })
}
