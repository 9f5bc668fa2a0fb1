//! From what the user typed to a cluster, where the repository can tell the rest.

use std::sync::Arc;

use itertools::Itertools;

use super::{FleetRepo, env_branches, find_settings};
use crate::compare::peers;
use crate::error::{Error, Result};
use crate::footprint::OwnPlace;
use crate::layout::{self, ClusterId, Envs, Kind, LayoutSource};
use crate::request::{self, Answers, Inputs};
use crate::settings::Settings;
use crate::{path, text};

/// Takes `example`, the name or a path of a cluster or of a skeleton, as the user's word on the layout.
pub fn take_example(repo: &mut FleetRepo<'_>, example: &str) -> Result<()> {
    repo.settings = settings_around(repo, example)?;
    Ok(())
}

/// The layout is inferred again, unless it was certain and has that cluster.
fn settings_around(repo: &FleetRepo<'_>, example: &str) -> Result<Arc<Settings>> {
    let (settings, layout) = (&repo.settings, repo.layout());
    if settings.describe_layout()
        || (layout.source != LayoutSource::Inferred && uses_convention(repo)?)
    {
        return match layout.ignored_name(example.trim_start_matches("./").trim_end_matches('/')) {
            Some(skeleton) => settings.with_skeleton(skeleton).map(Arc::new),
            None => Ok(settings.clone()),
        };
    }
    if layout.doubt.is_none() && !called(repo, example)?.is_empty() {
        return Ok(settings.clone());
    }
    let (remote, url) = (repo.remote.as_ref(), repo.options.repo_url.as_ref());
    let around = find_settings::with_layout(
        settings.team.clone(),
        &repo.git,
        &repo.commits,
        remote,
        url,
        Some(example),
    )?;
    let is_slip = is_slip(repo, &repo.with_settings(around.clone()), example)?;
    Ok(if is_slip { settings.clone() } else { around })
}

/// Whether the bare `name` is that of an app, an env or a group of the clusters that `repo` has found: the
/// folders that `around` gives it hold theirs, or lie in those of several. It then takes a path to say that
/// it is meant.
fn is_slip(repo: &FleetRepo<'_>, around: &FleetRepo<'_>, name: &str) -> Result<bool> {
    let is_weak =
        repo.layout().source != LayoutSource::Inferred || repo.layout().candidates().len() == 1;
    if name.contains('/') || is_weak || is_cluster(repo, name)? {
        return Ok(false);
    }
    let [known, found] = [repo, around].map(env_branches::env_branches);
    let (known, found) = (known?.fleet, found?.fleet);
    let own = found
        .clusters()
        .filter(|cluster| cluster.id().name == name)
        .flat_map(|cluster| cluster.places())
        .collect_vec();
    let theirs = || {
        known.clusters().flat_map(|cluster| {
            cluster
                .places()
                .iter()
                .map(move |place| (cluster.id(), place))
        })
    };
    let is_inside = |inner: &OwnPlace, outer: &OwnPlace| {
        inner.path != outer.path && path::is_under(&inner.path, &outer.path)
    };
    let hosts = theirs().filter(|(_, place)| own.iter().any(|own| is_inside(own, place)));
    Ok(repo.layout().envs.called(name).is_some()
        || theirs().any(|(_, place)| own.iter().any(|own| is_inside(place, own)))
        || !hosts.map(|(id, _)| id).all_equal())
}

/// Like `settings_around`. It is an error if they do not find that cluster either.
pub fn settings_with(repo: &FleetRepo<'_>, example: &str) -> Result<Arc<Settings>> {
    request::word("--like", example)?;
    let around = repo.with_settings(settings_around(repo, example)?);
    let fleet = env_branches::env_branches(&around)?.fleet;
    if fleet.clusters().any(|cluster| cluster.is_called(example)) {
        Ok(around.settings)
    } else {
        Err(peers::unknown(&fleet, example))
    }
}

fn uses_convention(repo: &FleetRepo<'_>) -> Result<bool> {
    let mut bases = env_branches::bases(repo)?.into_iter();
    Ok(bases.any(|base| {
        repo.commits
            .at(base.commit)
            .is_ok_and(|index| layout::is_used_in(repo.layout(), &index))
    }))
}

/// The clusters that `typed` names, one for each env.
fn called(repo: &FleetRepo<'_>, typed: &str) -> Result<Vec<ClusterId>> {
    let branches = env_branches::env_branches(repo)?;
    let named = branches
        .fleet
        .clusters()
        .filter(|cluster| cluster.is_called(typed));
    Ok(named
        .map(|cluster| cluster.id().clone())
        .unique_by(|id| id.env.clone())
        .collect())
}

pub fn is_cluster(repo: &FleetRepo<'_>, typed: &str) -> Result<bool> {
    Ok(!called(repo, typed)?.is_empty())
}

/// For a new cluster whose env is not known: where `--like` should have told it, says why it has not.
pub fn require_sibling(repo: &FleetRepo<'_>, like: Option<&str>) -> Result<()> {
    let layout = repo.layout();
    match like {
        None if layout.is_unknown() => Err(unknown_layout(Error::usage(
            "missing-flags",
            "missing --like CLUSTER",
        ))),
        Some(like) if layout.doubt.is_some() || layout.takes_env_from_names() => {
            match &called(repo, like)?[..] {
                [] => Err(peers::unknown(
                    &env_branches::env_branches(repo)?.fleet,
                    like,
                )),
                [_] => Ok(()),
                several => Err(peers::ambiguous("--like", like, several)),
            }
        }
        _ => Ok(()),
    }
}

fn unknown_layout(error: Error) -> Error {
    error
        .hint("this repository has Applications, but no cluster was found in it")
        .hint("name one as it stands in paths or list elements, or give its path")
        .hint("`incubate init` starts the built-in convention instead")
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
        let sibling = called(repo, answers.like.as_ref()?)
            .ok()?
            .into_iter()
            .exactly_one();
        Some(sibling.ok()?.env)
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
    let inputs = Inputs::parse(&[], &answers.replace, &[])?;
    let moved_to = make_room(repo, answers.like.as_deref(), &inputs)?;
    answers.env = answers
        .env
        .take()
        .or(moved_to)
        .or_else(|| env_for(repo, &answers));
    Ok(answers)
}

/// Lets the layout find a copy of `like` where `--replace` puts it: below another folder, such as a new
/// account's. If that folder is an env's, the env is returned.
pub fn make_room(
    repo: &mut FleetRepo<'_>,
    like: Option<&str>,
    inputs: &Inputs,
) -> Result<Option<String>> {
    if inputs.replace.is_empty() || repo.layout().has_app_list() {
        return Ok(None);
    }
    let (fleet, mut env) = (env_branches::env_branches(repo)?.fleet, None);
    let siblings = fleet
        .clusters()
        .filter(|cluster| like.is_none_or(|like| cluster.is_called(like)))
        .collect_vec();
    for (old, new) in inputs.folder_moves() {
        let is_above = |place: &OwnPlace| path::with_folder(&place.path, old, new) != place.path;
        let Some(sibling) = siblings
            .iter()
            .find(|sibling| sibling.places().iter().any(is_above))
        else {
            continue;
        };
        repo.settings = Arc::new(repo.settings.with_folder_like(old, new)?);
        if sibling.id().env.name == old {
            env = Some(new.to_owned());
        }
    }
    Ok(env)
}

/// A cluster that exists, or a glob of them. Its name may be any word.
pub fn existing_cluster(
    repo: &FleetRepo<'_>,
    env: Option<&str>,
    name: &str,
    kind: Kind,
) -> Result<ClusterId> {
    request::word("--cluster", name)?;
    let (layout, envs) = (repo.layout(), &repo.layout().envs);
    let env = env.map(|env| envs.get(env)).transpose()?;
    // A plain name needs no look at the fleet if it can only be in one env.
    let is_plain = !name.contains('/') && (env.is_some() || envs.len() == 1);
    let mut found = if is_plain || !(layout.takes_env_from_names() || name.contains('/')) {
        Vec::new()
    } else {
        called(repo, name)?
    };
    found.retain(|id| env.as_ref().is_none_or(|env| id.env == *env));
    let (env, name) = match (&found[..], env, &envs[..]) {
        ([only], ..) => (only.env.clone(), &*only.name),
        ([_, _, ..], ..) => return Err(peers::ambiguous("--cluster", name, &found)),
        (_, Some(env), _) => (env, name),
        (_, None, [only]) => (only.clone(), name),
        _ if layout.is_unknown() => {
            let message = format!("there is no cluster {}", name.escape_debug());
            return Err(unknown_layout(Error::usage("missing-flags", message)));
        }
        _ => {
            let in_name = envs.in_name(name).filter(|_| layout.takes_env_from_names());
            let nearest = || {
                let fleet = env_branches::env_branches(repo).ok()?.fleet;
                let ids = || fleet.clusters().map(|cluster| cluster.id());
                match text::list(
                    ids()
                        .filter(|id| id.name == name)
                        .map(|id| &id.env.name)
                        .unique(),
                ) {
                    envs if envs.is_empty() => text::did_you_mean(name, ids().map(|id| &id.name)),
                    envs => Some(format!("{name} is in {envs}")),
                }
            };
            (
                in_name
                    .cloned()
                    .ok_or_else(|| missing_env(envs).hints(nearest()))?,
                name,
            )
        }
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
