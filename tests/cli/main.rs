//! The built binary, run as a user runs it. An `#[ignore]` names what a test needs beyond git.

#![cfg(unix)]

mod support;

mod add;
mod argocd;
mod batch;
mod catalog;
mod check;
mod durability;
mod helm;
mod init;
mod layouts;
mod like;
mod manual;
mod properties;
mod publish;
mod remove;
mod repositories;
mod roll_out;
mod rules;
mod settings;
mod wizard;
