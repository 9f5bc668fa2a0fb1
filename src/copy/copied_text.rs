//! One text that was copied from another cluster.

use std::sync::Arc;

use super::renaming::{Claim, Doubt};
use crate::compare::{self, MappedPath, NameMap, PeerFile};
use crate::fleet::Branch;

pub struct CopiedText<'a> {
    pub name_map: Arc<NameMap<'a>>,
    pub mapped_path: MappedPath,
    /// The file that it goes into.
    pub path: String,
    /// Where in that file it goes, if it is not the whole of it.
    pub address: String,
    pub original: String,
    pub text: String,
    pub doubts: Vec<Doubt>,
    pub guesses: Vec<[String; 2]>,
    /// The sibling's destinations and Application names that `text` no longer has.
    pub claims: Vec<Claim>,
    /// The old texts of `--replace` that were found in it.
    pub replaced: Vec<&'a str>,
    /// The passwords in `text`.
    pub secrets: Vec<String>,
}

impl CopiedText<'_> {
    /// False between a cluster's two kinds: what the one says of it is true of the other.
    pub fn is_foreign(&self) -> bool {
        !self
            .name_map
            .sibling
            .id()
            .is_same_cluster(&self.name_map.target.id)
    }

    /// Whether it is an entry of a shared file.
    pub fn is_entry(&self) -> bool {
        let Branch { files, owners, .. } = self.name_map.sibling.branch;
        files.has_file(&self.path) && owners.of(&self.path).is_none()
    }

    pub fn counterparts(&self) -> Vec<Option<Arc<PeerFile>>> {
        compare::peer_files(&self.name_map, &self.mapped_path)
    }
}
