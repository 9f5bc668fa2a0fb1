//! What the user sees of a change before it is committed.

use std::collections::{HashMap, HashSet};

use super::gate::GateReport;
use super::proposal::{Intent, Proposal};
use super::{AppFiles, Event, FleetRepo, Preview};
use crate::error::Result;
use crate::files::{File, FileChange, Patch};
use crate::finding::Finding;
use crate::fleet::Fleet;
use crate::secret::{self, SecretFiles};

pub(super) fn show(
    repo: &FleetRepo<'_>,
    fleet: &Fleet,
    proposals: &[Proposal<'_>],
    report: &GateReport,
    intent: Intent<'_>,
) -> Result<()> {
    let (ui, options) = (repo.ui(), &repo.options);
    let findings = all_findings(proposals, report);
    let children = match proposals {
        [only] if only.clusters.len() == 1 && !only.is_amending() => {
            let children = report.children.get(&only.clusters[0]).map(Vec::as_slice);
            children.filter(|children| !children.is_empty() || fleet.layout().has_app_list())
        }
        _ => None,
    };
    let is_asked = options.asks() && !options.dry_run;
    let mut preview = Preview {
        patches: Vec::new(),
        files: AppFiles::new(),
        children,
        findings: &findings,
    };
    let shown = if options.dry_run || is_asked {
        proposals
    } else {
        &[]
    };
    for proposal in shown {
        let Some((parent, changes)) = proposal.next_commit() else {
            continue;
        };
        let before = repo.commits.at(parent)?;
        if options.dry_run {
            ui.show(Event::Patch(&Patch::of(
                &before.files,
                changes,
                |_, file| file,
            )?));
            continue;
        }
        let secret_files = SecretFiles::of(&before);
        let shown = |path: &str, file| without_secrets(&secret_files, path, file);
        preview
            .patches
            .push(Patch::of(&before.files, changes, shown)?);
        for (app, files) in by_app(fleet, proposal, before.files.describe(changes)) {
            preview.files.entry(app).or_default().extend(files);
        }
    }
    if is_asked {
        ui.show(Event::Preview(&preview));
    } else {
        children
            .into_iter()
            .for_each(|children| ui.show(Event::Children(children)));
        match (intent, proposals) {
            (Intent::Onboard, [only]) if only.is_amending() => {
                ui.show(Event::LeftToReview(
                    &findings,
                    repo.amending_command(&only.clusters).as_ref(),
                ));
            }
            (Intent::Onboard, [only]) if !options.dry_run => {
                ui.show(Event::ReviewList(
                    &findings,
                    repo.amending_command(&only.clusters).as_ref(),
                ));
            }
            (Intent::Onboard | Intent::AddApp(_), _) => ui.show(Event::ReviewList(&findings, None)),
            _ => ui.show(Event::Findings(&findings)),
        }
    }
    Ok(())
}

/// The review list names a leftover once, with all its places; the rule on the values would repeat
/// it.
fn all_findings(proposals: &[Proposal<'_>], report: &GateReport) -> Vec<Finding> {
    let items = || {
        proposals
            .iter()
            .filter_map(Proposal::plan)
            .flat_map(|plan| &plan.review)
    };
    let line_of = |finding: &Finding| (finding.place.path.clone(), finding.place.line);
    let listed: HashSet<_> = items()
        .filter(|item| item.token.is_some())
        .map(line_of)
        .collect();
    items()
        .chain(
            report
                .findings
                .iter()
                .filter(|finding| !listed.contains(&line_of(finding))),
        )
        .cloned()
        .collect()
}

/// Only a dry run asks for a file's own text.
fn without_secrets(secret_files: &SecretFiles, path: &str, file: File) -> File {
    let shown = match file.text() {
        _ if secret_files.reason(path, &file.bytes).is_some() => {
            format!("{}\n", secret::HIDDEN).into()
        }
        Some(text) => secret::hide(text),
        None => return file,
    };
    File {
        bytes: shown.as_bytes().into(),
        mode: file.mode,
    }
}

pub(super) fn by_app(fleet: &Fleet, proposal: &Proposal<'_>, files: Vec<FileChange>) -> AppFiles {
    let (apps, mut sorted) = (apps_by_file(fleet, proposal), AppFiles::new());
    for file in files {
        sorted
            .entry(apps.get(&file.path).cloned())
            .or_default()
            .push(file);
    }
    sorted
}

/// The app that each file of the proposal's clusters is for.
fn apps_by_file(fleet: &Fleet, proposal: &Proposal<'_>) -> HashMap<String, String> {
    let wanted: HashSet<_> = proposal
        .clusters
        .iter()
        .map(|id| fleet.as_found(id))
        .collect();
    let clusters = fleet
        .clusters()
        .filter(|cluster| wanted.contains(cluster.id()));
    let files = clusters.flat_map(|cluster| cluster.footprint().files.clone());
    files
        .filter_map(|file| Some((file.path, file.app?)))
        .collect()
}
