//! What differs among clusters beyond their names. The review list, the rules on copied values and
//! `compare` all line values up here.

mod blanks;
pub mod clusters;
pub mod facts;
pub mod fields;
pub mod identity;
mod lineup;
mod name_map;
mod pairing;
mod path_words;
mod paths;
mod peer_files;
pub mod peers;
pub mod sites;
pub mod tokens;
mod votes;

pub use blanks::{Blanked, BlankedSet, Blanks};
pub use lineup::{ClusterFile, Column, Lineup};
pub use name_map::{NameMap, NamePart, Slot, Word};
pub use path_words::PathWord;
pub use paths::{MappedPath, counterpart, moved};
pub use peer_files::{PeerFile, PeerFiles};
pub use peers::parts;
pub use votes::Votes;
