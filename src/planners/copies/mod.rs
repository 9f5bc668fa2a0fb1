//! The planners for a layout without app lists, in which each cluster is a copy of another.

pub mod add;
mod hub;
mod proof;
pub mod remove;
