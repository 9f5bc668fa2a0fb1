//! Models a new cluster on a sibling: copies its files as bytes, renames what follows the name, and
//! lists what is particular to the sibling. The other clusters are the peers to which is which.

mod answers;
mod applications;
mod cache;
mod copied_text;
mod copier;
mod destination;
mod env_branch;
mod files;
mod git_sources;
mod holdings;
mod items;
mod not_copied;
mod parent;
pub mod passwords;
mod rename;
mod renaming;
mod review_list;
#[cfg(test)]
mod tests;
mod validity;
mod value;
mod written_file;

pub use cache::FleetCache;
pub use copier::{Copier, missing_chart};
pub use parent::parent_differences;
