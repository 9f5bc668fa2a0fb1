//! `init` in a repository that has commits: one review branch for each env branch that lacks
//! something.

use crate::error::Result;
use crate::git::{self, Base};
use crate::ops::delivery::Delivery;
use crate::ops::proposal::{Intent, Proposal, Stage};
use crate::ops::{FleetRepo, Outcome, env_branches, fetch};
use crate::request::{Inputs, Invocation};
use crate::review::{self, branch_names};
use crate::{planners, text};

pub fn run(repo: &FleetRepo<'_>) -> Result<Outcome> {
    let env_branches = repo.layout().envs.branches();
    fetch::fetch(repo, &[], &[branch_names::INIT.to_owned()])?;
    repo.options.require_one_base(&env_branches)?;
    let Bases { bases, unborn } = Bases::find(repo)?;
    let branches = env_branches::env_branches_at(repo, bases)?;

    // The branch's name stands for its content, so the trailer needs no answers.
    let invocations = vec![Invocation::new(
        vec!["init".to_owned()],
        &Inputs::default(),
        None,
    )];
    let mut proposals = Vec::new();
    for (base, branch) in branches.bases.iter().zip(&branches.fleet.branches) {
        let plan = planners::init::lacking(&repo.settings, branch, &base.branch)?;
        let name = repo.review_branch(branch_names::init(&base.branch, &plan));
        let stage = match plan.changes.first() {
            None => Stage::Merged(format!("{} lacks nothing.", base.source)),
            Some(first) => {
                let found = review::find_exactly(
                    &repo.history(base),
                    &name,
                    Some(first.path.as_str()),
                    &invocations,
                )?;
                found.map_or(Stage::Planned(plan), Stage::InReview)
            }
        };
        let subject = format!("Add what {} lacks for onboarding", base.branch);
        proposals.push(Proposal {
            base,
            branch: name,
            subject,
            invocations: invocations.clone(),
            clusters: Vec::new(),
            stage,
        });
    }
    Ok(Delivery {
        repo,
        branches: &branches,
        intent: Intent::SetUp(&unborn),
    }
    .run(proposals))
}

struct Bases {
    bases: Vec<Base>,
    /// The env branches among them that do not exist yet, and would start from the default branch.
    unborn: Vec<String>,
}

impl Bases {
    fn find(repo: &FleetRepo<'_>) -> Result<Self> {
        let env_branches = repo.layout().envs.branches();
        if repo.options.base.is_some() {
            return Ok(Self {
                bases: env_branches::env_branches_to_change(repo, &env_branches)?.bases,
                unborn: Vec::new(),
            });
        }
        let mut found = Self {
            bases: env_branches::bases(repo)?,
            unborn: Vec::new(),
        };
        let start = start_of_new_branches(repo)?;
        for branch in env_branches {
            match &start {
                _ if found.bases.iter().any(|base| base.branch == branch) => {}
                Some(start) => {
                    found.bases.push(Base {
                        branch: branch.to_owned(),
                        ..start.clone()
                    });
                    found.unborn.push(branch.to_owned());
                }
                None => explain_missing(repo, branch),
            }
        }
        Ok(found)
    }
}

/// The default branch, unless it has clusters: a branch cut from it would carry them into the wrong
/// env.
fn start_of_new_branches(repo: &FleetRepo<'_>) -> Result<Option<Base>> {
    let (git, remote) = (&repo.git, repo.remote.as_ref());
    let default = match (git::default_base(git, remote)?, git::head_branch(git)) {
        (None, Some(head)) => git::base(git, remote, &head)?,
        (default, _) => default,
    };
    Ok(default.filter(|base| {
        repo.branch_at(None, base.commit)
            .is_ok_and(|branch| branch.clusters.is_empty())
    }))
}

fn explain_missing(repo: &FleetRepo<'_>, branch: &str) {
    let fetch = repo
        .remote
        .as_ref()
        .map(|remote| format!("fetch it with `{}`, or ", remote.fetch_command(branch)));
    let fetch = fetch.unwrap_or_default();
    repo.ui().warn(&format!(
        "there is no branch {branch}: {fetch}create it empty, and run `incubate init` again"
    ));
    repo.ui().say(&format!(
        "  git branch {} \"$(git commit-tree \"$(git mktree \
         </dev/null)\" -m 'Start an env branch')\"",
        text::shell_word(branch)
    ));
}
