//! `.incubate/`: the settings file, and a team's own templates.

use crate::support::fleets;
use crate::support::{Dir, each, snapshot};

const CONFIG: &str = ".incubate/config.yaml";
const APP_VALUES: &str = ".incubate/templates/app-values.yaml.tera";
const ADD: &str = "add --env prd --cluster edge --app hello";

fn with_settings(fleet: &Dir, more: &str) {
    fleet.write(CONFIG, format!("{}{more}", fleet.read(CONFIG)));
}

#[test]
fn a_fault_in_the_settings_has_its_line_and_a_hint() {
    let fleet = fleets::ours();
    let faults = [
        "version: 1\nenvs:\n  prd:\n    brnach: main\n",
        "version: 1\nrepoUrl: https://git.example.com/x.git\n",
        "version: 1\nchildren: {form: lists}\n",
        "version: 1\nrules:\n  foreign-names: off\n",
        "version: 1\nenvs:\n  lab: {branch: main}\n",
        "version: 1\npaths:\n  values: values/{env}.yaml\n",
        "version: 1\npaths:\n  values: ../{cluster}.yaml\n",
        "version: 1\npaths:\n  appValues: .git/{cluster}/{app}\n",
        "version: 1\nvariables:\n  cluster: {prompt: Which}\n",
        "version: 1\nprojects: sre\n",
        "version: 2\nfuture: true\n",
        "chart: ours\n",
    ];
    let said = faults.map(|text| fleet.write(CONFIG, text).run("list").exits(1).to_string());
    snapshot("settings_faults", said.join("\n"));
}

#[test]
fn settings_come_from_the_flag_the_work_tree_or_the_default_branch() {
    let fleet = fleets::ours();
    let envs =
        |name: &str| format!("version: 1\nenvs:\n  {name}: {{branch: main, namespace: argocd}}\n");
    fleet.write(CONFIG, envs("committed")).commit();
    fleet.root().write("elsewhere/config.yaml", envs("given"));
    let bare = fleet.cloned("bare", "--bare");
    fleet.write(CONFIG, envs("edited"));
    fleet
        .run("list --env given --config ../elsewhere")
        .ok()
        .says("Settings: ../elsewhere");
    fleet
        .run("list --env edited")
        .ok()
        .says("Settings: .incubate");
    bare.run("list --env committed")
        .ok()
        .says("Settings: main:.incubate");
}

#[test]
fn one_exported_template_can_be_overridden_and_export_overwrites_nothing() {
    let fleet = fleets::ours();
    let diff = || fleet.run(&format!("{ADD} --dry-run")).ok().stdout;
    let built_in = diff();
    assert_eq!(
        fleet.json(0, "templates export")["files"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
    assert_eq!(diff(), built_in);

    let parent = ".incubate/templates/incubator.yaml.tera";
    fleet.edit(
        parent,
        "  finalizers:",
        "  labels:\n    env: {{ env }}\n  finalizers:",
    );
    fleet
        .run("templates export")
        .ok()
        .says(&format!("Kept your {parent}"));
    assert!(diff().contains("+  labels:\n+    env: prd\n"));
}

#[test]
fn a_declared_variable_is_asked_for_checked_and_used() {
    let fleet = fleets::ours();
    with_settings(
        &fleet,
        "variables:\n  team: {prompt: Who owns it, pattern: '[a-z]+'}\n  tier: {prompt: Its tier, default: '2'}\n",
    );
    fleet
        .run(ADD)
        .exits(1)
        .says("declare `team`, which no template uses");
    fleet.write(
        APP_VALUES,
        "team: {{ team }}\ntier: {{ tier }}\nnumber: {{ tier | safe }}\n",
    );
    fleet.run(ADD).exits(2).says("missing --set team=VALUE");
    fleet
        .run(&format!("{ADD} --set team=Pay"))
        .exits(2)
        .says("it must match [a-z]+");
    fleet
        .run(&format!("{ADD} --set team=pay --set teir=1"))
        .exits(2)
        .says("did you mean `tier`?");
    fleet.run(&format!("{ADD} --set team=no")).ok();
    assert_eq!(
        fleet.show("onboard/prd/edge", "overrides/prd/edge/hello/values.yaml"),
        "team: \"no\"\ntier: \"2\"\nnumber: 2\n"
    );
}

#[test]
fn a_broken_template_is_refused_and_reads_nothing_outside_itself() {
    let fleet = fleets::ours();
    fleet.root().write("private.txt", "hunter2");
    let before = fleet.git("for-each-ref");
    let faults = [
        ("a: {{ clustr }}\n", "did you mean `cluster`?"),
        (
            "{% if nothing %}a: 1{% endif %}\n",
            "`nothing`, which is not defined",
        ),
        ("a: {{ cluster\n", "app-values.yaml.tera"),
        ("a: [{{ cluster }}\n", "YAML that is broken"),
        ("a: {{ get_env(name=\"HOME\") }}\n", "get_env"),
        ("{% include \"../../../private.txt\" %}\n", "private.txt"),
        (
            "{% for a in range(end=90000) %}# A comment of some sixty bytes, which is written too often.\n{% endfor %}",
            "limit of 4 MiB",
        ),
    ];
    for (template, cause) in faults {
        let run = fleet
            .write(APP_VALUES, template)
            .run(ADD)
            .exits(1)
            .says(cause);
        assert!(!run.to_string().contains("hunter2"));
    }
    std::fs::remove_file(fleet.path.join(APP_VALUES)).unwrap();
    std::os::unix::fs::symlink("../../../private.txt", fleet.path.join(APP_VALUES)).unwrap();
    fleet.run(ADD).exits(1).says("leads out of the repository");
    assert_eq!(fleet.git("for-each-ref"), before);
}

#[test]
fn templates_test_compares_every_env_and_kind_with_the_teams_snapshots() {
    let fleet = fleets::ours();
    let rules = |line: &str| {
        each(
            &fleet.run(&format!("{line} --format json")).exits(1).json()["findings"],
            "rule",
        )
    };
    assert_eq!(rules("templates test"), ["snapshot"; 7]);
    fleet.run("templates test --update").ok();
    fleet.run("templates test").ok().says("7 envs and kinds");
    fleet.run("templates export").ok();

    let parent = ".incubate/templates/incubator.yaml.tera";
    let run = fleet
        .edit(parent, "spec:", "# Ours.\nspec:")
        .run("templates test")
        .exits(1);
    assert_eq!(run.stdout.matches("+# Ours.\n").count(), 6, "{run}");

    let kept = fleet.read(".incubate/snapshots/prd-infra.txt");
    fleet.edit(parent, "{{ branch }}", "main");
    assert_eq!(rules("templates test --update"), ["incubator-revision"; 4]);
    assert_eq!(fleet.read(".incubate/snapshots/prd-infra.txt"), kept);
}

#[test]
fn a_teams_values_template_takes_the_place_of_a_sibling() {
    let fleet = fleets::team();
    let template = "clusterSpec:\n  controlNamespace: {{ argocd_namespace }}\n  destination:\n    name: {{ destination }}\nappSpec: []\n";
    fleet
        .write(".incubate/templates/values.yaml.tera", template)
        .run("add --env prd --cluster edge")
        .ok();
    assert_eq!(
        fleet.show(
            "onboard/prd/edge",
            "values/prd/incubator-infra-edge-values.yaml"
        ),
        "clusterSpec:\n  controlNamespace: argocd-prd\n  destination:\n    name: edge\nappSpec: []\n"
    );
}

const SCHEMA: &str = include_str!("../../docs/config.schema.json");

#[test]
fn the_schema_and_the_manual_have_the_keys_that_are_read() {
    let fleet = fleets::ours();
    let schema: serde_json::Value = serde_json::from_str(SCHEMA).unwrap();
    let maps = [
        ("", "x: 1"),
        (
            "/properties/envs/additionalProperties",
            "envs: {prd: {x: 1}}",
        ),
        ("/properties/paths", "paths: {x: 1}"),
        ("/properties/children", "children: {x: 1}"),
        (
            "/properties/variables/additionalProperties",
            "variables: {a: {x: 1}}",
        ),
    ];
    for (pointer, unknown_key) in maps {
        let keys: Vec<_> = schema.pointer(pointer).unwrap()["properties"]
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect();
        let valid = format!("valid here: {}\n", keys.join(", "));
        fleet
            .write(CONFIG, format!("version: 1\n{unknown_key}\n"))
            .run("list")
            .exits(1)
            .says(&valid);
        let manual = [
            include_str!("../../docs/settings.md"),
            include_str!("../../docs/templates.md"),
        ]
        .concat();
        assert_eq!(keys.iter().find(|key| !manual.contains(*key)), None);
    }
}

#[test]
#[ignore = "needs Helm, as a JSON Schema validator"]
fn the_schema_accepts_the_built_in_and_the_documented_settings() {
    let root = Dir::sandbox().with_helm();
    root.write(
        "judge/Chart.yaml",
        "apiVersion: v2\nname: judge\nversion: 1.0.0\n",
    );
    root.write("judge/values.schema.json", SCHEMA);
    let judged = |text: &str| {
        root.write("config.yaml", text)
            .sh("helm template judge --values config.yaml")
    };
    let blocks = include_str!("../../docs/settings.md")
        .split("```yaml\n")
        .skip(1);
    for text in blocks.chain([include_str!("../../templates/config.yaml")]) {
        judged(text.split("```").next().unwrap()).ok();
    }
    judged("version: 1\nchildren: {form: lists}\n").exits(1);
}

#[test]
fn two_envs_that_nothing_tells_apart_load_with_a_warning() {
    let fleet = fleets::ours();
    let warnings = |paths: &str| {
        let envs = "{live: {branch: main, namespace: a, folder: x}, test: {branch: main, namespace: b, folder: y}}";
        fleet.write(
            CONFIG,
            format!("version: 1\nenvs: {envs}\npaths: {paths}\n"),
        );
        fleet.json(0, "list")["warnings"].to_string()
    };
    let warning = warnings("{parent: none, values: 'values/{cluster}.yaml'}");
    assert!(
        warning.contains("live and test share the branch main and the same paths"),
        "{warning}"
    );
    assert_eq!(
        warnings("{parent: none, values: 'values/{env}/{cluster}.yaml'}"),
        "[]"
    );
    assert_eq!(
        warnings("{parent: '{folder}/{cluster}.yaml', values: 'values/{cluster}.yaml'}"),
        "[]"
    );
}

#[test]
fn a_loop_that_runs_away_is_refused_and_any_other_works() {
    let fleet = fleets::ours();
    let add = |template: &str| {
        fleet
            .write(".incubate/config.yaml", "version: 1\n")
            .write(".incubate/templates/app-values.yaml.tera", template);
        fleet.run(&format!(
            "add --env prd --cluster edge-1 --app hello --dry-run --repo-url {}",
            crate::support::URL
        ))
    };
    for endless in [
        "{% for a in range(end=90000) %}{% for b in range(end=90000) %}{% endfor %}{% endfor %}",
        "{% set_global s = 'aaaaaaaa' %}{%- for a in range(end=60) -%}{% set_global s = s ~ s %}{% endfor %}",
    ] {
        add(endless)
            .exits(1)
            .says("the loops of .incubate/templates/app-values.yaml.tera go past the limit");
    }
    assert!(
        add("{% for key in ['a%}', 'b'] %}{{ key }}: 1\n{% endfor %}")
            .ok()
            .stdout
            .contains("+b: 1\n")
    );
}
