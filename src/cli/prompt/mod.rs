//! The kinds of question. Esc and Ctrl-C cancel each of them, and Shift-Tab goes back where there
//! is an earlier one. dialoguer's own widgets can do neither that nor search a list of ticks, so
//! only its theme and its terminal are used.

mod asker;
mod line;
mod list;
mod pager;
mod screen;

pub use list::{select, tick};

pub use line::{input, input_or_tab};

pub use asker::{Asker, OnEnter};

pub use screen::{columns, end_of, fitted, height, lines_taken, wrapped};

use std::io::{self, IsTerminal};

use dialoguer::console::Term;

use super::output::write_stderr;

pub use line::{Echo, LineQuestion};

/// The cursor is hidden while a list is open, and Ctrl-C leaves no chance to undo that.
pub fn restore_terminal() {
    if io::stderr().is_terminal() {
        let _ = Term::stderr().show_cursor();
        write_stderr("\n");
    }
}
