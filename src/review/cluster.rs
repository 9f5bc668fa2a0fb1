//! Whether a cluster, or another of its name, is there already.

use super::{History, branch_names};
use crate::error::{Error, Result};
use crate::fleet::{AppOfApps, Fleet};
use crate::layout::ClusterId;
use crate::request::{Invocation, Request, app_name};
use crate::{git, planners};

/// Whether the base has the cluster. An error if it has it otherwise than `request` says.
pub fn has_cluster(
    history: &History<'_>,
    fleet: &Fleet,
    request: &Request,
    invocation: &Invocation,
) -> Result<bool> {
    require_free_name(history, fleet, &request.id)?;
    let Some(cluster) = fleet.cluster(&request.id) else {
        return Ok(false);
    };
    if planners::add::is_only_begun(cluster, request) {
        return history.has_recorded(invocation);
    }
    if cluster.app_list().is_err() {
        return Ok(true);
    }
    let (apps, cluster) = (cluster.apps(), AppOfApps::load(cluster)?);
    let destination = cluster.destination_name();
    let runs = |app: &str| apps.iter().any(|running| running == app);
    let is_other_destination = |asked: &str| {
        asked != destination
            && cluster.values.as_ref().is_some_and(|values| {
                values.destination().is_some() && values.find_scalar(asked).is_none()
            })
    };
    let lacking = request
        .apps
        .iter()
        .map(|app| app_name(app))
        .filter(|app| !runs(app))
        .map(|app| ("does not run", "add", app));
    let surplus = request
        .without
        .iter()
        .filter(|app| runs(app))
        .map(|app| ("runs", "remove", app.as_str()));
    let (fact, hint) = match (lacking.chain(surplus).next(), &request.destination) {
        (Some((fact, verb, app)), _) => {
            let command = request.id.command(&["app", verb, app]);
            (
                format!("{fact} {app}"),
                format!("to change that: {command}"),
            )
        }
        (_, Some(asked)) if is_other_destination(asked) => (
            format!("deploys to {destination}"),
            format!("to change that, edit {}", cluster.paths().values_file()),
        ),
        _ => return Ok(true),
    };
    // These very answers may have been merged, and the files edited since.
    if history.has_recorded(invocation)? {
        return Ok(true);
    }
    Err(Error::refused(
        "cluster-differs",
        format!(
            "{} is already on {}, and {fact}",
            request.id, history.base.source
        ),
    )
    .hint(hint))
}

/// Envs that share an Argo CD namespace share their names, merged or still in review.
pub fn require_free_name(history: &History<'_>, fleet: &Fleet, id: &ClusterId) -> Result<()> {
    let layout = fleet.layout();
    for (env, kind) in layout.envs.with_kinds().filter(|(env, _)| **env != id.env) {
        let rival = ClusterId {
            env: env.clone(),
            name: id.name.clone(),
            kind,
        };
        if !layout.namesakes_collide(id, &rival) {
            continue;
        }
        let branch = branch_names::onboarding(&rival);
        let tip = git::review_tip(history.repo, history.remote, &branch)?;
        let holder = match (fleet.cluster(&rival), tip, history.batch_with(&rival)?) {
            (Some(cluster), ..) => cluster.paths.main_file().to_owned(),
            (_, Some(tip), _) if history.proposes(&history.divergence(tip)?, &rival) => {
                format!("the review branch {branch}")
            }
            (.., Some(row)) => format!("the review branch {}", row.branch),
            _ => continue,
        };
        return Err(Error::refused(
            "name-taken",
            format!("{} is a {} cluster already, in {holder}", id.name, env.name),
        )
        .hint(format!(
            "{} and {} share the Argo CD namespace {}, so their names must differ",
            env.name, id.env.name, env.namespace
        ))
        .hint(format!(
            "if that cluster is the one you mean, use --env {}",
            env.name
        )));
    }
    Ok(())
}
