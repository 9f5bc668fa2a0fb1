//! Which findings count: the settings' levels, silencing comments, and what was there before a
//! change.

use itertools::Itertools;

use super::table;
use crate::error::Result;
use crate::finding::{Finding, SILENCER, Severity};
use crate::settings::{Level, Settings};
use crate::{names, text};

/// Refuses settings that give a level to a rule that does not exist.
pub fn require_known_names(settings: &Settings) -> Result<()> {
    let known = || table::all().map(|rule| rule.name);
    let Some(name) = settings
        .rule_levels
        .keys()
        .find(|name| !known().any(|rule| rule == *name))
    else {
        return Ok(());
    };
    let hint = text::did_you_mean(name, known())
        .unwrap_or_else(|| "the manual lists every rule".to_owned());
    Err(settings.fault_at(&["rules", name], format!("unknown rule `{name}`"), hint))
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
        !is_silenced(finding) && !judges_marker(finding)
    });
    findings.sort_by(|a, b| {
        (&a.place.branch, &a.place.path, a.place.line).cmp(&(
            &b.place.branch,
            &b.place.path,
            b.place.line,
        ))
    });
    let findings: Vec<_> = findings
        .into_iter()
        .unique_by(|finding| (identity(finding), finding.place.line))
        .collect();
    for rule in findings
        .iter()
        .map(|finding| finding.rule)
        .unique()
        .filter_map(table::named)
    {
        log::debug!("rule {}: {}", rule.name, rule.explanation);
    }
    findings
}

/// Like `apply_levels`, for a review list: the claims come first, and then the greatest risks.
pub fn in_order_of_risk(settings: &Settings, findings: Vec<Finding>) -> Vec<Finding> {
    let mut findings = apply_levels(settings, findings);
    findings.sort_by_cached_key(|finding| {
        (
            !finding.is_claim(),
            table::all().position(|rule| rule.name == finding.rule),
        )
    });
    findings
}

/// A marker is no value, so only `unanswered` and the review list speak of it.
fn judges_marker(finding: &Finding) -> bool {
    let is_at_marker = finding
        .place
        .excerpt
        .as_ref()
        .is_some_and(|excerpt| excerpt.meant().contains(names::MARKER));
    (is_at_marker || finding.message.contains(names::MARKER))
        && finding.token.is_none()
        && finding.rule != table::unanswered::RULE.name
}

/// `# incubate: ignore RULE, RULE` on either line that the finding points at.
fn is_silenced(finding: &Finding) -> bool {
    let lines = finding
        .related
        .iter()
        .chain([&finding.place])
        .filter_map(|place| place.excerpt.as_ref());
    let comments = lines
        .filter_map(|excerpt| excerpt.line().rsplit_once(SILENCER))
        .filter(|(before, _)| before.contains('#'));
    comments
        .flat_map(|(_, rules)| rules.split([' ', ',', '[', ']']))
        .any(|rule| rule == finding.rule)
}

fn identity(finding: &Finding) -> (&'static str, Option<String>, String, String) {
    (
        finding.rule,
        finding.place.branch.clone(),
        finding.place.path.clone(),
        finding.message.clone(),
    )
}

/// The findings of `after` that `before` did not have.
pub fn caused_by_change(before: &[Finding], mut after: Vec<Finding>) -> Vec<Finding> {
    let mut old = before.iter().map(identity).counts();
    after.retain(|finding| match old.get_mut(&identity(finding)) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => true,
    });
    after
}
