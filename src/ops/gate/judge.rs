//! The gate itself.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{answers, inherited, peers};
use crate::argo::{Build, Unknown};
use crate::error::Result;
use crate::finding::Finding;
use crate::fleet::{Child, Cluster, ClusterGraph, Fleet};
use crate::impact::{Affected, Impact};
use crate::layout::ClusterId;
use crate::plan::Plan;
use crate::rules::{self, Checked, CheckedBranch};

/// Of a batch or a roll-out, the workloads of only so many clusters are built.
const MOST_BUILT_CLUSTERS: usize = 10;

/// A plan for one branch, and what it does there.
#[derive(Clone, Copy)]
pub struct Planned<'p, 'a> {
    pub plan: &'p Plan,
    pub impact: &'p Impact<'a>,
}

#[derive(Default)]
pub struct GateReport {
    pub findings: Vec<Finding>,
    /// The children of the clusters that the plans touch.
    pub children: HashMap<ClusterId, Vec<Child>>,
    /// Why Helm was not asked, although that was wanted.
    pub skipped: Option<Unknown>,
    /// Whether there were too many clusters to build the workloads of them all.
    pub is_sampled: bool,
}

/// The fleet as `plans` leave it, each on the env branch that it comes with. A stand-in takes the place
/// of each file that the user has yet to add.
pub fn with_plans<'p>(
    fleet: &Fleet,
    plans: impl IntoIterator<Item = (&'p str, &'p Plan)>,
) -> Result<Fleet> {
    let with_awaited = |(branch, plan): (_, &Plan)| (branch, plan.with_awaited());
    let changes: HashMap<_, _> = plans.into_iter().map(with_awaited).collect();
    fleet.with(|branch| changes.get(branch.name.as_deref()?).map(Vec::as_slice))
}

/// Runs the rules on the fleet as the plans would leave it, and reports the findings that the plans
/// cause. It refuses nothing itself: `refuse_errors` in `ops/delivery.rs` does that. `done` is
/// called once for each cluster that a plan touches.
pub fn judge(all: &[Planned<'_, '_>], done: impl Fn() + Sync) -> Result<GateReport> {
    let Some(Impact {
        before,
        after,
        build,
        ..
    }) = all.first().map(|first| first.impact)
    else {
        return Ok(GateReport::default());
    };
    let subjects = all
        .iter()
        .flat_map(|planned| &planned.impact.subjects)
        .collect_vec();
    let mut affected: Vec<_> = all
        .iter()
        .map(|planned| Affected::by_plan(planned.impact))
        .try_collect()?;
    for affected in &mut affected {
        subjects
            .iter()
            .take(MOST_BUILT_CLUSTERS)
            .for_each(|id| affected.deepen(id));
    }
    let is_sampled = *build > Build::Nothing && subjects.len() > MOST_BUILT_CLUSTERS;
    let deepest = if *build > Build::Nothing {
        Build::Workloads
    } else {
        *build
    };
    let targets = all.iter().zip(&affected);
    let targets = targets
        .map(|(planned, affected)| CheckedBranch::after(planned.impact, affected, deepest))
        .collect_vec();
    let mut checked = among_clusters(all, &targets, done)?;
    for (planned, target) in all.iter().zip(targets) {
        let build = if is_sampled { *build } else { deepest };
        checked.findings.extend(in_shared_graph(
            *planned,
            CheckedBranch { build, ..target },
        )?);
    }
    let unique = all
        .iter()
        .flat_map(|planned| &planned.plan.unique_answers)
        .collect_vec();
    let clashes = all
        .iter()
        .flat_map(|planned| super::clashes::of(after.fleet, planned.plan));
    let taken = clashes
        .chain(answers::taken(before.fleet, &unique))
        .unique_by(|finding| finding.place.to_string());
    let taken = rules::apply_levels(&after.fleet.settings, taken.collect());
    let children: Vec<_> = all.iter().map(|planned| children(*planned)).try_collect()?;
    Ok(GateReport {
        findings: [checked.findings, taken].concat(),
        children: children.into_iter().flatten().collect(),
        skipped: checked.not_rendered.into_iter().next(),
        is_sampled,
    })
}

/// What the plans cause in the clusters that they affect, and between those and their peers.
fn among_clusters<'a>(
    all: &[Planned<'_, 'a>],
    targets: &[CheckedBranch<'_, 'a>],
    done: impl Fn() + Sync,
) -> Result<Checked> {
    let Impact { before, after, .. } = all[0].impact;
    let subjects: HashSet<_> = all
        .iter()
        .flat_map(|planned| &planned.impact.subjects)
        .collect();
    let peers = peers::of(after.fleet, &subjects);
    let in_scope = |fleet: &'a Fleet| {
        let is_subject =
            |cluster: &Cluster<'_>| cluster.is_on_own_branch() && subjects.contains(cluster.id());
        let is_concerned = |cluster: &Cluster<'_>| {
            let mut affected = targets.iter().filter_map(|target| target.change);
            subjects.is_empty()
                || peers.contains(cluster.id())
                || affected.any(|change| change.affected.build_for(cluster.id()).is_some())
        };
        let (own, others): (Vec<_>, Vec<_>) = fleet.all_clusters().partition(is_subject);
        // A collision is reported on the later cluster.
        others
            .into_iter()
            .filter(is_concerned)
            .chain(own)
            .collect_vec()
    };
    let count = |id: &ClusterId| subjects.get(id).into_iter().for_each(|_| done());
    let mut checked = rules::check_clusters(after.fleet, targets, &in_scope(after.fleet), count)?;
    checked.findings.retain(|finding| {
        !all.iter()
            .any(|planned| is_in_stand_in(finding, planned.plan))
    });
    if !checked.findings.is_empty() {
        let earlier = targets.iter().zip(all).map(|(target, planned)| {
            target.before(
                &planned.impact.before,
                planned.impact.build_for_applications(),
            )
        });
        let known = rules::check_clusters(
            before.fleet,
            &earlier.collect_vec(),
            &in_scope(before.fleet),
            |_| (),
        )?;
        checked.findings = rules::caused_by_change(&known.findings, checked.findings);
    }
    Ok(checked)
}

fn in_shared_graph<'a>(
    Planned { plan, impact }: Planned<'_, 'a>,
    target: CheckedBranch<'_, 'a>,
) -> Result<Vec<Finding>> {
    let mut found = target.check_shared_graph()?.findings;
    found.retain(|finding| !is_in_stand_in(finding, plan));
    if found.is_empty() {
        return Ok(found);
    }
    let of_parents = unknown_parents(impact)?;
    found.retain(|finding| !of_parents.contains(&finding.place.path));
    let known = target
        .before(&impact.before, impact.build_for_applications())
        .check_shared_graph()?
        .findings;
    inherited::weighed(rules::caused_by_change(&known, found), &known, plan, impact)
}

/// The files of the Applications that render a values file which is deleted. They are parents that
/// the layout does not know, and the plan's notes say what to do with them.
fn unknown_parents(impact: &Impact<'_>) -> Result<HashSet<String>> {
    let (before, after) = (impact.before.branch, impact.after.branch);
    let is_deleted_values = |file: &str| {
        before
            .owners
            .of(file)
            .is_some_and(|owner| owner.is_values_file(file))
            && !after.files.has_file(file)
    };
    let graph = impact.before.shared(impact.build_for_applications())?;
    let parents = graph
        .deployments
        .iter()
        .filter(|made| made.files().any(is_deleted_values));
    Ok(parents
        .filter_map(|parent| Some(parent.file()?.to_owned()))
        .collect())
}

fn is_in_stand_in(finding: &Finding, plan: &Plan) -> bool {
    plan.awaited
        .iter()
        .any(|awaited| awaited.path.as_str() == finding.place.path)
}

/// The Applications that each cluster of the plan has afterwards. One that is gone is left out.
fn children(Planned { plan, impact }: Planned<'_, '_>) -> Result<Vec<(ClusterId, Vec<Child>)>> {
    let build = impact.build_for_applications();
    let shares = impact.after.shares_of(&impact.subjects, build)?;
    let by_id: HashMap<_, _> = shares.iter().map(|share| (share.id(), share)).collect();
    let mut all = Vec::new();
    for (asked, id) in plan.clusters.iter().zip(&impact.subjects) {
        let below = impact
            .after
            .below_parent(id, build)?
            .map(ClusterGraph::below_parent);
        if let Some(share) = by_id.get(id) {
            let parts = below.iter().chain([*share]);
            all.push((
                asked.clone(),
                parts.flat_map(ClusterGraph::children).collect(),
            ));
        }
    }
    Ok(all)
}
