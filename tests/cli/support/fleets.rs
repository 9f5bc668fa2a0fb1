//! Invented fleets: one of incubate's making, and one that a team wrote by hand around a chart of
//! its own.

use super::{Dir, URL};

/// What `incubate init` makes, with a chart folder `charts/hello` on every env branch. `main` is
/// checked out.
pub fn ours() -> Dir {
    ours_at(|_| URL.to_owned())
}

/// Like `ours`, with the repository's URL chosen by the caller.
pub fn ours_at(url: impl Fn(&Dir) -> String) -> Dir {
    let root = Dir::sandbox();
    let fleet = root.join("fleet");
    root.run(&format!("init fleet --repo-url {}", url(&fleet)))
        .ok();
    for branch in ["pre-prod", "develop", "main"] {
        write_chart(fleet.switch(branch), "hello");
        fleet.commit();
    }
    fleet
}

/// A chart that makes one ConfigMap, named after the release, of all its values.
pub fn write_chart(fleet: &Dir, name: &str) {
    fleet.write(
        &format!("charts/{name}/Chart.yaml"),
        format!("apiVersion: v2\nname: {name}\nversion: 0.1.0\n"),
    );
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name | quote }}\ndata:\n  values: {{ .Values | toJson | quote }}\n";
    fleet.write(&format!("charts/{name}/templates/values.yaml"), template);
}

/// Puts a stand-in where `jb install` would put the real library.
pub fn vendor_kube_prometheus(fleet: &Dir) {
    fleet.write(
        "jsonnet/vendor/github.com/prometheus-operator/kube-prometheus/jsonnet/kube-prometheus/main.libsonnet",
        include_str!("kube-prometheus.libsonnet"),
    );
}

pub const TEAM_APPS: [&str; 4] = ["certs", "dns", "logs", "scaler"];
pub const UNITS: [&str; 3] = ["north", "south", "west"];
/// Each env with its branch, Argo CD namespace and incubator folder.
const ENVS: [(&str, &str, &str, &str); 4] = [
    ("int", "pre-prod", "argocd-shared-int", ""),
    ("dev", "develop", "argocd-dev", "infra"),
    ("stg", "develop", "argocd-dev", "infra"),
    ("prd", "main", "argocd-prd", "prd"),
];

/// The cluster that most tests start from, and its files.
pub const NORTH: &str = "k8s-north-prd-eu1";
pub const NORTH_PARENT: &str = "incubator/prd/incubator-infra-k8s-north-prd-eu1.yaml";
pub const NORTH_VALUES: &str = "values/prd/incubator-infra-k8s-north-prd-eu1-values.yaml";
pub const TEAM_TEMPLATE: &str = "generic-argo-apps-chart/templates/children.yaml";

/// Twelve clusters, `k8s-UNIT-ENV-eu1`, on three branches, with no settings. `main` is checked out.
pub fn team() -> Dir {
    team_at(|_| URL.to_owned())
}

pub fn team_at(url: impl Fn(&Dir) -> String) -> Dir {
    let fleet = Dir::repository();
    let url = url(&fleet);
    fleet.write(
        "generic-argo-apps-chart/Chart.yaml",
        "apiVersion: v2\nname: children\nversion: 3.0.0\n",
    );
    fleet.write(TEAM_TEMPLATE, include_str!("team/children.yaml"));
    TEAM_APPS.iter().for_each(|app| write_chart(&fleet, app));
    fleet.commit().git("branch develop");
    fleet.git("branch pre-prod");

    for (env_number, (env, branch, namespace, folder)) in ENVS.into_iter().enumerate() {
        fleet.switch(branch);
        for project in ["sre", "sec"] {
            let slots = [("PROJECT", project), ("NAMESPACE", namespace)];
            fleet.write(
                &format!("projects/{project}.yaml"),
                filled(include_str!("team/project.yaml"), &slots),
            );
        }
        for (unit_number, unit) in UNITS.into_iter().enumerate() {
            let (cluster, serial) = (
                format!("k8s-{unit}-{env}-eu1"),
                10 * (env_number + 1) + unit_number,
            );
            let slots = [
                ("CLUSTER", &*cluster),
                ("NAMESPACE", namespace),
                ("BRANCH", branch),
                ("ENV", env),
                ("UNIT", unit),
                ("REPOSITORY", &url),
            ];
            if !folder.is_empty() {
                fleet.write(
                    &format!("incubator/{folder}/incubator-infra-{cluster}.yaml"),
                    filled(include_str!("team/incubator.yaml"), &slots),
                );
            }
            fleet.write(
                &format!("values/{env}/incubator-infra-{cluster}-values.yaml"),
                filled(include_str!("team/values.yaml"), &slots),
            );
            let overrides = [
                format!("replicas: {}\n", 1 + unit_number),
                format!(
                    "owner: {cluster}\nzones:\n  - {unit}.{env}.example.net\nresolver: 198.51.100.53\n"
                ),
                format!("gateway: 203.0.113.{serial}:5140 # in this cluster's network\n"),
                format!("auth:\n  clientId: 5e0b77{serial}-91c4-4d2a-8f36-2b7a90c1de44\n"),
            ];
            for (app, text) in TEAM_APPS.iter().zip(overrides) {
                fleet.write(&format!("overrides/{cluster}/{app}/values.yaml"), text);
            }
        }
        fleet.commit();
    }
    fleet
}

/// Makes the team's chart render each entry's Namespace too.
pub fn render_namespaces(fleet: &Dir) {
    fleet.write(
        "generic-argo-apps-chart/templates/namespaces.yaml",
        include_str!("team/namespaces.yaml"),
    );
}

/// Makes the team's chart render one ApplicationSet in place of the children.
pub fn render_application_set(fleet: &Dir) {
    fleet.write(TEAM_TEMPLATE, include_str!("team/application-set.yaml"));
}

fn filled(template: &str, slots: &[(&str, &str)]) -> String {
    slots
        .iter()
        .fold(template.to_owned(), |text, (slot, value)| {
            text.replace(slot, value)
        })
}
