//! Text that may be longer than the screen.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use crate::cli::output::write_stderr;

/// Shows `painted` in `less`, if it would scroll and that is installed.
pub fn show(painted: &str) {
    let is_long = super::lines_taken(painted) >= super::height();
    if !is_long || in_less(painted).is_err() {
        write_stderr(painted);
    }
}

fn in_less(painted: &str) -> io::Result<()> {
    let mut less = Command::new("less")
        .arg("-R")
        .stdin(Stdio::piped())
        .stdout(io::stderr())
        .spawn()?;
    // The user may quit before it has read everything.
    let _ = less
        .stdin
        .take()
        .map(|mut stdin| stdin.write_all(painted.as_bytes()));
    less.wait().map(drop)
}
