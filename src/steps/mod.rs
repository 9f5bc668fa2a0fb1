//! What the user does next, as exact commands. They work whatever is checked out.
//!
//! `arriving` and `leaving` put the steps of an `Impact` in order. `parent/` has those that differ
//! where a chart makes a cluster's children from an app list.

pub mod arriving;
pub mod init;
pub mod leaving;
mod makers;
mod merge;
mod other_repositories;
mod parent;
mod programs;
mod registration;
mod step;
mod team;
#[cfg(test)]
mod tests;

pub use merge::Merge;
pub use step::Step;
pub use team::TeamSteps;
