//! Children as a list, a map and booleans, each with the settings that the manual shows.

use crate::support::{Dir, URL, each, fleets, snapshot};

/// The YAML block of the manual that follows `heading`.
fn documented(heading: &str) -> &'static str {
    let (_, section) = include_str!("../../docs/settings.md")
        .split_once(heading)
        .unwrap();
    section
        .split_once("```yaml\n")
        .unwrap()
        .1
        .split_once("```")
        .unwrap()
        .0
}

/// Three clusters of `env` on `main`, each with `files`, in whose paths and texts `@` is its name.
fn fleet(
    heading: &str,
    chart: &str,
    defaults: &str,
    template: &str,
    files: &[(&str, &str)],
) -> Dir {
    let fleet = Dir::repository();
    fleet.git(&format!("remote add origin {URL}"));
    fleet.write(".incubate/config.yaml", documented(heading));
    fleet.write(
        &format!("{chart}/Chart.yaml"),
        "apiVersion: v2\nname: children\nversion: 1.0.0\n",
    );
    fleet
        .write(&format!("{chart}/values.yaml"), defaults)
        .write(&format!("{chart}/templates/all.yaml"), template);
    for (number, cluster) in ["oslo-1", "lima-1", "pune-1"].iter().enumerate() {
        for (path, text) in files {
            let text = text
                .replace('@', cluster)
                .replace("ADDRESS", &format!("192.0.2.{}", number + 1));
            fleet.write(&path.replace('@', cluster), text.replace("URL!", URL));
        }
    }
    fleet.commit();
    fleet
}

const CHILD: &str = "---\nkind: Application\napiVersion: argoproj.io/v1alpha1\nmetadata: {name: {{ $app }}-{{ $.Values.cluster }}, namespace: argocd}\n\
    spec: {project: default, source: {repoURL: https://charts.example.com, chart: {{ $app }}, targetRevision: v1}, \
    destination: {name: {{ $.Values.cluster }}, namespace: {{ $app }}}}\n";

fn list() -> Dir {
    let parent = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: @, namespace: argocd}\nspec:\n  project: default\n  \
        destination: {name: in-cluster}\n  \
        source:\n    repoURL: URL!\n    targetRevision: main\n    path: bootstrap\n    helm: {valueFiles: [../clusters/live/@/values.yaml]}\n";
    fleet(
        "### A list",
        "bootstrap",
        "",
        &format!(
            "{{{{ range .Values.applications }}}}{{{{ $app := .name }}}}\n{CHILD}{{{{ end }}}}"
        ),
        &[
            ("clusters/live/@/parent.yaml", parent),
            (
                "clusters/live/@/values.yaml",
                "cluster: @\napplications:\n- name: dns\n- name: logs\n  wave: 2\n",
            ),
            ("apps/dns/values-@.yaml", "owner: @\n"),
            ("apps/logs/values-@.yaml", "gateway: ADDRESS\n"),
        ],
    )
}

fn map() -> Dir {
    let values = "cluster: @\nargo:\n  apps:\n    dns:\n      enabled: true\n    mesh:\n      enabled: false\n    logs:\n      wave: 2\n";
    fleet(
        "### A map of objects",
        "platform",
        "",
        &format!(
            "{{{{ range $app, $it := .Values.argo.apps }}}}{{{{ if ne (toString $it.enabled) \"false\" }}}}\n{CHILD}{{{{ end }}}}{{{{ end }}}}"
        ),
        &[
            ("platform/values-@.yaml", values),
            ("config/@/dns/values.yaml", "owner: @\n"),
            ("config/@/logs/values.yaml", "gateway: ADDRESS\n"),
            ("config/@/mesh/values.yaml", "left: over\n"),
        ],
    )
}

fn booleans() -> Dir {
    fleet(
        "### A map of booleans",
        "stack",
        "enabled:\n  dns: true\n  logs: false\n  mesh: false\n",
        &format!(
            "{{{{ range $app, $on := .Values.enabled }}}}{{{{ if $on }}}}\n{CHILD}{{{{ end }}}}{{{{ end }}}}"
        ),
        &[
            ("envs/live/@.yaml", "cluster: @\nenabled:\n  logs: true\n"),
            ("envs/live/@/logs.yaml", "gateway: ADDRESS\n"),
        ],
    )
}

fn layouts() -> [(&'static str, Dir); 3] {
    [("list", list()), ("map", map()), ("booleans", booleans())]
}

fn apps_of(fleet: &Dir, cluster: &str) -> Vec<String> {
    let report = fleet.json(0, "list");
    let row = report["clusters"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["cluster"] == cluster)
        .unwrap();
    let mut apps: Vec<String> = serde_json::from_value(row["apps"].clone()).unwrap();
    apps.sort();
    apps
}

#[test]
fn add_check_list_and_remove_follow_the_settings() {
    for (form, fleet) in layouts() {
        let before = fleet.git("rev-parse HEAD");
        assert_eq!(apps_of(&fleet, "oslo-1"), ["dns", "logs"], "{form}");
        let add = "add --env live --cluster oslo-2";
        assert_eq!(
            each(
                &fleet.json(0, &format!("{add} --dry-run"))["findings"],
                "token"
            ),
            ["192.0.2.1"],
            "{form}"
        );
        snapshot(&format!("layout_{form}"), fleet.merged(add).added("HEAD"));

        fleet.merged("add --env live --cluster oslo-3 --without dns");
        assert_eq!(apps_of(&fleet, "oslo-3"), ["logs"], "{form}");
        assert!(
            !fleet
                .changed("HEAD")
                .iter()
                .any(|path| path.contains("dns")),
            "{form}"
        );
        fleet
            .run("check")
            .ok()
            .says("0 errors, 0 warnings in 5 clusters");

        for cluster in ["oslo-2", "oslo-3"] {
            fleet.merged(&format!("remove --env live --cluster {cluster} --yes"));
        }
        assert_eq!(fleet.git(&format!("diff --stat {before}")), "", "{form}");
    }
}

#[test]
fn an_app_rolls_out_and_back_in_each_form() {
    for (form, fleet) in layouts() {
        fleets::write_chart(&fleet, "scaler");
        let before = fleet.commit().git("rev-parse HEAD");
        fleet.merged("app add scaler --env live --cluster '*'");
        assert_eq!(
            apps_of(&fleet, "lima-1"),
            ["dns", "logs", "scaler"],
            "{form}"
        );
        fleet.merged("app remove scaler --env live --cluster '*' --yes");
        assert_eq!(fleet.git(&format!("diff {before}")), "", "{form}");
    }
}

#[test]
fn an_entry_that_the_charts_default_switches_off_gets_a_switch() {
    let fleet = map();
    fleet
        .write(
            "platform/values.yaml",
            "argo: {apps: {logs: {enabled: false}}}\n",
        )
        .commit();
    fleet.merged("app add logs --env live --cluster oslo-1");
    assert!(
        fleet
            .read("platform/values-oslo-1.yaml")
            .ends_with("    logs:\n      wave: 2\n      enabled: true\n")
    );
}

#[test]
fn check_finds_what_is_wrong_in_any_layout() {
    let faults = [
        (
            list(),
            "clusters/live/oslo-1/values.yaml",
            "- name: logs",
            "- name: dns",
            "duplicate-entry",
        ),
        (
            map(),
            "platform/values-oslo-1.yaml",
            "  apps:",
            "  app:",
            "children-key",
        ),
        (
            booleans(),
            "envs/live/oslo-1.yaml",
            "logs: true",
            "logs: 'false'",
            "invalid-entry",
        ),
        (
            booleans(),
            "envs/live/oslo-1.yaml",
            "cluster: oslo-1",
            "cluster: lima-1",
            "foreign-name",
        ),
    ];
    for (fleet, path, old, new, rule) in faults {
        assert_eq!(
            each(&fleet.edit(path, old, new).findings("check"), "rule"),
            [rule]
        );
    }
}

#[test]
#[ignore = "needs Helm"]
fn helm_renders_the_children_that_list_shows() {
    for (form, fleet) in layouts() {
        let fleet = fleet.with_helm();
        fleet
            .merged("add --env live --cluster oslo-2 --without dns")
            .run("check --render")
            .ok();
        let children = &fleet.json(0, "render --env live --cluster oslo-2")["children"];
        assert_eq!(
            (children[0]["metadata"]["name"].as_str(), children.get(1)),
            (Some("logs-oslo-2"), None),
            "{form}"
        );
    }
}

#[test]
fn a_first_apps_file_has_everything_but_the_app_list() {
    let fleet = map();
    let settings = "version: 1\nchart: platform\nenvs: {live: {branch: main, namespace: argocd, kinds: [infra, apps]}}\n\
        paths: {parent: none, values: '{kind}/{cluster}.yaml'}\nchildren: {key: argo.apps, form: map}\n";
    let infra = "cluster: oslo-1 # as registered\nargo:\n  apps:\n    dns: {}\n  sync: {prune: true}\nregion:\n  name: north\n";
    fleet
        .write(".incubate/config.yaml", settings)
        .write("infra/oslo-1.yaml", infra)
        .commit();
    assert_eq!(
        fleet
            .merged("add --env live --cluster oslo-1 --kind apps")
            .read("apps/oslo-1.yaml"),
        "# The apps of oslo-1.\ncluster: oslo-1 # as registered\n\nregion:\n  name: north\n\n\
         argo:\n  sync:\n    prune: true\n  apps: {}\n"
    );
}

#[test]
fn the_files_of_an_app_that_is_switched_off_are_left_out_and_named() {
    let fleet = map();
    fleet
        .run("add --env live --cluster oslo-2")
        .ok()
        .says("Left out the files of what oslo-1 has switched off: mesh.");
    let changed = fleet.changed("onboard/live/oslo-2");
    assert!(!changed.iter().any(|path| path.contains("mesh")));
}
