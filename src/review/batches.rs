//! The clusters that wait on a batch's branch, whose name does not tell them.

use std::collections::HashMap;
use std::sync::Arc;

use super::history::Divergence;
use super::trailer::invocations_in;
use super::{History, branch_names};
use crate::error::{Error, Result};
use crate::git::{Oid, Remote, Repo};
use crate::layout::{ClusterId, Layout};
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
    rows: HashMap<Vec<String>, BatchRow>,
    /// By a batch's tip and a base. Its commit has a trailer for each row, and is read only once.
    divergences: Memo<(Oid, Oid), Result<Arc<Divergence>>>,
}

impl Batches {
    fn read(repo: &Repo, remote: Option<&Remote>, layout: &Layout) -> Result<Self> {
        let mut all = Self::default();
        for env_branch in layout.envs.branches() {
            let Some(base) = repo.base(remote, env_branch)? else {
                continue;
            };
            for (branch, tip) in
                repo.branches_starting(remote, &branch_names::batch_prefix(env_branch))?
            {
                let own = repo.mainline(tip, base.commit)?;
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

impl History<'_> {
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
