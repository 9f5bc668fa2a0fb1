//! The built binary, run as a user runs it. An `#[ignore]` names what a test needs beyond git.

#![cfg(unix)]

mod support;

mod add;
mod amend;
mod argocd;
mod attributes;
mod batch;
mod catalog;
mod check;
mod claims;
mod compare;
mod confinement;
mod contexts;
mod diff;
mod durability;
mod edits;
mod elsewhere;
mod facts;
mod findings;
mod fixes;
mod forges;
mod generated;
mod generators;
mod graph;
mod helm;
mod imports;
mod inferred;
mod inferred_apps;
mod inferred_losses;
mod inferred_paths;
mod inferred_steps;
mod init;
mod intent;
mod layouts;
mod like;
mod losses;
mod manual;
mod modules;
mod one_name;
mod online;
mod ownership;
mod per_cluster;
mod properties;
mod publish;
mod refresh;
mod remove;
mod repositories;
mod reruns;
mod roll_out;
mod rules;
mod settings;
mod sight;
mod team_steps;
mod wizard;
