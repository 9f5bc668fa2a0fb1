//! Real Helm as the judge: of our chart, of the gate, and of what the rules claim about it.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::properties::samples;
use crate::support::fleets::{self, NORTH_VALUES, TEAM_TEMPLATE};
use crate::support::{Dir, Run, each, snapshot};

const VALUES: &str = "values/prd/incubator-infra-edge-values.yaml";

fn template(fleet: &Dir, release: &str, values: &str) -> Run {
    fleet.sh(&format!(
        "helm template {release} generic-argo-apps-chart --values {values}"
    ))
}

#[test]
#[ignore = "needs Helm"]
fn names_that_look_like_other_types_stay_strings() {
    let fleet = fleets::ours().with_helm();
    for name in ["no", "on", "0123", "1e3", "1.10", "6063e25", "null"] {
        fleet
            .run(&format!("add --env prd --cluster {name} --app hello"))
            .ok();
        let children = &fleet.json(
            0,
            &format!("render --env prd --cluster {name} --ref onboard/prd/{name}"),
        )["children"];
        assert_eq!(
            (
                &children[3]["spec"]["destination"]["name"],
                &children[3]["metadata"]["labels"]["incubate/cluster"]
            ),
            (&name.into(), &name.into())
        );
    }
}

const EVERY_SOURCE: &str = "appSpec:
  - {name: git-chart, namespace: a, chartDir: charts/hello, valuesDir: ./overrides/a/, project: sec, syncWave: -1}
  - {name: bare-chart, namespace: a, chartDir: charts/hello, protect: false, serverSideApply: false, syncOptions: [], ignoreDifferences: []}
  - {name: repo-chart, namespace: a, helmRepo: 'https://charts.example.com', chart: a, chartVersion: '1.10', protect: true}
  - {name: overlay, namespace: a, kustomizeDir: a, serverSideApply: true, serverSideDiff: true, syncOptions: [CreateNamespace=true, Replace=true]}
  - {name: plain, namespace: a, manifestDir: a, recurse: false, include: '', ignoreDifferences: [{group: '', kind: Secret, jsonPointers: [/data]}]}
  - {name: deep, namespace: a, manifestDir: a, recurse: true, exclude: '*.json'}
  - name: code
    namespace: a
    jsonnetDir: a
    jsonnet: {libs: [vendor], tlas: [{name: 'n', value: '2', code: true}], extVars: [{name: env, value: 'no', code: false}]}
";

fn assert_nothing_empty(value: &Value, path: &str) {
    assert!(
        ![json!(null), json!(false), json!(""), json!([]), json!({})].contains(value),
        "{path} is {value}"
    );
    value
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, inner)| assert_nothing_empty(inner, &format!("{path}.{key}")));
    value
        .as_array()
        .into_iter()
        .flatten()
        .for_each(|inner| assert_nothing_empty(inner, path));
}

fn with_entries(entries: &str) -> Dir {
    let fleet = fleets::ours().with_helm();
    fleet.merged("add --env prd --cluster edge");
    fleet.write(
        VALUES,
        format!(
            "{}{entries}",
            fleet.read(VALUES).split("appSpec:").next().unwrap()
        ),
    );
    fleet
}

#[test]
#[ignore = "needs Helm"]
fn the_chart_renders_every_source_with_no_empty_field() {
    let fleet = with_entries(EVERY_SOURCE);
    assert_nothing_empty(
        &fleet.json(0, "render --env prd --cluster edge")["children"],
        "",
    );
    let rendered = fleet.run("render --env prd --cluster edge").ok().stdout;
    // Helm versions differ in the blank lines between documents.
    snapshot(
        "chart_sources",
        rendered
            .lines()
            .filter(|line| !line.is_empty())
            .collect::<Vec<_>>()
            .join("\n"),
    );
    fleet.sh("helm lint --strict generic-argo-apps-chart").ok();
}

#[test]
#[ignore = "needs Helm"]
fn the_schema_rejects_mistyped_keys_and_check_names_the_line() {
    let fleet = with_entries(
        "appSpec:\n  - name: a\n    namespace: a\n    chartDir: charts/hello\n    syncWave: 1\n",
    );
    template(&fleet, "a", VALUES).ok();
    let clean = fleet.read(VALUES);
    for (right, wrong) in [
        ("syncWave", "syncwave"),
        ("appSpec", "appspec"),
        ("argocdNamespace", "argoNamespace"),
        ("syncWave: 1", "syncWave: first"),
    ] {
        let text = clean.replace(right, wrong);
        fleet.write(VALUES, &text);
        template(&fleet, "a", VALUES).exits(1).says("schema");
        let line = 1 + text.lines().position(|line| line.contains(wrong)).unwrap();
        let findings = fleet.json(1, "check --render")["findings"].clone();
        assert!(
            findings
                .as_array()
                .unwrap()
                .iter()
                .any(|finding| finding["line"] == line),
            "{findings:#}"
        );
    }
}

#[test]
#[ignore = "needs Helm"]
fn the_gate_refuses_what_the_chart_would_get_wrong() {
    let fleet = fleets::team().with_helm();
    let add = "add --env prd --cluster k8s-east-prd-eu1";
    fleet
        .run(&format!("{add} --dry-run"))
        .ok()
        .says("logs-k8s-east-prd-eu1    project sec  → k8s-east-prd-eu1/east-prd-logs");
    snapshot(
        "gate_invalid_child",
        fleet
            .run(&format!("{add} --destination gke_p_z_east"))
            .exits(1),
    );
    let faults = [
        (
            "{{ $tool.namespace }}",
            "{{ $tool.owner.namespace }}",
            "render-failed",
        ),
        (".Values.appSpec", ".Values.apps", "no-children"),
        (
            "{{ $cluster.destination.name | quote }}",
            fleets::NORTH,
            "child-destination",
        ),
        (
            "{{ $cluster.controlNamespace }}",
            "argocd-dev",
            "child-namespace",
        ),
    ];
    for (right, wrong, rule) in faults {
        fleet.edit(TEAM_TEMPLATE, right, wrong).commit();
        assert_eq!(
            each(
                &fleet.run(&format!("{add} --format json")).exits(1).json()["findings"],
                "rule"
            ),
            [rule]
        );
        fleet.run(&format!("{add} --no-render --dry-run")).ok();
        fleet.git("reset --quiet --hard HEAD^");
    }
    assert_eq!(fleet.git("branch --list onboard/*"), "");
}

#[test]
#[ignore = "needs Helm"]
fn helm_does_what_the_rules_say_it_does() {
    let fleet = fleets::team().with_helm();
    let clean = fleet.read(NORTH_VALUES);
    let rendered = |old: &str, new: &str| {
        template(
            fleet.write(NORTH_VALUES, clean.replacen(old, new, 1)),
            "a",
            NORTH_VALUES,
        )
    };
    let children = |run: Run| run.ok().stdout.matches("kind: Application").count();
    assert_eq!(children(rendered("appSpec:", "appspec:")), 0);
    assert_eq!(
        children(rendered("  - name: scaler", "appSpec:\n  - name: scaler")),
        1
    );
    assert_eq!(
        rendered("- name: dns", "- name: certs")
            .ok()
            .stdout
            .matches("name: certs-k8s")
            .count(),
        2
    );
    assert!(
        rendered("Revision: main", "Revision: 1.10")
            .ok()
            .stdout
            .contains("targetRevision: 1.1\n")
    );
    assert!(
        rendered("namespace: dns", "namespace: no")
            .ok()
            .stdout
            .contains("namespace: false\n")
    );
    assert!(
        rendered("namespace: dns", "namespace: 0123")
            .ok()
            .stdout
            .contains("namespace: 83\n")
    );
    rendered("unit: north}", "unit: north").exits(1);

    let is_helm_3 = fleet
        .sh("helm version --short")
        .ok()
        .stdout
        .starts_with("v3");
    assert_eq!(
        children(rendered("appSpec:", "---\nappSpec:")),
        if is_helm_3 { 0 } else { 4 }
    );
    template(&fleet, &"a".repeat(53), NORTH_VALUES).ok();
    template(&fleet, &"a".repeat(54), NORTH_VALUES)
        .exits(1)
        .says("53");
}

/// What Helm makes of `key` of `values`, and what `check` finds in the same file.
fn both_readings(values: &str, key: &str) -> (Value, Value) {
    let fleet = fleets::team().with_helm();
    fleet
        .write(
            "probe/Chart.yaml",
            "apiVersion: v2\nname: probe\nversion: 0.1.0\n",
        )
        .write(
            "probe/templates/a.yaml",
            format!("probe: {{{{ toJson .Values.{key} }}}}\n"),
        );
    fleet.write(NORTH_VALUES, values);
    let printed = fleet
        .sh(&format!("helm template probe --values {NORTH_VALUES}"))
        .ok()
        .stdout;
    (
        serde_json::from_str(
            printed
                .lines()
                .find_map(|line| line.strip_prefix("probe: "))
                .unwrap(),
        )
        .unwrap(),
        fleet.findings("check"),
    )
}

#[test]
#[ignore = "needs Helm"]
fn scalar_types_agree_with_helm() {
    let words = prop::sample::select(&["y", "n", "yes", "no", "on", "off", "true", "false"][..]);
    let cased = (words, any::<u8>()).prop_map(|(word, case)| {
        word.chars()
            .enumerate()
            .map(|(at, c)| {
                if case >> at & 1 == 1 {
                    c.to_ascii_uppercase()
                } else {
                    c
                }
            })
            .collect()
    });
    let scalar = prop_oneof![
        cased,
        "[-+]?[0-9._]{1,5}([eE][-+]?[0-9]{1,3})?",
        "[-+]?0[xXoObB][0-9a-fA-F_]{0,18}",
        "[0-9a-f]{7}",
        "[0-9]{17,22}",
        "[0-9]{1,4}[-:][0-9]{2}([-:][0-9]{2})?"
    ];
    let scalars: Vec<String> = samples(scalar, 3000)
        .into_iter()
        .filter(|text: &String| text != "-" && !text.contains("..."))
        .collect();
    let listed: String = scalars
        .iter()
        .enumerate()
        .map(|(index, text)| format!("    k{index}: {text}\n"))
        .collect();
    let (by_helm, findings) = both_readings(
        &format!("clusterSpec:\n  labels:\n{listed}appSpec: []\n"),
        "clusterSpec.labels",
    );

    let mut retyped = 0;
    for (index, text) in scalars.iter().enumerate() {
        let message = findings
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["line"] == index + 3)
            .map(|finding| finding["message"].as_str().unwrap());
        let by_us = message.map(|message| {
            message
                .split(" is read as the ")
                .nth(1)
                .unwrap()
                .split([' ', ','])
                .nth(1)
                .unwrap()
        });
        match &by_helm[format!("k{index}")] {
            Value::String(same) => assert_eq!((same, by_us), (text, None)),
            Value::Bool(value) => assert_eq!(by_us, Some(&*value.to_string()), "{text}"),
            number => assert_eq!(
                by_us.map(|ours| ours.parse::<f64>().unwrap()),
                number.as_f64(),
                "{text}"
            ),
        }
        retyped += usize::from(by_us.is_some());
    }
    assert!((500..2500).contains(&retyped), "{retyped}");
}

#[test]
#[ignore = "needs Helm"]
fn merge_keys_and_anchors_agree_with_helm() {
    let merge = prop_oneof![
        "<<: \\*[abc]",
        "!!merge <<: \\*[abc]",
        "<<: \\[\\*[abc], \\*[abc]\\]"
    ];
    let entry = (any::<bool>(), merge, any::<bool>(), "(&[abc] )?").boxed();
    let entries: String = samples(entry, 300)
        .into_iter()
        .enumerate()
        .map(|(index, (before, merge, after, anchor))| {
            let own = format!("project: p{index}, ");
            // An anchor may not be used inside itself.
            let anchor = if merge.contains(anchor.trim_matches(['&', ' '])) {
                ""
            } else {
                &anchor
            };
            format!(
                "  - {anchor}{{{}{merge}, {}name: app{index}}}\n",
                if before { &own } else { "" },
                if after && !before { &own } else { "" }
            )
        })
        .collect();
    let (by_helm, findings) = both_readings(
        &format!(
            "x: [&a {{project: a}}, &b {{project: b}}, &c {{project: c}}]\nappSpec:\n{entries}"
        ),
        "appSpec",
    );
    let mut expected: Vec<_> = by_helm
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| {
            format!(
                "{} is in the project `{}`",
                entry["name"].as_str().unwrap(),
                entry["project"].as_str().unwrap()
            )
        })
        .collect();
    let mut by_us = each(&findings, "message");
    expected.sort();
    by_us.sort();
    assert_eq!(by_us, expected);
}
