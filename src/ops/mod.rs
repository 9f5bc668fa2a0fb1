//! One function for each command, from a request to an outcome, and one way to check, commit and
//! publish plans.
//!
//! Nothing here touches the terminal. What the user has to see or confirm on the way goes through
//! `Ui`.

pub mod add;
pub mod app;
pub mod batch;
pub mod catalog;
pub mod check;
pub mod choices;
mod delivery;
pub mod demo;
mod env_branches;
mod fetch;
mod find_settings;
mod gate;
pub mod init;
pub mod list;
mod naming;
mod options;
mod outcome;
mod publish;
pub mod remove;
pub mod render;
mod repo;
pub mod templates;
mod ui;

pub use env_branches::EnvBranches;
pub use options::{CommitOptions, Consent, Network};
pub use outcome::{BranchChange, Outcome};
pub use repo::FleetRepo;
pub use ui::{Confirmation, Context, Event, Progress, Ui};
