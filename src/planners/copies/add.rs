//! Plans a new cluster, or one more app, by following another cluster.

use itertools::Itertools;

use crate::compare::peers;
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::fleet::{Branch, Cluster};
use crate::layout::ClusterId;
use crate::plan::Plan;
use crate::planners::AppFinder;
use crate::planners::draft::Draft;
use crate::request::{Inputs, Request, UnusedInput};
use crate::rules::copied;
use crate::text;

pub fn plan<'a>(
    cache: &'a FleetCache<'a>,
    branch: &'a Branch,
    sibling: Cluster<'a>,
    request: &'a Request,
) -> Result<Plan> {
    let (id, apps) = (&request.id, sibling.apps());
    let mut draft = Draft::new(cache, branch, id, &id.name, &request.inputs)?;
    for app in request.without.iter().filter(|app| !apps.contains(app)) {
        lender(draft.app_finder(), app, None)
            .map_err(|_| draft.app_finder().unknown("leave out", app))?;
    }
    draft.copier.copy_holdings(
        &mut draft.plan,
        sibling,
        &request.without,
        request.destination.as_deref(),
    )?;
    let (mut plan, unused) = finish(draft, sibling)?;
    if plan.changes.is_empty() {
        return Err(Error::refused(
            "nothing-to-copy",
            format!("nothing of {} is left to copy", sibling.id()),
        )
        .hint("leave out fewer apps, or choose another cluster with --like")
        .findings(plan.review));
    }
    require_destination_used(&plan, request, sibling)?;

    let mut unused = vec![unused];
    for app in request.apps.iter().filter(|app| !apps.contains(app)) {
        let so_far = cache
            .fleet
            .with(|other| std::ptr::eq(other, branch).then_some(&plan.changes))?;
        let (cache, branch) = (
            FleetCache::new(&so_far),
            so_far.branch(&id.env.branch).unwrap_or(branch),
        );
        let (more, idle) = borrow(
            &cache,
            branch,
            id,
            app,
            None,
            request.destination.as_deref(),
            &request.inputs,
        )?;
        unused.push(idle);
        plan = plan.followed_by(more)?;
    }
    UnusedInput::require_each_used_once(&unused).map(|()| plan)
}

/// Whether `cluster` has so little of what `--like` would give it that somebody has only prepared
/// for it.
pub fn is_only_begun(cluster: Cluster<'_>, request: &Request) -> bool {
    let sibling = request
        .like
        .as_ref()
        .and_then(|like| peers::named(cluster.fleet, like, cluster.id()).ok());
    let count = |of: Cluster<'_>| {
        let files = of.branch.holdings(of.paths).files;
        files
            .iter()
            .filter(|file| {
                file.app
                    .as_ref()
                    .is_none_or(|app| !request.without.contains(app))
            })
            .count()
    };
    !cluster.layout().has_app_list()
        && sibling.is_some_and(|sibling| 4 * count(cluster) < count(sibling))
}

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
    draft
        .copier
        .borrow_holdings(&mut draft.plan, lender, app, destination)?;
    finish(draft, lender)
}

fn lender<'a>(finder: AppFinder<'a, '_>, app: &str, like: Option<&str>) -> Result<Cluster<'a>> {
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
            let spoke = lenders
                .iter()
                .find(|cluster| cluster.branch.hub_file_of(cluster.paths).is_none());
            spoke
                .or(lenders.first())
                .copied()
                .ok_or_else(|| finder.unknown("add", app))
        }
    }
}

fn finish(mut draft: Draft<'_>, sibling: Cluster<'_>) -> Result<(Plan, Vec<UnusedInput>)> {
    draft.copier.set_values(&mut draft.plan)?;
    let items = draft.copier.review(&draft.plan);
    draft.plan.review.extend(items);
    draft.plan.siblings.push(sibling.id().clone());
    let unused = draft.unused_inputs();
    Ok((draft.finish(), unused))
}

fn require_destination_used(plan: &Plan, request: &Request, sibling: Cluster<'_>) -> Result<()> {
    let Some(given) = request
        .destination
        .as_ref()
        .filter(|given| **given != request.id.name)
    else {
        return Ok(());
    };
    if plan
        .changes
        .iter()
        .filter_map(|change| change.file.as_ref()?.text())
        .any(|written| written.contains(given))
    {
        return Ok(());
    }
    let open = plan
        .review
        .iter()
        .filter(|item| item.rule == copied::DESTINATION.name)
        .filter_map(|item| item.token.as_ref())
        .collect_vec();
    let what = if given.starts_with("https://") {
        "an API server"
    } else {
        "a destination by its name"
    };
    Err(Error::refused(
        "no-destination-key",
        format!("--destination: nothing of {} gives {what}", sibling.id()),
    )
    .hint(if open.is_empty() {
        "change the value that says where it deploys to with --replace OLD=NEW".to_owned()
    } else {
        format!("give it in the form of {}", text::list(open))
    }))
}
