//! Runs Helm and Kustomize on a temporary copy of a source's inputs.

pub mod helm;
pub mod kustomize;
mod kustomize_options;
mod once;
mod program;
mod understood;
mod workspace;

pub use workspace::{Built, StagedFile, builds_so_far};
