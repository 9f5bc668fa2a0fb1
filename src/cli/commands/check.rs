//! `incubate check`.

use serde_json::json;

use crate::argo::Build;
use crate::cli::args::{self, Format};
use crate::cli::findings;
use crate::cli::terminal::Terminal;
use crate::error::{Error, Result};
use crate::finding::Severity;
use crate::ops::Target;
use crate::ops::check::{CheckOutcome, CheckRequest};
use crate::ops::{self, Ui};
use crate::text;

pub fn run(terminal: &Terminal, args: &args::Check) -> Result<()> {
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
    let request = CheckRequest {
        target,
        since: args.since.clone(),
        build,
    };
    let CheckOutcome {
        findings,
        clusters,
        coverage,
    } = ops::check::run(terminal.context(), &request)?;

    let count = |severity| {
        findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    };
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    terminal.painted_data(&match terminal.global.format {
        Format::Github => findings::github(&findings),
        _ => findings::annotated(&findings),
    });
    terminal.report().findings = findings;
    terminal.report().add(
        "checked",
        json!({"clusters": clusters, "rendered": coverage.is_built}),
    );
    terminal.unknown(&coverage.unknown);
    if clusters == 0 {
        terminal.warn(
            "there are no clusters here; for a layout of your own, \
             set `paths` in .incubate/config.yaml",
        );
    } else if build == Build::Nothing {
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
    terminal.done(&summary);
    Ok(())
}
