//! The rules that `check` runs.

use super::Change::{All, Edit, Nothing, Sh, With, Write};
use super::{Case, Table, case, hinted, mended};
use crate::support::fleets::{self, NORTH_PARENT as PARENT, NORTH_VALUES as VALUES, TEAM_TEMPLATE};
use crate::support::shapes::{self, Shape};
use crate::support::{Dir, URL, each};

const REFERENCE: &str = "../values/prd/incubator-infra-k8s-north-prd-eu1-values.yaml";
const FINALIZER: &str = "    - resources-finalizer.argocd.argoproj.io\n";
const LAST_LINE: &str = "overrides/k8s-north-prd-eu1/scaler\n";

/// Adds a cluster by the rival's method.
fn copy_north(fleet: &Dir, name: &str, env: &str) {
    let renamed = |text: &str| {
        text.replace(fleets::NORTH, name)
            .replace("/prd/", &format!("/{env}/"))
    };
    let overrides =
        fleets::TEAM_APPS.map(|app| format!("overrides/{}/{app}/values.yaml", fleets::NORTH));
    for path in [PARENT, VALUES]
        .into_iter()
        .chain(overrides.iter().map(String::as_str))
    {
        let own = renamed(&fleet.read(path))
            .replace("113.40", "113.99")
            .replace("7740", "7799");
        fleet.write(&renamed(path), own);
    }
}

fn with_long_name(fleet: &Dir, length: usize) {
    copy_north(fleet, &"a".repeat(length), "prd");
}

fn with_long_name_and_short_release(fleet: &Dir, length: usize) {
    with_long_name(fleet, length);
    let parent = format!("incubator/prd/incubator-infra-{}.yaml", "a".repeat(length));
    fleet.edit(
        &parent,
        "    helm:\n",
        "    helm:\n      releaseName: short\n",
    );
}

fn with_shared_server(fleet: &Dir, key: &str) {
    for file in [VALUES, &VALUES.replace("north", "west")] {
        fleet.edit(
            file,
            "teamSpec:",
            &format!("{key}:\n  server: https://192.0.2.1\nteamSpec:"),
        );
    }
}

const GATEWAY: &str = "overrides/k8s-north-prd-eu1/logs/values.yaml";
const OVERRIDE: &str = "overrides/k8s-north-prd-eu1/dns/values.yaml";

/// Writes an Application that belongs to no cluster.
fn by_hand(fleet: &Dir, source: &str) {
    let source = if source.starts_with("repoURL") {
        source.to_owned()
    } else {
        format!("repoURL: {URL}; {source}")
    }
    .replace("; ", "\n    ");
    let spec =
        format!("  project: default\n  destination: {{name: hub}}\n  source:\n    {source}\n");
    fleet.write("by-hand.yaml", format!("apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: tools}}\nspec:\n{spec}"));
}

fn depend_on_certs(fleet: &Dir, version: &str) {
    let dependency = format!(
        "dependencies: [{{name: certs, version: '{version}', repository: 'file://../certs'}}]\nversion:"
    );
    fleet.edit("charts/dns/Chart.yaml", "version:", &dependency);
}

fn wrap_dns(fleet: &Dir, values: &str) {
    depend_on_certs(fleet, "0.1.0");
    fleet.git("rm -rq charts/dns/templates");
    for unit in fleets::UNITS {
        fleet.write(&OVERRIDE.replace("north", unit), values);
    }
}

/// The lock is what Helm 3 and 4 write for the version `>=0.1.0`.
fn lock_dns(fleet: &Dir, version: &str) {
    depend_on_certs(fleet, version);
    let locked = "dependencies: [{name: certs, repository: 'file://../certs', version: 0.1.0}]";
    fleet.write("charts/dns/Chart.lock", format!("{locked}\ndigest: sha256:71da6b30bbb882b079c6ffc789edecc8d79bc307d3f7d5236241ab59cedccf4d\n"));
}

fn nested(fleet: &Dir, depth: usize) {
    fleet.write(
        VALUES,
        format!(
            "{}extra: {}{}\n",
            fleet.read(VALUES),
            "[".repeat(depth),
            "]".repeat(depth)
        ),
    );
}

#[rustfmt::skip]
const ON_MAIN: &[Case] = &[
    case("invalid-yaml", Edit(OVERRIDE, "zones:", "<<<<<<< HEAD\nzones:"), Edit(OVERRIDE, "zones:", "note: 'two\nlines'\nzones:")),
    case("invalid-yaml", Edit(OVERRIDE, "zones:", "\t\nzones:"), Edit(OVERRIDE, "zones:", " \t\nzones:")),
    case("invalid-yaml", Edit(VALUES, "teamSpec:", "a: [b?c]\nteamSpec:"), Edit(VALUES, "teamSpec:", "a: b?c\nteamSpec:")),
    case("invalid-yaml", Edit(VALUES, "teamSpec:", "a: \"b\\/c\"\nteamSpec:"), Edit(VALUES, "teamSpec:", "a: \"b\\\\/c\"\nteamSpec:")),
    case("glob-no-match", Edit(PARENT, "valueFiles:\n", "valueFiles:\n        - ../comon/*.yaml\n"), Edit(PARENT, "valueFiles:\n", "ignoreMissingValueFiles: true\n      valueFiles:\n        - ../comon/*.yaml\n")),
    case("link-outside", Sh("ln -s /usr/bin/python3 python"), Sh("ln -s ../projects charts/projects")),
    mended("values-not-nested", With(|fleet| wrap_dns(fleet, "replicas: 2\n")), With(|fleet| wrap_dns(fleet, "certs: {replicas: 2}\nglobal: {}\n"))),
    mended("chart-lock-stale", With(|fleet| lock_dns(fleet, "0.2.0")), With(|fleet| lock_dns(fleet, ">=0.1.0"))),
    mended("invalid-application", With(|fleet| by_hand(fleet, "path: /projects")), With(|fleet| by_hand(fleet, "path: ./projects/"))),
    case("path-missing", Edit(VALUES, "charts/logs", "charts/log"), Edit(VALUES, "charts/logs", "./charts/logs/")),
    case("path-missing", With(|fleet| by_hand(fleet, "path: project")), With(|fleet| by_hand(fleet, "path: project; targetRevision: v1"))),
    case("working-branch", Edit(VALUES, "Revision: main", "Revision: fix/dns"), Edit(VALUES, "Revision: main", "Revision: refs/tags/v2")),
    case("working-branch", With(|fleet| by_hand(fleet, "path: tools; targetRevision: fix/a")), With(|fleet| by_hand(fleet, "path: tools; targetRevision: env/a"))),
    mended("chart-as-manifests", With(|fleet| by_hand(fleet, "path: charts/dns; directory: {include: values.yaml}")), With(|fleet| by_hand(fleet, "path: charts/dns"))),
    mended("oci-chart", With(|fleet| by_hand(fleet, "repoURL: oci://registry.example.com/charts; chart: tools; targetRevision: 1.0.0")), With(|fleet| by_hand(fleet, "repoURL: oci://registry.example.com/charts/tools; chart: tools; targetRevision: 1.0.0"))),
    case("invalid-yaml", Edit(VALUES, "unit: north}", "unit: north"), Edit(VALUES, "unit: north}", "unit: '{{ north'}")),
    hinted("yaml-limits", With(|fleet| nested(fleet, 100)), With(|fleet| nested(fleet, 99))),
    mended("no-break-space", Edit(VALUES, "teamSpec:", "notes:\n  team:\u{a0}platform\nteamSpec:"), Edit(VALUES, "teamSpec:", "notes:\n  team: platform\nteamSpec:")),
    case("no-break-space", Edit(VALUES, "teamSpec:", "notes:\n  owner:\u{a0}us\nteamSpec:"), Edit(VALUES, "teamSpec:", "notes: 5\u{a0}GB # Note:\u{a0}ours\nteamSpec:")),
    case("duplicate-key", Edit(VALUES, "teamSpec:", "appSpec: []\nteamSpec:"), Edit(VALUES, "{env: prd,", "{<<: {env: x}, env: prd,")),
    case("several-documents", Edit(VALUES, "appSpec:", "---\nappSpec:"), Edit(VALUES, LAST_LINE, "overrides/k8s-north-prd-eu1/scaler\n---\n")),
    mended("retyped-scalar", Edit(VALUES, "targetRevision: main", "targetRevision: 1.10"), Edit(VALUES, "targetRevision: main", "targetRevision: '1.10'")),
    case("retyped-scalar", Edit(VALUES, "unit: north", "unit: no"), Edit(VALUES, "teamSpec:", "teamSpec:\n  paged: no")),
    case("retyped-scalar", Edit(VALUES, "namespace: dns", "namespace: 0123"), Edit(VALUES, "namespace: dns", "namespace: !!str 0123")),
    case("incubator-name", Edit(PARENT, "name: incubator-infra-k8s-north", "name: incubator-infra-k8s-east"), Sh("git mv $P ${P%.yaml}.yml")),
    case("incubator-type", Edit(PARENT, "v1alpha1", "v1"), Edit(PARENT, "kind: Application", "kind: 'Application'")),
    case("incubator-type", Sh(": > $P"), Sh("echo 'resources: []' > incubator/prd/kustomization.yaml")),
    case("incubator-namespace", Edit(PARENT, "argocd-prd", "argocd-dev"), Edit(PARENT, "argocd-prd", "\"argocd-prd\" # ours")),
    case("incubator-finalizer", Edit(PARENT, FINALIZER, ""), Edit(PARENT, FINALIZER, "  - resources-finalizer.argocd.argoproj.io\n")),
    case("incubator-project", Edit(PARENT, "project: default", "project: sre"), Edit(PARENT, "project: default", "project: \"default\"")),
    case("incubator-repo", Edit(PARENT, "platform/fleet", "platform/template"), Edit(PARENT, URL, "git@git.example.com:platform/fleet")),
    case("incubator-revision", Edit(PARENT, "Revision: main", "Revision: onboard/prd/x"), Edit(PARENT, "Revision: main", "Revision: 'main'")),
    case("incubator-chart", Edit(PARENT, "path: generic-argo-apps-chart", "path: generic-argo-app-chart"), Edit(PARENT, "path: generic-argo-apps-chart", "path: ./generic-argo-apps-chart/")),
    case("incubator-destination", Edit(PARENT, "name: in-cluster", "name: k8s-north-prd-eu1"), Edit(PARENT, "name: in-cluster", "name: 'in-cluster'")),
    case("incubator-destination", Edit(PARENT, "name: in-cluster", "name: in-cluster\n    server: https://kubernetes.default.svc"), Edit(PARENT, "name: in-cluster", "name: in-cluster\n    # server: https://kubernetes.default.svc")),
    case("incubator-field", Edit(PARENT, "valueFiles", "valuesFiles"), Edit(PARENT, "spec:", "  labels: {team: a}\nspec:\n  syncPolicy: {automated: {prune: true}}")),
    case("incubator-location", Sh("git mv $P incubator/"), Sh("echo Ours > incubator/README.md")),
    case("values-file-missing", Sh("git rm -q $V"), Sh("git mv $V real.yaml; ln -s ../../real.yaml $V")),
    hinted("values-file-empty", Sh("echo '# Soon.' > $V"), Sh("echo 'appSpec: []' > $V")),
    case("values-file-outside", Edit(PARENT, "../values", "../../values"), Edit(PARENT, "../values", "/values")),
    case("values-file-outside", Sh("git rm -q $V; ln -s ../../../home/.gitconfig $V"), Sh("git mv $V kept.yaml; ln -s ../prd/../../kept.yaml $V")),
    case("values-file-relative", Edit(PARENT, "../values", "values"), Edit(PARENT, "../values", "./../values")),
    case("values-file-foreign", Edit(PARENT, REFERENCE, "../values/prd/incubator-infra-k8s-west-prd-eu1-values.yaml"), With(|fleet| {
        fleet.write("values/common.yaml", "a: 1\n").edit(PARENT, "valueFiles:\n", "valueFiles:\n        - ../values/common.yaml\n");
    })),
    case("values-file-path", With(|fleet| drop(fleet.edit(PARENT, "values/prd/", "values/").git(&format!("mv {VALUES} values/")))), With(|fleet| {
        fleet.edit(PARENT, "-values.yaml", "-values.yml").git(&format!("mv {VALUES} {}", VALUES.replace(".yaml", ".yml")));
    })),
    case("values-file-unused", Sh("git rm -q $P"), Sh("echo 'a: 1' > values/prd/common.yaml")),
    case("values-file-unused", Sh("cat $V > values/incubator-infra-new-values.yaml"), Sh("cat $V > values/example-values.yaml")),
    case("children-key", Edit(VALUES, "appSpec:", "appspec:"), Edit(VALUES, "appSpec:", "appDefaults: {}\nappSpec:")),
    case("children-key", Sh("echo 'clusterSpec: {}' > $V"), Sh("echo 'appSpec:' > $V")),
    case("invalid-entry", Edit(VALUES, "- name: dns\n    namespace", "- namespace"), Edit(VALUES, "name: dns\n    namespace: dns", "namespace: dns\n    name: dns")),
    case("unknown-key", Edit(VALUES, "chartDir", "chartdir"), Edit(VALUES, "    chartDir", "    owner: us\n    chartDir")),
    case("duplicate-entry", Edit(VALUES, "- name: dns", "- name: certs"), Edit(VALUES, "- name: dns", "- name: certs-2")),
    case("project-not-allowed", Edit(VALUES, "project: sec", "project: default"), Edit(VALUES, "project: sec", "project: sre")),
    case("project-refuses", Edit("projects/sec.yaml", "{name: \"*\"", "{name: \"k8s-[sw]*\""), Edit("projects/sec.yaml", "{name: \"*\"", "{name: \"k8s-{north,south,west}-*\"")),
    case("path-missing", Edit(VALUES, "charts/dns", "charts/dsn"), With(|fleet| {
        fleet.edit(VALUES, "charts/dns", "charts/dsn").edit(VALUES, "platform/fleet", "platform/charts");
    })),
    case("path-foreign", Edit(VALUES, "k8s-north-prd-eu1/dns", "k8s-west-prd-eu1/dns"), Edit(VALUES, "overrides/k8s-north-prd-eu1/dns", "charts/dns")),
    case("foreign-revision", Edit(VALUES, "Revision: main", "Revision: develop"), Edit(VALUES, "Revision: main", "Revision: v2.1.0")),
    case("foreign-revision", Edit(VALUES, "Revision: main", "Revision: refs/heads/develop"), Edit(VALUES, "Revision: main", "Revision: refs/heads/main")),
    case("working-branch", Edit(VALUES, "Revision: main", "Revision: mian"), Edit(VALUES, "Revision: main", "Revision: main\n    singleBranch: true\n    configRevision: 3")),
    case("several-documents", Sh("p=$(cat $P); printf -- '---\\n%s\\n' \"$p\" >> $P"), Sh("printf -- '---\\nkind: ConfigMap\\n' >> $P")),
    case("path-missing", Edit(VALUES, "k8s-north-prd-eu1/dns", "k8s-west-prd-eu1/gone # incubate: ignore path-foreign"), Edit(VALUES, "k8s-north-prd-eu1/dns", "k8s-west-prd-eu1/dns # incubate: ignore path-foreign")),
    case("foreign-namespace", Edit(VALUES, "argocd-prd", "argocd-dev"), Edit(VALUES, "namespace: dns", "namespace: argocd-dev")),
    case("foreign-destination", Edit(VALUES, "name: k8s-north-prd-eu1", "name: gke_p_z_k8s-west-prd-eu1"), Edit(VALUES, "name: k8s-north-prd-eu1", "name: gke_p_z_k8s-north-prd-eu1")),
    case("foreign-name", Edit(VALUES, "unit: north", "oidc: k8s-west-stg-eu1-client"), Edit(VALUES, "unit: north", "oidc: k8s-west-stg-eu12")),
    case("shared-identity", Edit(GATEWAY, "113.40", "113.41"), Edit(GATEWAY, "113.40", "113.49")),
    mended("overlapping-range", With(|fleet| with_ranges(fleet, "10.70.0.0/16")), With(|fleet| with_ranges(fleet, "10.64.0.0/14"))),
    case("unanswered", Edit(GATEWAY, "203.0.113.40", "INCUBATE_TODO"), Edit(GATEWAY, "203.0.113.40", "203.0.113.49 # It was INCUBATE_TODO.")),
    case("copied-name", Edit(OVERRIDE, "k8s-north", "k8s-west"), Edit(OVERRIDE, "zones:", "hub: k8s-west-prd-eu1\nzones:")),
    case("invalid-name", Edit(VALUES, "- name: dns", "- name: DNS_1"), Edit(VALUES, "- name: dns", "- name: dns.v2")),
    case("invalid-name", Edit(VALUES, "namespace: dns", "namespace: dns.v2"), Edit(VALUES, "namespace: dns", "namespace: dns-v2")),
    hinted("release-name-length", With(|fleet| with_long_name(fleet, 38)), With(|fleet| with_long_name(fleet, 37))),
    hinted("name-length", With(|fleet| with_long_name_and_short_release(fleet, 48)), With(|fleet| with_long_name_and_short_release(fleet, 47))),
    hinted("duplicate-application", With(|fleet| copy_north(fleet, fleets::NORTH, "admin")), With(|fleet| copy_north(fleet, "hub", "admin"))),
    hinted("shared-destination", With(|fleet| {
        fleet.edit(VALUES, "name: k8s-north-prd-eu1", "name: in-cluster");
        copy_north(fleet, "hub", "admin");
    }), Edit(VALUES, "name: k8s-north-prd-eu1", "name: in-cluster")),
    case("shared-destination", With(|fleet| with_shared_server(fleet, "cluster")), With(|fleet| with_shared_server(fleet, "clusterIssuer"))),
];

fn with_ranges(fleet: &Dir, of_north: &str) {
    for (site, range) in [
        ("north", of_north),
        ("south", "10.68.0.0/14"),
        ("west", "10.72.0.0/14"),
    ] {
        fleet.edit(
            &GATEWAY.replace("north", site),
            "gateway:",
            &format!("pods: {range}\ngateway:"),
        );
    }
}

const STG_VALUES: &str = "values/stg/incubator-infra-k8s-north-stg-eu1-values.yaml";

fn with_apps_file(fleet: &Dir, app: &str) {
    let apps = |text: String| {
        text.replace("incubator-infra", "incubator-apps")
            .replace("/infra/", "/apps/")
    };
    let parent = "incubator/infra/incubator-infra-k8s-north-stg-eu1.yaml";
    let frame = fleet
        .read(STG_VALUES)
        .split("appSpec:")
        .next()
        .unwrap()
        .to_owned();
    fleet
        .write(&apps(parent.into()), apps(fleet.read(parent)))
        .write(
            &apps(STG_VALUES.into()),
            format!("{frame}appSpec:\n  - {{name: {app}, namespace: a}}\n"),
        );
}

#[rustfmt::skip]
const ON_DEVELOP: &[Case] = &[
    mended("app-in-both-kinds", With(|fleet| with_apps_file(fleet, "dns")), With(|fleet| with_apps_file(fleet, "shop"))),
];

fn require_in_chart(fleet: &Dir, label: &str) {
    let line =
        format!("{{{{- $_ := required \"it needs a unit\" .Values.teamSpec.labels.{label} }}}}\n");
    fleet.write("generic-argo-apps-chart/templates/require.yaml", line);
}

fn skip_in_chart(fleet: &Dir, app: &str) {
    fleet.edit(
        TEAM_TEMPLATE,
        "\n---",
        &format!("{{{{ if eq $tool.name {app:?} }}}}{{{{ continue }}}}{{{{ end }}}}\n---"),
    );
}

#[rustfmt::skip]
const RENDERED: &[Case] = &[
    case("unknown-field", Edit(TEAM_TEMPLATE, "    syncOptions:", "  syncOptions:"), Edit(TEAM_TEMPLATE, "    path:", "    tagPrefix: fleet/\n    path:")),
    case("retyped-scalar", Edit(TEAM_TEMPLATE, "  finalizers:", "  annotations: {wave: 1}\n  finalizers:"), Edit(TEAM_TEMPLATE, "  syncPolicy:", "  revisionHistoryLimit: 1\n  syncPolicy:")),
    case("source-types", Edit(TEAM_TEMPLATE, "    helm:", "    directory: {recurse: true}\n    helm:"), Edit(PARENT, "    helm:", "    directory: {recurse: false}\n    helm:")),
    case("empty-field", Edit(TEAM_TEMPLATE, "    helm:", "    directory: {recurse: false}\n    helm:"), Edit(TEAM_TEMPLATE, "{prune: true}", "{}")),
    case("unknown-sync-option", Edit(TEAM_TEMPLATE, "Namespace=true", "Namespace=True"), Edit(TEAM_TEMPLATE, "Namespace=true", "Namespace=false")),
    case("missing-separator", Edit(TEAM_TEMPLATE, "\n---", ""), Edit(TEAM_TEMPLATE, "\n---", "\n---\n---")),
    case("file-unread", Sh("echo 'a: 1' > overrides/k8s-north-prd-eu1/dns/values-eu.yaml"), Sh("echo Notes > overrides/k8s-north-prd-eu1/dns/README.md")),
    mended("render-failed", With(|fleet| require_in_chart(fleet, "unti")), With(|fleet| require_in_chart(fleet, "unit"))),
    case("render-failed", Edit(VALUES, "teamSpec:", "teamSpecs:"), Edit(VALUES, "teamSpec:", "teamSpecs: {}\nteamSpec:")),
    case("no-children", Edit(TEAM_TEMPLATE, ".Values.appSpec", ".Values.apps"), With(|fleet| drop(fleet.edit(VALUES, "appSpec:", "appSpec: []\nretired:").git("rm -rq overrides/k8s-north-prd-eu1")))),
    case("entry-without-child", With(|fleet| skip_in_chart(fleet, "dns")), With(|fleet| skip_in_chart(fleet, "mesh"))),
    case("child-destination", Edit(TEAM_TEMPLATE, "{{ $cluster.destination.name | quote }}", "in-cluster"), Edit(VALUES, "name: k8s-north-prd-eu1", "name: in-cluster")),
    case("foreign-revision", Edit(PARENT, "    helm:\n", "    helm:\n      parameters: [{name: teamSpec.git.targetRevision, value: develop}]\n"), Edit(PARENT, "    helm:\n", "    helm:\n      parameters: [{name: teamSpec.git.targetRevision, value: $ARGOCD_APP_SOURCE_TARGET_REVISION}]\n")),
    case("child-namespace", Edit(TEAM_TEMPLATE, "{{ $cluster.controlNamespace }}", "argocd"), Edit(TEAM_TEMPLATE, "{{ $cluster.controlNamespace }}", "{{ $.Release.Namespace }}")),
    case("invalid-name", Edit(VALUES, "name: k8s-north-prd-eu1", "name: gke_p_z_k8s-north-prd-eu1"), Edit(VALUES, "name: k8s-north-prd-eu1", "name: k8s-north-prd-eu1.gke")),
    case("path-missing", Sh("git mv overrides/k8s-north-prd-eu1/dns/values.yaml overrides/k8s-north-prd-eu1/dns/value.yaml"), Sh(": > overrides/k8s-north-prd-eu1/dns/values.yaml")),
    case("duplicate-application", Edit(TEAM_TEMPLATE, "-{{ $cluster.destination.name }}", ""), Edit(TEAM_TEMPLATE, "-{{ $cluster.destination.name }}", ".{{ $cluster.destination.name }}")),
];

const EDGE: &str = "values/prd/incubator-infra-edge-1-values.yaml";

#[rustfmt::skip]
const ON_OUR_CHART: &[Case] = &[
    case("app-needs", Edit(EDGE, "cert-manager\n    syncWave: 0", "cert-manager\n    syncWave: 50"), Edit(EDGE, "cert-manager\n    syncWave: 0", "cert-manager\n    syncWave: -5")),
    case("app-conflict", Edit(EDGE, "- name: fluent-bit", "- name: kube-prometheus"), Edit(EDGE, "- name: fluent-bit", "- name: prometheus-adapter")),
];

#[rustfmt::skip]
const GENERATED: &[Case] = &[
    case("generator-failed", Edit("bootstrap/dns.yaml", "name: \"{{cluster}}\"", "name: \"{{clsuter}}\""), Edit("bootstrap/dns.yaml", "name: \"{{cluster}}\"", "name: \"{{ cluster }}\"")),
    case("not-a-manifest", Edit("apps/dns/north-1/settings.yaml", "data:\n  owner", "---\ndata:\n  owner"), Sh("echo 'replicas: 2' > apps/dns/north-1/notes.yaml")),
    hinted("build-limits", With(|fleet| cross_lists(fleet, 101)), With(|fleet| cross_lists(fleet, 3))),
    mended("no-rollout-step", With(|fleet| roll_out_to(fleet, "north-1")), With(|fleet| roll_out_to(fleet, "north-1, south-1"))),
];

fn roll_out_to(fleet: &Dir, clusters: &str) {
    let step =
        format!("{{matchExpressions: [{{key: cluster, operator: In, values: [{clusters}]}}]}}");
    let strategy = format!(
        "  strategy:\n    type: RollingSync\n    rollingSync:\n      steps:\n        - {step}\n  template:\n"
    );
    fleet
        .edit("bootstrap/dns.yaml", "  template:\n", &strategy)
        .edit(
            "bootstrap/dns.yaml",
            "      finalizers:",
            "      labels: {cluster: '{{cluster}}'}\n      finalizers:",
        );
}

#[rustfmt::skip]
const REGISTERED: &[Case] = &[
    case("cluster-unregistered", Edit("clusters/north-1/dns.yaml", "name: \"north-1\"", "name: nroth-1"), Edit("clusters/north-1/dns.yaml", "name: \"north-1\"", "server: https://north-1.example.com")),
    case("cluster-secret-namespace", Edit("registry/north-1.yaml", "namespace: argocd", "namespace: default"), Edit("registry/north-1.yaml", "  namespace: argocd\n", "")),
    case("duplicate-cluster-secret", Edit("registry/spare-1.yaml", "https://spare-1", "https://north-1"), Edit("registry/spare-1.yaml", "https://spare-1", "https://north-1.spare")),
    mended("namespace-forbidden", With(|fleet| create_namespace_under(fleet, "[]")), With(|fleet| create_namespace_under(fleet, "[{group: '', kind: Namespace}]"))),
];

fn with_cluster_secrets() -> Dir {
    let fleet = Shape::PlainFolders.fleet();
    for name in ["north-1", "south-1", "spare-1"] {
        fleet.write(
            &format!("registry/{name}.yaml"),
            shapes::cluster_secret(name),
        );
    }
    fleet.commit().clone()
}

fn create_namespace_under(fleet: &Dir, whitelist: &str) {
    let project = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {{name: tools, namespace: argocd}}\nspec:\n  \
         sourceRepos: ['*']\n  destinations: [{{name: '*', namespace: '*'}}]\n  clusterResourceWhitelist: {whitelist}\n"
    );
    let dns = "clusters/north-1/dns.yaml";
    fleet
        .write("projects/tools.yaml", project)
        .edit(dns, "project: default", "project: tools")
        .edit(dns, "namespace: default", "namespace: dns")
        .edit(
            dns,
            "automated: {}",
            "automated: {}\n    syncOptions: [CreateNamespace=true]",
        );
}

#[rustfmt::skip]
const IN_OVERLAYS: &[Case] = &[
    case("load-restrictor", Edit("apps/dns/overlays/north-1/kustomization.yaml", "../../base", "../../base/settings.yaml"), All(&[
        Edit("apps/dns/overlays/north-1/kustomization.yaml", "../../base", "../../base/settings.yaml"),
        Write("argocd/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {kustomize.buildOptions: --load-restrictor LoadRestrictionsNone}}\n"),
    ])),
];

#[rustfmt::skip]
const ON_A_FRESH_CLUSTER: &[Case] = &[
    mended("crd-in-later-wave", With(|fleet| define_zones_in_wave(fleet, 1)), With(|fleet| define_zones_in_wave(fleet, -1))),
    case("crd-missing", Sh("git rm -q manifests/dns/north-1/crd.yaml"), Sh("git mv manifests/dns/north-1/crd.yaml manifests/logs/north-1")),
    case("shared-resource", Edit("manifests/logs/north-1/settings.yaml", "name: logs", "name: dns"), Edit("manifests/logs/north-1/settings.yaml", "name: logs", "name: dns\n  namespace: logs")),
];

fn with_custom_resources() -> Dir {
    let fleet = Shape::PlainFolders.fleet().with_helm();
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: zones.example.com\n\
        spec: {group: example.com, scope: Namespaced, names: {kind: Zone, plural: zones}}\n";
    let zone = "apiVersion: example.com/v1\nkind: Zone\nmetadata: {name: shop}\n";
    for cluster in shapes::CLUSTERS {
        fleet
            .write(&format!("manifests/dns/{cluster}/crd.yaml"), crd)
            .write(&format!("manifests/dns/{cluster}/zone.yaml"), zone);
    }
    fleet.commit().clone()
}

fn define_zones_in_wave(fleet: &Dir, wave: i32) {
    let annotated =
        format!("metadata:\n  annotations: {{argocd.argoproj.io/sync-wave: '{wave}'}}\n");
    fleet.edit("manifests/dns/north-1/crd.yaml", "metadata:\n", &annotated);
}

/// An ApplicationSet that crosses two lists of `length` elements.
fn cross_lists(fleet: &Dir, length: usize) {
    let list = |key: &str| {
        let elements: Vec<_> = (0..length)
            .map(|serial| format!("{{{key}: {key}{serial}}}"))
            .collect();
        format!("{{list: {{elements: [{}]}}}}", elements.join(", "))
    };
    let set = fleet
        .read("bootstrap/dns.yaml")
        .replace("name: dns", "name: tenants")
        .replace("dns-{{cluster}}", "{{a}}-{{b}}");
    let (head, rest) = set.split_once("    - list:").unwrap();
    let template = rest[rest.find("  template:").unwrap()..].replace("{{cluster}}", "north-1");
    fleet.write(
        "bootstrap/tenants.yaml",
        format!(
            "{head}    - matrix:\n        generators: [{}, {}]\n{template}",
            list("a"),
            list("b")
        ),
    );
}

#[rustfmt::skip]
const SINCE: &[Case] = &[
    hinted("cluster-removed", Sh("git rm -rq $P $V overrides/k8s-north-prd-eu1"), Sh("git mv $P ${P%.yaml}.yml")),
    case("app-removed", Edit(VALUES, "- name: dns", "- name: external-dns"), Edit(VALUES, "- name: dns", "- name: 'dns'")),
    case("project-removed", Edit("projects/sec.yaml", "name: sec", "name: security"), Sh("git mv projects/sec.yaml projects/security.yaml")),
];

#[rustfmt::skip]
const SINCE_IN_FOLDERS: &[Case] = &[
    case("application-moved", Edit("clusters/north-1/dns.yaml", "namespace: default", "namespace: dns"), Edit("clusters/north-1/dns.yaml", "namespace: default", "namespace: 'default'")),
    hinted("application-remade", All(&[PRUNES, Sh("git commit -qam Prune; git mv clusters/north-1/dns.yaml clusters/south-1/north-dns.yaml")]), Sh("git mv clusters/north-1/dns.yaml clusters/north-1/names.yaml")),
];

const PRUNES: super::Change = Edit(
    "bootstrap/north-1.yaml",
    "automated: {}",
    "automated: {prune: true}",
);

#[rustfmt::skip]
const BUILT: &[Case] = &[
    mended("workload-failed", With(|fleet| require_in_dns(fleet, "ownr")), With(|fleet| require_in_dns(fleet, "owner"))),
];

fn require_in_dns(fleet: &Dir, key: &str) {
    fleet.edit(
        "charts/dns/templates/values.yaml",
        "data:\n  values",
        &format!(
            "data:\n  owner: {{{{ required \"it needs an owner\" .Values.{key} }}}}\n  values"
        ),
    );
}

#[rustfmt::skip]
const ON_ALL_BRANCHES: &[Case] = &[
    hinted("name-case", With(|fleet| {
        copy_north(fleet, "K8S-west-stg-eu1", "admin");
        fleet.write(".incubate/config.yaml", "version: 1\nrules: {invalid-name: off}\n");
    }), With(|fleet| copy_north(fleet, "k8s-west-stg-eu2", "admin"))),
    hinted("wrong-branch", With(move_from_develop), Nothing),
];

fn move_from_develop(fleet: &Dir) {
    let renamed = |text: &str| text.replace("north", "east");
    let parent = "incubator/infra/incubator-infra-k8s-north-stg-eu1.yaml";
    for file in [parent, STG_VALUES] {
        fleet.write(&renamed(file), renamed(&fleet.show("develop", file)));
    }
    fleets::TEAM_APPS.iter().for_each(|app| {
        _ = fleet.write(
            &format!("overrides/k8s-east-stg-eu1/{app}/values.yaml"),
            "{}\n",
        )
    });
}

fn on_develop() -> Dir {
    fleets::team().switch("develop").clone()
}

fn with_catalog_apps() -> Dir {
    fleets::ours()
        .merged("add --env prd --cluster edge-1 --app kube-prometheus-stack")
        .clone()
}

pub const WITHOUT_HELM: &[Table] = &[
    Table {
        fleet: || fleets::team().with_programs(&["ln"]),
        command: "check",
        cases: ON_MAIN,
    },
    Table {
        fleet: on_develop,
        command: "check",
        cases: ON_DEVELOP,
    },
    Table {
        fleet: with_catalog_apps,
        command: "check",
        cases: ON_OUR_CHART,
    },
    Table {
        fleet: || Shape::ListGenerator.fleet(),
        command: "check",
        cases: GENERATED,
    },
    Table {
        fleet: with_cluster_secrets,
        command: "check",
        cases: REGISTERED,
    },
    Table {
        fleet: || Shape::Overlays.fleet(),
        command: "check",
        cases: IN_OVERLAYS,
    },
    Table {
        fleet: fleets::team,
        command: "check --since HEAD^",
        cases: SINCE,
    },
    Table {
        fleet: || Shape::PlainFolders.fleet(),
        command: "check --since HEAD^",
        cases: SINCE_IN_FOLDERS,
    },
    Table {
        fleet: fleets::team,
        command: "check --all",
        cases: ON_ALL_BRANCHES,
    },
];

pub const WITH_HELM: &[Table] = &[
    Table {
        fleet: || fleets::team().with_helm(),
        command: "check --render",
        cases: RENDERED,
    },
    Table {
        fleet: || fleets::team().with_helm(),
        command: "check --deep",
        cases: BUILT,
    },
    Table {
        fleet: with_custom_resources,
        command: "check --deep",
        cases: ON_A_FRESH_CLUSTER,
    },
];

#[test]
fn an_envs_files_belong_on_its_branch() {
    let fleet = fleets::team();
    assert_eq!(
        each(
            &fleet.switch("pre-prod").json(0, "check")["findings"],
            "rule"
        ),
        [""; 0]
    );
    fleet.git(&format!("checkout main -- {PARENT} {VALUES} overrides"));
    fleet.commit();
    let findings = &fleet.json(1, "check --all")["findings"];
    assert_eq!(
        each(findings, "rule"),
        ["wrong-branch", "duplicate-application"]
    );
    assert_eq!(
        (&findings[1]["branch"], &findings[1]["related"][0]["branch"]),
        (&"pre-prod".into(), &"main".into())
    );
    fleet
        .write(
            ".incubate/config.yaml",
            "version: 1\nrules: {wrong-branch: off}\n",
        )
        .run("check --all")
        .ok();
}

#[test]
fn int_has_no_incubators() {
    let fleet = fleets::team();
    let parent = fleet
        .read(PARENT)
        .replace("argocd-prd", "argocd-shared-int")
        .replace("prd", "int")
        .replace("main", "pre-prod");
    fleet
        .switch("pre-prod")
        .write(&PARENT.replace("prd", "int"), parent);
    assert_eq!(
        each(&fleet.json(1, "check")["findings"], "message"),
        ["int has no incubators, only values files"]
    );
}
