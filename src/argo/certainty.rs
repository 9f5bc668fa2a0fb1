//! How far a result can be relied on.

/// How far a result can be relied on. The weaker of two is the lesser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It is read as it is written, although a kustomization may patch it. No rule judges it.
    Tentative,
    /// It rests on a guess, so a fault in it is a warning.
    Assumed,
    #[default]
    Known,
}

/// What is taken for granted about an Application, since the repository does not say it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    /// That something outside the repository deploys a cluster's values file or folder.
    Reader,
    /// That a cluster is registered with Argo CD, and that a generator's selector takes it.
    Registration,
    /// That the tree which was read is the one that its source names. It may be one that is
    /// promoted to the named branch, or what that branch had when it was last fetched.
    Source,
}
