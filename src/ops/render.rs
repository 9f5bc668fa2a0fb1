//! `incubate render`.

use itertools::Itertools;

use super::{FleetRepo, env_branches};
use crate::argo::{Build, Certainty, Deployment, Output, UnknownApplication, helm};
use crate::error::{Error, Result};
use crate::fleet::{AppOfApps, Branch, BranchGraph, ClusterGraph, Fleet, Rendering};
use crate::git;
use crate::layout::ClusterId;
use crate::rules::{self, Coverage, rendering};
use crate::yaml::Node;

pub struct Manifests {
    /// As Helm printed them, where it printed them all.
    pub text: String,
    pub children: Vec<Node>,
    pub unknown: Vec<UnknownApplication>,
}

/// Which of a cluster's manifests are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// All that its parent renders.
    Children,
    /// Its Applications at any depth.
    AllApplications,
}

pub fn run(
    repo: &FleetRepo<'_>,
    id: &ClusterId,
    revision: Option<&str>,
    extent: Extent,
) -> Result<Manifests> {
    let (fleet, source) = read(repo, id, revision)?;
    let cluster = fleet.require(id)?;
    if cluster.app_list()?.is_none() {
        repo.ui().aside(&format!("Rendering {id} from {source}."));
        let graph = BranchGraph::around(&fleet, cluster.branch, [id.clone()].into());
        return of_share(
            repo,
            &graph.of_cluster(id, Build::Applications)?[0].with_conjectured(),
            extent,
        );
    }
    helm::require()?;
    repo.ui().aside(&format!("Rendering {id} from {source}."));
    let cluster = AppOfApps::with_graph(cluster, Build::Applications)?;
    require_rendered(&cluster)?;
    if cluster.graph.deployments.len() == 1 {
        repo.ui().warn(&format!(
            "{id} has no children; if it should, `incubate check --render` says why"
        ));
    }
    match extent {
        Extent::Children => Ok(children(&cluster)),
        Extent::AllApplications => all_applications(&cluster),
    }
}

fn of_share(repo: &FleetRepo<'_>, cluster: &ClusterGraph<'_>, extent: Extent) -> Result<Manifests> {
    let makers = || {
        cluster
            .deployments()
            .flat_map(|deployment| cluster.graph.lineage(deployment))
    };
    if let Some(failed) = makers().find(|maker| fails(maker)) {
        return Err(Error::refused(
            "findings",
            format!(
                "{} does not render, so not all Applications of {} are known",
                failed.label,
                cluster.id()
            ),
        )
        .hint("`incubate check --render` says why"));
    }
    let wanted = match extent {
        Extent::Children => cluster.direct_children(),
        Extent::AllApplications => cluster.applications().collect(),
    };
    let children = wanted
        .into_iter()
        .filter(|made| made.certainty > Certainty::Tentative)
        .filter_map(|made| Some(made.manifest()?.root.clone()))
        .collect_vec();
    let unknown =
        Coverage::of(&cluster.graph, |made| hides_more(made) && cluster.has(made)).unknown;
    if children.is_empty() {
        let why = unknown.first().map(|first| format!(": {}", first.reason));
        repo.ui().warn(&format!(
            "no Application of {} is known{}",
            cluster.id(),
            why.unwrap_or_default()
        ));
    }
    Ok(Manifests {
        text: as_yaml(&children),
        children,
        unknown,
    })
}

fn fails(deployment: &Deployment) -> bool {
    deployment.may_deploy_more
        && deployment
            .faults
            .iter()
            .any(|(fault, _)| fault.stops_build())
}

fn hides_more(deployment: &Deployment) -> bool {
    deployment.may_deploy_more || deployment.certainty == Certainty::Tentative
}

fn require_rendered(cluster: &AppOfApps<'_>) -> Result<()> {
    let id = cluster.id();
    match &cluster.rendering {
        Rendering::Done => Ok(()),
        Rendering::Skipped(why) => {
            Err(
                Error::system("helm", format!("Helm cannot render {id}: {why}")).hint(
                    "`helm dependency build` in the chart, \
                 `git lfs fetch` or `git submodule update --init` may bring what is lacking",
                ),
            )
        }
        Rendering::Failed(_) | Rendering::NotTried => {
            Err(Error::refused("findings", format!("{id} does not render"))
                .findings(rendering::failure(cluster)))
        }
    }
}

fn children(cluster: &AppOfApps<'_>) -> Manifests {
    let manifests = || {
        cluster
            .children
            .iter()
            .filter_map(|child| child.application.manifest.as_ref())
    };
    let children = manifests()
        .map(|manifest| manifest.root.clone())
        .collect_vec();
    let text = match &cluster.graph.deployments[0].output {
        Output::Built(printed) if manifests().all(|manifest| manifest.file().is_none()) => {
            printed.to_string()
        }
        _ => as_yaml(
            cluster
                .resources
                .iter()
                .map(|resource| &resource.manifest)
                .chain(&children),
        ),
    };
    Manifests {
        text,
        children,
        unknown: Vec::new(),
    }
}

fn all_applications(cluster: &AppOfApps<'_>) -> Result<Manifests> {
    let below_parent = || cluster.graph.deployments.iter().skip(1);
    if let Some(failed) = below_parent().find(|made| fails(made)) {
        return Err(Error::refused(
            "findings",
            format!(
                "{} does not render, so not all Applications of {} are known",
                failed.label,
                cluster.id()
            ),
        )
        .findings(rules::check_graph_of(cluster)));
    }
    let applications =
        below_parent().filter(|made| !made.is_set() && made.certainty > Certainty::Tentative);
    let children = applications
        .filter_map(|made| Some(made.manifest()?.root.clone()))
        .collect_vec();
    Ok(Manifests {
        text: as_yaml(&children),
        children,
        unknown: Coverage::of(&cluster.graph, hides_more).unknown,
    })
}

fn as_yaml<'n>(manifests: impl IntoIterator<Item = &'n Node>) -> String {
    manifests
        .into_iter()
        .map(|manifest| format!("---{}\n", manifest.to_block(0)))
        .collect()
}

/// The fleet to render from, and what to call it.
fn read(repo: &FleetRepo<'_>, id: &ClusterId, revision: Option<&str>) -> Result<(Fleet, String)> {
    let name = Some(id.env.branch.as_str());
    if let Some(revision) = revision {
        let branch = repo.branch_at(name, git::revision(&repo.git, revision)?)?;
        return Ok((repo.fleet(vec![branch]), revision.to_owned()));
    }
    if let Some(files) = repo.work_tree()? {
        let on_disk = repo.fleet(vec![Branch::read(
            repo.layout(),
            name,
            repo.commits.uncommitted(files),
        )?]);
        if on_disk.cluster(id).is_some() {
            return Ok((on_disk, "the work tree".to_owned()));
        }
    }
    let branches = env_branches::env_branches(repo)?;
    let source = branches.base(repo, &id.env.branch)?.source.clone();
    Ok((branches.fleet, source))
}
