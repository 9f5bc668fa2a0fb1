//! `incubate render`.

use super::FleetRepo;
use crate::argo::helm;
use crate::error::{Error, Result};
use crate::fleet::{AppOfApps, Branch, Fleet, Helm, Rendering};
use crate::layout::ClusterId;
use crate::rules::rendering;
use crate::yaml::Node;

pub struct Manifests {
    /// As Helm printed them.
    pub text: String,
    pub children: Vec<Node>,
}

pub fn run(repo: &FleetRepo<'_>, id: &ClusterId, revision: Option<&str>) -> Result<Manifests> {
    let (fleet, source) = read(repo, id, revision)?;
    let cluster = fleet.require(id)?;
    cluster.require_values()?;
    helm::require()?;
    repo.ui().aside(&format!("Rendering {id} from {source}."));
    let cluster = AppOfApps::with_children(cluster, Helm::Run)?;
    match &cluster.rendering {
        Rendering::Done(output) => {
            if cluster.children.is_empty() {
                repo.ui().warn(&format!(
                    "{id} has no children; if it should, `incubate check --render` says why"
                ));
            }
            let children = cluster
                .children
                .iter()
                .filter_map(|child| child.manifest.clone());
            Ok(Manifests {
                text: output.text.clone(),
                children: children.collect(),
            })
        }
        Rendering::Skipped(why) => Err(Error::system(
            "helm",
            format!("Helm cannot render {id}: {why}"),
        )
        .hint("`helm dependency build` in the chart, or `git lfs fetch`, brings what is lacking")),
        Rendering::Failed(_) | Rendering::NotTried => {
            Err(Error::refused("findings", format!("{id} does not render"))
                .findings(rendering::failure(&cluster)))
        }
    }
}

/// The fleet to render from, and what to call it.
fn read(repo: &FleetRepo<'_>, id: &ClusterId, revision: Option<&str>) -> Result<(Fleet, String)> {
    let name = Some(id.env.branch.as_str());
    if let Some(revision) = revision {
        let branch = repo.branch_at(name, repo.git.revision(revision)?)?;
        return Ok((repo.fleet(vec![branch]), revision.to_owned()));
    }
    if let Some(files) = repo.work_tree()? {
        let on_disk = repo.fleet(vec![Branch::read(repo.layout(), name, files)?]);
        if on_disk.cluster(id).is_some() {
            return Ok((on_disk, "the work tree".to_owned()));
        }
    }
    let branches = repo.env_branches()?;
    let source = branches.base(repo, &id.env.branch)?.source.clone();
    Ok((branches.fleet, source))
}
