//! `incubate app add` and `incubate app remove`: one app, on every cluster that matches.

use itertools::Itertools;

use super::delivery::Delivery;
use super::proposal::{Intent, Proposal, Stage};
use super::{EnvBranches, FleetRepo, Outcome, add, env_branches, fetch};
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::fleet::Cluster;
use crate::git::Base;
use crate::layout::ClusterId;
use crate::plan::Plan;
use crate::planners::{self, AppFinder};
use crate::request::{AppRequest, Inputs, Invocation, Verb};
use crate::review::{self, ReviewBranch, branch_names};
use crate::{parallel, text};

/// Fetches and reads the env branches.
pub fn read(repo: &FleetRepo<'_>, request: &AppRequest) -> Result<EnvBranches> {
    let needed = [request.clusters.env.branch.as_str()];
    fetch::fetch(repo, &needed, &[branch_names::roll_out_prefix(request)])?;
    env_branches::env_branches_to_change(repo, &needed)
}

pub fn add(repo: &FleetRepo<'_>, branches: &EnvBranches, request: &AppRequest) -> Result<Outcome> {
    let roll_out = RollOut::new(repo, branches, request)?;
    let app = request.app_name();
    let stage = if roll_out.clusters.is_empty() {
        let idle = add::idle_flags(request.inputs.given_flags());
        Stage::Merged(format!(
            "Every cluster that matches runs {app} already{idle}."
        ))
    } else if let Some(found) = roll_out.in_review(&[])? {
        Stage::InReview(found)
    } else {
        let mut plan = roll_out.plan_addition(&request.inputs)?.complete()?;
        if request.strict {
            plan.strict.clone_from(&plan.clusters);
            planners::require_reviewed(&plan)?;
        }
        Stage::Planned(plan)
    };
    let proposal = roll_out.proposal(format!("Add {app} to"), stage);
    let intent = Intent::AddApp(app);
    Ok(Delivery {
        repo,
        branches,
        intent,
    }
    .run(vec![proposal]))
}

pub fn remove(
    repo: &FleetRepo<'_>,
    branches: &EnvBranches,
    request: &AppRequest,
) -> Result<Outcome> {
    let roll_out = RollOut::new(repo, branches, request)?;
    let app = request.app_name();
    let plan = planners::remove::app(&roll_out.clusters, app, repo.options.build())?;
    let stage = if roll_out.clusters.is_empty() {
        roll_out.refuse_misspelt_app()?;
        planners::remove::refuse_if_deployed(
            &planners::app::matching(&branches.fleet, &request.clusters)?,
            app,
            repo.options.build(),
        )?;
        Stage::Merged(format!("No cluster that matches runs {app}."))
    } else {
        let found = roll_out.in_review(&plan.deleted())?;
        found.map_or_else(|| Stage::Planned(plan.clone()), Stage::InReview)
    };
    let proposal = roll_out.proposal(format!("Remove {app} from"), stage);
    let intent = Intent::RemoveApp(app, &plan);
    Ok(Delivery {
        repo,
        branches,
        intent,
    }
    .run(vec![proposal]))
}

/// The clusters that a request would change, and the branch that it gives.
pub struct RollOut<'a> {
    repo: &'a FleetRepo<'a>,
    request: &'a AppRequest,
    base: &'a Base,
    branch: String,
    cache: FleetCache<'a>,
    clusters: Vec<Cluster<'a>>,
}

impl<'a> RollOut<'a> {
    pub fn new(
        repo: &'a FleetRepo<'a>,
        branches: &'a EnvBranches,
        request: &'a AppRequest,
    ) -> Result<Self> {
        let needs_change = |&cluster: &Cluster<'a>| {
            let runs = planners::app::runs(cluster, request.app_name())?;
            Ok((runs == (request.verb == Verb::Remove)).then_some(cluster))
        };
        let matching = planners::app::matching(&branches.fleet, &request.clusters)?;
        branches.fleet.prepare_footprints();
        let clusters: Vec<_> = parallel::try_map(&matching, needs_change)?;
        Ok(Self {
            repo,
            request,
            base: branches.base(repo, &request.clusters.env.branch)?,
            branch: repo.review_branch(branch_names::roll_out(request)),
            cache: FleetCache::new(&branches.fleet, repo.options.build()),
            clusters: clusters.into_iter().flatten().collect(),
        })
    }

    /// Whether there is anything to ask about. It fails now where the commit would.
    pub fn prepare_questions(&self) -> Result<bool> {
        if self.clusters.is_empty() {
            return Ok(false);
        }
        self.repo.require_committer().map(|()| true)
    }

    /// The plan whose open questions and review list the wizard goes through.
    pub fn plan_to_ask_about(&self, inputs: &Inputs) -> Result<Plan> {
        let mut plan = self.plan_addition(inputs)?;
        // One new value for many clusters would give them all one identity.
        if self.clusters.len() > 1 {
            plan.review.clear();
        }
        Ok(plan)
    }

    fn ids(&self) -> Vec<ClusterId> {
        self.clusters
            .iter()
            .map(|cluster| cluster.id().clone())
            .collect()
    }

    fn plan_addition(&self, inputs: &Inputs) -> Result<Plan> {
        planners::app::add(
            &self.cache,
            &self.clusters,
            &self.request.app,
            self.request.like.as_deref(),
            inputs,
        )
    }

    fn invocation(&self) -> Invocation {
        self.repo
            .invocation(self.request.words(), &self.request.inputs)
    }

    /// The branch that an earlier run made, if it still does all that is asked. `deleted` is what
    /// would go today.
    fn in_review(&self, deleted: &[&str]) -> Result<Option<ReviewBranch>> {
        let history = self.repo.history(self.base);
        let changed = self
            .clusters
            .iter()
            .filter_map(|cluster| cluster.paths.values.as_deref())
            .collect_vec();
        let found = review::find_exactly(
            &history,
            &self.branch,
            changed.first().copied(),
            &[self.invocation()],
        )?;
        if let Some(found) = &found {
            review::require_current(&history, &self.branch, found, &changed, deleted)?;
            let inputs = &self.request.inputs;
            review::require_same_secrets(&history, &self.branch, found, inputs, || {
                self.plan_addition(inputs)
            })?;
            if self.request.strict {
                review::require_reviewed(&history, &self.branch, found)?;
            }
        }
        Ok(found)
    }

    /// Nothing to remove is a success, so that a second run is one; but not under a name that looks
    /// misspelt.
    fn refuse_misspelt_app(&self) -> Result<()> {
        let (fleet, id, app) = (
            self.cache.fleet,
            &self.request.clusters,
            self.request.app_name(),
        );
        let Some(branch) = fleet.branch(&id.env.branch) else {
            return Ok(());
        };
        let known = AppFinder { fleet, branch, id }.offered()?;
        if !known.contains_key(app)
            && let Some(guess) = text::did_you_mean(app, known.keys())
            && !self
                .repo
                .history(self.base)
                .has_recorded(&self.invocation())?
        {
            return Err(
                Error::usage("unknown-app", format!("no cluster runs an app `{app}`")).hint(guess),
            );
        }
        Ok(())
    }

    /// The commit's subject is `action`, followed by the clusters.
    fn proposal(&self, action: String, stage: Stage) -> Proposal<'a> {
        let clusters = self.ids();
        let subject = match clusters.as_slice() {
            [only] => format!("{action} {only}"),
            _ => {
                let env = self
                    .request
                    .clusters
                    .env
                    .shown_name()
                    .map(|env| format!(" of {env}"));
                format!(
                    "{action} {}{}",
                    text::count(clusters.len(), "cluster"),
                    env.unwrap_or_default()
                )
            }
        };
        Proposal {
            base: self.base,
            branch: self.branch.clone(),
            subject,
            invocations: vec![self.invocation()],
            clusters,
            stage,
        }
    }
}
