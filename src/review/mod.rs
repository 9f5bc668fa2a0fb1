//! Review branches: their names and messages, and what an earlier run left on them.

pub mod amendment;
mod batches;
mod branch;
pub mod branch_names;
mod carried_answers;
pub mod changes;
mod cluster;
mod divergence;
mod hidden_answers;
mod history;
pub mod markdown;
pub mod message;
mod replan;
mod rerun;
mod secret_answers;
pub mod sources;
pub mod staleness;
mod trailer;

pub use replan::{Footing, Replanned, Replanner};

pub use secret_answers::require_same_secrets;

pub use rerun::{earlier_run, find_batch, require_reviewed};

pub use cluster::{has_cluster, require_free_name};

pub use branch::{find, find_exactly, require_current};

pub use branch::ReviewBranch;

pub use batches::Batches;

pub use history::History;
pub use rerun::{EarlierRun, Matching};
pub use trailer::{TRAILER, hides_answers, invocations_in};
