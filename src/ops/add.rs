//! `incubate add`, for one cluster.

use std::collections::BTreeSet;

use super::delivery::Delivery;
use super::in_review::InReview;
use super::proposal::{Intent, Proposal, Stage};
use super::{EnvBranches, FleetRepo, Outcome, env_branches, fetch, findable, naming};
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::layout::{Env, Kind};
use crate::request::{self, Answers, Inputs, Request};
use crate::review::{self, EarlierRun, Matching, branch_names};
use crate::{planners, text};

pub struct Onboarding {
    /// The answers as a command line, without their secrets.
    pub answers: String,
    /// False if an earlier run had done it.
    pub is_new: bool,
    pub outcome: Outcome,
}

/// Compiles the word lists and the expressions that a copy needs, while the run waits for git to start.
pub fn prepare() {
    std::thread::spawn(|| {
        let sample = "password: https://a:b@eu-west-1.example.com";
        (
            crate::layout::regions_in(sample).count(),
            crate::copy::passwords::find(sample).len(),
        )
    });
}

/// For a run that asks nothing.
pub fn from_flags(repo: &FleetRepo<'_>, answers: &Answers) -> Result<(EnvBranches, Request)> {
    answers.require_no_fault(repo.layout())?;
    if answers.env.is_none() {
        naming::require_sibling(repo, answers.like.as_deref())?;
    }
    if !answers.missing().is_empty() {
        return Err(all_missing(repo, answers));
    }
    let request = answers.validate(repo.layout())?;
    fetch(repo, answers)?;
    Ok((read_env(repo, &request.id.env)?, request))
}

/// Fetches all that bears on the answers given so far.
pub(super) fn fetch(repo: &FleetRepo<'_>, answers: &Answers) -> Result<()> {
    let envs = &repo.layout().envs;
    let env = answers
        .env
        .as_deref()
        .map(|env| envs.get(env))
        .transpose()?;
    let needed = env.as_ref().map(|env| env.branch.as_str());
    fetch::fetch(
        repo,
        needed.as_slice(),
        &branch_names::around_onboarding(answers.cluster.as_deref(), envs),
    )
}

/// The env branches, once that of `env` is known to take a cluster.
pub fn read_env(repo: &FleetRepo<'_>, env: &Env) -> Result<EnvBranches> {
    let branches = env_branches::env_branches_to_change(repo, &[&env.branch])?;
    planners::add::branch_for(&branches.fleet, &env.branch)?;
    Ok(branches)
}

pub fn run(repo: &FleetRepo<'_>, branches: &EnvBranches, request: &Request) -> Result<Onboarding> {
    let (id, invocation) = (&request.id, repo.invocation_of(request));
    let (branch, stage) = match earlier_run(repo, branches, request)? {
        Some(found) => found,
        None => {
            let plan = planners::add::plan(
                &FleetCache::new(&branches.fleet, repo.options.build()),
                request,
            )?
            .complete()?;
            let branch = planners::add::branch_for(&branches.fleet, &id.env.branch)?;
            (
                repo.review_branch(branch_names::onboarding(id)),
                Stage::Planned(findable::with_settings(
                    repo,
                    &branches.fleet,
                    branch,
                    plan,
                )?),
            )
        }
    };
    let (answers, is_new) = match &stage {
        Stage::Planned(plan) => (invocation.shown(&plan.secret_answers), true),
        _ => (shown_answers(repo, branches, request), false),
    };
    let base = branches.base(repo, &id.env.branch)?;
    let outdated = match &stage {
        Stage::InReview(found) if review::invocations_in(&found.commit).len() == 1 => {
            InReview::of(repo, branches, base, found).warning(&branch, request)
        }
        _ => None,
    };
    let proposal = Proposal {
        base,
        branch,
        subject: format!("Onboard {id}"),
        invocations: vec![invocation],
        clusters: vec![id.clone()],
        stage,
    };
    let outcome = deliver(repo, branches, vec![proposal]);
    outdated.inspect(|warning| repo.ui().warn(warning));
    Ok(Onboarding {
        answers,
        is_new,
        outcome,
    })
}

pub(super) fn deliver(
    repo: &FleetRepo<'_>,
    branches: &EnvBranches,
    proposals: Vec<Proposal<'_>>,
) -> Outcome {
    Delivery {
        repo,
        branches,
        intent: Intent::Onboard,
    }
    .run(proposals)
}

/// The branch and the stage of the onboarding, if it is merged or in review already.
pub(super) fn earlier_run(
    repo: &FleetRepo<'_>,
    branches: &EnvBranches,
    request: &Request,
) -> Result<Option<(String, Stage)>> {
    let (id, invocation) = (&request.id, repo.invocation_of(request));
    let history = repo.history(branches.base(repo, &id.env.branch)?);
    let own_branch = repo.review_branch(branch_names::onboarding(id));
    let matching = if repo.options.asks() && request.is_bare() {
        Matching::AsFarAsGiven
    } else {
        Matching::Exact
    };

    let (branch, found) = match review::earlier_run(
        &history,
        &branches.fleet,
        request,
        &invocation,
        &own_branch,
        matching,
    )? {
        None => return Ok(None),
        Some(EarlierRun::Merged) => {
            let like = request.like.as_ref().map(|_| "--like");
            let idle = idle_flags(like.into_iter().chain(request.inputs.given_flags()));
            let how = format!("{id} is on {} already{idle}.", history.base.source);
            return Ok(Some((own_branch, Stage::Merged(how))));
        }
        Some(EarlierRun::OnOwnBranch(found)) => (own_branch, Some(*found)),
        Some(EarlierRun::InBatch(batch)) => {
            (batch.to_owned(), review::find_batch(&history, batch, id)?)
        }
    };
    let Some(found) = found else { return Ok(None) };
    review::require_same_secrets(&history, &branch, &found, &request.inputs, || {
        planners::add::plan(
            &FleetCache::new(&branches.fleet, repo.options.build()),
            request,
        )
    })?;
    if request.strict {
        review::require_reviewed(&history, &branch, &found)?;
    }
    Ok(Some((branch, Stage::InReview(found))))
}

/// Ends a sentence on something that exists, to say which flags have therefore done nothing.
pub(super) fn idle_flags(given: impl IntoIterator<Item = &'static str>) -> String {
    match text::list(given).as_str() {
        "" => String::new(),
        given => format!(", so {given} changed no file"),
    }
}

/// The answers as a command line. Where no plan can tell which are secrets, any replacement may be
/// one.
pub fn shown_answers(repo: &FleetRepo<'_>, branches: &EnvBranches, request: &Request) -> String {
    let Inputs {
        set,
        replace,
        value,
        ..
    } = &request.inputs;
    let secrets = if request.inputs.given_flags().is_empty() {
        BTreeSet::new()
    } else {
        match planners::add::plan(
            &FleetCache::new(&branches.fleet, repo.options.build()),
            request,
        ) {
            Ok(plan) => plan.secret_answers,
            Err(_) => replace
                .values()
                .chain(value.values())
                .chain(set.values())
                .map(|answer| answer.to_string())
                .chain(replace.keys().cloned())
                .collect(),
        }
    };
    repo.invocation_of(request).shown(&secrets)
}

/// Names every flag that is missing, as far as that can be told without the env and the cluster.
fn all_missing(repo: &FleetRepo<'_>, answers: &Answers) -> Error {
    let settings = &repo.settings;
    let apps = answers
        .app
        .iter()
        .filter_map(|name| settings.catalog().ok()?.get(name));
    let questions = apps.flat_map(|app| {
        app.about
            .questions
            .iter()
            .map(|(key, question)| (format!("{}.{key}", app.name), question))
    });
    let required = settings
        .variables
        .iter()
        .map(|(name, question)| (name.clone(), question))
        .chain(questions)
        .filter(|(_, question)| question.default.is_none());
    let unset = required
        .map(|(name, _)| format!("{name}="))
        .filter(|name| answers.set.iter().all(|given| !given.starts_with(name)));
    let needs_url = |branches: EnvBranches| {
        let (fleet, env) = (&branches.fleet, &repo.layout().envs[0]);
        fleet
            .branches
            .iter()
            .any(|branch| planners::with_app_list::needs_url(fleet, branch, env, Kind::Infra))
    };
    let needs_url = env_branches::env_branches(repo).map_or(true, needs_url);
    let flags = answers
        .missing()
        .into_iter()
        .chain(unset.map(|name| format!("--set {name}VALUE")))
        .chain(needs_url.then(|| planners::with_app_list::URL_FLAG.to_owned()));
    request::missing_flags(&flags.collect::<Vec<_>>())
}
