//! Where renaming by search and replace goes wrong.

use super::*;

/// Clusters of prd under names that are hazards, each a copy of north with `text` as an override.
fn with_clusters(names: &[&str], text: &str) -> Dir {
    let fleet = fleets::team();
    for name in names {
        fleet.merged(&format!(
            "add --env prd --cluster {name} --like {NORTH} --without dns,logs,scaler"
        ));
        fleet
            .write(
                &format!("overrides/{name}/certs/values.yaml"),
                text.replace("CLUSTER", name),
            )
            .commit();
    }
    fleet
}

#[test]
fn a_name_inside_a_longer_word_or_name_stays() {
    let fleet = with_clusters(
        &["base", "edge"],
        "cluster: CLUSTER\nengine: database\nimage: base\n",
    );
    fleet.run("add --env prd --cluster core --like base").ok();
    assert_eq!(
        fleet.show("onboard/prd/core", "overrides/core/certs/values.yaml"),
        "cluster: core\nengine: database\nimage: base\n"
    );

    let fleet = with_clusters(
        &["eu-cm", "eu-cm-dev"],
        "issuer: CLUSTER-ca\nmirror: eu-cm-dev\n",
    );
    assert_eq!(
        listed(&fleet, "add --env prd --cluster us-cm --like eu-cm"),
        ["eu-cm-dev"]
    );
    assert_eq!(
        fleet.show("onboard/prd/us-cm", "overrides/us-cm/certs/values.yaml"),
        "issuer: us-cm-ca\nmirror: eu-cm-dev\n"
    );
}

#[test]
fn a_name_that_every_cluster_mentions_is_left_and_asked_about() {
    let fleet = fleets::team();
    on_every_cluster(
        &fleet,
        "prd",
        "certs/values.yaml",
        ["hub: k8s-north-prd-eu1\n"; 3],
    );
    assert_eq!(listed_for_east(&fleet), [NORTH]);
    assert_eq!(
        on_east(&fleet, "certs/values.yaml"),
        format!("hub: {NORTH}\n")
    );
}

#[test]
fn what_renaming_cannot_reach_is_listed() {
    let fleet = fleets::team();
    on_north(
        &fleet,
        "certs/values.yaml",
        &format!("backup:\n  repo: s3:backups/{NORTH}\n"),
    );
    fleet.write(
        &format!("overrides/{NORTH}/dns/values.yaml"),
        [b"# Gr\xfc\xdfe\nowner: ", NORTH.as_bytes()].concat(),
    );
    let findings = &fleet
        .commit()
        .json(0, &format!("{ADD} --without logs,scaler"))["findings"];
    assert_eq!(each(findings, "rule"), ["review-name"; 2]);
    assert_eq!(each(findings, "token"), [NORTH]);
}

#[test]
fn a_folder_that_a_kept_app_refers_to_comes_along() {
    let fleet = fleets::team();
    on_north(&fleet, "dns/kustomization.yaml", "resources: [../base]\n");
    on_north(
        &fleet,
        "base/kustomization.yaml",
        "resources: [../deeper/a.yaml]\n",
    );
    on_north(&fleet, "deeper/a.yaml", "a: 1\n");
    fleet
        .commit()
        .run(&format!("{ADD} --without logs,scaler"))
        .ok();
    assert_eq!(
        fleet.git(&format!("ls-tree --name-only {BRANCH}:overrides/{EAST}")),
        "base\ncerts\ndeeper\ndns"
    );
}

#[test]
fn a_revision_that_is_no_branch_of_the_fleet_stays() {
    let fleet = fleets::team();
    let pins = [
        "values: {revision: canary}",
        "targetRevision: dns-2.14.0",
        "chartRepo: https://charts.example.com\n    revision: stable/1",
    ];
    for (app, pin) in ["certs", "dns", "logs"].iter().zip(pins) {
        fleet.edit(
            NORTH_VALUES,
            &format!("name: {app}\n"),
            &format!("name: {app}\n    {pin}\n"),
        );
    }
    fleet
        .edit(
            NORTH_VALUES,
            "targetRevision: main",
            "targetRevision: release/2026.11",
        )
        .commit();
    assert!(listed(&fleet, ADD).contains(&"release/2026.11".to_owned()));
    let written = fleet.added(BRANCH);
    assert!(
        pins.iter()
            .chain(&["release/2026.11"])
            .all(|pin| written.contains(pin)),
        "{written}"
    );
}

#[test]
#[ignore = "needs Helm"]
fn a_cluster_that_is_addressed_by_its_server_needs_its_own() {
    let fleet = fleets::team().with_helm();
    fleet.edit(
        fleets::TEAM_TEMPLATE,
        "name: {{ $cluster.destination.name | quote }}",
        "server: {{ $cluster.destination.server }}",
    );
    for (number, unit) in UNITS.iter().enumerate() {
        let server = format!("  destination:\n    server: https://192.0.2.{number}\n");
        fleet.edit(
            &NORTH_VALUES.replace("north", unit),
            "  destination:\n",
            &server,
        );
    }
    for project in ["sre", "sec"] {
        fleet.edit(
            &format!("projects/{project}.yaml"),
            "{name: \"*\"",
            "{server: \"*\"",
        );
    }
    fleet.commit().run("check --render").ok();
    fleet
        .run(&format!("{ADD} --dry-run --verbose"))
        .ok()
        .prints("+    server: https://INCUBATE_TODO.invalid\n")
        .says("give the new one with --destination");
    fleet
        .run(&format!("{ADD} --destination https://192.0.2.9"))
        .ok();
    assert!(fleet.added(BRANCH).contains(&format!(
        "    server: https://192.0.2.9\n    name: {EAST}\n"
    )));
}

#[test]
fn the_envs_branch_is_mapped_under_any_name_and_only_in_this_repository() {
    let fleet = fleets::team();
    let more = "policies:\n  url: https://git.example.com/policies.git\n  branch: main\nvaluesRevision: main\nteamSpec:";
    fleet.edit(NORTH_VALUES, "teamSpec:", more).commit();
    fleet
        .run(&format!("add --env stg --cluster east-1 --like {NORTH}"))
        .ok();
    assert!(
        fleet
            .added("onboard/stg/east-1")
            .contains("  branch: main\nvaluesRevision: develop\n")
    );
}
