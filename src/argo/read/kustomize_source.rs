//! A source that Kustomize builds.

use super::{Reader, Recipe, helm_source};
use crate::argo::build::StagedFile;
use crate::argo::inputs::{Kustomization, Listed, RemoteBase, is_remote};
use crate::argo::kustomize::{self, Staging};
use crate::argo::{Fault, Input, Source, Unknown};
use crate::error::Result;
use crate::path::{self, KUSTOMIZATIONS};
use crate::yaml::Node;

/// The folder of a build in which remote bases are put.
const REMOTE_BASES: &str = ".remote";
/// How many one source may have, its bases' own included. It also ends a circle of them.
const MAX_REMOTE_BASES: usize = 50;

pub(super) fn read_kustomization(
    reader: &mut Reader<'_>,
    folder: &str,
    source: &Source,
) -> Result<()> {
    let folder = &reader.files().real_path(folder).unwrap_or_default();
    let Some(file) = reader.files().kustomization_in(folder) else {
        let path = path::join(folder, KUSTOMIZATIONS[0]);
        reader.input(Input::File(path.clone()));
        reader.fault(Fault::MissingFile {
            written: source.path.clone().unwrap_or_default(),
            path,
        });
        return Ok(());
    };
    let mut whole = Kustomization::clone(&reader.tree.kustomization(folder));
    let components = add_components(reader, folder, source, &mut whole);
    let patches = source.items_at("kustomize.patches").iter();
    for written in patches
        .filter_map(|patch| patch.text_at("path"))
        .filter(|path| !path.is_empty())
    {
        match path::resolve(folder, written)
            .filter(|path| !written.starts_with('/') && reader.files().has_file(path))
        {
            Some(path) => drop(whole.files.insert(path)),
            None => reader.cannot_tell(Unknown::RemoteFile(written.to_owned())),
        }
    }
    let options = kustomize::Options::of(source, components, |text| reader.expand(text, source));
    whole.may_patch |= !options.is_empty();
    let mut staging = Staging::default();
    take(reader, &whole, "", &mut staging)?;
    reader.reading.recipe = Some(Recipe::Kustomize(Box::new(kustomize::Job {
        index: reader.tree.index.clone(),
        file,
        kustomization: whole,
        staging,
        options,
    })));
    Ok(())
}

/// Adds the components that `source` names to `whole`, and returns those that are there.
fn add_components(
    reader: &mut Reader<'_>,
    folder: &str,
    source: &Source,
    whole: &mut Kustomization,
) -> Vec<String> {
    let mut components = Vec::new();
    for written in source
        .items_at("kustomize.components")
        .iter()
        .filter_map(Node::text)
    {
        match path::resolve(folder, written) {
            Some(path) if reader.files().kustomization_in(&path).is_some() => {
                whole.absorb(&reader.tree.kustomization(&path));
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
    components
}

/// Notes the inputs and faults of `kustomization`, and stages what its build needs beside its own
/// files. `root` is where its tree lies in the build.
fn take(
    reader: &mut Reader<'_>,
    kustomization: &Kustomization,
    root: &str,
    staging: &mut Staging,
) -> Result<()> {
    for file in &kustomization.files {
        let is_values = kustomization.values_files.contains(file);
        reader.input(if is_values {
            Input::Values
        } else {
            Input::File
        }(file.clone()));
    }
    reader.faults(&kustomization.faults);
    reader.reading.may_deploy |= kustomization.may_deploy || !kustomization.deploying.is_empty();
    staging.reaches_out |= kustomization.reaches_out;
    for chart in &kustomization.charts {
        reader.input(Input::Chart(chart.clone()));
        staging
            .charts
            .push((path::join(root, &chart.folder), chart.clone()));
    }
    for (listed, real) in &kustomization.linked {
        let through = path::resolve(path::folder(&listed.kustomization), &listed.written);
        let link = through.and_then(|path| Some(reader.files().first_link(&path)?.to_owned()));
        link.into_iter()
            .for_each(|link| reader.input(Input::File(link)));
        staging
            .redirects
            .push((below(root, listed), path::join(root, real)));
    }
    if let Some(unknown) = &kustomization.unknown {
        reader.cannot_tell(unknown.clone());
    }
    for (folder, chart) in &kustomization.remote_charts {
        let found = helm_source::fetch(reader, chart)?;
        let fetched = reader.known(found);
        staging
            .charts
            .extend(fetched.map(|chart| (path::join(root, folder), chart)));
    }
    for (listed, base) in &kustomization.remote_bases {
        take_remote_base(reader, below(root, listed), base, staging)?;
    }
    Ok(())
}

fn below(root: &str, listed: &Listed) -> Listed {
    Listed {
        kustomization: path::join(root, &listed.kustomization),
        ..listed.clone()
    }
}

fn take_remote_base(
    reader: &mut Reader<'_>,
    listed: Listed,
    base: &RemoteBase,
    staging: &mut Staging,
) -> Result<()> {
    let found = if staging.redirects.len() < MAX_REMOTE_BASES {
        reader
            .trees
            .find(&base.url, &base.revision, Some(&base.folder))
    } else {
        Err(Unknown::PastLimit(format!(
            "it has more remote bases than the limit of {MAX_REMOTE_BASES}"
        )))
    };
    let Some(tree) = reader.known(found) else {
        return Ok(());
    };
    let root = format!("{REMOTE_BASES}/{}", staging.redirects.len());
    reader.within(tree, |reader| {
        let Some(file) = reader.files().kustomization_in(&base.folder) else {
            let (written, path) = (listed.written, path::join(&base.folder, KUSTOMIZATIONS[0]));
            reader.fault(Fault::MissingFile { written, path });
            return Ok(());
        };
        let kustomization = reader.tree.kustomization(&base.folder);
        let top = kustomization.files.first().unwrap_or(&file);
        staging
            .redirects
            .push((listed, path::join(&root, path::folder(top))));
        let staged = |file: &String| {
            (
                path::join(&root, file),
                StagedFile::of(reader.files(), file),
            )
        };
        staging.files.extend(kustomization.files.iter().map(staged));
        take(reader, &kustomization, &root, staging)
    })
}
