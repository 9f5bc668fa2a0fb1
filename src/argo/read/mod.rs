//! Reads a source without running anything: finds its inputs, their faults, and how to build it.

mod directory;
mod helm_source;
mod kustomize_source;
mod reader;
mod recipe;
mod values_files;

pub use reader::{Reader, Reading};

pub use recipe::Recipe;

use super::{Application, Checkout, Identity, Source, Unknown};
use crate::argo::inputs::Input;
use crate::error::Result;
use crate::path::{self, KUSTOMIZATIONS};

pub fn read(
    checkout: &Checkout,
    identity: &Identity,
    application: &Application,
    source: &Source,
) -> Result<Reading> {
    let mut reader = Reader::new(checkout, identity, application, source);
    match reader.folder_of(source) {
        Some(folder) => read_folder(&mut reader, &folder, source)?,
        None => {
            values_files::named_by(&mut reader, source, None)?;
            // A chart that is not at hand can only deploy from here if its values say where
            // from.
            reader.reading.may_deploy = values_files::values_name_a_repository(&reader, source);
        }
    }
    Ok(reader.reading)
}

fn read_folder(reader: &mut Reader<'_>, folder: &str, source: &Source) -> Result<()> {
    let source = reader.with_overrides(folder, source);
    let has = |name: &str| reader.files().has_file(&path::join(folder, name));
    // Where a folder has both, the kustomization wins.
    let detected = || {
        if source.value_files.is_empty() && KUSTOMIZATIONS.into_iter().any(has) {
            "kustomize"
        } else if has("Chart.yaml") || !source.value_files.is_empty() {
            "helm"
        } else {
            "directory"
        }
    };
    match source.tools().first().copied().unwrap_or_else(detected) {
        "helm" => helm_source::read_chart(reader, folder, &source)?,
        "kustomize" => kustomize_source::read_kustomization(reader, folder, &source),
        "directory" => directory::read_directory(reader, folder, &source)?,
        _ => {
            reader
                .reading
                .inputs
                .push(Input::Listing(folder.to_owned()));
            reader.reading.may_deploy = true;
            reader.cannot_tell(Unknown::Plugin);
        }
    }
    Ok(())
}
