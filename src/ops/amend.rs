//! `incubate add --amend`: further answers for a cluster that is in review.

use itertools::Itertools;

use super::add::{self, Onboarding};
use super::proposal::{Amendment, Proposal, Stage};
use super::{Event, FleetRepo};
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::files::{Change, Files};
use crate::git::{Base, Oid};
use crate::layout::ClusterId;
use crate::path::RepoPath;
use crate::plan::Plan;
use crate::repo_url::RepoUrl;
use crate::request::{self, Answers, HiddenAnswer, Inputs, RecordedAnswers, Request};
use crate::review::{self, ReviewBranch, amendment, branch_names, hidden_answers};
use crate::{planners, text};

/// The onboarding is planned twice, with the recorded answers and with all of them. What differs
/// between the two is the new commit. Returns the request that all answers make.
pub fn run(repo: &mut FleetRepo<'_>, further: Answers) -> Result<(Request, Onboarding)> {
    let further = Answers {
        env: further
            .env
            .clone()
            .or_else(|| env_in_review(repo, &further)),
        ..further
    };
    if !further.missing().is_empty() {
        return Err(request::missing_flags(&further.missing()));
    }
    let (branches, further) = add::from_flags(repo, &further)?;
    let base = branches.base(repo, &further.id.env.branch)?.clone();
    let branch = repo.review_branch(branch_names::onboarding(&further.id));
    let (found, recorded) = find(repo, &base, &branch, &further.id)?;
    if let (None, Some(url)) = (&repo.options.repo_url, &recorded.repo_url) {
        repo.set_url(RepoUrl::parse(url)?)?;
    }
    let hidden = recorded.hidden;
    let recorded = Request {
        inputs: recorded.inputs,
        ..repo.complete(recorded.answers)?.validate(repo.layout())?
    };
    let repo = &*repo;

    let fork = repo
        .git
        .merge_base(found.tip, base.commit)
        .unwrap_or(base.commit);
    let at_fork = |other: Base| {
        if other.branch == base.branch {
            Base {
                commit: fork,
                ..other
            }
        } else {
            other
        }
    };
    let branches = repo.env_branches_at(branches.bases.into_iter().map(at_fork).collect())?;
    let cache = FleetCache::new(&branches.fleet);
    let plan = |request: &Request| {
        planners::add::plan(
            &cache,
            &Request {
                strict: false,
                ..request.clone()
            },
        )?
        .complete()
    };
    let (forked, on_branch) = (
        Files::of_commit(&repo.git, fork)?,
        Files::of_commit(&repo.git, found.tip)?,
    );
    let secrets = read_back(
        &recorded,
        &hidden,
        &Files::of_commit(&repo.git, found.commit.id)?,
        plan,
    )?;
    // A hidden answer that was not read back gets a stand-in. Planning again with another shows
    // whether any change depends on it.
    let with_stand_ins = |variant| {
        let secrets = hidden_answers::stand_ins(&hidden, variant)?.followed_by(&secrets);
        let inputs = recorded.inputs.clone().followed_by(&secrets);
        let earlier = Request {
            inputs,
            ..recorded.clone()
        };
        let request = earlier.followed_by(&further);
        let mut amended = plan(&request)?;
        amended
            .secret_answers
            .extend(secrets.texts().map(str::to_owned));
        let changes = amendment::changes(&forked, &plan(&earlier)?, &amended, &on_branch)?;
        Ok::<_, Error>((earlier, request, amended, changes))
    };
    let (recorded, request, amended, changes) = with_stand_ins(0)?;
    let is_missing = |answer: &&HiddenAnswer| {
        answer
            .key
            .as_ref()
            .is_some_and(|key| !secrets.of(answer.flag).contains_key(key))
    };
    let missing = hidden.iter().filter(is_missing).collect_vec();
    if !missing.is_empty() {
        let (.., control) = with_stand_ins(1)?;
        hidden_answers::require_independent(&changes, &control, &missing)?;
    }
    let review = amendment::still_open(&amended, &on_branch.with(&changes)?);
    if request.strict && review.iter().any(|item| item.token.is_some()) {
        return Err(Error::refused(
            "values-unreviewed",
            "--strict: copied values are left to review",
        )
        .hint("change each with --replace OLD=NEW, or keep it with --replace OLD=OLD")
        .findings(review));
    }

    let invocation = repo.invocation_of(&request);
    let answers = invocation.shown(&amended.secret_answers);
    let is_new = !changes.is_empty() || !repo.invocation_of(&recorded).is(&answers);
    let stage = if !is_new {
        repo.ui().show(Event::Findings(&review));
        Stage::InReview(found)
    } else {
        let local_tip = tip_to_advance(repo, &branch, found.tip)?;
        let whole = whole_change(repo, fork, found.tip, &changes)?;
        let plan = Plan {
            changes: whole,
            review,
            insertions: Default::default(),
            ..amended
        };
        Stage::Amending(
            plan,
            Amendment {
                tip: found.tip,
                local_tip,
                changes,
            },
        )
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

/// The `hidden` answers that the `committed` files show. Those that git stores encrypted show none.
fn read_back(
    recorded: &Request,
    hidden: &[HiddenAnswer],
    committed: &Files,
    plan: impl Fn(&Request) -> Result<Plan>,
) -> Result<Inputs> {
    if hidden.is_empty() {
        return Ok(Inputs::default());
    }
    let probe = plan(&Request {
        inputs: recorded
            .inputs
            .clone()
            .followed_by(&hidden_answers::stand_ins(hidden, 0)?),
        ..recorded.clone()
    })?;
    hidden_answers::read_back(hidden, &probe, committed)
}

/// The only env in which the cluster has a review branch.
fn env_in_review(repo: &FleetRepo<'_>, answers: &Answers) -> Option<String> {
    let (name, kind) = (answers.cluster.as_ref()?, answers.kind.unwrap_or_default());
    let has_branch = |id: &ClusterId| {
        matches!(
            repo.git
                .review_tip(repo.remote.as_ref(), &branch_names::onboarding(id)),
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
        .or_else(|| repo.env_for(answers))
}

fn find(
    repo: &FleetRepo<'_>,
    base: &Base,
    branch: &str,
    id: &ClusterId,
) -> Result<(ReviewBranch, RecordedAnswers)> {
    let nothing = |message: String| Error::refused("nothing-to-amend", message);
    let Some(found) =
        repo.history(base)
            .find(branch, repo.layout().key_file(id).as_deref(), |_| true)?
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
    if let (Some(folder), false) = (repo.git.checked_out_in(branch)?, repo.options.dry_run) {
        return Err(Error::refused(
            "branch-checked-out",
            format!("{branch} is checked out in {folder}, and incubate moves nobody's HEAD"),
        )
        .hint("commit your edits there, switch to another branch, and run this again"));
    }
    let local = repo.git.local_tip(branch)?;
    if local.is_some_and(|local| repo.git.merge_base(local, tip) != Some(local)) {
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
    for file in repo.git.differences(fork, tip)? {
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
