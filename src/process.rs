//! Runs another program to its end.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::error::{Error, Result};
use crate::text;

/// What the program printed or, if it failed, all that it said.
pub type Outcome<T = String> = Result<T, String>;

/// The outer error is for a program that did not start, or that Ctrl-C ended.
pub fn run(command: &mut Command, input: Option<&str>) -> Result<Outcome> {
    let outcome = run_on_bytes(command, input.map(str::as_bytes))?;
    Ok(outcome.map(|printed| String::from_utf8_lossy(&printed).into_owned()))
}

pub fn run_on_bytes(command: &mut Command, input: Option<&[u8]>) -> Result<Outcome<Vec<u8>>> {
    let program = command.get_program().to_string_lossy().into_owned();
    let not_run = |cause: std::io::Error| {
        Error::io(format_args!("run {program}"), &cause)
            .hint(format!("check that {program} is installed and on PATH"))
    };
    log::debug!(
        "run {program} {}",
        text::shell(command.get_args().map(|word| word.to_string_lossy()))
    );
    command.stdin(if input.is_some() {
        Stdio::piped()
    } else {
        Stdio::null()
    });
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(not_run)?;
    let output = std::thread::scope(|scope| {
        if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
            // A program that stops reading says why in its exit status.
            scope.spawn(move || stdin.write_all(input));
        }
        child.wait_with_output()
    })
    .map_err(not_run)?;
    if ended_by_interrupt(output.status) {
        return Err(Error::interrupted());
    }
    if output.status.success() {
        return Ok(Ok(output.stdout));
    }
    // A git hook gives its reason on either stream.
    let said = [output.stdout, output.stderr].concat();
    Ok(Err(String::from_utf8_lossy(&said).trim().to_owned()))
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

pub fn temporary_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|cause| {
        Error::io("create a temporary folder", &cause)
            .hint("set TMPDIR to a folder that you can write to")
    })
}
