//! `incubate remove`.

use super::delivery::Delivery;
use super::proposal::{Intent, Proposal, Stage};
use super::{FleetRepo, Outcome, env_branches, fetch};
use crate::error::Result;
use crate::fleet::Cluster;
use crate::layout::ClusterId;
use crate::plan::Plan;
use crate::planners;
use crate::request::Inputs;
use crate::review::{self, branch_names};

pub fn run(repo: &FleetRepo<'_>, id: &ClusterId) -> Result<Outcome> {
    let branch = repo.review_branch(branch_names::offboarding(id));
    fetch::fetch(repo, &[&id.env.branch], std::slice::from_ref(&branch))?;
    let branches = env_branches::env_branches_to_change(repo, &[&id.env.branch])?;
    let base = branches.base(repo, &id.env.branch)?;
    let invocation = repo.invocation(
        [vec!["remove".to_owned()], id.flags()].concat(),
        &Inputs::default(),
    );
    let history = repo.history(base);
    let (plan, stage) = match branches.fleet.require(id) {
        Ok(cluster) => {
            let plan = planners::remove::cluster(cluster, repo.options.build())?;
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
        Err(_) if history.once_had(repo.layout().key_file(id).as_deref(), &invocation)? => (
            Plan::default(),
            Stage::Merged(format!("{id} is gone from {} already.", base.source)),
        ),
        // A name that was never there is more likely a slip than a job done.
        Err(unknown) => return Err(unknown),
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
