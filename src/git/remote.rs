//! The remote: its URL, fetching and pushing.

use std::path::Path;
use std::sync::PoisonError;

use super::Repo;
use crate::error::{Error, Result};
use crate::repo_url::RepoUrl;
use crate::text;

#[derive(Clone, Debug)]
pub struct Remote {
    pub name: String,
    pub url: Option<RepoUrl>,
}

impl Remote {
    pub fn tracking_ref(&self, branch: &str) -> String {
        format!("refs/remotes/{}/{branch}", self.name)
    }

    /// Spelled out, because a shallow or single-branch clone maps no other branch by itself.
    fn refspec(&self, branch: &str) -> String {
        format!("{branch}:{}", self.tracking_ref(branch))
    }

    pub fn fetch_command(&self, branch: &str) -> String {
        text::shell(["git", "fetch", &self.name, &self.refspec(branch)])
    }

    pub fn push_command(&self, branch: &str) -> String {
        text::shell(["git", "push", &self.name, branch])
    }
}

impl Repo {
    /// The one named, else `origin`, else the only one.
    pub fn remote(&self, named: Option<&str>) -> Result<Option<Remote>> {
        self.with(|repo| {
            let listed = repo.remotes()?;
            let names: Vec<&str> = listed.iter().flatten().collect();
            let name = match (named, names.as_slice()) {
                (Some(name), _) if names.contains(&name) && !name.starts_with('-') => name,
                (Some(name), _) => {
                    return Err(Error::usage(
                        "unknown-remote",
                        format!("this repository has no remote `{name}`"),
                    )
                    .hints(text::did_you_mean(name, &names))
                    .hint("`git remote -v` lists them"));
                }
                (None, [only]) if !only.starts_with('-') => only,
                (None, _) if names.contains(&"origin") => "origin",
                (None, _) => return Ok(None),
            };
            // As written comes first: `insteadOf` often points at a mirror that Argo CD does not know.
            let written = repo.config()?.get_string(&format!("remote.{name}.url")).unwrap_or_default();
            let url = RepoUrl::parse(&written).ok().or_else(|| {
                let remote = repo.find_remote(name).ok()?;
                let url = remote.url().ok().filter(|url| !url.is_empty())?;
                RepoUrl::parse(url).ok().or_else(|| self.url_of_local(url))
            });
            Ok(Some(Remote { name: name.to_owned(), url }))
        })
    }

    fn url_of_local(&self, location: &str) -> Option<RepoUrl> {
        match self.work_tree().unwrap_or(&self.git_dir).join(Path::new(location)).canonicalize() {
            Ok(folder) => Some(RepoUrl::of_folder(&folder)),
            // git allows `host:path` without a user; Argo CD does not.
            Err(_) => RepoUrl::parse(&format!("git@{location}")).ok(),
        }
    }

    /// Updates the remote-tracking branches of `required`, and of those in `optional` that the remote has.
    pub fn fetch(
        &self,
        remote: &Remote,
        required: &[String],
        optional: &[String],
        unshallow: bool,
    ) -> Result<()> {
        // A pattern may match nothing, and lets --prune drop a branch that the remote has deleted.
        let patterns = optional.iter().map(|branch| format!("{branch}*"));
        let refspecs: Vec<_> = required
            .iter()
            .cloned()
            .chain(patterns)
            .map(|branch| format!("+refs/heads/{}", remote.refspec(&branch)))
            .collect();
        let options =
            ["fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
        let arguments = [
            &options[..],
            unshallow.then_some("--unshallow").as_slice(),
            &["--refmap=", "--stdin", "--", &remote.name],
        ]
        .concat();
        let outcome = self.git(&arguments, Some(&(refspecs.join("\n") + "\n")))?;
        // A handle remembers where the history was cut when it was opened.
        self.idle_handles.lock().unwrap_or_else(PoisonError::into_inner).clear();
        outcome.map(drop).map_err(|said| {
            let retry = required.first().map_or_else(
                || text::shell(["git", "fetch", &remote.name]),
                |branch| remote.fetch_command(branch),
            );
            Error::system("fetch-failed", format!("cannot fetch from {}: {said}", remote.name))
                .hint(format!("see whether this works: {retry}"))
        })
    }

    /// Never by force.
    pub fn push(&self, remote: &Remote, branch: &str) -> Result<()> {
        let refspec = format!("refs/heads/{branch}:refs/heads/{branch}");
        let arguments =
            ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--", &remote.name, &refspec];
        self.git(&arguments, None)?.map(drop).map_err(|said| {
            Error::system("push-failed", format!("cannot push {branch} to {}: {said}", remote.name)).hint(
                format!("the commit is kept; run this command again, or: {}", remote.push_command(branch)),
            )
        })
    }
}
