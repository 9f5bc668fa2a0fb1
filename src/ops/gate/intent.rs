//! Refuses a plan that does something else than was asked, and says what was proved of one that does not.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::judge::Planned;
use crate::argo::{Build, Deployment, Fault};
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::fleet::BranchGraph;
use crate::impact::{Deviation, Direction, Verdict};
use crate::layout::ClusterId;
use crate::rules::{builds, rendering};
use crate::{names, text};

/// A refusal names so many deviations.
const MOST_NAMED: usize = 5;

/// `findings` are the warnings that the plan causes. They go with the refusal.
pub fn require_as_meant(
    planned: Planned<'_, '_>,
    verdict: &Verdict,
    findings: &[Finding],
) -> Result<()> {
    let broken = broken_builds(planned, findings)?;
    let all = verdict.deviations.iter().chain(&broken).collect_vec();
    let Some((first, more)) = all.split_first() else {
        return Ok(());
    };
    let is_misaimed = planned
        .plan
        .claimed_destinations
        .iter()
        .any(|to| first.harm.contains(to.as_str()));
    let is_overridden = |id: &ClusterId| planned.plan.claimed_destinations.contains(&id.name);
    let advice = if is_misaimed && planned.plan.clusters.iter().any(is_overridden) {
        "leave --destination out, and write it into that file on the branch"
    } else if is_misaimed {
        "give the cluster's own with --destination or --replace OLD=NEW, or keep it with --replace OLD=OLD"
    } else if verdict.deviations.is_empty() {
        "mend that on the base first or, to commit it and mend it on the branch, add --no-render"
    } else {
        "change those files on the base so that no other Application depends on this edit, or make it by hand"
    };
    let others = more
        .iter()
        .take(MOST_NAMED)
        .map(|deviation| format!("it would also {deviation}"));
    Err(refusal(planned, findings, format!("this would {first}"))
        .hints(others)
        .hint(advice))
}

/// An app has to reach the clusters that it is added to, as far as the graph can tell.
pub fn require_deployed(planned: Planned<'_, '_>, verdict: &Verdict, app: &str) -> Result<()> {
    if !verdict.meant.is_empty() || verdict.changed + verdict.unknown > 0 || verdict.kept == 0 {
        return Ok(());
    }
    let clusters = text::short_list(planned.plan.clusters.iter().map(|id| &id.name), 3);
    let message = format!("no Application of {clusters} would deploy {app}");
    Err(refusal(planned, &[], message)
        .hint("something else switches it on; look for its name in the lender's files"))
}

fn refusal(planned: Planned<'_, '_>, findings: &[Finding], message: String) -> Error {
    let open = planned
        .plan
        .review
        .iter()
        .filter(|item| item.token.is_none());
    Error::refused(
        "unintended-change",
        format!("{message}, so nothing was committed"),
    )
    .findings(open.chain(findings).cloned())
}

/// The Applications of the plan's clusters that fail to build, although they or the sibling's did before.
/// One that reads a marker, or a secret that was held back, may well fail for that.
fn broken_builds(
    Planned { plan, impact }: Planned<'_, '_>,
    findings: &[Finding],
) -> Result<Vec<Deviation>> {
    let is_failure =
        |finding: &Finding| [builds::WORKLOAD.name, rendering::FAILED.name].contains(&finding.rule);
    if !findings.iter().any(is_failure) {
        return Ok(Vec::new());
    }
    let awaited = plan.awaited.iter().map(|change| change.path.as_str());
    let unfinished = awaited.chain(plan.marked()).collect_vec();
    let is_unfinished = |made: &Deployment| {
        unfinished.iter().any(|file| made.has_input(file))
            || made
                .manifest()
                .is_some_and(|own| own.root.to_flow().contains(names::MARKER))
    };
    let models = impact
        .subjects
        .iter()
        .chain(&plan.siblings)
        .cloned()
        .collect_vec();
    let before = builds_of(&impact.before, &models, |_| false)?;
    let is_new = |key: &String| before.get(key).is_some_and(Option::is_none);
    let after = builds_of(&impact.after, &impact.subjects, is_unfinished)?
        .into_iter()
        .filter(|(key, _)| is_new(key));
    let harms = after.filter_map(|(_, failure)| failure).sorted();
    Ok(harms
        .map(|harm| Deviation {
            in_general: harm.clone(),
            harm,
            files: Vec::new(),
        })
        .collect())
}

/// Each Application of the clusters `ids`, by its name without the cluster's, with how its build fails.
fn builds_of(
    side: &BranchGraph<'_>,
    ids: &[ClusterId],
    is_excused: impl Fn(&Deployment) -> bool,
) -> Result<HashMap<String, Option<String>>> {
    let graph = BranchGraph::around(
        side.fleet,
        side.branch,
        HashSet::from_iter(ids.iter().cloned()),
    );
    graph.shared(Build::Workloads)?;
    let mut all = HashMap::<_, Option<String>>::new();
    for id in ids.iter().unique() {
        for part in graph.of_cluster(id, Build::Workloads)? {
            for made in part.with_conjectured().deployments() {
                let failure = made.faults.iter().find_map(|(fault, _)| match fault {
                    Fault::BuildFailed { said, .. } if !is_excused(made) => {
                        Some(format!("leave {} unable to build: {said}", made.label))
                    }
                    _ => None,
                });
                let known = all
                    .entry(made.label.replace(&id.name, "").replace(&id.env.name, ""))
                    .or_default();
                *known = known.take().or(failure);
            }
        }
    }
    Ok(all)
}

/// What has been proved of a plan with no deviation, in a sentence or three.
pub fn proof(verdict: &Verdict, direction: Direction, build: Build) -> String {
    let verb = if direction == Direction::Adds {
        "adds"
    } else {
        "removes"
    };
    let own = match (verdict.meant.len(), verdict.changed) {
        (0, 0) => format!("{verb} no Application that is known"),
        (0, changed) => format!("changes {}", text::count(changed, "Application")),
        (meant, _) => format!("{verb} {}", text::count(meant, "Application")),
    };
    let of_readers = (!verdict.readers.is_empty()).then(|| {
        let readers = text::short_list(&verdict.readers, 5);
        format!("edits shared files that are read by {readers}")
    });
    let abroad = (!verdict.abroad.is_empty())
        .then(|| format!("deploys {}", text::short_list(&verdict.abroad, 3)));
    let others = match abroad.into_iter().chain(of_readers).join(", and ") {
        known if !known.is_empty() => known,
        _ if verdict.is_partial => {
            "changes no other cluster that is known, but edits what an unknown Application reads"
                .to_owned()
        }
        _ => "changes no other cluster".to_owned(),
    };
    let unknown = (verdict.unknown > 0).then(|| {
        format!(
            " What {} would deploy could not be worked out.",
            text::count(verdict.unknown, "Application")
        )
    });
    let unbuilt = if build == Build::Nothing {
        " Nothing was built, so that goes by what is written."
    } else {
        ""
    };
    format!(
        "It {own}, and {others}.{}{unbuilt}",
        unknown.unwrap_or_default()
    )
}
