//! The rules, shared by `check` and by the gate in front of a commit. `table/` has them all.

mod change;
mod claims;
mod coverage;
mod deployed;
mod engine;
mod levels;
mod manual;
mod namesakes;
mod naming;
mod rule;
mod run;
mod slips;
mod table;

pub use change::check_change;
pub use coverage::Coverage;
pub use engine::{Checked, CheckedBranch, check_clusters, check_side_by_side, check_whole_tree};
pub use levels::{apply_levels, caused_by_change, in_order_of_risk, require_known_names};
pub use rule::Rule;
pub use run::check_graph_of;
pub use table::{all, builds, copied, entry_paths, named, project, rendering};
