//! What differs among clusters beyond their names.
mod name_map;
mod path_words;
mod paths;
mod peer_files;
pub mod peers;
pub mod sites;
pub mod tokens;
mod votes;

pub use name_map::{NameMap, NamePart, Slot, Word};
pub use path_words::PathWord;
pub use paths::{MappedPath, moved};
pub use peer_files::{PeerFile, PeerFiles};
pub use votes::Votes;
