//! Which files and lines make up an app, in an inferred layout.

use crate::support::Dir;
use crate::support::shapes::{APPS, CLUSTERS, application, config_map, kustomization};

fn apps_of_first_cluster(fleet: &Dir) -> String {
    fleet.json(0, "list")["clusters"][0]["apps"].to_string()
}

/// Each cluster has a parent, its Applications, and beside them the manifests that they read.
fn with_own_manifests() -> Dir {
    let fleet = Dir::repository();
    for cluster in CLUSTERS {
        let own = format!("clusters/{cluster}");
        let parent = application(&fleet, cluster, &format!("{own}/apps"), "in-cluster");
        fleet.write(&format!("{own}/app-of-apps.yaml"), parent);
        for app in APPS {
            let folder = format!("{own}/manifests/{app}");
            let child = application(&fleet, &format!("{app}-{cluster}"), &folder, cluster);
            fleet
                .write(&format!("{own}/apps/{app}.yaml"), child)
                .write(&format!("{folder}/settings.yaml"), config_map(app, cluster));
        }
    }
    fleet.commit();
    fleet
}

#[test]
fn the_manifests_that_only_one_application_reads_come_and_go_with_it() {
    let fleet = with_own_manifests();
    assert_eq!(apps_of_first_cluster(&fleet), r#"["dns","logs"]"#);

    let of_logs = [
        "clusters/south-1/apps/logs.yaml",
        "clusters/south-1/manifests/logs/settings.yaml",
    ];
    fleet
        .run("app remove logs --cluster south-1 --yes --branch out")
        .ok();
    assert_eq!(fleet.changed("out"), of_logs);
    fleet.git("merge --quiet out");
    fleet
        .commit()
        .run("app add logs --cluster south-1 --branch in")
        .ok();
    assert_eq!(fleet.changed("in"), of_logs);

    fleet
        .run("add --cluster east-2 --like north-1 --without logs")
        .ok();
    assert_eq!(
        fleet.changed("onboard/east-2"),
        [
            "clusters/east-2/app-of-apps.yaml",
            "clusters/east-2/apps/dns.yaml",
            "clusters/east-2/manifests/dns/settings.yaml"
        ]
    );
}

/// Each cluster is one kustomization, which lists the apps' shared bases.
fn with_shared_bases() -> Dir {
    let fleet = Dir::repository();
    for app in APPS {
        fleet
            .write(
                &format!("apps/{app}/base/settings.yaml"),
                config_map(app, "all"),
            )
            .write(
                &format!("apps/{app}/base/kustomization.yaml"),
                kustomization(&["settings.yaml"]),
            );
    }
    for cluster in CLUSTERS {
        let own = format!("clusters/{cluster}");
        let bases = kustomization(&["../../apps/dns/base", "../../apps/logs/base"]);
        fleet
            .write(&format!("{own}/kustomization.yaml"), bases)
            .write(
                &format!("parents/{cluster}.yaml"),
                application(&fleet, cluster, &own, cluster),
            );
    }
    fleet.commit();
    fleet
}

#[test]
fn a_shared_base_that_a_cluster_lists_is_an_app() {
    let fleet = with_shared_bases();
    assert_eq!(apps_of_first_cluster(&fleet), r#"["dns","logs"]"#);
    let (list, only_dns) = (
        "clusters/south-1/kustomization.yaml",
        kustomization(&["../../apps/dns/base"]),
    );
    let before = fleet.git("rev-parse HEAD^{tree}");

    fleet
        .run("add --cluster east-2 --like north-1 --without logs")
        .ok();
    assert_eq!(
        fleet
            .git("show onboard/east-2:clusters/east-2/kustomization.yaml")
            .trim(),
        only_dns.trim()
    );

    fleet
        .run("app remove logs --cluster south-1 --yes --branch out")
        .ok();
    assert_eq!(fleet.changed("out"), [list]);
    assert_eq!(
        fleet.git(&format!("show out:{list}")).trim(),
        only_dns.trim()
    );
    fleet.git("merge --quiet out");
    fleet
        .commit()
        .run("app add logs --cluster south-1 --branch in")
        .ok();
    assert_eq!(fleet.git("rev-parse in^{tree}"), before);
}

#[test]
fn a_label_or_a_namespace_with_the_apps_name_is_no_line_of_the_app() {
    let fleet = with_shared_bases();
    let labels = "labels:\n  - pairs: {managed-by: mail}\n";
    let project = "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: all}\n\
        spec:\n  destinations:\n    - {name: '*', namespace: mail}\n";
    let own = "clusters/south-1";
    fleet
        .write(
            &format!("{own}/mail/settings.yaml"),
            config_map("mail", "all"),
        )
        .write(
            &format!("{own}/mail/kustomization.yaml"),
            kustomization(&["settings.yaml"]),
        )
        .write(&format!("{own}/project.yaml"), project)
        .write(
            &format!("{own}/kustomization.yaml"),
            kustomization(&["project.yaml", "mail"]) + labels,
        )
        .commit()
        .merged("app remove mail --cluster south-1 --yes");
    assert_eq!(
        fleet.read(&format!("{own}/kustomization.yaml")),
        kustomization(&["project.yaml"]) + labels
    );
    assert_eq!(fleet.read(&format!("{own}/project.yaml")), project);
    assert_eq!(fleet.git(&format!("ls-files {own}/mail")).trim(), "");
}

#[test]
#[ignore = "needs Kustomize"]
fn an_app_goes_whole_where_kustomize_builds_the_roots() {
    let scratch = Dir::sandbox().with_programs(&["kustomize"]);
    scratch.run("demo fleet --shape overlays").exits(0);
    let report = scratch.json(0, "-C fleet app remove hello --cluster shop-stg-eu1 --yes");
    let files = report["changes"][0]["files"].as_array().unwrap().iter();
    let deleted = files
        .filter(|file| file["action"] == "delete")
        .map(|file| file["path"].as_str().unwrap());
    assert_eq!(
        deleted.collect::<Vec<_>>(),
        [
            "apps/hello/overlays/shop-stg-eu1/kustomization.yaml",
            "apps/hello/overlays/shop-stg-eu1/settings.yaml",
            "clusters/shop-stg-eu1/hello.yaml",
        ]
    );
}
