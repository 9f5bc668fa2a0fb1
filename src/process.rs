//! Runs another program to its end.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::error::{Error, Result};

/// What the program printed, or what it said when it failed.
pub type Outcome = Result<String, String>;

/// The outer error is for a program that did not start, or that Ctrl-C ended.
pub fn run(command: &mut Command, input: Option<&str>) -> Result<Outcome> {
    let program = command.get_program().to_string_lossy().into_owned();
    let not_run = |cause: std::io::Error| {
        Error::io(format_args!("run {program}"), &cause)
            .hint(format!("check that {program} is installed and on PATH"))
    };
    command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(not_run)?;
    let output = std::thread::scope(|scope| {
        if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
            // A program that stops reading says why in its exit status.
            scope.spawn(move || stdin.write_all(input.as_bytes()));
        }
        child.wait_with_output()
    })
    .map_err(not_run)?;
    if ended_by_interrupt(output.status) {
        return Err(Error::interrupted());
    }
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(&output.stderr).trim().to_owned())
    })
}

#[cfg(unix)]
fn ended_by_interrupt(status: std::process::ExitStatus) -> bool {
    const SIGINT: i32 = 2;
    std::os::unix::process::ExitStatusExt::signal(&status) == Some(SIGINT)
}

#[cfg(not(unix))]
fn ended_by_interrupt(_: std::process::ExitStatus) -> bool {
    false
}

pub fn is_installed(program: &str) -> bool {
    which::which(program).is_ok()
}
