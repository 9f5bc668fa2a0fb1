//! Finds the files that a Helm source names.

use std::collections::HashSet;

use itertools::Itertools;

use super::Reader;
use crate::argo::build::StagedFile;
use crate::argo::glob::{self, Dialect, Glob};
use crate::argo::inputs::Purpose;
use crate::argo::source::reference_in;
use crate::argo::trees::Tree;
use crate::argo::{Fault, Input, Source, Unknown};
use crate::error::{Error, Result};
use crate::files::{self, Found};
use crate::path;
use crate::yaml::Node;

/// A path from the root of a tree.
struct Located<'a> {
    tree: Tree<'a>,
    path: String,
}

/// The values files, in the order in which Helm gets them. `folder` is the chart's, if that is
/// at hand.
pub(super) fn named_by(
    reader: &mut Reader<'_>,
    source: &Source,
    folder: Option<&str>,
) -> Result<Vec<StagedFile>> {
    let mut resolved = Vec::new();
    for written in &source.value_files {
        match encrypted_file_in(written) {
            Some(inner) => take_encrypted(reader, written, inner, source, folder),
            None => resolved
                .extend(resolve(reader, written, source, folder).map(|found| (written, found))),
        }
    }
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    for (written, Located { tree, path }) in &resolved {
        reader.within(tree.clone(), |reader| {
            let mut paths = files_at(reader, written, path, source)?;
            // A file that is also named by itself keeps that place.
            paths.retain(|file| {
                file == path || resolved.iter().all(|(_, named)| named.path != *file)
            });
            for file in paths
                .into_iter()
                .filter(|file| seen.insert((tree.files.commit, tree.is_here(), file.clone())))
            {
                reader.take_file(&file, Purpose::Values);
                files.push(StagedFile::of(reader.files(), &file));
            }
            Ok::<_, Error>(())
        })?;
    }
    Ok(files)
}

/// The files that `path`, which may be a glob, stands for.
fn files_at(
    reader: &mut Reader<'_>,
    written: &str,
    path: &str,
    source: &Source,
) -> Result<Vec<String>> {
    if glob::is_glob(path) {
        let matches = matches(reader, path)?;
        if matches.is_empty() && !source.ignores_missing_values {
            reader.fault(Fault::NoMatch {
                glob: written.to_owned(),
            });
        }
        return Ok(matches);
    }
    if source.ignores_missing_values && reader.files().find(path) == Found::Nothing {
        reader.input(Input::Values(path.to_owned()));
        return Ok(Vec::new());
    }
    Ok(Vec::from_iter(
        require(reader, written, path).then(|| path.to_owned()),
    ))
}

/// The file in an entry for the plugin helm-secrets: `secrets://FILE`, or `secrets+SCHEME://KEY?FILE`.
fn encrypted_file_in(entry: &str) -> Option<&str> {
    match entry.split_once("://")? {
        ("secrets", file) => Some(file),
        (scheme, rest) if scheme.starts_with("secrets+") => Some(rest.split_once('?')?.1),
        _ => None,
    }
}

/// The plugin fails on a missing file, unless a `?` stands before it. A `!` follows the name of the
/// plugin's backend.
fn take_encrypted(
    reader: &mut Reader<'_>,
    written: &str,
    inner: &str,
    source: &Source,
    folder: Option<&str>,
) {
    let inner = inner.rsplit('!').next().unwrap_or(inner);
    let file = inner.trim_start_matches('?');
    // To the plugin, such a path is one of the repo server's own machine.
    if file.starts_with('/') {
        return reader.cannot_tell(Unknown::RemoteFile(written.to_owned()));
    }
    if let Some(Located { tree, path }) = resolve(reader, file, source, folder) {
        reader.within(tree, |reader| {
            reader.input(Input::File(path.clone()));
            let may_be_missing = file != inner || source.ignores_missing_values;
            if reader.files().has_file(&path)
                || (!may_be_missing && require(reader, written, &path))
            {
                reader.cannot_tell(Unknown::NotAtHand(path));
            }
        });
    }
}

/// Each file parameter's name and file.
pub(super) fn file_parameters(
    reader: &mut Reader<'_>,
    source: &Source,
    folder: &str,
) -> Vec<(String, StagedFile)> {
    let parameter = |node: &Node| {
        let (name, written) = (node.text_at("name")?, node.text_at("path")?);
        let Located { tree, path } = resolve(reader, written, source, Some(folder))?;
        reader.within(tree, |reader| {
            require(reader, written, &path).then_some(())?;
            reader.input(Input::File(path.clone()));
            Some((name.to_owned(), StagedFile::of(reader.files(), &path)))
        })
    };
    source
        .items_at("helm.fileParameters")
        .iter()
        .filter_map(parameter)
        .collect()
}

/// Where `written` leads. It is `None` if that tree is not at hand.
fn resolve<'a>(
    reader: &mut Reader<'a>,
    written: &str,
    source: &Source,
    folder: Option<&str>,
) -> Option<Located<'a>> {
    let referred = reference_in(written)
        .and_then(|(name, rest)| Some((reader.application.referred_source(name)?, rest)));
    let (tree, start, relative) = match referred {
        Some((holder, rest)) => (reader.tree_of(holder)?, "", rest),
        None if written.starts_with('$') && reader.application.sources.len() > 1 => return None,
        // Only a prediction has values without a chart.
        None if source.node.is_none() && written.starts_with('/') => {
            (reader.tree_of(source)?, "", written)
        }
        None => (reader.tree.clone(), folder?, written),
    };
    let relative = reader.expand(relative, source);
    if relative.contains("://") {
        reader.cannot_tell(Unknown::RemoteFile(relative));
        return None;
    }
    let Some(path) = path::resolve(start, &relative) else {
        reader.fault(Fault::MissingFile {
            written: written.to_owned(),
            path: relative,
        });
        return None;
    };
    Some(Located { tree, path })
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
    reader.input(Input::Values(path.to_owned()));
    false
}

/// In the order of Argo CD's library: a folder's files come before its folders.
fn matches(reader: &mut Reader<'_>, pattern: &str) -> Result<Vec<String>> {
    let (root, glob) = (glob::root(pattern), Glob::new(pattern, Dialect::Doublestar));
    reader.input(Input::Listing(root.to_owned()));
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
