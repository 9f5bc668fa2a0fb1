//! Turns a text of the sibling's into the new cluster's: what `--replace` and `--value` do to it,
//! and which of them did nothing.

use std::collections::HashSet;
use std::sync::Arc;

use super::aim::{self, Aim};
use super::copied_text::CopiedText;
use super::renaming::Renaming;
use super::{env_branch, git_sources, passwords, rename, value};
use crate::compare::{MappedPath, NameMap};
use crate::error::{Error, Result};
use crate::fleet::{Branch, Whereabouts};
use crate::layout::ClusterId;
use crate::plan::{Placements, Plan};
use crate::request::{Inputs, UnusedInput};
use crate::yaml::Document;
use crate::{path, secret, text};

/// The texts that are copied for one cluster, with the answers that change them.
pub(super) struct Texts<'a> {
    pub branch: &'a Branch,
    pub id: &'a ClusterId,
    pub inputs: &'a Inputs,
    /// `--destination`, or where the cluster is known to deploy to.
    pub destination: Option<String>,
    /// Those of the cluster that is being copied from.
    pub whereabouts: Arc<Whereabouts>,
    pub placements: Placements,
    pub copies: Vec<CopiedText<'a>>,
    /// Each `--value` whose key its file lacks.
    pub unset: Vec<UnusedInput>,
}

impl<'a> Texts<'a> {
    /// Takes `copy` up for the review list, and returns its text.
    pub fn keep(&mut self, copy: CopiedText<'a>) -> String {
        let text = copy.text.clone();
        self.copies.push(copy);
        text
    }

    pub fn has_copied_into(&self, path: &str) -> bool {
        self.copies.iter().any(|copy| copy.path == path)
    }

    /// The edits that point `text`, which is in the sibling's file `source`, at this cluster.
    pub fn aim(
        &self,
        name_map: &NameMap<'_>,
        mapped_path: &MappedPath,
        source: &str,
        text: &str,
    ) -> Renaming {
        aim::applications(name_map, mapped_path, text, self.aim_from(source))
    }

    pub fn aim_from<'s>(&'s self, source: &'s str) -> Aim<'s> {
        Aim {
            given: self.destination.as_deref(),
            sibling: &self.whereabouts,
            source,
            element_key: None,
        }
    }

    /// `--replace` goes first, on the text as the sibling has it, or else on the text as renamed.
    pub(super) fn copy_text(
        &self,
        name_map: &Arc<NameMap<'a>>,
        mapped_path: MappedPath,
        path: &str,
        address: &str,
        original: &str,
        mut renaming: Renaming,
    ) -> CopiedText<'a> {
        let is_in_path = |(old, new): &&(&str, &str)| {
            path::with_folder(&mapped_path.path, old, new) != mapped_path.path
        };
        let mut replaced: Vec<_> = name_map
            .moves
            .iter()
            .filter(is_in_path)
            .map(|(old, _)| *old)
            .collect();
        let mut pairs: Vec<_> = self.inputs.replacements(original).collect();
        pairs.sort_by_key(|(_, old, _)| std::cmp::Reverse(old.len()));
        let mut edits_for = |text: &str, pairs: &[(&'a str, String, &str)]| {
            let mut edits = Vec::new();
            for (key, old, new) in pairs {
                for span in name_map.replaceable(text, old) {
                    replaced.push(*key);
                    // Keeping the name itself, or a part of it, only takes it off the list.
                    let is_name = || {
                        name_map
                            .word(old)
                            .slots
                            .iter()
                            .any(|slot| slot.span == (0..old.len()))
                    };
                    edits.extend((old != new || !is_name()).then(|| (span, (*new).to_owned())));
                }
            }
            edits
        };
        let (early, late): (Vec<_>, Vec<_>) = pairs
            .into_iter()
            .partition(|(_, old, _)| !name_map.replaceable(original, old).is_empty());
        let mut claims = std::mem::take(&mut renaming.claims);
        claims.retain(|claim| !self.inputs.keeps_claim(&claim.old));
        let settled = claims.iter().map(|claim| claim.edit.clone());
        renaming
            .edits
            .splice(..0, edits_for(original, &early).into_iter().chain(settled));
        env_branch::rename(name_map, &mapped_path, address, original, &mut renaming);
        git_sources::rename(name_map, &mapped_path, original, &mut renaming);
        rename::words(name_map, &mapped_path, original, &mut renaming);
        let renamed = renaming.apply(path, original);
        let text = Renaming {
            edits: edits_for(&renamed, &late),
            ..Renaming::default()
        }
        .apply(path, &renamed);
        claims.retain(|claim| text.contains(&claim.edit.1));
        let path = self
            .branch
            .files
            .stored_path(path)
            .unwrap_or_else(|_| path.to_owned());
        CopiedText {
            name_map: name_map.clone(),
            mapped_path,
            path,
            address: address.to_owned(),
            original: original.to_owned(),
            secrets: passwords::find(&text)
                .into_iter()
                .map(|password| password.value)
                .collect(),
            text,
            doubts: renaming.doubts,
            guesses: renaming.guesses,
            claims,
            replaced,
        }
    }

    /// Makes the changes of `--value` to the files of `plan` that hold copied text.
    pub fn set_values(&mut self, plan: &mut Plan) -> Result<()> {
        let mut unset = Vec::new();
        for change in plan
            .changes
            .iter_mut()
            .filter(|change| self.has_copied_into(change.path.as_str()))
        {
            let (path, Some(file)) = (change.path.as_str(), &mut change.file) else {
                continue;
            };
            for (key, new) in self.inputs.values_in(path) {
                let text = file.text().unwrap_or_default();
                // What takes the place of a secret is one, whatever it looks like.
                let replaced = value::span(&Document::parse(path, text)?, key).unwrap_or_default();
                if passwords::find(text)
                    .iter()
                    .any(|password| replaced.contains(&password.span.start))
                {
                    plan.secret_answers.insert(new.to_owned());
                }
                let edited = match value::set(path, text, key, new) {
                    Err(error) if error.code == "unmatched-value" => {
                        unset.push(UnusedInput::new(&format!("{path}:{key}"), error));
                        continue;
                    }
                    edited => edited?,
                };
                if plan
                    .insertions
                    .get_mut(path)
                    .is_some_and(|inserted| !inserted.revise(replaced.start, &edited))
                {
                    return Err(Error::usage(
                        "unmatched-value",
                        format!("--value: `{key}` of {path} is in no entry of the new cluster's"),
                    )
                    .hint("--dry-run without it shows the new entry"));
                }
                file.bytes = edited.into_bytes().into();
            }
        }
        self.unset = unset;
        Ok(())
    }

    /// Every password of the copied text, as the sibling has it.
    pub fn secrets(&self) -> impl Iterator<Item = String> {
        self.copies
            .iter()
            .flat_map(|copy| passwords::find(&copy.original))
            .map(|password| password.value)
    }

    /// The `--replace` and `--value` that nothing copied answers to.
    pub fn unmatched(&self) -> Vec<UnusedInput> {
        let matched: HashSet<_> = self.copies.iter().flat_map(|copy| &copy.replaced).collect();
        let replaced = self
            .inputs
            .replace
            .keys()
            .filter(|old| !matched.contains(&old.as_str()));
        let is_in_copy = |place: &str| {
            self.copies
                .iter()
                .any(|copy| place.starts_with(&format!("{}:", copy.path)))
        };
        let values = self.inputs.value.keys().filter(|place| !is_in_copy(place));
        replaced
            .map(|old| UnusedInput::new(old, self.unmatched_replace(old)))
            .chain(values.map(|place| UnusedInput::new(place, self.unmatched_value(place))))
            .chain(self.unset.iter().cloned())
            .collect()
    }

    fn unmatched_replace(&self, old: &str) -> Error {
        let is_mistyped_secret = text::nearest(old, self.secrets()).is_some()
            || self
                .inputs
                .value
                .iter()
                .any(|(place, new)| &**new == old && secret::is_secret(place, new));
        let old = if is_mistyped_secret {
            secret::HIDDEN
        } else {
            old
        };
        let hint = if self.copies.is_empty() {
            "it changes what is copied from another cluster, and nothing is; see --like"
        } else {
            "it matches whole words; --dry-run without it lists what there is to replace"
        };
        Error::usage(
            "unmatched-replace",
            format!("--replace {old}: nothing copied has that text"),
        )
        .hint(hint)
    }

    fn unmatched_value(&self, place: &str) -> Error {
        let file = place.split(':').next().unwrap_or_default();
        Error::usage(
            "unmatched-value",
            format!("--value {place}: nothing was copied into that file"),
        )
        .hints(text::did_you_mean(
            file,
            self.copies.iter().map(|copy| &copy.path),
        ))
        .hint("give the path of the new cluster's file, from the repository's root")
    }
}
