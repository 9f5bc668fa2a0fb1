//! `incubate check`.

mod since;
mod trees;

use std::collections::HashSet;

use itertools::Itertools;
use since::Comparison;
use trees::Trees;

use super::{Context, FleetRepo, Ui};
use crate::argo::helm;
use crate::error::Result;
use crate::files::Files;
use crate::finding::{self, Finding};
use crate::fleet::{AppOfApps, Cluster, Fleet, Helm};
use crate::{rules, text};

pub struct CheckRequest {
    pub target: Target,
    /// Report only what has come since this revision.
    pub since: Option<String>,
    pub helm: Helm,
}

#[derive(PartialEq, Eq)]
pub enum Target {
    WorkTree,
    Staged,
    Revision(String),
    AllEnvBranches,
}

pub struct CheckOutcome {
    pub findings: Vec<Finding>,
    pub clusters: usize,
}

pub fn run(context: Context<'_>, request: &CheckRequest) -> Result<CheckOutcome> {
    let mut repo = FleetRepo::open_to_read(context)?;
    let staged = (request.target == Target::Staged)
        .then(|| Files::of_index(&repo.git))
        .transpose()?;
    if let (Some(files), None) = (&staged, context.config) {
        repo = repo.with_settings_of(files.clone())?;
    }
    repo.settings.catalog()?;
    if request.helm == Helm::Run {
        helm::require()?;
    }
    let since = request
        .since
        .as_deref()
        .map(|revision| repo.git.revision(revision))
        .transpose()?;
    let trees = Trees::read(&repo, request, staged)?;
    let fleet = repo.fleet(trees.branches().cloned().collect());
    let clusters = trees
        .checked
        .iter()
        .map(|tree| tree.branch.clusters.len())
        .sum();

    let progress = context.ui.progress(
        "Rendering",
        if request.helm == Helm::Run {
            clusters
        } else {
            0
        },
    );
    let mut findings = findings_of(context.ui, &fleet, &trees, |_| request.helm, &|| {
        progress.step()
    })?;
    drop(progress);
    if let Some(since) = since {
        findings = Comparison {
            repo: &repo,
            request,
            trees: &trees,
        }
        .caused_since(since, &fleet, findings)?;
    }
    if request.target != Target::AllEnvBranches {
        finding::on_one_branch(&mut findings, trees.checked[0].branch.name.as_deref());
    }
    Ok(CheckOutcome { findings, clusters })
}

/// The findings on the checked branches of `fleet`, whose branches are in the order of `trees`.
fn findings_of(
    ui: &dyn Ui,
    fleet: &Fleet,
    trees: &Trees,
    helm: impl Fn(&Cluster<'_>) -> Helm + Sync,
    done: &(dyn Fn() + Sync),
) -> Result<Vec<Finding>> {
    let checked = &fleet.branches[trees.others.len()..];
    let is_checked = |cluster: &Cluster<'_>| {
        checked
            .iter()
            .any(|branch| std::ptr::eq(&**branch, cluster.branch))
    };
    // Only clusters that share an Argo CD namespace can collide.
    let namespaces: HashSet<_> = checked
        .iter()
        .flat_map(|branch| &branch.clusters)
        .map(|cluster| &cluster.id.env.namespace)
        .collect();
    let is_needed = |cluster: &Cluster<'_>| {
        is_checked(cluster) || namespaces.contains(&cluster.id().env.namespace)
    };
    let clusters = fleet
        .all_clusters()
        .filter(is_needed)
        .map(Cluster::in_passing)
        .collect_vec();

    let helm = |cluster: &Cluster<'_>| {
        if is_checked(cluster) {
            helm(cluster)
        } else {
            Helm::Skip
        }
    };
    let why_skipped = |cluster: AppOfApps<'_>| {
        if is_checked(&cluster) {
            done();
        }
        cluster.why_helm_was_skipped()
    };
    let mut result = rules::check(fleet, &clusters, helm, why_skipped)?;
    if let Some(why) = result.kept.first() {
        ui.warn(&format!(
            "{} not rendered: {why}",
            text::count(result.kept.len(), "cluster")
        ));
    }
    result.findings.retain(|finding| {
        checked
            .iter()
            .any(|branch| branch.name == finding.place.branch)
    });
    Ok(result.findings)
}
