//! `incubate check`.

pub mod fix;
mod fixable;
mod since;

use std::collections::HashSet;

use itertools::Itertools;
use since::Comparison;

use super::trees::{Target, Trees};

use super::{Context, FleetRepo, Ui};
use crate::argo;
use crate::argo::{Build, helm, kustomize};
use crate::error::Error;
use crate::error::Result;
use crate::files::Files;
use crate::finding::{self, Finding};
use crate::fleet::Branch;
use crate::fleet::{AppOfApps, Cluster, Reach};
use crate::layout;
use crate::rules::{self, Checked, Checker, Coverage};
use crate::text;

pub struct CheckRequest {
    pub target: Target,
    /// Report only what has come since this revision.
    pub since: Option<String>,
    pub build: Build,
}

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
        .map(|revision| repo.git.revision(revision))
        .transpose()?;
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

    if !trees
        .checked
        .iter()
        .any(|tree| is_fleet(&repo, &tree.branch))
    {
        return Err(Error::refused(
            "no-fleet",
            "there is nothing to check here: no settings, no chart of the convention, and \
             no Application",
        )
        .hint("run this in your fleet's repository, or name it with -C DIR")
        .hint("`incubate init` starts a fleet"));
    }
    let needs_helm = clusters > 0 && repo.layout().has_app_list();
    if request.build > Build::Nothing && (needs_helm || !kustomize::is_installed()) {
        helm::require()?;
    }

    let pass = Pass {
        ui: context.ui,
        trees: &trees,
        build: request.build,
        reaches: None,
    };
    let (mut findings, mut coverage) = match since {
        Some(since) => Comparison {
            repo: &repo,
            request,
            trees: &trees,
        }
        .caused_since(since, &fleet, pass)?,
        None => pass.over(Checker {
            fleet: &fleet,
            earlier: None,
        })?,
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
    coverage.unknown = coverage.unknown.into_iter().unique().collect();
    Ok(CheckOutcome {
        findings,
        clusters,
        coverage,
    })
}

/// A job in the wrong folder must not pass.
fn is_fleet(repo: &FleetRepo<'_>, branch: &Branch) -> bool {
    let has_application = || {
        branch
            .outline()
            .files
            .iter()
            .any(|file| layout::is_manifest(file) && argo::may_deploy(&branch.files.skim(file)))
    };
    repo.settings.team.is_some()
        || branch.chart.exists
        || (repo.layout().has_app_list() && !branch.clusters.is_empty())
        || has_application()
}

/// One run of the rules over the checked branches.
#[derive(Clone, Copy)]
struct Pass<'a> {
    ui: &'a dyn Ui,
    trees: &'a Trees,
    build: Build,
    /// What a change reaches on each checked branch. Only that is built.
    reaches: Option<&'a [Reach]>,
}

impl Pass<'_> {
    /// The branches of the checker's fleet are in the order of `trees`.
    fn over(self, checker: Checker<'_>) -> Result<(Vec<Finding>, Coverage)> {
        let fleet = checker.fleet;
        let checked = &fleet.branches[self.trees.others.len()..];
        let position = |cluster: &Cluster<'_>| {
            checked
                .iter()
                .position(|branch| std::ptr::eq(&**branch, cluster.branch))
        };
        // Only clusters that share an Argo CD namespace can collide.
        let namespaces: HashSet<_> = checked
            .iter()
            .flat_map(|branch| &branch.clusters)
            .map(|cluster| &cluster.id.env.namespace)
            .collect();
        let is_needed = |cluster: &Cluster<'_>| {
            position(cluster).is_some() || namespaces.contains(&cluster.id().env.namespace)
        };
        let clusters = fleet
            .all_clusters()
            .filter(is_needed)
            .map(Cluster::in_passing)
            .collect_vec();

        let build = |cluster: &Cluster<'_>| match self.reaches {
            Some(reaches) => Some(
                reaches[position(cluster)?]
                    .build_for(cluster.id())?
                    .min(self.build),
            ),
            None => position(cluster).map(|_| self.build),
        };
        let what = if self.build > Build::Nothing {
            "Rendering"
        } else {
            "Checking"
        };
        let progress = self.ui.progress(what, clusters.len() + checked.len());
        let why_skipped = |cluster: AppOfApps<'_>| {
            progress.step();
            cluster.why_helm_was_skipped().cloned()
        };
        let Checked {
            mut findings,
            mut coverage,
            kept,
        } = checker.clusters(&clusters, build, why_skipped)?;
        findings.extend(checker.lineup());
        findings.retain(|finding| {
            checked
                .iter()
                .any(|branch| branch.name == finding.place.branch)
        });
        for (index, branch) in checked.iter().enumerate() {
            let reach = self.reaches.map(|reaches| &reaches[index]);
            let others = checker.outside_clusters(
                branch,
                self.build,
                reach,
                reach.and_then(|reach| reach.focus.as_ref()),
            )?;
            findings.extend(others.findings);
            coverage.extend(others.coverage);
            progress.step();
        }
        drop(progress);
        if let Some(why) = kept.first() {
            self.ui.warn(&format!(
                "{} not rendered: {why}",
                text::count(kept.len(), "cluster")
            ));
        }
        Ok((rules::apply_levels(&fleet.settings, findings), coverage))
    }
}
