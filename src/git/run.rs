//! Runs the user's `git`.

use std::process::Command;

use crate::error::{Error, Result};
use crate::process;

/// Runs a git command that has no reason of its own to fail.
pub(super) fn ask(command: &mut Command, input: Option<&str>) -> Result<String> {
    process::run(command, input)?.map_err(|said| {
        Error::system("git", "git failed")
            .output(said)
            .hint("see whether `git status` works here")
    })
}
