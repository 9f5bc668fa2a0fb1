//! What is in a file, which files have a text, and which paths a file refers to. Nothing is read
//! until it is asked for, and a blob is read and parsed once, however many trees have it.

mod commits;
mod contents;
mod kustomize;
mod names;
mod references;
mod referrers;

pub use commits::Commits;
pub use contents::{Index, Unread};
pub use kustomize::PathRole;
pub use names::{Names, is_distinctive};
pub use references::{
    MOST_SEARCHED_BYTES, listed_in_kustomization, may_be_path, meanings, references,
};
pub use referrers::{WILDCARDS, with_referrers};
