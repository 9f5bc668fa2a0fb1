//! Changes as a patch that `git apply` takes, whatever their names, modes and bytes.

use git2::build::TreeUpdateBuilder;
use git2::{DiffFormat, DiffOptions, Odb, Repository, Tree};
use indexmap::IndexMap;

use super::File;
use crate::error::Result;

/// One file before and after.
pub struct Edit<'a> {
    pub path: &'a str,
    pub old: Option<File>,
    pub new: Option<File>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The lines that name a file, and give its modes.
    Header,
    Hunk,
    Context,
    Added,
    Deleted,
    Binary,
    /// The remark on a missing line break.
    Remark,
}

/// The patch, piece by piece, in the order of `edits`.
pub fn between(edits: &[Edit<'_>]) -> Result<Vec<(Part, Vec<u8>)>> {
    // In memory, since a dry run writes nothing.
    let objects = Odb::new()?;
    objects.add_new_mempack_backend(1)?;
    let repo = Repository::from_odb(objects)?;
    let old = tree(
        &repo,
        edits
            .iter()
            .filter_map(|edit| Some((edit.path, edit.old.as_ref()?))),
    )?;
    let new = tree(
        &repo,
        edits
            .iter()
            .filter_map(|edit| Some((edit.path, edit.new.as_ref()?))),
    )?;
    let diff = repo.diff_tree_to_tree(
        Some(&old),
        Some(&new),
        Some(DiffOptions::new().show_binary(true)),
    )?;
    let mut by_file: IndexMap<_, Vec<_>> = edits
        .iter()
        .map(|edit| (edit.path.as_bytes(), Vec::new()))
        .collect();
    diff.print(DiffFormat::Patch, |delta, _, line| {
        let (part, sign) = match line.origin() {
            'F' => (Part::Header, ""),
            'H' => (Part::Hunk, ""),
            'B' => (Part::Binary, ""),
            ' ' => (Part::Context, " "),
            '+' => (Part::Added, "+"),
            '-' => (Part::Deleted, "-"),
            _ => (Part::Remark, ""),
        };
        if let Some(pieces) = delta
            .new_file()
            .path_bytes()
            .and_then(|path| by_file.get_mut(path))
        {
            pieces.push((part, [sign.as_bytes(), line.content()].concat()));
        }
        true
    })?;
    Ok(by_file.into_values().flatten().collect())
}

fn tree<'r, 'f>(
    repo: &'r Repository,
    files: impl Iterator<Item = (&'f str, &'f File)>,
) -> Result<Tree<'r>> {
    let mut update = TreeUpdateBuilder::new();
    for (path, file) in files {
        update.upsert(path, repo.blob(&file.bytes)?, file.mode.into())?;
    }
    let empty = repo.find_tree(repo.treebuilder(None)?.write()?)?;
    Ok(repo.find_tree(update.create_updated(repo, &empty)?)?)
}
