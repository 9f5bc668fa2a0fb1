//! Runs another program to its end.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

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
    let stdin = input.map_or_else(Stdio::null, |_| Stdio::piped());
    let mut child = spawn(command.stdin(stdin))?;
    let output = std::thread::scope(|scope| {
        if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
            // A program that stops reading says why in its exit status.
            scope.spawn(move || stdin.write_all(input));
        }
        child.wait_with_output()
    });
    outcome_of(output.map_err(|cause| not_run(command, &cause))?)
}

/// How long a program may run, and how much it may print.
#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    pub bytes: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub enum PastLimit {
    Time,
    Output,
}

/// Like `run`, for a program whose work the repository decides. It is killed at a limit.
pub fn run_within(command: &mut Command, limits: Limits) -> Result<Result<Outcome, PastLimit>> {
    let mut child = spawn(command.stdin(Stdio::null()))?;
    let deadline = Instant::now() + limits.time;
    let stdout = read_aside(child.stdout.take(), limits.bytes);
    let stderr = read_aside(child.stderr.take(), limits.bytes);
    let receive = |stream: Receiver<Vec<u8>>| match stream
        .recv_timeout(deadline.saturating_duration_since(Instant::now()))
    {
        Ok(bytes) if bytes.len() > limits.bytes => Err(PastLimit::Output),
        Ok(bytes) => Ok(bytes),
        Err(_) => Err(PastLimit::Time),
    };
    let streams = receive(stdout).and_then(|stdout| Ok((stdout, receive(stderr)?)));
    if streams.is_err() {
        // It may have ended by now.
        let _ = child.kill();
    }
    let status = child.wait().map_err(|cause| not_run(command, &cause))?;
    Ok(match streams {
        Ok((stdout, stderr)) => {
            let outcome = outcome_of(Output {
                status,
                stdout,
                stderr,
            })?;
            Ok(outcome.map(|printed| String::from_utf8_lossy(&printed).into_owned()))
        }
        Err(past_limit) => Err(past_limit),
    })
}

/// Reads `stream` on a thread of its own, to its end or to one byte past `most`.
fn read_aside(stream: Option<impl Read + Send + 'static>, most: usize) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        if let Some(stream) = stream {
            // A stream that breaks belongs to a program whose exit status says why.
            let _ = stream.take(most as u64 + 1).read_to_end(&mut bytes);
        }
        sender.send(bytes)
    });
    receiver
}

fn spawn(command: &mut Command) -> Result<Child> {
    // In `--set=name=value`, the value may be a secret whatever the name is.
    let without_value = |word: &OsStr| {
        let word = word.to_string_lossy();
        match word.match_indices('=').nth(1) {
            Some((sign, _)) => format!("{}=…", &word[..sign]),
            None => word.into_owned(),
        }
    };
    log::debug!(
        "run {} {}",
        command.get_program().display(),
        text::shell(command.get_args().map(without_value))
    );
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    child.map_err(|cause| not_run(command, &cause))
}

fn not_run(command: &Command, cause: &std::io::Error) -> Error {
    let program = command.get_program().display();
    Error::io(format_args!("run {program}"), cause)
        .hint(format!("check that {program} is installed and on PATH"))
}

fn outcome_of(output: Output) -> Result<Outcome<Vec<u8>>> {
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

#[cfg(windows)]
fn ended_by_interrupt(status: std::process::ExitStatus) -> bool {
    const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
    status.code() == Some(STATUS_CONTROL_C_EXIT.cast_signed())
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

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_killed_at_either_limit() {
        let run = |script: &str, time| {
            let limits = Limits { time, bytes: 3 };
            run_within(Command::new("sh").args(["-c", script]), limits).unwrap()
        };
        let (short, long) = (Duration::from_millis(50), Duration::from_secs(600));
        assert_eq!(run("exec sleep 600", short), Err(PastLimit::Time));
        assert_eq!(run("exec yes", long), Err(PastLimit::Output));
        assert_eq!(run("printf abc", long), Ok(Ok("abc".to_owned())));
    }
}
