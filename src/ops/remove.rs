//! `incubate remove`.

use super::delivery::{Delivery, Destructive, NextSteps, Proposal, Stage};
use super::{Confirmation, FleetRepo, Outcome};
use crate::argo::Removal;
use crate::error::Result;
use crate::fleet::AppOfApps;
use crate::layout::ClusterId;
use crate::plan::Losses;
use crate::planners;
use crate::request::Inputs;
use crate::review::branch_names;
use crate::steps::offboarding;

pub fn run(repo: &FleetRepo<'_>, id: &ClusterId) -> Result<Outcome> {
    let branch = repo.review_branch(branch_names::offboarding(id));
    repo.fetch(&[&id.env.branch], std::slice::from_ref(&branch))?;
    let branches = repo.env_branches_to_change(&[&id.env.branch])?;
    let base = branches.base(repo, &id.env.branch)?;
    let history = repo.history(base);
    let invocations = vec![repo.invocation(
        [vec!["remove".to_owned()], id.flags()].concat(),
        &Inputs::default(),
    )];

    let cluster = match branches.fleet.require(id) {
        Ok(cluster) => Some(AppOfApps::with_graph(cluster, repo.options.build())?),
        Err(_) if history.once_had(&repo.layout().key_file(id), &invocations[0])? => None,
        // A name that was never there is more likely a slip than a job done.
        Err(unknown) => return Err(unknown),
    };
    let (stage, losses) = match &cluster {
        None => (
            Stage::Merged(format!("{id} is gone from {} already.", base.source)),
            Losses::default(),
        ),
        Some(cluster) => {
            offboarding::require_steps(cluster)?;
            let plan = planners::remove::plan(cluster)?;
            let losses = plan.losses.clone();
            match history.find_exactly(&branch, Some(cluster.key_file()), &invocations)? {
                Some(found) => {
                    history.require_current(&branch, &found, &[], &plan.deleted())?;
                    (Stage::InReview(found), losses)
                }
                None => (Stage::Planned(plan), losses),
            }
        }
    };

    let proposal = Proposal {
        base,
        branch,
        subject: format!("Offboard {id}"),
        invocations,
        clusters: vec![id.clone()],
        stage,
    };
    let question = Confirmation::Offboard { cluster: &id.name };
    let removal = Some(Destructive {
        losses: &losses,
        cause: Removal::Cascade,
        question,
    });
    let steps: NextSteps<'_> = &|merge, _, _| {
        Ok(cluster
            .iter()
            .flat_map(|cluster| offboarding::steps(merge, cluster))
            .collect())
    };
    Ok(Delivery {
        repo,
        branches: &branches,
        removal,
        steps,
    }
    .run(vec![proposal]))
}
