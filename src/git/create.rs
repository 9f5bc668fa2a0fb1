//! Starts a repository. Only `init` and `demo` come here.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use git2::Repository;

use super::Repo;
use crate::error::{Error, Result};
use crate::process;

impl Repo {
    pub fn create(folder: &Path) -> Result<Arc<Self>> {
        let mut init = Command::new("git");
        init.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        process::run(init.args(["init", "--quiet", "--object-format=sha1", "--"]).arg(folder), None)?
            .map_err(|said| {
                Error::system("git", format!("cannot create a repository: {said}"))
                    .hint("choose a folder that you can write to")
            })?;
        Ok(Self::holding(Repository::open(folder)?))
    }

    /// The first checkout. git refuses it if a file of the user's is in the way.
    pub fn check_out(&self, branch: &str) -> Result<()> {
        let reference = format!("refs/heads/{branch}");
        let files = ["read-tree", "-m", "-u", &reference];
        let steps = [&["symbolic-ref", "HEAD", &reference][..], &files];
        steps.iter().take(if self.work_tree.is_some() { 2 } else { 1 }).try_for_each(|step| {
            self.git(step, None)?.map(drop).map_err(|said| {
                Error::system("git", format!("the branches exist, but {branch} is not checked out: {said}"))
                    .hint(format!("move what is in the way, then run: git read-tree -m -u {branch}"))
            })
        })
    }

    pub fn configure(&self, key: &str, value: &str) -> Result<()> {
        self.with(|repo| Ok(repo.config()?.open_level(git2::ConfigLevel::Local)?.set_str(key, value)?))
    }
}
