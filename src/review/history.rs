//! Running a command again: is its work already on the base, or waiting on a review branch?
//! It is judged by the answers that a commit records, never by bytes, since siblings and merged
//! files change.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::batches::Batches;
use super::branch_names::is_review_name;
use super::trailer::{invocations_in, made_with, records};
use crate::error::{Error, Result};
use crate::files::{Action, Files};
use crate::git::{Base, Oid, Recorded, Remote, Repo};
use crate::layout::{ClusterId, Layout};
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

/// How a review branch and its base have gone apart.
pub(super) struct Divergence {
    tip: Oid,
    files: Files,
    fork: Option<Oid>,
    /// The base's commits since the fork.
    on_base: Vec<Oid>,
    /// Whether one of those records all the answers of the branch, as a squash merge does.
    is_recorded_on_base: bool,
}

#[derive(Clone, Copy)]
pub struct History<'a> {
    pub repo: &'a Arc<Repo>,
    pub remote: Option<&'a Remote>,
    pub base: &'a Base,
    pub layout: &'a Layout,
    /// Filled when they are first needed.
    pub batches: &'a OnceLock<Result<Batches>>,
}

impl History<'_> {
    /// Whether the branch has the cluster, and has not been merged.
    pub(super) fn proposes(&self, branch: &Divergence, id: &ClusterId) -> bool {
        let key_file = self.layout.key_file(id).unwrap_or_default();
        // Without an app list, no one path is sure to be there.
        let has_cluster =
            !self.layout.has_app_list() || branch.files.object_id(&key_file).is_some();
        has_cluster && branch.fork != Some(branch.tip) && !self.was_squashed(branch, &key_file)
    }

    /// The command that deletes `branch`, here and on the remote.
    pub fn deletion(&self, branch: &str) -> Result<String> {
        let pushed = self.remote.zip(self.repo.remote_tip(self.remote, branch)?);
        let there = pushed
            .map(|(remote, _)| text::shell(["git", "push", &remote.name, "--delete", branch]));
        let here = self
            .repo
            .local_tip(branch)?
            .map(|_| text::shell(["git", "branch", "-D", branch]));
        Ok(here
            .into_iter()
            .chain(there)
            .collect::<Vec<_>>()
            .join(" && "))
    }

    /// Refuses a review branch that the base has outrun. Made today, it would change `changed` and
    /// delete `deleted`.
    pub fn require_current(
        &self,
        branch: &str,
        found: &ReviewBranch,
        changed: &[&str],
        deleted: &[&str],
    ) -> Result<()> {
        let start = found.commit.parent.unwrap_or(self.base.commit);
        let fork = self
            .repo
            .merge_base(found.tip, self.base.commit)
            .unwrap_or(start);
        let differs = |commit: Oid, file: &str| {
            self.repo.entry_at(commit, file) != self.repo.entry_at(fork, file)
        };
        let missed = changed
            .iter()
            .copied()
            .filter(|file| !differs(found.tip, file));
        let conflicting = deleted
            .iter()
            .copied()
            .filter(|file| differs(self.base.commit, file));
        let own = self.repo.differences(start, found.commit.id)?;
        let gone = own
            .iter()
            .filter(|file| file.action == Action::Delete)
            .map(|file| file.path.as_str());
        let mut kept_today = gone.filter(|file| {
            !deleted.contains(file) && self.repo.entry_at(self.base.commit, file).is_some()
        });
        let has_conflict = |file: &&str| {
            differs(self.base.commit, file)
                && self
                    .repo
                    .conflict(file, fork, self.base.commit, found.tip)
                    .unwrap_or(true)
        };
        let outrun = missed
            .chain(conflicting)
            .chain(changed.iter().copied().filter(has_conflict))
            .next();
        let message = match (outrun, kept_today.next()) {
            (Some(file), _) => format!(
                "{branch} is out of date with {}, as to {file}",
                self.base.source
            ),
            (None, Some(file)) => {
                format!("{branch} is out of date: it deletes {file}, which would now be kept")
            }
            (None, None) => return Ok(()),
        };
        Err(Error::refused("branch-outdated", message).hint(format!(
            "delete it, and run this again: {}",
            self.deletion(branch)?
        )))
    }

    /// `None` if `branch` is free. `key_file` is one that the work changes, by which a squash merge
    /// is recognised.
    pub fn find(
        &self,
        branch: &str,
        key_file: Option<&str>,
        is_same: impl Fn(&BTreeSet<&str>) -> bool,
    ) -> Result<Option<ReviewBranch>> {
        let (local, pushed) = (
            self.repo.local_tip(branch)?,
            self.repo.remote_tip(self.remote, branch)?,
        );
        let (mut found, newest) = (None, self.repo.review_tip(self.remote, branch)?);
        for (tip, remote) in [(pushed, self.remote), (local, None)]
            .into_iter()
            .filter_map(|(tip, remote)| Some((tip?, remote)))
        {
            let shown = remote.map_or_else(
                || branch.to_owned(),
                |remote| format!("{}/{branch}", remote.name),
            );
            let delete = self.deletion(branch)?;
            let own = self.repo.commits(tip, Some(self.base.commit))?;
            let has_trailer = |commit: &Recorded| !invocations_in(commit).is_empty();
            let is_asked =
                |commit: &Recorded| has_trailer(commit) && is_same(&invocations_in(commit));
            // Another review branch may have been merged into this one.
            let made = own
                .iter()
                .find(|commit| is_asked(commit))
                .or(own.iter().rfind(|commit| has_trailer(commit)));
            let is_merged = match key_file {
                _ if own.is_empty() => {
                    is_review_name(branch) || self.was_made_by(tip, key_file, is_asked)?
                }
                Some(file) => {
                    (made.is_some() || is_review_name(branch))
                        && self.was_squashed(&self.divergence(tip)?, file)
                }
                None => false,
            };
            if is_merged {
                let prune =
                    remote.map(|remote| text::shell(["git", "fetch", "--prune", &remote.name]));
                let message = format!(
                    "{shown} is an old review branch, already merged into {}",
                    self.base.branch
                );
                return Err(Error::refused("branch-merged", message)
                    .hint(format!("delete it, and run this again: {delete}"))
                    .hints(prune.map(|prune| format!("if it is gone there already: {prune}"))));
            }
            let taken = |message: String, answers: Option<String>| {
                Error::refused("branch-taken", message)
                    .hints(answers)
                    .hint("edit the files on that branch, or choose another name with --branch")
                    .hint(format!(
                        "or, if it is yours to drop, run this again after: {delete}"
                    ))
            };
            let commit = match (made, own.first()) {
                (Some(commit), _) if is_asked(commit) => commit.clone(),
                (Some(commit), _) => {
                    let answers = invocations_in(commit)
                        .first()
                        .map(|invocation| made_with(invocation));
                    return Err(taken(
                        format!("{shown} exists with other answers, by {}", commit.author),
                        answers,
                    ));
                }
                (None, Some(last)) => {
                    return Err(taken(
                        format!("{shown} exists already, with other work by {}", last.author),
                        None,
                    ));
                }
                (None, None) => {
                    return Err(taken(
                        format!(
                            "{shown} exists already, and incubate commits only to a new branch"
                        ),
                        None,
                    ));
                }
            };
            if Some(tip) == newest
                && let Some(file) = key_file
                && self.is_undone(&commit, tip, file)
            {
                let message =
                    format!("{shown} had this, but a later commit there has undone it for {file}");
                return Err(Error::refused("branch-outdated", message)
                    .hint(format!("delete it, and run this again: {delete}")));
            }
            if Some(tip) == newest {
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

    /// Whether the merged branch at `tip` holds the work that is asked for, which the base has
    /// since lost.
    fn was_made_by(
        &self,
        tip: Oid,
        key_file: Option<&str>,
        is_asked: impl Fn(&Recorded) -> bool,
    ) -> Result<bool> {
        let is_as_the_base = |file: &str| {
            self.repo.entry_at(tip, file) == self.repo.entry_at(self.base.commit, file)
        };
        Ok(!key_file.is_some_and(is_as_the_base)
            && self.repo.commits(tip, None)?.iter().any(is_asked))
    }

    /// Whether `commit` changed `file`, and `tip` has it as it was before.
    fn is_undone(&self, commit: &Recorded, tip: Oid, file: &str) -> bool {
        let before = commit
            .parent
            .and_then(|parent| self.repo.entry_at(parent, file));
        self.repo.entry_at(commit.id, file) != before && self.repo.entry_at(tip, file) == before
    }

    pub fn find_exactly(
        &self,
        branch: &str,
        key_file: Option<&str>,
        invocations: &[Invocation],
    ) -> Result<Option<ReviewBranch>> {
        let asked: Vec<_> = invocations
            .iter()
            .sorted_by_cached_key(|invocation| invocation.whole())
            .collect();
        self.find(branch, key_file, |recorded| {
            recorded.len() == asked.len()
                && asked
                    .iter()
                    .zip(recorded)
                    .all(|(invocation, recorded)| invocation.is(recorded))
        })
    }

    pub(super) fn divergence(&self, tip: Oid) -> Result<Divergence> {
        let since = self.repo.mainline(self.base.commit, tip)?;
        // A base that has not moved cannot have recorded the branch's answers.
        let own = if since.is_empty() {
            Vec::new()
        } else {
            self.repo.mainline(tip, self.base.commit)?
        };
        let invocations: BTreeSet<_> = own.iter().flat_map(invocations_in).collect();
        let records_it = |commit: &Recorded| invocations_in(commit).is_superset(&invocations);
        Ok(Divergence {
            tip,
            files: Files::of_commit(self.repo, tip)?,
            fork: self.repo.merge_base(tip, self.base.commit),
            is_recorded_on_base: !invocations.is_empty() && since.iter().any(records_it),
            on_base: since.iter().map(|commit| commit.id).collect(),
        })
    }

    /// Whether the base has, at some time since the fork, had the work of the branch, perhaps as a
    /// review changed it.
    fn was_squashed(&self, branch: &Divergence, key_file: &str) -> bool {
        let Some(fork) = branch.fork.filter(|_| !branch.on_base.is_empty()) else {
            return false;
        };
        let before = self.repo.entry_at(fork, key_file);
        let proposed = branch.files.object_id(key_file);
        let has_file = |commit: &Oid| {
            let state = self.repo.entry_at(*commit, key_file);
            before != proposed && state != before && (state == proposed || before.is_none())
        };
        branch.is_recorded_on_base || branch.on_base.iter().any(has_file)
    }

    pub fn has_recorded(&self, invocation: &Invocation) -> Result<bool> {
        Ok(self
            .repo
            .commits(self.base.commit, None)?
            .iter()
            .any(|commit| records(commit, invocation)))
    }

    /// Whether `file` is in the base's history, or `invocation` is. A shallow clone may not reach
    /// back that far.
    pub fn once_had(&self, file: Option<&str>, invocation: &Invocation) -> Result<bool> {
        let commits = self.repo.commits(self.base.commit, None)?;
        Ok(commits.iter().any(|commit| {
            records(commit, invocation)
                || file.is_some_and(|file| self.repo.entry_at(commit.id, file).is_some())
        }))
    }
}
