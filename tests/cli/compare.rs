//! `incubate compare`.

use serde_json::json;

use crate::support::fleets::{self, NORTH};
use crate::support::shapes::Shape;
use crate::support::{each, snapshot};

#[test]
fn clusters_that_differ_only_in_their_names_have_no_difference() {
    for shape in Shape::ALL {
        assert_eq!(
            shape.fleet().json(0, "compare north-1 south-1")["differences"],
            json!([]),
            "{shape:?}"
        );
    }
}

#[test]
fn apps_and_values_come_with_their_files_and_lines() {
    let fleet = Shape::Overlays.fleet();
    fleet.merged("app remove logs --cluster south-1 --yes");
    fleet
        .edit(
            "apps/dns/overlays/south-1/settings.yaml",
            "owner: south-1",
            "owner: us\n  password: hush",
        )
        .commit();
    snapshot("compare_text", fleet.run("compare north-1 south-1").ok());
    snapshot(
        "compare_markdown",
        fleet.run("compare north-1 south-1 --format markdown").ok(),
    );
    let place = |cluster: &str| format!("apps/dns/overlays/{cluster}/settings.yaml");
    assert_eq!(
        fleet.json(0, "compare north-1 south-1 --app dns")["differences"],
        json!([
            {
                "app": "dns", "key": "data.owner",
                "left": {"path": place("north-1"), "line": 6, "value": "north-1"},
                "right": {"path": place("south-1"), "line": 6, "value": "us"},
            },
            {"app": "dns", "key": "data.password", "left": null, "right": {"path": place("south-1"), "line": 7, "value": "***"}},
        ])
    );
}

#[test]
fn across_envs_the_branch_and_the_namespace_are_names_too_and_a_chart_may_differ() {
    let fleet = fleets::team();
    fleet
        .edit("charts/dns/Chart.yaml", "0.1.0", "0.2.0")
        .commit();
    let differences = &fleet.json(0, &format!("compare k8s-north-stg-eu1 {NORTH}"))["differences"];
    assert_eq!(
        each(differences, "key"),
        ["version", "gateway", "auth.clientId"]
    );
}

#[test]
fn a_misspelt_cluster_or_app_gets_a_suggestion() {
    let fleet = Shape::Overlays.fleet();
    fleet.run("compare north-1 soth-1").exits(1).says("south-1");
    fleet
        .run("compare north-1 south-1 --app lgos")
        .exits(2)
        .says("they run dns, logs");
}
