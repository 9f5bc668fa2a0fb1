//! Models a new cluster on a sibling: copies its files as bytes, renames what follows the name, and
//! lists what is particular to the sibling. The other clusters are the peers to which is which.

mod cache;
mod copier;
mod destination;
mod parent;
pub mod passwords;
mod rename;
mod review_list;
pub mod secrets;
mod value;

pub use cache::{FleetCache, PeerFile};
pub use copier::{Copier, missing_chart};
