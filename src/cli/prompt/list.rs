//! A question that offers a list. Typing narrows it.

use dialoguer::console::{Key, Term};
use itertools::Itertools;

use super::screen::{failure, opening, report};
use super::{Asker, fitted};
use crate::cli::output::{CYAN, DIM, GREEN, paint, write_stderr};
use crate::cli::preview;
use crate::error::Result;
use crate::text;

const MOST_ROWS: usize = 12;

struct List<'a> {
    prompt: &'a str,
    rows: Vec<String>,
    /// `None` where one row is chosen.
    ticks: Option<Vec<bool>>,
    search: String,
    /// Among the rows that match.
    cursor: usize,
}

/// Only the first column of the chosen row stays on the screen.
pub fn select(asker: Asker, prompt: &str, rows: &[Vec<String>], default: usize) -> Result<usize> {
    let mut list = List {
        prompt,
        rows: preview::table(rows),
        ticks: None,
        search: String::new(),
        cursor: default,
    };
    run(asker, &mut list)?;
    let chosen = list.matches()[list.cursor];
    report(prompt, &rows[chosen][0]);
    Ok(chosen)
}

/// Returns which rows are ticked in the end.
pub fn tick(
    asker: Asker,
    prompt: &str,
    rows: &[Vec<String>],
    ticked: &[bool],
) -> Result<Vec<bool>> {
    let mut list = List {
        prompt,
        rows: preview::table(rows),
        ticks: Some(ticked.to_vec()),
        search: String::new(),
        cursor: 0,
    };
    run(asker, &mut list)?;
    let ticks = list.ticks.unwrap_or_default();
    let names = rows
        .iter()
        .zip(&ticks)
        .filter(|(_, is_ticked)| **is_ticked)
        .map(|(row, _)| &row[0])
        .collect_vec();
    report(
        prompt,
        &if names.is_empty() {
            "none".to_owned()
        } else {
            text::short_list(names, 4)
        },
    );
    Ok(ticks)
}

fn run(asker: Asker, list: &mut List<'_>) -> Result<()> {
    let term = Term::stderr();
    let height = super::height().saturating_sub(4).clamp(1, MOST_ROWS);
    term.hide_cursor().map_err(failure)?;
    let outcome = loop {
        let lines = list.lines(height, asker);
        write_stderr(
            &lines
                .iter()
                .map(|line| fitted(line) + "\n")
                .collect::<String>(),
        );
        let key = asker.read_key(&term);
        let _ = term.clear_last_lines(lines.len());
        match key {
            Err(error) => break Err(error),
            Ok(Key::Enter) if list.ticks.is_some() || !list.matches().is_empty() => {
                break Ok(());
            }
            Ok(key) => list.take(&key, height),
        }
    };
    term.show_cursor().map_err(failure)?;
    outcome
}

impl List<'_> {
    /// Those that start with the search come first.
    fn matches(&self) -> Vec<usize> {
        let search = self.search.to_lowercase();
        let found = self
            .rows
            .iter()
            .enumerate()
            .filter_map(|(index, row)| Some((row.to_lowercase().find(&search)? > 0, index)));
        found.sorted().map(|(_, index)| index).collect()
    }

    fn take(&mut self, key: &Key, page: usize) {
        let matches = self.matches();
        let count = matches.len().max(1);
        match (key, &mut self.ticks) {
            (Key::ArrowDown | Key::Tab, _) => self.cursor = (self.cursor + 1) % count,
            (Key::ArrowUp, _) => self.cursor = (self.cursor + count - 1) % count,
            (Key::PageDown, _) => self.cursor = (self.cursor + page).min(count - 1),
            (Key::PageUp, _) => self.cursor = self.cursor.saturating_sub(page),
            (Key::Char(' '), Some(ticks)) => {
                if let Some(&row) = matches.get(self.cursor) {
                    ticks[row] = !ticks[row];
                    (self.search, self.cursor) = (String::new(), row);
                }
            }
            // Ctrl-A, which the terminal reports as Home.
            (Key::Home, Some(ticks)) => {
                let are_all_ticked = matches.iter().all(|row| ticks[*row]);
                matches.iter().for_each(|row| ticks[*row] = !are_all_ticked);
            }
            (Key::Backspace, _) => {
                self.search.pop();
                self.cursor = 0;
            }
            (Key::Char(c), _) if !text::is_control(*c) => {
                self.search.push(*c);
                self.cursor = 0;
            }
            _ => {}
        }
    }

    fn lines(&self, height: usize, asker: Asker) -> Vec<String> {
        let matches = self.matches();
        let first = self
            .cursor
            .saturating_sub(height / 2)
            .min(matches.len().saturating_sub(height));
        let row = |(position, index): (usize, &usize)| {
            let tick = match self.ticks.as_ref().map(|ticks| ticks[*index]) {
                Some(true) => paint(GREEN, "[x] "),
                Some(false) => "[ ] ".to_owned(),
                None => String::new(),
            };
            let text = &self.rows[*index];
            if position == self.cursor {
                format!("{} {tick}{}", paint(CYAN, "❯"), paint(CYAN, text))
            } else {
                format!("  {tick}{text}")
            }
        };
        let count = match &self.ticks {
            _ if matches.is_empty() => "no match".to_owned(),
            Some(ticks) => format!(
                "{} of {}",
                ticks.iter().filter(|is_ticked| **is_ticked).count(),
                ticks.len()
            ),
            None => format!("{} of {}", self.cursor + 1, matches.len()),
        };
        let keys = [
            Some(&*count),
            Some("type to search"),
            self.ticks.as_ref().map(|_| "Space: tick · Ctrl-A: all"),
            asker.can_go_back.then_some("Shift-Tab: back"),
        ];
        let mut lines = vec![opening(self.prompt, None) + &self.search];
        lines.extend(matches.iter().enumerate().skip(first).take(height).map(row));
        lines.push(paint(
            DIM,
            &format!("  {}", keys.into_iter().flatten().join(" · ")),
        ));
        lines
    }
}
