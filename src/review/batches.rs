//! The rows of the batches that are in review, as their commits record them.

use std::collections::HashMap;
use std::sync::Arc;

use super::branch_names;
use super::divergence::Divergence;
use super::trailer::invocations_in;
use crate::error::Result;
use crate::git::{self, Oid, Remote, Repo};
use crate::layout::Layout;
use crate::memo::Memo;

pub struct BatchRow {
    pub branch: String,
    pub tip: Oid,
    /// The answers that it was made with.
    pub invocation: String,
}

#[derive(Default)]
pub struct Batches {
    /// By the flags that name the cluster.
    pub(super) rows: HashMap<Vec<String>, BatchRow>,
    /// By a batch's tip and a base. Its commit has a trailer for each row, and is read only once.
    pub(super) divergences: Memo<(Oid, Oid), Result<Arc<Divergence>>>,
}

impl Batches {
    pub(super) fn read(repo: &Repo, remote: Option<&Remote>, layout: &Layout) -> Result<Self> {
        let mut all = Self::default();
        for env_branch in layout.envs.branches() {
            let Some(base) = git::base(repo, remote, env_branch)? else {
                continue;
            };
            for (branch, tip) in
                git::branches_starting(repo, remote, &branch_names::batch_prefix(env_branch))?
            {
                let own = git::mainline(repo, tip, base.commit)?;
                for invocation in own
                    .iter()
                    .map(invocations_in)
                    .find(|invocations| !invocations.is_empty())
                    .unwrap_or_default()
                {
                    let flags: Vec<_> = invocation.split(' ').skip(1).map(str::to_owned).collect();
                    let naming = flags
                        .chunks(2)
                        .take_while(|pair| ["--env", "--cluster", "--kind"].contains(&&*pair[0]));
                    let row = BatchRow {
                        branch: branch.clone(),
                        tip,
                        invocation: invocation.to_owned(),
                    };
                    all.rows.insert(naming.flatten().cloned().collect(), row);
                }
            }
        }
        Ok(all)
    }
}
