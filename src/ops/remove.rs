//! `incubate remove`.

use itertools::Itertools;

use super::delivery::Delivery;
use super::proposal::{Intent, Proposal, Stage};
use super::{FleetRepo, Outcome, env_branches, fetch, naming};
use crate::error::{Error, Result};
use crate::files::Found;
use crate::fleet::{Cluster, Fleet};
use crate::footprint::SharedEntry;
use crate::index::Index;
use crate::layout::{ClusterId, Kind, LayoutSource};
use crate::plan::Plan;
use crate::request::{self, Inputs, Invocation};
use crate::review::{self, branch_names};
use crate::{planners, text};

/// `typed` is the cluster's name or path. If inference has not found it, that settles the layout.
pub fn run(
    repo: &mut FleetRepo<'_>,
    env: Option<&str>,
    typed: &str,
    kind: Kind,
) -> Result<Outcome> {
    request::word("--cluster", typed)?;
    let is_guessed =
        repo.layout().source == LayoutSource::Inferred || repo.layout().doubt.is_some();
    let mut listed = None;
    if is_guessed && !naming::is_cluster(repo, typed)? && !was_removed(repo, env, typed, kind) {
        listed = Some(env_branches::env_branches(repo)?.fleet);
        naming::take_example(repo, typed)?;
    }
    offboard(
        repo,
        &naming::existing_cluster(repo, env, typed, kind)?,
        listed.as_ref(),
    )
}

/// Refuses to take a name that `list` lacks for a cluster's, if it is an app of those that it has, or if
/// its removal would touch their files. One that lies inside such a cluster shows that to be a group.
fn require_apart(cluster: Cluster<'_>, plan: &Plan, listed: &Fleet) -> Result<()> {
    let name = &cluster.id().name;
    let Some(branch) = listed.branch(&cluster.id().env.branch) else {
        return Ok(());
    };
    let host = branch
        .owners
        .of(cluster.paths.main_file())
        .map(|host| &host.id);
    let host = host.filter(|host| !cluster.fleet.names.contains(&host.name));
    let of_file = plan.changes.iter().find_map(|change| {
        let owner = branch
            .owners
            .of(change.path.as_str())
            .filter(|owner| Some(&owner.id) != host)?;
        let is_edit = change.file.is_some()
            && cluster
                .branch
                .entries
                .of_cluster_in(cluster.id(), change.path.as_str())
                .iter()
                .any(SharedEntry::is_doubtful);
        (!is_edit).then(|| format!("{} is a file of {}", change.path.as_str(), owner.id))
    });
    let of_app = || {
        let mut others = listed
            .clusters_of(branch)
            .filter(|other| Some(other.id()) != host);
        let other = others.find(|other| other.apps().contains(name))?;
        Some(format!("it is an app of {}", other.id()))
    };
    let Some(reason) = of_app().or(of_file) else {
        return Ok(());
    };
    Err(Error::refused(
        "unknown-cluster",
        format!(
            "{} has no cluster {name}: {reason}",
            cluster.id().env.branch
        ),
    )
    .hint("`incubate list` shows the clusters, and `incubate app remove` takes an app away")
    .hint(format!(
        "if it is a cluster, settle the layout first: {}",
        text::shell(["incubate", "init", "--like", cluster.paths.main_file()])
    )))
}

/// Whether a removal of it is merged. The files that it kept do not make the name a cluster's again.
fn was_removed(repo: &FleetRepo<'_>, env: Option<&str>, typed: &str, kind: Kind) -> bool {
    let is_recorded = |id: ClusterId| {
        let branches = env_branches::env_branches(repo)?;
        let history = repo.history(branches.base(repo, &id.env.branch)?);
        history.once_had(None, &invocation(repo, &id))
    };
    naming::existing_cluster(repo, env, typed, kind)
        .and_then(is_recorded)
        .unwrap_or_default()
}

fn invocation(repo: &FleetRepo<'_>, id: &ClusterId) -> Invocation {
    repo.invocation(
        [vec!["remove".to_owned()], id.flags()].concat(),
        &Inputs::default(),
    )
}

/// `listed` is the fleet as `list` has it, if that lacks the cluster.
fn offboard(repo: &FleetRepo<'_>, id: &ClusterId, listed: Option<&Fleet>) -> Result<Outcome> {
    let branch = repo.review_branch(branch_names::offboarding(id));
    fetch::fetch(repo, &[&id.env.branch], std::slice::from_ref(&branch))?;
    let branches = env_branches::env_branches_to_change(repo, &[&id.env.branch])?;
    let base = branches.base(repo, &id.env.branch)?;
    let invocation = invocation(repo, id);
    let history = repo.history(base);
    let (plan, stage) = match branches.fleet.require(id) {
        Ok(cluster) => {
            let plan = planners::remove::cluster(cluster, repo.options.build())?;
            listed.map_or(Ok(()), |listed| require_apart(cluster, &plan, listed))?;
            let stage = match review::find_exactly(
                &history,
                &branch,
                Some(key_file(cluster)),
                std::slice::from_ref(&invocation),
            )? {
                Some(found) => {
                    review::require_current(&history, &branch, &found, &[], &plan.deleted())?;
                    Stage::InReview(found)
                }
                None => Stage::Planned(plan.clone()),
            };
            (plan, stage)
        }
        Err(unknown) => {
            let (key_file, index) = (repo.layout().key_file(id), repo.commits.at(base.commit)?);
            let left = paths_named_after(id, &branches.fleet, &index)?;
            let is_there = key_file
                .iter()
                .any(|file| index.files.find(file) != Found::Nothing);
            let said = (!left.is_empty())
                .then(|| format!("these paths have its name: {}", text::short_list(&left, 5)));
            // A name that was never there is more likely a slip than a job done.
            if is_there || !history.once_had(key_file.as_deref(), &invocation)? {
                return Err(unknown.hints(said));
            }
            let how = match said {
                Some(said) => format!(
                    "{id} is no cluster of {} any more, but {said}.",
                    base.source
                ),
                None => format!("{id} is gone from {} already.", base.source),
            };
            (Plan::default(), Stage::Merged(how))
        }
    };
    let proposal = Proposal {
        base,
        branch,
        subject: format!("Offboard {id}"),
        invocations: vec![invocation],
        clusters: vec![id.clone()],
        stage,
    };
    let intent = Intent::Offboard(id, &plan);
    Ok(Delivery {
        repo,
        branches: &branches,
        intent,
    }
    .run(vec![proposal]))
}

/// A file that the cluster really has, by which a commit shows whether it is there.
fn key_file(cluster: Cluster<'_>) -> &str {
    match cluster.values() {
        Some(_) => cluster.paths.values_file(),
        None => cluster.paths.main_file(),
    }
}

/// The outermost folders and files that have the name of `id`, and are no other cluster's.
fn paths_named_after(id: &ClusterId, fleet: &Fleet, index: &Index) -> Result<Vec<String>> {
    let mut names = fleet.names.clone();
    names.add(&id.name);
    let is_owned = |file: &str| {
        fleet
            .branch(&id.env.branch)
            .is_some_and(|branch| branch.owners.of(file).is_some())
    };
    let places = index.paths()?.iter().filter_map(|file| {
        let end = names.first(file, &id.name).filter(|_| !is_owned(file))?.end;
        Some(
            file[..file[end..]
                .find('/')
                .map_or(file.len(), |slash| end + slash)]
                .to_owned(),
        )
    });
    Ok(places.dedup().collect())
}
