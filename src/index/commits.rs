//! The indexes of one repository's commits.

use std::sync::Arc;

use super::Index;
use crate::error::Result;
use crate::files::Files;
use crate::git::{Oid, Repo};
use crate::memo::Memo;

/// Gives the same index whenever a commit is asked for, so that inference, the plan and the gate
/// list its folders once.
pub struct Commits {
    git: Arc<Repo>,
    /// Every index is related to this empty one, and so to all others.
    empty: Index,
    known: Memo<Oid, Result<Index>>,
}

impl Commits {
    pub fn of(git: &Arc<Repo>) -> Self {
        let empty = Index::new(Files::empty());
        // What is parsed is needed until the process ends. Freeing it then would only take time.
        std::mem::forget(empty.clone());
        Self {
            git: git.clone(),
            empty,
            known: Memo::default(),
        }
    }

    pub fn at(&self, commit: Oid) -> Result<Index> {
        self.known.get(commit, || {
            Ok(self.uncommitted(Files::of_commit(&self.git, commit)?))
        })
    }

    /// The index of a work tree, or of what is staged.
    pub fn uncommitted(&self, files: Files) -> Index {
        self.empty.of_related(files)
    }
}
