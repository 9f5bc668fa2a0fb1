//! What the generators of one ApplicationSet work with, and what they have found.

use crate::argo::inputs::Input;
use crate::argo::trees::Trees;
use crate::argo::{Build, Certainty, Fault, Manifest, Registry, Unknown};

#[derive(Default)]
pub struct Expansion {
    pub applications: Vec<(Manifest, Basis)>,
    pub inputs: Vec<Input>,
    pub faults: Vec<Fault>,
    pub unknown: Option<Unknown>,
    pub certainty: Certainty,
    /// Whether a git generator has read a tree that is only taken for the one that it names.
    pub is_source_assumed: bool,
}

/// Why an Application is taken to be made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// The repository holds all that its generator reads.
    Declared,
    /// Its cluster has no Secret here, but the set names it in a list.
    Listed,
    /// Its cluster has no Secret here, and the generator may or may not take it.
    Possible,
}

pub(super) struct Expander<'a> {
    pub trees: Trees<'a>,
    /// It is asked only if a generator needs it.
    pub registry: &'a (dyn Fn() -> Registry + Sync),
    /// Whether Helm may be run, to fill in a Go template.
    pub build: Build,
    pub set: &'a Manifest,
    pub is_go_template: bool,
    /// The parameters that the current generator gives as Go's `map[string]string`, by their dotted
    /// keys. A template finds `""` for what such a map lacks, and nil in any other.
    pub string_maps: Vec<&'static str>,
    pub expansion: Expansion,
}
