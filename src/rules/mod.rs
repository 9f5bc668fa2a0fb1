//! The rules, shared by `check` and by the gate in front of a commit. `table/` has them all.

mod claims;
mod engine;
mod levels;
#[cfg(test)]
mod manual;
mod rule;
mod table;

pub use engine::{Version, check, check_change};
pub use levels::{apply_levels, caused_by_change, require_known_names};
pub use rule::Rule;
pub use table::{copied, named, project, rendering};
