//! What a removal makes Argo CD delete.

use super::output::{BOLD, RED, paint};
use super::preview;
use crate::argo::Removal;
use crate::impact::{Loss, Losses};
use crate::text;

pub fn table(losses: &Losses, removal: Removal) -> String {
    if losses.items.is_empty() {
        return String::new();
    }
    let row = |loss: &Loss| {
        let namespace = loss.namespace.as_ref().map(|name| format!("in {name}"));
        vec![
            loss.name.clone(),
            namespace.unwrap_or_default(),
            loss.outcome.to_owned(),
        ]
    };
    let rows = preview::table(&losses.items.iter().map(row).collect::<Vec<_>>());
    let going = || losses.items.iter().filter(|loss| !loss.fate.stays());
    let (children, others): (Vec<_>, Vec<_>) = going().partition(|loss| loss.is_child);
    let counted = match (children.len(), others.len()) {
        (children, 0) => text::count(children, "child"),
        (0, others) => text::count(others, "resource"),
        (children, others) => {
            format!(
                "{} and {}",
                text::count(children, "child"),
                text::count(others, "other resource")
            )
        }
    };
    let cause = match removal {
        Removal::Cascade => "Offboarding",
        Removal::Pruning => "Pruning, after the merge,",
    };
    let at_least = if losses.doubts.is_empty() {
        ""
    } else {
        "at least "
    };
    let rows: String = rows
        .iter()
        .map(|row| format!("  {}\n", paint(RED, row)))
        .collect();
    let heading = format!("{cause} makes Argo CD delete {at_least}{counted}:");
    format!("{}\n{rows}\n", paint(BOLD, &heading))
}
