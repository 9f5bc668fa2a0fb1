//! What differs among clusters beyond their names. The review list, the rules on copied values and
//! `compare` all line values up here.

mod claim_keys;
pub mod clusters;
pub mod fields;
pub mod identity;
pub mod leaves;
mod mapped_name;
mod name_map;
mod normalizer;
mod pairing;
mod path_words;
mod paths;
mod peer_files;
pub mod peers;
pub mod shapes;
mod side_by_side;
pub mod tokens;
mod votes;
pub mod words;

pub use claim_keys::CLAIM_KEYS;
pub use votes::vote;

pub use path_words::path_word;

pub use paths::{map_path, new_path, peer_file, peer_files};

pub use mapped_name::{NamePart, Slot, Word};

pub use name_map::NameMap;
pub use normalizer::{Normalized, NormalizedSet, Normalizer};
pub use path_words::PathWord;
pub use paths::{MappedPath, counterpart, moved};
pub use peer_files::{PeerFile, PeerFiles};
pub use peers::parts;
pub use side_by_side::{ClusterFile, Column, SideBySide};
pub use votes::Votes;
