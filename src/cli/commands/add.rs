//! `incubate add`, for one cluster.

use std::collections::BTreeSet;

use crate::cli::args::{Add, Commit};
use crate::cli::deliver::{Delivery, Proposal, Work};
use crate::cli::session::{Ground, Session};
use crate::cli::ui::{self, BOLD, CYAN, Ui, paint};
use crate::cli::wizard;
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::planners::add;
use crate::request::{self, Answers, Inputs, Request};
use crate::review::{self, EarlierRun, in_review, standing};
use crate::steps::onboarding;
use crate::text;

pub fn run(ui: &Ui, add: Add) -> Result<()> {
    run_in(ui, Session::to_commit(ui, &add.commit)?, add)
}

pub fn run_in(ui: &Ui, mut session: Session, Add { mut answers, from, commit: options }: Add) -> Result<()> {
    if let Some(file) = from {
        return super::batch::run(ui, &session, &file, answers.strict, &options);
    }
    let settings = session.settings.clone();
    if let Some(fault) = answers.faults(&settings.layout).into_iter().next() {
        return Err(fault);
    }
    let asks = options.asks(ui);
    if !asks && !answers.missing().is_empty() {
        return Err(all_missing(&session, &answers));
    }
    let known_env = answers.env.as_deref().map(|env| settings.layout.envs.get(env)).transpose()?;
    session.fetch(
        &options,
        known_env.as_ref().map(|env| env.branch.as_str()).as_slice(),
        &review::onboarding_branches(&answers, &settings.layout),
    )?;
    let kind = answers.kind.unwrap_or_default();
    if asks {
        before_asking(&session, &options, known_env.is_none())?;
    }
    let env = known_env.map_or_else(
        || settings.layout.envs.get(&wizard::env(&session, kind, answers.cluster.as_deref())?),
        Ok,
    )?;
    answers.env = Some(env.name.clone());

    let mut ground = session.ground(ui, &options, &[&env.branch])?;
    let branch = add::branch_for(&ground.fleet, &env.branch)?;
    let needs_url = add::needs_url(&ground.fleet, branch, &env, kind);
    if answers.cluster.is_none() {
        let (name, destination) = wizard::cluster(&session, &ground, &env, kind)?;
        (answers.cluster, answers.destination) = (Some(name), answers.destination.or(destination));
    }
    let mut request = answers.validate(&settings.layout)?;
    let mut branch = options.branch.clone().unwrap_or_else(|| review::onboarding_branch(&request.id));
    let work = earlier_work(&session, &ground, &request, &mut branch, asks)?;
    if work.is_none() && asks {
        if needs_url {
            let url = wizard::repo_url()?;
            (ground.fleet, session.given_url) = (ground.fleet.with_url(url.clone()), Some(url));
        }
        interview(&ground, &mut request).map_err(|error| {
            let secrets = secret_answers(&FleetCache::new(&ground.fleet), &request, None);
            with_answers(error, &one_line(ui, &session, &request, &secrets, &options))
        })?;
    }
    let is_new = work.is_none();
    let cache = FleetCache::new(&ground.fleet);
    let work = work.map_or_else(|| add::plan(&cache, &request)?.complete().map(Work::New), Ok)?;
    let command = one_line(ui, &session, &request, &secret_answers(&cache, &request, Some(&work)), &options);
    let proposal = Proposal {
        base: ground.base(&session, &env.branch)?,
        branch,
        subject: format!("Onboard {}", request.id),
        requests: vec![request.invocation(session.given_url.as_ref())],
        clusters: vec![request.id.clone()],
        work,
    };
    ui.report().add("command", &command);
    let delivered = delivery(ui, &session, &ground, &options).run(vec![proposal]);
    delivered.map_err(|error| if asks && is_new { with_answers(error, &command) } else { error })?;
    if asks && is_new {
        ui::write_stderr(&format!(
            "\n{}\n  {}\n",
            paint(BOLD, "The same, without questions"),
            paint(CYAN, &command)
        ));
    }
    Ok(())
}

/// A failure after the questions must not cost the answers.
fn with_answers(error: Error, command: &str) -> Error {
    error.hint(format!("your answers so far: {command}"))
}

/// The work, if it is done or in review already. `branch` becomes the one that holds it.
fn earlier_work(
    session: &Session,
    ground: &Ground,
    request: &Request,
    branch: &mut String,
    asks: bool,
) -> Result<Option<Work>> {
    let history = session.history(ground.base(session, &request.id.env.branch)?);
    let pending = match standing(&history, session, &ground.fleet, request, branch, asks)? {
        EarlierRun::Merged => {
            let idle = request.inputs.left_idle(request.like.is_some());
            return Ok(Some(Work::Exists(format!(
                "{} is on {} already{idle}.",
                request.id, history.base.source
            ))));
        }
        EarlierRun::Pending(pending) => Some(*pending),
        EarlierRun::Batched(batch) => {
            batch.clone_into(branch);
            history.pending(branch, Some(&session.settings.layout.key_file(&request.id)), |_| true)?
        }
        EarlierRun::New => None,
    };
    pending.map(|pending| in_review(&history, branch, pending, request.strict)).transpose()
}

pub(super) fn delivery<'a>(
    ui: &'a Ui,
    session: &'a Session,
    ground: &'a Ground,
    options: &'a Commit,
) -> Delivery<'a> {
    Delivery {
        ui,
        session,
        ground,
        options,
        consent: None,
        steps: &|merge, after, proposal| Ok(onboarding::steps(merge, &after.load(&proposal.clusters)?)),
    }
}

/// Whatever can fail without an answer fails before the first question.
fn before_asking(session: &Session, options: &Commit, any_env: bool) -> Result<()> {
    session.settings.templates()?;
    session.settings.catalog()?;
    if !options.dry_run {
        session.repo.committer()?;
    }
    if let Some(revision) = &options.base {
        return session.repo.revision(revision).map(drop);
    }
    if !any_env {
        return Ok(());
    }
    let Ground { bases, fleet } = session.ground_to_read()?;
    let charts: Vec<_> = bases.iter().map(|base| add::branch_for(&fleet, &base.branch).map(drop)).collect();
    if charts.iter().any(Result::is_ok) { Ok(()) } else { charts.into_iter().collect() }
}

fn interview(ground: &Ground, request: &mut Request) -> Result<()> {
    let cache = FleetCache::new(&ground.fleet);
    wizard::choices(&cache, request)?;
    let unsettled = Request { strict: false, ..request.clone() };
    wizard::ask_open_questions(&mut request.inputs, |inputs: &Inputs| {
        add::plan(&cache, &Request { inputs: inputs.clone(), ..unsettled.clone() })
    })
}

/// Names every flag that is missing, as far as that can be told without the env and the cluster.
fn all_missing(session: &Session, answers: &Answers) -> Error {
    let settings = &session.settings;
    let apps = answers.app.iter().filter_map(|name| settings.catalog().ok()?.get(name));
    let questions = apps.flat_map(|app| {
        app.about.questions.iter().map(|(key, question)| (format!("{}.{key}", app.name), question))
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
    let knows_url = session.ground_to_read().is_ok_and(|ground| ground.fleet.url().is_some());
    let flags = answers
        .missing()
        .into_iter()
        .chain(unset.map(|name| format!("--set {name}VALUE")))
        .chain((!knows_url).then(|| add::URL_FLAG.to_owned()));
    request::missing_flags(&flags.collect::<Vec<_>>())
}

/// The answers that must not be shown. Where no plan can tell them, any replacement may be one.
fn secret_answers<'a>(
    cache: &'a FleetCache<'a>,
    request: &'a Request,
    work: Option<&Work>,
) -> BTreeSet<String> {
    let Inputs { replace, value, .. } = &request.inputs;
    match work {
        Some(Work::New(plan)) => plan.secret_answers.clone(),
        _ if request.inputs.texts().next().is_none() => BTreeSet::new(),
        _ => match add::plan(cache, request) {
            Ok(plan) => plan.secret_answers,
            Err(_) => replace.keys().chain(replace.values()).chain(value.values()).cloned().collect(),
        },
    }
}

/// The command that makes the same commit, asking nothing.
fn one_line(
    ui: &Ui,
    session: &Session,
    request: &Request,
    secrets: &BTreeSet<String>,
    options: &Commit,
) -> String {
    let shown = |path: Option<std::path::PathBuf>| path.map(|path| path.display().to_string());
    let here = shown(std::env::current_dir().ok().filter(|_| ui.is_elsewhere()));
    let valued = [
        ("-C", &here),
        ("--config", &shown(ui.global.config.clone())),
        ("--branch", &options.branch),
        ("--base", &options.base),
        ("--message", &options.message),
        ("--remote", &options.remote),
    ];
    let valued =
        valued.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value.clone()?])).flatten();
    let switches = [
        ("--strict", request.strict),
        ("--no-render", options.no_render),
        ("--fetch", options.fetch),
        ("--push", options.push),
        ("--pr", options.pr),
        ("--yes", true),
    ];
    let switches = switches.into_iter().filter(|(_, on)| *on).map(|(flag, _)| flag.to_owned());
    format!(
        "incubate {} {}",
        request.invocation(session.given_url.as_ref()).shown(secrets),
        text::shell(valued.chain(switches))
    )
}
