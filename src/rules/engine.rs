//! Runs every rule over some clusters, in parallel, keeping only a summary of each in memory.

use std::collections::HashMap;

use rayon::prelude::*;

use super::{
    app_needs, child_target, collisions, entries, entry_paths, foreign, incubator_fields, location,
    name_limits, project, rendering, retyped, syntax, unknown_fields, values_file,
};
use crate::error::Result;
use crate::finding::{Finding, Severity};
use crate::fleet::{AppOfApps, Branch, Cluster, Fleet};
use crate::settings::{Level, Settings};
use crate::text;

const PER_CLUSTER: &[fn(&AppOfApps<'_>, &mut Vec<Finding>)] = &[
    syntax::check,
    incubator_fields::check,
    unknown_fields::check,
    location::check,
    values_file::check,
    retyped::check,
    entries::check,
    entry_paths::check,
    foreign::check,
    name_limits::check,
    project::check,
    app_needs::check,
    rendering::check,
    child_target::check,
];

const SILENCER: &str = "incubate: ignore";

pub struct Checked<T> {
    pub findings: Vec<Finding>,
    /// What `keep` gave for each cluster.
    pub kept: Vec<T>,
}

/// Where two clusters collide, the finding is on the later one in `clusters`.
pub fn check<'a, T: Send>(
    fleet: &'a Fleet,
    clusters: &[Cluster<'a>],
    render: impl Fn(&Cluster<'_>) -> bool + Sync,
    keep: impl Fn(AppOfApps<'a>) -> Option<T> + Sync,
) -> Result<Checked<T>> {
    let one = |cluster: &Cluster<'a>| {
        let cluster = AppOfApps::with_children(*cluster, render(cluster))?;
        let mut findings = Vec::new();
        PER_CLUSTER.iter().for_each(|rule| rule(&cluster, &mut findings));
        Ok((on_branch(cluster.branch, findings), (collisions::Claims::of(&cluster), keep(cluster))))
    };
    // A team that merges its env branches into one another turns that rule off; the copies then count for nothing.
    let ignores_copies = fleet.settings.rule_levels.get(location::BRANCH.name) == Some(&Level::Off);
    let clusters = clusters.par_iter().filter(|cluster| !ignores_copies || cluster.is_on_own_branch());
    let results: Vec<_> = clusters.map(one).collect::<Result<_>>()?;
    let (findings, (claims, kept)): (Vec<_>, (Vec<_>, Vec<_>)) = results.into_iter().unzip();

    let strays = fleet.branches.iter().flat_map(|branch| on_branch(branch, values_file::strays(branch)));
    let findings = findings.into_iter().flatten().chain(collisions::check(&claims)).chain(strays).collect();
    Ok(Checked {
        findings: apply_levels(&fleet.settings, findings),
        kept: kept.into_iter().flatten().collect(),
    })
}

pub(super) fn on_branch(branch: &Branch, mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        for place in finding.related.iter_mut().chain([&mut finding.place]) {
            place.branch = place.branch.take().or_else(|| branch.name.clone());
        }
    }
    findings
}

/// Applies the settings and the silencing comments, and puts the findings in order, each once.
pub fn apply_levels(settings: &Settings, mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.retain_mut(|finding| {
        match settings.rule_levels.get(finding.rule) {
            Some(Level::Off) => return false,
            Some(Level::Warning) => finding.severity = Severity::Warning,
            Some(Level::Error) => finding.severity = Severity::Error,
            None => {}
        }
        !is_silenced(finding)
    });
    findings.sort_by(|a, b| {
        (&a.place.branch, &a.place.path, a.place.line).cmp(&(&b.place.branch, &b.place.path, b.place.line))
    });
    let mut seen = std::collections::HashSet::new();
    findings.retain(|finding| seen.insert((identity(finding), finding.place.line)));
    findings
}

/// `# incubate: ignore RULE, RULE` on either line that the finding points at.
fn is_silenced(finding: &Finding) -> bool {
    let lines = finding.related.iter().chain([&finding.place]).filter_map(|place| place.excerpt.as_ref());
    let comments = lines
        .filter_map(|excerpt| excerpt.line.rsplit_once(SILENCER))
        .filter(|(before, _)| before.contains('#'));
    comments.flat_map(|(_, rules)| rules.split([' ', ',', '[', ']'])).any(|rule| rule == finding.rule)
}

fn identity(finding: &Finding) -> (&'static str, Option<String>, String, String) {
    (finding.rule, finding.place.branch.clone(), finding.place.path.clone(), finding.message.clone())
}

/// The findings of `after` that `before` did not have.
pub fn caused_by_change(before: &[Finding], mut after: Vec<Finding>) -> Vec<Finding> {
    let mut old: HashMap<_, usize> = HashMap::new();
    before.iter().for_each(|finding| *old.entry(identity(finding)).or_default() += 1);
    after.retain(|finding| match old.get_mut(&identity(finding)) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => true,
    });
    after
}

/// Refuses settings that give a level to a rule that does not exist.
pub fn require_known_names(settings: &Settings) -> Result<()> {
    let known = || super::ALL.iter().map(|rule| rule.name);
    let Some(name) = settings.rule_levels.keys().find(|name| !known().any(|rule| rule == *name)) else {
        return Ok(());
    };
    let hint = text::did_you_mean(name, known()).unwrap_or_else(|| "the manual lists every rule".to_owned());
    Err(settings.fault_at(&["rules", name], format!("unknown rule `{name}`"), hint))
}
