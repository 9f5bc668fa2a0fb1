//! A question that takes a line of text.

use dialoguer::console::{Key, Term, measure_text_width};

use super::Asker;
use super::screen::{failure, opening, report, width};
use crate::cli::output::{RED, paint, write_stderr};
use crate::error::Result;
use crate::{secret, text};

/// Whether what is typed appears on the screen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Echo {
    Shown,
    Hidden,
}

pub struct LineQuestion<'a> {
    pub echo: Echo,
    pub prompt: &'a str,
    pub default: Option<&'a str>,
    /// What Up puts on the line, to be edited.
    pub draft: Option<&'a str>,
    /// What is on the line from the start.
    pub typed: &'a str,
}

/// Asks until `accept` takes the answer.
pub fn input<T>(
    asker: Asker,
    echo: Echo,
    prompt: &str,
    default: Option<&str>,
    accept: impl Fn(&str) -> Result<T>,
) -> Result<T> {
    let question = LineQuestion {
        echo,
        prompt,
        default,
        draft: default,
        typed: "",
    };
    loop {
        if let Some(value) = input_or_tab(asker, &question, &accept)? {
            return Ok(value);
        }
    }
}

/// Like `input`. `None` if Tab was pressed on an empty line.
pub fn input_or_tab<T>(
    asker: Asker,
    question: &LineQuestion<'_>,
    accept: impl Fn(&str) -> Result<T>,
) -> Result<Option<T>> {
    let LineQuestion {
        echo,
        prompt,
        default,
        ..
    } = *question;
    let shown = |answer: &str| match echo {
        _ if answer.is_empty() => "none".to_owned(),
        Echo::Shown => secret::printable(answer),
        Echo::Hidden => secret::HIDDEN.to_owned(),
    };
    let opening = opening(prompt, default.map(shown).as_deref());
    while let Some(typed) = read_line(asker, &opening, question)? {
        let answer = Some(typed.trim())
            .filter(|typed| !typed.is_empty())
            .or(default)
            .unwrap_or_default();
        match accept(answer) {
            Ok(value) => {
                report(
                    prompt,
                    &if answer.is_empty() && default.is_none() {
                        "kept".to_owned()
                    } else {
                        shown(answer)
                    },
                );
                return Ok(Some(value));
            }
            Err(error) => {
                let hints: String = error
                    .hints
                    .iter()
                    .map(|hint| format!("  {}\n", secret::printable(hint)))
                    .collect();
                write_stderr(&format!(
                    "{}\n{hints}",
                    paint(RED, &format!("✘ {}", error.message))
                ));
            }
        }
    }
    Ok(None)
}

/// One line of typing, which scrolls sideways instead of wrapping.
fn read_line(asker: Asker, opening: &str, question: &LineQuestion<'_>) -> Result<Option<String>> {
    const ROOM_TO_TYPE: usize = 20;
    let term = Term::stderr();
    let own_line = measure_text_width(opening) + ROOM_TO_TYPE > width(&term);
    if own_line {
        term.write_line(opening).map_err(failure)?;
    }
    let lead = if own_line { "  " } else { opening };
    let room = width(&term)
        .saturating_sub(measure_text_width(lead) + 1)
        .max(1);
    let mut typed: Vec<_> = question.typed.chars().collect();
    let mut cursor = typed.len();
    let answer = loop {
        let first = cursor.saturating_sub(room);
        let visible = |range: std::ops::Range<usize>| match question.echo {
            Echo::Shown => typed[range].iter().collect::<String>(),
            Echo::Hidden => "*".repeat(range.len()),
        };
        let after = visible(cursor..typed.len().min(first + room));
        term.clear_line()
            .and_then(|()| term.write_str(&format!("{lead}{}{after}", visible(first..cursor))))
            .and_then(|()| term.move_cursor_left(measure_text_width(&after)))
            .map_err(failure)?;
        match asker.read_key(&term) {
            Err(error) => break Err(error),
            Ok(Key::Enter) => break Ok(Some(typed.into_iter().collect())),
            Ok(Key::Tab) if typed.is_empty() => break Ok(None),
            Ok(Key::ArrowUp) if typed.is_empty() => {
                typed.extend(
                    question
                        .draft
                        .unwrap_or_default()
                        .chars()
                        .filter(|c| !text::is_control(*c)),
                );
                cursor = typed.len();
            }
            Ok(key) => edit(&mut typed, &mut cursor, &key),
        }
    };
    term.clear_line().map_err(failure)?;
    answer
}

fn edit(typed: &mut Vec<char>, cursor: &mut usize, key: &Key) {
    match *key {
        Key::Backspace if *cursor > 0 => {
            *cursor -= 1;
            typed.remove(*cursor);
        }
        Key::Del if *cursor < typed.len() => drop(typed.drain(*cursor..=*cursor)),
        Key::ArrowLeft => *cursor = cursor.saturating_sub(1),
        Key::ArrowRight => *cursor = typed.len().min(*cursor + 1),
        Key::Home => *cursor = 0,
        Key::End => *cursor = typed.len(),
        Key::Char('\u{15}') => drop(typed.drain(..std::mem::take(cursor))),
        Key::Char(c) if !text::is_control(c) => {
            typed.insert(*cursor, c);
            *cursor += 1;
        }
        _ => {}
    }
}
