//! Plans a roll-out: one app added to, or removed from, clusters that exist.

use std::collections::BTreeSet;

use super::borrowing::{self, Loan};
use super::draft::Draft;
use super::{facts, questions};
use crate::app_list::Values;
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::fleet::{AppOfApps, Cluster, Fleet};
use crate::layout::ClusterId;
use crate::parallel;
use crate::plan::{Placements, Plan};
use crate::request::{Inputs, UnusedInput};

/// The clusters of `pattern`'s env and kind whose name its name matches, as a glob.
pub fn matching<'a>(fleet: &'a Fleet, pattern: &ClusterId) -> Result<Vec<Cluster<'a>>> {
    let glob = globset::Glob::new(&pattern.name).map_err(|cause| {
        Error::usage("invalid-glob", cause.to_string())
            .hint("write a name, or a glob such as 'edge-*'")
    })?;
    let matcher = glob.compile_matcher();
    let in_place = |cluster: &Cluster<'_>| {
        cluster.id().env == pattern.env && cluster.id().kind == pattern.kind
    };
    let clusters: Vec<_> = fleet
        .clusters()
        .filter(in_place)
        .filter(|cluster| matcher.is_match(&cluster.id().name))
        .collect();
    if clusters.is_empty() {
        fleet.require(pattern).map(|cluster| vec![cluster])
    } else {
        Ok(clusters)
    }
}

/// An error where the cluster's own values file cannot say.
pub fn runs(cluster: Cluster<'_>, app: &str) -> Result<bool> {
    let Some(values) = cluster.app_list()? else {
        return Ok(cluster.apps().iter().any(|running| running == app));
    };
    if values.tells_children() {
        return Ok(values.runs(app));
    }
    Err(Error::refused(
        "cannot-edit",
        format!(
            "{} has no `{}`",
            cluster.paths.values_file(),
            cluster.layout().app_list.key
        ),
    )
    .hint("if another file lists this cluster's apps, edit that one by hand"))
}

fn rewrite(plan: &mut Plan, cluster: Cluster<'_>, values: &Values) -> Result<()> {
    plan.rewrite(
        &cluster.branch.files,
        cluster.paths.values_file(),
        &values.document.text,
    )
}

/// None of `clusters` runs the app yet.
pub fn add<'a>(
    cache: &'a FleetCache<'a>,
    clusters: &[Cluster<'a>],
    typed: &str,
    like: Option<&str>,
    inputs: &'a Inputs,
) -> Result<Plan> {
    cache.prepare_destinations(clusters)?;
    let one = |cluster: &Cluster<'a>, inputs: &Inputs| {
        let Some(values) = cluster.app_list()? else {
            let loan = Loan {
                app: typed,
                like,
                destination: None,
                inputs,
            };
            return borrowing::borrow(cache, cluster.branch, cluster.id(), loan);
        };
        let destination = AppOfApps::load(*cluster)?.destination_name();
        let mut draft = Draft::new(
            cache,
            cluster.branch,
            cluster.id(),
            &destination,
            inputs,
            &Placements::new(),
        )?;
        let origins = match like {
            Some(like) => {
                draft.require_not_on_twin([typed].into_iter(), "do without")?;
                vec![draft.app_finder().lent_by(like, typed)?]
            }
            None => draft.resolve(&[typed], &values.apps, &BTreeSet::new())?,
        };
        questions::ask_variables_of(&mut draft, &origins)?;
        let additions = questions::ask(&mut draft, origins)?;
        if draft.is_complete() {
            let values = additions
                .into_iter()
                .try_fold(Values::clone(&values), |values, addition| {
                    draft.add(values, addition)
                })?;
            rewrite(&mut draft.plan, *cluster, &values)?;
            draft.review_copies()?;
        }
        let unused = questions::unused_inputs(&draft);
        Ok((draft.finish(), unused))
    };
    let (plans, unused): (Vec<_>, Vec<_>) = parallel::try_map(clusters, |cluster| {
        facts::answered(cache, cluster.id(), inputs, |inputs| one(cluster, inputs))
    })?;
    UnusedInput::require_none(UnusedInput::of_all(unused))?;
    Plan::joined(plans)
}
