//! Copies a cluster's own files, and holds back its secrets.

use std::sync::Arc;

use itertools::Itertools;

use super::copied_text::CopiedText;
use super::renaming::Renaming;
use super::selection::Selection;
use super::texts::Texts;
use super::validity::require_valid;
use super::{not_copied, rename};
use crate::compare::{self, NameMap};
use crate::error::Result;
use crate::files::{Change, File, Mode};
use crate::finding::{Finding, Place};
use crate::fleet::Cluster;
use crate::footprint::{OwnFile, PathSet, Role, items_referring_to};
use crate::path::{self, RepoPath};
use crate::plan::Plan;
use crate::rules::copied;
use crate::yaml::{Document, edit};
use crate::{git, parallel, text};

/// What becomes of one of the sibling's files.
enum FileCopy<'a> {
    Renamed(Box<CopiedText<'a>>, Mode),
    /// It cannot be read as text. The finding says so, where that matters.
    Verbatim(File, Option<Box<Finding>>),
    /// With the reason why it is a secret.
    HeldBack(String),
    Skipped,
}

/// Copies the selected files, and holds back the secrets among them. `may_exist` accepts one whose copy
/// may be there already.
pub(super) fn copy<'a>(
    texts: &mut Texts<'a>,
    plan: &mut Plan,
    name_map: &Arc<NameMap<'a>>,
    selection: &Selection,
    may_exist: impl Fn(&OwnFile) -> bool + Sync,
) -> Result<()> {
    let (sibling, ours, left_out) = (name_map.sibling, &texts.branch.files, &selection.left_out);
    let in_role = |role: Role| selection.files.iter().filter(move |own| own.role == role);
    let files = in_role(Role::Input).cloned().collect_vec();
    let sources: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
    let encoded = sibling.branch.files.encoded(&sources)?;
    let copies: Vec<_> = parallel::try_map(&files, |owned @ OwnFile { path: source, .. }| {
        let path = compare::new_path(name_map, source);
        // The cluster's other kind may have brought a file that serves the whole cluster.
        let exists = may_exist(owned) && ours.has_file(&path) && path != *source;
        let Some(file) = sibling.branch.files.stored(source)?.filter(|_| !exists) else {
            return Ok((path, FileCopy::Skipped));
        };
        let copy = if let Some(reason) = why_secret(sibling, source, &file) {
            FileCopy::HeldBack(reason.to_owned())
        } else if let Some(filter) = encoded.get(source) {
            FileCopy::HeldBack(format!("is stored through the git filter {filter}"))
        } else {
            let file = File {
                bytes: text::to_utf8(file.bytes.to_vec()).into(),
                ..file
            };
            let file = trimmed(sibling, source, file, left_out)?;
            renamed(texts, name_map, source, &path, file)?
        };
        Ok((path, copy))
    })?;
    for (source, (path, copy)) in sources.into_iter().zip(copies) {
        match copy {
            FileCopy::Renamed(text, mode) => {
                let file = File::plain(texts.keep(*text));
                plan.create(ours, &path, File { mode, ..file })?;
            }
            FileCopy::Verbatim(file, finding) => {
                plan.review.extend(finding.map(|finding| *finding));
                plan.create(ours, &path, file)?;
            }
            FileCopy::HeldBack(reason) => {
                let message = format!("{source} {reason}, so it was not copied");
                let hint = format!("create {path} with this cluster's own secrets");
                plan.review
                    .push(copied::SECRET.at(Place::file(&path), message).hint(hint));
                await_file(plan, name_map, source)?;
            }
            FileCopy::Skipped => {}
        }
    }
    in_role(Role::Output).try_for_each(|own| await_file(plan, name_map, &own.path))?;
    plan.review
        .extend(not_copied::prose_and_output(name_map, selection));
    Ok(())
}

/// Notes that the user has to add the counterpart of `source`. Kustomize needs more than an
/// empty file to build what refers to it, so there the sibling's stands in.
fn await_file(plan: &mut Plan, name_map: &NameMap<'_>, source: &str) -> Result<()> {
    let (original, mut renaming) = (
        name_map.sibling.branch.index.text(source),
        Renaming::default(),
    );
    rename::words(
        name_map,
        &compare::map_path(name_map, source),
        &original,
        &mut renaming,
    );
    let stand_in = renaming.apply(source, &original);
    plan.awaited.push(Change {
        path: RepoPath::new(compare::new_path(name_map, source))?,
        file: Some(File::plain(stand_in)),
    });
    Ok(())
}

/// The copy at `path` of `file`, which is at `source`.
fn renamed<'a>(
    texts: &Texts<'a>,
    name_map: &Arc<NameMap<'a>>,
    source: &str,
    path: &str,
    file: File,
) -> Result<FileCopy<'a>> {
    let sibling = name_map.sibling.id();
    let not_renamed = |cause: &str, hint: &str| {
        let name = &sibling.name;
        let message = format!("`{source}` {cause}, so it was copied as {name} has it");
        Box::new(copied::NAME.at(Place::file(path), message).hint(hint))
    };
    if git::is_lfs_pointer(&file.bytes) {
        let hint = format!(
            "to have it renamed and reviewed, run `git lfs fetch` for {}",
            sibling.env.branch
        );
        let finding = not_renamed("has not been fetched from Git LFS", &hint);
        return Ok(FileCopy::Verbatim(file, Some(finding)));
    }
    let Some(original) = file.text() else {
        let matters = path::is_manifest(source)
            || memchr::memmem::find(&file.bytes, sibling.name.as_bytes()).is_some();
        let hint = "edit the copy, or save the original as UTF-8";
        let finding = matters.then(|| not_renamed("is not UTF-8", hint));
        return Ok(FileCopy::Verbatim(file, finding));
    };
    // A link's target is a path, whatever the link is called.
    let name = if file.mode == Mode::Link { "" } else { path };
    let mapped_path = compare::map_path(name_map, source);
    let renaming = texts.aim(name_map, &mapped_path, source, original);
    let copy = texts.copy_text(name_map, mapped_path, name, "", original, renaming);
    require_valid(name, original, &copy.text, texts.id)?;
    Ok(FileCopy::Renamed(Box::new(copy), file.mode))
}

/// What makes a secret of `file`, which is at `source`.
fn why_secret(sibling: Cluster<'_>, source: &str, file: &File) -> Option<&'static str> {
    let (files, secret_files) = (&sibling.branch.files, &sibling.branch.checkout.secret_files);
    if file.mode != Mode::Link {
        return secret_files.reason(source, &file.bytes);
    }
    // A link to a secret that the fleet shares is no secret of the sibling's.
    files
        .real_path(source)
        .filter(|real| real.contains(&sibling.id().name))?;
    secret_files.reason(source, &files.read(source).ok()??)
}

/// `file`, which is at `source`, without the entries of other clusters and what refers to
/// `left_out`.
fn trimmed(sibling: Cluster<'_>, source: &str, file: File, left_out: &PathSet) -> Result<File> {
    let branch = sibling.branch;
    let has_foreign_entries = !branch.entries.foreign_in(source).is_empty();
    let is_trimmed = file.mode != Mode::Link && (!left_out.is_empty() || has_foreign_entries);
    let Some(document) = is_trimmed.then(|| branch.index.document(source)).flatten() else {
        return Ok(file);
    };
    let next = |document: &Document| {
        let mut entries = branch.entries.in_document(document).into_iter();
        let foreign = entries.find(|entry| has_foreign_entries && entry.cluster != *sibling.id());
        foreign
            .map(|entry| entry.item)
            .or_else(|| Some(items_referring_to(left_out, document).pop()?.item))
    };
    Ok(File {
        mode: file.mode,
        ..File::plain(edit::remove_all(document, next)?.text)
    })
}
