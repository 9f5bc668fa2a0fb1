//! The built-in catalog, and a team's own apps.

use crate::support::{Dir, each, fleets, snapshot};

const VALUES: &str = "values/admin/incubator-infra-hub-values.yaml";
const HOSTS: &str = "--set grafana.host=grafana.example.com --set external-dns.domain=example.com \
    --set argocd.host=argocd.example.com --set argocd.grpc_host=grpc.example.com \
    --set argocd.webhook_host=hooks.example.com --set argocd.ingress_class=traefik";

/// Every built-in app but `left_out`, with each optional host, merged as the cluster `hub`.
fn hub_without(left_out: &str) -> Dir {
    let fleet = fleets::ours();
    fleets::vendor_kube_prometheus(&fleet);
    let mut apps = each(&fleet.commit().json(0, "catalog")["apps"], "name");
    apps.retain(|app| app != left_out);
    let prometheus = if left_out == "kube-prometheus" {
        "--set kube-prometheus-stack.host=prometheus.example.com"
    } else {
        ""
    };
    let add = format!(
        "add --env admin --cluster hub --app {} {HOSTS} {prometheus}",
        apps.join(",")
    );
    fleet
        .run(&add)
        .ok()
        .says(&format!("\n{} children:\n", apps.len()));
    fleet.merged(&add);
    fleet
}

#[test]
fn every_app_has_a_snapshot() {
    let hubs = [
        hub_without("kube-prometheus"),
        hub_without("kube-prometheus-stack"),
    ];
    for app in each(&hubs[0].json(0, "catalog")["apps"], "name") {
        let hub = &hubs[usize::from(app == "kube-prometheus")];
        let values = hub.read(VALUES);
        let entry = values
            .split("\n\n")
            .find(|entry| entry.contains(&format!("- name: {app}\n")))
            .unwrap();
        let files = hub
            .changed("HEAD")
            .into_iter()
            .filter(|path| path.contains(&format!("/hub/{app}/")));
        let files: String = files
            .map(|path| format!("\n==> {path} <==\n{}", hub.read(&path)))
            .collect();
        snapshot(
            &format!("app_{app}"),
            format!("==> {VALUES} <==\n{}\n{files}", entry.trim_end()),
        );
    }
}

#[test]
#[ignore = "needs Helm"]
fn a_cluster_with_every_compatible_app_renders_with_no_finding() {
    for left_out in ["kube-prometheus", "kube-prometheus-stack"] {
        let hub = hub_without(left_out).with_helm();
        assert_eq!(
            each(
                &hub.run("check --render --format json").ok().json()["findings"],
                "message"
            ),
            [""; 0]
        );
        let children = hub.json(0, "render --env admin --cluster hub")["children"]
            .as_array()
            .unwrap()
            .len();
        assert_eq!(
            children,
            hub.json(0, "catalog")["apps"].as_array().unwrap().len() - 1
        );
    }
}

#[test]
fn catalog_lists_and_explains_even_outside_a_repository() {
    let anywhere = Dir::sandbox();
    let said = [
        "catalog",
        "catalog kube-prometheus-stack",
        "catalog kube-prometheus",
        "catalog grafanna",
    ];
    snapshot(
        "catalog",
        said.map(|line| anywhere.run(line).to_string()).join("\n"),
    );
}

#[test]
fn what_an_app_cannot_do_without_is_said() {
    let fleet = fleets::ours();
    let add = |flags: &str| fleet.run(&format!("add --env prd --cluster edge {flags}"));
    add("--app loki --without namespaces")
        .exits(2)
        .says("loki needs namespaces");
    add("--app argocd").exits(2).says("it is for admin");
    add("--app grafana --set grafana.host=https://x")
        .exits(2)
        .says("is not a valid grafana.host");
    add("--app kube-prometheus")
        .exits(1)
        .says("jb install github.com/prometheus-operator/kube-prometheus");
    fleets::vendor_kube_prometheus(&fleet);
    fleet.commit();
    add("--app kube-prometheus,kube-prometheus-stack")
        .exits(1)
        .says("error[app-conflict]");
    add("--app loki")
        .ok()
        .says("Added namespaces, which loki needs.");
}

#[test]
fn check_knows_what_the_apps_need() {
    let hub = hub_without("kube-prometheus-stack");
    let rules = || {
        let mut rules = each(&hub.findings("check"), "rule");
        hub.git("reset --quiet --hard");
        rules.dedup();
        rules
    };
    for (old, new, expected) in [
        ("syncWave: -10", "syncWave: 7", &["app-needs"][..]),
        ("syncWave: -10", "syncWave: -1", &[]),
        ("name: namespaces", "name: spaces", &["app-needs"]),
        (
            "name: traefik",
            "name: kube-prometheus-stack",
            &["app-conflict"],
        ),
        ("name: traefik", "name: kube-prometheus-rules", &[]),
    ] {
        hub.edit(VALUES, old, new);
        assert_eq!(rules(), expected, "{new}");
    }
    for path in [
        "jsonnet",
        "overrides/admin/hub/kube-prometheus",
        "overrides/admin/hub/namespaces/kustomization.yaml",
    ] {
        hub.git(&format!("rm -r --quiet {path}"));
        assert_eq!(rules(), ["path-missing"], "{path}");
    }
}

fn write_app(fleet: &Dir, name: &str, about: &str) {
    fleet.write(
        &format!(".incubate/catalog/{name}/app.yaml"),
        format!("description: Ours\n{about}"),
    );
    fleet.write(
        &format!(".incubate/catalog/{name}/entry.yaml.tera"),
        "- name: {{ app }}\n  namespace: ours\n  chartDir: charts/hello\n  syncWave: {{ wave }}\n",
    );
}

#[test]
fn a_team_adds_and_overrides_apps_and_waves_follow_from_needs() {
    let fleet = fleets::ours();
    write_app(&fleet, "cert-manager", "wave: 3\n");
    write_app(&fleet, "issuers", "needs: [cert-manager]\n");
    write_app(&fleet, "portal", "needs: [issuers, cert-manager]\n");
    fleet.merged("add --env prd --cluster edge --app portal --without external-dns,fluent-bit");
    let values: serde_json::Value =
        serde_yaml::from_str(&fleet.read("values/prd/incubator-infra-edge-values.yaml")).unwrap();
    assert_eq!(
        each(&values["appSpec"], "name"),
        ["cert-manager", "issuers", "portal"]
    );
    assert_eq!(each(&values["appSpec"], "namespace"), ["ours"; 3]);
    assert_eq!(
        [0, 1, 2].map(|entry| values["appSpec"][entry]["syncWave"].clone()),
        [3, 4, 5]
    );

    write_app(&fleet, "cert-manager", "needs: [portal]\n");
    fleet
        .run("catalog")
        .exits(1)
        .says("cert-manager needs portal needs issuers needs cert-manager");
    write_app(&fleet, "cert-manager", "need: [portal]\n");
    fleet.run("catalog").exits(1).says("did you mean `needs`?");
}
