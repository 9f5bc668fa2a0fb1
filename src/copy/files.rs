//! Copies a cluster's own files, and holds back its secrets.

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
    /// be there already.
    pub(super) fn files(
        &mut self,
        plan: &mut Plan,
        name_map: &Arc<NameMap<'a>>,
        files: &[Owned],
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
                plan.awaited.push(RepoPath::new(path)?);
            } else {
                self.file(plan, name_map, source, &path, file)?;
            }
        }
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
                File {
                    mode: file.mode,
                    ..File::plain(self.copy_text(
                        name_map,
                        source,
                        name,
                        "",
                        original,
                        Renaming::default(),
                    ))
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
