//! Plans the removal of a cluster, or of one app from clusters.
//!
//! `selection` picks a part of each footprint, and `entries` takes its lines out of the files that
//! stay. `Needs::why_kept` in `proof` then decides for each file whether it may be deleted.

mod entries;
mod hub;
mod leftovers;
mod mentions;
mod plans;
mod proof;
mod readers;
mod selection;
#[cfg(test)]
mod tests;

pub use plans::{app, cluster, refuse_if_deployed};
