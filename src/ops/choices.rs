//! What the wizard can offer, and what it should offer first.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::{EnvBranches, FleetRepo, add, env_branches};
use crate::compare::peers;
use crate::copy::{self, FleetCache};
use crate::error::Result;
use crate::fleet::{Branch, Cluster};
use crate::layout::{ArgoCd, ClusterId, Env, Kind, LayoutSource};
use crate::plan::Plan;
use crate::planners::{self, AppFinder};
use crate::repo_url::RepoUrl;
use crate::request::{Answers, Inputs, Request};
use crate::{git, names, review, text};

/// Fetches, and fails on whatever can fail without an answer, before the first question.
pub fn prepare(repo: &FleetRepo<'_>, answers: &Answers) -> Result<()> {
    answers.require_no_fault(repo.layout())?;
    add::fetch(repo, answers)?;
    repo.settings.templates()?;
    repo.settings.catalog()?;
    repo.require_committer()?;
    if let Some(revision) = &repo.options.base {
        return git::revision(&repo.git, revision).map(drop);
    }
    if answers.env.is_some() {
        return Ok(());
    }
    let EnvBranches { bases, fleet } = env_branches::env_branches(repo)?;
    let charts = bases
        .iter()
        .map(|base| planners::add::branch_for(&fleet, &base.branch).map(drop))
        .collect_vec();
    if charts.iter().any(Result::is_ok) {
        Ok(())
    } else {
        charts.into_iter().collect()
    }
}

/// Where the layout comes from and what it has found, and then its patterns.
pub fn layout_in_brief(repo: &FleetRepo<'_>) -> Result<[String; 2]> {
    let layout = repo.layout();
    let source = match layout.source {
        LayoutSource::Settings => "from the settings",
        LayoutSource::Convention => "the built-in convention",
        LayoutSource::Inferred => "inferred",
    };
    let clusters = env_branches::env_branches(repo)?.fleet.clusters().count();
    Ok([
        format!(
            "Layout: {source}, with {}",
            text::count(clusters, "cluster")
        ),
        format!("  {}", text::short_list(layout.patterns(), 1)),
    ])
}

pub struct EnvChoice {
    pub env: Arc<Env>,
    pub is_in_clone: bool,
    pub is_default: bool,
}

/// The envs that have the kind. The default is the one in the cluster's name, or else the first
/// that is here.
pub fn envs(repo: &FleetRepo<'_>, answers: &Answers) -> Result<Vec<EnvChoice>> {
    let (all, bases, kind) = (
        &repo.layout().envs,
        env_branches::bases(repo)?,
        answers.kind.unwrap_or_default(),
    );
    let offered = || all.iter().filter(|env| env.kinds.contains(&kind));
    let is_in_clone = |env: &Env| bases.iter().any(|base| base.branch == env.branch);
    let named = answers
        .cluster
        .as_ref()
        .and_then(|name| name.split('-').find_map(|part| all.called(part)));
    let default = offered()
        .find(|env| Some(*env) == named)
        .or_else(|| offered().find(|env| is_in_clone(env)));
    let Some(default) = default else {
        all.require_kind(&all[0], kind)?;
        return Err(env_branches::missing_base(repo, &all[0].branch));
    };
    let choice = |env: &Arc<Env>| EnvChoice {
        env: env.clone(),
        is_in_clone: is_in_clone(env),
        is_default: env == default,
    };
    Ok(offered().map(choice).collect())
}

/// Makes `url` the repository's, as `--repo-url` would have.
pub fn set_url(repo: &mut FleetRepo<'_>, branches: &mut EnvBranches, url: RepoUrl) {
    branches.fleet = branches.fleet.with_url(url.clone());
    repo.options.repo_url = Some(url);
}

pub struct SiblingChoice {
    pub id: ClusterId,
    pub apps: usize,
    /// The `--like` that chooses it. The best one needs none.
    pub like: Option<String>,
}

pub struct AppChoice {
    pub name: String,
    /// What it is, or why it cannot be had.
    pub about: String,
    /// It comes unless `--without` leaves it out.
    pub is_usual: bool,
    pub is_ticked: bool,
}

/// The choices that depend on the fleet.
pub struct Choices<'a> {
    repo: &'a FleetRepo<'a>,
    branches: &'a EnvBranches,
    cache: FleetCache<'a>,
}

impl<'a> Choices<'a> {
    pub fn new(repo: &'a FleetRepo<'a>, branches: &'a EnvBranches) -> Self {
        Self {
            repo,
            branches,
            cache: FleetCache::new(&branches.fleet, repo.options.build()),
        }
    }

    fn branch(&self, id: &ClusterId) -> Result<&'a Branch> {
        planners::add::branch_for(&self.branches.fleet, &id.env.branch)
    }

    /// The name as it will be written, if a new cluster can have it.
    pub fn free_name(&self, env: &Arc<Env>, kind: Kind, typed: &str) -> Result<String> {
        let fleet = &self.branches.fleet;
        let id = ClusterId {
            env: env.clone(),
            name: fleet.layout().cluster_name(typed)?,
            kind,
        };
        if !fleet.names.contains(&id.name) {
            names::require_portable("invalid-cluster", &id.name)?;
        }
        review::require_free_name(
            &self
                .repo
                .history(self.branches.base(self.repo, &env.branch)?),
            fleet,
            &id,
        )?;
        Ok(id.name)
    }

    /// Whether the cluster is merged or in review, so that there is nothing more to ask.
    pub fn is_done_already(&self, request: &Request) -> Result<bool> {
        Ok(add::earlier_run(self.repo, self.branches, request)?.is_some())
    }

    pub fn needs_url(&self, id: &ClusterId) -> Result<bool> {
        Ok(planners::with_app_list::needs_url(
            &self.branches.fleet,
            self.branch(id)?,
            &id.env,
            id.kind,
        ))
    }

    /// Whether the cluster could be the one that the env's Argo CD runs in.
    pub fn may_host_argocd(&self, id: &ClusterId) -> bool {
        id.env.hosts_argocd && self.repo.layout().argocd(id, None) == ArgoCd::Shared
    }

    /// The clusters to copy from, the closest first. Empty where there is nothing to choose.
    pub fn siblings(&self, request: &Request) -> Result<Vec<SiblingChoice>> {
        let (fleet, id) = (&self.branches.fleet, &request.id);
        let best = match planners::add::sibling(&self.cache, request)? {
            Some(best) if request.like.is_none() && best.id().kind == id.kind => best,
            _ => return Ok(Vec::new()),
        };
        let mut choices = vec![SiblingChoice {
            id: best.id().clone(),
            apps: best.apps().len(),
            like: None,
        }];
        let others = peers::closest(fleet, id, id.kind)
            .into_iter()
            .filter(|other| other.id() != best.id());
        let namesakes = fleet
            .clusters()
            .counts_by(|cluster| (&cluster.id().name, cluster.id().kind));
        let choice = |other: Cluster<'_>| {
            let ClusterId { env, name, kind } = other.id();
            let like = if namesakes[&(name, *kind)] == 1 {
                name.clone()
            } else {
                format!("{}/{name}", env.name)
            };
            SiblingChoice {
                id: other.id().clone(),
                apps: other.in_passing().apps().len(),
                like: Some(like),
            }
        };
        choices.par_extend(others.collect_vec().into_par_iter().map(choice));
        Ok(if choices.len() > 1 {
            choices
        } else {
            Vec::new()
        })
    }

    /// The usual apps, and then all others that the cluster could have.
    pub fn apps(&self, request: &Request) -> Result<Vec<AppChoice>> {
        let (fleet, id) = (&self.branches.fleet, &request.id);
        let (branch, sibling) = (
            self.branch(id)?,
            planners::add::sibling(&self.cache, request)?,
        );
        let usual = match sibling {
            Some(sibling) if sibling.id().kind == id.kind => sibling.apps(),
            Some(_) => Vec::new(),
            None => planners::with_app_list::default_apps(fleet, branch, id)?
                .into_iter()
                .map(str::to_owned)
                .collect(),
        };
        let on_twin = fleet
            .twin(branch, id)
            .map(|twin| twin.apps())
            .unwrap_or_default();
        let offered = AppFinder { fleet, branch, id }.offered()?;
        let lacks_chart =
            |app: &str| copy::missing_chart(sibling?, &*sibling?.values()?, app, branch);

        let choice = |name: &String| {
            let is_usual = usual.contains(name);
            let obstacle = if lacks_chart(name).is_some() {
                Some(format!("its chart is not on {}", id.env.branch))
            } else {
                on_twin
                    .contains(name)
                    .then(|| "the cluster's other values file has it".to_owned())
            };
            let is_ticked = is_usual && obstacle.is_none();
            // That the sibling runs it is all there is to say of one of its apps.
            let description = if is_usual && sibling.is_some() {
                None
            } else {
                offered.get(name).cloned()
            };
            AppChoice {
                name: name.clone(),
                about: obstacle.or(description).unwrap_or_default(),
                is_usual,
                is_ticked,
            }
        };
        let others = offered.keys().filter(|app| !on_twin.contains(app));
        Ok(usual.iter().chain(others).unique().map(choice).collect())
    }

    /// What `request` would do with these `inputs`, for its open questions and its review list.
    pub fn plan(&self, request: &Request, inputs: &Inputs) -> Result<Plan> {
        planners::add::plan(
            &self.cache,
            &Request {
                inputs: inputs.clone(),
                strict: false,
                ..request.clone()
            },
        )
    }
}
