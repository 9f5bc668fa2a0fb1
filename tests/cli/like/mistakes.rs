//! The kinds of mistake that real histories show, A to I, each prevented or listed.

use serde_json::Value;

use super::*;

#[test]
fn a_another_clusters_name_is_renamed_in_every_spelling_or_listed() {
    let fleet = fleets::team();
    let text = |name: &str| {
        let shouted = name.replace('-', "_").to_uppercase();
        format!(
            "# For {name}.\nclient: argocd-{name}\nwriteBackBranch: images-{name}\nvariable: {shouted}_URL\nfile: /overrides/{name}/dns/values.yaml\n# As on k8s-west-stg-eu1.\n"
        )
    };
    on_north(&fleet, &format!("certs/{NORTH}.yaml"), &text(NORTH));
    assert_eq!(listed_for_east(fleet.commit()), ["k8s-west-stg-eu1"]);
    assert_eq!(on_east(&fleet, &format!("certs/{EAST}.yaml")), text(EAST));
}

#[test]
fn b_a_siblings_working_branch_is_not_inherited() {
    let fleet = fleets::team();
    for file in [NORTH_PARENT, NORTH_VALUES] {
        fleet.edit(file, "targetRevision: main", "targetRevision: try/new-dns");
    }
    fleet.commit().run(ADD).ok();
    assert_eq!(
        fleet
            .added(BRANCH)
            .matches("targetRevision: main\n")
            .count(),
        2
    );
}

fn refusal(fleet: &Dir) -> Value {
    let report = fleet
        .commit()
        .run(&format!("{ADD} --format json"))
        .exits(1)
        .json();
    assert_eq!(fleet.git("branch --list onboard/*"), "");
    report
}

#[test]
fn c_a_siblings_wrong_path_is_refused() {
    let fleet = fleets::team();
    fleet.edit(
        NORTH_VALUES,
        "overrides/k8s-north-prd-eu1/dns",
        "overrides/k8s-nroth-prd-eu1/dns",
    );
    assert!(each(&refusal(&fleet)["findings"], "rule").contains(&"path-missing".to_owned()));
}

#[test]
fn d_an_empty_values_file_is_no_model() {
    let fleet = fleets::team();
    assert_eq!(
        each(&refusal(fleet.write(NORTH_VALUES, ""))["findings"], "rule"),
        ["values-file-empty"]
    );
    fleet
        .run("add --env prd --cluster k8s-north-prd-eu2")
        .ok()
        .says("Modelled on k8s-south-prd-eu1");
}

#[test]
fn e_the_siblings_identity_is_listed() {
    let fleet = fleets::team();
    let text = "args: ['--proxy=http://192.0.2.9:3128', '--tenant-id=t-4471']\nrole: arn:aws:iam::123456789012:role/dns\n\
        url: https://login.example.org/0b1f6c1e-7a52-4c3d-9e80-5d2a41f6b7c9/v2\nbackup: s3://heron-backups/daily\n\
        listen: 0.0.0.0\nresolver: 8.8.8.8\nstore: loki.monitoring.svc.cluster.local\nimage: ghcr.io/acme/dns:1.2.3\n";
    on_north(&fleet, "certs/values.yaml", text);
    let mut tokens = listed_for_east(fleet.commit());
    tokens.sort();
    assert_eq!(
        tokens,
        [
            "0b1f6c1e-7a52-4c3d-9e80-5d2a41f6b7c9",
            "123456789012",
            "192.0.2.9",
            "heron-backups",
            "login.example.org",
            "t-4471"
        ]
    );
    assert!(
        fleet
            .git(&format!("log -1 --format=%B {BRANCH}"))
            .contains("- [ ] `192.0.2.9` is an address")
    );
}

#[test]
fn e_so_are_addresses_and_hosts_of_less_usual_forms() {
    let fleet = fleets::team();
    let text = "stagingDb: 192.0.2.5\nhostGroupIP: 192.0.2.6\napi: 2F1A9C0B.gr7.eks.example.com\nstageHost: db.heron.tools\nimageTag: 1.2.3.4\n";
    on_north(&fleet, "certs/values.yaml", text);
    assert_eq!(
        listed_for_east(fleet.commit()),
        [
            "192.0.2.5",
            "192.0.2.6",
            "2F1A9C0B.gr7.eks.example.com",
            "db.heron.tools"
        ]
    );
}

#[test]
fn f_the_first_cluster_of_an_env_is_asked_about_what_the_others_share() {
    let fleet = fleets::team();
    for env in ["stg", "dev"] {
        on_every_cluster(
            fleet.switch("develop"),
            env,
            "certs/values.yaml",
            ["issuer: letsencrypt-staging\n"; 3],
        );
    }
    let add =
        "add --env prd --cluster k8s-east-prd-eu1 --like k8s-north-stg-eu1 --without logs,scaler";
    let findings = &fleet.json(0, add)["findings"];
    assert_eq!(
        [each(findings, "rule"), each(findings, "token")],
        [["review-env"], ["letsencrypt-staging"]]
    );
}

#[test]
fn f_what_belongs_to_the_siblings_env_is_listed() {
    let fleet = fleets::team();
    on_every_cluster(
        &fleet,
        "prd",
        "certs/values.yaml",
        ["sandbox: false\naudit: true\n"; 3],
    );
    fleet.switch("develop");
    on_every_cluster(
        &fleet,
        "stg",
        "certs/values.yaml",
        ["sandbox: true\naudit: true\n"; 3],
    );
    on_every_cluster(
        &fleet,
        "dev",
        "certs/values.yaml",
        ["nextEnvironment: staging\n"; 3],
    );
    let across = |to: &str, from: &str| {
        listed(
            &fleet,
            &format!(
                "add --env {to} --cluster k8s-east-{to}-eu1 --like k8s-north-{from}-eu1 --without logs,scaler"
            ),
        )
    };
    assert_eq!(across("prd", "stg"), ["sandbox: true"]);
    assert_eq!(across("stg", "dev"), ["staging"]);
}

#[test]
fn g_a_name_that_is_too_long_or_differs_only_in_case_is_refused() {
    let fleet = fleets::team();
    fleet
        .run(&format!("add --env prd --cluster {}", "a".repeat(64)))
        .exits(2)
        .says("the limit is 63");
    fleet.git(&format!(
        "mv {NORTH_VALUES} {}",
        NORTH_VALUES.replace(NORTH, "K8s-east-prd-eu1")
    ));
    let report = fleet
        .commit()
        .run(&format!("add --env prd --cluster {EAST} --format json"))
        .exits(1)
        .json();
    assert!(
        each(&report["findings"], "rule").contains(&"name-case".to_owned()),
        "{report:#}"
    );
}

#[test]
fn h_overrides_come_only_for_the_apps_that_run() {
    let fleet = fleets::team();
    on_north(&fleet, "retired/values.yaml", "replicas: 1\n");
    fleet
        .commit()
        .run(&format!("{ADD} --without logs,scaler"))
        .ok();
    let overrides = fleet.git(&format!("ls-tree --name-only {BRANCH}:overrides/{EAST}"));
    assert_eq!(overrides, "certs\ndns");
}

#[test]
fn i_the_repository_that_the_sibling_came_from_is_not_inherited() {
    let fleet = fleets::team();
    for file in [NORTH_PARENT, NORTH_VALUES] {
        fleet.edit(file, "platform/fleet", "vendor/template");
    }
    fleet.commit().run(ADD).ok();
    assert_eq!(
        fleet
            .added(BRANCH)
            .matches(&format!("repoURL: {URL}\n"))
            .count(),
        2
    );
}
