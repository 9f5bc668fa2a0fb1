//! `incubate check`.

pub mod fix;
mod fixable;
mod pass;
mod request;
mod since;

pub use request::CheckRequest;

use itertools::Itertools;

use self::pass::Pass;
use super::trees::{Target, Trees};
use super::{Context, FleetRepo};
use crate::argo::{self, Build, helm, kustomize};
use crate::error::{Error, Result};
use crate::files::Files;
use crate::finding::{self, Finding};
use crate::fleet::{Branch, BranchGraph};
use crate::rules::{self, Checked, Coverage};
use crate::{git, path};

pub struct CheckOutcome {
    pub findings: Vec<Finding>,
    pub clusters: usize,
    pub coverage: Coverage,
}

pub fn run(context: Context<'_>, request: &CheckRequest) -> Result<CheckOutcome> {
    of_files(context, request, None)
}

/// `edited` takes the place of the work tree.
fn of_files(
    context: Context<'_>,
    request: &CheckRequest,
    edited: Option<Files>,
) -> Result<CheckOutcome> {
    let mut repo = FleetRepo::open_to_read(context)?;
    let staged = (request.target == Target::Staged)
        .then(|| Files::of_index(&repo.git))
        .transpose()?;
    if let (Some(files), None) = (&staged, context.config) {
        repo = repo.with_settings_of(files.clone())?;
    }
    repo.settings.catalog()?;
    let since = request
        .since
        .as_deref()
        .map(|revision| git::revision(&repo.git, revision))
        .transpose()?;
    if let Some(base) = since {
        repo.elsewhere
            .allow_only_those_named_in(repo.commits.at(base)?);
    }
    let trees = Trees::read(
        &repo,
        &request.target,
        request.since.as_deref(),
        staged.or(edited),
    )?;
    let fleet = repo.fleet(trees.branches().cloned().collect());
    let clusters = trees
        .checked
        .iter()
        .map(|tree| tree.branch.clusters.len())
        .sum();

    require_checkable(&repo, &trees, request.build)?;

    let pass = Pass {
        ui: context.ui,
        fleet: &fleet,
    };
    let Checked {
        mut findings,
        coverage,
        ..
    } = match since {
        Some(since) => since::caused_since(&repo, request, &trees, since, pass)?,
        None => {
            let checked = fleet.branches[trees.others.len()..].iter();
            let graphs = checked
                .map(|branch| BranchGraph::whole(&fleet, branch))
                .collect_vec();
            let whole = |graph| rules::CheckedBranch {
                graph,
                build: request.build,
                change: None,
            };
            pass.over(&graphs.iter().map(whole).collect_vec())?
        }
    };
    if request.target != Target::AllEnvBranches {
        finding::on_one_branch(&mut findings, trees.checked[0].branch.name.as_deref());
        fixable::keep_safe_fixes(&mut findings, &trees.checked[0].branch.files);
    }
    if let Some(url) = &coverage.assumed_url {
        context.ui.warn(&format!(
            "no Application reads a remote of this clone, \
             so {url} is taken for this repository, \
             and what rests on that is a warning; `repoURL` in the settings makes it certain"
        ));
    }
    Ok(CheckOutcome {
        findings,
        clusters,
        coverage,
    })
}

fn require_checkable(repo: &FleetRepo<'_>, trees: &Trees, build: Build) -> Result<()> {
    if !trees
        .checked
        .iter()
        .any(|tree| is_fleet(repo, &tree.branch))
    {
        return Err(Error::refused(
            "no-fleet",
            "there is nothing to check here: no settings, no chart of the convention, no cluster and \
             no Application",
        )
        .hint("run this in your fleet's repository, or name it with -C DIR")
        .hint("`incubate init` starts a fleet"));
    }
    let needs_helm = trees
        .checked
        .iter()
        .any(|tree| has_values_files(&tree.branch));
    if build > Build::Nothing && (needs_helm || !kustomize::is_installed()) {
        helm::require()?;
    }
    Ok(())
}

/// A job in the wrong folder must not pass.
fn is_fleet(repo: &FleetRepo<'_>, branch: &Branch) -> bool {
    let has_application = || {
        branch.owners.searched().files.iter().any(|file| {
            path::is_manifest(file) && argo::may_deploy(branch.index.text(file).as_bytes())
        })
    };
    repo.settings.team.is_some()
        || branch.chart.exists
        || !branch.clusters.is_empty()
        || has_application()
}

fn has_values_files(branch: &Branch) -> bool {
    branch
        .clusters
        .iter()
        .any(|cluster| cluster.values.is_some())
}
