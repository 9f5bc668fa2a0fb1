//! One planner for each kind of change. Each makes a `Plan`, and writes nothing.
pub mod add;
pub mod app;
mod draft;
pub mod init;
pub mod losses;
mod origin;
pub mod remove;

pub use origin::{AppFinder, app_name};
