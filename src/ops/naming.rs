//! From what the user typed to a cluster, where the repository can tell the rest.

use std::sync::Arc;

use itertools::Itertools;

use super::{FleetRepo, env_branches, find_settings};
use crate::error::{Error, Result};
use crate::layout::{self, ClusterId, Env, Envs, Kind, LayoutSource};
use crate::request::{self, Answers};
use crate::text;

/// Infers the layout again around `example`, the name or a path of a cluster, where the first
/// inference does not have that cluster or was not sure.
pub fn take_example(repo: &mut FleetRepo<'_>, example: &str) -> Result<()> {
    let is_conventional = repo.layout().source == LayoutSource::Convention;
    if repo.settings.describe_layout() || (is_conventional && uses_convention(repo)?) {
        return Ok(());
    }
    if !repo.layout().rivals().is_empty() || envs_of(repo, example)?.is_empty() {
        let (remote, url) = (repo.remote.as_ref(), repo.options.repo_url.as_ref());
        let layer = repo.settings.team.clone();
        repo.settings = find_settings::with_layout(
            layer,
            &repo.git,
            &repo.commits,
            remote,
            url,
            Some(example),
        )?;
    }
    Ok(())
}

fn uses_convention(repo: &FleetRepo<'_>) -> Result<bool> {
    let mut bases = env_branches::bases(repo)?.into_iter();
    Ok(bases.any(|base| {
        repo.commits
            .at(base.commit)
            .is_ok_and(|index| layout::is_used_in(repo.layout(), &index))
    }))
}

/// The envs that have a cluster which `typed` names.
fn envs_of(repo: &FleetRepo<'_>, typed: &str) -> Result<Vec<Arc<Env>>> {
    let branches = env_branches::env_branches(repo)?;
    let named = branches
        .fleet
        .clusters()
        .filter(|cluster| cluster.is_called(typed));
    Ok(named
        .map(|cluster| cluster.id().env.clone())
        .unique()
        .collect())
}

/// The env of a new cluster, where no flag has to say it: the only one, the one in its name, or
/// its sibling's.
pub fn env_for(repo: &FleetRepo<'_>, answers: &Answers) -> Option<String> {
    let envs = &repo.layout().envs;
    if let [only] = &envs[..] {
        return Some(only.name.clone());
    }
    if !repo.layout().takes_env_from_names() {
        return None;
    }
    let in_name = answers
        .cluster
        .as_ref()
        .and_then(|name| envs.in_name(name))
        .cloned();
    let of_sibling = || {
        envs_of(repo, answers.like.as_ref()?)
            .ok()?
            .into_iter()
            .exactly_one()
            .ok()
    };
    // Where no path has the env, any will do.
    let any = (!repo.layout().has_env_in_paths()).then(|| envs[0].clone());
    in_name
        .or_else(of_sibling)
        .or(any)
        .map(|env| env.name.clone())
}

/// `answers`, with the layout that they point to and the env that goes without saying.
pub fn complete(repo: &mut FleetRepo<'_>, mut answers: Answers) -> Result<Answers> {
    if let Some(like) = &answers.like {
        take_example(repo, like)?;
    }
    answers.env = answers.env.take().or_else(|| env_for(repo, &answers));
    Ok(answers)
}

/// A cluster that exists, or a glob of them. Its name may be any word.
pub fn existing_cluster(
    repo: &FleetRepo<'_>,
    env: Option<&str>,
    name: &str,
    kind: Kind,
) -> Result<ClusterId> {
    request::word("--cluster", name)?;
    let envs = &repo.layout().envs;
    let env = match (env, &envs[..]) {
        (Some(env), _) => envs.get(env)?,
        (None, [only]) => only.clone(),
        (None, _) if !repo.layout().takes_env_from_names() => return Err(missing_env(envs)),
        (None, _) => match &envs_of(repo, name)?[..] {
            [only] => only.clone(),
            _ => envs
                .in_name(name)
                .cloned()
                .ok_or_else(|| missing_env(envs))?,
        },
    };
    envs.require_kind(&env, kind)?;
    Ok(ClusterId {
        env,
        name: name.to_owned(),
        kind,
    })
}

fn missing_env(envs: &Envs) -> Error {
    Error::usage("missing-flags", "missing --env ENV").hint(format!(
        "the envs are {}",
        text::list(envs.iter().map(|env| &env.name))
    ))
}
