//! What an earlier run left of an onboarding.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::trailer::made_with;
use super::{History, ReviewBranch, message};
use crate::error::{Error, Result};
use crate::fleet::Fleet;
use crate::layout::ClusterId;
use crate::request::{Invocation, Request};
use crate::review;

/// Where an earlier run has put a cluster.
pub enum EarlierRun<'a> {
    Merged,
    OnOwnBranch(Box<ReviewBranch>),
    /// On the batch's branch of this name.
    InBatch(&'a str),
}

/// Which recorded answers count as the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Matching {
    Exact,
    /// Those, and any that go on from them. The wizard looks before it has asked everything.
    AsFarAsGiven,
}

/// `branch` is the one that the cluster would get. An earlier run with other answers is an
/// error.
pub fn earlier_run<'h>(
    history: &'h History<'_>,
    fleet: &Fleet,
    request: &Request,
    invocation: &Invocation,
    branch: &str,
    matching: Matching,
) -> Result<Option<EarlierRun<'h>>> {
    let id = &request.id;
    if review::has_cluster(history, fleet, request, invocation)? {
        return Ok(Some(EarlierRun::Merged));
    }
    let is_same = |recorded: &str| {
        invocation.is(recorded)
            || (matching == Matching::AsFarAsGiven && invocation.starts(recorded))
    };
    if let Some(row) = history.batch_with(id)? {
        if is_same(&row.invocation) {
            return Ok(Some(EarlierRun::InBatch(&row.branch)));
        }
        let deletion = history.deletion(&row.branch)?;
        return Err(Error::refused(
            "branch-taken",
            format!("{id} is on {} with other answers", row.branch),
        )
        .hint(made_with(&row.invocation))
        .hint(format!(
            "edit the files on that branch, or run this again after: {deletion}"
        )));
    }
    let has_only_this = |recorded: &BTreeSet<&str>| {
        recorded
            .iter()
            .exactly_one()
            .is_ok_and(|only| is_same(only))
    };
    let found = review::find(
        history,
        branch,
        history.layout.key_file(id).as_deref(),
        has_only_this,
    )?;
    Ok(found.map(|found| EarlierRun::OnOwnBranch(Box::new(found))))
}

/// The branch of a batch that is known to hold `id`.
pub fn find_batch(
    history: &History<'_>,
    branch: &str,
    id: &ClusterId,
) -> Result<Option<ReviewBranch>> {
    review::find(
        history,
        branch,
        history.layout.key_file(id).as_deref(),
        |_| true,
    )
}

/// `--strict` holds for a branch in review too, until someone has edited it.
pub fn require_reviewed(history: &History<'_>, branch: &str, found: &ReviewBranch) -> Result<()> {
    if found.tip != found.commit.id || !message::has_open_review(&found.commit.message) {
        return Ok(());
    }
    Err(Error::refused(
        "values-unreviewed",
        format!("--strict: {branch} has copied values left to review"),
    )
    .hint("its commit message lists them; edit them on that branch")
    .hint(format!(
        "or run this again with --replace, after: {}",
        history.deletion(branch)?
    )))
}
