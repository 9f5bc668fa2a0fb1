//! Runs Helm and Kustomize on a temporary copy of a source's inputs.

pub mod helm;
pub mod kustomize;
mod once;
mod program;
mod understood;
mod workspace;

pub use workspace::{Built, builds_so_far};
