//! What Argo CD would do with a repository, worked out as Argo CD works it out.
//!
//! An Application's sources are read for their inputs, and built into manifests. Those that are
//! Applications or ApplicationSets are followed in turn. `Graph` holds the result.

mod application;
mod application_file;
mod build;
mod certainty;
mod checkout;
mod cluster_secret;
mod configuration;
mod declared;
mod deployment;
mod depth;
mod destination;
mod elsewhere;
mod fate;
mod fault;
mod glob;
mod graph;
mod identity;
mod inputs;
mod manifest;
mod object;
mod project;
mod read;
mod refusal;
mod removal;
mod resource;
pub mod schema;
mod set;
mod source;
mod survey;
mod trees;
mod walk;

pub use refusal::Refusal;

pub use cluster_secret::{
    ClusterSecret, DeclaredClusters, Registry, SECRET_TYPE, registers_cluster, secret_field,
};
pub use configuration::Configuration;
pub use elsewhere::{Elsewhere, LocalClone, Network};
pub use identity::{Identity, Promotion};

pub use certainty::{Assumption, Certainty};

pub use application::Application;
pub use application_file::ApplicationFile;
pub use build::{builds_so_far, helm, kustomize};
pub use checkout::Checkout;
pub use declared::{Declared, stands_for_cluster};
pub use deployment::{Deployment, DeploymentId, Output, UnknownApplication};
pub use depth::Build;
pub use destination::Destination;
pub use fate::{
    Gone, Remade, fate_in_cascade, fate_when_deleted, fate_when_pruned, gone_in, remade_in,
};
pub use fault::{Fault, Unknown};
pub use glob::is_glob;
pub use graph::{Counterparts, Graph};
pub use inputs::{ChangedFiles, Chart, Input};
pub use manifest::{Manifest, Origin, may_deploy};
pub use object::{GroupKind, Object, annotation, is_built_in_namespace, wave_of};
pub use project::Project;
pub use removal::{Fate, Removal};
pub use resource::Resource;
pub use set::{cluster_generators, generated_by, merged_with_clusters, placeholders, selector};
pub use source::Source;
pub use survey::Survey;
pub use walk::{FurtherRoots, Walk, graph_below_parent, graph_of_survey};
