//! Fills a request by asking. Each answer becomes the flag that would have given it, and a default
//! becomes none.

mod review;

use std::sync::Arc;

use itertools::Itertools;

use super::prompt;
use crate::error::Result;
use crate::layout::{ClusterId, Env};
use crate::ops::app::RollOut;
use crate::ops::choices::{self, AppChoice, Choices, EnvChoice, SiblingChoice};
use crate::ops::{self, EnvBranches, FleetRepo};
use crate::repo_url::RepoUrl;
use crate::request::{self, Answers, AppRequest, Inputs, Request};
use crate::{names, text};

/// Where the repository can be read in several ways, one cluster says which is right.
pub fn settle_layout(repo: &FleetRepo<'_>, mut answers: Answers) -> Result<Answers> {
    if let (rivals @ [_, ..], None) = (repo.layout().rivals(), &answers.like) {
        let rows = rivals.iter().map(|path| vec![path.clone()]).collect_vec();
        answers.like = Some(
            rivals[prompt::select("Which cluster should the new one resemble?", &rows, 0)?].clone(),
        );
    }
    Ok(answers)
}

/// Asks for the env and the name, unless flags gave them.
pub fn name_cluster(repo: &FleetRepo<'_>, mut answers: Answers) -> Result<(EnvBranches, Request)> {
    choices::prepare(repo, &answers)?;
    let env = match &answers.env {
        Some(typed) => repo.layout().envs.get(typed)?,
        None => ask_env(&choices::envs(repo, &answers)?)?,
    };
    answers.env = Some(env.name.clone());
    let branches = ops::add::read_env(repo, &env)?;
    if answers.cluster.is_none() {
        ask_name(&Choices::new(repo, &branches), &env, &mut answers)?;
    }
    let request = answers.validate(repo.layout())?;
    Ok((branches, request))
}

/// Asks for all else that flags did not give. After an error, `request` has the answers so far.
pub fn describe_cluster(
    repo: &mut FleetRepo<'_>,
    branches: &mut EnvBranches,
    request: &mut Request,
) -> Result<()> {
    if Choices::new(repo, branches).needs_url(&request.id)? {
        let url = prompt::input(
            "The URL that Argo CD reads this repository from",
            None,
            RepoUrl::parse,
        )?;
        choices::set_url(repo, branches, url);
    }
    let choices = Choices::new(repo, branches);
    if request.destination.is_none() && choices.may_host_argocd(&request.id) {
        request.destination = ask_destination(&request.id)?;
    }
    if let siblings @ [_, ..] = &choices.siblings(request)?[..] {
        request.like = ask_sibling(siblings)?;
    }
    if request.apps.is_empty() && request.without.is_empty() {
        ask_apps(&choices.apps(request)?, request)?;
    }
    let so_far = request.clone();
    review::complete(&mut request.inputs, |inputs| choices.plan(&so_far, inputs))
}

/// The inputs of `app add`, with the app's questions answered.
pub fn app_inputs(
    repo: &FleetRepo<'_>,
    branches: &EnvBranches,
    request: &AppRequest,
) -> Result<Inputs> {
    let (roll_out, mut inputs) = (
        RollOut::new(repo, branches, request)?,
        request.inputs.clone(),
    );
    if roll_out.prepare_questions()? {
        review::complete(&mut inputs, |inputs| roll_out.plan_to_ask_about(inputs))?;
    }
    Ok(inputs)
}

fn ask_env(envs: &[EnvChoice]) -> Result<Arc<Env>> {
    let row = |EnvChoice {
                   env, is_in_clone, ..
               }: &EnvChoice| {
        let lacking = if *is_in_clone {
            ""
        } else {
            "(not in this clone)"
        };
        vec![
            env.name.clone(),
            format!("branch {}", env.branch),
            format!("namespace {}", env.namespace),
            lacking.to_owned(),
        ]
    };
    let default = envs
        .iter()
        .position(|choice| choice.is_default)
        .unwrap_or_default();
    Ok(
        envs[prompt::select("Env", &envs.iter().map(row).collect_vec(), default)?]
            .env
            .clone(),
    )
}

/// A pasted GKE context or EKS ARN becomes the destination, and the name is asked for again.
fn ask_name(choices: &Choices<'_>, env: &Arc<Env>, answers: &mut Answers) -> Result<()> {
    let kind = answers.kind.unwrap_or_default();
    let free = |name: &str| choices.free_name(env, kind, name);
    let typed = prompt::input(
        "Cluster name",
        None,
        |typed| match names::cluster_in_context(typed) {
            Some(_) => request::word("the context", typed).map(|()| typed.to_owned()),
            None => free(typed),
        },
    )?;
    let Some(name) = names::cluster_in_context(&typed) else {
        answers.cluster = Some(typed);
        return Ok(());
    };
    answers.cluster = Some(prompt::input(
        "That is its destination. Its name in files",
        Some(&names::slug(name)),
        free,
    )?);
    answers.destination.get_or_insert(typed);
    Ok(())
}

fn ask_destination(id: &ClusterId) -> Result<Option<String>> {
    let rows = [
        [
            id.name.as_str(),
            "a cluster that is registered with Argo CD",
        ],
        [names::IN_CLUSTER, "the cluster that Argo CD itself runs in"],
    ];
    let chosen = prompt::select(
        "Destination",
        &rows.map(|row| row.map(str::to_owned).to_vec()),
        0,
    )?;
    Ok((chosen == 1).then(|| names::IN_CLUSTER.to_owned()))
}

fn ask_sibling(siblings: &[SiblingChoice]) -> Result<Option<String>> {
    let row = |SiblingChoice { id, apps, .. }: &SiblingChoice| {
        vec![
            id.name.clone(),
            id.env.name.clone(),
            text::count(*apps, "app"),
        ]
    };
    Ok(
        siblings[prompt::select("Model it on", &siblings.iter().map(row).collect_vec(), 0)?]
            .like
            .clone(),
    )
}

fn ask_apps(apps: &[AppChoice], request: &mut Request) -> Result<()> {
    if apps.is_empty() {
        return Ok(());
    }
    let rows = apps
        .iter()
        .map(|app| vec![app.name.clone(), app.about.clone()])
        .collect_vec();
    let chosen = prompt::tick(
        "Apps",
        &rows,
        &apps.iter().map(|app| app.is_ticked).collect_vec(),
    )?;
    for (row, app) in apps.iter().enumerate() {
        match (chosen.contains(&row), app.is_usual) {
            (true, false) => request.apps.insert(app.name.clone()),
            (false, true) => request.without.insert(app.name.clone()),
            _ => continue,
        };
    }
    Ok(())
}
