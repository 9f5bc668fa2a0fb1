//! Review branches: their names and messages, and what an earlier run left on them.
mod batches;
mod cluster;
mod history;
pub mod message;
mod rerun;

pub use batches::Batches;
pub use history::{
    BATCH, History, ONBOARD, ReviewBranch, TRAILER, branch_named, hides_answers, onboarding_branch,
    onboarding_branches,
};
pub use rerun::{EarlierRun, in_review, standing};
