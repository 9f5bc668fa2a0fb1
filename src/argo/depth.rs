//! How much of a graph is built.

/// Which sources Helm and Kustomize are run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Build {
    #[default]
    Nothing,
    /// Those that may make Applications.
    Applications,
    /// All of them.
    Workloads,
}
