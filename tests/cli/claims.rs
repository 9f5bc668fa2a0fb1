//! A copy never has what only its sibling may have.

use crate::support::shapes::{self, CLUSTERS, Shape, config_map, kustomization};
use crate::support::{Dir, each};

const ADD: &str = "add --cluster east-2 --like north-1";
const BRANCH: &str = "onboard/east-2";
const SETTINGS: &str = "manifests/dns/east-2/settings.yaml";

/// Each cluster has `line` in its settings, with a number of its own in place of `#N`.
fn with_line(line: &str) -> Dir {
    let fleet = Shape::PlainFolders.fleet();
    for (number, cluster) in (1..).zip(CLUSTERS) {
        let own = line.replace("#N", &format!("{number}"));
        fleet.write(
            &format!("manifests/dns/{cluster}/settings.yaml"),
            format!("{}  {own}\n", config_map("dns", cluster)),
        );
    }
    fleet.commit().clone()
}

/// Each cluster's Applications deploy to a server of its own.
pub fn with_servers() -> Dir {
    let fleet = Shape::PlainFolders.fleet();
    for (number, cluster) in (1..).zip(CLUSTERS) {
        for app in ["dns", "logs"] {
            let (old, new) = (
                format!("    name: \"{cluster}\""),
                format!("    server: https://k{number}.example.com"),
            );
            fleet.edit(&format!("clusters/{cluster}/{app}.yaml"), &old, &new);
        }
    }
    fleet.commit().clone()
}

#[test]
fn a_claim_becomes_a_marker_that_check_refuses_until_it_is_answered() {
    for (line, old, rule) in [
        ("loadBalancerIP: 192.0.2.#N", "192.0.2.1", "review-address"),
        (
            "destinationPath: s3://backups/db#N",
            "s3://backups/db1",
            "review-id",
        ),
        ("routerId: r#N00", "r100", "review-id"),
    ] {
        let fleet = with_line(line);
        let report = fleet.json(0, ADD);
        let item = &report["findings"][0];
        assert_eq!(
            [&item["rule"], &item["token"], &item["severity"]],
            [rule, old, "warning"]
        );
        assert_eq!(report["changes"][0]["steps"][0]["id"], "answer");
        assert!(
            fleet.show(BRANCH, SETTINGS).ends_with(": INCUBATE_TODO\n"),
            "{line}"
        );
        assert_eq!(
            each(&fleet.findings(&format!("check --ref {BRANCH}")), "rule"),
            ["unanswered"]
        );
        assert_eq!(fleet.json(0, ADD)["changes"][0]["steps"][0]["id"], "answer");
        fleet
            .run(&format!("{ADD} --strict --branch other"))
            .exits(1)
            .says("--strict");

        let report = fleet.json(
            0,
            &format!("add --cluster east-2 --amend --replace {old}=192.0.2.9"),
        );
        assert_eq!(report["changes"][0]["steps"][0]["id"], "merge");
        assert!(
            fleet.show(BRANCH, SETTINGS).ends_with(": 192.0.2.9\n"),
            "{line}"
        );
        fleet.run(&format!("check --strict --ref {BRANCH}")).ok();
    }
}

#[test]
fn a_claim_is_kept_only_on_request() {
    let fleet = with_line("loadBalancerIP: 192.0.2.#N");
    fleet
        .run(&format!("{ADD} --strict --replace 192.0.2.1=192.0.2.1"))
        .ok();
    assert!(fleet.show(BRANCH, SETTINGS).ends_with(": 192.0.2.1\n"));

    let fleet = with_servers();
    let server = "https://k1.example.com";
    fleet
        .run(&format!("{ADD} --strict --replace {server}={server}"))
        .exits(1)
        .says("shared-destination");
}

#[test]
fn an_owner_id_is_derived_and_only_external_dnss_is() {
    for line in ["txtOwnerId: heron#N", "args: '--txt-owner-id=heron#N'"] {
        let fleet = with_line(line);
        let note = &fleet.json(0, &format!("{ADD} --strict"))["findings"][0];
        assert!(
            note["severity"] == "note" && note["token"].is_null(),
            "{note}"
        );
        assert!(
            fleet
                .show(BRANCH, SETTINGS)
                .ends_with(&format!("{}\n", line.replace("heron#N", "east-2")))
        );
    }
    let fleet = with_line("imageOwnerId: amazon");
    fleet.run(ADD).ok();
    assert!(fleet.show(BRANCH, SETTINGS).ends_with(": amazon\n"));
}

#[test]
fn a_server_becomes_a_marker_and_amend_aims_the_copy() {
    let fleet = with_servers();
    let report = fleet.json(0, ADD);
    assert_eq!(
        each(&report["findings"], "token"),
        ["https://k1.example.com"]
    );
    assert!(
        fleet
            .show(BRANCH, "clusters/east-2/dns.yaml")
            .contains("server: https://INCUBATE_TODO.invalid\n")
    );

    fleet
        .run("add --cluster east-2 --amend --destination https://k9.example.com")
        .ok();
    assert_eq!(
        fleet
            .git(&format!("grep --count k9.example {BRANCH}"))
            .lines()
            .count(),
        2
    );
    fleet.run(&format!("check --strict --ref {BRANCH}")).ok();
}

#[test]
fn envs_that_share_a_server_keep_it() {
    let fleet = with_servers();
    for app in ["dns", "logs"] {
        fleet.edit(&format!("clusters/south-1/{app}.yaml"), "k2.", "k1.");
        for cluster in CLUSTERS {
            fleet.edit(
                &format!("clusters/{cluster}/{app}.yaml"),
                "namespace: default",
                &format!("namespace: {cluster}"),
            );
        }
    }
    fleet.commit().run(&format!("{ADD} --strict")).ok();
    assert!(
        fleet
            .show(BRANCH, "clusters/east-2/dns.yaml")
            .contains("k1.example")
    );
    let steps = fleet.json(0, "remove --cluster south-1 --yes")["changes"][0]["steps"].to_string();
    assert!(!steps.contains("cluster rm"), "{steps}");
}

#[test]
fn a_destination_is_found_by_its_effect_under_any_key() {
    let fleet = Shape::ListGenerator.fleet();
    for set in ["bootstrap/dns.yaml", "bootstrap/logs.yaml"] {
        fleet
            .edit(
                set,
                "cluster: north-1",
                "{cluster: north-1, target: heron, mascot: heron}",
            )
            .edit(
                set,
                "cluster: south-1",
                "{cluster: south-1, target: otter, mascot: heron}",
            )
            .edit(set, "name: \"{{cluster}}\"", "name: \"{{target}}\"");
    }
    fleet.commit();
    for (flags, target) in [("", "INCUBATE_TODO"), ("--destination stork", "stork")] {
        let added = format!("{{cluster: east-2, target: {target}, mascot: heron}}");
        fleet
            .run(&format!("{ADD} --dry-run {flags}"))
            .ok()
            .prints(&added);
    }
}

#[test]
fn an_application_gets_a_name_of_its_own_unless_the_clusters_share_it() {
    for (names, new) in [
        (["dns-h1", "dns-h2"], "dns-east-2"),
        (["dns", "dns"], "dns"),
    ] {
        let fleet = Shape::PlainFolders.fleet();
        for (cluster, name) in CLUSTERS.into_iter().zip(names) {
            fleet.edit(
                &format!("clusters/{cluster}/dns.yaml"),
                &format!("name: \"dns-{cluster}\""),
                &format!("name: {name}"),
            );
        }
        fleet
            .commit()
            .run(&format!("{ADD} --dry-run"))
            .ok()
            .prints(&format!("+  name: {new}\n"));
    }
}

#[test]
fn no_marker_goes_where_another_cluster_would_read_it() {
    let fleet = Shape::PlainFolders.fleet();
    fleet
        .write(
            "charts/mesh/Chart.yaml",
            "apiVersion: v2\nname: mesh\nversion: 1.0.0\n",
        )
        .write(
            "charts/mesh/values.yaml",
            "clusters:\n  - {name: north-1, id: 1}\n  - {name: south-1, id: 2}\n",
        );
    for cluster in CLUSTERS {
        let mesh = shapes::application(&fleet, &format!("mesh-{cluster}"), "charts/mesh", cluster);
        fleet.write(&format!("clusters/{cluster}/mesh.yaml"), mesh);
    }
    let report = fleet.commit().json(0, ADD);
    assert_eq!(each(&report["findings"], "rule"), ["entry-not-copied"]);
    assert!(
        !fleet
            .changed(BRANCH)
            .contains(&"charts/mesh/values.yaml".to_owned())
    );

    let answered = fleet.run(&format!(
        "{ADD} --dry-run --branch other --value charts/mesh/values.yaml:clusters.east-2.id=3"
    ));
    answered
        .ok()
        .prints("{name: east-2, id: 3}")
        .says("are read by north-1, south-1");
}

#[test]
fn a_branch_of_an_earlier_release_is_unchanged_on_a_rerun_and_can_be_amended() {
    let fleet = with_line("loadBalancerIP: 192.0.2.#N");
    fleet.run(ADD).ok();
    fleet
        .switch(BRANCH)
        .edit(SETTINGS, "INCUBATE_TODO", "192.0.2.1")
        .git("commit --quiet --all --amend --no-edit");
    assert_eq!(
        fleet.switch("main").json(0, ADD)["changes"][0]["status"],
        "unchanged"
    );

    assert_eq!(
        each(
            &fleet.json(0, "add --cluster east-2 --amend")["findings"],
            "token"
        ),
        ["192.0.2.1"]
    );
    fleet
        .run("add --cluster east-2 --amend --replace 192.0.2.1=192.0.2.9")
        .ok();
    assert!(fleet.show(BRANCH, SETTINGS).ends_with(": 192.0.2.9\n"));
}

#[test]
fn the_suffix_of_a_clusters_applications_is_its_own() {
    let fleet = Shape::PlainFolders.fleet();
    for (cluster, suffix) in CLUSTERS.into_iter().zip(["heron", "otter"]) {
        let list = kustomization(&["dns.yaml", "logs.yaml"]) + &format!("nameSuffix: -{suffix}\n");
        fleet
            .write(&format!("clusters/{cluster}/kustomization.yaml"), list)
            .edit(
                &format!("clusters/{cluster}/dns.yaml"),
                &format!("name: \"dns-{cluster}\""),
                &format!("name: {suffix}s"),
            );
    }
    fleet
        .commit()
        .run(ADD)
        .ok()
        .says("`nameSuffix` is `-heron` on north-1");
    let read = |file| fleet.show(BRANCH, &format!("clusters/east-2/{file}"));
    let list: serde_json::Value = serde_yaml::from_str(&read("kustomization.yaml")).unwrap();
    assert_eq!(list["nameSuffix"], "-east-2");
    assert!(read("dns.yaml").contains("name: herons\n"));
}

#[test]
fn an_element_is_aimed_where_the_graph_does_not_reach_its_set() {
    let fleet = Shape::ListGenerator.fleet();
    for set in ["bootstrap/dns.yaml", "bootstrap/logs.yaml"] {
        fleet
            .edit(set, "cluster: north-1", "{cluster: north-1, target: heron}")
            .edit(set, "cluster: south-1", "{cluster: south-1, target: otter}")
            .edit(set, "name: \"{{cluster}}\"", "name: \"{{target}}\"");
    }
    // Kustomize is not there to build these, so the sets are two steps from what is known.
    let patched = |resources: &[&str]| kustomization(resources) + "patches: [{path: patch.yaml}]\n";
    fleet
        .write(
            "bootstrap/kustomization.yaml",
            patched(&["dns.yaml", "logs.yaml"]),
        )
        .write("top/kustomization.yaml", patched(&["root.yaml"]))
        .write(
            "top/root.yaml",
            shapes::application(&fleet, "root", "bootstrap", "in-cluster"),
        );
    for folder in ["bootstrap", "top"] {
        fleet.write(&format!("{folder}/patch.yaml"), config_map("a", "us"));
    }
    fleet.commit();
    for (flags, target) in [("", "INCUBATE_TODO"), ("--destination stork", "stork")] {
        fleet
            .run(&format!("{ADD} --dry-run {flags}"))
            .ok()
            .prints(&format!("{{cluster: east-2, target: {target}}}"))
            .says("but edits what an unknown Application reads");
    }
}
