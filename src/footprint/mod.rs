//! What belongs to a cluster: its own files, its entries in shared files, and the app of each.
//!
//! `Owners` answers from a path to its cluster, and `Footprint` from a cluster to all that it has.

mod apps;
mod by_name;
mod elements;
mod entries;
mod entry_finder;
mod finder;
mod own_place;
mod owners;
mod parts;
mod referring_items;

pub use apps::app_in_name;
pub use entries::Entries;
pub use entry_finder::SharedEntry;
pub use finder::{FootprintFinder, ValuesFiles};
pub use own_place::OwnPlace;
pub use owners::Owners;
pub use parts::{Evidence, Footprint, OwnEntry, OwnFile, Role};
pub use referring_items::{PathSet, items_referring_to};
