//! Gets the manifests of one source: from its files, or from Helm or Kustomize.

use std::sync::Arc;

use serde_json::json;

use super::visited::{RootKind, Visited};
use crate::argo::build::Built;
use crate::argo::inputs::Chart;
use crate::argo::read::{Reading, Recipe};
use crate::argo::{Build, Certainty, Fault, Manifest, Origin, Unknown, helm, kustomize, manifest};
use crate::error::Result;
use crate::index::Index;
use crate::yaml::{Document, Node};

#[derive(Default)]
pub(super) struct Made {
    pub manifests: Vec<Manifest>,
    pub certainty: Certainty,
    /// Whether they are all of them, or at least all of its Applications.
    pub is_whole: bool,
    /// False if only its Applications were looked for.
    pub has_workloads: bool,
    pub printed: Option<Arc<str>>,
}

/// As many of them as can be had. What goes wrong is noted in `visited`.
pub(super) fn of_source(
    build: Build,
    reading: &Reading,
    visited: &mut Visited,
    role: RootKind,
) -> Result<Made> {
    let lacks_parameters = visited.deployment.unknown == Some(Unknown::UndeclaredClusters);
    if let Some(unknown) = &reading.unknown {
        visited.deployment.unknown.get_or_insert(unknown.clone());
    }
    let stops = |fault: &Fault| {
        fault.stops_build() && (role == RootKind::Other || matches!(fault, Fault::Unparsable(_)))
    };
    let is_sound =
        reading.unknown.is_none() && !lacks_parameters && !reading.faults.iter().any(stops);
    let may_build =
        is_sound && build > Build::Nothing && visited.deployment.certainty > Certainty::Tentative;
    let without_program = |manifests, is_whole| Made {
        manifests,
        is_whole,
        has_workloads: true,
        ..Made::default()
    };
    let (built, chart, program) = match &reading.recipe {
        // A source that others only refer to deploys nothing.
        None => {
            return Ok(without_program(
                Vec::new(),
                is_sound && reading.faults.is_empty(),
            ));
        }
        Some(Recipe::Files(index, files)) => {
            let manifests = files
                .iter()
                .flat_map(|file| written_in(index, file, reading));
            return Ok(without_program(manifests.collect(), is_sound));
        }
        Some(Recipe::Helm(job)) => {
            let own_chart = (!reading.is_elsewhere).then_some(&*job.chart);
            (may_build.then(|| job.build()), own_chart, helm::PROGRAM)
        }
        Some(Recipe::Kustomize(job)) => (may_build.then(|| job.build()), None, kustomize::PROGRAM),
    };
    let unknown = match built.transpose()? {
        Some(Built::Manifests(text)) => {
            visited.is_built = true;
            return Ok(parse(visited, text, chart, reading.certainty));
        }
        Some(Built::Failed(fault)) => note_failure(visited, *fault, reading),
        Some(Built::Unknown(unknown)) => Some(unknown),
        None => is_sound.then_some(Unknown::NotBuilt(program)),
    };
    let mut made = match &reading.recipe {
        Some(Recipe::Kustomize(job)) => as_written(job, reading),
        _ => Made::default(),
    };
    made.is_whole &= is_sound && unknown.is_some();
    // A kustomization's Applications say for themselves whether they are in doubt.
    if made.manifests.is_empty()
        && let Some(unknown) = unknown
    {
        visited.deployment.unknown.get_or_insert(unknown);
    }
    Ok(made)
}

/// The real Application of an assumed chart may give it values that are not in the repository, so
/// Helm's failure is no fault there. It gives why the Application is unknown instead.
fn note_failure(visited: &mut Visited, fault: Fault, reading: &Reading) -> Option<Unknown> {
    let deployment = &visited.deployment;
    let is_assumed_chart = deployment.is_conjectured
        && deployment.is_applied_by_hand()
        && matches!(reading.recipe, Some(Recipe::Helm(_)));
    match fault {
        Fault::BuildFailed { said, .. } if is_assumed_chart => Some(Unknown::FailsAsAssumed(said)),
        _ => {
            visited.fault(fault, reading.certainty);
            None
        }
    }
}

fn written_in(index: &Index, file: &str, reading: &Reading) -> Vec<Manifest> {
    let origin = if reading.is_elsewhere {
        Origin::Built { template: None }
    } else {
        Origin::Written
    };
    let document = index.document(file);
    document
        .map(|document| Manifest::all_in(document, &origin))
        .unwrap_or_default()
}

/// The Applications that a kustomization lists, without building it.
fn as_written(job: &kustomize::Job, reading: &Reading) -> Made {
    let kustomization = &job.kustomization;
    let in_namespace = |(file, namespace): &(String, Option<String>)| {
        let patch = namespace
            .as_ref()
            .map(|namespace| Node::from_json(&json!({"metadata": {"namespace": namespace}})));
        written_in(&job.index, file, reading)
            .into_iter()
            .map(move |manifest| match &patch {
                Some(patch) => manifest.with_root(manifest.root.patched(patch)),
                None => manifest,
            })
    };
    let has_other_makers = kustomization.may_deploy || !kustomization.remote_bases.is_empty();
    Made {
        manifests: kustomization
            .deploying
            .iter()
            .flat_map(in_namespace)
            .collect(),
        certainty: if kustomization.may_patch {
            Certainty::Tentative
        } else {
            Certainty::Known
        },
        is_whole: !kustomization.may_patch
            && !has_other_makers
            && !kustomization.deploying.is_empty(),
        ..Made::default()
    }
}

/// Each document is parsed by itself, since together they may be past the size of any file.
fn parse(
    visited: &mut Visited,
    printed: Arc<str>,
    chart: Option<&Chart>,
    certainty: Certainty,
) -> Made {
    let mut made = Made {
        is_whole: true,
        has_workloads: true,
        ..Made::default()
    };
    for text in printed.split("\n---\n") {
        let template = text
            .lines()
            .find_map(|line| line.strip_prefix("# Source: ")?.split_once('/'));
        let template = chart
            .zip(template)
            .and_then(|(chart, (_, inside))| chart.source_of(inside));
        match Document::parse("", format!("{text}\n")) {
            Ok(document) => {
                let is_at_top = |key: &Node| document.text[..key.span().start].ends_with('\n');
                if document
                    .repeated_keys
                    .iter()
                    .any(|(_, key)| key.text() == Some("kind") && is_at_top(key))
                {
                    visited.fault(
                        Fault::RunTogether {
                            template: template.clone(),
                        },
                        certainty,
                    );
                }
                made.manifests
                    .extend(Manifest::all_in(document, &Origin::Built { template }));
            }
            // The program has read it, so only our parser is at a loss.
            Err(_) if manifest::may_deploy(text.as_bytes()) => {
                visited.cannot_tell(Unknown::NotAtHand(format!(
                    "the output of {}",
                    template.as_deref().unwrap_or("its build")
                )));
                made.is_whole = false;
            }
            Err(_) => {}
        }
    }
    Made {
        printed: Some(printed),
        ..made
    }
}
