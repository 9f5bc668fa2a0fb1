//! One function for each command, from a request to an outcome, and one way to check, commit and
//! publish plans.
//!
//! Nothing here touches the terminal. What the user has to see or confirm on the way goes through
//! `Ui`.

pub mod add;
pub mod amend;
pub mod app;
pub mod batch;
pub mod catalog;
pub mod check;
pub mod choices;
pub mod compare;
mod delivery;
pub mod demo;
pub mod diff;
mod effect;
mod elsewhere;
mod env_branches;
mod fetch;
mod find_settings;
mod findable;
mod gate;
mod in_review;
pub mod init;
pub mod list;
pub mod naming;
mod options;
mod outcome;
mod preview;
mod proposal;
mod publish;
pub mod remove;
pub mod render;
mod repo;
pub mod templates;
mod trees;
mod ui;

pub use ui::{AppFiles, Preview};

pub use env_branches::EnvBranches;
pub use options::{CommitOptions, Consent, Network};
pub use outcome::{BranchChange, Outcome};
pub use repo::FleetRepo;
pub use trees::Target;
pub use ui::{Confirmation, Context, Event, Progress, Ui};
