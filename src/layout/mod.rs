//! A repository's shape: its envs, and the patterns that say where each cluster's files are.
//!
//! The built-in convention is one `Layout` among others. Other modules ask what a layout has, never
//! which it is.

mod argocd;
mod by_pattern;
mod cluster_id;
mod cluster_paths;
pub mod config;
mod described;
mod discover;
mod env;
pub mod infer;
mod matching;
mod pattern;
mod revision;
mod shape;
mod words;

pub use argocd::ArgoCd;
pub use cluster_id::ClusterId;
pub use cluster_paths::ClusterPaths;
pub use described::described;
pub use discover::{Discovered, discover, is_used_in};
pub use env::{Env, Envs, Kind};
pub use pattern::Pattern;
pub use revision::RevisionKind;
pub use shape::{Doubt, Layout, LayoutSource, OwnPattern, Trust};
pub use words::{
    WORDS, is_cluster_key, is_lasting_branch, is_ordinary_word, is_output, is_public_host,
    is_region, is_vendored, is_word_for_cluster, names_argocd, regions_in,
};
