//! Results are written to stdout, and everything else to stderr. All text passes `printable` on its way to either.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::args::{Format, Global};
use super::findings;
use super::report::Report;
use crate::error::{Error, Fault, Result};
use crate::finding::Finding;
use crate::text;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

static STDOUT_FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Text that is safe for a terminal, in a style.
pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", text::printable(text))
}

pub fn write_stdout(painted: &str) {
    write_result(anstream::stdout().lock(), painted.as_bytes());
}

/// A reader that has gone away is no failure: it has all that it wanted.
fn write_result(mut stdout: impl Write, bytes: &[u8]) {
    if let Err(cause) = stdout.write_all(bytes).and_then(|()| stdout.flush())
        && cause.kind() != io::ErrorKind::BrokenPipe
    {
        let _ = STDOUT_FAILURE.set(cause);
    }
}

/// If stderr is gone, there is nowhere left to say so.
pub fn write_stderr(painted: &str) {
    let _ = anstream::stderr().write_all(painted.as_bytes());
}

pub struct Ui {
    pub global: Global,
    /// Where the user started, before `-C` or `demo` moved on.
    start: Option<PathBuf>,
    report: Mutex<Report>,
}

impl Ui {
    pub fn new(global: Global) -> Self {
        Self { global, start: std::env::current_dir().ok(), report: Mutex::default() }
    }

    /// Whether a person is there to answer.
    pub fn is_terminal(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Whether printed commands have to say which folder they are for.
    pub fn is_elsewhere(&self) -> bool {
        self.start != std::env::current_dir().ok()
    }

    pub fn is_json(&self) -> bool {
        self.global.format == Format::Json
    }

    pub fn report(&self) -> MutexGuard<'_, Report> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A command's result in text. With JSON, the report takes its place.
    pub fn data(&self, text: &str) {
        self.painted_data(&text::printable_lines(text));
    }

    /// Manifests or a patch: another program gets `exact`, and a person what `painted` gives.
    pub fn verbatim(&self, exact: &[u8], painted: impl FnOnce() -> String) {
        if io::stdout().is_terminal() {
            self.painted_data(&painted());
        } else if !self.is_json() {
            write_result(io::stdout().lock(), exact);
        }
    }

    pub fn painted_data(&self, painted: &str) {
        if !self.is_json() {
            write_stdout(painted);
        }
    }

    pub fn say(&self, line: &str) {
        write_stderr(&format!("{}\n", text::printable(line)));
    }

    pub fn aside(&self, line: &str) {
        write_stderr(&format!("{}\n", paint(DIM, line)));
    }

    pub fn done(&self, line: &str) {
        write_stderr(&format!("{} {}\n", paint(GREEN, "✔"), paint(BOLD, line)));
    }

    pub fn warn(&self, line: &str) {
        self.report().warnings.push(line.to_owned());
        write_stderr(&format!("{} {}\n", paint(YELLOW.bold(), "warning:"), text::printable(line)));
    }

    /// Findings that are talk: they come with a change, and are not the command's result.
    pub fn findings(&self, found: &[Finding]) {
        write_stderr(&findings::annotated(found));
        self.report().findings.extend_from_slice(found);
    }

    pub fn progress(&self, what: &'static str, total: usize) -> Progress {
        let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(total as u64)
            .with_style(style)
            .with_message(what)
            .with_finish(ProgressFinish::AndClear);
        Progress {
            bar: if total > 1 { bar } else { ProgressBar::hidden() },
            what,
            last_line: Mutex::new(Instant::now()),
        }
    }

    pub fn finish(&self, result: Result<()>) -> ExitCode {
        let error = result.err();
        if let Some(error) = &error {
            self.explain(error);
        }
        if self.is_json() {
            self.report().print(error.as_ref());
        }
        let unwritten = STDOUT_FAILURE
            .get()
            .map(|cause| Error::io("write the output", cause))
            .inspect(|error| self.explain(error));
        ExitCode::from(error.or(unwritten).map_or(0, |error| error.fault as u8))
    }

    fn explain(&self, error: &Error) {
        if error.fault == Fault::Interrupted {
            return self.say("Cancelled.");
        }
        if self.global.format == Format::Github {
            write_stdout(&findings::github(&error.findings));
        }
        write_stderr(&findings::annotated(&error.findings));
        if !matches!(error.findings.as_slice(), [only] if error.message.ends_with(&only.message)) {
            write_stderr(&format!("{} {}\n", paint(RED.bold(), "error:"), paint(BOLD, &error.message)));
        }
        for line in error.output.iter().flat_map(|said| said.lines()) {
            write_stderr(&format!("  {} {}\n", paint(DIM, "|"), text::printable(line)));
        }
        for hint in &error.hints {
            write_stderr(&format!("  {} {}\n", paint(CYAN, "hint:"), text::printable(hint)));
        }
    }
}

/// A bar on a terminal. In a log, a line every few seconds.
pub struct Progress {
    bar: ProgressBar,
    what: &'static str,
    last_line: Mutex<Instant>,
}

impl Progress {
    pub fn step(&self) {
        const BETWEEN_LINES: Duration = Duration::from_secs(3);
        self.bar.inc(1);
        if let (true, Some(total), Ok(mut last)) =
            (self.bar.is_hidden(), self.bar.length(), self.last_line.try_lock())
            && last.elapsed() > BETWEEN_LINES
        {
            *last = Instant::now();
            write_stderr(&format!("{} {}/{total}\n", self.what, self.bar.position()));
        }
    }
}
