//! The questions of `add`. Each answer becomes the flag that would have given it, and a default becomes none.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::preview;
use super::prompt::{self, Echo};
use super::session::{Ground, Session};
use super::ui::{self, BOLD, DIM, paint};
use crate::compare::peers;
use crate::copy::{self, FleetCache};
use crate::error::{Error, Result};
use crate::finding::{Finding, Suggestion};
use crate::fleet::Cluster;
use crate::layout::{ClusterId, Env, Kind};
use crate::names::{self, ClusterName};
use crate::plan::Plan;
use crate::planners::{AppFinder, add};
use crate::repo_url::RepoUrl;
use crate::request::{self, Inputs, Request};
use crate::{secret, text};

pub fn env(session: &Session, kind: Kind, cluster: Option<&str>) -> Result<String> {
    let (layout, bases) = (&session.settings.layout, session.bases()?);
    let envs: Vec<_> = layout.envs.iter().filter(|env| env.kinds.contains(&kind)).collect();
    let is_here = |env: &Env| bases.iter().any(|base| base.branch == env.branch);
    let row = |env: &&std::sync::Arc<Env>| {
        let lacking = if is_here(env) { "" } else { "(not in this clone)" };
        vec![
            env.name.clone(),
            format!("branch {}", env.branch),
            format!("namespace {}", env.namespace),
            lacking.to_owned(),
        ]
    };
    let named = cluster.and_then(|name| name.split('-').find_map(|part| layout.envs.called(part)));
    let default =
        envs.iter().position(|env| Some(*env) == named).or_else(|| envs.iter().position(|env| is_here(env)));
    let Some(default) = default else {
        layout.envs.require_kind(&layout.envs[0], kind)?;
        return Err(session.missing_base(&layout.envs[0].branch));
    };
    Ok(envs[prompt::select("Env", &envs.iter().map(row).collect::<Vec<_>>(), default)?].name.clone())
}

/// The name and, where a GKE context or an EKS ARN was pasted, the destination.
pub fn cluster(
    session: &Session,
    ground: &Ground,
    env: &std::sync::Arc<Env>,
    kind: Kind,
) -> Result<(String, Option<String>)> {
    let history = session.history(ground.base(session, &env.branch)?);
    let free = |name: &str| {
        let name = ClusterName::parse(name)?.to_string();
        if !ground.fleet.names.contains(&name) {
            names::require_portable("invalid-cluster", &name)?;
        }
        history
            .require_free_name(&ground.fleet, &ClusterId { env: env.clone(), name: name.clone(), kind })
            .map(|()| name)
    };
    let typed = prompt::input("Cluster name", None, |typed| match names::cluster_in_context(typed) {
        Some(_) => request::word("the context", typed).map(|()| typed.to_owned()),
        None => free(typed),
    })?;
    match names::cluster_in_context(&typed) {
        Some(name) => Ok((
            prompt::input("That is its destination. Its name in files", Some(&names::slug(name)), free)?,
            Some(typed),
        )),
        None => Ok((typed, None)),
    }
}

pub fn repo_url() -> Result<RepoUrl> {
    prompt::input("The URL that Argo CD reads this repository from", None, RepoUrl::parse)
}

/// Asks for the destination, the sibling and the apps, unless flags gave them.
pub fn choices<'a>(cache: &'a FleetCache<'a>, request: &mut Request) -> Result<()> {
    let (fleet, id) = (cache.fleet, &request.id.clone());
    let branch = add::branch_for(fleet, &id.env.branch)?;
    if id.env.hosts_argocd && request.destination.is_none() && !fleet.layout().argocd(id, None).is_own() {
        let rows = [
            [id.name.as_str(), "a cluster that is registered with Argo CD"],
            [names::IN_CLUSTER, "the cluster that Argo CD itself runs in"],
        ];
        let chosen = prompt::select("Destination", &rows.map(|row| row.map(str::to_owned).to_vec()), 0)?;
        request.destination = (chosen == 1).then(|| names::IN_CLUSTER.to_owned());
    }
    let sibling = match &request.like {
        Some(name) => Some(peers::named(fleet, name, id)?),
        None if add::follows_siblings(fleet, branch)? => Some(sibling(cache, request)?),
        None => None,
    };
    if !request.apps.is_empty() || !request.without.is_empty() {
        return Ok(());
    }
    let usual: Vec<String> = match sibling {
        Some(sibling) => sibling
            .values()
            .filter(|_| sibling.id().kind == id.kind)
            .map(|values| values.apps.clone())
            .unwrap_or_default(),
        None => add::default_apps(fleet, branch, id)?.into_iter().map(str::to_owned).collect(),
    };
    let mut offered = AppFinder { fleet, branch, id }.offered()?;
    let mut rows: IndexMap<_, _> = usual
        .iter()
        .map(|app| (app.clone(), offered.shift_remove(app).filter(|_| sibling.is_none()).unwrap_or_default()))
        .collect();
    let on_twin = fleet.twin(branch, id).map(|twin| twin.apps()).unwrap_or_default();
    offered.retain(|app, _| !on_twin.contains(app));
    rows.extend(offered);
    if rows.is_empty() {
        return Ok(());
    }
    let theirs = sibling.and_then(|sibling| Some((sibling, sibling.values()?)));
    let mut ticked = Vec::new();
    for (app, about) in &mut rows {
        let lacks_chart = theirs
            .as_ref()
            .is_some_and(|(sibling, values)| copy::missing_chart(*sibling, values, app, branch).is_some());
        let obstacle = match (lacks_chart, on_twin.contains(app)) {
            (true, _) => Some(format!("its chart is not on {}", id.env.branch)),
            (_, true) => Some("the cluster's other values file has it".to_owned()),
            _ => None,
        };
        ticked.push(usual.contains(app) && obstacle.is_none());
        *about = obstacle.unwrap_or(std::mem::take(about));
    }
    let chosen = prompt::tick(
        "Apps",
        &rows.iter().map(|(app, about)| vec![app.clone(), about.clone()]).collect::<Vec<_>>(),
        &ticked,
    )?;
    let chosen: BTreeSet<_> =
        chosen.into_iter().filter_map(|row| Some(rows.get_index(row)?.0.clone())).collect();
    let usual: BTreeSet<_> = usual.into_iter().collect();
    (request.apps, request.without) = (&chosen - &usual, &usual - &chosen);
    Ok(())
}

fn sibling<'a>(cache: &'a FleetCache<'a>, request: &mut Request) -> Result<Cluster<'a>> {
    const OFFERED: usize = 12;
    let best = cache.best_sibling(&request.id)?;
    let others = peers::closest(cache.fleet, &request.id, best.id().kind)
        .into_iter()
        .filter(|other| other.id() != best.id());
    let offered: Vec<_> = [best].into_iter().chain(others).take(OFFERED).collect();
    if offered.len() == 1 || best.id().kind != request.id.kind {
        return Ok(best);
    }
    let row = |cluster: &Cluster<'_>| {
        vec![
            cluster.id().name.clone(),
            cluster.id().env.name.clone(),
            text::count(cluster.values().map_or(0, |values| values.apps.len()), "app"),
        ]
    };
    let chosen = offered[prompt::select("Model it on", &offered.iter().map(row).collect::<Vec<_>>(), 0)?];
    if chosen.id() != best.id() {
        let ClusterId { env, name, .. } = chosen.id();
        let is_unique = peers::named(cache.fleet, name, &request.id)?.id() == chosen.id();
        request.like = Some(if is_unique { name.clone() } else { format!("{}/{name}", env.name) });
    }
    Ok(chosen)
}

/// Asks the plan's open questions, and then about what it copied, planning again after each.
pub fn ask_open_questions(inputs: &mut Inputs, plan: impl Fn(&Inputs) -> Result<Plan>) -> Result<()> {
    let mut asked = BTreeSet::new();
    let mut current = plan(inputs)?;
    while let Some(open) = current
        .questions
        .iter()
        .find(|open| (!open.quiet || open.question.default.is_none()) && asked.insert(open.name.clone()))
        .cloned()
    {
        let default = open.question.default.as_deref();
        let echo = if secret::is_secret_key(&open.name) { Echo::Hidden } else { Echo::Shown };
        let answer = prompt::input_with(
            echo,
            &format!("{}: {}", open.name, open.question.prompt),
            default,
            |answer| match answer {
                "" if default.is_none() => Err(Error::usage("invalid-value", "this one needs an answer")),
                _ => open.question.accept(&open.name, answer).map(|()| answer.to_owned()),
            },
        )?;
        if Some(answer.as_str()) != default {
            inputs.set.insert(open.name, answer);
            current = plan(inputs)?;
        }
    }
    let items: Vec<_> =
        current.review.iter().filter_map(|finding| Some((finding, finding.token.as_ref()?))).collect();
    if !items.is_empty() {
        let heading = format!(
            "{} to review. Enter keeps one, for the checklist in the commit.",
            text::count(items.len(), "copied value")
        );
        ui::write_stderr(&format!("\n{}\n", paint(BOLD, &heading)));
    }
    let mut still_open = current.review.clone();
    for (item, token) in items {
        if token == text::HIDDEN {
            ask_for_secret(item, inputs, &plan)?;
            continue;
        }
        // An earlier answer may have settled it.
        let Some(finding) = still_open.iter().find(|item| matches!(item.suggestion.as_deref(), Some(Suggestion::Replace { old, .. }) if old == token)) else {
            continue;
        };
        let places = text::short_list([&finding.place].into_iter().chain(&finding.related), 2);
        let others = match finding.suggestion.as_deref() {
            Some(Suggestion::Replace { others, .. }) if !others.is_empty() => {
                Some(format!("other clusters have {}", text::short_list(others, 3)))
            }
            _ => None,
        };
        let details = [places]
            .into_iter()
            .chain(others)
            .chain(finding.expected.as_ref().map(|value| format!("perhaps {value}")));
        ui::write_stderr(&format!(
            "{}\n{}",
            text::printable(&finding.message),
            preview::listing(details.map(|detail| paint(DIM, &detail)), 2)
        ));
        let changed = prompt::input("New value", Some(token), |answer| {
            names::one_line("the value", answer)?;
            if answer == token {
                return Ok(None);
            }
            let mut changed = inputs.clone();
            changed.replace.insert(token.clone(), answer.to_owned());
            Ok(Some((plan(&changed)?.review, changed)))
        })?;
        if let Some(changed) = changed {
            (still_open, *inputs) = changed;
        }
    }
    Ok(())
}

fn ask_for_secret(item: &Finding, inputs: &mut Inputs, plan: impl Fn(&Inputs) -> Result<Plan>) -> Result<()> {
    let Some(Suggestion::Secret { place, before, after }) = item.suggestion.as_deref() else { return Ok(()) };
    ui::write_stderr(&format!(
        "{}\n  {}\n",
        text::printable(&item.message),
        paint(DIM, &item.place.to_string())
    ));
    *inputs = prompt::input_with(Echo::Hidden, "New secret", Some(text::HIDDEN), |answer| {
        let mut changed = inputs.clone();
        if answer != text::HIDDEN {
            changed.value.insert(place.clone(), format!("{before}{answer}{after}"));
            plan(&changed)?;
        }
        Ok(changed)
    })?;
    Ok(())
}
