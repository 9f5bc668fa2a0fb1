//! incubate writes and checks the files that put a cluster under Argo CD's app-of-apps pattern.
//!
//! One way through: flags, the wizard or a batch file make a `request`; a `plan` says which files
//! change, given the `settings` and the `fleet`; the `rules` judge it; `cli` previews it and `git`
//! commits it.

#![deny(unsafe_code)]

mod app_list;
mod argo;
mod cli;
mod compare;
mod copy;
mod error;
mod files;
mod finding;
mod fleet;
mod footprint;
mod forge;
mod git;
mod impact;
mod index;
mod interrupt;
mod layout;
mod memo;
mod names;
mod ops;
mod parallel;
mod path;
mod plan;
mod planners;
mod process;
mod repo_url;
mod request;
mod review;
mod rules;
mod sandbox;
mod secret;
mod settings;
mod shell;
mod source_text;
mod steps;
mod text;
mod yaml;

/// Parsing a fleet is mostly small allocations on every core, at which this beats the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
