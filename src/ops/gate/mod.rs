//! Runs the rules over the fleet with plans laid on it. Only what the plans cause counts.

mod answers;
mod copies;
mod foreign_paths;

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;
use itertools::Itertools;
use rayon::prelude::*;

use crate::argo::{Build, Unknown};
use crate::error::Result;
use crate::finding::Finding;
use crate::fleet::{AppOfApps, Child, Cluster, Fleet};
use crate::layout::ClusterId;
use crate::plan::Plan;
use crate::rules::{self, Checker};

/// Of a batch or a roll-out, the workloads of only so many clusters are built.
pub const MOST_BUILT_CLUSTERS: usize = 10;

/// A plan, with the env branch that it is for.
#[derive(Clone, Copy)]
pub struct BranchPlan<'a> {
    pub branch: &'a str,
    pub plan: &'a Plan,
}

pub struct GateReport {
    pub after: Fleet,
    pub findings: Vec<Finding>,
    /// The children of the clusters that the plans touch.
    pub children: HashMap<ClusterId, Vec<Child>>,
    /// Why Helm was not asked, although that was wanted.
    pub skipped: Option<Unknown>,
    /// How many of the touched clusters did not have their workloads built.
    pub spared: usize,
}

/// `done` is called once for each touched cluster.
pub fn judge(
    before: &Fleet,
    plans: &[BranchPlan<'_>],
    build: Build,
    done: impl Fn() + Sync,
) -> Result<GateReport> {
    let with_awaited = |plan: &Plan| [&plan.changes[..], &plan.awaited].concat();
    let changes: HashMap<_, _> = plans
        .iter()
        .map(|on| (on.branch, with_awaited(on.plan)))
        .collect();
    let after = before.with(|branch| changes.get(branch.name.as_deref()?).map(Vec::as_slice))?;

    if !before.layout().has_app_list() {
        return copies::judge(before, after, plans, build);
    }
    let touched: HashSet<_> = plans.iter().flat_map(|on| &on.plan.clusters).collect();
    let everything = plans.iter().any(|on| on.plan.clusters.is_empty());
    let is_touched =
        |cluster: &Cluster<'_>| cluster.is_on_own_branch() && touched.contains(cluster.id());
    let peers = if everything {
        None
    } else {
        Some(peers(&after, &touched))
    };
    let in_scope = |fleet| {
        let is_peer = |cluster: &Cluster<'_>| {
            peers
                .as_ref()
                .is_none_or(|peers| peers.contains(cluster.id()))
        };
        let (touched, others): (Vec<_>, Vec<_>) = Fleet::all_clusters(fleet).partition(is_touched);
        // A collision is reported on the later cluster.
        others
            .into_iter()
            .filter(is_peer)
            .map(Cluster::in_passing)
            .chain(touched)
            .collect_vec()
    };
    let in_depth: HashSet<_> = plans
        .iter()
        .flat_map(|on| &on.plan.clusters)
        .take(MOST_BUILT_CLUSTERS)
        .collect();
    let build_for = |cluster: &Cluster<'_>| {
        // Only Helm knows which files a cluster that names the touched one reads.
        let reaches_others = |BranchPlan { branch, plan }: &BranchPlan<'_>| {
            *branch == cluster.id().env.branch
                && (everything || plan.changes.iter().any(|change| change.file.is_none()))
        };
        (is_touched(cluster) || plans.iter().any(reaches_others)).then_some(build)
    };
    let with_workloads = |cluster: &Cluster<'_>| match build_for(cluster) {
        Some(Build::Applications) if is_touched(cluster) && in_depth.contains(cluster.id()) => {
            Some(Build::Workloads)
        }
        build => build,
    };
    let keep = |cluster: AppOfApps<'_>| {
        is_touched(&cluster).then(|| {
            done();
            let children = cluster.children.iter().map(Child::summary).collect();
            (
                (cluster.id().clone(), children),
                cluster.why_helm_was_skipped().cloned(),
            )
        })
    };
    let checked = Checker {
        fleet: &after,
        earlier: Some(before),
    }
    .clusters(&in_scope(&after), with_workloads, keep)?;
    let old = if checked.findings.is_empty() {
        Vec::new()
    } else {
        Checker {
            fleet: before,
            earlier: None,
        }
        .clusters(&in_scope(before), build_for, |_| None::<()>)?
        .findings
    };
    let unique = plans
        .iter()
        .flat_map(|on| &on.plan.unique_answers)
        .collect_vec();
    let taken = rules::apply_levels(&after.settings, answers::taken(before, &unique));
    let (children, skipped): (_, Vec<_>) = checked.kept.into_iter().unzip();
    Ok(GateReport {
        findings: [rules::caused_by_change(&old, checked.findings), taken].concat(),
        children,
        skipped: skipped.into_iter().flatten().next(),
        spared: if build == Build::Nothing {
            0
        } else {
            touched.len() - in_depth.len()
        },
        after,
    })
}

/// The clusters that could collide with, or depend on, the touched ones. Their bytes are searched,
/// and not parsed.
fn peers(fleet: &Fleet, touched: &HashSet<&ClusterId>) -> HashSet<ClusterId> {
    let (changed, others): (Vec<_>, Vec<_>) = fleet
        .all_clusters()
        .partition(|cluster| touched.contains(cluster.id()));
    let destinations: Vec<_> = changed
        .par_iter()
        .filter_map(Cluster::values)
        .flat_map_iter(|values| {
            let nodes = values
                .destination()
                .map(|(_, node)| node)
                .into_iter()
                .chain(values.server());
            nodes
                .filter_map(|node| Some(node.text()?.to_owned()))
                .collect::<Vec<_>>()
        })
        .collect();
    let names: HashSet<_> = touched.iter().map(|id| id.name.as_str()).collect();
    let needles = AhoCorasick::new(
        names
            .iter()
            .copied()
            .chain(destinations.iter().map(String::as_str))
            .collect::<HashSet<_>>(),
    )
    .ok();
    let envs: HashSet<_> = touched.iter().map(|id| &id.env).collect();

    // `a-b` on `c` and `a` on `b-c` give one child's name.
    let endings = |name: &str| {
        name.match_indices('-')
            .map(|(dash, _)| name[dash + 1..].to_owned())
            .chain([name.to_lowercase()])
            .collect::<Vec<_>>()
    };
    let touched_endings: HashSet<_> = names.iter().flat_map(|name| endings(name)).collect();
    let is_peer = |cluster: &Cluster<'_>| {
        let id = cluster.id();
        let is_near = envs.iter().any(|env| {
            env.namespace == id.env.namespace || cluster.branch.name.as_ref() == Some(&env.branch)
        });
        let mentions = |path: &String| {
            let bytes = cluster
                .branch
                .files
                .read(path)
                .ok()
                .flatten()
                .unwrap_or_default();
            needles
                .as_ref()
                .is_none_or(|needles| needles.is_match(&bytes))
        };
        touched_endings.contains(&id.name)
            || endings(&id.name)
                .iter()
                .any(|ending| names.contains(ending.as_str()))
            || (is_near && cluster.paths.files().any(mentions))
    };
    others
        .into_par_iter()
        .filter(is_peer)
        .map(|cluster| cluster.id().clone())
        .collect()
}
