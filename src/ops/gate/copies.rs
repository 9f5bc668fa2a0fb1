//! The gate for a layout without app lists. An error that the sibling has too is inherited, and
//! only a warning.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::{BranchPlan, GateReport, MOST_BUILT_CLUSTERS, foreign_paths};
use crate::argo::{Build, Deployment, Fault, is_kustomization};
use crate::error::Result;
use crate::files::Found;
use crate::finding::{Finding, Severity};
use crate::fleet::{Branch, Fleet, Focus};
use crate::layout::Names;
use crate::plan::Plan;
use crate::rules::rendering;
use crate::rules::{self, Checker, Scene, entry_paths};
use crate::text;
use crate::yaml::splice;

pub fn judge(
    before: &Fleet,
    after: Fleet,
    plans: &[BranchPlan<'_>],
    build: Build,
) -> Result<GateReport> {
    let (mut findings, mut children) = (Vec::new(), HashMap::new());
    for BranchPlan { branch, plan } in plans {
        let (Some(old), Some(new)) = (before.branch(branch), after.branch(branch)) else {
            continue;
        };
        let touched: HashMap<_, _> = plan
            .clusters
            .iter()
            .map(|id| (after.as_found(id), id))
            .collect();
        let focus = Arc::new(Focus {
            clusters: touched
                .keys()
                .copied()
                .chain(&plan.siblings)
                .cloned()
                .collect(),
            changed: plan
                .changes
                .iter()
                .map(|change| change.path.as_str().to_owned())
                .collect(),
        });
        let depth = if build > Build::Nothing && touched.len() <= MOST_BUILT_CLUSTERS {
            Build::Workloads
        } else {
            build
        };
        let mut checked = Checker {
            fleet: &after,
            earlier: Some(before),
        }
        .outside_clusters(new, depth, None, Some(&focus))?;
        let graphs = after.divide(new, checked.kept.remove(0), build);
        checked
            .findings
            .extend(rules::namesakes_among(&graphs, |id| {
                touched.contains_key(id)
            }));
        children.extend(
            graphs
                .iter()
                .filter_map(|graph| Some(((*touched.get(graph.id())?).clone(), graph.children()))),
        );

        let mut added: HashSet<_> = new.clusters.iter().map(|cluster| &cluster.id).collect();
        for cluster in &old.clusters {
            added.remove(&cluster.id);
        }
        if let Some(first) = graphs.first().filter(|_| !added.is_empty()) {
            let scene = Scene {
                fleet: &after,
                branch: new,
                cluster: None,
                graph: &first.graph,
            };
            let foreign = foreign_paths::of_new_clusters(scene, &added);
            findings.extend(rules::apply_levels(&after.settings, foreign));
        }

        checked.findings.retain(|finding| {
            plan.awaited
                .iter()
                .all(|awaited| awaited.path.as_str() != finding.place.path)
        });
        if !checked.findings.is_empty() {
            let known = Checker {
                fleet: before,
                earlier: None,
            }
            .outside_clusters(old, build, None, Some(&focus))?
            .findings;
            let deployments = graphs.first().map_or(&[][..], |own| &own.graph.deployments);
            let broken = deployments
                .iter()
                .filter(|made| was_built_and_fails(made, old, &known))
                .collect_vec();
            let caused = rules::caused_by_change(&known, checked.findings)
                .into_iter()
                .map(|finding| with_certainty(finding, plan, old, &broken));
            findings.extend(less_inherited(
                rules::apply_levels(&after.settings, caused.collect()),
                &known,
                plan,
            ));
        }
    }
    Ok(GateReport {
        after,
        findings,
        children,
        skipped: None,
        spared: 0,
    })
}

/// Whether all that `deployment` names was there `before`, with no failure among the `known`
/// findings, and it no longer builds.
fn was_built_and_fails(deployment: &Deployment, before: &Branch, known: &[Finding]) -> bool {
    let mut faults = deployment.faults.iter();
    let failed_before = |finding: &Finding| {
        finding.rule == rendering::FAILED.name && deployment.depends_on(&finding.place.path)
    };
    faults.any(|(fault, _)| matches!(fault, Fault::BuildFailed { .. }))
        && deployment
            .application
            .named_paths()
            .all(|path| before.files.find(&path) != Found::Nothing)
        && !known.iter().any(failed_before)
}

/// Nothing says that a kustomization is ever applied, but one that is written now is meant to be.
/// And a build that passed before the change does not fail for want of the cluster.
fn with_certainty(
    finding: Finding,
    plan: &Plan,
    before: &Branch,
    broken: &[&Deployment],
) -> Finding {
    let file = &finding.place.path;
    let is_written = is_kustomization(file)
        && plan
            .changes
            .iter()
            .any(|change| change.path.as_str() == file);
    let is_certain = if finding.rule == rendering::FAILED.name {
        (before.files.has_file(file) && plan.awaited.is_empty())
            || broken.iter().any(|deployment| deployment.depends_on(file))
    } else {
        is_written && finding.rule == entry_paths::MISSING.name
    };
    if is_certain {
        Finding {
            severity: Severity::Error,
            ..finding
        }
    } else {
        finding
    }
}

/// Of what the siblings have too, an error becomes a warning, and a warning is left to `check`.
fn less_inherited(caused: Vec<Finding>, known: &[Finding], plan: &Plan) -> Vec<Finding> {
    let ids = || plan.clusters.iter().chain(&plan.siblings);
    let names = Names::new(ids().flat_map(|id| [id.name.as_str(), &id.env.name]));
    let unnamed = |text: &str| {
        splice::plain(
            text,
            &names
                .find(text)
                .map(|(span, _)| (span, String::new()))
                .collect_vec(),
        )
    };
    let marks = |finding: &Finding| {
        [
            (finding.rule, unnamed(&finding.message)),
            (finding.rule, unnamed(&finding.place.to_string())),
        ]
    };
    let inherited: HashSet<_> = known.iter().flat_map(marks).collect();
    let siblings = text::short_list(plan.siblings.iter().map(|id| &id.name).unique(), 3);
    let weighed = |finding: Finding| {
        if plan.siblings.is_empty() || !marks(&finding).iter().any(|mark| inherited.contains(mark))
        {
            return Some(finding);
        }
        let message = format!("inherited from {siblings}: {}", finding.message);
        finding.is_error().then(|| Finding {
            message,
            ..finding.at_most_warning()
        })
    };
    caused.into_iter().filter_map(weighed).collect()
}
