//! Running a command again: is its work already on the base, or waiting on a review branch?
//! It is judged by the answers that a commit records, never by bytes, since siblings and merged files change.

mod batches;
mod cluster;

use std::collections::BTreeSet;
use std::sync::OnceLock;

pub use batches::Batches;

use crate::error::{Error, Result};
use crate::git::{Base, Oid, Recorded, Remote, Repo};
use crate::request::Answers;
use crate::settings::{ClusterId, Convention, Kind};
use crate::text;

pub const TRAILER: &str = "Incubate-Request";
/// How the name of every onboarding's branch starts.
pub const ONBOARD: &str = "onboard";
pub const BATCH: &str = "onboard-batch";

fn requests_in(commit: &Recorded) -> BTreeSet<&str> {
    // A squash merge indents or lists the messages that it joins.
    let lines = commit.message.lines().map(str::trim);
    lines.filter_map(|line| line.strip_prefix(TRAILER)?.strip_prefix(": ")).collect()
}

pub fn onboarding_branch(id: &ClusterId) -> String {
    branch_named(ONBOARD, id)
}

/// How the review branches that bear on `answers` start: the cluster's own, its namesakes' and the batches'.
pub fn onboarding_branches(answers: &Answers, convention: &Convention) -> Vec<String> {
    let Some(name) = &answers.cluster else { return vec![ONBOARD.to_owned()] };
    convention
        .places()
        .map(|(env, kind)| onboarding_branch(&ClusterId { env: env.clone(), name: name.clone(), kind }))
        .chain([BATCH.to_owned()])
        .collect()
}

pub fn branch_named(verb: &str, id: &ClusterId) -> String {
    match id.kind {
        Kind::Infra => format!("{verb}/{}/{}", id.env.name, id.name),
        kind => format!("{verb}-{kind}/{}/{}", id.env.name, id.name),
    }
}

/// A review branch that holds what was asked for.
pub struct Pending {
    pub tip: Oid,
    /// The commit that recorded the request.
    pub commit: Recorded,
    pub is_local: bool,
    pub is_pushed: bool,
}

#[derive(Clone, Copy)]
pub struct History<'a> {
    pub repo: &'a Repo,
    pub remote: Option<&'a Remote>,
    pub base: &'a Base,
    pub convention: &'a Convention,
    /// Filled when they are first needed.
    pub batches: &'a OnceLock<Result<Batches>>,
}

impl History<'_> {
    /// Whether `tip` has the cluster, and has not been merged.
    fn proposes(&self, tip: Oid, id: &ClusterId) -> Result<bool> {
        let values = self.convention.values_path(id);
        let is_open = self.repo.entry_at(tip, &values).is_some()
            && self.repo.merge_base(tip, self.base.commit) != Some(tip);
        Ok(is_open && !self.was_squashed(tip, &values)?)
    }

    /// The command that deletes `branch`, here and on the remote.
    pub fn deletion(&self, branch: &str) -> Result<String> {
        let pushed = self.remote.zip(self.repo.remote_tip(self.remote, branch)?);
        let there = pushed.map(|(remote, _)| text::shell(["git", "push", &remote.name, "--delete", branch]));
        let here = self.repo.local_tip(branch)?.map(|_| text::shell(["git", "branch", "-D", branch]));
        Ok(here.into_iter().chain(there).collect::<Vec<_>>().join(" && "))
    }

    /// Refuses a review branch that the base has outrun. Made today, it would change `changed` and delete `deleted`.
    pub fn require_current(
        &self,
        branch: &str,
        pending: &Pending,
        changed: &[&str],
        deleted: &[&str],
    ) -> Result<()> {
        let start = pending.commit.parent.unwrap_or(self.base.commit);
        let fork = self.repo.merge_base(pending.tip, self.base.commit).unwrap_or(start);
        let differs =
            |commit: Oid, file: &str| self.repo.entry_at(commit, file) != self.repo.entry_at(fork, file);
        let missed = changed.iter().copied().filter(|file| !differs(pending.tip, file));
        let conflicting = deleted.iter().copied().filter(|file| differs(self.base.commit, file));
        let own = self.repo.differences(start, pending.commit.id)?;
        let gone = own.iter().filter(|(.., exists)| !exists).map(|(file, ..)| file.as_str());
        let in_use = gone
            .filter(|file| !deleted.contains(file) && self.repo.entry_at(self.base.commit, file).is_some());
        let has_conflict = |file: &&str| {
            differs(self.base.commit, file)
                && self.repo.conflict(file, fork, self.base.commit, pending.tip).unwrap_or(true)
        };
        match missed
            .chain(conflicting)
            .chain(changed.iter().copied().filter(has_conflict))
            .chain(in_use)
            .next()
        {
            Some(file) => Err(Error::refused(
                "branch-outdated",
                format!("{branch} is out of date with {}, as to {file}", self.base.source),
            )
            .hint(format!("delete it, and run this again: {}", self.deletion(branch)?))),
            None => Ok(()),
        }
    }

    /// `None` if `branch` is free. `key_file` is one that the work changes, by which a squash merge is recognised.
    pub fn pending(
        &self,
        branch: &str,
        key_file: Option<&str>,
        is_same: impl Fn(&BTreeSet<&str>) -> bool,
    ) -> Result<Option<Pending>> {
        let (local, pushed) = (self.repo.local_tip(branch)?, self.repo.remote_tip(self.remote, branch)?);
        let (mut pending, newest) = (None, self.repo.review_tip(self.remote, branch)?);
        for (tip, remote) in [(pushed, self.remote), (local, None)]
            .into_iter()
            .filter_map(|(tip, remote)| Some((tip?, remote)))
        {
            let shown =
                remote.map_or_else(|| branch.to_owned(), |remote| format!("{}/{branch}", remote.name));
            let delete = self.deletion(branch)?;
            let own = self.repo.commits(tip, Some(self.base.commit))?;
            let is_merged =
                own.is_empty() || key_file.map_or(Ok(false), |file| self.was_squashed(tip, file))?;
            if is_merged {
                let prune = remote.map(|remote| {
                    format!(
                        "if it is gone there already: {}",
                        text::shell(["git", "fetch", "--prune", &remote.name])
                    )
                });
                return Err(Error::refused(
                    "branch-merged",
                    format!("{shown} is an old review branch, already merged into {}", self.base.branch),
                )
                .hint(format!("delete it, and run this again: {delete}"))
                .hints(prune));
            }
            let commit = own.into_iter().find(|commit| !requests_in(commit).is_empty());
            let commit = commit.map_or_else(|| self.repo.recorded(tip), Ok)?;
            let recorded = requests_in(&commit);
            if recorded.is_empty() || !is_same(&recorded) {
                let answers = recorded.first().map(|request| format!("it was made with: incubate {request}"));
                return Err(Error::refused(
                    "branch-taken",
                    format!("{shown} exists with other answers, by {}", commit.author),
                )
                .hints(answers)
                .hint("edit the files on that branch, or choose another name with --branch")
                .hint(format!("or, if it is yours to drop, run this again after: {delete}")));
            }
            if Some(tip) == newest {
                pending =
                    Some(Pending { tip, commit, is_local: local == newest, is_pushed: pushed == newest });
            }
        }
        Ok(pending)
    }

    pub fn pending_exactly(
        &self,
        branch: &str,
        key_file: Option<&str>,
        requests: &[String],
    ) -> Result<Option<Pending>> {
        let asked: BTreeSet<_> = requests.iter().map(String::as_str).collect();
        self.pending(branch, key_file, |recorded| *recorded == asked)
    }

    /// Whether the base has, at some time since the fork, had the work of `tip`, perhaps as a review changed it.
    fn was_squashed(&self, tip: Oid, key_file: &str) -> Result<bool> {
        let since = self.repo.mainline(self.base.commit, tip)?;
        let Some(fork) = self.repo.merge_base(tip, self.base.commit).filter(|_| !since.is_empty()) else {
            return Ok(false);
        };
        let (before, proposed) = (self.repo.entry_at(fork, key_file), self.repo.entry_at(tip, key_file));
        let own = self.repo.commits(tip, Some(self.base.commit))?;
        let requests: BTreeSet<_> = own.iter().flat_map(requests_in).collect();
        Ok(since.iter().any(|commit| {
            let state = self.repo.entry_at(commit.id, key_file);
            let has_file = before != proposed && state != before && (state == proposed || before.is_none());
            has_file || (!requests.is_empty() && requests_in(commit).is_superset(&requests))
        }))
    }

    pub fn has_recorded(&self, request: &str) -> Result<bool> {
        Ok(self
            .repo
            .commits(self.base.commit, None)?
            .iter()
            .any(|commit| requests_in(commit).contains(request)))
    }

    /// Whether `file` is in the base's history, or `request` is. A shallow clone may not reach back that far.
    pub fn once_had(&self, file: &str, request: &str) -> Result<bool> {
        let commits = self.repo.commits(self.base.commit, None)?;
        Ok(commits.iter().any(|commit| {
            requests_in(commit).contains(request) || self.repo.entry_at(commit.id, file).is_some()
        }))
    }
}
