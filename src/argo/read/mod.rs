//! Reads a source without running anything: finds its inputs, their faults, and how to build it.

mod directory;
mod helm_source;
mod kustomize_source;
mod reader;
mod recipe;
mod values_files;

pub(super) use reader::Reading;

pub(super) use recipe::Recipe;

use reader::Reader;

use super::inputs::{Input, RemoteChart};
use super::trees::{Tree, Trees};
use super::{Application, Source, Unknown};
use crate::error::Result;
use crate::path::{self, KUSTOMIZATIONS};

pub(in crate::argo) fn read(
    trees: Trees<'_>,
    application: &Application,
    source: &Source,
) -> Result<Reading> {
    let mut reader = Reader::new(trees, application, source);
    let mut is_read = false;
    if let Some((tree, written)) = locate(&mut reader, source) {
        reader.reading.is_elsewhere = !tree.is_here();
        is_read = reader
            .within(tree, |reader| {
                let folder = reader.folder_at(written);
                folder
                    .map(|folder| read_folder(reader, &folder, source))
                    .transpose()
            })?
            .is_some();
    }
    if !is_read {
        values_files::named_by(&mut reader, source, None)?;
        // A chart that is not at hand can only deploy from here if its values say where from.
        reader.reading.may_deploy = (source.chart.is_none() && source.path.is_some())
            || helm_source::values_name_a_repository(&reader, source);
    }
    Ok(reader.reading)
}

/// The tree that `source` deploys from, and the path in it.
fn locate<'a, 's>(reader: &mut Reader<'a>, source: &'s Source) -> Option<(Tree<'a>, &'s str)> {
    let in_registry = source.repo_url.starts_with("oci://") && source.at("helm").is_some();
    let Some(name) = source.chart.as_deref().or(in_registry.then_some("")) else {
        let written = source.path.as_ref()?;
        return Some((reader.tree_of(source)?, written));
    };
    let chart = RemoteChart::new(&source.repo_url, name, &source.revision);
    Some((reader.known(reader.trees.chart(&chart))?, ""))
}

fn read_folder(reader: &mut Reader<'_>, folder: &str, source: &Source) -> Result<()> {
    let source = reader.with_overrides(folder, source);
    let has = |name: &str| reader.files().has_file(&path::join(folder, name));
    // Where a folder has both, the kustomization wins.
    let detected = || {
        if source.chart.is_none()
            && source.value_files.is_empty()
            && KUSTOMIZATIONS.into_iter().any(has)
        {
            "kustomize"
        } else if has("Chart.yaml") || !source.value_files.is_empty() {
            "helm"
        } else {
            "directory"
        }
    };
    match source.tools().first().copied().unwrap_or_else(detected) {
        "helm" => helm_source::read_chart(reader, folder, &source)?,
        "kustomize" => kustomize_source::read_kustomization(reader, folder, &source)?,
        "directory" => directory::read_directory(reader, folder, &source)?,
        _ => {
            // A plugin usually wraps Kustomize, so what that would read is likely to matter too.
            let wrapped = reader.tree.kustomization(folder);
            let present = wrapped
                .files
                .iter()
                .filter(|file| reader.files().has_file(file));
            let files: Vec<_> = present.cloned().map(Input::File).collect();
            files.into_iter().for_each(|file| reader.input(file));
            reader.input(Input::Folder(folder.to_owned()));
            reader.reading.may_deploy = true;
            reader.cannot_tell(Unknown::Plugin);
        }
    }
    Ok(())
}
