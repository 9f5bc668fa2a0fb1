//! The graph of Applications: what is unknown, what is built, what a change reaches, and its
//! limits.
//! `argocd::graph` compares it with Argo CD's own.

use serde_json::json;

use crate::support::fleets::{self, NORTH, NORTH_VALUES, TEAM_TEMPLATE};
use crate::support::{Dir, URL, each};

fn application(name: &str, source: &str) -> String {
    format!(
        "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\n\
         metadata: {{name: {name}, finalizers: [resources-finalizer.argocd.argoproj.io]}}\n\
         spec:\n  project: default\n  destination: {{name: hub, namespace: web}}\n  source: {{repoURL: '{URL}', targetRevision: main, {source}}}\n"
    )
}

fn set(generator: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: sites}}\n\
         spec:\n  generators: [{generator}]\n  template:\n    metadata: {{name: '{{{{a}}}}{{{{b}}}}'}}\n    \
         spec: {{project: default, destination: {{name: hub}}, source: {{repoURL: '{URL}', path: projects}}}}\n"
    )
}

/// A fleet whose `helm` writes a line for each of its runs, and a function that counts them.
fn counting_helm() -> (Dir, impl Fn(&str) -> (usize, Vec<String>)) {
    let fleet = fleets::team();
    let (root, helm) = (fleet.root(), which::which("helm").unwrap());
    root.script(
        "bin/helm",
        &format!(
            "echo >> {}/runs; exec {} \"$@\"",
            root.path.display(),
            helm.display()
        ),
    );
    let runs = {
        let fleet = fleet.clone();
        move |line: &str| {
            root.write("runs", "");
            let findings = fleet.findings(line);
            (root.read("runs").len(), each(&findings, "rule"))
        }
    };
    (fleet, runs)
}

#[test]
fn what_cannot_be_worked_out_is_named_and_is_no_finding() {
    let fleet = fleets::team();
    let written = [
        application("chart", "chart: a"),
        application("tag", "path: gone").replace("main", "v1"),
        application("other", "path: gone").replace("fleet.git", "other.git"),
        application("plugin", "path: projects, plugin: {}"),
        application("jsonnet", "path: j"),
        application("base", "path: k"),
        application("patching", "path: p"),
    ];
    fleet
        .write("apps.yaml", written.concat())
        .write("set.yaml", set("{pullRequest: {}}"))
        .write("j/a.jsonnet", "[]");
    fleet.write(
        "k/kustomization.yaml",
        "resources: ['https://example.com/a.yaml']",
    );
    fleet
        .write(
            "p/kustomization.yaml",
            "{resources: [a.yaml], namePrefix: a}",
        )
        .write("p/a.yaml", application("patched", "path: gone"));
    let report = fleet.json(0, "check --strict");
    assert_eq!(
        each(&report["unknown"], "application"),
        [
            "chart", "tag", "other", "plugin", "jsonnet", "base", "sites", "patched"
        ]
    );
    assert_eq!(
        report["unknown"][1]["reason"],
        "it reads another revision, v1"
    );
    fleet.run("check").ok().says("Unknown: 8 Applications");
}

#[test]
fn a_sample_is_checked_only_if_something_deploys_it() {
    let fleet = fleets::team();
    fleet
        .write("examples/a.yaml", application("sample", "path: gone"))
        .run("check --strict")
        .ok();
    fleet.write("root.yaml", application("root", "path: examples"));
    assert_eq!(
        each(&fleet.json(1, "check")["findings"], "path"),
        ["examples/a.yaml"]
    );
}

#[test]
fn in_a_clone_of_a_mirror_paths_are_checked_as_warnings() {
    let fleet = Dir::repository();
    fleet.git("remote add origin https://git.example.com/me/fleet.git");
    let written = ["a", "b", "gone"].map(|name| application(name, &format!("path: {name}")));
    fleet
        .write("apps.yaml", written.concat())
        .write("a/README.md", "")
        .write("b/README.md", "")
        .commit();
    let run = fleet
        .run("check --format json")
        .ok()
        .says("is taken for this repository");
    assert_eq!(each(&run.json()["findings"], "severity"), ["warning"]);
    fleet.run("check --strict").exits(1);
    fleet.git(&format!("remote set-url origin {URL}"));
    assert_eq!(
        each(&fleet.json(1, "check")["findings"], "rule"),
        ["path-missing"]
    );
}

#[test]
fn a_generator_and_a_chain_each_have_a_limit() {
    let fleet = fleets::team();
    let list = |key: &str| json!({"list": {"elements": (0..101).map(|n| json!({key: format!("x{n}")})).collect::<Vec<_>>()}});
    fleet.write(
        "set.yaml",
        set(&json!({"matrix": {"generators": [list("a"), list("b")]}}).to_string()),
    );
    fleet.write("root.yaml", application("root", "path: examples/0"));
    for level in 0..12 {
        fleet.write(
            &format!("examples/{level}/a.yaml"),
            application(
                &format!("level-{level}"),
                &format!("path: examples/{}", level + 1),
            ),
        );
    }
    let report = fleet.json(0, "check");
    assert_eq!(each(&report["findings"], "rule"), ["build-limits"; 2]);
    assert_eq!(
        each(&report["unknown"], "application"),
        ["sites", "level-10"]
    );
}

#[test]
fn since_reports_what_goes_and_what_moves_outside_the_clusters() {
    let fleet = fleets::team();
    let written = ["a", "b"].map(|name| application(name, "path: projects"));
    fleet
        .write("root.yaml", application("root", "path: apps"))
        .write("apps/all.yaml", written.concat());
    fleet
        .write(
            "set.yaml",
            set("{list: {elements: [{a: x, b: '1'}, {a: x, b: '2'}]}}"),
        )
        .commit();
    let messages = || each(&fleet.json(0, "check --since main")["findings"], "message");
    assert_eq!(messages(), [""; 0]);

    fleet
        .write(
            "apps/all.yaml",
            written[0].replace("name: hub", "name: edge"),
        )
        .edit("set.yaml", ", {a: x, b: '2'}", "");
    assert_eq!(
        messages(),
        [
            "the destination of a changes from hub to edge",
            "b is removed or renamed: once root prunes it, Argo CD deletes its workloads in the namespace web",
            "x2 is removed or renamed: as soon as sites no longer makes it, Argo CD deletes its workloads",
        ]
    );
    fleet.git("reset --quiet --hard");
    fleet.git("rm --quiet projects/sec.yaml");
    assert_eq!(
        messages(),
        ["the project sec is gone from its namespace, and Applications still use it"]
    );
}

#[test]
fn a_removal_keeps_no_file_for_an_application_that_goes_with_it() {
    let fleet = fleets::team();
    let generator = format!(
        "{{git: {{repoURL: '{URL}', revision: main, directories: [{{path: 'overrides/*/dns'}}]}}}}"
    );
    let set = set(&generator)
        .replace("{{a}}{{b}}", "{{path[1]}}")
        .replace("path: projects", "path: '{{path}}'");
    let report = fleet
        .write("set.yaml", set)
        .commit()
        .json(0, &format!("remove --env prd --cluster {NORTH} --dry-run"));
    assert!(
        each(&report["changes"][0]["files"], "path")
            .contains(&format!("overrides/{NORTH}/dns/values.yaml"))
    );
}

#[test]
#[ignore = "needs Helm"]
fn since_builds_only_what_has_a_changed_input() {
    let (fleet, runs) = counting_helm();
    let nothing = Vec::<String>::new;
    fleet.write("README.md", "Ours").edit(
        "charts/dns/templates/values.yaml",
        "data:",
        "# Note\ndata:",
    );
    assert_eq!(runs("check --since main --render"), (0, nothing()));
    fleet
        .commit()
        .edit(NORTH_VALUES, "unit: north", "unit: east");
    assert_eq!(runs("check --since main --render"), (2, nothing()));
    assert_eq!(runs("check --since main --deep"), (2, nothing()));
    fleet.commit().write(
        &format!("overrides/{NORTH}/certs/values.yaml"),
        "replicas: 9\n",
    );
    assert_eq!(runs("check --since main --deep"), (2, nothing()));
}

#[test]
#[ignore = "needs Helm"]
fn equal_workloads_are_built_once() {
    let (fleet, runs) = counting_helm();
    let (before, _) = runs("check --deep");
    for unit in fleets::UNITS {
        fleet.write(
            &format!("overrides/k8s-{unit}-prd-eu1/certs/values.yaml"),
            "replicas: 1\n",
        );
    }
    assert_eq!((before, runs("check --deep").0), (15, 13));
}

#[test]
#[ignore = "needs Helm"]
fn the_gate_refuses_a_workload_that_builds_for_the_sibling_only() {
    let fleet = fleets::team().with_helm();
    fleet.write(
        "charts/dns/templates/owner.yaml",
        r#"{{ if contains "east" .Values.owner }}{{ fail "no zone there" }}{{ end }}"#,
    );
    fleet.commit().run("check --deep --strict").ok();
    let report = fleet.json(1, "add --env prd --cluster k8s-east-prd-eu1 --dry-run");
    assert_eq!(report["error"]["code"], "unintended-change");
    let failed = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|finding| finding["rule"] == "workload-failed")
        .unwrap();
    assert_eq!(failed["severity"], "warning");
    assert!(
        failed["message"]
            .as_str()
            .unwrap()
            .ends_with("no zone there"),
        "{failed}"
    );
}

#[test]
#[ignore = "needs Helm"]
fn a_name_is_checked_against_clusters_that_are_not_rendered() {
    let (fleet, runs) = counting_helm();
    fleet
        .edit(TEAM_TEMPLATE, "-{{ $cluster.destination.name }}", "")
        .commit();
    fleet.edit(
        TEAM_TEMPLATE,
        "name: {{ $tool.name }}",
        "name: {{ $cluster.destination.name }}-{{ $tool.name }}",
    );
    fleet
        .edit(
            &NORTH_VALUES.replace("north", "west"),
            "name: dns",
            "name: a-dns",
        )
        .commit();
    let line = "add --env prd --cluster k8s-west-prd-eu1-a --like k8s-north-prd-eu1 --dry-run";
    assert_eq!(
        runs(line).1.first().map(String::as_str),
        Some("duplicate-application")
    );
}

#[test]
#[ignore = "needs Helm"]
fn a_chart_in_a_submodule_is_rendered_from_a_commit() {
    let fleet = fleets::team()
        .with_helm()
        .with_programs(&["sed", "basename", "uname", "mv"]);
    fleet
        .sh("mv generic-argo-apps-chart ../chart; git -C ../chart init -q")
        .ok();
    fleet.root().join("chart").commit();
    fleet.commit().git(
        "-c protocol.file.allow=always submodule --quiet add ../chart generic-argo-apps-chart",
    );
    let report = fleet.commit().json(0, "check --ref HEAD --render --strict");
    assert_eq!(report["checked"]["rendered"], true);

    let report = fleet
        .cloned("without", "")
        .json(0, "check --render --strict");
    assert_eq!(
        (
            &report["checked"]["rendered"],
            report["unknown"].as_array().unwrap().len()
        ),
        (&json!(false), 3)
    );
}

#[test]
#[ignore = "needs Helm, Kustomize and kubectl"]
fn kubectl_stands_in_for_kustomize() {
    for (programs, rules) in [
        (&["kustomize"][..], &["path-missing"][..]),
        (&["kubectl"], &["path-missing"]),
        (&[], &[]),
    ] {
        let fleet = fleets::team().with_helm().with_programs(programs);
        let patch = "{target: {kind: Application}, patch: '- {op: replace, path: /spec/source/path, value: gone}'}";
        fleet
            .write("root.yaml", application("root", "path: apps"))
            .write("apps/a.yaml", application("a", "path: projects"));
        fleet.write(
            "apps/kustomization.yaml",
            format!("resources: [a.yaml]\npatches: [{patch}]\n"),
        );
        assert_eq!(
            each(&fleet.findings("check --render"), "rule"),
            rules,
            "{programs:?}"
        );
    }
}
