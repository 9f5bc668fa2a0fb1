//! Plans a new cluster: from the templates on our chart, and otherwise as a copy of a sibling.

use itertools::Itertools;

use super::borrowing::{self, Loan};
use super::draft::Draft;
use super::trial::Planned;
use super::{facts, questions, trial, with_app_list};
use crate::compare::peers;
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::files::{Change, File};
use crate::fleet::{Branch, Cluster, Fleet};
use crate::footprint::OwnFile;
use crate::plan::{Placements, Plan};
use crate::request::{self, Request, UnusedInput};
use crate::rules::copied;
use crate::settings::template;
use crate::{names, text};

/// The env's branch, once it is known to have a chart.
pub fn branch_for<'a>(fleet: &'a Fleet, env_branch: &str) -> Result<&'a Branch> {
    let chart = &fleet.layout().app_list.chart;
    let branch = fleet
        .branch(env_branch)
        .filter(|branch| branch.chart.exists || !fleet.layout().has_app_list())
        .ok_or_else(|| {
            Error::refused("no-chart", format!("{env_branch} has no chart at {chart}")).hint(
                "`incubate init` proposes one; \
                 `chart` in .incubate/config.yaml names a chart of your own",
            )
        })?;
    // Unreadable, as in a partial clone, it would pass for a team's own chart.
    branch
        .files
        .read(&crate::path::join(chart, "Chart.yaml"))
        .map(|_| branch)
}

/// Whether a new cluster on `branch` is a copy of a sibling even without `--like`.
pub fn follows_siblings(fleet: &Fleet, branch: &Branch) -> Result<bool> {
    let has_template =
        || Ok::<_, Error>(fleet.settings.templates()?.is_overridden(template::VALUES));
    Ok(!fleet.layout().has_app_list() || (!branch.chart.is_ours() && !has_template()?))
}

/// The cluster that the new one is copied from, if it is a copy.
pub fn sibling<'a>(cache: &FleetCache<'a>, request: &Request) -> Result<Option<Cluster<'a>>> {
    let (fleet, id) = (cache.fleet, &request.id);
    match &request.like {
        Some(name) => peers::named(fleet, name, id).map(Some),
        None if let candidates @ [_, _, ..] = fleet.layout().candidates() => Err(
            request::missing_flags(&["--like PATH".to_owned()]).hint(format!(
                "it is not certain which the clusters are; the new one may resemble any of {}",
                text::list(candidates)
            )),
        ),
        None if follows_siblings(fleet, branch_for(fleet, &id.env.branch)?)? => {
            cache.best_sibling(id).map(Some)
        }
        None => Ok(None),
    }
}

pub fn plan(cache: &FleetCache<'_>, request: &Request) -> Result<Plan> {
    let (mut plan, unused) = with_unused_inputs(cache, request)?;
    UnusedInput::require_none(unused)?;
    plan.strict
        .extend(request.strict.then(|| request.id.clone()));
    if request.strict && plan.missing_flags().is_empty() {
        super::require_reviewed(&plan)?;
    }
    Ok(plan)
}

/// The plan, and the pairs that had no effect on it.
pub fn with_unused_inputs(
    cache: &FleetCache<'_>,
    request: &Request,
) -> Result<(Plan, Vec<UnusedInput>)> {
    let (fleet, id) = (cache.fleet, &request.id);
    let branch = branch_for(fleet, &id.env.branch)?;
    if fleet.twin(branch, id).is_none() {
        names::require_portable("invalid-cluster", &id.name)?;
    }
    let sibling = sibling(cache, request)?;
    facts::answered(cache, id, &request.inputs, |inputs| {
        let request = &Request {
            inputs: inputs.clone(),
            ..request.clone()
        };
        trial::of_copy(cache, branch, |placements| match sibling {
            Some(sibling) if sibling.paths.values.is_none() => {
                as_copy(cache, branch, sibling, request, placements)
            }
            _ => with_app_list::plan(cache, branch, sibling, request, placements),
        })
    })
}

/// The copy comes first, and each further app is then borrowed into it.
fn as_copy<'a>(
    cache: &'a FleetCache<'a>,
    branch: &'a Branch,
    sibling: Cluster<'a>,
    request: &'a Request,
    placements: &Placements,
) -> Result<Planned> {
    let (id, apps) = (&request.id, sibling.apps());
    let mut draft = Draft::new(cache, branch, id, &id.name, &request.inputs, placements)?;
    for app in request.without.iter().filter(|app| !apps.contains(app)) {
        borrowing::lender(draft.app_finder(), app, None)
            .map_err(|_| draft.app_finder().unknown("leave out", app))?;
    }
    draft.copier.aim_at(request.destination.as_deref());
    draft
        .copier
        .copy(&mut draft.plan, sibling, &request.without)?;
    draft.review_copies()?;
    let (unused, mut plan) = (questions::unused_inputs(&draft), draft.finish());
    if plan.changes.is_empty() {
        return Err(Error::refused(
            "nothing-to-copy",
            format!("nothing of {} is left to copy", sibling.id()),
        )
        .hint("leave out fewer apps, or choose another cluster with --like")
        .findings(plan.review));
    }
    require_destination_used(&plan, request, branch, sibling)?;
    // Renaming alone aims a copy at the cluster's own name, as in a patch that --destination does not reach.
    let is_another_name = |given: &String| *given != request.id.name && !given.contains("://");
    if request.destination.as_ref().is_some_and(is_another_name) {
        plan.claimed_destinations.push(request.id.name.clone());
    }

    let mut unused = vec![unused];
    for app in request.apps.iter().filter(|app| !apps.contains(app)) {
        let so_far = cache.fleet.with_changes_to(branch, &plan.changes)?;
        let (cache, branch) = (
            FleetCache::new(&so_far, cache.build),
            so_far.version_of(branch),
        );
        let loan = Loan {
            app,
            like: None,
            destination: request.destination.as_deref(),
            inputs: &request.inputs,
        };
        let (more, idle) = borrowing::borrow(&cache, branch, id, loan)?;
        unused.push(idle);
        // Its entries were tried on the files as they are by now, and not on the base.
        plan = plan.followed_by(Plan {
            doubtful_entries: Vec::new(),
            ..more
        })?;
    }
    Ok((plan, UnusedInput::of_all(unused)))
}

fn require_destination_used(
    plan: &Plan,
    request: &Request,
    branch: &Branch,
    sibling: Cluster<'_>,
) -> Result<()> {
    let Some(given) = request
        .destination
        .as_ref()
        .filter(|given| **given != request.id.name)
    else {
        return Ok(());
    };
    if plan.claimed_destinations.contains(given) {
        let message = format!(
            "this would deploy {} to {given}, where the sibling runs",
            request.id
        );
        return Err(Error::refused("unintended-change", message).hint(format!(
            "give the cluster's own, or keep that one with --replace {given}={given}"
        )));
    }
    // A shared file may have had that text before.
    let brings_it = |change: &Change| {
        let (old, new) = (
            branch.index.text(change.path.as_str()),
            change.file.as_ref().and_then(File::text),
        );
        new.is_some_and(|new| new.matches(given).count() > old.matches(given).count())
    };
    if plan.changes.iter().any(brings_it) {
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
        format!(
            "--destination: no value of {}'s own gives {what}",
            sibling.id()
        ),
    )
    .hint(if open.is_empty() {
        "change the value that says where it deploys to with --replace OLD=NEW".to_owned()
    } else {
        format!("give it in the form of {}", text::list(open))
    }))
}

/// Whether `cluster` has so little of what `--like` would give it that somebody has only prepared
/// for it. A values file makes a cluster whole.
pub fn is_only_begun(cluster: Cluster<'_>, request: &Request) -> bool {
    let like = request
        .like
        .as_ref()
        .filter(|_| cluster.paths.main_files().next().is_none());
    let sibling = like.and_then(|like| peers::named(cluster.fleet, like, cluster.id()).ok());
    let is_wanted = |own: &&OwnFile| {
        own.app
            .as_ref()
            .is_none_or(|app| !request.without.contains(app))
    };
    let count = |of: Cluster<'_>| of.footprint().managed().filter(is_wanted).count();
    sibling.is_some_and(|sibling| 4 * count(cluster) < count(sibling))
}
