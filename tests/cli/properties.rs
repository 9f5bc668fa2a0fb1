//! Seeded properties of what is written and edited.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::Dir;
use crate::support::fleets::{self, NORTH};

/// The same `count` values on every run.
pub fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect()
}

fn names() -> BTreeSet<String> {
    let name = prop_oneof![
        "y|n|no|on|off|yes|null|true|0x1f|0o7|1e3|1\\.10|0123|2024-01-02",
        "[0-9][0-9e.]{0,3}[0-9]",
        "[a-z0-9]([a-z0-9-]{0,8}[a-z0-9])?(\\.[a-z0-9]{1,3})?",
        "[a-z][a-z-]{35,61}[a-z]"
    ];
    samples(name, 150)
        .into_iter()
        .filter(|name: &String| !name.contains(".."))
        .collect()
}

fn values(count: usize) -> Vec<String> {
    let value = prop_oneof![
        "[ -~]{1,12}",
        "[-?:,\\[\\]{}#&*!|>'\"%@`\\\\ a~]{1,5}",
        "[\\p{L}\\p{N}\\p{So}\u{a0}]{1,6}",
        "no|~|1_000|12:30|\\.inf|<<|=|\\{\\{ x \\}\\}|incubateQ61Z"
    ];
    samples(value, count)
}

/// A batch with a value of its own for each name. Its branch is left checked out.
fn onboard_all(fleet: &Dir, row: impl Fn(&str) -> Value) -> Vec<(String, String)> {
    let pairs: Vec<_> = names().into_iter().zip(values(150)).collect();
    let rows = pairs.iter().map(|(name, value)| {
        let mut row = row(value);
        (row["env"], row["cluster"]) = ("prd".into(), name.as_str().into());
        row
    });
    let run = fleet
        .run_with(
            "add --from - --no-render",
            rows.collect::<Value>().to_string().as_bytes(),
        )
        .ok();
    assert!(pairs.len() > 100);
    fleet.switch(run.stdout.trim());
    pairs
}

fn templated() -> (Dir, Vec<(String, String)>) {
    let fleet = fleets::ours();
    fleet.write(
        ".incubate/config.yaml",
        format!(
            "{}defaultApps: []\nvariables:\n  note: {{prompt: A note}}\n",
            fleet.read(".incubate/config.yaml")
        ),
    );
    let template = "# {{ note }}\ncluster: {{ cluster }}\nbare: {{ note }}\njoined: a{{ note }}z\nquoted: [\"{{ note }}\", '{{ note }}', {{ note }}]\n";
    fleet
        .write(".incubate/templates/app-values.yaml.tera", template)
        .commit();
    let pairs = onboard_all(
        &fleet,
        |value| json!({"app": "hello", "set": [format!("note={value}")]}),
    );
    (fleet, pairs)
}

fn expected(name: &str, value: &str) -> Value {
    json!({"cluster": name, "bare": value, "joined": format!("a{value}z"), "quoted": [value, value, value]})
}

fn read(fleet: &Dir, path: &str) -> Value {
    serde_yaml::from_str(&fleet.read(path)).unwrap()
}

#[test]
fn any_accepted_name_or_value_comes_back_from_the_templates() {
    let (fleet, pairs) = templated();
    for (name, value) in pairs {
        assert_eq!(
            read(&fleet, &format!("overrides/prd/{name}/hello/values.yaml")),
            expected(&name, &value)
        );
        assert_eq!(
            read(
                &fleet,
                &format!("values/prd/incubator-infra-{name}-values.yaml")
            )["clusterSpec"]["name"],
            name
        );
        assert_eq!(
            read(
                &fleet,
                &format!("incubator/prd/incubator-infra-{name}.yaml")
            )["metadata"]["name"],
            format!("incubator-infra-{name}")
        );
    }
}

#[test]
#[ignore = "needs Helm"]
fn and_from_helm() {
    let (fleet, pairs) = templated();
    let fleet = fleet.with_helm();
    for (name, value) in pairs {
        let rendered = fleet
            .sh(&format!(
                "helm template a charts/hello --values overrides/prd/{name}/hello/values.yaml"
            ))
            .ok()
            .stdout;
        let config_map: Value = serde_yaml::from_str(&rendered).unwrap();
        assert_eq!(
            serde_json::from_str::<Value>(config_map["data"]["values"].as_str().unwrap()).unwrap(),
            expected(&name, &value)
        );
    }
}

#[test]
fn any_accepted_name_or_value_comes_back_from_a_copy() {
    let fleet = fleets::team();
    fleet
        .write(
            &format!("overrides/{NORTH}/certs/values.yaml"),
            format!(
                "cluster: {NORTH}\nbare: OLD # OLD\njoined: a-OLD\nquoted: [\"OLD\", 'OLD', OLD]\n"
            ),
        )
        .commit();
    let pairs = onboard_all(
        &fleet,
        |value| json!({"like": NORTH, "without": "logs", "replace": [format!("OLD={value}")]}),
    );
    for (name, value) in pairs {
        let mut expected = expected(&name, &value);
        expected["joined"] = format!("a-{value}").into();
        assert_eq!(
            read(&fleet, &format!("overrides/{name}/certs/values.yaml")),
            expected
        );
        assert_eq!(
            read(
                &fleet,
                &format!("values/prd/incubator-infra-{name}-values.yaml")
            )["clusterSpec"]["destination"]["name"],
            name
        );
    }
}

/// A values file in one of the many styles that people write.
fn styled_values() -> impl Strategy<Value = String> {
    let entry = prop::sample::select(
        &[
            "- name: NAME\n",
            "- name: NAME # why\n  namespace: a\n  # inside\n",
            "# About the next.\n- {name: NAME, namespace: a}\n",
            "-\n  name: NAME\n  list:\n  - a\n\n  - b\n",
            "- &NAME\n  name: NAME\n  text: |\n    # not a comment\n    - nor an item\n  é: ü\n",
            "-   name: \"NAME\"\n    <<: *shared\n",
        ][..],
    );
    let block = (
        prop::collection::vec(entry, 0..4),
        prop::sample::select(&["", "  ", "    "][..]),
        "\n?",
        "( # the apps)?(\n  # - name: retired)?",
    )
        .prop_map(|(entries, indent, gap, comment)| {
            let lines = |(index, entry): (usize, &&str)| {
                entry
                    .replace("NAME", &format!("app{index}"))
                    .lines()
                    .map(|line| format!("{}{line}\n", if line.is_empty() { "" } else { indent }))
                    .collect::<String>()
            };
            format!(
                "appSpec:{comment}\n{}",
                entries
                    .iter()
                    .enumerate()
                    .map(lines)
                    .collect::<Vec<_>>()
                    .join(&gap)
            )
        });
    let flow = "appSpec: (\\[\\]|\\[\\{name: a\\}\\]|\\[ \\{name: a\\}, \\{name: b\\}, \\]|\\[\n  \\{name: a\\},\n  \\{name: b\\}\n\\])( # none)?\n";
    let around = (
        "(\u{feff})?(---\n)?",
        "(\n|# The end\\.\n|\nlast: 1\n)?",
        any::<bool>(),
        any::<bool>(),
    );
    (prop_oneof![3 => block, 1 => flow], around).prop_map(
        |(children, (start, end, crlf, final_newline))| {
            let text = format!("{start}shared: &shared {{a: 1}}\n{children}{end}");
            let text = if final_newline {
                &text
            } else {
                text.trim_end()
            };
            if crlf {
                text.replace('\n', "\r\n")
            } else {
                text.to_owned()
            }
        },
    )
}

#[test]
fn adding_and_then_removing_an_app_gives_back_the_same_bytes() {
    let fleet = fleets::team();
    fleet.switch("pre-prod");
    let files = samples(styled_values(), 400);
    for (index, text) in files.iter().enumerate() {
        fleet.write(
            &format!("values/int/incubator-infra-c{index}-values.yaml"),
            text,
        );
    }
    fleets::write_chart(&fleet, "extra");
    let before = fleet.commit().git("rev-parse HEAD");
    for app in ["extra", "dns"] {
        fleet.merged(&format!("app add {app} --env int --cluster 'c*'"));
        assert_eq!(
            fleet.json(0, &format!("list --env int --app {app}"))["clusters"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|row| row["cluster"].as_str().unwrap().starts_with('c'))
                .count(),
            files.len()
        );
        fleet.merged(&format!("app remove {app} --env int --cluster 'c*' --yes"));
        assert_eq!(fleet.git(&format!("diff {before}")), "");
    }
}
