//! `remove`. Real Argo CD follows its printed steps in `argocd/offboarding.rs`.

use crate::support::fleets::{self, NORTH, NORTH_PARENT, NORTH_VALUES, TEAM_TEMPLATE};
use crate::support::{Dir, each, snapshot};

#[test]
fn it_lists_what_is_destroyed_and_the_steps_in_order() {
    let fleet = fleets::ours();
    for (env, branch) in [("prd", "main"), ("int", "pre-prod")] {
        let before = fleet.git(&format!("rev-parse {branch}"));
        fleet.merged(&format!(
            "add --env {env} --cluster edge-1 --app namespaces --without external-dns"
        ));
        let remove = format!("remove --env {env} --cluster edge-1");
        fleet
            .run(&remove)
            .exits(2)
            .says("missing --yes")
            .says("cert-manager-edge-1");
        assert_eq!(fleet.git("branch --list offboard/*"), "");

        snapshot(
            &format!("remove_{env}"),
            fleet.run(&format!("{remove} --yes")).ok(),
        );
        let report = fleet.json(0, &format!("{remove} --yes"));
        assert_eq!(report["changes"][0]["status"], "unchanged");
        let message = fleet.git(&format!("log -1 --format=%B offboard/{env}/edge-1"));
        assert!(
            message.contains("Children that go:\n- `cert-manager-edge-1`: workloads deleted\n"),
            "{message}"
        );
        assert_eq!(
            report["destroys"],
            serde_json::json!(["cert-manager-edge-1", "fluent-bit-edge-1"])
        );
        fleet.merged(&format!("{remove} --yes"));
        assert_eq!(fleet.git(&format!("diff --stat {before}")), "");
        assert_eq!(fleet.json(0, &remove)["changes"][0]["status"], "exists");
    }
}

#[test]
fn a_name_that_never_existed_is_a_slip() {
    let fleet = fleets::team();
    fleet
        .run("remove --env prd --cluster k8s-nroth-prd-eu1 --yes")
        .exits(1)
        .says(&format!("did you mean `{NORTH}`?"));
    fleet
        .run(&format!("remove --env stg --cluster {NORTH} --yes"))
        .exits(1)
        .says("--env prd");
}

#[test]
fn a_file_that_another_cluster_uses_stays() {
    let fleet = fleets::team();
    let own = |app: &str| format!("overrides/{NORTH}/{app}/values.yaml");
    fleet.edit(
        &NORTH_VALUES.replace("north", "west"),
        "k8s-west-prd-eu1/dns",
        &format!("{NORTH}/dns"),
    );
    let link = fleet
        .path
        .join("overrides/k8s-south-prd-eu1/logs/shared.yaml");
    std::os::unix::fs::symlink(format!("../../../{}", own("logs")), link).unwrap();
    fleet.write(&format!("overrides/{NORTH}-b/certs/values.yaml"), "a: 1\n");
    fleet
        .commit()
        .run(&format!("remove --env prd --cluster {NORTH} --yes"))
        .ok()
        .says(&format!("Kept {}", own("dns")));
    assert_eq!(
        fleet.changed(&format!("offboard/prd/{NORTH}")),
        [NORTH_PARENT, &own("certs"), &own("scaler"), NORTH_VALUES]
    );
}

#[test]
fn one_kind_goes_without_the_other_or_the_clusters_secret() {
    let fleet = fleets::ours();
    fleet
        .merged("add --env dev --cluster edge-1")
        .merged("add --env dev --cluster edge-1 --kind apps --app hello");
    let change =
        &fleet.json(0, "remove --env dev --cluster edge-1 --kind apps --yes")["changes"][0];
    assert_eq!(each(&change["files"], "path"), fleet.changed("HEAD"));
    assert!(!each(&change["steps"], "id").contains(&"unregister".to_owned()));
}

#[test]
fn a_file_that_a_chart_finds_by_a_path_of_its_own_stays() {
    let fleet = fleets::team();
    fleet.edit(TEAM_TEMPLATE, "/%s/", "/overrides/%s/");
    fleet.edit(
        &NORTH_VALUES.replace("north", "west"),
        "overrides/k8s-west-prd-eu1/dns",
        &format!("{NORTH}/dns"),
    );
    fleet.write(&format!("charts/dns/files/{NORTH}.json"), "{}");
    fleet.write(
        "charts/dns/templates/hub.yaml",
        format!("{{{{ .Files.Get \"files/{NORTH}.json\" }}}}"),
    );
    fleet
        .commit()
        .merged(&format!("remove --env prd --cluster {NORTH} --yes"));
    assert_eq!(
        fleet.git(&format!("ls-files *{NORTH}*")),
        format!("charts/dns/files/{NORTH}.json\noverrides/{NORTH}/dns/values.yaml")
    );
}

#[test]
fn another_tools_files_are_neither_copied_nor_deleted_but_named() {
    let fleet = fleets::team();
    let others = [
        format!("keys/{NORTH}.pem"),
        format!("overrides/{NORTH}/dns/zone/main.tf"),
        format!("terraform/{NORTH}/outputs.json"),
        format!("terraform/{NORTH}/terraform.tfstate"),
    ];
    for file in &others {
        fleet.write(file, "{}");
    }
    fleet
        .write("alerts.yaml", format!("route: {NORTH}\n"))
        .commit();

    fleet
        .run(&format!("add --env prd --cluster east-1 --like {NORTH}"))
        .ok()
        .says("is not among its files for Argo CD, so it was not copied");
    assert_eq!(fleet.changed("onboard/prd/east-1").len(), 6);
    let report = fleet.json(0, &format!("remove --env prd --cluster {NORTH} --yes"));
    assert_eq!(report["changes"][0]["files"].as_array().unwrap().len(), 6);
    assert_eq!(
        each(&report["findings"], "path"),
        [&["alerts.yaml".to_owned()], &others[..]].concat()
    );
}

#[test]
fn children_that_cannot_be_known_are_not_reported_as_none() {
    let fleet = fleets::team();
    fleet.write(NORTH_VALUES, "appSpec: [").commit();
    let run = fleet
        .run(&format!("remove --env prd --cluster {NORTH} --yes"))
        .ok()
        .says("may have other children");
    assert!(
        !run.stderr.contains("0 children") && run.stderr.contains(r#"{"finalizers":null}"#),
        "{run}"
    );

    fleet
        .switch("pre-prod")
        .write(&NORTH_VALUES.replace("prd", "int"), "appSpec: [")
        .commit();
    fleet
        .run("remove --env int --cluster k8s-north-int-eu1 --yes")
        .exits(1)
        .says("are not known");
}

#[test]
fn a_branch_that_would_conflict_prints_no_steps_to_destroy() {
    let fleet = fleets::team();
    let remove = format!("remove --env prd --cluster {NORTH} --yes");
    fleet.run(&remove).ok();
    fleet.merged(&format!("app remove dns --env prd --cluster {NORTH} --yes"));
    assert!(
        !fleet
            .run(&remove)
            .exits(1)
            .says("is out of date")
            .stderr
            .contains("argocd app delete")
    );
}

#[test]
fn a_kustomization_of_the_incubators_follows_add_and_remove() {
    let fleet = fleets::team();
    let (index, before) = ("incubator/prd/kustomization.yaml", "resources:\n");
    let line = |name: &str| format!("  - incubator-infra-{name}.yaml\n");
    let others = fleets::UNITS.map(|unit| line(&format!("k8s-{unit}-prd-eu1")));
    let listed = before.to_owned() + &others.concat();
    fleet.write(index, &listed).commit();
    fleet.merged(&format!("add --env prd --cluster east-1 --like {NORTH}"));
    let with_new = listed.replace(&others[0], &(others[0].clone() + &line("east-1")));
    assert_eq!(fleet.read(index), with_new);
    fleet.merged("remove --env prd --cluster east-1 --yes");
    assert_eq!(fleet.read(index), listed);

    // A sibling of another env is in another folder, so the new cluster follows those of its own.
    fleet.merged("add --env prd --cluster east-2 --like k8s-north-stg-eu1");
    assert_eq!(fleet.read(index), listed + &line("east-2"));
}

#[test]
fn a_branch_that_deletes_a_file_in_use_since_is_out_of_date() {
    let fleet = fleets::team();
    let remove = format!("remove --env prd --cluster {NORTH} --yes");
    fleet
        .write(".sops.yaml", format!("path_regex: overrides/{NORTH}/.*\n"))
        .commit()
        .run(&remove)
        .ok();
    assert_eq!(fleet.changed(&format!("offboard/prd/{NORTH}")).len(), 6);
    fleet.edit(
        &NORTH_VALUES.replace("north", "west"),
        "k8s-west-prd-eu1/dns",
        &format!("{NORTH}/dns"),
    );
    fleet
        .commit()
        .run(&remove)
        .exits(1)
        .says("which would now be kept");
}

#[test]
#[ignore = "needs Helm"]
fn a_file_that_only_the_chart_leads_another_cluster_to_is_not_deleted() {
    let fleet = fleets::team().with_helm();
    let folder =
        r#"(printf "overrides/%s/%s" (default $cluster.destination.name $tool.from) $tool.name)"#;
    fleet.edit(TEAM_TEMPLATE, "$tool.valuesDir", folder);
    fleet
        .edit(
            &NORTH_VALUES.replace("north", "west"),
            "name: dns\n",
            &format!("name: dns\n    from: {NORTH}\n"),
        )
        .commit();
    for command in ["remove", "app remove dns"] {
        fleet
            .run(&format!("{command} --env prd --cluster {NORTH} --yes"))
            .ok()
            .says(&format!("Kept overrides/{NORTH}/dns/values.yaml"));
    }
}

#[test]
fn an_older_branch_merged_meanwhile_does_not_close_a_removal() {
    let fleet = fleets::ours();
    fleet.run("add --env prd --cluster older").ok();
    let remove = "remove --env prd --cluster edge-1 --yes";
    fleet
        .merged("add --env prd --cluster edge-1")
        .run(remove)
        .ok();
    fleet.git("merge --quiet --no-edit onboard/prd/older");
    assert_eq!(fleet.json(0, remove)["changes"][0]["status"], "unchanged");
}

#[test]
fn an_env_that_cannot_be_told_is_a_missing_flag() {
    let fleet = fleets::team();
    for line in [
        "remove --cluster nowhere --yes",
        "app add dns --cluster '*'",
    ] {
        assert_eq!(fleet.json(2, line)["error"]["code"], "missing-flags");
    }
}

#[test]
fn a_name_without_its_env_is_told_its_env_and_may_be_written_with_it() {
    let root = Dir::sandbox();
    root.run("demo fleet").ok();
    let fleet = root.join("fleet");
    let run = fleet.run("remove --cluster shop-prd-eu1 --yes").exits(2);
    assert!(
        !run.says("shop-prd-eu1 is in prd")
            .stderr
            .contains("shop-stg-eu1")
    );
    let branch = fleet
        .run("remove --cluster prd/shop-prd-eu1 --yes")
        .ok()
        .stdout;
    assert_eq!(branch.trim(), "offboard/prd/shop-prd-eu1");
}

#[test]
#[ignore = "needs Kustomize"]
fn a_parent_that_a_kustomization_lists_is_deleted_once() {
    let root = Dir::sandbox().with_programs(&["kustomize"]);
    root.run("init fleet --repo-url https://git.example.com/fleet.git")
        .exits(0);
    let fleet = root.join("fleet");
    fleet.merged("add --env prd --cluster edge-1");
    let listing = "commonAnnotations: {team: sre}\nresources: [incubator-infra-edge-1.yaml]\n";
    fleet
        .write("incubator/prd/kustomization.yaml", listing)
        .commit();
    let steps =
        fleet.json(0, "remove --env prd --cluster edge-1 --yes")["changes"][0]["steps"].to_string();
    assert_eq!(
        steps
            .matches("incubator-infra-edge-1 --cascade --yes")
            .count(),
        1,
        "{steps}"
    );
}
