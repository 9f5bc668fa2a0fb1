//! incubate writes and checks the files that put a cluster under Argo CD's app-of-apps pattern.
//!
//! One way through: flags, the wizard or a batch file make a `request`; a `plan` says which files change,
//! given the `settings` and the `fleet`; the `rules` judge it; `cli` previews it and `git` commits it.

#![deny(unsafe_code)]

mod batch;
mod cli;
mod error;
mod files;
mod finding;
mod fleet;
mod forge;
mod git;
mod helm;
mod interrupt;
mod names;
mod path;
mod plan;
mod process;
mod repo_url;
mod request;
mod rules;
mod secret;
mod settings;
mod text;
mod yaml;

fn main() -> std::process::ExitCode {
    cli::main()
}
