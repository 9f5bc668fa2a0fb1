//! Where each cluster runs its own Argo CD, destinations, names and rules all agree on that.

use crate::support::fleets::{self, NORTH, NORTH_VALUES};
use crate::support::{Dir, URL, each};

fn per_cluster() -> Dir {
    let fleet = fleets::ours();
    fleet
        .write(
            ".incubate/config.yaml",
            format!("version: 1\nrepoURL: {URL}\nargocdPerCluster: true\n"),
        )
        .commit();
    fleet
}

#[test]
fn a_new_cluster_deploys_to_itself_and_is_not_registered() {
    let fleet = per_cluster();
    let steps = &fleet.json(0, "add --env prd --cluster edge-1")["changes"][0]["steps"];
    assert!(!each(steps, "id").contains(&"register".to_owned()));
    let values = fleet.show(
        "onboard/prd/edge-1",
        "values/prd/incubator-infra-edge-1-values.yaml",
    );
    assert!(values.contains("destination: in-cluster"), "{values}");
}

#[test]
fn two_clusters_may_both_deploy_to_in_cluster() {
    let fleet = per_cluster();
    fleet
        .merged("add --env prd --cluster edge-1")
        .merged("add --env prd --cluster edge-2");
    assert_eq!(each(&fleet.json(0, "check")["findings"], "rule"), [""; 0]);
    fleet.write(".incubate/config.yaml", "version: 1\n");
    assert_eq!(
        each(&fleet.json(1, "check")["findings"], "rule"),
        ["shared-destination"]
    );
}

#[test]
fn a_batch_accepts_the_names_that_single_runs_accept() {
    let rows = b"env,cluster\nprd,edge-1\nadmin,edge-1\n";
    fleets::ours()
        .run_with("add --from - --dry-run", rows)
        .exits(2)
        .says("so their names must differ");
    per_cluster().run_with("add --from - --dry-run", rows).ok();
}

#[test]
fn outside_the_convention_clusters_that_deploy_to_themselves_may_name_their_children_alike() {
    let fleet = fleets::team();
    fleet.write(
        ".incubate/config.yaml",
        "version: 1\nchildren: {key: tools, name: '{app}'}\n",
    );
    let clusters = fleets::UNITS.map(|unit| {
        (
            NORTH.replace("north", unit),
            NORTH_VALUES.replace("north", unit),
        )
    });
    for (_, values) in &clusters {
        fleet.edit(values, "appSpec", "tools");
    }
    assert_eq!(
        each(&fleet.json(1, "check")["findings"], "rule"),
        ["duplicate-application"; 2]
    );
    for (name, values) in &clusters {
        fleet.edit(values, &format!("name: {name}"), "name: in-cluster");
    }
    assert_eq!(each(&fleet.json(0, "check")["findings"], "rule"), [""; 0]);
}
