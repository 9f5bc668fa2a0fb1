//! What the generators of one ApplicationSet work with, and what they have found.

use std::sync::Arc;

use super::DeclaredClusters;
use crate::argo::inputs::Input;
use crate::argo::{Build, Certainty, Checkout, Fault, Identity, Manifest, Unknown};

pub struct Expansion {
    pub applications: Vec<Manifest>,
    pub inputs: Vec<Input>,
    pub faults: Vec<Fault>,
    pub unknown: Option<Unknown>,
    pub certainty: Certainty,
}

pub(super) struct Expander<'a> {
    pub(super) checkout: &'a Checkout,
    /// Gives the cluster Secrets. It is asked only if a generator needs them.
    pub(super) clusters: &'a (dyn Fn() -> Arc<DeclaredClusters> + Sync),
    /// Whether Helm may be run, to fill in a Go template.
    pub(super) build: Build,
    pub(super) identity: &'a Identity,
    pub(super) set: &'a Manifest,
    pub(super) is_go_template: bool,
    pub(super) expansion: Expansion,
}
