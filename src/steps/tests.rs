//! The steps of each layout, for the same changes.

use itertools::Itertools;

use super::{Merge, Step, arriving, leaving};
use crate::argo::Build;
use crate::fleet::Fleet;
use crate::git::{Base, Oid};
use crate::impact::{self, Impact};
use crate::plan::Plan;
use crate::planners::fixture::{self, SHAPES};
use crate::planners::remove;

/// The steps that `make` gives for `plan`, with the commands of each.
fn shown(fleet: &Fleet, plan: &Plan, make: fn(&Merge<'_>, &Impact<'_>) -> Vec<Step>) -> String {
    let after = fixture::with(fleet, &plan.changes);
    let impact = Impact::of_plan(fleet, &after, "main", plan, Build::Nothing).unwrap();
    let base = Base {
        branch: "main".into(),
        source: "main".into(),
        commit: Oid::ZERO_SHA1,
    };
    let merge = Merge {
        fleet,
        remote: None,
        upstream: None,
        branch: "review",
        base: &base,
        is_pushed: false,
        is_local: true,
        pull_request_url: None,
        is_bare: false,
    };
    let lines = |step: &Step| {
        let commands = step.commands.iter().filter(|_| step.id != "merge");
        format!(
            "  {}\n{}",
            step.id,
            commands.map(|command| format!("    {command}\n")).join("")
        )
    };
    make(&merge, &impact).iter().map(lines).collect()
}

fn in_each_layout(
    plan: fn(&Fleet) -> Plan,
    make: fn(&Merge<'_>, &Impact<'_>) -> Vec<Step>,
) -> String {
    let steps = SHAPES.map(|shape| {
        let fleet = shape.fleet();
        format!("{shape:?}\n{}", shown(&fleet, &plan(&fleet), make))
    });
    steps.join("\n")
}

#[test]
fn a_new_cluster() {
    insta::assert_snapshot!(in_each_layout(
        |fleet| fixture::copy(fleet, "west-3", &[]),
        |merge, impact| arriving::of_clusters(merge, impact).unwrap(),
    ));
}

#[test]
fn a_removed_cluster() {
    insta::assert_snapshot!(in_each_layout(
        |fleet| remove::cluster(fixture::cluster(fleet, "north-1"), Build::Nothing).unwrap(),
        |merge, impact| leaving::of_cluster(merge, impact, &impact::removed_by(impact).unwrap()),
    ));
}

#[test]
fn a_removed_app() {
    insta::assert_snapshot!(in_each_layout(
        |fleet| remove::app(&[fixture::cluster(fleet, "north-1")], "web", Build::Nothing).unwrap(),
        |merge, impact| leaving::of_app(merge, &impact::removed_by(impact).unwrap()),
    ));
}
