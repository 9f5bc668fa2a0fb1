//! Review branches: their names and messages, and what an earlier run left on them.

pub mod amendment;
mod batches;
pub mod branch_names;
pub mod changes;
mod cluster;
pub mod hidden_answers;
mod history;
pub mod markdown;
pub mod message;
mod rerun;
mod secret_answers;
mod trailer;

pub use batches::Batches;
pub use history::{History, ReviewBranch};
pub use rerun::{EarlierRun, Matching};
pub use trailer::{TRAILER, hides_answers, invocations_in};
