//! One planner for each kind of change. Each makes a `Plan`, and writes nothing.
pub mod add;
pub mod app;
mod borrowing;
mod draft;
mod facts;
#[cfg(test)]
pub mod fixture;
pub mod init;
mod origin;
mod questions;
pub mod remove;
#[cfg(test)]
mod tests;
mod trial;
pub mod with_app_list;

pub use origin::AppFinder;

use crate::error::{Error, Result};
use crate::finding::{Finding, Severity};
use crate::plan::Plan;
use crate::rules::{self, Rule};
use crate::text;

/// For `--strict`: refuses while anything that `plan` copied is left to review.
pub fn require_reviewed(plan: &Plan) -> Result<()> {
    let is_copied_value = |item: &&Finding| {
        item.severity != Severity::Note
            && rules::named(item.rule).is_some_and(Rule::is_about_copied_values)
    };
    let open: Vec<_> = plan.review.iter().filter(is_copied_value).collect();
    if open.is_empty() {
        return Ok(());
    }
    Err(Error::refused(
        "values-unreviewed",
        format!(
            "--strict: {} left to review",
            text::count(open.len(), "copied value")
        ),
    )
    .hint("answer each with --set FACT=VALUE, or keep it by giving its value again")
    .findings(open.into_iter().map(|item| Finding {
        severity: Severity::Error,
        ..item.clone()
    })))
}
