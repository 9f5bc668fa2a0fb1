//! Argo CD's own resources, and how it reads and renders their sources.
mod application;
mod destination;
pub mod helm;
mod inputs;
mod project;
mod removal;
mod resource;

pub use application::Application;
pub use destination::Destination;
pub use inputs::{Input, KUSTOMIZATIONS, inputs, sources};
pub use project::Project;
pub use removal::{Fate, Removal};
pub use resource::Resource;
