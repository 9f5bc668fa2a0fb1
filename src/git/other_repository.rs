//! Repositories that an Application reads beside this one: a clone of the user's, or a bare one that
//! holds what was fetched.

use std::path::Path;
use std::sync::Arc;

use git2::Oid;

use super::open::Environment;
use super::{Remote, Repo, base};
use crate::error::Result;
use crate::process::{self, Limits, Outcome, PastLimit};

/// Where a fetched `HEAD` is kept.
const FETCHED_HEAD: &str = "refs/fetched/HEAD";

/// The commit that a `targetRevision` stands for.
#[derive(Clone, Copy)]
pub enum Target {
    /// A commit or a tag, which is the same whenever it is fetched.
    Pinned(Oid),
    /// The tip of a branch, which may have moved since.
    Tip(Oid),
}

/// The repository whose top is `folder`, whatever `GIT_DIR` says.
pub fn open_other(folder: &Path) -> Result<Option<Arc<Repo>>> {
    Repo::find(folder, Environment::Ignored)
}

/// What `revision` stands for in `repo`. A branch is looked for locally, and then on `remote`.
pub fn target(repo: &Repo, remote: Option<&Remote>, revision: &str) -> Option<Target> {
    let commit = |name: String| base::revision(repo, &name).ok();
    if is_commit(revision) {
        return commit(revision.to_owned()).map(Target::Pinned);
    }
    let name = short_name(revision);
    let on_remote = || commit(remote?.tracking_ref(name));
    if name == "HEAD" {
        let default = remote.and_then(|remote| base::default_branch(repo, remote));
        return commit(FETCHED_HEAD.to_owned())
            .or_else(|| commit(format!("refs/heads/{}", default?)))
            .or_else(on_remote)
            .or_else(|| commit(name.to_owned()))
            .map(Target::Tip);
    }
    // A name such as `main~2` means something to git, and nothing to Argo CD.
    super::is_branch_name(name).then_some(())?;
    let tip = commit(format!("refs/heads/{name}")).or_else(on_remote);
    tip.map(Target::Tip)
        .or_else(|| commit(format!("refs/tags/{name}")).map(Target::Pinned))
}

fn short_name(revision: &str) -> &str {
    let prefixes = ["refs/heads/", "refs/tags/"].into_iter();
    let name = prefixes.fold(revision, |name, prefix| name.trim_start_matches(prefix));
    if name.is_empty() { "HEAD" } else { name }
}

fn is_commit(revision: &str) -> bool {
    (7..=40).contains(&revision.len()) && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Fetches `revision` of `url` into the bare repository `folder`, which is made if it is missing.
pub fn fetch_into(
    folder: &Path,
    url: &str,
    revision: &str,
    limits: Limits,
) -> Result<Result<Outcome, PastLimit>> {
    let git = || {
        let mut command = Environment::Ignored.git();
        // Nobody sees a question, since several fetches may run at once.
        command.env("GIT_TERMINAL_PROMPT", "0");
        command.arg("--git-dir").arg(folder);
        command
    };
    if let Err(said) = process::run(git().args(["init", "--quiet", "--bare"]), None)? {
        return Ok(Ok(Err(said)));
    }
    // A pattern may match nothing, so it need not be known whether the name is a branch or a tag.
    let matching = |start: &str| {
        let kinds = ["heads", "tags"].into_iter();
        kinds
            .map(|kind| format!("+refs/{kind}/{start}*:refs/{kind}/{start}*"))
            .collect()
    };
    let name = short_name(revision);
    let (depth, refspecs): (_, Vec<_>) = match name {
        "HEAD" => (1, vec![format!("+HEAD:{FETCHED_HEAD}")]),
        // A server takes no abbreviated id, so only the whole history can tell what it means.
        _ if is_commit(name) && name.len() < 40 => (i32::MAX, matching("")),
        _ if is_commit(name) => (1, vec![format!("+{name}:refs/fetched/{name}")]),
        _ if super::is_branch_name(name) => (1, matching(name)),
        _ => return Ok(Ok(Err("that is no branch, tag or commit".to_owned()))),
    };
    let mut fetch = git();
    fetch.args(["fetch", "--quiet", "--prune", "--no-tags", "--no-auto-gc"]);
    fetch.args([&format!("--depth={depth}"), "--", url]);
    process::run_within(fetch.args(refspecs), limits)
}
