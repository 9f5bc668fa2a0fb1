//! Gives a cluster without an app list one more app, as another cluster has it.

use super::draft::Draft;
use super::{AppFinder, questions};
use crate::compare::peers;
use crate::copy::FleetCache;
use crate::error::Result;
use crate::fleet::{Branch, Cluster};
use crate::layout::ClusterId;
use crate::plan::Plan;
use crate::request::{Inputs, UnusedInput};

/// Adds `app` to the cluster `id`, as the cluster `like` or the closest one has it.
pub fn borrow<'a>(
    cache: &'a FleetCache<'a>,
    branch: &'a Branch,
    id: &'a ClusterId,
    app: &str,
    like: Option<&str>,
    destination: Option<&'a str>,
    inputs: &'a Inputs,
) -> Result<(Plan, Vec<UnusedInput>)> {
    let mut draft = Draft::new(cache, branch, id, &id.name, inputs)?;
    let lender = lender(draft.app_finder(), app, like)?;
    draft.copier.aim_at(destination);
    draft.copier.borrow(&mut draft.plan, lender, app, None)?;
    draft.review_copies()?;
    let unused = questions::unused_inputs(&draft);
    Ok((draft.finish(), unused))
}

pub fn lender<'a>(finder: AppFinder<'a, '_>, app: &str, like: Option<&str>) -> Result<Cluster<'a>> {
    let AppFinder { fleet, id, .. } = finder;
    let runs_it = |cluster: &Cluster<'_>| cluster.apps().iter().any(|running| running == app);
    match like {
        Some(like) => {
            let lender = peers::named(fleet, like, id)?;
            if runs_it(&lender) {
                Ok(lender)
            } else {
                Err(AppFinder::not_on(lender, app))
            }
        }
        None => {
            // A hub's files of an app are often those that deploy it to the others.
            let lenders = peers::lenders(fleet, id, app);
            let spoke = lenders.iter().find(|cluster| cluster.hub_file().is_none());
            spoke
                .or(lenders.first())
                .copied()
                .ok_or_else(|| finder.unknown("add", app))
        }
    }
}
