//! Which Argo CD runs a cluster.

use super::{ClusterId, Layout};
use crate::argo::Destination;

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

impl Layout {
    /// `destination` is where the cluster's children deploy to, if that is known yet.
    pub fn argocd<'a>(&self, id: &'a ClusterId, destination: Option<&Destination>) -> ArgoCd<'a> {
        // In the convention, `in-cluster` is the one cluster that hosts the shared Argo CD.
        let deploys_to_itself =
            !self.app_list.has_known_keys() && destination.is_some_and(Destination::is_local);
        if self.argocd_per_cluster || deploys_to_itself {
            ArgoCd::Own {
                env: &id.env.name,
                cluster: &id.name,
            }
        } else {
            ArgoCd::Shared
        }
    }

    /// Whether two clusters of one name, in different envs, would overwrite each other's
    /// Applications.
    pub fn namesakes_collide(&self, one: &ClusterId, other: &ClusterId) -> bool {
        let share_argocd =
            one.env.namespace == other.env.namespace && self.argocd(one, None) == ArgoCd::Shared;
        let share_parent_name = self.own_paths.parents.pattern().is_some()
            && self.parent_name(one) == self.parent_name(other);
        share_argocd && (self.app_list.names_children_after_cluster() || share_parent_name)
    }
}
