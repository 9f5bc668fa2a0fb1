//! Each command does what was asked and nothing else, or refuses.

use crate::support::shapes::{self, CLUSTERS, Shape, config_map, kustomization};
use crate::support::{Dir, each};

const ADD: &str = "add --cluster east-2 --like north-1";

/// An ApplicationSet called `name`, with one generator in flow style.
fn write_set(fleet: &Dir, file: &str, generator: &str, [name, path, destination]: [&str; 3]) {
    let (set, url) = (name.replace(['{', '}'], ""), fleet.url());
    let text = format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: {set}, namespace: argocd}}
spec:
  generators:
    - {generator}
  template:
    metadata: {{name: '{name}'}}
    spec:
      project: default
      source: {{repoURL: '{url}', targetRevision: main, path: '{path}'}}
      destination: {{name: '{destination}', namespace: default}}
"
    );
    fleet
        .write(file, text)
        .write("common/a.yaml", config_map("a", "us"));
}

fn refusal(fleet: &Dir, line: &str) -> String {
    let state = fleet.state();
    let error = fleet.json(1, line)["error"].take();
    assert_eq!(error["code"], "unintended-change", "{error}");
    assert_eq!(fleet.state(), state);
    error.to_string()
}

#[test]
fn each_command_says_what_it_has_proved() {
    let fleet = Shape::PlainFolders.fleet();
    for (line, said) in [
        (
            ADD,
            "It adds 3 Applications, and changes no other cluster. Nothing was built",
        ),
        (
            "remove --cluster north-1 --yes",
            "It removes 3 Applications, and changes no other cluster.",
        ),
        (
            "app remove dns --cluster '*' --yes",
            "It removes 2 Applications, and changes no other cluster.",
        ),
    ] {
        let branch = fleet.run(line).ok().says(said).stdout;
        assert!(
            fleet
                .git(&format!("log -1 --format=%B {branch}"))
                .contains(said)
        );
    }
}

#[test]
#[ignore = "needs Kustomize"]
fn an_element_goes_where_it_shifts_no_patch_and_is_not_removed_from_under_one() {
    let fleet = Shape::ListGenerator.fleet().with_programs(&["kustomize"]);
    let patch = "patches:\n  - target: {name: dns}\n    patch: '- {op: replace, path: /spec/generators/0/list/elements/1/zone, value: b}'\n";
    for cluster in CLUSTERS {
        fleet.edit(
            "bootstrap/dns.yaml",
            &format!("cluster: {cluster}"),
            &format!("{{cluster: {cluster}, zone: a}}"),
        );
    }
    fleet
        .edit(
            "bootstrap/dns.yaml",
            "namespace: default",
            "namespace: '{{zone}}'",
        )
        .write(
            "bootstrap/kustomization.yaml",
            kustomization(&["dns.yaml", "logs.yaml"]) + patch,
        )
        .commit()
        .merged(ADD);
    let order = |file| {
        ["north-1", "south-1", "east-2"]
            .map(|name| fleet.read(file).find(name).unwrap())
            .is_sorted()
    };
    assert_eq!(
        ["bootstrap/dns.yaml", "bootstrap/logs.yaml"].map(order),
        [true, false]
    );

    let said = refusal(&fleet, "remove --cluster north-1 --yes");
    assert!(
        said.contains("dns-south-1") && said.contains("bootstrap/dns.yaml"),
        "{said}"
    );
}

#[test]
fn a_tenant_that_is_called_like_a_cluster_is_left_alone() {
    let fleet = Shape::PlainFolders.fleet();
    fleet.merged("add --cluster test --like north-1");
    let tenants = "list: {elements: [{tenant: alice}, {tenant: test}]}";
    write_set(
        &fleet,
        "tenants.yaml",
        tenants,
        ["tenant-{{tenant}}", "common", "south-1"],
    );
    fleet.commit();
    for (line, said) in [
        (
            "remove --cluster test --dry-run",
            "Left tenants.yaml:6 as it is, since removing it would delete an Application on south-1",
        ),
        (
            "add --cluster qa --like test --dry-run",
            "not repeated, since it would create an Application on south-1",
        ),
    ] {
        let run = fleet.run(line).ok().says(said);
        assert!(!run.stdout.contains("tenants.yaml"), "{run}");
    }
}

#[test]
fn an_exclusion_is_copied_with_its_cluster_and_is_no_app() {
    let fleet = Shape::PlainFolders.fleet();
    let selector = "clusters: {selector: {matchExpressions: [{key: name, operator: NotIn, values: [north-1]}]}}";
    write_set(
        &fleet,
        "mesh.yaml",
        selector,
        ["mesh-{{name}}", "common", "{{name}}"],
    );
    fleet.commit();
    assert_eq!(
        fleet.json(0, "list --app mesh")["clusters"],
        serde_json::json!([])
    );
    fleet
        .run(&format!("{ADD} --dry-run"))
        .ok()
        .prints("values: [north-1, east-2]");
    // Kubernetes refuses a `NotIn` without values.
    fleet
        .run("remove --cluster north-1 --dry-run")
        .ok()
        .says("would make the ApplicationSet mesh-name fail");
}

#[test]
fn an_element_of_the_clusters_own_set_is_an_app() {
    let fleet = Dir::repository();
    for (cluster, apps) in [("north-1", &["dns", "logs"][..]), ("south-1", &["dns"])] {
        let elements: String = apps
            .iter()
            .map(|app| format!("\n          - app: {app}"))
            .collect();
        let name = format!("{{{{app}}}}-{cluster}");
        write_set(
            &fleet,
            &format!("clusters/{cluster}/apps.yaml"),
            &format!("list:\n        elements:{elements}"),
            [&name, "apps/{{app}}", cluster],
        );
    }
    for app in ["dns", "logs"] {
        fleet.write(&format!("apps/{app}/a.yaml"), config_map(app, "us"));
    }
    let before = fleet.commit().git("rev-parse HEAD:");
    fleet.merged("app add logs --cluster south-1");
    assert_eq!(
        each(&fleet.json(0, "list --app logs")["clusters"], "cluster"),
        CLUSTERS
    );
    fleet.merged("app remove logs --cluster south-1 --yes");
    assert_eq!(fleet.git("rev-parse HEAD:"), before);

    let copy = fleet
        .run(&format!("{ADD} --without logs --dry-run"))
        .ok()
        .says("It adds 1 Application,");
    assert!(!copy.stdout.contains("logs"), "{copy}");
}

#[test]
fn an_app_of_the_hub_deploys_to_the_cluster_that_borrows_it() {
    let fleet = crate::claims::with_servers();
    let local = |name: &str, app: &str| {
        shapes::application(&fleet, name, &format!("manifests/{app}/hub-1"), "hub-1")
            .replace("name: \"hub-1\"", "name: in-cluster")
    };
    for app in ["dns", "db"] {
        fleet
            .write(
                &format!("clusters/hub-1/{app}.yaml"),
                local(&format!("{app}-hub-1"), app),
            )
            .write(
                &format!("manifests/{app}/hub-1/settings.yaml"),
                config_map(app, "hub-1"),
            );
    }
    fleet
        .commit()
        .run("app add db --cluster south-1 --dry-run")
        .ok()
        .prints("+    server: https://k2.example.com\n");
}

#[test]
fn an_app_that_no_application_would_deploy_is_refused() {
    let fleet = Shape::PlainFolders.fleet();
    fleet
        .write(
            "manifests/mail/north-1/settings.yaml",
            config_map("mail", "north-1"),
        )
        .commit();
    let said = refusal(&fleet, "app add mail --cluster south-1");
    assert!(
        said.contains("no Application of south-1 would deploy mail"),
        "{said}"
    );
}

#[test]
#[ignore = "needs Kustomize"]
fn what_built_before_has_to_build_after_and_an_old_fault_stops_nothing() {
    let fleet = Dir::repository().with_programs(&["kustomize"]);
    for app in ["dns", "logs"] {
        fleet
            .write(
                &format!("apps/{app}/base/kustomization.yaml"),
                kustomization(&["a.yaml"]),
            )
            .write(
                &format!("apps/{app}/base/a.yaml"),
                config_map(app, "nobody"),
            );
    }
    for cluster in CLUSTERS {
        let patch = "patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: logs}, data: {a: b}}'}]\n";
        let list = kustomization(&["../../apps/dns/base", "../../apps/logs/base"]) + patch;
        fleet
            .write(&format!("clusters/{cluster}/kustomization.yaml"), list)
            .write(
                &format!("bootstrap/{cluster}.yaml"),
                shapes::application(&fleet, cluster, &format!("clusters/{cluster}"), cluster),
            );
    }
    fleet.commit();
    for line in [
        "app remove logs --cluster north-1 --yes",
        &format!("{ADD} --without logs"),
    ] {
        let said = refusal(&fleet, line);
        assert!(
            said.contains("unable to build") && said.contains("patch"),
            "{said}"
        );
    }
    fleet
        .edit("apps/logs/base/a.yaml", "name: logs", "name: other")
        .commit()
        .run(ADD)
        .ok();
}

#[test]
fn an_element_in_a_json_patch_is_repeated_whatever_the_file_is_called() {
    let fleet = Shape::ListGenerator.fleet();
    let patch = "- op: add\n  path: /spec/generators/0/list/elements\n  value:\n    - name: north-1\n    - name: south-1\n";
    fleet.write("patches/ring-patch.yaml", patch).commit();
    fleet
        .run(&format!("{ADD} --dry-run"))
        .ok()
        .prints("+    - name: east-2\n");
}

#[test]
fn the_files_in_which_other_clusters_list_the_sibling_are_named() {
    let fleet = Shape::PlainFolders.fleet();
    for (own, peer) in [("north-1", "south-1"), ("south-1", "north-1")] {
        fleet.write(
            &format!("manifests/dns/{own}/peers.yaml"),
            config_map("peers", &format!("mesh.{peer}.example.com")),
        );
    }
    let findings = fleet.commit().json(0, ADD)["findings"].take();
    let notes = findings
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["rule"] == "shared-file");
    assert_eq!(
        each(&notes.cloned().collect(), "path"),
        [
            "manifests/dns/east-2/peers.yaml",
            "manifests/dns/south-1/peers.yaml"
        ]
    );
}

#[test]
fn a_cluster_is_one_without_the_app_whose_files_define_the_others() {
    let fleet = Shape::ListGenerator.fleet();
    let settings = "version: 1\npaths:\n  clusters: ['apps/logs/{cluster}']\n  files: ['apps/{app}/{cluster}']\n";
    fleet
        .write(".incubate/config.yaml", settings)
        .write("apps/dns/base/a.yaml", config_map("a", "us"))
        .commit();
    fleet.merged(&format!("{ADD} --without logs"));
    assert_eq!(
        each(&fleet.json(0, "list")["clusters"], "cluster"),
        ["east-2", "north-1", "south-1"]
    );
}

#[test]
fn a_line_that_would_bring_a_resource_twice_is_left_out_and_named() {
    let fleet = Shape::PlainFolders.fleet();
    let folders = CLUSTERS.map(|cluster| format!("./{cluster}"));
    for (app, name) in [("access", "reader"), ("keys", "key-#")] {
        fleet.write(
            &format!("hub/{app}/kustomization.yaml"),
            kustomization(&[&folders[0], &folders[1]]),
        );
        for (cluster, name) in CLUSTERS.into_iter().zip([name, "other-#"]) {
            fleet
                .write(
                    &format!("hub/{app}/{cluster}/kustomization.yaml"),
                    kustomization(&["a.yaml"]),
                )
                .write(
                    &format!("hub/{app}/{cluster}/a.yaml"),
                    config_map(&name.replace('#', cluster), cluster),
                );
        }
    }
    fleet
        .commit()
        .run(ADD)
        .ok()
        .says("a second ConfigMap `reader`");
    let lists_it = |app| {
        fleet
            .show("onboard/east-2", &format!("hub/{app}/kustomization.yaml"))
            .contains("east-2")
    };
    assert_eq!(["access", "keys"].map(lists_it), [false, true]);
}

#[test]
fn a_hubs_file_for_itself_moves_with_the_hubs_folder() {
    let fleet = Shape::PlainFolders.fleet();
    let settings = "version: 1\npaths:\n  clusters: ['clusters/{cluster}']\n  files: ['manifests/{app}/{cluster}', 'manifests/logs/north-1/{cluster}-topic.yaml']\n";
    for cluster in CLUSTERS {
        fleet.write(
            &format!("manifests/logs/north-1/{cluster}-topic.yaml"),
            config_map(cluster, cluster),
        );
    }
    fleet
        .write(".incubate/config.yaml", settings)
        .commit()
        .run(ADD)
        .ok();
    let topics = fleet
        .changed("onboard/east-2")
        .into_iter()
        .filter(|file| file.contains("topic"));
    assert_eq!(
        topics.collect::<Vec<_>>(),
        ["manifests/logs/east-2/east-2-topic.yaml"]
    );
}

#[test]
fn a_second_overlay_of_one_base_stays_out_of_the_hubs_kustomization() {
    let fleet = Shape::PlainFolders.fleet();
    fleet
        .write(
            "manifests/argocd/base/kustomization.yaml",
            kustomization(&["a.yaml"]),
        )
        .write("manifests/argocd/base/a.yaml", config_map("a", "us"))
        .write(
            "hub/kustomization.yaml",
            kustomization(&["../manifests/argocd/north-1"]),
        );
    for cluster in CLUSTERS {
        fleet.write(
            &format!("manifests/argocd/{cluster}/kustomization.yaml"),
            kustomization(&["../base"]),
        );
    }
    fleet
        .commit()
        .run(ADD)
        .ok()
        .says("a second copy of manifests/argocd/base");
    assert!(
        !fleet
            .show("onboard/east-2", "hub/kustomization.yaml")
            .contains("east-2")
    );
}

#[test]
fn an_application_that_is_switched_off_is_not_counted() {
    let fleet = Dir::repository();
    for cluster in CLUSTERS {
        fleet.write(
            &format!("clusters/{cluster}/kustomization.yaml"),
            kustomization(&["dns"]),
        );
        for app in ["dns", "logs"] {
            let application =
                shapes::application(&fleet, &format!("{app}-{cluster}"), "common", cluster);
            fleet
                .write(
                    &format!("clusters/{cluster}/{app}/kustomization.yaml"),
                    kustomization(&["app.yaml"]),
                )
                .write(&format!("clusters/{cluster}/{app}/app.yaml"), application);
        }
    }
    fleet
        .write("common/a.yaml", config_map("a", "us"))
        .commit()
        .run(ADD)
        .ok()
        .says("It adds 1 Application,");
}

#[test]
fn a_removal_takes_what_runs_on_a_clusters_behalf_and_not_what_it_manages() {
    for (name, is_managed) in [("monitor", true), ("machines-north-1", false)] {
        let fleet = Shape::PlainFolders.fleet();
        let there = shapes::application(&fleet, name, "common", "south-1");
        fleet
            .write("clusters/north-1/there.yaml", there)
            .write("common/a.yaml", config_map("a", "us"))
            .commit();
        let line = "remove --cluster north-1 --yes";
        if is_managed {
            assert!(refusal(&fleet, line).contains("delete monitor on south-1"));
        } else {
            fleet.run(line).ok().says("It removes 4 Applications");
        }
    }
}

#[test]
fn the_siblings_destination_is_refused_even_if_it_is_asked_for() {
    let line = format!("{ADD} --destination north-1");
    for shape in [Shape::PlainFolders, Shape::ListGenerator] {
        assert!(refusal(&shape.fleet(), &line).contains("where the sibling runs"));
    }
}

#[test]
#[ignore = "needs Kustomize"]
fn a_marker_excuses_only_the_build_that_reads_it() {
    let root = Dir::sandbox().with_programs(&["kustomize"]);
    root.run("demo --shape overlays fleet").ok();
    let line = "add --cluster qa --value apps/hello/overlays/qa/settings.yaml:metadata.name=other";
    assert!(refusal(&root.join("fleet"), line).contains("hello-qa unable to build"));
}

#[test]
#[ignore = "needs Kustomize"]
fn a_change_that_breaks_a_build_fails_its_check_and_an_old_failure_is_a_warning() {
    for (file, is_assumed) in [
        ("clusters/north-1", false),
        ("clusters/north-1", true),
        ("apps/dns/overlays/north-1", false),
    ] {
        let fleet = Shape::Overlays.fleet().with_programs(&["kustomize"]);
        if is_assumed {
            fleet.git("rm --quiet -r parents bootstrap");
            fleet.commit();
        }
        fleet.edit(
            &format!("{file}/kustomization.yaml"),
            "resources:",
            "bogus: 1\nresources:",
        );
        let severities = |code, line| each(&fleet.json(code, line)["findings"], "severity");
        assert_eq!(severities(1, "check --deep --since main"), ["error"]);
        assert_eq!(severities(0, "check --deep"), ["warning"]);
    }
}

/// Each cluster has a folder of `dns` and of `logs`, and sets make Applications for the registered ones.
fn with_cluster_generators(options: &str) -> Dir {
    let fleet = Dir::repository();
    for app in shapes::APPS {
        let (name, path) = (
            format!("{app}-{{{{name}}}}"),
            format!("apps/{app}/clusters/{{{{name}}}}"),
        );
        write_set(
            &fleet,
            &format!("sets/{app}.yaml"),
            &format!("clusters: {options}"),
            [&name, &path, "{{name}}"],
        );
        for cluster in CLUSTERS {
            fleet.write(
                &format!("apps/{app}/clusters/{cluster}/a.yaml"),
                config_map(app, cluster),
            );
        }
    }
    fleet.commit();
    fleet
}

#[test]
fn an_app_keeps_its_folder_if_a_set_makes_it_for_every_cluster() {
    let line = "app remove dns --cluster north-1 --yes";
    assert!(
        refusal(&with_cluster_generators("{}"), line)
            .contains("leave dns-north-1 without its files")
    );
    with_cluster_generators("{selector: {matchLabels: {a: b}}}")
        .run(line)
        .ok()
        .says("north-1 is assumed to lose 1 Application");
}

#[test]
fn offboarding_tells_of_the_applications_that_are_only_assumed() {
    with_cluster_generators("{}")
        .run("remove --cluster north-1 --yes")
        .ok()
        .says("assumed to lose 2 Applications too, and the workloads of 2 of those: dns-north-1, logs-north-1")
        .says("find in Argo CD the cluster's Applications that come from dns-name, logs-name");
}

#[test]
fn an_application_that_is_no_app_is_not_said_to_be_absent() {
    let fleet = Shape::PlainFolders.fleet();
    let both = ["ntp", "ldap"]
        .map(|name| shapes::application(&fleet, &format!("{name}-north-1"), "common", "north-1"));
    fleet
        .write("clusters/north-1/extras.yaml", both.join("---\n"))
        .write("common/a.yaml", config_map("a", "us"))
        .commit();
    let error = fleet.json(1, "app remove ntp --cluster north-1 --yes")["error"].take();
    assert_eq!(error["code"], "cannot-edit", "{error}");
}

#[test]
#[ignore = "needs Kustomize"]
fn namesakes_below_each_clusters_application_are_not_taken_for_one_another() {
    let fleet = Dir::repository();
    write_set(
        &fleet,
        "set.yaml",
        "clusters: {}",
        ["all", "clusters/{{name}}", "{{name}}"],
    );
    for cluster in CLUSTERS {
        let inner = shapes::application(&fleet, "inner", "common", "in-cluster");
        let own = format!("resources: [inner.yaml]\ncommonAnnotations: {{of: {cluster}}}\n");
        fleet
            .write(&format!("clusters/{cluster}/inner.yaml"), inner)
            .write(&format!("clusters/{cluster}/kustomization.yaml"), own);
    }
    let fleet = fleet.with_programs(&["kustomize"]);
    let branch = fleet.commit().run(ADD).ok().stdout;
    let report = fleet.json(0, &format!("diff --ref {branch}"));
    assert_eq!(each(&report["applications"], "change"), ["added", "added"]);
}

#[test]
#[ignore = "needs Kustomize"]
fn a_copy_that_brings_an_application_for_another_cluster_says_so() {
    let fleet = Shape::Overlays.fleet().with_programs(&["kustomize"]);
    let there = shapes::application(&fleet, "monitor", "common", "south-1");
    fleet
        .write("lib/monitor.yaml", there)
        .write("lib/kustomization.yaml", kustomization(&["monitor.yaml"]))
        .write("common/a.yaml", config_map("a", "us"))
        .write(
            "clusters/north-1/kustomization.yaml",
            kustomization(&["dns.yaml", "logs.yaml", "../../lib"])
                + "commonAnnotations: {of: north-1}\n",
        )
        .commit();
    let said = fleet
        .run(ADD)
        .ok()
        .says("and deploys monitor on south-1.")
        .stderr;
    assert!(!said.contains("no other cluster"), "{said}");
}

#[test]
#[ignore = "needs Kustomize"]
fn a_hubs_kustomization_is_built_for_a_change_to_what_its_sets_deploy_elsewhere() {
    let fleet = Dir::repository().with_programs(&["kustomize"]);
    let settings =
        "version: 1\npaths: {clusters: ['clusters/{cluster}', 'apps/dns/live/{cluster}']}\n";
    let patch = "patches: [{target: {kind: ApplicationSet}, patch: '- {op: replace, path: /spec/template/spec/source/path, value: \"apps/dns/live/{{name}}\"}'}]\n";
    write_set(
        &fleet,
        "sets/dns.yaml",
        "clusters: {}",
        ["dns-{{name}}", "apps/dns/trial/{{name}}", "{{name}}"],
    );
    fleet
        .write(".incubate/config.yaml", settings)
        .write("sets/kustomization.yaml", kustomization(&["dns.yaml"]))
        .write(
            "clusters/hub/kustomization.yaml",
            kustomization(&["../../sets"]) + patch,
        )
        .write(
            "root.yaml",
            shapes::application(&fleet, "root", "clusters/hub", "in-cluster"),
        )
        .write("apps/dns/live/north-1/a.yaml", config_map("dns", "north-1"))
        .commit()
        .write("apps/dns/live/north-1/a.yaml", config_map("dns", "us"));
    assert_eq!(
        each(&fleet.json(0, "diff")["applications"], "name"),
        ["dns-north-1"]
    );
}

#[test]
#[ignore = "needs Kustomize"]
fn a_destination_that_a_patch_overrides_is_refused() {
    let fleet = Shape::Overlays.fleet().with_programs(&["kustomize"]);
    let patch = "patches: [{target: {kind: Application}, patch: '- {op: replace, path: /spec/destination/name, value: north-1}'}]\n";
    let list = kustomization(&["dns.yaml", "logs.yaml"]) + patch;
    fleet
        .write("clusters/north-1/kustomization.yaml", list)
        .commit();
    let said = refusal(&fleet, &format!("{ADD} --destination other"));
    assert!(
        said.contains("overrides --destination") && said.contains("on the branch"),
        "{said}"
    );
}
