//! Running a command again: is its work already on the base, or waiting on a review branch?
//! It is judged by the answers that a commit records, never by bytes, since siblings and merged
//! files change.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use super::batches::{BatchRow, Batches};
use super::divergence::Divergence;
use super::trailer::{invocations_in, records};
use crate::error::{Error, Result};
use crate::files::Files;
use crate::git::{self, Base, Oid, Recorded, Remote, Repo};
use crate::layout::{ClusterId, Layout};
use crate::request::Invocation;
use crate::text;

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
        let pushed = self
            .remote
            .zip(git::remote_tip(self.repo, self.remote, branch)?);
        let there = pushed
            .map(|(remote, _)| text::shell(["git", "push", &remote.name, "--delete", branch]));
        let here = git::local_tip(self.repo, branch)?
            .map(|_| text::shell(["git", "branch", "-D", branch]));
        Ok(here
            .into_iter()
            .chain(there)
            .collect::<Vec<_>>()
            .join(" && "))
    }

    pub(super) fn divergence(&self, tip: Oid) -> Result<Divergence> {
        let since = git::mainline(self.repo, self.base.commit, tip)?;
        // A base that has not moved cannot have recorded the branch's answers.
        let own = if since.is_empty() {
            Vec::new()
        } else {
            git::mainline(self.repo, tip, self.base.commit)?
        };
        let invocations: BTreeSet<_> = own.iter().flat_map(invocations_in).collect();
        let records_it = |commit: &Recorded| invocations_in(commit).is_superset(&invocations);
        Ok(Divergence {
            tip,
            files: Files::of_commit(self.repo, tip)?,
            fork: git::merge_base(self.repo, tip, self.base.commit),
            is_recorded_on_base: !invocations.is_empty() && since.iter().any(records_it),
            on_base: since.iter().map(|commit| commit.id).collect(),
        })
    }

    /// Whether the base has, at some time since the fork, had the work of the branch, perhaps as a
    /// review changed it.
    pub(super) fn was_squashed(&self, branch: &Divergence, key_file: &str) -> bool {
        let Some(fork) = branch.fork.filter(|_| !branch.on_base.is_empty()) else {
            return false;
        };
        let before = git::entry_at(self.repo, fork, key_file);
        let proposed = branch.files.object_id(key_file);
        let has_file = |commit: &Oid| {
            let state = git::entry_at(self.repo, *commit, key_file);
            before != proposed && state != before && (state == proposed || before.is_none())
        };
        branch.is_recorded_on_base || branch.on_base.iter().any(has_file)
    }

    pub fn has_recorded(&self, invocation: &Invocation) -> Result<bool> {
        Ok(git::commits(self.repo, self.base.commit, None)?
            .iter()
            .any(|commit| records(commit, invocation)))
    }

    /// Whether `file` is in the base's history, or `invocation` is. A shallow clone may not reach
    /// back that far.
    pub fn once_had(&self, file: Option<&str>, invocation: &Invocation) -> Result<bool> {
        let commits = git::commits(self.repo, self.base.commit, None)?;
        Ok(commits.iter().any(|commit| {
            records(commit, invocation)
                || file.is_some_and(|file| git::entry_at(self.repo, commit.id, file).is_some())
        }))
    }

    /// The batch that still proposes the cluster: its review may have dropped the row, or ended in
    /// a squash.
    pub fn batch_with(&self, id: &ClusterId) -> Result<Option<&BatchRow>> {
        let read = || Batches::read(self.repo, self.remote, self.layout);
        let batches = self
            .batches
            .get_or_init(read)
            .as_ref()
            .map_err(Error::clone)?;
        let Some(row) = batches.rows.get(&id.flags()) else {
            return Ok(None);
        };
        let since_fork = || self.divergence(row.tip).map(Arc::new);
        let divergence = batches
            .divergences
            .get((row.tip, self.base.commit), since_fork)?;
        Ok(self.proposes(&divergence, id).then_some(row))
    }
}
