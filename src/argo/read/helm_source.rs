//! A source that Helm builds.

use super::{Reader, Recipe, values_files};
use crate::argo::inputs::Purpose;
use crate::argo::{Fault, Input, Source, helm, manifest};
use crate::error::Result;
use crate::path;

pub(super) fn read_chart(reader: &mut Reader<'_>, folder: &str, source: &Source) -> Result<()> {
    let chart = reader.checkout.chart(folder)?;
    let manifest = path::join(folder, "Chart.yaml");
    if !reader.files().has_file(&manifest) {
        reader.fault(Fault::MissingFile {
            written: source.path.clone().unwrap_or_default(),
            path: manifest,
        });
    }
    reader.reading.faults.extend_from_slice(&chart.faults);
    let value_files = values_files::named_by(reader, source, Some(folder))?;
    if chart.has_dependencies() {
        let documents = value_files
            .iter()
            .filter_map(|file| reader.checkout.index.document(file));
        reader
            .reading
            .faults
            .extend(documents.filter_map(|values| chart.misplaced_key(&values)));
    }
    let in_values = source
        .at("helm")
        .is_some_and(|options| manifest::may_deploy(options.to_flow().as_bytes()));
    reader.reading.may_deploy |= chart.may_deploy || in_values;
    if let Some(unknown) = &chart.unknown {
        let names_repository = |file: &String| {
            reader
                .checkout
                .inspector
                .inspect(file, Purpose::Values)
                .names_repository
        };
        let defaults = path::join(folder, "values.yaml");
        reader.reading.may_deploy |= value_files.iter().chain([&defaults]).any(names_repository);
        reader.cannot_tell(unknown.clone());
    }
    let file_parameters = values_files::file_parameters(reader, source, folder);
    reader.reading.inputs.push(Input::Chart(chart.clone()));
    let arguments = helm::arguments(reader.application, source, |text| {
        reader.expand(text, source)
    });
    reader.reading.recipe = Some(Recipe::Helm(helm::Job {
        chart,
        value_files,
        inline_values: helm::inline_values(source),
        file_parameters,
        arguments,
    }));
    Ok(())
}
