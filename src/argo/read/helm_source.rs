//! A source that Helm builds.

use std::sync::Arc;

use super::{Reader, Recipe, values_files};
use crate::argo::inputs::{Chart, Purpose, RemoteChart};
use crate::argo::{Fault, Input, Source, Unknown, helm, manifest};
use crate::error::Result;
use crate::path;

pub(super) fn read_chart(reader: &mut Reader<'_>, folder: &str, source: &Source) -> Result<()> {
    let chart = reader.tree.chart(folder)?;
    let manifest = path::join(folder, "Chart.yaml");
    if !reader.files().has_file(&manifest) {
        reader.fault(Fault::MissingFile {
            written: source.path.clone().unwrap_or_default(),
            path: manifest,
        });
    }
    reader.faults(&chart.faults);
    let value_files = values_files::named_by(reader, source, Some(folder))?;
    if chart.has_dependencies() && reader.tree.is_here() {
        let index = &reader.trees.checkout.index;
        let own = value_files
            .iter()
            .filter(|file| index.files.has_file(&file.path));
        let misplaced = own.filter_map(|file| chart.misplaced_key(&index.document(&file.path)?));
        misplaced.for_each(|fault| reader.fault(fault));
    }
    let in_values = source
        .at("helm")
        .is_some_and(|options| manifest::may_deploy(options.to_flow().as_bytes()));
    reader.reading.may_deploy |= chart.may_deploy || in_values;
    let dependencies = fetched_dependencies(reader, &chart)?;
    if let Some(unknown) = &chart.unknown {
        reader.cannot_tell(unknown.clone());
    }
    if chart.unknown.is_some() || !chart.remote.is_empty() {
        let defaults = path::join(folder, "values.yaml");
        reader.reading.may_deploy |= reader.reading.names_repository
            || reader
                .tree
                .inspector
                .inspect(&defaults, Purpose::Values)
                .names_repository;
    }
    let file_parameters = values_files::file_parameters(reader, source, folder);
    reader.input(Input::Chart(chart.clone()));
    let arguments = helm::arguments(reader.application, source, |text| {
        reader.expand(text, source)
    });
    reader.reading.recipe = Some(Recipe::Helm(helm::Job {
        chart,
        dependencies,
        value_files,
        inline_values: helm::inline_values(source),
        file_parameters,
        arguments,
    }));
    Ok(())
}

fn fetched_dependencies(reader: &mut Reader<'_>, chart: &Chart) -> Result<Vec<Arc<Chart>>> {
    let mut fetched = Vec::new();
    for dependency in &chart.remote {
        let found = fetch(reader, dependency)?.map_err(|unknown| match unknown {
            Unknown::RemoteChart(name) => Unknown::RemoteDependency(name),
            other => other,
        });
        fetched.extend(reader.known(found));
    }
    Ok(fetched)
}

/// A chart that another one, or a kustomization, needs from a Helm repository.
pub(super) fn fetch(
    reader: &mut Reader<'_>,
    chart: &RemoteChart,
) -> Result<Result<Arc<Chart>, Unknown>> {
    match reader.trees.chart(chart) {
        Ok(tree) => reader.within(tree, |reader| reader.tree.chart("")).map(Ok),
        Err(unknown) => Ok(Err(unknown)),
    }
}

pub(super) fn values_name_a_repository(reader: &Reader<'_>, source: &Source) -> bool {
    let inline = source.at("helm");
    reader.reading.names_repository
        || inline.is_some_and(|options| options.to_flow().contains("repoURL"))
}
