//! What differs among clusters beyond their names.
mod name_map;
pub mod peers;
pub mod sites;
pub mod tokens;

pub use name_map::{MappedPath, NameMap, Slot, Votes, Word, moved};
