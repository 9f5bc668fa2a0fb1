//! Results are written to stdout, and everything else to stderr. All text passes `printable` on its
//! way to either.

use std::io::{self, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};

use crate::secret;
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
    format!("{style}{}{style:#}", secret::printable(text))
}

/// Like `paint`, for a line of a file that the user has asked to see whole.
pub fn paint_whole(style: Style, line: &str) -> String {
    format!("{style}{}{style:#}", text::escaped(line))
}

pub fn write_stdout(painted: &str) {
    write_result(anstream::stdout().lock(), painted.as_bytes());
}

/// A reader that has gone away is no failure: it has all that it wanted.
pub fn write_result(mut stdout: impl Write, bytes: &[u8]) {
    if let Err(cause) = stdout.write_all(bytes).and_then(|()| stdout.flush())
        && cause.kind() != io::ErrorKind::BrokenPipe
    {
        let _ = STDOUT_FAILURE.set(cause);
    }
}

/// Why a result could not be written, if one could not.
pub fn stdout_failure() -> Option<&'static io::Error> {
    STDOUT_FAILURE.get()
}

/// If stderr is gone, there is nowhere left to say so.
pub fn write_stderr(painted: &str) {
    let _ = anstream::stderr().write_all(painted.as_bytes());
}
