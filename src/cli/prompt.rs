//! The four kinds of question. Esc and Ctrl-C cancel each of them.

use std::io::{self, IsTerminal};

use dialoguer::console::{Key, Term, measure_text_width};
use dialoguer::theme::{ColorfulTheme, Theme};
use dialoguer::{Confirm, MultiSelect, Select};

use super::output::{RED, paint, write_stderr};
use super::preview;
use crate::error::{Error, Result};
use crate::text;

/// dialoguer hides the cursor while a list is open, and Ctrl-C gives it no chance to undo that.
pub fn restore_terminal() {
    if io::stderr().is_terminal() {
        let _ = Term::stderr().show_cursor();
        write_stderr("\n");
    }
}

fn answered<T>(answer: dialoguer::Result<Option<T>>) -> Result<T> {
    match answer.map_err(io::Error::from) {
        Ok(Some(answer)) => Ok(answer),
        Err(cause) if cause.kind() != io::ErrorKind::Interrupted => {
            Err(Error::io("read the answer", &cause).hint("give it as a flag"))
        }
        _ => {
            let _ = Term::stderr().show_cursor();
            Err(Error::interrupted())
        }
    }
}

/// Only the first column of the chosen rows stays on the screen.
fn report(prompt: &str, answer: &str) {
    let mut line = String::new();
    let _ = ColorfulTheme::default().format_input_prompt_selection(
        &mut line,
        prompt,
        &text::printable(answer),
    );
    write_stderr(&format!("{line}\n"));
}

/// A row that wraps would leave its first line behind each time the list is drawn.
fn fitted(rows: &[Vec<String>]) -> Vec<String> {
    let width = usize::from(Term::stderr().size().1)
        .saturating_sub(4)
        .max(20);
    preview::table(rows)
        .iter()
        .map(|row| dialoguer::console::truncate_str(row, width, "…").into_owned())
        .collect()
}

pub fn select(prompt: &str, rows: &[Vec<String>], default: usize) -> Result<usize> {
    let theme = ColorfulTheme::default();
    let chosen = answered(
        Select::with_theme(&theme)
            .with_prompt(prompt)
            .items(fitted(rows))
            .default(default)
            .report(false)
            .interact_opt(),
    )?;
    report(prompt, &rows[chosen][0]);
    Ok(chosen)
}

pub fn tick(prompt: &str, rows: &[Vec<String>], ticked: &[bool]) -> Result<Vec<usize>> {
    let theme = ColorfulTheme::default();
    let question = MultiSelect::with_theme(&theme)
        .with_prompt(format!("{prompt} (Space ticks, Enter accepts)"));
    let chosen = answered(
        question
            .items(fitted(rows))
            .defaults(ticked)
            .report(false)
            .interact_opt(),
    )?;
    report(
        prompt,
        &if chosen.is_empty() {
            "none".to_owned()
        } else {
            text::list(chosen.iter().map(|row| &rows[*row][0]))
        },
    );
    Ok(chosen)
}

/// The line breaks of a paste must not confirm what nobody has read.
fn discard_typed_ahead() {
    #[cfg(unix)]
    let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnEnter {
    Yes,
    No,
}

pub fn confirm(prompt: &str, on_enter: OnEnter) -> Result<()> {
    let theme = ColorfulTheme::default();
    discard_typed_ahead();
    let question = Confirm::with_theme(&theme)
        .with_prompt(text::printable(prompt))
        .default(on_enter == OnEnter::Yes)
        .report(false);
    let is_confirmed = answered(question.interact_opt())?;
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

/// Whether what is typed appears on the screen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Echo {
    Shown,
    Hidden,
}

/// Asks until `accept` takes the answer. dialoguer's own text input cannot be left with Esc.
pub fn input<T>(
    prompt: &str,
    default: Option<&str>,
    accept: impl Fn(&str) -> Result<T>,
) -> Result<T> {
    input_with(Echo::Shown, prompt, default, accept)
}

pub fn input_with<T>(
    echo: Echo,
    prompt: &str,
    default: Option<&str>,
    accept: impl Fn(&str) -> Result<T>,
) -> Result<T> {
    let shown = |answer: &str| match echo {
        _ if answer.is_empty() => "none".to_owned(),
        Echo::Shown => text::printable(answer),
        Echo::Hidden => text::HIDDEN.to_owned(),
    };
    let prompt = text::printable(prompt);
    let mut question = String::new();
    let shown_default = default.map(shown);
    let _ = ColorfulTheme::default().format_input_prompt(
        &mut question,
        &prompt,
        shown_default.as_deref(),
    );
    loop {
        let typed = answered(read_line(&question, echo).map_err(dialoguer::Error::from))?;
        let answer = Some(typed.trim())
            .filter(|typed| !typed.is_empty())
            .or(default)
            .unwrap_or_default();
        match accept(answer) {
            Ok(value) => {
                report(&prompt, &shown(answer));
                return Ok(value);
            }
            Err(error) => {
                let hints: String = error
                    .hints
                    .iter()
                    .map(|hint| format!("  {}\n", text::printable(hint)))
                    .collect();
                write_stderr(&format!(
                    "{}\n{hints}",
                    paint(RED, &format!("✘ {}", error.message))
                ));
            }
        }
    }
}

/// One line of typing, which scrolls sideways instead of wrapping. `None` on Esc.
fn read_line(question: &str, echo: Echo) -> io::Result<Option<String>> {
    const ROOM_TO_TYPE: usize = 20;
    let term = Term::stderr();
    let width = usize::from(term.size().1);
    let own_line = measure_text_width(question) + ROOM_TO_TYPE > width;
    if own_line {
        term.write_line(question)?;
    }
    let lead = if own_line { "  " } else { question };
    let room = width.saturating_sub(measure_text_width(lead) + 1).max(1);
    let (mut typed, mut cursor) = (Vec::<char>::new(), 0_usize);
    loop {
        let first = cursor.saturating_sub(room);
        let visible = |range: std::ops::Range<usize>| match echo {
            Echo::Shown => typed[range].iter().collect::<String>(),
            Echo::Hidden => "*".repeat(range.len()),
        };
        let after = visible(cursor..typed.len().min(first + room));
        term.clear_line()?;
        term.write_str(&format!("{lead}{}{after}", visible(first..cursor)))?;
        term.move_cursor_left(measure_text_width(&after))?;
        match term.read_key()? {
            Key::Enter => {
                return term
                    .clear_line()
                    .map(|()| Some(typed.into_iter().collect()));
            }
            Key::Escape => return term.write_line("").map(|()| None),
            Key::Backspace if cursor > 0 => {
                cursor -= 1;
                typed.remove(cursor);
            }
            Key::Del if cursor < typed.len() => drop(typed.drain(cursor..=cursor)),
            Key::ArrowLeft => cursor = cursor.saturating_sub(1),
            Key::ArrowRight => cursor = typed.len().min(cursor + 1),
            Key::Home => cursor = 0,
            Key::End => cursor = typed.len(),
            Key::Char('\u{15}') => drop(typed.drain(..std::mem::take(&mut cursor))),
            Key::Char(c) if !text::is_control(c) => {
                typed.insert(cursor, c);
                cursor += 1;
            }
            _ => {}
        }
    }
}
