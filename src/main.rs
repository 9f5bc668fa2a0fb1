#![allow(dead_code, unused_imports)]
mod error;
mod files;
mod finding;
mod fleet;
mod git;
mod helm;
mod interrupt;
mod names;
mod path;
mod process;
mod repo_url;
mod rules;
mod settings;
mod text;
mod yaml;
fn main() {}
