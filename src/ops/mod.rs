//! One function for each command, and one way to check, commit and publish their plans.
pub mod gate;
