//! The repository. Objects and refs go through git2. Finding the repository, its configuration,
//! attributes, identity, signing and the network go through the user's own `git`, which alone
//! honours all of them.

mod attributes;
mod base;
mod commit;
mod config;
mod create;
mod file;
mod history;
mod index;
mod lfs;
mod names;
mod open;
mod other_repository;
pub mod patch;
mod remote;
mod repo;
mod run;
mod ssh;
mod trees;

pub use names::{digest, id_of, is_branch_name, short};

pub use remote::{fetch, push, remote, remote_at};

pub use index::{ignored, staged, submodules};

pub use history::{
    commits, conflict, differences, entry_at, mainline, merge_base, names_parent, recorded,
};

pub use create::{configure, create, created_in, resume, start};

pub use commit::{advance_branch, checked_out_in, commit, committer};

pub use base::{
    base, branch_in_the_way, branch_names, branches_starting, default_base, default_branch,
    has_commits, head_branch, local_tip, remote_tip, review_tip, revision,
};

pub use attributes::{attributes_of, encoded_files};

pub use file::Object;

pub use other_repository::{Target, fetch_into, open_other, target};
pub use repo::Repo;

pub use attributes::{ATTRIBUTES_FILE, ChangeAttributes};
pub use base::Base;
pub use commit::{Committer, Created};
pub use create::{NewBranch, is_half_made};
pub use file::{Action, Change, File, FileChange, Mode};
pub use git2::Oid;
pub use history::Recorded;
pub use lfs::is_lfs_pointer;
pub use remote::{Depth, Remote};
