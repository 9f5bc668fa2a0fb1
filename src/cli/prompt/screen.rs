//! The size of the terminal, and text that is fitted to it.

use std::io::{self, IsTerminal};

use dialoguer::console::{self, Term};
use dialoguer::theme::{ColorfulTheme, Theme};

use crate::cli::write_stderr;
use crate::error::Error;
use crate::secret;

pub(super) fn failure(cause: io::Error) -> Error {
    if cause.kind() == io::ErrorKind::Interrupted {
        Error::interrupted()
    } else {
        Error::io("read the answer", &cause).hint("give it as a flag")
    }
}

pub(super) fn width(term: &Term) -> usize {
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
    let (indent, words) = (" ".repeat(indent), painted.trim_start_matches(' '));
    let options = textwrap::Options::new(width(&Term::stderr()) - 1)
        .initial_indent(&painted[..painted.len() - words.len()])
        .subsequent_indent(&indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(words, options)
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

/// How many columns the screen has. A log has no limit.
pub fn columns() -> Option<usize> {
    io::stderr().is_terminal().then(|| width(&Term::stderr()))
}

pub(super) fn opening(prompt: &str, default: Option<&str>) -> String {
    let mut question = String::new();
    let _ = ColorfulTheme::default().format_input_prompt(
        &mut question,
        &secret::printable(prompt),
        default,
    );
    question
}

/// What stays on the screen of a question that is answered.
pub(super) fn report(prompt: &str, answer: &str) {
    let mut line = String::new();
    let _ = ColorfulTheme::default().format_input_prompt_selection(
        &mut line,
        &secret::printable(prompt),
        &secret::printable(answer),
    );
    write_stderr(&format!("{}\n", wrapped(&line, 2)));
}
