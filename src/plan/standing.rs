//! Running a command again: is its work already on the base, or waiting on a review branch?
//! It is judged by the answers that a commit records, never by bytes, since siblings and merged files change.

use std::collections::BTreeSet;

use super::sources::app_name;
use crate::error::{Error, Result};
use crate::fleet::{Fleet, Subject};
use crate::git::{Base, Oid, Recorded, Remote, Repo};
use crate::request::{Answers, Request};
use crate::settings::{ClusterId, Convention, Kind};
use crate::text;

pub const TRAILER: &str = "Incubate-Request";
/// How the name of every onboarding's branch starts.
pub const ONBOARD: &str = "onboard";

fn requests_in(commit: &Recorded) -> BTreeSet<&str> {
    // A squash merge indents or lists the messages that it joins.
    let lines = commit.message.lines().map(str::trim);
    lines.filter_map(|line| line.strip_prefix(TRAILER)?.strip_prefix(": ")).collect()
}

pub fn onboarding_branch(id: &ClusterId) -> String {
    branch_named(ONBOARD, id)
}

/// How the review branches that bear on `answers` start: the cluster's own, and those of its name in other envs.
pub fn onboarding_branches(answers: &Answers, convention: &Convention) -> Vec<String> {
    let Some(name) = &answers.cluster else { return vec![ONBOARD.to_owned()] };
    convention
        .places()
        .map(|(env, kind)| onboarding_branch(&ClusterId { env: env.clone(), name: name.clone(), kind }))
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
}

impl History<'_> {
    /// `None` if `branch` is free. `key_file` is one that the work changes, by which a squash merge is recognised.
    pub fn pending(
        &self,
        branch: &str,
        key_file: Option<&str>,
        is_same: impl Fn(&BTreeSet<&str>) -> bool,
    ) -> Result<Option<Pending>> {
        let (local, pushed) = (self.repo.local_tip(branch)?, self.repo.remote_tip(self.remote, branch)?);
        let mut pending = None;
        for (tip, remote) in [(pushed, self.remote), (local, None)]
            .into_iter()
            .filter_map(|(tip, remote)| Some((tip?, remote)))
        {
            let shown =
                remote.map_or_else(|| branch.to_owned(), |remote| format!("{}/{branch}", remote.name));
            let delete = match remote {
                Some(remote) => text::shell(["git", "push", &remote.name, "--delete", branch]),
                None => text::shell(["git", "branch", "-D", branch]),
            };
            let own = self.repo.commits(tip, Some(self.base.commit))?;
            if own.is_empty() || key_file.map_or(Ok(false), |file| self.was_squashed(tip, file))? {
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
                .hint(format!("choose another name with --branch or, if it is yours to drop: {delete}")));
            }
            pending = Some(Pending { tip, commit, is_local: local.is_some(), is_pushed: pushed.is_some() });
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

    /// Whether the base once had `key_file` as `tip` has it, and has since moved on from that.
    fn was_squashed(&self, tip: Oid, key_file: &str) -> Result<bool> {
        let proposed = self.repo.entry_at(tip, key_file);
        let at_fork =
            self.repo.merge_base(tip, self.base.commit).map(|fork| self.repo.entry_at(fork, key_file));
        if at_fork.is_none_or(|before| before == proposed) {
            return Ok(false);
        }
        Ok(self
            .repo
            .commits(self.base.commit, Some(tip))?
            .iter()
            .any(|commit| self.repo.entry_at(commit.id, key_file) == proposed))
    }

    /// Whether `file` is in the base's history, or `request` is. A shallow clone may not reach back that far.
    pub fn once_had(&self, file: &str, request: &str) -> Result<bool> {
        let commits = self.repo.commits(self.base.commit, None)?;
        Ok(commits.iter().any(|commit| {
            requests_in(commit).contains(request) || self.repo.entry_at(commit.id, file).is_some()
        }))
    }

    /// Whether the base has the cluster. An error if it has it otherwise than `request` says.
    pub fn has_cluster(&self, fleet: &Fleet, request: &Request, recorded_as: &str) -> Result<bool> {
        self.require_free_name(fleet, &request.id)?;
        let Some(member) = fleet.member(&request.id) else { return Ok(false) };
        let subject = Subject::load(member)?;
        let Some(values) = &subject.values else { return Ok(true) };
        let destination = subject.destination_name();
        let lacking = request
            .apps
            .iter()
            .map(|app| app_name(app))
            .filter(|app| !values.runs(app))
            .map(|app| ("does not run", "add", app));
        let surplus =
            request.without.iter().filter(|app| values.runs(app)).map(|app| ("runs", "remove", app.as_str()));
        let (fact, hint) = match (lacking.chain(surplus).next(), &request.destination) {
            (Some((fact, verb, app)), _) => {
                let command = text::shell(
                    ["incubate", "app", verb, app].map(str::to_owned).into_iter().chain(request.id.flags()),
                );
                (format!("{fact} {app}"), format!("to change that: {command}"))
            }
            (_, Some(asked)) if *asked != destination && values.destination().is_some() => (
                format!("deploys to {destination}"),
                format!("to change that, edit {}", member.cluster.values),
            ),
            _ => return Ok(true),
        };
        // These very answers may have been merged, and the files edited since.
        if self
            .repo
            .commits(self.base.commit, None)?
            .iter()
            .any(|commit| requests_in(commit).contains(recorded_as))
        {
            return Ok(true);
        }
        Err(Error::refused(
            "cluster-differs",
            format!("{} is already on {}, and {fact}", request.id, self.base.source),
        )
        .hint(hint))
    }

    /// Envs that share an Argo CD namespace share their names, merged or still in review.
    pub fn require_free_name(&self, fleet: &Fleet, id: &ClusterId) -> Result<()> {
        let convention = fleet.convention();
        let rivals = convention.places().filter(|(env, _)| {
            env.namespace == id.env.namespace && **env != id.env && !convention.argocd_per_cluster
        });
        let parent_name = convention.parent_name(id);
        for (env, kind) in rivals {
            let rival = ClusterId { env: env.clone(), name: id.name.clone(), kind };
            // A layout whose names carry the env has room for both.
            if !convention.incubator_values
                && (convention.parent.is_none() || convention.parent_name(&rival) != parent_name)
            {
                continue;
            }
            let branch = onboarding_branch(&rival);
            let is_open = |tip: &Oid| self.repo.merge_base(*tip, self.base.commit) != Some(*tip);
            let holder = match fleet.member(&rival) {
                Some(member) => {
                    member.cluster.parent.clone().unwrap_or_else(|| member.cluster.values.clone())
                }
                None if self
                    .repo
                    .local_tip(&branch)?
                    .or(self.repo.remote_tip(self.remote, &branch)?)
                    .filter(is_open)
                    .is_some() =>
                {
                    format!("the review branch {branch}")
                }
                None => continue,
            };
            return Err(Error::refused(
                "name-taken",
                format!("{} is a {} cluster already, in {holder}", id.name, env.name),
            )
            .hint(format!(
                "{} and {} share the Argo CD namespace {}, so their names must differ",
                env.name, id.env.name, env.namespace
            ))
            .hint(format!("if that cluster is the one you mean, use --env {}", env.name)));
        }
        Ok(())
    }
}
