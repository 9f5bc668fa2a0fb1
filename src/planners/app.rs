//! Plans a roll-out: one app added to, or removed from, clusters that exist.

use super::copies;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::draft::Draft;
use super::{losses, remove};
use crate::argo::{Removal, Resource};
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::fleet::{AppOfApps, Cluster, Fleet, Lost};
use crate::layout::{ClusterId, Values};
use crate::plan::Plan;
use crate::request::{Inputs, UnusedInput};
use crate::{parallel, text};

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
    if cluster.paths.values.is_none() {
        return Ok(cluster.apps().iter().any(|running| running == app));
    }
    let values = cluster.require_values()?;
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
    let one = |cluster: &Cluster<'a>| {
        if cluster.paths.values.is_none() {
            let server = cluster.branch.servers_of(cluster.paths).exactly_one().ok();
            return copies::add::borrow(
                cache,
                cluster.branch,
                cluster.id(),
                typed,
                like,
                server,
                inputs,
            );
        }
        let values = cluster.require_values()?;
        let destination = AppOfApps::load(*cluster)?.destination_name();
        let mut draft = Draft::new(cache, cluster.branch, cluster.id(), &destination, inputs)?;
        let origins = match like {
            Some(like) => {
                draft.require_not_on_twin([typed].into_iter(), "do without")?;
                vec![draft.app_finder().lent_by(like, typed)?]
            }
            None => draft.resolve(&[typed], &values.apps, &BTreeSet::new())?,
        };
        draft.ask_variables_of(&origins)?;
        let additions = draft.ask(origins)?;
        if draft.is_complete() {
            let values = additions
                .into_iter()
                .try_fold(Values::clone(&values), |values, addition| {
                    draft.add(values, addition)
                })?;
            rewrite(&mut draft.plan, *cluster, &values)?;
            draft.copier.set_values(&mut draft.plan)?;
            let items = draft.copier.review(&draft.plan);
            draft.plan.review.extend(items);
        }
        let unused = draft.unused_inputs();
        Ok((draft.finish(), unused))
    };
    let (plans, unused): (Vec<_>, Vec<_>) = parallel::try_map(clusters, one)?;
    UnusedInput::require_each_used_once(&unused)?;
    Plan::joined(plans)
}

/// Each of `clusters` runs the app. The plan comes with what each of them loses.
pub fn remove(clusters: &[AppOfApps<'_>], app: &str) -> Result<(Plan, Vec<Lost>)> {
    let one = |cluster: &AppOfApps<'_>| {
        let values = cluster.require_values()?;
        refuse_if_needed(cluster.cluster, &values, app)?;
        let mut files = cluster.owned_files_with_proof(&values);
        files.retain(|file| file.app.as_deref() == Some(app));
        Ok((values.without_app(app)?, files))
    };
    let edited: Vec<_> = parallel::try_map(clusters, one)?;
    let (mut plan, mut doomed) = (Plan::default(), Vec::new());
    for (cluster, (values, files)) in clusters.iter().zip(edited) {
        rewrite(&mut plan, cluster.cluster, &values)?;
        plan.clusters.push(cluster.id().clone());
        doomed.extend(remove::proven(&mut plan, cluster, files));
    }
    remove::delete_unread(&mut plan, clusters, &doomed)?;
    let lost = lost(clusters, &plan, app)?;
    for (cluster, lost) in clusters.iter().zip(&lost) {
        plan.losses
            .extend(losses::of(cluster, Removal::Pruning, lost));
    }
    Ok((plan, lost))
}

/// For each of `clusters`, what `plan` takes from it.
fn lost(clusters: &[AppOfApps<'_>], plan: &Plan, app: &str) -> Result<Vec<Lost>> {
    let Some(first) = clusters.first() else {
        return Ok(Vec::new());
    };
    let after = first
        .fleet
        .with(|branch| std::ptr::eq(branch, first.branch).then_some(&plan.changes))?;
    let lost = |was: &AppOfApps<'_>| {
        let is = AppOfApps::with_graph(after.require(was.id())?, was.build())?;
        let mut children = was.children_lost_in(&is);
        let casualties = was
            .graph
            .casualties(&is.graph)
            .into_iter()
            .filter(|casualty| casualty.deployment.depth > 1 && !casualty.deployment.is_set());
        let descendants = casualties
            .filter_map(|casualty| Some((casualty.deployment.application.clone(), casualty.fate?)))
            .collect_vec();
        let sets = |cluster: &AppOfApps<'_>| {
            let sets = cluster
                .resources
                .iter()
                .filter(|resource| resource.is_application_set());
            sets.map(|set| set.manifest.to_flow()).collect::<Vec<_>>()
        };
        if children.is_empty() && descendants.is_empty() && sets(was) != sets(&is) {
            // An ApplicationSet that cannot be worked out makes the child, so only its entry tells
            // of it.
            children = AppOfApps::load(was.cluster)?
                .children
                .into_iter()
                .filter(|child| child.app == app)
                .collect();
        }
        let is_gone =
            |old: &&Resource| is.is_rendered() && !is.resources.iter().any(|new| new.is(old));
        let resources: Vec<_> = was.resources.iter().filter(is_gone).cloned().collect();
        if children.is_empty() && resources.is_empty() && descendants.is_empty() {
            return Err(Error::refused(
                "cannot-edit",
                format!("the children of {} are the same without {app}", was.id()),
            )
            .hint("look at how the chart reads the entry, and change it by hand"));
        }
        Ok(Lost {
            children,
            resources,
            descendants,
        })
    };
    parallel::try_map(clusters, lost)
}

fn refuse_if_needed(cluster: Cluster<'_>, values: &Values, app: &str) -> Result<()> {
    let catalog = cluster.fleet.settings.catalog()?;
    let twin = cluster.twin().and_then(|twin| twin.values());
    let entries = values
        .running()
        .chain(twin.iter().flat_map(|twin| twin.running()));
    let needy: Vec<_> = entries
        .filter_map(|entry| catalog.app_of(entry, cluster.chart()))
        .filter(|other| other.about.needs.iter().any(|need| need == app))
        .collect();
    if needy.is_empty() {
        return Ok(());
    }
    let names = text::list(needy.iter().map(|other| &other.name));
    Err(Error::refused(
        "app-needed",
        format!("{app} is needed on {} by {names}", cluster.id()),
    )
    .hint(format!("remove {names} first")))
}
