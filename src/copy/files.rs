//! Copies a cluster's own files, and holds back its secrets.

use super::validity::require_valid;
use super::{applications, rename};
use crate::fleet::Cluster;
use crate::git::Change;
use crate::layout::Part;
use crate::yaml::Document;
use crate::yaml::item;
use std::sync::Arc;

use super::renaming::Renaming;
use super::{Copier, secrets};
use crate::compare::NameMap;
use crate::error::Result;
use crate::files::{File, Mode};
use crate::finding::Place;
use crate::git;
use crate::layout::{self, Owned};
use crate::path::RepoPath;
use crate::plan::Plan;
use crate::rules::copied;

impl<'a> Copier<'a> {
    /// Copies each of `files`, or holds it back as a secret. `may_exist` accepts one whose copy may
    /// be there already. What refers to `left_out` is not copied along.
    pub(super) fn files(
        &mut self,
        plan: &mut Plan,
        name_map: &Arc<NameMap<'a>>,
        files: &[Owned],
        left_out: &Part,
        may_exist: impl Fn(&Owned) -> bool,
    ) -> Result<()> {
        let theirs = &name_map.sibling.branch.files;
        let encoded = theirs.encoded(
            &files
                .iter()
                .map(|file| file.path.as_str())
                .collect::<Vec<_>>(),
        )?;
        for owned @ Owned { path: source, .. } in files {
            let Some(file) = theirs.stored(source)? else {
                continue;
            };
            let path = name_map.new_path(source);
            // The cluster's other kind may have brought a file that serves the whole cluster.
            if may_exist(owned) && self.branch.files.has_file(&path) && path != *source {
                continue;
            }
            let by_content = match file.mode {
                // A link to a secret that the fleet shares is no secret of the sibling's.
                Mode::Link
                    if theirs
                        .real_path(source)
                        .is_none_or(|real| !real.contains(&name_map.sibling.id().name)) =>
                {
                    None
                }
                Mode::Link => secrets::reason(source, &theirs.skim(source)),
                _ => secrets::reason(source, &file.bytes),
            };
            let by_filter = encoded
                .get(source)
                .map(|filter| format!("is stored through the git filter {filter}"));
            if let Some(reason) = by_content.map(str::to_owned).or(by_filter) {
                let finding = copied::SECRET.at(
                    Place::file(&path),
                    format!("{source} {reason}, so it was not copied"),
                );
                plan.review
                    .push(finding.hint(format!("create {path} with this cluster's own secrets")));
                self.await_file(plan, name_map, source)?;
            } else {
                let file = trimmed(name_map.sibling, source, file, left_out)?;
                self.file(plan, name_map, source, &path, file)?;
            }
        }
        Ok(())
    }

    /// Notes that the user has to add the counterpart of `source`. Kustomize needs more than an
    /// empty file to build what refers to it, so there the sibling's stands in.
    pub(super) fn await_file(
        &self,
        plan: &mut Plan,
        name_map: &NameMap<'_>,
        source: &str,
    ) -> Result<()> {
        let sibling = name_map.sibling;
        let mut stand_in = String::new();
        if !sibling.layout().has_app_list() {
            let original = String::from_utf8_lossy(&sibling.branch.files.skim(source)).into_owned();
            let mut renaming = Renaming::default();
            rename::words(
                name_map,
                &name_map.map_path(source),
                &original,
                &mut renaming,
            );
            stand_in = renaming.apply(source, &original);
        }
        plan.awaited.push(Change {
            path: RepoPath::new(name_map.new_path(source))?,
            file: Some(File::plain(stand_in)),
        });
        Ok(())
    }

    fn file(
        &mut self,
        plan: &mut Plan,
        name_map: &Arc<NameMap<'a>>,
        source: &str,
        path: &str,
        file: File,
    ) -> Result<()> {
        if git::is_lfs_pointer(&file.bytes) {
            let name = &name_map.sibling.id().name;
            let message = format!(
                "`{source}` has not been fetched from Git LFS, so it was copied as {name} has it"
            );
            let hint = format!(
                "to have it renamed and reviewed, run `git lfs fetch` for {}",
                name_map.sibling.id().env.branch
            );
            plan.review
                .push(copied::NAME.at(Place::file(path), message).hint(hint));
            return plan.create(&self.branch.files, path, file);
        }
        let copied = match file.text() {
            Some(original) => {
                // A link's target is a path, whatever the link is called.
                let name = if file.mode == Mode::Link { "" } else { path };
                let mapped_path = name_map.map_path(source);
                let renaming =
                    applications::aim(name_map, &mapped_path, original, self.destination);
                let text = self.copy_text(name_map, mapped_path, name, "", original, renaming);
                require_valid(name, original, &text, self.id)?;
                File {
                    mode: file.mode,
                    ..File::plain(text)
                }
            }
            None => {
                let name = &name_map.sibling.id().name;
                if layout::is_manifest(source)
                    || memchr::memmem::find(&file.bytes, name.as_bytes()).is_some()
                {
                    let message =
                        format!("`{source}` is not UTF-8, so it was copied as {name} has it");
                    plan.review.push(
                        copied::NAME
                            .at(Place::file(path), message)
                            .hint("edit the copy, or save the original as UTF-8"),
                    );
                }
                file
            }
        };
        plan.create(&self.branch.files, path, copied)
    }
}

/// `file`, which is at `source`, without the entries of other clusters and what refers to
/// `left_out`.
fn trimmed(sibling: Cluster<'_>, source: &str, file: File, left_out: &Part) -> Result<File> {
    let branch = sibling.branch;
    let is_trimmed = !sibling.layout().has_app_list()
        && file.mode != Mode::Link
        && (!left_out.is_empty() || branch.foreign_entries(source).next().is_some());
    let Some(document) = is_trimmed.then(|| branch.files.document(source)).flatten() else {
        return Ok(file);
    };
    let next = |document: &Document| {
        let foreign = branch
            .entries_in(document)
            .into_iter()
            .find(|entry| branch.cluster_of(entry).id != *sibling.id());
        foreign
            .map(|entry| entry.item)
            .or_else(|| Some(branch.items_referring_to(left_out, document).pop()?.item))
    };
    Ok(File {
        mode: file.mode,
        ..File::plain(item::without(document, next)?.text)
    })
}
