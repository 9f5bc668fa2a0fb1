//! The gate judges a plan alike in every layout.

use itertools::Itertools;

use super::{Planned, judge, with_plans};
use crate::argo::Build;
use crate::files::Change;
use crate::fleet::Fleet;
use crate::impact::Impact;
use crate::path::RepoPath;
use crate::plan::Plan;
use crate::planners::fixture::{self, SHAPES, Shape, application, copy, with};
use crate::planners::remove;

/// The rules that find something in `plan`.
fn rules_against(fleet: &Fleet, plan: &Plan) -> Vec<&'static str> {
    let after = with_plans(fleet, [("main", plan)]).unwrap();
    let impact = Impact::of_plan(fleet, &after, "main", plan, Build::Nothing).unwrap();
    let report = judge(
        &[Planned {
            plan,
            impact: &impact,
        }],
        || (),
    )
    .unwrap();
    report
        .findings
        .iter()
        .map(|finding| finding.rule)
        .sorted()
        .dedup()
        .collect()
}

fn broken_application() -> Change {
    Change::text(
        "shared/extra.yaml",
        &application("extra", "path: nowhere", "south-2"),
    )
}

#[test]
fn a_sound_plan_passes_whatever_was_wrong_before() {
    for shape in SHAPES {
        let fleet = with(&shape.fleet(), &[broken_application()]);
        let north = fixture::cluster(&fleet, "north-1");
        for plan in [
            copy(&fleet, "west-3", &[]),
            remove::cluster(north, Build::Nothing).unwrap(),
            remove::app(&[north], "web", Build::Nothing).unwrap(),
        ] {
            assert_eq!(rules_against(&fleet, &plan), [""; 0], "{shape:?}");
        }
    }
}

#[test]
fn a_fault_that_the_plan_brings_is_found() {
    for shape in SHAPES {
        let fleet = shape.fleet();
        let mut plan = copy(&fleet, "west-3", &[]);
        plan.changes.push(broken_application());
        assert_eq!(rules_against(&fleet, &plan), ["path-missing"], "{shape:?}");
    }
}

#[test]
fn a_name_that_differs_only_in_case_is_found() {
    let fleet = Shape::Sets.fleet();
    assert!(rules_against(&fleet, &copy(&fleet, "South-2", &[])).contains(&"name-case"));
}

/// `south-2` is neither the sibling nor named by the plan, so only the byte search brings it in.
#[test]
fn a_collision_with_an_unrelated_cluster_is_found() {
    let fleet = Shape::Overlays.fleet();
    let aimed = |cluster: &str, name: &str, server: &str| {
        let text = application(name, &format!("path: apps/web/overlays/{cluster}"), "NAME");
        let text = text.replace("name: NAME", &format!("server: https://{server}"));
        Change::text(&format!("clusters/{cluster}/web.yaml"), &text)
    };
    let gone = Change {
        path: RepoPath::new("clusters/south-2/dns.yaml").unwrap(),
        file: None,
    };
    let fleet = with(&fleet, &[aimed("south-2", "shop", "192.0.2.1"), gone]);
    for (name, server, expected) in [
        ("shop", "192.0.2.3", &["duplicate-application"][..]),
        ("web", "192.0.2.1", &["shared-destination"]),
        ("web", "192.0.2.3", &[]),
    ] {
        let mut plan = copy(&fleet, "west-3", &["dns"]);
        let own = aimed("west-3", name, server);
        plan.changes.retain(|change| change.path != own.path);
        plan.changes.push(own);
        assert_eq!(rules_against(&fleet, &plan), expected, "{name} at {server}");
    }
}
