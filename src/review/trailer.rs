//! The trailer by which a commit records the answers that it was made with.

use std::collections::BTreeSet;

use crate::git::Recorded;
use crate::request::Invocation;
use crate::secret;

pub const TRAILER: &str = "Incubate-Request";

pub fn invocations_in(commit: &Recorded) -> BTreeSet<&str> {
    // A squash merge indents or lists the messages that it joins.
    let lines = commit.message.lines().map(str::trim);
    lines
        .filter_map(|line| line.strip_prefix(TRAILER)?.strip_prefix(": "))
        .collect()
}

pub(super) fn records(commit: &Recorded, invocation: &Invocation) -> bool {
    invocations_in(commit)
        .iter()
        .any(|recorded| invocation.is(recorded))
}

/// Whether `commit` was made with a secret answer, which a rerun cannot compare with its own.
pub fn hides_answers(commit: &Recorded) -> bool {
    invocations_in(commit)
        .iter()
        .any(|invocation| invocation.contains(secret::HIDDEN))
}

/// A hint with the answers that a commit records. An earlier release recorded secrets too.
pub(super) fn made_with(invocation: &str) -> String {
    format!(
        "it was made with: incubate {}",
        secret::hide_in_message(invocation)
    )
}
