//! Weighs the findings that a plan causes in the shared graph. There much rests on a guess, and an
//! error that the sibling has too is inherited, and only a warning.

use std::collections::HashSet;

use itertools::Itertools;

use crate::argo::{Deployment, Fault};
use crate::error::Result;
use crate::files::Found;
use crate::finding::{Finding, Severity};
use crate::fleet::Branch;
use crate::impact::Impact;
use crate::index::Names;
use crate::plan::Plan;
use crate::rules::{self, entry_paths, rendering};
use crate::yaml::splice;
use crate::{path, text};

/// `known` are the findings from before the plan.
pub(super) fn weighed(
    caused: Vec<Finding>,
    known: &[Finding],
    plan: &Plan,
    impact: &Impact<'_>,
) -> Result<Vec<Finding>> {
    let (before, graph) = (
        impact.before.branch,
        impact.after.shared(impact.build_for_applications())?,
    );
    let broken = graph
        .deployments
        .iter()
        .filter(|made| was_built_and_fails(made, before, known))
        .collect_vec();
    let caused = caused
        .into_iter()
        .map(|finding| with_certainty(finding, plan, before, &broken));
    let caused = rules::apply_levels(&impact.after.fleet.settings, caused.collect());
    Ok(less_inherited(caused, known, plan))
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
    let is_written = path::is_kustomization(file)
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
