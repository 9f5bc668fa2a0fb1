//! A commit does not record its secret answers, so a rerun compares the files that they go into.

use itertools::Itertools;

use super::trailer::hides_answers;
use super::{History, ReviewBranch};
use crate::error::{Error, Result};
use crate::files::{Change, File};
use crate::plan::Plan;
use crate::request::Inputs;
use crate::{git, text};

/// `plan` makes what `inputs` give today. If it fails, nothing is known.
pub fn require_same_secrets(
    history: &History<'_>,
    branch: &str,
    found: &ReviewBranch,
    inputs: &Inputs,
    plan: impl FnOnce() -> Result<Plan>,
) -> Result<()> {
    let Some(Ok(plan)) = hides_answers(&found.commit).then(plan) else {
        return Ok(());
    };
    let is_secret = |answer: &&str| !found.commit.message.contains(*answer);
    let secrets = inputs.texts().filter(is_secret).collect_vec();
    let has_another = |change: &&Change| {
        let planned = change.file.as_ref().and_then(File::text);
        let committed = git::entry_at(history.repo, found.commit.id, change.path.as_str())
            .and_then(|blob| history.repo.read_blob(blob).ok());
        planned.zip(committed).is_some_and(|(planned, committed)| {
            let committed = String::from_utf8_lossy(&committed);
            secrets
                .iter()
                .any(|secret| differs_in(planned, &committed, secret))
        })
    };
    let Some(change) = plan.changes.iter().find(has_another) else {
        return Ok(());
    };
    Err(Error::refused(
        "branch-taken",
        format!(
            "{branch} exists with another secret answer, in {}",
            change.path.as_str()
        ),
    )
    .hint(format!(
        "edit the file on that branch, or run this again after: {}",
        history.deletion(branch)?
    )))
}

/// Whether `committed` has the key that `planned` gives `secret` to, with another value. A file
/// that git stores encrypted shows no key.
fn differs_in(planned: &str, committed: &str, secret: &str) -> bool {
    let Some(start) = text::find_whole(planned, secret)
        .next()
        .map(|span| span.start)
    else {
        return false;
    };
    let key = planned[text::line_start(planned, start)..start].trim_end_matches(['"', '\'']);
    !key.trim().is_empty() && committed.contains(key) && !text::contains_whole(committed, secret)
}
