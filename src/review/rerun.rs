//! What an earlier run left of a request, for `add`, a batch and a roll-out.

use super::history::made_with;
use super::{History, ReviewBranch, message};
use crate::cli::{Session, Work};
use crate::error::{Error, Result};
use crate::fleet::Fleet;
use crate::request::Request;

/// Where a cluster is.
pub enum EarlierRun<'a> {
    /// On the base.
    Merged,
    /// On its own review branch.
    Pending(Box<ReviewBranch>),
    /// On this branch of a batch.
    Batched(&'a str),
    New,
}

pub fn standing<'a>(
    history: &'a History<'_>,
    session: &Session,
    fleet: &Fleet,
    request: &Request,
    branch: &str,
    asks: bool,
) -> Result<EarlierRun<'a>> {
    let (id, recorded) = (&request.id, request.invocation(session.given_url.as_ref()));
    if history.has_cluster(fleet, request, &recorded)? {
        return Ok(EarlierRun::Merged);
    }
    // Before its other questions the wizard has only the name, and that alone contradicts no earlier run.
    let is_open_ended = asks && request.is_bare();
    let is_same = |earlier: &&str| {
        recorded.is(earlier) || (is_open_ended && earlier.starts_with(&format!("{} ", recorded.whole())))
    };
    if let Some(held) = history.batch_with(id)? {
        if is_same(&&*held.request) {
            return Ok(EarlierRun::Batched(&held.branch));
        }
        return Err(Error::refused("branch-taken", format!("{id} is on {} with other answers", held.branch))
            .hint(made_with(&held.request))
            .hint(format!(
                "edit the files on that branch, or run this again after: {}",
                history.deletion(&held.branch)?
            )));
    }
    let values = session.settings.layout.key_file(id);
    let pending = history
        .pending(branch, Some(&values), |earlier| earlier.len() == 1 && earlier.iter().all(is_same))?;
    Ok(pending.map_or(EarlierRun::New, |pending| EarlierRun::Pending(Box::new(pending))))
}

/// Work that is in review already. `--strict` holds for it too, until someone has edited the branch.
pub fn in_review(history: &History<'_>, branch: &str, pending: ReviewBranch, strict: bool) -> Result<Work> {
    if strict && pending.tip == pending.commit.id && message::has_open_review(&pending.commit.message) {
        return Err(Error::refused(
            "values-unreviewed",
            format!("--strict: {branch} has copied values left to review"),
        )
        .hint("its commit message lists them; edit them on that branch")
        .hint(format!("or run this again with --replace, after: {}", history.deletion(branch)?)));
    }
    Ok(Work::Pending(pending))
}
