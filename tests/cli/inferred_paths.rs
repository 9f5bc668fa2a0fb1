//! Which paths inference takes for a cluster's own, and which only have its name.

use serde_json::json;

use crate::support::shapes::{CLUSTERS, Shape, application, config_map, kustomization};
use crate::support::{Dir, each};

const ADD: &str = "add --cluster east-2 --like north-1";

/// The overlays of `dns` both build `folder`, which has a file named after `north-1`.
fn with_admins_in(folder: &str) -> Dir {
    let fleet = Shape::Overlays.fleet();
    fleet
        .write(
            &format!("{folder}/kustomization.yaml"),
            kustomization(&["north-1-admins.yaml", "all.yaml"]),
        )
        .write(
            &format!("{folder}/north-1-admins.yaml"),
            config_map("admins", "nobody"),
        )
        .write(&format!("{folder}/all.yaml"), config_map("all", "nobody"))
        .write(
            "apps/dns/base/kustomization.yaml",
            kustomization(&["settings.yaml", &format!("../../../{folder}")]),
        )
        .commit();
    fleet
}

#[test]
fn a_base_gains_nothing_from_a_new_cluster() {
    let fleet = with_admins_in("access/base");
    fleet.run(ADD).ok().says("access/base/north-1-admins.yaml");
    let changed = fleet.changed("onboard/east-2");
    assert!(
        !changed.iter().any(|file| file.starts_with("access/")),
        "{changed:?}"
    );
}

#[test]
fn what_all_clusters_build_outlives_the_one_that_it_is_named_after() {
    for folder in ["access/base", "access/roles"] {
        let fleet = with_admins_in(folder);
        let before = fleet.git("rev-parse main:access");
        fleet.merged("remove --cluster north-1 --yes");
        assert_eq!(fleet.git("rev-parse main:access"), before, "{folder}");
    }
}

#[test]
fn clusters_of_one_name_in_two_envs_are_two_clusters() {
    for has_roots in [true, false] {
        let fleet = Dir::repository();
        for env in ["prod", "staging"] {
            for cluster in ["control", "worker"] {
                let folder = format!("clusters/{env}/{cluster}");
                fleet.write(
                    &format!("{folder}/dns.yaml"),
                    application(&fleet, "dns", "apps/dns", "in-cluster"),
                );
                if has_roots {
                    fleet.write(
                        &format!("{folder}/root.yaml"),
                        application(&fleet, "root", &folder, "in-cluster"),
                    );
                }
            }
        }
        fleet
            .write("apps/dns/dns.yaml", config_map("dns", "nobody"))
            .commit();
        if has_roots {
            let clusters = &fleet.json(0, "list")["clusters"];
            assert_eq!(
                each(clusters, "env"),
                ["prod", "prod", "staging", "staging"]
            );
        }
        fleet
            .run("add --cluster batch --like clusters/prod/worker --branch new")
            .ok();
        let changed = fleet.changed("new");
        assert!(
            changed.contains(&"clusters/prod/batch/dns.yaml".to_owned()),
            "{changed:?}"
        );
        assert!(
            changed
                .iter()
                .all(|file| file.starts_with("clusters/prod/batch/")
                    || file.starts_with(".incubate/")),
            "{changed:?}"
        );
    }
}

#[test]
fn a_charts_data_files_need_no_extension() {
    let fleet = Dir::repository();
    fleet.write(
        "charts/site/Chart.yaml",
        "apiVersion: v2\nname: site\nversion: 1.0.0\n",
    );
    for cluster in CLUSTERS {
        fleet
            .write(
                &format!("charts/site/values-{cluster}.yaml"),
                "replicas: 1\n",
            )
            .write(&format!("charts/site/tags/{cluster}/web"), "tag: v1\n")
            .write(&format!("charts/site/versions/{cluster}"), "dns: 1.2.0\n");
    }
    fleet
        .write("charts/site/versions/README", "One for each.\n")
        .commit();
    fleet.run(ADD).ok();
    assert_eq!(
        fleet.changed("onboard/east-2"),
        [
            "charts/site/tags/east-2/web",
            "charts/site/values-east-2.yaml",
            "charts/site/versions/east-2"
        ]
    );
}

#[test]
fn a_folder_with_a_clusters_name_is_its_own_if_no_other_reads_it() {
    for (reader, is_own) in [("maple", true), ("birch", false)] {
        let fleet = Dir::repository();
        for cluster in ["maple", "birch"] {
            fleet.write(
                &format!("clusters/{cluster}/dns.yaml"),
                config_map("dns", "nobody"),
            );
        }
        fleet
            .write("maple-tools/logs/logs.yaml", config_map("logs", "nobody"))
            .write(
                &format!("clusters/{reader}/logs.yaml"),
                application(&fleet, "logs", "maple-tools/logs", "in-cluster"),
            )
            .commit();
        fleet.run("add --cluster alder --like maple").ok();
        let copy = "alder-tools/logs/logs.yaml".to_owned();
        assert_eq!(fleet.changed("onboard/alder").contains(&copy), is_own);
    }
}

#[test]
fn the_root_beside_the_kustomization_that_it_deploys_is_to_be_applied() {
    let fleet = Shape::Overlays.fleet();
    fleet.git("rm --quiet -r parents bootstrap");
    for cluster in CLUSTERS {
        let folder = format!("clusters/{cluster}");
        fleet.write(
            &format!("{folder}/root.yaml"),
            application(&fleet, cluster, &folder, "in-cluster"),
        );
    }
    fleet.commit();
    let steps = fleet.json(0, ADD)["changes"][0]["steps"].to_string();
    assert!(steps.contains("clusters/east-2/root.yaml"), "{steps}");
}

#[test]
fn a_folder_that_is_one_cluster_is_no_folder_of_clusters() {
    for (folder, clusters) in [
        ("blue-cluster", json!([])),
        ("blue-clusters", json!(["dns", "logs"])),
        ("per-cluster", json!(["dns", "logs"])),
    ] {
        let fleet = Dir::repository();
        for inside in ["dns", "logs"] {
            fleet.write(
                &format!("{folder}/{inside}/a.yaml"),
                config_map("a", "nobody"),
            );
        }
        let listing = fleet.commit().json(0, "list");
        assert_eq!(
            json!(each(&listing["clusters"], "cluster")),
            clusters,
            "{folder}"
        );
    }
}

#[test]
fn many_folders_at_the_top_are_no_sign_of_clusters() {
    let fleet = Dir::repository();
    for folder in [
        "blog", "certs", "chat", "forum", "mail", "search", "shop", "wiki",
    ] {
        fleet.write(&format!("{folder}/a.yaml"), config_map("a", "nobody"));
    }
    assert_eq!(fleet.commit().json(0, "list")["clusters"], json!([]));
}

#[test]
fn a_cluster_that_inference_missed_points_to_the_settings() {
    let fleet = Shape::Overlays.fleet();
    fleet
        .run("remove --cluster west-1 --yes")
        .exits(1)
        .says("`incubate init`");
}

#[test]
fn a_file_in_the_hubs_folder_goes_with_its_cluster() {
    let fleet = Shape::Overlays.fleet();
    let (folder, mut listed) = ("apps/dns/overlays/south-1", vec!["../../base".to_owned()]);
    for cluster in CLUSTERS {
        listed.push(format!("zones/{cluster}.yaml"));
        let zone = config_map(&format!("zone-{cluster}"), cluster);
        fleet.write(&format!("{folder}/zones/{cluster}.yaml"), zone);
    }
    let listed: Vec<_> = listed.iter().map(String::as_str).collect();
    fleet
        .write(
            &format!("{folder}/kustomization.yaml"),
            kustomization(&listed),
        )
        .commit();
    let before = fleet.git("rev-parse main:");

    fleet.merged(ADD);
    assert!(
        fleet
            .read(&format!("{folder}/zones/east-2.yaml"))
            .contains("zone-east-2")
    );
    fleet.merged("remove --cluster east-2 --yes");
    assert_eq!(fleet.git("rev-parse main:"), before);
}

#[test]
fn a_folder_for_all_applications_is_no_app() {
    let fleet = Dir::repository();
    for cluster in CLUSTERS {
        for app in ["dns", "logs"] {
            let folder = format!("k8s/{app}/overlays/{cluster}");
            fleet.write(&format!("{folder}/settings.yaml"), config_map(app, cluster));
            let child = application(&fleet, &format!("{app}-{cluster}"), &folder, cluster);
            fleet.write(
                &format!("k8s/argocd/applications/{cluster}/{app}.yaml"),
                child,
            );
        }
        fleet.write(
            &format!("k8s/argocd/base/{cluster}/access.yaml"),
            config_map("access", cluster),
        );
    }
    let listing = fleet.commit().json(0, "list");
    assert_eq!(listing["clusters"][0]["apps"], json!(["dns", "logs"]));
    fleet.merged("app remove logs --cluster north-1 --yes");
    assert_eq!(
        fleet.changed("HEAD"),
        [
            "k8s/argocd/applications/north-1/logs.yaml",
            "k8s/logs/overlays/north-1/settings.yaml"
        ]
    );
}

#[test]
fn clusters_that_the_hubs_list_lacks_are_found_although_they_are_the_most() {
    let fleet = Dir::repository();
    let clusters = [
        "east-1", "heron", "kite", "north-1", "otter", "south-1", "tern",
    ];
    for cluster in clusters {
        let overlay = format!("platform/overlays/{cluster}");
        fleet.write(
            &format!("{overlay}/settings.yaml"),
            config_map("platform", cluster),
        );
    }
    for cluster in ["east-1", "north-1", "south-1"] {
        let parent = application(
            &fleet,
            cluster,
            &format!("platform/overlays/{cluster}"),
            cluster,
        );
        fleet.write(&format!("hub/clusters/{cluster}/parent.yaml"), parent);
    }
    let listed = fleet.commit().json(0, "list");
    assert_eq!(each(&listed["clusters"], "cluster"), clusters);
}
