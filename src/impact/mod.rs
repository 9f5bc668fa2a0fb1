//! What a change does: the Applications that come, change and go, and what goes with them.
//!
//! The gate, `diff`, `check --since`, the losses and the next steps all read one `Impact`.

mod affected;
mod changes;
mod comparison;
mod dropped;
mod file_changes;
mod installer;
mod losses;
mod removed;
mod unexplained;
mod verdict;
mod versions;

pub use affected::Affected;
pub use changes::{Changes, changes_of};
pub use comparison::ApplicationChange;
pub use losses::{Loss, Losses};
pub use removed::{Removed, removed_by};
pub use unexplained::may_be_deployed;
pub use verdict::{Deviation, Direction, Verdict};
pub use versions::Impact;
