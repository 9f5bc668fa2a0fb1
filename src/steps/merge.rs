//! How a review branch gets into its env's branch.

use super::Step;
use super::programs::git;
use crate::fleet::Fleet;
use crate::forge::PullRequest;
use crate::git::{Base, Remote};
use crate::shell::Command;

/// A merge that is still to be made.
pub struct Merge<'a> {
    /// As it is before the merge.
    pub fleet: &'a Fleet,
    /// Where the branch is pushed.
    pub remote: Option<&'a Remote>,
    /// Where it is merged: the remote that Argo CD reads, which in a fork's clone is another.
    pub upstream: Option<&'a Remote>,
    pub branch: &'a str,
    pub base: &'a Base,
    pub is_pushed: bool,
    /// False where only the remote has the branch, or has more of it.
    pub is_local: bool,
    /// The pull request's page, once it is open.
    pub pull_request_url: Option<&'a str>,
    pub is_bare: bool,
}

impl<'a> Merge<'a> {
    pub fn pull_request(&self) -> Option<PullRequest<'a>> {
        Some(PullRequest::new(
            self.fleet.settings.forge,
            self.remote?,
            self.upstream?,
            &self.base.branch,
            self.branch,
        ))
    }

    /// Pushing, unless that is done, and merging.
    pub(in crate::steps) fn steps(&self) -> Vec<Step> {
        self.push_step()
            .into_iter()
            .chain([self.merge_step()])
            .collect()
    }

    pub(in crate::steps) fn push_step(&self) -> Option<Step> {
        let remote = self.remote?;
        (!self.is_pushed).then(|| {
            Step::new(
                "push",
                "Push the branch.",
                [remote.push_command(self.branch)],
            )
        })
    }

    pub(in crate::steps) fn merge_step(&self) -> Step {
        let target = &self.base.branch;
        let (Some(remote), Some(upstream)) = (self.remote, self.upstream) else {
            return Step::new(
                "merge",
                format!("Review it, and merge it into {target}."),
                self.local_merge(),
            );
        };
        let fetch = upstream.fetch_command(target);
        match self
            .pull_request_url
            .map(str::to_owned)
            .or_else(|| self.pull_request()?.page())
        {
            Some(url) => Step::new(
                "merge",
                format!("Have it reviewed and merged at {url} and fetch the result."),
                [fetch],
            ),
            None => Step::new(
                "merge",
                format!("Have it reviewed and merged into {target}, or merge it yourself."),
                self.merge_by_push(remote, upstream)
                    .into_iter()
                    .chain([fetch]),
            ),
        }
    }

    fn local_merge(&self) -> Vec<Command> {
        let (branch, target) = (self.branch, &self.base.branch);
        if self.is_bare {
            return vec![git(&["fetch", ".", &format!("{branch}:{target}")])];
        }
        vec![
            git(&["switch", target]),
            git(&["merge", "--no-edit", branch]),
        ]
    }

    fn merge_by_push(&self, remote: &Remote, upstream: &Remote) -> Vec<Command> {
        let (branch, target) = (self.branch, &self.base.branch);
        let tip = if self.is_local {
            branch.to_owned()
        } else {
            format!("{}/{branch}", remote.name)
        };
        let push = |source: &str| git(&["push", &upstream.name, &format!("{source}:{target}")]);
        if self.is_bare {
            return vec![push(&tip)];
        }
        vec![
            upstream.fetch_command(target),
            git(&["switch", "--detach", &self.merged()]),
            git(&["merge", "--no-edit", &tip]),
            push("HEAD"),
            git(&["checkout", "-"]),
        ]
    }

    /// The merge step, as the pull request's own text words it.
    pub fn step_in_pull_request(&self) -> Step {
        let fetch = self
            .upstream
            .map(|remote| remote.fetch_command(&self.base.branch));
        Step::new("merge", "Merge this request, and fetch the result.", fetch)
    }

    /// The env's branch once the merge is fetched.
    pub(in crate::steps) fn merged(&self) -> String {
        match self.upstream {
            Some(remote) => format!("{}/{}", remote.name, self.base.branch),
            None => self.base.branch.clone(),
        }
    }
}
