//! `incubate remove`.

use super::delivery::{Delivery, Destructive, NextSteps, Proposal, Stage};
use super::{Confirmation, EnvBranches, FleetRepo, Outcome};
use crate::argo::Removal;
use crate::error::Result;
use crate::fleet::AppOfApps;
use crate::git::Base;
use crate::layout::ClusterId;
use crate::plan::{Losses, Plan};
use crate::planners;
use crate::request::{Inputs, Invocation};
use crate::review::branch_names;
use crate::steps::copies::departure;
use crate::steps::offboarding;

pub fn run(repo: &FleetRepo<'_>, id: &ClusterId) -> Result<Outcome> {
    let branch = repo.review_branch(branch_names::offboarding(id));
    repo.fetch(&[&id.env.branch], std::slice::from_ref(&branch))?;
    let branches = repo.env_branches_to_change(&[&id.env.branch])?;
    let offboarding = Offboarding {
        repo,
        branches: &branches,
        base: branches.base(repo, &id.env.branch)?,
        id,
        branch,
        invocation: repo.invocation(
            [vec!["remove".to_owned()], id.flags()].concat(),
            &Inputs::default(),
        ),
    };
    let (key_file, build) = (repo.layout().key_file(id), repo.options.build());
    match branches.fleet.require(id) {
        Ok(cluster) if repo.layout().has_app_list() => {
            let cluster = AppOfApps::with_graph(cluster, build)?;
            offboarding::require_steps(&cluster)?;
            let plan = planners::remove::plan(&cluster)?;
            offboarding.propose(plan, cluster.key_file(), &|merge, _, _| {
                Ok(offboarding::steps(merge, &cluster))
            })
        }
        Ok(cluster) => {
            let graphs = branches
                .fleet
                .cluster_graphs(std::slice::from_ref(id), build)?;
            let (plan, departure) = planners::copies::remove::cluster(&graphs[0])?;
            let registration =
                planners::copies::remove::deleted_registration(cluster.branch, &plan);
            offboarding.propose(plan, cluster.paths.main_file(), &|merge, _, _| {
                Ok(departure::of_cluster(
                    merge,
                    &departure,
                    registration.as_deref(),
                ))
            })
        }
        Err(_)
            if repo
                .history(offboarding.base)
                .once_had(key_file.as_deref(), &offboarding.invocation)? =>
        {
            let stage = Stage::Merged(format!(
                "{id} is gone from {} already.",
                offboarding.base.source
            ));
            Ok(offboarding.deliver(stage, &Losses::default(), &|_, _, _| Ok(Vec::new())))
        }
        // A name that was never there is more likely a slip than a job done.
        Err(unknown) => Err(unknown),
    }
}

struct Offboarding<'a> {
    repo: &'a FleetRepo<'a>,
    branches: &'a EnvBranches,
    base: &'a Base,
    id: &'a ClusterId,
    branch: String,
    invocation: Invocation,
}

impl Offboarding<'_> {
    /// `key_file` is one that `plan` changes.
    fn propose(self, plan: Plan, key_file: &str, steps: NextSteps<'_>) -> Result<Outcome> {
        let (history, losses) = (self.repo.history(self.base), plan.losses.clone());
        let stage = match history.find_exactly(
            &self.branch,
            Some(key_file),
            std::slice::from_ref(&self.invocation),
        )? {
            Some(found) => {
                history.require_current(&self.branch, &found, &[], &plan.deleted())?;
                Stage::InReview(found)
            }
            None => Stage::Planned(plan),
        };
        Ok(self.deliver(stage, &losses, steps))
    }

    fn deliver(self, stage: Stage, losses: &Losses, steps: NextSteps<'_>) -> Outcome {
        let Self {
            repo,
            branches,
            base,
            id,
            branch,
            invocation,
        } = self;
        let proposal = Proposal {
            base,
            branch,
            subject: format!("Offboard {id}"),
            invocations: vec![invocation],
            clusters: vec![id.clone()],
            stage,
        };
        let removal = Some(Destructive {
            losses,
            cause: Removal::Cascade,
            question: Confirmation::Offboard { cluster: &id.name },
        });
        Delivery {
            repo,
            branches,
            removal,
            steps,
        }
        .run(vec![proposal])
    }
}
