//! The kinds of question. Esc and Ctrl-C cancel each of them, and Shift-Tab goes back where there
//! is an earlier one. dialoguer's own widgets can do neither that nor search a list of ticks, so
//! only its theme and its terminal are used.

mod line;
mod list;
mod pager;

use std::io::{self, IsTerminal};

use dialoguer::console::{self, Key, Term};
use dialoguer::theme::{ColorfulTheme, Theme};

use super::output::{DIM, paint, write_stderr};
use crate::error::{Error, Result};
use crate::secret;
use crate::text;
pub use line::{Echo, LineQuestion};

/// The cursor is hidden while a list is open, and Ctrl-C leaves no chance to undo that.
pub fn restore_terminal() {
    if io::stderr().is_terminal() {
        let _ = Term::stderr().show_cursor();
        write_stderr("\n");
    }
}

#[derive(Clone, Copy, Default)]
pub struct Asker {
    /// If so, a question may end in `Error::went_back`.
    pub can_go_back: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnEnter {
    Yes,
    No,
}

impl Asker {
    fn read_key(self, term: &Term) -> Result<Key> {
        match term.read_key() {
            Ok(Key::Escape) => Err(Error::interrupted()),
            Ok(Key::BackTab) if self.can_go_back => Err(Error::went_back()),
            Ok(key) => Ok(key),
            Err(cause) => Err(failure(cause)),
        }
    }

    /// `details` are shown on request.
    pub fn confirm(self, prompt: &str, on_enter: OnEnter, details: &str) -> Result<()> {
        let term = Term::stderr();
        let choices = [
            Some(if on_enter == OnEnter::Yes {
                "Y/n"
            } else {
                "y/N"
            }),
            (!details.is_empty()).then_some("d: the diff"),
            self.can_go_back.then_some("b: back"),
        ];
        let choices = paint(
            DIM,
            &format!("({})", text::list(choices.into_iter().flatten())),
        );
        discard_typed_ahead();
        let is_confirmed = loop {
            let question = format!("{}{choices} ", opening(prompt, None));
            write_stderr(&question);
            let key = self.read_key(&term);
            write_stderr("\n");
            term.clear_last_lines(console::measure_text_width(&question).div_ceil(width(&term)))
                .map_err(failure)?;
            match key? {
                Key::Char('y' | 'Y') => break true,
                Key::Char('n' | 'N') => break false,
                Key::Enter => break on_enter == OnEnter::Yes,
                Key::Char('d') => pager::show(details),
                Key::Char('b') if self.can_go_back => return Err(Error::went_back()),
                _ => {}
            }
        };
        report(prompt, if is_confirmed { "yes" } else { "no" });
        if is_confirmed {
            Ok(())
        } else {
            Err(Error::refused(
                "declined",
                "you said no, so nothing was committed",
            ))
        }
    }
}

fn failure(cause: io::Error) -> Error {
    if cause.kind() == io::ErrorKind::Interrupted {
        Error::interrupted()
    } else {
        Error::io("read the answer", &cause).hint("give it as a flag")
    }
}

fn width(term: &Term) -> usize {
    usize::from(term.size().1).max(20)
}

/// `painted`, cut so that it does not wrap.
pub fn fitted(painted: &str) -> String {
    console::truncate_str(painted, width(&Term::stderr()) - 1, "…").into_owned()
}

/// How many lines the screen has.
pub fn height() -> usize {
    usize::from(Term::stderr().size().0)
}

/// On a terminal, breaks `painted` between words, and indents the further lines. Not for a command,
/// which must be copied as one line.
pub fn wrapped(painted: &str, indent: usize) -> String {
    if !io::stderr().is_terminal() {
        return painted.to_owned();
    }
    let indent = " ".repeat(indent);
    let options = textwrap::Options::new(width(&Term::stderr()) - 1)
        .subsequent_indent(&indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(painted, options)
}

/// How many lines of the screen `painted` takes.
pub fn lines_taken(painted: &str) -> usize {
    let width = width(&Term::stderr());
    painted
        .lines()
        .map(|line| console::measure_text_width(line).div_ceil(width).max(1))
        .sum()
}

/// `place`, without as much of its start as does not fit after `taken` columns.
pub fn end_of(place: &str, taken: usize) -> String {
    let excess = (place.chars().count() + taken + 1).saturating_sub(width(&Term::stderr()));
    if excess == 0 {
        place.to_owned()
    } else {
        "…".chars().chain(place.chars().skip(excess + 1)).collect()
    }
}

fn opening(prompt: &str, default: Option<&str>) -> String {
    let mut question = String::new();
    let _ = ColorfulTheme::default().format_input_prompt(
        &mut question,
        &secret::printable(prompt),
        default,
    );
    question
}

/// What stays on the screen of a question that is answered.
fn report(prompt: &str, answer: &str) {
    let mut line = String::new();
    let _ = ColorfulTheme::default().format_input_prompt_selection(
        &mut line,
        &secret::printable(prompt),
        &secret::printable(answer),
    );
    write_stderr(&format!("{}\n", wrapped(&line, 2)));
}

/// The line breaks of a paste must not confirm what nobody has read.
fn discard_typed_ahead() {
    #[cfg(unix)]
    let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
}
