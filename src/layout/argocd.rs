//! Which Argo CD runs a cluster.

/// Destinations, names and printed commands all depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArgoCd<'a> {
    /// One for the env. Its Applications need different names, and each cluster has to be
    /// registered.
    Shared,
    /// One in the cluster itself. Its Applications deploy to `in-cluster`, and may be named as any
    /// other's.
    Own { env: &'a str, cluster: &'a str },
}

impl ArgoCd<'_> {
    pub fn is_own(self) -> bool {
        matches!(self, Self::Own { .. })
    }
}
