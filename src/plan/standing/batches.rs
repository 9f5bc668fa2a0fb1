//! The clusters that wait on a batch's branch, whose name does not tell them.

use std::collections::HashMap;

use super::{BATCH, requests_in};
use crate::error::Result;
use crate::git::{Remote, Repo};
use crate::settings::{ClusterId, Convention};

pub struct Held {
    pub branch: String,
    /// The answers that it was made with.
    pub request: String,
}

/// By the flags that name the cluster.
#[derive(Default)]
pub struct Batches(HashMap<Vec<String>, Held>);

impl Batches {
    pub fn read(repo: &Repo, remote: Option<&Remote>, convention: &Convention) -> Result<Self> {
        let mut all = Self::default();
        for env_branch in convention.branches() {
            let Some(base) = repo.base(remote, env_branch)? else { continue };
            for (branch, tip) in repo.branches_starting(remote, &format!("{BATCH}/{env_branch}-"))? {
                for request in repo.commits(tip, Some(base.commit))?.iter().flat_map(requests_in) {
                    let flags: Vec<_> = request.split(' ').skip(1).map(str::to_owned).collect();
                    let naming = flags
                        .chunks(2)
                        .take_while(|pair| ["--env", "--cluster", "--kind"].contains(&&*pair[0]));
                    let held = Held { branch: branch.clone(), request: request.to_owned() };
                    all.0.insert(naming.flatten().cloned().collect(), held);
                }
            }
        }
        Ok(all)
    }

    pub fn holder(&self, id: &ClusterId) -> Option<&Held> {
        self.0.get(&id.flags())
    }
}
