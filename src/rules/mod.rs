//! The rules, shared by `check` and by the gate in front of a commit. `table/` has them all.

mod change;
mod claims;
mod deployed;
mod engine;
mod levels;
mod manual;
mod namesakes;
mod rule;
mod slips;
mod table;

pub use change::check_change;
pub use deployed::Scene;
pub use engine::{Checked, Checker, Coverage, check_graph_of};
pub use levels::{apply_levels, caused_by_change, in_order_of_risk, require_known_names};
pub use rule::Rule;
pub use table::collisions::namesakes_among;
pub use table::{all, copied, entry_paths, named, project, rendering};
