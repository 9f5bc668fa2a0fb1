//! The remote: its URL, fetching and pushing.

use std::sync::PoisonError;

use itertools::Itertools;

use super::{Repo, ssh};
use crate::error::{Error, Result};
use crate::repo_url::RepoUrl;
use crate::shell::Command;
use crate::text;

#[derive(Clone, Debug)]
pub struct Remote {
    pub name: String,
    pub url: Option<RepoUrl>,
    /// Where pushes go, if that is set apart.
    pub push_url: Option<RepoUrl>,
}

impl Remote {
    pub fn tracking_ref(&self, branch: &str) -> String {
        format!("refs/remotes/{}/{branch}", self.name)
    }

    /// Spelled out, because a shallow or single-branch clone maps no other branch by itself.
    fn refspec(&self, branch: &str) -> String {
        format!("{branch}:{}", self.tracking_ref(branch))
    }

    pub fn fetch_command(&self, branch: &str) -> Command {
        Command::new(["git", "fetch", &self.name, &self.refspec(branch)])
    }

    pub fn push_command(&self, branch: &str) -> Command {
        Command::new(["git", "push", &self.name, branch])
    }
}

/// How much history a shallow clone has after a fetch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    AsBefore,
    Whole,
}

fn remote_names(repo: &Repo) -> Vec<&str> {
    let names = repo
        .config
        .keys()
        .filter_map(|key| key.strip_prefix("remote.")?.strip_suffix(".url"));
    names
        .filter(|name| !name.starts_with('-'))
        .unique()
        .collect()
}

/// The one named, else `origin`, else the only one.
pub fn remote(repo: &Repo, named: Option<&str>) -> Result<Option<Remote>> {
    let names = remote_names(repo);
    let name = match (named, names.as_slice()) {
        (Some(name), _) if names.contains(&name) => name,
        (Some(name), _) => {
            return Err(Error::usage(
                "unknown-remote",
                format!("this repository has no remote `{name}`"),
            )
            .hints(text::did_you_mean(name, &names))
            .hint("`git remote -v` lists them"));
        }
        (None, [only]) => only,
        (None, _) if names.contains(&"origin") => "origin",
        (None, _) => return Ok(None),
    };
    Ok(Some(remote_named(repo, name)))
}

/// The remote that stands for the repository at `url`.
pub fn remote_at(repo: &Repo, url: &RepoUrl) -> Option<Remote> {
    let mut remotes = remote_names(repo)
        .into_iter()
        .map(|name| remote_named(repo, name));
    remotes.find(|remote| remote.url.as_ref().is_some_and(|own| own.is(url.as_str())))
}

fn remote_named(repo: &Repo, name: &str) -> Remote {
    let url = |key: &str, direction: &str| {
        // Of several, git fetches from the first.
        let written = repo.config.all(&format!("remote.{name}.{key}")).next()?;
        // As written comes first: `insteadOf` often points at a mirror that Argo CD does not
        // know.
        let url = RepoUrl::parse(written).ok().or_else(|| {
            let expanded = repo
                .git(&["remote", "get-url", direction, name], None)
                .ok()?
                .ok()?;
            RepoUrl::parse(expanded.trim())
                .ok()
                .or_else(|| url_of_local(repo, expanded.trim()))
        });
        url.map(ssh::resolve)
    };
    Remote {
        name: name.to_owned(),
        url: url("url", "--no-push"),
        push_url: url("pushurl", "--push"),
    }
}

fn url_of_local(repo: &Repo, location: &str) -> Option<RepoUrl> {
    match dunce::canonicalize(
        repo.work_tree()
            .unwrap_or(&repo.location.git_dir)
            .join(location),
    ) {
        Ok(folder) => Some(RepoUrl::of_folder(&folder)),
        // git allows `host:path` without a user; Argo CD does not.
        Err(_) => RepoUrl::parse(&format!("git@{location}")).ok(),
    }
}

/// Updates the remote-tracking branches of `required`, and of those in `optional` that the
/// remote has.
pub fn fetch(
    repo: &Repo,
    remote: &Remote,
    required: &[String],
    optional: &[String],
    depth: Depth,
) -> Result<()> {
    // A pattern may match nothing, and lets --prune drop a branch that the remote has deleted.
    let patterns = optional.iter().map(|branch| format!("{branch}*"));
    let refspecs: Vec<_> = required
        .iter()
        .cloned()
        .chain(patterns)
        .map(|branch| format!("+refs/heads/{}", remote.refspec(&branch)))
        .collect();
    let options = [
        "fetch",
        "--quiet",
        "--prune",
        "--no-tags",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
    ];
    let arguments = [
        &options[..],
        (depth == Depth::Whole).then_some("--unshallow").as_slice(),
        &["--refmap=", "--stdin", "--", &remote.name],
    ]
    .concat();
    let outcome = repo.git(&arguments, Some(&(refspecs.join("\n") + "\n")))?;
    // A handle remembers where the history was cut when it was opened.
    repo.idle_handles
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .clear();
    outcome.map(drop).map_err(|said| {
        let retry = required.first().map_or_else(
            || Command::new(["git", "fetch", &remote.name]),
            |branch| remote.fetch_command(branch),
        );
        Error::system("fetch-failed", format!("cannot fetch from {}", remote.name))
            .output(said)
            .hint(format!("see whether this works: {retry}"))
    })
}

/// Never by force.
pub fn push(repo: &Repo, remote: &Remote, branch: &str) -> Result<()> {
    let refspec = format!("refs/heads/{branch}:refs/heads/{branch}");
    let arguments = [
        "push",
        "--quiet",
        "--no-follow-tags",
        "--recurse-submodules=no",
        "--",
        &remote.name,
        &refspec,
    ];
    repo.git(&arguments, None)?.map(drop).map_err(|said| {
        Error::system(
            "push-failed",
            format!("cannot push {branch} to {}", remote.name),
        )
        .output(said)
        .hint(format!(
            "the commit is kept; run this command again, or: {}",
            remote.push_command(branch)
        ))
    })
}
