//! App lists: a values file whose entries a chart turns into a cluster's Applications.

mod chart;
pub mod edit;
mod entry;
mod form;
mod key_names;
mod list;
pub mod other_kind;
pub mod toggle;
mod values;

pub use chart::Chart;
pub use entry::Entry;
pub use form::Form;
pub use key_names::{
    GitSource, is_inline, is_repo_key, is_revision_key, key_has, may_be_revision_key,
};
pub use list::{AppList, CLUSTER_SPEC, FOLDER_KEYS, FolderKey, Keys, TEAM_SPEC};
pub use values::Values;
