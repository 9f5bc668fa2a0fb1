//! The two removals.

use super::selection::Selection;
use super::{entries, hub, leftovers, proof};
use crate::app_list::{self, Values};
use crate::argo::Build;
use crate::error::{Error, Result};
use crate::fleet::{BranchGraph, Cluster};
use crate::impact::Direction;
use crate::plan::{Placements, Plan};
use crate::planners::trial::Trial;
use crate::{parallel, rules, text};

/// A refusal shows so many of the notes on kept files.
const MOST_HINTS: usize = 5;

pub fn cluster(cluster: Cluster<'_>, build: Build) -> Result<Plan> {
    let (id, before) = (cluster.id(), graph_around(&[cluster]));
    let parts = before.of_cluster(id, build)?;
    parts.iter().try_for_each(hub::refuse)?;
    let mut selections = [Selection::of_cluster(cluster, &parts)?];
    let mut plan = take_away(&before, &mut selections, Plan::default(), build)?;
    let [selection] = selections;
    require_gone(&plan, &selection)?;
    match cluster.twin() {
        Some(twin) => plan
            .notes
            .push(format!("{} stays, and may depend on what goes.", twin.id())),
        None => leftovers::list(&mut plan, &selection)?,
    }
    Ok(plan)
}

/// Each of `clusters`, which are on one branch, runs the app.
pub fn app<'a>(clusters: &[Cluster<'a>], app: &str, build: Build) -> Result<Plan> {
    if clusters.is_empty() {
        return Ok(Plan::default());
    }
    let before = graph_around(clusters);
    // It is walked here once, and not by each thread.
    before.shares(build)?;
    let select = |cluster: &Cluster<'a>| {
        let list = cluster
            .app_list()?
            .map(|values| without_app(*cluster, &values, app));
        Ok((
            list.transpose()?,
            Selection::of_app(*cluster, &before, app, build)?,
        ))
    };
    let (lists, mut selections): (Vec<_>, Vec<_>) = parallel::try_map(clusters, select)?;
    let mut plan = Plan::default();
    for values in lists.into_iter().flatten() {
        plan.rewrite(
            &before.branch.files,
            &values.document.path,
            &values.document.text,
        )?;
    }
    let plan = take_away(&before, &mut selections, plan, build)?;
    if plan.changes.is_empty() {
        let ids = text::short_list(clusters.iter().map(Cluster::id), 3);
        let message = format!("nothing can be taken from {ids}, since others use every file");
        return Err(Error::refused("in-use", message)
            .hints(plan.notes)
            .findings(plan.review));
    }
    Ok(plan)
}

/// None of `clusters` has `app` among its apps. It is an error if one has an Application of that name all the same,
/// as where a chart's template lists it.
pub fn refuse_if_deployed(clusters: &[Cluster<'_>], app: &str, build: Build) -> Result<()> {
    let without_list = clusters
        .iter()
        .filter(|cluster| cluster.paths.values.is_none());
    let clusters = without_list.copied().collect::<Vec<_>>();
    if clusters.is_empty() {
        return Ok(());
    }
    let ids: Vec<_> = clusters
        .iter()
        .map(|cluster| cluster.id().clone())
        .collect();
    for share in graph_around(&clusters).shares_of(&ids, build)? {
        let (share, name) = (share.with_conjectured(), &share.id().name);
        let names = [
            app.to_owned(),
            format!("{app}-{name}"),
            format!("{name}-{app}"),
        ];
        if let Some(made) = share
            .applications()
            .find(|made| names.contains(&made.label))
        {
            let maker = share.graph.maker_of(made).unwrap_or(made);
            let message = format!(
                "{} runs the Application {}, which is none of its own apps",
                share.id(),
                made.label
            );
            return Err(Error::refused("cannot-edit", message)
                .hint(format!(
                    "take it out by hand; it comes from {}",
                    maker.file().unwrap_or(&maker.label)
                ))
                .hint("`incubate list` shows the apps that can be removed"));
        }
    }
    Ok(())
}

fn graph_around<'a>(clusters: &[Cluster<'a>]) -> BranchGraph<'a> {
    let ids = clusters.iter().map(|cluster| cluster.id().clone());
    BranchGraph::around(clusters[0].fleet, clusters[0].branch, ids.collect())
}

/// Adds to `plan` the edits of the files that stay, and the deletions that are proven to be safe.
fn take_away(
    before: &BranchGraph<'_>,
    selections: &mut [Selection<'_>],
    mut plan: Plan,
    build: Build,
) -> Result<Plan> {
    plan.clusters = selections
        .iter()
        .map(|selection| selection.cluster.id().clone())
        .collect();
    entries::leave_borrowed_workloads(before, selections)?;
    let selections = &*selections;
    let attempt = |placements: &Placements| {
        let mut plan = plan.clone();
        entries::take_out(&mut plan, before.branch, selections, placements)?;
        proof::delete_unneeded(&mut plan, before, selections, build).map(|()| plan)
    };
    let mut plan = with_harmless_entries(before, build, attempt)?;
    let found = selections
        .iter()
        .flat_map(leftovers::unproven)
        .chain(leftovers::kept(&plan, selections));
    plan.review = rules::apply_levels(&before.fleet.settings, found.collect());
    Ok(plan)
}

/// What `attempt` gives, less the removals of entries that would do harm.
fn with_harmless_entries(
    before: &BranchGraph<'_>,
    build: Build,
    attempt: impl Fn(&Placements) -> Result<Plan>,
) -> Result<Plan> {
    let first = attempt(&Placements::new())?;
    if first.doubtful_entries.is_empty() {
        return Ok(first);
    }
    let trial = Trial {
        fleet: before.fleet,
        branch: before.branch,
        build,
        direction: Direction::Removes,
    };
    let placements = trial.placements(&first, &attempt)?;
    if placements.is_empty() {
        Ok(first)
    } else {
        attempt(&placements)
    }
}

/// Refuses a plan that keeps so many files that the cluster is not really removed. A plan passes if
/// it deletes the cluster's parent or its values file. Otherwise it has to change something, and
/// delete at least half of the files that are proven to be the cluster's.
fn require_gone(plan: &Plan, selection: &Selection<'_>) -> Result<()> {
    let (id, deleted) = (selection.cluster.id(), plan.deleted());
    let (all, hints) = (
        selection.proven().count(),
        plan.notes.iter().take(MOST_HINTS).cloned(),
    );
    if plan.changes.is_empty() && all == 0 {
        return Err(Error::refused(
            "in-use",
            format!("nothing shows that any file or entry is {id}'s own"),
        )
        .hint("add the paths of its files to `paths.files` in the settings")
        .findings(plan.review.clone()));
    } else if plan.changes.is_empty() {
        return Err(Error::refused(
            "in-use",
            format!("every file of {id} is used by another cluster"),
        )
        .hints(hints));
    }
    let loses_main_file = deleted
        .iter()
        .any(|file| selection.cluster.branch.owners.is_main_file(file));
    if loses_main_file || (!plan.changes.is_empty() && 2 * deleted.len() >= all) {
        return Ok(());
    }
    let message = format!(
        "{} of the {all} files of {id} are still in use",
        all - deleted.len()
    );
    Err(Error::refused("in-use", message)
        .hints(hints)
        .hint("remove what uses them first")
        .hint("if that is the cluster's own, add its path to `paths.files` in the settings"))
}

fn without_app(cluster: Cluster<'_>, values: &Values, app: &str) -> Result<Values> {
    refuse_if_needed(cluster, values, app)?;
    app_list::edit::without_app(values, app)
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
