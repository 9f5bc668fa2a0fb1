//! `incubate add --amend`: further answers for a cluster that is in review.

use itertools::Itertools;

use super::add::{self, Onboarding};
use super::proposal::{Amendment, Proposal, Stage};
use super::{Event, FleetRepo, env_branches, find_settings, naming};
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::files::{Change, Files};
use crate::git::{self, Base, Oid};
use crate::layout::ClusterId;
use crate::path::{self, RepoPath};
use crate::plan::Plan;
use crate::repo_url::RepoUrl;
use crate::request::{self, Answers, RecordedAnswers, Request};
use crate::review::{self, Replanned, Replanner, ReviewBranch, branch_names};
use crate::text;

/// Returns the request that all answers make.
pub fn run(repo: &mut FleetRepo<'_>, further: Answers) -> Result<(Request, Onboarding)> {
    take_recorded_layout(repo, &further)?;
    let further = with_env(repo, further)?;
    let (branches, further) = add::from_flags(repo, &further)?;
    let base = branches.base(repo, &further.id.env.branch)?.clone();
    let branch = repo.review_branch(branch_names::onboarding(&further.id));
    let (found, recorded) = find(repo, &base, &branch, &further.id)?;
    if let (None, Some(url)) = (&repo.options.repo_url, &recorded.repo_url) {
        repo.set_url(RepoUrl::parse(url)?)?;
    }
    let hidden = recorded.hidden;
    let answers = naming::complete(repo, recorded.answers)?;
    naming::make_room(repo, answers.like.as_deref(), &recorded.inputs)?;
    let recorded = Request {
        inputs: recorded.inputs,
        ..answers.validate(repo.layout())?
    };
    let repo = &*repo;

    let fork = git::merge_base(&repo.git, found.tip, base.commit).unwrap_or(base.commit);
    let at_fork = |other: Base| Base {
        commit: if other.branch == base.branch {
            fork
        } else {
            other.commit
        },
        ..other
    };
    let branches =
        env_branches::env_branches_at(repo, branches.bases.into_iter().map(at_fork).collect())?;
    let replanner = Replanner {
        cache: &FleetCache::new(&branches.fleet, repo.options.build()),
        forked: &Files::of_commit(&repo.git, fork)?,
        committed: &Files::of_commit(&repo.git, found.commit.id)?,
        on_branch: &Files::of_commit(&repo.git, found.tip)?,
        recorded: &recorded,
        hidden: &hidden,
    };
    let Replanned {
        earlier,
        request,
        plan,
        changes,
    } = replanner.with(&further)?;

    let invocation = repo.invocation_of(&request);
    let answers = invocation.shown(&plan.secret_answers);
    let is_new = !changes.is_empty() || !repo.invocation_of(&earlier).is(&answers);
    let stage = if !is_new {
        repo.ui().show(Event::Findings(&plan.review));
        Stage::InReview(found)
    } else {
        amending(repo, &branch, [fork, found.tip], plan, changes)?
    };
    let proposal = Proposal {
        base: branches.base(repo, &base.branch)?,
        branch,
        subject: format!("Onboard {}, with further answers", request.id),
        invocations: vec![invocation],
        clusters: vec![request.id.clone()],
        stage,
    };
    let outcome = add::deliver(repo, &branches, vec![proposal]);
    Ok((
        request,
        Onboarding {
            answers,
            is_new,
            outcome,
        },
    ))
}

/// `plan` with all that the merge will bring, and the `changes` that are to be committed on `tip`.
fn amending(
    repo: &FleetRepo<'_>,
    branch: &str,
    [fork, tip]: [Oid; 2],
    plan: Plan,
    changes: Vec<Change>,
) -> Result<Stage> {
    let local_tip = tip_to_advance(repo, branch, tip)?;
    let plan = Plan {
        changes: whole_change(repo, fork, tip, &changes)?,
        insertions: Default::default(),
        ..plan
    };
    Ok(Stage::Amending(
        plan,
        Amendment {
            tip,
            local_tip,
            changes,
        },
    ))
}

/// The first run may have got its envs from `--like` and `--replace`, and the branch is named after one.
fn take_recorded_layout(repo: &mut FleetRepo<'_>, further: &Answers) -> Result<()> {
    let (Some(name), true) = (
        &further.cluster,
        repo.layout().takes_env_from_names() || repo.layout().doubt.is_some(),
    ) else {
        return Ok(());
    };
    let prefix = repo
        .options
        .branch
        .as_deref()
        .unwrap_or(branch_names::ONBOARD);
    let branches = git::branches_starting(&repo.git, repo.remote.as_ref(), prefix)?;
    let is_own = |branch: &str| branch == prefix || path::file_name(branch) == name;
    let default = find_settings::base_to_infer_from(&repo.git, repo.remote.as_ref())?;
    let Ok((_, tip)) = branches
        .iter()
        .filter(|(branch, _)| is_own(branch))
        .exactly_one()
    else {
        return Ok(());
    };
    let commits = git::commits(&repo.git, *tip, default.map(|base| base.commit))?;
    let mut recorded = commits
        .iter()
        .flat_map(review::invocations_in)
        .filter_map(RecordedAnswers::parse);
    if let Some(recorded) =
        recorded.find(|recorded| recorded.answers.cluster.as_ref() == Some(name))
    {
        let like = recorded.answers.like.as_deref();
        like.into_iter()
            .try_for_each(|like| naming::take_example(repo, like))?;
        naming::make_room(repo, like, &recorded.inputs)?;
    }
    Ok(())
}

fn with_env(repo: &FleetRepo<'_>, mut answers: Answers) -> Result<Answers> {
    if answers.env.is_none() {
        answers.env = env_in_review(repo, &answers);
    }
    match answers.missing().as_slice() {
        [] => Ok(answers),
        missing => Err(request::missing_flags(missing)),
    }
}

/// The only env in which the cluster has a review branch.
fn env_in_review(repo: &FleetRepo<'_>, answers: &Answers) -> Option<String> {
    let (name, kind) = (answers.cluster.as_ref()?, answers.kind.unwrap_or_default());
    let has_branch = |id: &ClusterId| {
        matches!(
            git::review_tip(
                &repo.git,
                repo.remote.as_ref(),
                &branch_names::onboarding(id)
            ),
            Ok(Some(_))
        )
    };
    let ids = repo.layout().envs.iter().map(|env| ClusterId {
        env: env.clone(),
        name: name.clone(),
        kind,
    });
    ids.filter(has_branch)
        .exactly_one()
        .ok()
        .map(|id| id.env.name.clone())
        .or_else(|| naming::env_for(repo, answers))
}

fn find(
    repo: &FleetRepo<'_>,
    base: &Base,
    branch: &str,
    id: &ClusterId,
) -> Result<(ReviewBranch, RecordedAnswers)> {
    let nothing = |message: String| Error::refused("nothing-to-amend", message);
    let Some(found) = review::find(
        &repo.history(base),
        branch,
        repo.layout().key_file(id).as_deref(),
        |_| true,
    )?
    else {
        return Err(nothing(format!("--amend: there is no review branch {branch}"))
            .hint("leave out --amend to make it; --branch names another, and --fetch brings one from the remote"));
    };
    let recorded = review::invocations_in(&found.commit)
        .into_iter()
        .exactly_one()
        .ok()
        .and_then(RecordedAnswers::parse);
    match recorded.filter(|recorded| recorded.answers.cluster.as_ref() == Some(&id.name)) {
        Some(recorded) => Ok((found, recorded)),
        None => Err(nothing(format!(
            "--amend: {branch} is not the onboarding of {id} alone"
        ))
        .hint("edit the files on that branch")),
    }
}

/// Where the local branch is, if it may be moved on from there to a child of `tip`.
fn tip_to_advance(repo: &FleetRepo<'_>, branch: &str, tip: Oid) -> Result<Option<Oid>> {
    if let (Some(folder), false) = (
        git::checked_out_in(&repo.git, branch)?,
        repo.options.dry_run,
    ) {
        return Err(Error::refused(
            "branch-checked-out",
            format!("{branch} is checked out in {folder}, and incubate moves nobody's HEAD"),
        )
        .hint("commit your edits there, switch to another branch, and run this again"));
    }
    let local = git::local_tip(&repo.git, branch)?;
    if local.is_some_and(|local| git::merge_base(&repo.git, local, tip) != Some(local)) {
        return Err(Error::refused(
            "branch-outdated",
            format!("your {branch} and the remote's have diverged"),
        )
        .hint(format!(
            "join them first: {} && git pull",
            text::shell(["git", "switch", branch])
        )));
    }
    Ok(local)
}

/// All that the merge will bring, so that the rules see the edits too.
fn whole_change(
    repo: &FleetRepo<'_>,
    fork: Oid,
    tip: Oid,
    changes: &[Change],
) -> Result<Vec<Change>> {
    let (on_branch, mut whole) = (Files::of_commit(&repo.git, tip)?, changes.to_vec());
    for file in git::differences(&repo.git, fork, tip)? {
        if changes
            .iter()
            .all(|change| change.path.as_str() != file.path)
        {
            whole.push(Change {
                file: on_branch.blob(&file.path)?,
                path: RepoPath::new(file.path)?,
            });
        }
    }
    Ok(whole)
}
