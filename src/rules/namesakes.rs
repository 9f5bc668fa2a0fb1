//! Finds the clusters that were not rendered and may have a child named like a rendered one.
//! How a team's chart names a child is learnt from the clusters that were.

use std::collections::HashSet;

use itertools::Itertools;

use super::claims::Claims;
use crate::argo::Build;
use crate::error::Result;
use crate::fleet::{AppOfApps, Cluster, Fleet};
use crate::parallel;

/// `claims`, with those of each suspect taken from its rendered children.
pub fn with_suspects_rendered<'a>(
    fleet: &'a Fleet,
    mut claims: Vec<Claims<'a>>,
) -> Result<Vec<Claims<'a>>> {
    let rendered: HashSet<_> = claims
        .iter()
        .filter(|own| own.is_rendered)
        .map(|own| own.cluster.id())
        .collect();
    let unrendered = fleet
        .clusters()
        .filter(|cluster| !rendered.contains(cluster.id()) && !cluster.chart().is_ours())
        .collect_vec();
    let suspects = claims
        .iter()
        .filter_map(|own| suspect(own, &unrendered))
        .unique_by(|cluster| cluster.id())
        .collect_vec();
    let render = |cluster: &Cluster<'a>| {
        Ok(Claims::of(&AppOfApps::with_graph(
            cluster.in_passing(),
            Build::Applications,
        )?))
    };
    let mut all: Vec<_> = parallel::try_map(&suspects, render)?;
    claims.retain(|own| {
        !suspects
            .iter()
            .any(|suspect| suspect.id() == own.cluster.id() && own.cluster.is_on_own_branch())
    });
    // A collision is reported on the later cluster.
    all.append(&mut claims);
    Ok(all)
}

/// The first of `others` whose entries would give it a child of a name that `own` has. Where there
/// is one, the rest would only say the same.
fn suspect<'a>(own: &Claims<'a>, others: &[Cluster<'a>]) -> Option<Cluster<'a>> {
    let namespace = &own.cluster.id().env.namespace;
    if own.namings.is_empty() || own.argocd.is_own() {
        return None;
    }
    let collides = |other: &&Cluster<'a>| {
        let name = &other.id().name;
        let mut apps = own
            .namings
            .iter()
            .flat_map(|naming| {
                let (before, after) = naming.around_app_of(name);
                own.applications
                    .iter()
                    .filter_map(move |claim| claim.name.strip_prefix(&before)?.strip_suffix(&after))
            })
            .peekable();
        apps.peek().is_some()
            && other
                .in_passing()
                .values()
                .is_some_and(|values| apps.any(|app| values.runs(app)))
    };
    others
        .iter()
        .filter(|other| other.id().env.namespace == *namespace)
        .find(collides)
        .copied()
}
