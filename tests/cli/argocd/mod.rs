//! What incubate writes and prints, put to a real Argo CD. `tests/lab/run` says what that needs.

mod lab;
mod steps;
mod tutorial;

mod graph;
mod keeping;
mod offboarding;
mod onboarding;
mod platform;
mod rejections;
mod shapes;
mod sources;

use crate::support::{Dir, fleets};

/// The default apps come from upstream Helm repositories, which the lab cannot reach.
const NO_DEFAULT_APPS: &str = "--without cert-manager,external-dns,fluent-bit";

/// A fleet of incubate's making that Argo CD can read from inside the lab.
fn our_fleet() -> Dir {
    fleets::ours_at(Dir::url).with_helm()
}
