//! The questions of `add`, in their order.

use std::sync::Arc;

use itertools::{Either, Itertools};

use super::Trail;
use super::review::Review;
use crate::cli::output::{DIM, paint, write_stderr};
use crate::cli::prompt::{self, Asker, Echo};
use crate::error::{Error, Result};
use crate::layout::{ClusterId, Env, Layout, LayoutSource};
use crate::ops::choices::{self, AppChoice, Choices, EnvChoice, SiblingChoice};
use crate::ops::{self, EnvBranches, FleetRepo, naming};
use crate::repo_url::RepoUrl;
use crate::request::{self, Answers, Inputs, Request};
use crate::{names, text};

pub struct ClusterWizard<'t> {
    repo: FleetRepo<'t>,
    /// The env branches, and the env that they were read for.
    read: Option<(Arc<Env>, EnvBranches)>,
    /// After going back, a list opens as it was left.
    last_chosen: Chosen,
    /// Whether the user has typed a sibling that was not offered. The layout then rests on `--like`.
    has_example: bool,
}

#[derive(Default)]
struct Chosen {
    env: Option<String>,
    sibling: Option<ClusterId>,
    /// The apps that were offered, and their ticks.
    apps: (Vec<String>, Vec<bool>),
}

/// The answers so far. `review` has the inputs.
#[derive(Clone)]
struct Draft {
    answers: Answers,
    next: Step,
    review: Review,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Name,
    Destination,
    Sibling,
    Apps,
    Review,
}

impl Draft {
    fn request(&self, repo: &FleetRepo<'_>) -> Result<Request> {
        Ok(Request {
            inputs: self.review.inputs.clone(),
            ..self.answers.validate(repo.layout())?
        })
    }

    fn then(&self, next: Step, answer: impl FnOnce(&mut Answers)) -> Option<Self> {
        let mut draft = Self {
            next,
            ..self.clone()
        };
        answer(&mut draft.answers);
        Some(draft)
    }
}

impl<'t> ClusterWizard<'t> {
    /// Asks for all that `answers` lack, and hands the request to `finish`, whose question may lead
    /// back here. After an error, `on_error` gets the answers so far, if they name a cluster.
    pub fn run<T>(
        mut repo: FleetRepo<'t>,
        mut answers: Answers,
        finish: impl Fn(&FleetRepo<'t>, &EnvBranches, &Request, Asker) -> Result<T>,
        on_error: impl FnOnce(Error, &FleetRepo<'t>, &EnvBranches, &Request) -> Error,
    ) -> Result<T> {
        // Where it is not certain which the clusters are, one of them settles it.
        if answers.like.is_none()
            && (repo.layout().is_unknown() || !repo.layout().candidates().is_empty())
        {
            answers.like = Some(ask_candidate(&repo)?);
        }
        let answers = naming::complete(&mut repo, answers)?;
        choices::prepare(&repo, &answers)?;
        for line in choices::layout_in_brief(&repo)? {
            write_stderr(&(prompt::fitted(&paint(DIM, &line)) + "\n"));
        }
        let review = Review::new(Inputs::parse(
            &answers.set,
            &answers.replace,
            &answers.value,
        )?);
        let (mut wizard, mut trail) = (
            Self {
                repo,
                read: None,
                last_chosen: Chosen::default(),
                has_example: false,
            },
            Trail::new(Draft {
                answers,
                next: Step::Name,
                review,
            }),
        );
        loop {
            let asked = trail.follow(|draft, asker| wizard.ask_next(draft, asker));
            let (Some((_, branches)), Ok(request)) =
                (&wizard.read, trail.now.request(&wizard.repo))
            else {
                return Err(asked
                    .err()
                    .unwrap_or_else(|| request::missing_flags(&trail.now.answers.missing())));
            };
            if let Err(error) = asked {
                return Err(on_error(error, &wizard.repo, branches, &request));
            }
            match finish(&wizard.repo, branches, &request, trail.asker()) {
                Err(error) if error.is_going_back() => trail.go_back(),
                result => return result,
            }
        }
    }

    fn ask_next(&mut self, draft: &Draft, asker: Asker) -> Result<Option<Draft>> {
        let (repo, answers) = (&mut self.repo, &draft.answers);
        // After going back, the env may be one of the layout that the example has replaced.
        let is_known =
            |env: &&String| !self.has_example || repo.layout().envs.called(env).is_some();
        let Some(env) = answers.env.as_ref().filter(is_known) else {
            if let [only] = &repo.layout().envs[..] {
                let draft = draft.then(draft.next, |answers| answers.env = Some(only.name.clone()));
                return draft.map_or(Ok(None), |draft| self.ask_next(&draft, asker));
            }
            let env = ask_env(asker, &choices::envs(repo, answers)?, &mut self.last_chosen)?;
            return Ok(draft.then(Step::Name, |answers| answers.env = Some(env.name.clone())));
        };
        let env = repo.layout().envs.get(env)?;
        let (_, branches) = match self.read.take().filter(|(read_for, _)| *read_for == env) {
            Some(read) => self.read.insert(read),
            None => self
                .read
                .insert((env.clone(), ops::add::read_env(repo, &env)?)),
        };
        if answers.cluster.is_none() {
            let (name, context) = ask_name(asker, &Choices::new(repo, branches), &env, answers)?;
            return Ok(draft.then(Step::Name, |answers| {
                (answers.cluster, answers.destination) =
                    (Some(name), answers.destination.take().or(context))
            }));
        }
        let request = draft.request(repo)?;
        if draft.next == Step::Name && Choices::new(repo, branches).is_done_already(&request)? {
            return Ok(None);
        }
        if Choices::new(repo, branches).needs_url(&request.id)? {
            let url = prompt::input(
                asker,
                Echo::Shown,
                "The URL that Argo CD reads this repository from",
                None,
                RepoUrl::parse,
            )?;
            choices::set_url(repo, branches, url);
        }
        let choices = Choices::new(repo, branches);
        if draft.next <= Step::Destination
            && request.destination.is_none()
            && choices.may_host_argocd(&request.id)
        {
            let destination = ask_destination(asker, &request.id)?;
            return Ok(draft.then(Step::Sibling, |answers| answers.destination = destination));
        }
        if draft.next <= Step::Sibling
            && let siblings @ [_, ..] = &choices.siblings(&request)?[..]
        {
            let Some(chosen) = ask_sibling(asker, siblings, repo.layout(), &mut self.last_chosen)?
            else {
                let like = ask_example(asker, repo)?;
                return self.with_example(draft, like);
            };
            let like = chosen
                .like
                .clone()
                .or(self.has_example.then(|| chosen.id.name.clone()));
            return Ok(draft.then(Step::Apps, |answers| answers.like = like));
        }
        if draft.next <= Step::Apps
            && request.apps.is_empty()
            && request.without.is_empty()
            && let apps @ [_, ..] = &choices.apps(&request)?[..]
        {
            let (added, dropped) = ask_apps(asker, apps, &mut self.last_chosen)?;
            return Ok(draft.then(Step::Review, |answers| {
                (answers.app, answers.without) = (added, dropped)
            }));
        }
        let review = draft
            .review
            .ask_next(asker, |inputs| choices.plan(&request, inputs))?;
        Ok(review.map(|review| Draft {
            answers: answers.clone(),
            next: Step::Review,
            review,
        }))
    }

    fn with_example(&mut self, draft: &Draft, like: String) -> Result<Option<Draft>> {
        let answers = Answers {
            like: Some(like),
            env: None,
            ..draft.answers.clone()
        };
        let completed = naming::complete(&mut self.repo, answers)?;
        (self.read, self.has_example) = (None, true);
        Ok(draft.then(Step::Apps, |answers| *answers = completed))
    }
}

const ANOTHER: &str = "another cluster…";

fn ask_candidate(repo: &FleetRepo<'_>) -> Result<String> {
    let candidates = repo.layout().candidates();
    let offers = candidates.iter().map(String::as_str).chain([ANOTHER]);
    let rows = offers.map(|offer| vec![offer.to_owned()]).collect_vec();
    let question = "Which cluster should the new one resemble?";
    let chosen = if candidates.is_empty() {
        write_stderr(
            &(paint(
                DIM,
                "This repository has Applications, but no cluster was found in it.",
            ) + "\n"),
        );
        None
    } else {
        candidates.get(prompt::select(Asker::default(), question, &rows, 0)?)
    };
    chosen
        .cloned()
        .map_or_else(|| ask_example(Asker::default(), repo), Ok)
}

fn ask_example(asker: Asker, repo: &FleetRepo<'_>) -> Result<String> {
    prompt::input(
        asker,
        Echo::Shown,
        "The name or the path of a cluster to copy",
        None,
        |typed| naming::settings_with(repo, typed).map(|_| typed.to_owned()),
    )
}

fn ask_env(asker: Asker, envs: &[EnvChoice], last: &mut Chosen) -> Result<Arc<Env>> {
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
    let again = envs
        .iter()
        .position(|choice| Some(&choice.env.name) == last.env.as_ref());
    let default = again
        .or(envs.iter().position(|choice| choice.is_default))
        .unwrap_or_default();
    let env =
        &envs[prompt::select(asker, "Env", &envs.iter().map(row).collect_vec(), default)?].env;
    last.env = Some(env.name.clone());
    Ok(env.clone())
}

/// The name, and the destination if a GKE context or an EKS ARN was pasted in its place.
fn ask_name(
    asker: Asker,
    choices: &Choices<'_>,
    env: &Arc<Env>,
    answers: &Answers,
) -> Result<(String, Option<String>)> {
    let free = |name: &str| choices.free_name(env, answers.kind.unwrap_or_default(), name);
    let typed = prompt::input(asker, Echo::Shown, "Cluster name", None, |typed| {
        match names::cluster_in_context(typed) {
            Some(_) => request::word("the context", typed).map(|()| typed.to_owned()),
            None => free(typed),
        }
    })?;
    let Some(name) = names::cluster_in_context(&typed) else {
        return Ok((typed, None));
    };
    let name = prompt::input(
        asker,
        Echo::Shown,
        "That is its destination. Its name in files",
        Some(&names::slug(name)),
        free,
    )?;
    Ok((name, Some(typed)))
}

fn ask_destination(asker: Asker, id: &ClusterId) -> Result<Option<String>> {
    let rows = [
        [
            id.name.as_str(),
            "a cluster that is registered with Argo CD",
        ],
        [names::IN_CLUSTER, "the cluster that Argo CD itself runs in"],
    ];
    let chosen = prompt::select(
        asker,
        "Destination",
        &rows.map(|row| row.map(str::to_owned).to_vec()),
        0,
    )?;
    Ok((chosen == 1).then(|| names::IN_CLUSTER.to_owned()))
}

/// It is `None` if the user wants another one than those offered.
fn ask_sibling<'s>(
    asker: Asker,
    siblings: &'s [SiblingChoice],
    layout: &Layout,
    last: &mut Chosen,
) -> Result<Option<&'s SiblingChoice>> {
    let row = |SiblingChoice { id, apps, .. }: &SiblingChoice| {
        vec![
            id.name.clone(),
            id.env.name.clone(),
            text::count(*apps, "app"),
        ]
    };
    let default = siblings
        .iter()
        .position(|choice| Some(&choice.id) == last.sibling.as_ref())
        .unwrap_or_default();
    let another = (layout.source == LayoutSource::Inferred)
        .then(|| vec![ANOTHER.to_owned(), String::new(), String::new()]);
    let rows = siblings.iter().map(row).chain(another).collect_vec();
    let chosen = siblings.get(prompt::select(asker, "Model it on", &rows, default)?);
    let id = chosen.map(|chosen| chosen.id.clone());
    if std::mem::replace(&mut last.sibling, id.clone()) != id {
        last.apps = Default::default();
    }
    Ok(chosen)
}

/// The apps for `--app`, and those for `--without`.
fn ask_apps(
    asker: Asker,
    apps: &[AppChoice],
    last: &mut Chosen,
) -> Result<(Vec<String>, Vec<String>)> {
    let rows = apps
        .iter()
        .map(|app| vec![app.name.clone(), app.about.clone()])
        .collect_vec();
    let (names, usual): (Vec<_>, Vec<_>) = apps
        .iter()
        .map(|app| (app.name.clone(), app.is_ticked))
        .unzip();
    let ticks = prompt::tick(
        asker,
        "Apps",
        &rows,
        if last.apps.0 == names {
            &last.apps.1
        } else {
            &usual
        },
    )?;
    last.apps = (names, ticks.clone());
    let unusual = apps
        .iter()
        .zip(ticks)
        .filter(|(app, is_ticked)| app.is_usual != *is_ticked);
    Ok(unusual.partition_map(|(app, is_ticked)| {
        if is_ticked {
            Either::Left(app.name.clone())
        } else {
            Either::Right(app.name.clone())
        }
    }))
}
