//! From a review branch to a new cluster, or a new app, that is Synced.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::makers::{
    application_above, apply_by_hand, apply_file, move_revisions, on_application, to_apply_for,
};
use super::parent::onboarding;
use super::programs::{Home, Managed, argocd};
use super::{Merge, Step, other_repositories, registration};
use crate::argo::{Certainty, Deployment};
use crate::error::Result;
use crate::fleet::{AppOfApps, ClusterGraph};
use crate::impact::Impact;
use crate::shell::Command;
use crate::{parallel, text};

/// The subjects of `impact` are new clusters.
pub fn of_clusters(merge: &Merge<'_>, impact: &Impact<'_>) -> Result<Vec<Step>> {
    let Arrivals { parents, shares } = Arrivals::of(impact)?;
    let without_parent = shares
        .iter()
        .filter(|share| !parents.iter().any(|parent| parent.id() == share.id()))
        .collect_vec();
    let unread = without_parent
        .iter()
        .filter(|share| share.applications().next().is_none() && !share.is_only_registered())
        .map(|share| share.cluster.paths.main_file().to_owned());
    let mut steps = merge.steps();
    steps.extend(other_repositories::step(&shares));
    steps.extend(onboarding::first_projects(merge, &parents));
    steps.extend(registration::register(
        merge.fleet,
        &parents,
        &without_parent,
    ));
    steps.extend(Step::of(
        "projects",
        "Apply the AppProjects, which nothing in this repository deploys.",
        shares.iter().flat_map(|share| projects(merge, share)),
    ));
    steps.extend(onboarding::prepare(&parents, |_| true));
    steps.extend(onboarding::apply_parents(merge, &parents));
    steps.extend(onboarding::create_children(merge, &parents));
    let brought = bring(merge, &shares, |_, _| true);
    let look =
        onboarding::look(&parents).or_else(|| look(&shares, &unread.collect_vec(), &brought));
    Ok(steps.into_iter().chain(brought).chain(look).collect())
}

/// The subjects of `impact` gain `app`.
pub fn of_app(merge: &Merge<'_>, impact: &Impact<'_>, app: &str) -> Result<Vec<Step>> {
    let Arrivals {
        parents,
        shares: after,
    } = Arrivals::of(impact)?;
    let before = impact
        .before
        .shares_of(&impact.subjects, impact.build_for_applications())?;
    let known: HashSet<_> = before
        .iter()
        .flat_map(|cluster| {
            cluster
                .deployments()
                .map(|deployment| (cluster.id(), deployment.identity()))
        })
        .collect();
    // How many Applications it has, and how many files they read.
    let size = |cluster: &ClusterGraph<'_>| -> usize {
        cluster
            .applications()
            .filter(|made| is_live(cluster, made))
            .map(|made| 1 + made.files().count())
            .sum()
    };
    let size_before: HashMap<_, _> = before
        .iter()
        .map(|cluster| (cluster.id(), size(cluster)))
        .collect();
    let unread = after
        .iter()
        .filter(|cluster| size_before.get(cluster.id()) == Some(&size(cluster)))
        .filter(|cluster| cluster.sets_over_registered_clusters().next().is_none())
        .map(|cluster| format!("what {} gains", cluster.id().name));
    let brought = bring(merge, &after, |cluster, made| {
        !known.contains(&(cluster.id(), made.identity()))
    });
    let look = look(&after, &unread.collect_vec(), &brought).filter(|_| parents.is_empty());
    let steps = [
        merge.steps(),
        onboarding::prepare(&parents, |name| name == app),
        onboarding::create_children(merge, &parents),
        brought,
    ];
    Ok(steps.into_iter().flatten().chain(look).collect())
}

/// The subjects of an impact, as they are after the merge.
struct Arrivals<'a> {
    /// Those that have an app list. Their steps need no graph.
    parents: Vec<AppOfApps<'a>>,
    /// Each one's share of the shared graph.
    shares: Vec<ClusterGraph<'a>>,
}

impl<'a> Arrivals<'a> {
    fn of(impact: &Impact<'a>) -> Result<Self> {
        let shares = impact
            .after
            .shares_of(&impact.subjects, impact.build_for_applications())?;
        let clusters = shares.iter().map(|share| share.cluster);
        let with_app_list = clusters
            .filter(|cluster| cluster.paths.values.is_some())
            .collect_vec();
        let parents = parallel::try_map(&with_app_list, |cluster| AppOfApps::load(*cluster))?;
        Ok(Self { parents, shares })
    }
}

/// What it takes for those Applications of the shared graph to appear that `is_new` accepts.
fn bring(
    merge: &Merge<'_>,
    clusters: &[ClusterGraph<'_>],
    is_new: impl Fn(&ClusterGraph<'_>, &Deployment) -> bool,
) -> Vec<Step> {
    let mut to_apply = Vec::new();
    for cluster in clusters {
        let new = cluster
            .deployments()
            .filter(|deployment| is_live(cluster, deployment) && is_new(cluster, deployment));
        to_apply.extend(
            new.filter_map(|deployment| to_apply_for(cluster, deployment))
                .map(|top| (cluster, top)),
        );
    }
    to_apply.sort_by_key(|(cluster, top)| cluster.graph.lineage(top).count());
    let makers = to_apply
        .iter()
        .filter_map(|(cluster, top)| Some((*cluster, application_above(cluster, top)?)));
    let syncs = makers
        .clone()
        .filter(|(cluster, maker)| {
            !maker.is_automated() && cluster.graph.is_in_argocd_of_root(maker)
        })
        .map(|(cluster, maker)| on_application(cluster, "sync", maker));
    let mut steps = Vec::from_iter(Step::of(
        "apply",
        "Apply what no Application of this repository deploys, in the cluster \
                 that Argo CD runs in.",
        apply_by_hand(merge, to_apply.iter().copied()),
    ));
    steps.extend(move_revisions(makers));
    steps.extend(Step::of(
        "sync",
        "Sync what makes the new Applications, since it does not sync by itself.",
        syncs,
    ));

    steps
}

/// `unread` is what is new, and read by no Application. `earlier` are the steps that bring the rest.
fn look(clusters: &[ClusterGraph<'_>], unread: &[String], earlier: &[Step]) -> Option<Step> {
    let look = if !unread.is_empty() {
        format!(
            "No Application in this repository is known to read {}. Point Argo CD at \
                 it as you did for the other clusters, and look at the result.",
            text::short_list(unread, 3)
        )
    } else if earlier.is_empty() {
        "There is nothing to apply: Argo CD picks it up by itself, within a few \
             minutes. Look at the Applications."
            .to_owned()
    } else {
        "Look at the Applications.".to_owned()
    };
    Step::of("look", &look, clusters.iter().map(list_applications))
}

/// A file that its kustomization leaves out is switched off.
fn is_live(cluster: &ClusterGraph<'_>, deployment: &Deployment) -> bool {
    let root = cluster.graph.lineage(deployment).last();
    deployment.manifest().is_some()
        && root.is_some_and(|root| root.is_applied_by_hand() || root.certainty == Certainty::Known)
}

fn list_applications(cluster: &ClusterGraph<'_>) -> Command {
    let list = argocd(cluster, &["app", "list"]);
    // Only its Applications tell which namespace they are in.
    match cluster.applications().next() {
        Some(first) => list.with(["--app-namespace", Home::of(first, cluster).namespace()]),
        None => list,
    }
}

fn projects(merge: &Merge<'_>, cluster: &ClusterGraph<'_>) -> Vec<Command> {
    let branch = cluster.cluster.branch;
    let is_concerned = |file: &&str| {
        !branch.entries.of_cluster_in(cluster.id(), file).is_empty()
            || (cluster.cluster.owns(file) && !branch.owners.is_for_app_list(file))
    };
    let is_deployed = |file: &str| {
        cluster
            .graph
            .deployments
            .iter()
            .any(|deployment| deployment.depends_on(file))
    };
    let files = branch
        .projects()
        .iter()
        .map(|project| project.path())
        .filter(is_concerned)
        .filter(|file| !is_deployed(file));
    files.map(|file| apply_file(merge, cluster, file)).collect()
}
