//! Finds the files that a Helm source names.

use itertools::Itertools;

use super::Reader;
use crate::argo::glob::{self, Dialect, Glob};
use crate::argo::inputs::Purpose;
use crate::argo::source::reference_in;
use crate::argo::{Fault, Input, Source, Unknown};
use crate::error::Result;
use crate::files::{self, Found};
use crate::path;
use crate::yaml::Node;

/// The values files, in the order in which Helm gets them. `folder` is the chart's, if that is
/// at hand.
pub(super) fn named_by(
    reader: &mut Reader<'_>,
    source: &Source,
    folder: Option<&str>,
) -> Result<Vec<String>> {
    let resolved: Vec<_> = source
        .value_files
        .iter()
        .filter_map(|written| Some((written, resolve(reader, written, source, folder)?)))
        .collect();
    let mut files = Vec::new();
    for (written, path) in &resolved {
        if glob::is_glob(path) {
            let mut matches = matches(reader, path)?;
            if matches.is_empty() && !source.ignores_missing_values {
                reader.fault(Fault::NoMatch {
                    glob: (*written).clone(),
                });
            }
            // A file that is also named by itself keeps that place.
            matches.retain(|file| resolved.iter().all(|(_, named)| named != file));
            files.extend(matches);
        } else if source.ignores_missing_values && reader.files().find(path) == Found::Nothing {
            reader.reading.inputs.push(Input::File(path.clone()));
        } else if require(reader, written, path) {
            files.push(path.clone());
        }
    }
    let files = files.into_iter().unique().collect_vec();
    for file in &files {
        reader.take_file(file, Purpose::Values);
    }
    Ok(files)
}

/// Each file parameter's name and file.
pub(super) fn file_parameters(
    reader: &mut Reader<'_>,
    source: &Source,
    folder: &str,
) -> Vec<(String, String)> {
    let parameter = |node: &Node| {
        let (name, written) = (node.text_at("name")?, node.text_at("path")?);
        let path = resolve(reader, written, source, Some(folder))
            .filter(|path| require(reader, written, path))?;
        reader.reading.inputs.push(Input::File(path.clone()));
        Some((name.to_owned(), path))
    };
    source
        .items_at("helm.fileParameters")
        .iter()
        .filter_map(parameter)
        .collect()
}

pub(super) fn values_name_a_repository(reader: &Reader<'_>, source: &Source) -> bool {
    let mut files = reader.reading.inputs.iter().flat_map(Input::files);
    source.chart.is_none() && source.path.is_some()
        || source
            .at("helm")
            .is_some_and(|options| options.to_flow().contains("repoURL"))
        || files.any(|file| {
            reader
                .checkout
                .inspector
                .inspect(file, Purpose::Values)
                .names_repository
        })
}

/// `written` as a path from the root. `None` if it is not in the tree at hand.
fn resolve(
    reader: &mut Reader<'_>,
    written: &str,
    source: &Source,
    folder: Option<&str>,
) -> Option<String> {
    let referred = reference_in(written)
        .and_then(|(name, rest)| Some((reader.application.referred_source(name)?, rest)));
    let (start, relative) = match referred {
        Some((holder, rest)) => (reader.is_here(holder).then_some("")?, rest),
        None if written.starts_with('$') && reader.application.sources.len() > 1 => return None,
        // Only a prediction has values without a chart.
        None if source.node.is_none() && written.starts_with('/') => {
            (reader.is_here(source).then_some("")?, written)
        }
        None => (folder?, written),
    };
    let relative = reader.expand(relative, source);
    if relative.contains("://") {
        reader.cannot_tell(Unknown::RemoteFile(relative));
        return None;
    }
    let path = path::resolve(start, &relative);
    if path.is_none() {
        reader.fault(Fault::MissingFile {
            written: written.to_owned(),
            path: relative,
        });
    }
    path
}

/// Whether there is a file at `path`, as there has to be.
fn require(reader: &mut Reader<'_>, written: &str, path: &str) -> bool {
    match reader.files().find(path) {
        Found::File => return true,
        Found::Unknown => reader.cannot_tell(Unknown::NotAtHand(path.to_owned())),
        _ => reader.fault(Fault::MissingFile {
            written: written.to_owned(),
            path: path.to_owned(),
        }),
    }
    reader.reading.inputs.push(Input::File(path.to_owned()));
    false
}

/// In the order of Argo CD's library: a folder's files come before its folders.
fn matches(reader: &mut Reader<'_>, pattern: &str) -> Result<Vec<String>> {
    let (root, glob) = (glob::root(pattern), Glob::new(pattern, Dialect::Doublestar));
    reader.reading.inputs.push(Input::Listing(root.to_owned()));
    let mut files = files::below_through_links(reader.files(), root)?;
    files.retain(|file| glob.matches(file));
    files.sort_by_cached_key(|file| {
        path::folder(file)
            .split('/')
            .map(str::to_owned)
            .collect_vec()
    });
    Ok(files)
}
