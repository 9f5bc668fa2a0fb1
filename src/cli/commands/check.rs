//! `incubate check`.

use serde_json::json;

use crate::argo::Build;
use crate::cli::args::{self, Format};
use crate::cli::output::write_stderr;
use crate::cli::terminal::Terminal;
use crate::cli::{findings, sarif};
use crate::error::{Error, Result};
use crate::finding::{Finding, Severity};
use crate::ops::check::fix::Fixing;
use crate::ops::check::{CheckOutcome, CheckRequest};
use crate::ops::{self, Target, Ui};
use crate::rules::rendering;
use crate::text;

pub fn run(terminal: &Terminal, args: &args::Check) -> Result<()> {
    let request = request_of(args);
    let CheckOutcome {
        findings,
        clusters,
        coverage,
    } = if args.fix {
        fix(terminal, &request, args)?
    } else {
        ops::check::run(terminal.context(), &request)?
    };

    let count = |severity| {
        findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    };
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    let is_blind = findings
        .iter()
        .any(|finding| finding.rule == rendering::FAILED.name);
    show(terminal, args, &findings);
    terminal.report().findings = findings;
    terminal.report().add(
        "checked",
        json!({
            "clusters": clusters,
            "rendered": coverage.is_built,
            "applications": coverage.applications,
            "built": coverage.built,
            "assumed": coverage.assumed,
        }),
    );
    terminal.say(&format!(
        "Applications: {} found, {} built, {} assumed.",
        coverage.applications, coverage.built, coverage.assumed
    ));
    terminal.unknown(&coverage.unknown);
    if clusters == 0 {
        terminal.warn(
            "there are no clusters here; for a layout of your own, \
             set `paths` in .incubate/config.yaml",
        );
    } else if request.build == Build::Nothing {
        terminal.aside("Not checked: what only Helm and Kustomize can tell. --render runs them.");
    }

    let since = args
        .since
        .as_ref()
        .map(|revision| format!(" since {revision}"))
        .unwrap_or_default();
    let summary = format!(
        "{}, {} in {}{since}",
        text::count(errors, "error"),
        text::count(warnings, "warning"),
        text::count(clusters, "cluster")
    );
    if errors > 0 || (args.strict && warnings > 0) {
        return Err(Error::refused("findings", summary));
    }
    // An empty graph has no faults, and neither has what a failed build hides. A tick would say that
    // they were looked at.
    if is_blind || (coverage.applications == 0 && args.since.is_none()) {
        terminal.say(&summary);
    } else {
        terminal.done(&summary);
    }
    Ok(())
}

fn fix(terminal: &Terminal, request: &CheckRequest, args: &args::Check) -> Result<CheckOutcome> {
    let (fixing, verb) = if args.dry_run {
        (Fixing::DryRun, "Would fix")
    } else {
        (Fixing::InWorkTree, "Fixed")
    };
    let (fixed, outcome) = ops::check::fix::run(terminal.context(), request, fixing)?;
    terminal.say(&format!("{verb} {}.", text::count(fixed.len(), "finding")));
    terminal.report().add("fixed", fixed);
    Ok(outcome)
}

fn request_of(args: &args::Check) -> CheckRequest {
    let target = match args {
        args::Check { all: true, .. } => Target::AllEnvBranches,
        args::Check { staged: true, .. } => Target::Staged,
        args::Check {
            revision: Some(revision),
            ..
        } => Target::Revision(revision.clone()),
        _ => Target::WorkTree,
    };
    let build = match args {
        args::Check { deep: true, .. } => Build::Workloads,
        args::Check { render: true, .. } => Build::Applications,
        _ => Build::Nothing,
    };
    CheckRequest {
        target,
        since: args.since.clone(),
        build,
    }
}

fn show(terminal: &Terminal, args: &args::Check, findings: &[Finding]) {
    match terminal.global.format {
        // The patch is the result.
        _ if args.dry_run => write_stderr(&findings::annotated(findings)),
        Format::Github => terminal.painted_data(&findings::github(findings)),
        Format::Sarif => terminal.painted_data(&sarif::log(findings)),
        _ => terminal.painted_data(&findings::annotated(findings)),
    }
    let fixable = findings
        .iter()
        .filter(|finding| finding.fix.is_some())
        .count();
    if fixable > 0 && !args.fix {
        terminal.aside(&format!(
            "`incubate check --fix` mends {fixable} of these, in the work tree."
        ));
    }
}
