//! `incubate add --amend` and `--refresh`: a further commit for a cluster that is in review.

use itertools::Itertools;

use super::add::{self, Onboarding};
use super::in_review::InReview;
use super::proposal::{Amendment, Proposal, Stage};
use super::{Event, FleetRepo, find_settings, naming};
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::files::Files;
use crate::git::{self, Base, Oid};
use crate::layout::ClusterId;
use crate::path;
use crate::plan::Plan;
use crate::repo_url::RepoUrl;
use crate::request::{self, Answers, RecordedAnswers, Request};
use crate::review::amendment::BranchFiles;
use crate::review::{self, Footing, Replanned, Replanner, ReviewBranch, amendment, branch_names};
use crate::text;

/// What the commit is for, apart from further answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Amend,
    /// It also brings the branch up to date with the base and the sibling.
    Refresh,
}

impl Purpose {
    fn flag(self) -> &'static str {
        match self {
            Self::Amend => "--amend",
            Self::Refresh => "--refresh",
        }
    }
}

/// Returns the request that all answers make. `repeating` gives the whole command line for some answers.
pub fn run(
    repo: &mut FleetRepo<'_>,
    further: Answers,
    purpose: Purpose,
    repeating: impl Fn(&str, &Request) -> String,
) -> Result<(Request, Onboarding)> {
    take_recorded_layout(repo, &further)?;
    let further = with_env(repo, further)?;
    let (today, further) = add::from_flags(repo, &further)?;
    let base = today.base(repo, &further.id.env.branch)?;
    let branch = repo.review_branch(branch_names::onboarding(&further.id));
    let (found, recorded) = find(repo, base, &branch, &further.id, purpose)?;
    let hidden = recorded.hidden.clone();
    let recorded = take_recorded_request(repo, recorded)?;
    let repo = &*repo;

    // The recorded answers may have changed the layout.
    let today = super::env_branches::env_branches_at(repo, today.bases.clone())?;
    let in_review = InReview::of(repo, &today, base, &found);
    let (read, build) = (in_review.as_read()?, repo.options.build());
    let files_of = |commit| Files::of_commit(&repo.git, commit);
    let caches = [&read, &today].map(|branches| FleetCache::new(&branches.fleet, build));
    let files = [
        files_of(read.base(repo, &base.branch)?.commit)?,
        files_of(base.commit)?,
    ];
    let [then, now] = [0, 1].map(|side| Footing {
        cache: &caches[side],
        files: &files[side],
    });
    let is_refresh = purpose == Purpose::Refresh;
    let on_branch = files_of(found.tip)?;
    let replanner = Replanner {
        then,
        now: is_refresh.then_some(now),
        committed: &files_of(found.commit.id)?,
        on_branch: &on_branch,
        recorded: &recorded,
        hidden: &hidden,
    };
    let Replanned {
        earlier,
        request,
        plan,
        files,
        news,
    } = replanner.with(&further)?;
    let outdated = (!is_refresh)
        .then(|| in_review.warning(&branch, &request))
        .flatten();

    let (branches, invocation) = (
        if is_refresh {
            &today
        } else {
            &in_review.at_fork()?
        },
        repo.invocation_of(&request),
    );
    let base = branches.base(repo, &base.branch)?;
    let (answers, changes) = (
        invocation.shown(&plan.secret_answers),
        amendment::differing(&files, &on_branch)?,
    );
    let merges_base = is_refresh && in_review.fork != base.commit;
    let is_new = merges_base || !changes.is_empty() || !repo.invocation_of(&earlier).is(&answers);
    let stage = if is_new {
        let again = format!(
            "{} {}",
            repo.invocation_of(&further).shown(&plan.secret_answers),
            purpose.flag()
        );
        require_not_checked_out(repo, &branch, &repeating(&again, &further))?;
        let commits = [in_review.fork, base.commit, found.tip];
        let BranchFiles {
            whole,
            merge,
            changes,
        } = BranchFiles::of(&repo.git, commits, files)?;
        let amendment = Amendment {
            tip: found.tip,
            local_tip: tip_to_advance(repo, &branch, found.tip)?,
            changes,
            merge,
            sources: if is_refresh { &today } else { &read }.bases.clone(),
            news,
        };
        Stage::Amending(
            Plan {
                changes: whole,
                insertions: Default::default(),
                ..plan
            },
            amendment,
        )
    } else {
        let command = repo.amending_command(std::slice::from_ref(&request.id));
        repo.ui()
            .show(Event::ReviewList(&plan.review, command.as_ref()));
        Stage::InReview(found)
    };
    let how = if is_refresh {
        format!("up to date with {}", base.branch)
    } else {
        "with further answers".to_owned()
    };
    let proposal = Proposal {
        base,
        branch,
        subject: format!("Onboard {}, {how}", request.id),
        invocations: vec![invocation],
        clusters: vec![request.id.clone()],
        stage,
    };
    let outcome = add::deliver(repo, branches, vec![proposal]);
    outdated.inspect(|warning| repo.ui().warn(warning));
    Ok((
        request,
        Onboarding {
            answers,
            is_new,
            outcome,
        },
    ))
}

/// Gives `repo` the URL and the layout that the `recorded` run had.
fn take_recorded_request(repo: &mut FleetRepo<'_>, recorded: RecordedAnswers) -> Result<Request> {
    if let (None, Some(url)) = (&repo.options.repo_url, &recorded.repo_url) {
        repo.set_url(RepoUrl::parse(url)?)?;
    }
    let answers = naming::complete(repo, recorded.answers)?;
    naming::make_room(repo, answers.like.as_deref(), &recorded.inputs)?;
    Ok(Request {
        inputs: recorded.inputs,
        ..answers.validate(repo.layout())?
    })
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
    purpose: Purpose,
) -> Result<(ReviewBranch, RecordedAnswers)> {
    let flag = purpose.flag();
    let nothing =
        |message: String| Error::refused("nothing-to-amend", format!("{flag}: {message}"));
    let Some(found) = review::find(
        &repo.history(base),
        branch,
        repo.layout().key_file(id).as_deref(),
        |_| true,
    )?
    else {
        if let Some(row) = repo.history(base).batch_with(id)? {
            return Err(nothing(format!(
                "{id} is on {}, with the rest of a batch",
                row.branch
            ))
            .hint("edit the files on that branch"));
        }
        return Err(nothing(format!("there is no review branch {branch}"))
            .hint(format!("leave out {flag} to make it; --branch names another, and --fetch brings one from the remote")));
    };
    let recorded = review::invocations_in(&found.commit)
        .into_iter()
        .exactly_one()
        .ok()
        .and_then(RecordedAnswers::parse);
    match recorded.filter(|recorded| recorded.answers.cluster.as_ref() == Some(&id.name)) {
        Some(recorded) => Ok((found, recorded)),
        None => Err(
            nothing(format!("{branch} is not the onboarding of {id} alone"))
                .hint("edit the files on that branch"),
        ),
    }
}

/// `command` is the one that is being run.
fn require_not_checked_out(repo: &FleetRepo<'_>, branch: &str, command: &str) -> Result<()> {
    let Some(folder) = git::checked_out_in(&repo.git, branch)?.filter(|_| !repo.options.dry_run)
    else {
        return Ok(());
    };
    let is_here =
        repo.context.elsewhere().is_none() && repo.git.work_tree() == Some(folder.as_ref());
    let there = ["-C", &folder].into_iter().filter(|_| !is_here);
    let switch = |to| {
        text::shell(
            ["git"]
                .into_iter()
                .chain(there.clone())
                .chain(["switch", to]),
        )
    };
    let message = format!("{branch} is checked out in {folder}, and incubate moves nobody's HEAD");
    Err(Error::refused("branch-checked-out", message).hint(format!(
        "commit your edits, and run: {} && {command}; {}",
        switch("--detach"),
        switch(branch)
    )))
}

/// Where the local branch is, if it may be moved on from there to a child of `tip`.
fn tip_to_advance(repo: &FleetRepo<'_>, branch: &str, tip: Oid) -> Result<Option<Oid>> {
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
