//! Finds the review branch of a request, and refuses one that holds other work or is out of date.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::History;
use super::branch_names::{ONBOARD, is_review_name};
use super::trailer::{invocations_in, made_with};
use crate::error::{Error, Result};
use crate::files::Action;
use crate::git::{self, Oid, Recorded, Remote};
use crate::request::Invocation;
use crate::text;

/// A review branch that holds what was asked for.
pub struct ReviewBranch {
    pub tip: Oid,
    /// The commit that recorded the request.
    pub commit: Recorded,
    pub is_local: bool,
    pub is_pushed: bool,
}

/// Refuses a review branch that the base has outrun. Made today, it would change `changed` and
/// delete `deleted`.
pub fn require_current(
    history: &History<'_>,
    branch: &str,
    found: &ReviewBranch,
    changed: &[&str],
    deleted: &[&str],
) -> Result<()> {
    let start = found.commit.parent.unwrap_or(history.base.commit);
    let fork = git::merge_base(history.repo, found.tip, history.base.commit).unwrap_or(start);
    let differs = |commit: Oid, file: &str| {
        git::entry_at(history.repo, commit, file) != git::entry_at(history.repo, fork, file)
    };
    let missed = changed
        .iter()
        .copied()
        .filter(|file| !differs(found.tip, file));
    let conflicting = deleted
        .iter()
        .copied()
        .filter(|file| differs(history.base.commit, file));
    let own = git::differences(history.repo, start, found.commit.id)?;
    let gone = own
        .iter()
        .filter(|file| file.action == Action::Delete)
        .map(|file| file.path.as_str());
    let mut kept_today = gone.filter(|file| {
        !deleted.contains(file) && git::entry_at(history.repo, history.base.commit, file).is_some()
    });
    let has_conflict = |file: &&str| {
        differs(history.base.commit, file)
            && git::conflict(history.repo, file, fork, history.base.commit, found.tip)
                .unwrap_or(true)
    };
    let outrun = missed
        .chain(conflicting)
        .chain(changed.iter().copied().filter(has_conflict))
        .next();
    let message = match (outrun, kept_today.next()) {
        (Some(file), _) => format!(
            "{branch} is out of date with {}, as to {file}",
            history.base.source
        ),
        (None, Some(file)) => {
            format!("{branch} is out of date: it deletes {file}, which would now be kept")
        }
        (None, None) => return Ok(()),
    };
    Err(Error::refused("branch-outdated", message).hint(format!(
        "delete it, and run this again: {}",
        history.deletion(branch)?
    )))
}

/// `None` if `branch` is free. `key_file` is one that the work changes, by which a squash merge
/// is recognised.
pub fn find(
    history: &History<'_>,
    branch: &str,
    key_file: Option<&str>,
    is_same: impl Fn(&BTreeSet<&str>) -> bool,
) -> Result<Option<ReviewBranch>> {
    let (repo, remote) = (history.repo, history.remote);
    let (local, pushed) = (
        git::local_tip(repo, branch)?,
        git::remote_tip(repo, remote, branch)?,
    );
    let is_asked = |commit: &Recorded| has_trailer(commit) && is_same(&invocations_in(commit));
    let (mut found, newest) = (None, git::review_tip(repo, remote, branch)?);
    for (tip, remote) in [(pushed, remote), (local, None)] {
        let Some(tip) = tip else { continue };
        let existing = Existing {
            history,
            branch,
            remote,
            tip,
            delete: history.deletion(branch)?,
        };
        let commit = existing.commit_of_request(key_file, &is_asked)?;
        if Some(tip) == newest {
            key_file.map_or(Ok(()), |file| existing.require_not_undone(&commit, file))?;
            found = Some(ReviewBranch {
                tip,
                commit,
                is_local: local == newest,
                is_pushed: pushed == newest,
            });
        }
    }
    Ok(found)
}

fn has_trailer(commit: &Recorded) -> bool {
    !invocations_in(commit).is_empty()
}

/// A branch of the wanted name, in this clone or on the `remote`.
struct Existing<'h> {
    history: &'h History<'h>,
    branch: &'h str,
    remote: Option<&'h Remote>,
    tip: Oid,
    /// The command that deletes it.
    delete: String,
}

impl Existing<'_> {
    fn shown(&self) -> String {
        match self.remote {
            Some(remote) => format!("{}/{}", remote.name, self.branch),
            None => self.branch.to_owned(),
        }
    }

    /// Its commit that `is_asked` accepts. It is an error if it has none, or has been merged.
    fn commit_of_request(
        &self,
        key_file: Option<&str>,
        is_asked: &dyn Fn(&Recorded) -> bool,
    ) -> Result<Recorded> {
        let Self {
            history,
            branch,
            tip,
            ..
        } = *self;
        let own = git::commits(history.repo, tip, Some(history.base.commit))?;
        // Another review branch may have been merged into this one.
        let made = own
            .iter()
            .find(|commit| is_asked(commit))
            .or(own.iter().rfind(|commit| has_trailer(commit)));
        let is_merged = match key_file {
            _ if own.is_empty() => {
                is_review_name(branch) || was_made_by(history, tip, key_file, is_asked)?
            }
            Some(file) => {
                (made.is_some() || is_review_name(branch))
                    && history.was_squashed(&history.divergence(tip)?, file)
            }
            None => false,
        };
        match (made, own.first()) {
            _ if is_merged => Err(self.merged()),
            (Some(commit), _) if is_asked(commit) => Ok(commit.clone()),
            (Some(commit), _) => {
                let answers = invocations_in(commit)
                    .first()
                    .map(|invocation| made_with(invocation));
                Err(self.taken(
                    &format!("with other answers, by {}", commit.author),
                    answers,
                ))
            }
            (None, Some(last)) => Err(self.taken(
                &format!("already, with other work by {}", last.author),
                None,
            )),
            (None, None) => {
                Err(self.taken("already, and incubate commits only to a new branch", None))
            }
        }
    }

    fn merged(&self) -> Error {
        let prune = self
            .remote
            .map(|remote| text::shell(["git", "fetch", "--prune", &remote.name]));
        let (shown, base) = (self.shown(), &self.history.base.branch);
        Error::refused(
            "branch-merged",
            format!("{shown} is an old review branch, already merged into {base}"),
        )
        .hint(format!("delete it, and run this again: {}", self.delete))
        .hints(prune.map(|prune| format!("if it is gone there already: {prune}")))
    }

    fn taken(&self, how: &str, answers: Option<String>) -> Error {
        let is_onboarding = answers.is_some() && self.branch.starts_with(&format!("{ONBOARD}/"));
        Error::refused("branch-taken", format!("{} exists {how}", self.shown()))
            .hints(answers)
            .hints(is_onboarding.then(|| {
                "--amend adds answers to it, and --refresh brings it up to date".to_owned()
            }))
            .hint("edit the files on that branch, or choose another name with --branch")
            .hint(format!(
                "or, if it is yours to drop, run this again after: {}",
                self.delete
            ))
    }

    fn require_not_undone(&self, commit: &Recorded, file: &str) -> Result<()> {
        if !is_undone(self.history, commit, self.tip, file) {
            return Ok(());
        }
        let message = format!(
            "{} had this, but a later commit there has undone it for {file}",
            self.shown()
        );
        Err(Error::refused("branch-outdated", message)
            .hint(format!("delete it, and run this again: {}", self.delete)))
    }
}

/// Whether the merged branch at `tip` holds the work that is asked for, which the base has
/// since lost.
fn was_made_by(
    history: &History<'_>,
    tip: Oid,
    key_file: Option<&str>,
    is_asked: impl Fn(&Recorded) -> bool,
) -> Result<bool> {
    let is_as_the_base = |file: &str| {
        git::entry_at(history.repo, tip, file)
            == git::entry_at(history.repo, history.base.commit, file)
    };
    Ok(!key_file.is_some_and(is_as_the_base)
        && git::commits(history.repo, tip, None)?.iter().any(is_asked))
}

/// Whether `commit` changed `file`, and `tip` has it as it was before the branch began.
fn is_undone(history: &History<'_>, commit: &Recorded, tip: Oid, file: &str) -> bool {
    let start = git::merge_base(history.repo, commit.id, history.base.commit).or(commit.parent);
    let before = start.and_then(|start| git::entry_at(history.repo, start, file));
    git::entry_at(history.repo, commit.id, file) != before
        && git::entry_at(history.repo, tip, file) == before
}

pub fn find_exactly(
    history: &History<'_>,
    branch: &str,
    key_file: Option<&str>,
    invocations: &[Invocation],
) -> Result<Option<ReviewBranch>> {
    let asked: Vec<_> = invocations
        .iter()
        .sorted_by_cached_key(|invocation| invocation.whole())
        .collect();
    find(history, branch, key_file, |recorded| {
        recorded.len() == asked.len()
            && asked
                .iter()
                .zip(recorded)
                .all(|(invocation, recorded)| invocation.is(recorded))
    })
}
