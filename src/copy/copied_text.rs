//! One text that was copied from another cluster.

use std::sync::Arc;

use super::renaming::Doubt;
use crate::compare::{self, MappedPath, NameMap, PeerFile};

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

    pub fn counterparts(&self) -> Vec<Option<Arc<PeerFile>>> {
        compare::peer_files(&self.name_map, &self.mapped_path)
    }
}
