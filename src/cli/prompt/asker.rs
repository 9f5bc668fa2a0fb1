//! Reads the keys of an answer, and asks for a yes or a no.

use dialoguer::console::{self, Key, Term};

use super::pager;
use super::screen::{failure, opening, report, width};
use crate::cli::output::{DIM, paint};
use crate::cli::write_stderr;
use crate::error::{Error, Result};
use crate::text;

#[derive(Clone, Copy, Default)]
pub struct Asker {
    /// If so, a question may end in `Error::went_back`.
    pub can_go_back: bool,
}

impl Asker {
    pub(super) fn read_key(self, term: &Term) -> Result<Key> {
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnEnter {
    Yes,
    No,
}

/// The line breaks of a paste must not confirm what nobody has read.
fn discard_typed_ahead() {
    #[cfg(unix)]
    let _ = rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush);
}
