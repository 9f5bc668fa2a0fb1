//! Models a new cluster on a sibling: copies its files as bytes, renames what follows the name, and
//! lists what is particular to the sibling. The other clusters show which is which.

mod aim;
mod aim_app_list;
mod cache;
mod claims;
mod copied_text;
mod copier;
mod entries;
mod env_branch;
mod fact_names;
mod files;
mod generators;
mod git_sources;
mod hub;
mod known_values;
mod not_copied;
mod parent;
pub mod passwords;
mod rename;
mod renaming;
mod review_items;
mod review_list;
mod selection;
#[cfg(test)]
mod tests;
mod texts;
mod twins;
mod validity;
mod value;
mod values_file;
mod written_file;

pub use cache::FleetCache;
pub use copier::Copier;
pub use known_values::known_value;
pub use parent::parent_differences;
pub use values_file::missing_chart;
