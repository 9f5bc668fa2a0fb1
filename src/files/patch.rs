//! The difference that changes make to a tree.

use super::Files;
use crate::error::Result;
pub use crate::git::patch::Part;
use crate::git::patch::{self, Edit};
use crate::git::{Change, File};

pub struct Patch(Vec<(Part, Vec<u8>)>);

impl Patch {
    pub fn between(path: &str, old: &str, new: &str) -> Result<Self> {
        patch::between(&[Edit {
            path,
            old: Some(File::plain(old)),
            new: Some(File::plain(new)),
        }])
        .map(Self)
    }

    /// What makes each change to `base`. Every file first passes through `shown`.
    pub fn of(
        base: &Files,
        changes: &[Change],
        shown: impl Fn(&str, File) -> File,
    ) -> Result<Self> {
        let mut edits = Vec::new();
        for Change { path, file } in changes {
            let path = path.as_str();
            edits.push(Edit {
                path,
                old: base.blob(path)?.map(|file| shown(path, file)),
                new: file.clone().map(|file| shown(path, file)),
            });
        }
        patch::between(&edits).map(Self)
    }

    pub fn parts(&self) -> &[(Part, Vec<u8>)] {
        &self.0
    }

    /// For `git apply`.
    pub fn bytes(&self) -> Vec<u8> {
        self.0
            .iter()
            .flat_map(|(_, bytes)| bytes)
            .copied()
            .collect()
    }
}
