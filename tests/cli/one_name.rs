//! One cluster's name is enough to onboard another, to list it and to remove it.

use serde_json::json;

use crate::support::shapes::{Shape, application, config_map};
use crate::support::{Dir, each};

const CONFIG: &str = ".incubate/config.yaml";

fn listed(fleet: &Dir) -> Vec<String> {
    each(&fleet.json(0, "list")["clusters"], "cluster")
}

/// Gives `cluster` two Applications in `folder`, and their manifests in `manifests`.
fn write_cluster(fleet: &Dir, cluster: &str, folder: &str, manifests: &str) {
    for app in ["dns", "logs"] {
        let (name, path) = (format!("{app}-{cluster}"), format!("{manifests}/{app}"));
        fleet
            .write(
                &format!("{folder}/{app}.yaml"),
                application(fleet, &name, &path, "in-cluster"),
            )
            .write(&format!("{path}/settings.yaml"), config_map(app, cluster));
    }
}

/// Nothing but the likeness of their files tells that `red` and `blue` are clusters.
fn unremarkable() -> Dir {
    let fleet = Dir::repository();
    for cluster in ["red", "blue"] {
        fleet.write(
            &format!("kube/{cluster}/dns.yaml"),
            config_map("dns", cluster),
        );
    }
    fleet
        .write("kube/lint/rules.yaml", "strict: true\n")
        .write(
            "argo/root.yaml",
            application(&fleet, "root", "argo", "in-cluster"),
        )
        .commit();
    fleet
}

fn with_accounts(clusters: &[(&str, &str)]) -> Dir {
    let fleet = Dir::repository();
    for (account, cluster) in clusters {
        let folder = format!("aws/{account}/clusters/{cluster}");
        write_cluster(&fleet, cluster, &format!("{folder}/argo"), &folder);
    }
    fleet.commit();
    fleet
}

#[test]
fn a_repository_of_which_nothing_is_made_asks_for_one_name() {
    let fleet = unremarkable();
    assert_eq!(fleet.json(0, "list")["layout"]["certain"], false);
    let said = fleet
        .run("list")
        .ok()
        .says("incubate init --like CLUSTER")
        .stderr;
    assert!(!said.contains("was not read"), "{said}");
    for line in [
        "add --cluster pink",
        "add --cluster pink --like grey",
        "remove --cluster grey",
    ] {
        let said = fleet.run(line).exits(2).stderr;
        assert!(!said.contains("--env") && said.contains("path"), "{said}");
    }
}

#[test]
fn add_commits_the_settings_that_it_takes_to_find_its_cluster() {
    let fleet = unremarkable();
    let proposed = fleet.json(0, "init --like red")["changes"][0]["branch"].clone();
    fleet
        .run("add --cluster pink --like red")
        .ok()
        .says("is committed too");
    assert_eq!(
        fleet.changed("onboard/pink"),
        [CONFIG, "kube/pink/dns.yaml"]
    );
    assert_eq!(
        fleet.show("onboard/pink", CONFIG),
        fleet.show(proposed.as_str().unwrap(), CONFIG)
    );

    fleet
        .run("add --cluster pink --amend --replace dns=names")
        .ok();
    fleet.git("merge --quiet onboard/pink");
    assert_eq!(listed(&fleet), ["blue", "pink", "red"]);
    fleet.merged("remove --cluster pink --yes");
    assert_eq!(fleet.git("diff --name-only main~3 main"), CONFIG);
}

#[test]
fn remove_takes_the_name_as_its_example() {
    let fleet = unremarkable();
    fleet.run("remove --cluster blue --yes").ok();
    assert_eq!(fleet.changed("offboard/blue"), ["kube/blue/dns.yaml"]);
    Shape::Overlays
        .fleet()
        .run("remove --cluster dns --yes")
        .exits(1)
        .says("has no cluster dns");
}

#[test]
fn a_new_name_without_an_env_costs_the_others_none() {
    let fleet = Dir::repository();
    for cluster in ["pay-prd", "shop-prd", "shop-stg"] {
        write_cluster(
            &fleet,
            cluster,
            &format!("clusters/{cluster}"),
            &format!("manifests/{cluster}"),
        );
    }
    fleet
        .commit()
        .merged("add --cluster mail-prd --like pay-prd");
    assert!(!fleet.changed("main").contains(&CONFIG.to_owned()));
    fleet.merged("add --cluster zeta --like pay-prd");
    let envs = each(&fleet.json(0, "list")["clusters"], "env");
    assert_eq!(envs, ["prd", "prd", "prd", "prd", "stg"]);
}

#[test]
fn a_folder_with_a_clusters_name_and_a_suffix_is_that_clusters() {
    let fleet = Dir::repository();
    for cluster in ["test", "acceptance"] {
        write_cluster(&fleet, cluster, cluster, &format!("{cluster}-manifests"));
    }
    fleet
        .commit()
        .merged("init")
        .merged("add --cluster production --like test");
    assert_eq!(listed(&fleet), ["acceptance", "production", "test"]);
    assert!(
        fleet
            .read("production/dns.yaml")
            .contains("production-manifests/dns")
    );
}

#[test]
fn list_names_the_candidates_and_the_command_that_settles_it() {
    let fleet = Dir::repository();
    for place in ["a/clusters/eu-1", "a/clusters/eu-2", "b/c/clusters/us-1"] {
        fleet.write(&format!("{place}/dns.yaml"), config_map("dns", "nobody"));
    }
    fleet
        .write("b/c/clusters/us-2/dns.yaml", config_map("dns", "nobody"))
        .commit();
    let layout = &fleet.json(0, "list")["layout"];
    assert_eq!(layout["certain"], false);
    assert_eq!(
        layout["candidates"],
        json!(["a/clusters/eu-1", "b/c/clusters/us-1"])
    );
    fleet
        .run("list")
        .ok()
        .says("incubate init --like a/clusters/eu-1");
    fleet.merged("init --like us-2");
    assert_eq!(fleet.json(0, "list")["layout"]["certain"], true);
    assert_eq!(listed(&fleet), ["eu-1", "eu-2", "us-1", "us-2"]);
}

#[test]
fn a_skeleton_is_copied_and_stays_no_cluster() {
    for has_settings in [false, true] {
        let fleet = Shape::GitGenerator.fleet();
        fleet
            .write(
                "clusters/_template/dns/settings.yaml",
                config_map("dns", "NAME"),
            )
            .commit();
        if has_settings {
            fleet.merged("init");
        }
        fleet.merged("add --cluster east-2 --like clusters/_template --replace NAME=east-2");
        assert_eq!(fleet.changed("main"), ["clusters/east-2/dns/settings.yaml"]);
        assert_eq!(
            fleet.read("clusters/east-2/dns/settings.yaml"),
            config_map("dns", "east-2")
        );
        assert_eq!(listed(&fleet), ["east-2", "north-1", "south-1"]);
    }
}

#[test]
fn a_folder_that_only_holds_its_place_is_filled() {
    let fleet = Shape::GitGenerator.fleet();
    fleet
        .write("clusters/east-2/.gitkeep", "")
        .commit()
        .merged("init");
    assert_eq!(listed(&fleet), ["north-1", "south-1"]);
    fleet.merged("add --cluster east-2 --like north-1");
    assert_eq!(listed(&fleet), ["east-2", "north-1", "south-1"]);
}

#[test]
fn a_name_that_fits_two_clusters_is_refused() {
    let fleet = with_accounts(&[("111", "shop"), ("222", "shop"), ("222", "mail")]);
    for line in [
        "remove --cluster shop --yes",
        "add --cluster pay --like shop",
    ] {
        fleet.run(line).exits(2).says("111/shop, 222/shop");
    }
    fleet.run("remove --cluster 111/shop --yes").ok();
    let changed = fleet.changed("offboard/111/shop");
    assert!(
        changed.len() == 4 && changed.iter().all(|file| file.starts_with("aws/111/")),
        "{changed:?}"
    );
}

#[test]
fn a_replacement_moves_the_copy_to_another_account() {
    let with_namesakes = [("111", "shop"), ("222", "mail"), ("444", "mail")];
    for clusters in [&with_namesakes[..], &with_namesakes[..2]] {
        for has_settings in [false, true] {
            let fleet = with_accounts(clusters);
            if has_settings {
                fleet.merged("init");
            }
            let added = fleet.json(0, "add --cluster pay --like shop --replace 111=333");
            fleet
                .run("add --cluster pay --amend --replace default=system")
                .ok();
            fleet.git(&format!(
                "merge --quiet {}",
                added["changes"][0]["branch"].as_str().unwrap()
            ));
            let written = fleet.read("aws/333/clusters/pay/argo/dns.yaml");
            assert!(written.contains("aws/333/clusters/pay/dns"), "{written}");
            assert!(listed(&fleet).contains(&"pay".to_owned()));
            assert_eq!(listed(&fleet).len(), clusters.len() + 1);
        }
    }
}

#[test]
fn a_cluster_is_not_called_gone_while_paths_have_its_name() {
    let fleet = Shape::Overlays.fleet();
    fleet
        .write("terraform/south-1/main.tf", "# south-1\n")
        .commit()
        .merged("remove --cluster south-1 --yes");
    let said = fleet
        .run("remove --cluster south-1 --yes")
        .ok()
        .says("terraform/south-1")
        .stderr;
    assert!(!said.contains("gone"), "{said}");
}

#[test]
fn each_env_branch_has_its_clusters() {
    let fleet = Dir::repository();
    fleet
        .write("README.md", "A fleet.\n")
        .commit()
        .git("branch staging");
    for (branch, cluster) in [("staging", "red"), ("main", "blue")] {
        write_cluster(
            fleet.switch(branch),
            cluster,
            &format!("clusters/{cluster}"),
            &format!("manifests/{cluster}"),
        );
        for app in ["dns", "logs"] {
            fleet.edit(
                &format!("clusters/{cluster}/{app}.yaml"),
                "Revision: main",
                &format!("Revision: {branch}"),
            );
        }
        fleet.commit();
    }
    let clusters = &fleet.json(0, "list")["clusters"];
    assert_eq!(
        [each(clusters, "cluster"), each(clusters, "branch")],
        [["blue", "red"], ["main", "staging"]]
    );
    fleet.run("add --cluster pink --like red").ok();
    assert_eq!(
        fleet.git("rev-parse onboard/staging/pink~"),
        fleet.git("rev-parse staging")
    );
    fleet.run("add --cluster teal --like red --env main").ok();
    assert!(
        fleet
            .show("onboard/main/teal", "clusters/teal/dns.yaml")
            .contains("targetRevision: main\n")
    );
}

#[test]
fn a_shared_path_is_not_renamed_to_one_that_is_missing() {
    let fleet = Dir::repository();
    for region in ["east", "west"] {
        fleet
            .write(
                &format!("groups/{region}/kustomization.yaml"),
                "resources: []\n",
            )
            .write(
                &format!("clusters/shop-{region}/kustomization.yaml"),
                format!("resources:\n  - ../../groups/{region}\n"),
            );
    }
    let findings = &fleet
        .commit()
        .json(0, "add --cluster shop-north --like shop-west")["findings"];
    assert_eq!(each(findings, "token"), ["../../groups/west"]);
    fleet.run("add --cluster pay-east --like shop-west").ok();
    assert!(
        fleet
            .added("onboard/pay-east")
            .contains("../../groups/east")
    );
}

#[test]
fn a_containers_variable_does_not_make_a_hub() {
    let fleet = Shape::Overlays.fleet();
    let pod =
        "kind: Pod\nspec:\n  containers:\n    - env:\n        - {name: PEER, value: north-1}\n";
    fleet
        .write("apps/dns/overlays/south-1/pod.yaml", pod)
        .commit();
    fleet.run("remove --cluster south-1 --yes").ok();
}

#[test]
fn the_name_of_an_app_or_an_account_is_no_clusters() {
    let fleet = with_accounts(&[("111", "shop"), ("222", "mail")]);
    for name in ["111", "dns"] {
        fleet
            .run(&format!("remove --cluster {name} --yes"))
            .exits(1)
            .says("has no cluster");
        fleet
            .run(&format!("add --cluster pay --like {name}"))
            .exits(2)
            .says("no such cluster");
    }
}

#[test]
fn what_a_listed_cluster_builds_is_no_cluster_to_remove() {
    let fleet = Dir::repository();
    fleet
        .write("dns/bases/upstream/kustomization.yaml", "resources: []\n")
        .write(
            "dns/overlays/kind/kustomization.yaml",
            "resources:\n  - ../../bases/upstream\n",
        )
        .write("logs/overlays/kind/kustomization.yaml", "resources: []\n")
        .write(
            "argo/dns.yaml",
            application(&fleet, "names", "dns/overlays/kind", "in-cluster"),
        )
        .commit();
    for name in ["upstream", "logs"] {
        fleet
            .run(&format!("remove --cluster {name} --yes"))
            .exits(1);
    }
    assert_eq!(fleet.git("branch --list offboard/*"), "");
}

#[test]
fn a_skeleton_that_lies_elsewhere_is_refused() {
    let fleet = Shape::GitGenerator.fleet();
    fleet
        .write("skel/cluster/dns/settings.yaml", config_map("dns", "NAME"))
        .commit();
    fleet
        .run("add --cluster east-2 --like skel/cluster")
        .exits(2)
        .says("a skeleton beside them");
}
