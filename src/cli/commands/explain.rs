//! `incubate explain`.

use itertools::Itertools;
use serde_json::json;

use crate::cli::output::{BOLD, GREEN, RED, paint};
use crate::cli::preview;
use crate::cli::terminal::Terminal;
use crate::error::{Error, Result};
use crate::rules::{self, Rule};
use crate::text;

pub fn run(terminal: &Terminal, name: Option<&str>) -> Result<()> {
    let as_json = |rule: &Rule| {
        json!({
            "name": rule.name,
            "severity": rule.severity,
            "explanation": rule.in_plain_text(),
            "example": rule.example(),
        })
    };
    let Some(name) = name else {
        terminal
            .report()
            .add("rules", rules::all().map(as_json).collect_vec());
        let rows = rules::all()
            .map(|rule| vec![rule.name.to_owned(), rule.summary()])
            .collect_vec();
        terminal.data(&(preview::table(&rows).join("\n") + "\n"));
        return Ok(());
    };
    let rule = rules::named(name).ok_or_else(|| {
        Error::usage("unknown-rule", format!("there is no rule `{name}`"))
            .hints(text::did_you_mean(name, rules::all().map(|rule| rule.name)))
            .hint("`incubate explain` lists them")
    })?;
    terminal.report().add("rules", [as_json(rule)]);
    let heading = paint(BOLD, &format!("{} ({})", rule.name, rule.severity.word()));
    terminal.painted_data(&format!(
        "{heading}\n\n{}\n\n{}",
        rule.in_plain_text(),
        painted(rule.example())
    ));
    Ok(())
}

/// Markdown's fences become indentation.
fn painted(example: &str) -> String {
    let mut language = None;
    let line = |line: &str| {
        if let Some(opened) = line.strip_prefix("```") {
            language = language.is_none().then(|| opened.to_owned());
            return None;
        }
        Some(match (language.as_deref(), line.chars().next()) {
            (None, _) | (_, None) => format!("{line}\n"),
            (Some("diff"), Some('-')) => format!("    {}\n", paint(RED, line)),
            (Some("diff"), Some('+')) => format!("    {}\n", paint(GREEN, line)),
            _ => format!("    {line}\n"),
        })
    };
    example.lines().filter_map(line).collect()
}
