//! `incubate diff`.

use std::sync::Arc;

use super::trees::CheckedTree;
use super::{FleetRepo, env_branches};
use crate::argo::Build;
use crate::error::{Error, Result};
use crate::fleet::Branch;
use crate::git::{self, Base, Oid};
use crate::impact::{self, Changes, Impact};

pub struct DiffRequest<'a> {
    /// By default, the env branch that the tree stands for.
    pub since: Option<&'a str>,
    /// By default, the work tree.
    pub revision: Option<&'a str>,
    pub build: Build,
}

pub struct DiffOutcome {
    pub changes: Changes,
    /// What the tree was compared with.
    pub since: String,
}

pub fn run(repo: &FleetRepo<'_>, request: &DiffRequest<'_>) -> Result<DiffOutcome> {
    let tree = CheckedTree::read(repo, request.revision, request.since)?;
    let (since, commit) = match request.since {
        Some(revision) => (revision.to_owned(), git::revision(&repo.git, revision)?),
        None => base_of(repo, &tree).map(|base| (base.source, base.commit))?,
    };
    if request.since.is_some() {
        repo.elsewhere
            .allow_only_those_named_in(repo.commits.at(commit)?);
    }
    let changes = between(
        repo,
        tree.fork_from(repo, commit),
        tree.branch,
        request.build,
    )?;
    Ok(DiffOutcome { changes, since })
}

/// What merging the branch at `tip` into `base` does.
pub(super) fn of_review_branch(repo: &FleetRepo<'_>, base: &Base, tip: Oid) -> Result<Changes> {
    let fork = git::merge_base(&repo.git, tip, base.commit).unwrap_or(base.commit);
    between(
        repo,
        fork,
        repo.branch_at(Some(&base.branch), tip)?,
        repo.options.build(),
    )
}

fn between(repo: &FleetRepo<'_>, fork: Oid, new: Arc<Branch>, build: Build) -> Result<Changes> {
    let old = repo.branch_at(new.name.as_deref(), fork)?;
    let [before, after] = [&old, &new].map(|branch| repo.fleet(vec![branch.clone()]));
    let impact = Impact::between((&before, &old), (&after, &new), build)?;
    // The command ends here, and freeing the graphs of a large fleet would only delay that.
    impact::changes_of(&std::mem::ManuallyDrop::new(impact))
}

/// The env branch that the tree stands for or, where its clusters do not tell, that it left last.
fn base_of(repo: &FleetRepo<'_>, tree: &CheckedTree) -> Result<Base> {
    let mut bases = env_branches::bases(repo)?;
    bases.retain(|base| {
        tree.branch
            .name
            .as_ref()
            .is_none_or(|name| *name == base.branch)
    });
    let distance = |base: &Base| {
        Some(
            git::commits(&repo.git, tree.commit?, Some(base.commit))
                .ok()?
                .len(),
        )
    };
    bases.into_iter().min_by_key(distance).ok_or_else(|| {
        Error::usage(
            "missing-flags",
            "missing --since REV: this clone lacks the branch that the change is for",
        )
        .hint("name what to compare with, such as --since origin/main")
    })
}
