//! `--online` and `--repo-map`: charts and files that lie outside the repository.

use serde_json::{Value, json};

use crate::support::servers::Server;
use crate::support::shapes::{self, config_map, kustomization};
use crate::support::{Dir, each};

const TEMPLATE: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n\
    data: {size: '{{ required \"it needs a size\" .Values.size }}', version: '{{ .Chart.Version }}'}\n";

fn write_chart(folder: &Dir, version: &str) {
    folder
        .write(
            "web/Chart.yaml",
            format!("apiVersion: v2\nname: web\nversion: {version}\n"),
        )
        .write("web/values.yaml", "{}\n")
        .write("web/templates/web.yaml", TEMPLATE);
}

/// Two clusters, each with one Application. In its `source`, `CLUSTER` stands for the cluster's name and
/// `HERE` for the fleet's URL.
fn deploy(fleet: &Dir, source: &str) {
    for cluster in shapes::CLUSTERS {
        let source = source
            .replace("CLUSTER", cluster)
            .replace("HERE", &fleet.url());
        let application = format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: web-{cluster}, namespace: argocd}}\n\
             spec:\n  project: default\n  destination: {{name: {cluster}, namespace: web}}\n  sources: [{source}]\n"
        );
        fleet.write(&format!("clusters/{cluster}/web.yaml"), application);
    }
}

/// An Application of the chart that `chart` names, with values from the fleet.
fn deploy_chart(fleet: &Dir, chart: &str) {
    let values = "helm: {valueFiles: [$here/clusters/CLUSTER/values.yaml]}";
    deploy(
        fleet,
        &format!("{{{chart}, {values}}}, {{repoURL: 'HERE', targetRevision: main, ref: here}}"),
    );
    for cluster in shapes::CLUSTERS {
        fleet.write(&format!("clusters/{cluster}/values.yaml"), "size: small\n");
    }
}

fn empty_fleet() -> Dir {
    let fleet = Dir::repository().with_programs(&["helm", "kustomize"]);
    fleet.git(&format!("remote add origin {}", fleet.url()));
    fleet
}

fn publish_chart(fleet: &Dir, version: &str) {
    write_chart(&fleet.root(), version);
    let script = "helm package web --destination served && helm repo index served";
    fleet.root().sh(script).ok();
}

fn with_helm_repository() -> (Dir, Server) {
    let fleet = empty_fleet();
    publish_chart(&fleet, "1.0.0");
    let server = Server::of_files(&fleet.root().join("served"));
    (fleet, server)
}

/// The repository `charts` has the chart `web` and the kustomization `base`.
fn with_git_repository() -> (Dir, Dir, Server) {
    let fleet = empty_fleet();
    fleet.root().git("init --quiet served/charts");
    let charts = fleet.root().join("served/charts");
    write_chart(&charts, "1.0.0");
    charts
        .write("base/kustomization.yaml", kustomization(&["web.yaml"]))
        .write("base/web.yaml", config_map("web", "nobody"))
        .commit();
    let server = Server::of_repositories(&fleet.root().join("served"));
    (fleet, charts, server)
}

/// How many Applications were built, and how many are assumed.
fn counts(fleet: &Dir, flags: &str) -> Value {
    let checked = &fleet.json(0, &format!("check --deep {flags}"))["checked"];
    json!([checked["built"], checked["assumed"]])
}

fn reasons(fleet: &Dir, line: &str) -> String {
    each(&fleet.json(0, line)["unknown"], "reason").join("\n")
}

#[test]
#[ignore = "needs Helm"]
fn a_chart_is_fetched_only_when_asked_and_then_comes_from_the_cache() {
    let (fleet, server) = with_helm_repository();
    deploy_chart(
        &fleet,
        &format!(
            "repoURL: '{}', chart: web, targetRevision: 1.0.0",
            server.url
        ),
    );
    fleet.commit();
    assert_eq!(counts(&fleet, ""), json!([0, 0]));
    assert_eq!(server.connections(), 0);

    assert_eq!(counts(&fleet, "--online"), json!([2, 0]));
    let connections = server.connections();
    assert_eq!(counts(&fleet, ""), json!([2, 0]));
    assert_eq!(counts(&fleet, "--online"), json!([2, 0]));
    assert_eq!(server.connections(), connections);

    fleet.write("clusters/north-1/values.yaml", "sise: large\n");
    let findings = fleet.findings("check --deep");
    assert_eq!(each(&findings, "rule"), ["workload-failed"]);
    assert!(
        findings.to_string().contains("it needs a size"),
        "{findings}"
    );
}

#[test]
#[ignore = "needs Helm"]
fn a_range_of_versions_is_assumed_offline_and_renewed_online() {
    let (fleet, server) = with_helm_repository();
    deploy_chart(
        &fleet,
        &format!("repoURL: '{}', chart: web, targetRevision: 1.x", server.url),
    );
    fleet.commit();
    assert_eq!(counts(&fleet, "--online"), json!([2, 0]));
    assert_eq!(counts(&fleet, ""), json!([2, 2]));

    publish_chart(&fleet, "1.1.0");
    fleet.edit("clusters/north-1/web.yaml", "1.x", "1.0.0");
    let diff = fleet.run("diff --deep --online --since main");
    diff.ok().prints("data.version: 1.1.0 → 1.0.0").says("✔");
}

#[test]
#[ignore = "needs Helm"]
fn a_dependency_and_a_chart_of_a_kustomization_are_fetched() {
    let (fleet, server) = with_helm_repository();
    deploy(
        &fleet,
        "{repoURL: 'HERE', targetRevision: main, path: apps/CLUSTER}",
    );
    let url = &server.url;
    let wrapper = format!(
        "apiVersion: v2\nname: a\nversion: 1.0.0\ndependencies: [{{name: web, version: 1.0.0, repository: '{url}'}}]\n"
    );
    let inflating = format!(
        "helmCharts: [{{name: web, version: 1.0.0, repo: '{url}', valuesInline: {{size: small}}}}]\n"
    );
    fleet
        .write("apps/north-1/Chart.yaml", wrapper)
        .write("apps/north-1/values.yaml", "web: {size: small}\n")
        .write("apps/south-1/kustomization.yaml", inflating)
        .commit();
    assert_eq!(counts(&fleet, ""), json!([0, 0]));

    fleet
        .edit("apps/north-1/values.yaml", "small", "large")
        .edit("apps/south-1/kustomization.yaml", "small", "huge");
    let diff = fleet.run("diff --deep --online").ok().says("✔");
    diff.prints("data.size: small → large")
        .prints("data.size: small → huge");
    assert_eq!(fleet.git("status --porcelain --ignored").lines().count(), 2);
}

#[test]
#[ignore = "needs Helm"]
fn another_repository_is_fetched_and_its_branch_is_assumed_offline() {
    let (fleet, charts, server) = with_git_repository();
    deploy_chart(
        &fleet,
        &format!(
            "repoURL: '{}/charts', path: web, targetRevision: main",
            server.url
        ),
    );
    fleet.commit();
    assert_eq!(counts(&fleet, ""), json!([0, 0]));
    assert_eq!(server.connections(), 0);
    assert_eq!(counts(&fleet, "--online"), json!([2, 0]));

    charts.git("mv web shop");
    charts.commit();
    assert_eq!(counts(&fleet, ""), json!([2, 2]));
    let findings = fleet.findings("check --deep --online");
    assert_eq!(each(&findings, "rule"), ["path-missing"; 2]);
}

#[test]
#[ignore = "needs Helm"]
fn a_remote_base_is_fetched() {
    let (fleet, _charts, server) = with_git_repository();
    deploy(
        &fleet,
        "{repoURL: 'HERE', targetRevision: main, path: apps/CLUSTER}",
    );
    // Kustomize knows no git:// URL, so git is told where this host is.
    fleet.git(&format!(
        "config --global url.{}/.insteadOf https://git.example.com/",
        server.url
    ));
    for cluster in shapes::CLUSTERS {
        let base = "https://git.example.com/charts//base?ref=main";
        fleet.write(
            &format!("apps/{cluster}/kustomization.yaml"),
            kustomization(&[base]),
        );
    }
    fleet.commit();
    assert_eq!(counts(&fleet, ""), json!([0, 0]));
    assert_eq!(counts(&fleet, "--online"), json!([2, 0]));
}

#[test]
#[ignore = "needs Helm"]
fn a_failed_fetch_makes_the_application_unknown_and_gives_no_tick() {
    let (fleet, helm) = with_helm_repository();
    fleet.root().git("init --quiet served/charts");
    fleet.root().join("served/charts").commit();
    let git = Server::of_repositories(&fleet.root().join("served"));
    let failures = [
        (
            format!("repoURL: '{}', chart: web, targetRevision: 2.0.0", helm.url),
            "version \"2.0.0\" not found",
        ),
        (
            format!(
                "repoURL: '{}/gone', chart: web, targetRevision: 1.0.0",
                helm.url
            ),
            "404",
        ),
        (
            format!(
                "repoURL: '{}/gone', path: web, targetRevision: main",
                git.url
            ),
            "no such repository",
        ),
        (
            format!(
                "repoURL: '{}/charts', path: web, targetRevision: v9",
                git.url
            ),
            "no such revision",
        ),
    ];
    for (chart, cause) in failures {
        deploy_chart(&fleet, &chart);
        fleet
            .commit()
            .edit("clusters/north-1/values.yaml", "small", "large");
        let said = reasons(&fleet, "check --deep --online");
        assert!(
            said.starts_with("cannot fetch") && said.contains(cause),
            "{said}"
        );
        let diff = fleet
            .run("diff --deep --online")
            .ok()
            .prints("size: small → large");
        assert!(!diff.stderr.contains('✔'), "{diff}");
    }
}

#[test]
#[ignore = "needs Helm"]
fn a_change_cannot_choose_what_is_fetched_nor_what_is_read_from_the_cache() {
    let (fleet, known) = with_helm_repository();
    let private = Server::of_files(&fleet.root().join("served"));
    deploy_chart(
        &fleet,
        &format!(
            "repoURL: '{}', chart: web, targetRevision: 1.0.0",
            known.url
        ),
    );
    fleet
        .commit()
        .edit("clusters/north-1/web.yaml", &known.url, &private.url);
    let assert_refused = || {
        for line in [
            "check --deep --online --since main",
            "diff --deep --online --since main",
        ] {
            let said = reasons(&fleet, line);
            assert!(said.contains("only the change names"), "{line}: {said}");
        }
    };
    assert_refused();
    assert_eq!(private.connections(), 0);
    assert_eq!(counts(&fleet, "--online"), json!([2, 0]));
    assert_refused();
}

#[test]
#[ignore = "needs Helm"]
fn a_clone_stands_for_the_repository_that_it_is_mapped_to() {
    let (fleet, charts, _) = with_git_repository();
    let url = "https://git.example.com/charts.git";
    deploy_chart(
        &fleet,
        &format!("repoURL: '{url}', path: web, targetRevision: main"),
    );
    fleet.commit();
    let map = format!("--repo-map {url}={}", charts.path.display());
    assert_eq!(counts(&fleet, &map), json!([2, 0]));

    fleet.edit(
        "clusters/north-1/web.yaml",
        "path: web, targetRevision: main",
        "path: web, targetRevision: v9",
    );
    let said = reasons(&fleet, &format!("check --deep {map}"));
    assert!(said.contains("lacks") && said.contains("v9"), "{said}");
    fleet
        .run(&format!("check {map}/web"))
        .exits(2)
        .says("is not the top of a git clone");
    fleet
        .run("check --repo-map charts")
        .exits(2)
        .says("this is not URL=DIR");
}
