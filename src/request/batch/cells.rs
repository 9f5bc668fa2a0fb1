//! A row as it is written, before its answers are checked.

use crate::finding::{Finding, Place, Severity};
use crate::text;

pub(super) const MAX_ROWS: usize = 10_000;

pub(super) const KEYS: [&str; 11] = [
    "env",
    "cluster",
    "kind",
    "destination",
    "app",
    "without",
    "like",
    "set",
    "replace",
    "value",
    "strict",
];

pub(super) const RULE: &str = "invalid-row";

/// A key of a row with its values, before anything is checked.
pub(super) struct Cell {
    pub(super) key: String,
    pub(super) values: Vec<String>,
    pub(super) place: Place,
}

pub(super) struct Unchecked {
    pub(super) place: Place,
    pub(super) cells: Vec<Cell>,
}

pub(super) fn fault(place: Place, message: impl Into<String>) -> Finding {
    Finding::new(RULE, Severity::Error, place, message)
}

pub(super) fn unknown_key(key: &str, place: Place) -> Finding {
    let hint = text::did_you_mean(key, KEYS)
        .unwrap_or_else(|| format!("the keys are {}", text::list(KEYS)));
    fault(place, format!("unknown key `{key}`")).hint(hint)
}
