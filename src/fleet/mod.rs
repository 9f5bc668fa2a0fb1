//! A read-only view of the repository: its branches, their clusters, and the clusters' Applications.
//!
//! A branch's graph is walked in parts: one below each parent whose children come from an app list
//! (`AppOfApps`), and a shared one for all other Applications. `BranchGraph` gives both.

mod app_of_apps;
mod assumed_readers;
mod attribution;
mod branch;
mod branch_graph;
mod cluster_graph;
mod clusters;
mod effort;
#[cfg(test)]
pub mod fixture;
mod neighbours;
mod own_reads;
mod seeds;
mod shared_graph;
pub mod switched_off;
mod whereabouts;

pub use app_of_apps::{AppOfApps, Child, Rendering, folders};
pub use attribution::{at_destination_of, deployer_of, other_host, read_by, served_by};
pub use branch::Branch;
pub use branch_graph::BranchGraph;
pub use cluster_graph::{ClusterGraph, Host};
pub use clusters::{Cluster, Fleet, RemoteFacts};
pub use effort::{Effort, Focus};
pub use own_reads::{prove_by_reading, read_below_parent};
pub use shared_graph::is_read_in_shared_graph;
pub use whereabouts::Whereabouts;
