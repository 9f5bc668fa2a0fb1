//! Pulls a chart with the user's Helm, and so with the user's credentials.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::argo::inputs::RemoteChart;
use crate::error::{Error, Result};
use crate::process::{self, Limits, Outcome, PastLimit};
use crate::{interrupt, path};

/// One that `helm repo add` has made known.
#[derive(Deserialize)]
struct Repository {
    name: String,
    url: String,
}

/// Helm sends a login only to a repository that is called by the name it was added under.
static ADDED: LazyLock<Vec<Repository>> = LazyLock::new(|| {
    let listed = process::run(helm().args(["repo", "list", "--output=json"]), None);
    let listed = listed.ok().and_then(Result::ok).unwrap_or_default();
    serde_json::from_str(&listed).unwrap_or_default()
});

fn helm() -> Command {
    Command::new("helm")
}

/// Other schemes would start one of the user's Helm plugins. A name such as `../x` would lead out of
/// the repository that was allowed.
pub(super) fn can_pull(chart: &RemoteChart) -> bool {
    let is_plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let schemes = ["https://", "http://", "oci://"];
    schemes
        .iter()
        .any(|scheme| chart.repository.starts_with(scheme))
        && (chart.name.is_empty() || chart.name.split('/').all(is_plain))
}

/// Unpacks `chart` as `folder`, which is never left half written.
pub(super) fn pull(
    chart: &RemoteChart,
    folder: &Path,
    limits: Limits,
) -> Result<Result<Outcome, PastLimit>> {
    let unwritable = |cause| Error::io(format_args!("write {}", folder.display()), &cause);
    let _cleaned_up = interrupt::hold();
    let scratch = tempfile::tempdir_in(folder.parent().unwrap_or(folder)).map_err(unwritable)?;
    let unpacked = scratch.path().join("unpacked");
    // The repository's index goes to the scratch folder, so the user's own copy stays as it is.
    let run = |arguments: &[&str]| {
        let mut command = helm();
        command.env("HELM_REPOSITORY_CACHE", scratch.path());
        process::run_within(command.current_dir(scratch.path()).args(arguments), limits)
    };
    let (repository, name) = (chart.repository.trim_end_matches('/'), &chart.name);
    let is_added = |known: &&Repository| known.url.trim_end_matches('/') == repository;
    let mut reference = if repository.starts_with("oci://") {
        vec![
            path::join(repository, name)
                .trim_end_matches('/')
                .to_owned(),
        ]
    } else if let Some(added) = ADDED.iter().find(is_added) {
        match run(&["repo", "update", "--", &added.name])? {
            Ok(Ok(_)) => vec![path::join(&added.name, name)],
            failed => return Ok(failed),
        }
    } else {
        vec![format!("--repo={repository}"), name.clone()]
    };
    reference.push(format!("--version={}", chart.version));
    let mut arguments = vec!["pull", "--untar", "--untardir=unpacked"];
    arguments.extend(reference.iter().map(String::as_str));
    let finished = run(&arguments)?;
    if let Ok(Ok(_)) = finished {
        let mut inside = fs::read_dir(unpacked).map_err(unwritable)?.flatten();
        let Some(top) = inside.find(|entry| entry.path().join("Chart.yaml").is_file()) else {
            return Ok(Ok(Err("what was pulled is no chart".to_owned())));
        };
        // There is an earlier one only for a range of versions. It goes with the scratch folder.
        let _ = fs::rename(folder, scratch.path().join("earlier"));
        // Another run may have been quicker with the same chart.
        let moved = fs::rename(top.path(), folder);
        moved
            .or_else(|cause| folder.is_dir().then_some(()).ok_or(cause))
            .map_err(unwritable)?;
    }
    Ok(finished)
}
