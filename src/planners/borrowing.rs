//! Gives a cluster without an app list one more app, as another cluster has it.

use itertools::Itertools;

use super::draft::Draft;
use super::{AppFinder, questions, trial};
use crate::argo::Destination;
use crate::compare::peers;
use crate::copy::FleetCache;
use crate::error::Result;
use crate::fleet::{Branch, Cluster};
use crate::layout::ClusterId;
use crate::names;
use crate::plan::Plan;
use crate::request::{Inputs, UnusedInput};

/// An app to borrow.
#[derive(Clone, Copy)]
pub struct Loan<'a> {
    pub app: &'a str,
    /// The lender. Without one, it is the closest cluster that runs the app.
    pub like: Option<&'a str>,
    /// Where it is to deploy to. Without one, that is where the cluster's other Applications do.
    pub destination: Option<&'a str>,
    pub inputs: &'a Inputs,
}

/// Adds the app of `loan` to the cluster `id`.
pub fn borrow<'a>(
    cache: &'a FleetCache<'a>,
    branch: &'a Branch,
    id: &'a ClusterId,
    loan: Loan<'a>,
) -> Result<(Plan, Vec<UnusedInput>)> {
    let own = cache
        .fleet
        .cluster_on(branch, id)
        .filter(|_| loan.destination.is_none());
    let own = own
        .map(|cluster| cache.destination(cluster))
        .transpose()?
        .flatten();
    let usual = own.as_ref().map(Destination::as_str);
    let registered = || branch.entries.servers_of(id).into_iter().exactly_one().ok();
    let destination = loan.destination.or(usual).or_else(registered);
    trial::of_copy(cache, branch, |placements| {
        let mut draft = Draft::new(cache, branch, id, &id.name, loan.inputs, placements)?;
        let lender = lender(draft.app_finder(), loan.app, loan.like)?;
        draft
            .copier
            .aim_at(destination.filter(|to| !to.contains(names::MARKER)));
        draft
            .copier
            .borrow(&mut draft.plan, lender, loan.app, None)?;
        draft.review_copies()?;
        let unused = questions::unused_inputs(&draft);
        Ok((draft.finish(), unused))
    })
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
