//! A source that Kustomize builds.

use super::{Reader, Recipe};
use crate::argo::inputs::{Kustomization, is_remote};
use crate::argo::{Fault, Input, Source, Unknown, kustomize};
use crate::path::{self, KUSTOMIZATIONS};
use crate::yaml::Node;

pub(super) fn read_kustomization(reader: &mut Reader<'_>, folder: &str, source: &Source) {
    let Some(file) = reader.checkout.files.kustomization_in(folder) else {
        let path = path::join(folder, KUSTOMIZATIONS[0]);
        reader.reading.inputs.push(Input::File(path.clone()));
        return reader.fault(Fault::MissingFile {
            written: source.path.clone().unwrap_or_default(),
            path,
        });
    };
    let mut whole = Kustomization::clone(&reader.checkout.kustomization(folder));
    let mut components = Vec::new();
    for written in source
        .items_at("kustomize.components")
        .iter()
        .filter_map(Node::text)
    {
        match path::resolve(folder, written) {
            Some(path) if reader.checkout.files.kustomization_in(&path).is_some() => {
                whole.absorb(&reader.checkout.kustomization(&path));
                components.push(written.to_owned());
            }
            _ if source.is_true_at("kustomize.ignoreMissingComponents") => {}
            _ if is_remote(written) => reader.cannot_tell(Unknown::RemoteFile(written.to_owned())),
            path => reader.fault(Fault::MissingFolder {
                written: written.to_owned(),
                path: path.unwrap_or_else(|| written.to_owned()),
            }),
        }
    }
    for written in source
        .items_at("kustomize.patches")
        .iter()
        .filter_map(|patch| patch.text_at("path"))
    {
        match path::resolve(folder, written)
            .filter(|path| !written.starts_with('/') && reader.files().has_file(path))
        {
            Some(path) => drop(whole.files.insert(path)),
            None => reader.cannot_tell(Unknown::RemoteFile(written.to_owned())),
        }
    }
    let options = kustomize::options(source, components, |text| reader.expand(text, source));
    whole.may_patch |= !options.is_empty();
    reader
        .reading
        .inputs
        .extend(whole.files.iter().cloned().map(Input::File));
    reader.reading.faults.append(&mut whole.faults);
    reader.reading.may_deploy = whole.may_deploy || !whole.deploying.is_empty();
    if let Some(unknown) = whole.unknown.take() {
        reader.cannot_tell(unknown);
    }
    reader.reading.recipe = Some(Recipe::Kustomize(kustomize::Job {
        file,
        kustomization: whole,
        options,
    }));
}
