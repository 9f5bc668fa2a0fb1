//! One table of harmful removals, under every layout and for both commands.

use crate::argo::Build;
use crate::files::{Change, File, Mode};
use crate::fleet::Fleet;
use crate::plan::Plan;
use crate::planners::fixture::{self, SHAPES, Shape, application, config_map};
use crate::yaml::{self, Document};

/// What makes a file of `north-1` needed: the file that refers to it, and that file's text. `DIR`
/// stands for the folder that `north-1` has for `web`, `BELOW_TOP` for that without its first part,
/// and `THEIRS` for that of `south-2`.
fn readers() -> Vec<(&'static str, String)> {
    let by_values = "path: charts/shared, helm: {valueFiles: [/DIR/extra/a.yaml]}";
    let of_south = |source| application("extra", source, "south-2");
    let in_flow = "{apiVersion: argoproj.io/v1alpha1, \"kind\": \"Application\", metadata: {name: extra}, \
        spec: {source: {path: DIR/extra}, destination: {name: south-2}}}";
    let as_json = Document::parse("", of_south(by_values)).unwrap().roots[0]
        .to_json()
        .to_string();
    let too_large = format!(
        "{}import '../DIR/extra/a.yaml'",
        " ".repeat(yaml::MAX_BYTES)
    );
    vec![
        ("shared/extra.yaml", of_south("path: DIR/extra")),
        ("shared/extra.yaml", of_south(by_values)),
        ("shared/extra.yaml", in_flow.into()),
        (
            "shared/extra.yaml",
            format!("{{apiVersion: v1, kind: List, items: [{in_flow}]}}"),
        ),
        ("shared/extra.json", as_json),
        (
            "shared/extra.yaml",
            of_south("path: charts/shared, helm: {valueFiles: ['/DIR/extra/*.yaml']}"),
        ),
        (
            "shared/extra.yaml",
            of_south("path: shared, directory: {jsonnet: {libs: [DIR/extra]}}"),
        ),
        (
            "shared/main.jsonnet",
            "importstr 'BELOW_TOP/extra/a.yaml'".into(),
        ),
        (
            "shared/extra.yaml",
            of_south("path: DIR/extra") + "<<<<<<< HEAD\n",
        ),
        (
            "common/kustomization.yaml",
            "resources: [../DIR/extra/a.yaml]\n".into(),
        ),
        (
            "common/kustomization.yaml",
            "resources: [../DIR/extra/a.yaml\n".into(),
        ),
        (
            "common/kustomization.yaml",
            "configMapGenerator: [{name: a, files: [a=../DIR/extra/a.yaml]}]".into(),
        ),
        (
            "shared/Chart.yaml",
            "dependencies: [{name: a, repository: 'file://../DIR/extra'}]".into(),
        ),
        (
            "shared/main.jsonnet",
            "importstr '../DIR/extra/a.yaml'".into(),
        ),
        ("shared/main.jsonnet", too_large),
        ("THEIRS/main.jsonnet", "importstr 'DIR/extra/a.yaml'".into()),
        ("shared/link.yaml", "../DIR/extra/a.yaml".into()),
    ]
}

/// The file that `readers` refer to.
fn needed(shape: Shape) -> String {
    shape.folder("north-1", "web") + "/extra/a.yaml"
}

/// The fleet with the `needed` file and `files`. `south-2` deploys the kustomization in `common/`.
fn fleet_with(shape: Shape, files: &[(&str, &str)]) -> Fleet {
    let own = shape.folder("north-1", "web");
    let filled = |text: &str| {
        text.replace("DIR", &own)
            .replace("BELOW_TOP", own.split_once('/').unwrap().1)
            .replace("THEIRS", &shape.folder("south-2", "web"))
    };
    let change = |(path, text): &(&str, &str)| {
        let mut change = Change::text(&filled(path), &filled(text));
        if path.ends_with("link.yaml") {
            change.file = change.file.map(|file| File {
                mode: Mode::Link,
                ..file
            });
        }
        change
    };
    let fixed = [
        Change::text(&needed(shape), &config_map("a")),
        Change::text("charts/shared/Chart.yaml", "name: shared"),
        Change::text("common/kustomization.yaml", "resources: []"),
        Change::text(
            "shared/common.yaml",
            &application("common", "path: common", "south-2"),
        ),
    ];
    fixture::with(
        &shape.fleet(),
        &Vec::from_iter(fixed.into_iter().chain(files.iter().map(change))),
    )
}

/// The plans that remove `north-1`, and its app `web`. One that is refused deletes nothing.
fn removals(fleet: &Fleet) -> [Plan; 2] {
    let north = fixture::cluster(fleet, "north-1");
    [
        super::cluster(north, Build::Nothing),
        super::app(&[north], "web", Build::Nothing),
    ]
    .map(|plan| {
        plan.unwrap_or_else(|refusal| {
            assert_eq!(refusal.code, "in-use", "{}", refusal.message);
            Plan {
                notes: refusal.hints.clone(),
                ..Plan::default()
            }
        })
    })
}

#[test]
fn a_file_that_something_else_needs_is_kept_with_a_note() {
    let mut wrong = Vec::new();
    for shape in SHAPES {
        for (row, (reader, text)) in readers().iter().enumerate() {
            for plan in removals(&fleet_with(shape, &[(reader, text)])) {
                let says_why = plan.notes.iter().any(|note| note.starts_with("Kept"));
                if plan.deleted().contains(&&*needed(shape)) || !says_why {
                    wrong.push(format!("{shape:?}, row {row}: {:?}", plan.notes));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_file_that_nothing_deploys_from_is_deleted() {
    for shape in SHAPES {
        for harmless in [
            ("shared/other.yaml", "a: b"),
            ("README.md", "See DIR/extra/a.yaml."),
            (
                "common/kustomization.yaml",
                "resources: []\n# - ../DIR/extra/a.yaml\n",
            ),
            (
                ".github/workflows/lint.yaml",
                "run: yamllint DIR/extra/a.yaml",
            ),
            ("DIR/main.jsonnet", "importstr 'extra/a.yaml'"),
        ] {
            for plan in removals(&fleet_with(shape, &[harmless])) {
                assert!(
                    plan.deleted().contains(&&*needed(shape)),
                    "{shape:?}, {harmless:?}: {:?}",
                    plan.notes
                );
            }
        }
    }
}

#[test]
fn a_file_that_is_kept_keeps_what_it_needs() {
    for shape in SHAPES {
        let chain = [
            ("shared/main.jsonnet", "import '../DIR/lib.libsonnet'"),
            ("DIR/lib.libsonnet", "importstr 'extra/a.yaml'"),
        ];
        for plan in removals(&fleet_with(shape, &chain)) {
            assert!(!plan.deleted().contains(&&*needed(shape)), "{shape:?}");
        }
    }
}

#[test]
fn an_encrypted_file_may_need_anything() {
    for shape in SHAPES {
        for plan in removals(&fleet_with(
            shape,
            &[("shared/main.jsonnet", "\0GITCRYPT\0")],
        )) {
            assert!(!plan.deleted().contains(&&*needed(shape)), "{shape:?}");
        }
    }
}

#[test]
fn a_shared_kustomization_loses_its_line_for_the_cluster() {
    for (shape, main_file) in [
        (Shape::Convention, "incubator/prd/incubator-infra-NAME.yaml"),
        (Shape::OwnChart, "roots/NAME.yaml"),
        (Shape::Overlays, "roots/NAME.yaml"),
    ] {
        let line = |name: &str| format!("  - ../{}\n", main_file.replace("NAME", name));
        let listing = format!("resources:\n{}{}", line("north-1"), line("south-2"));
        let fleet = fleet_with(shape, &[("all/kustomization.yaml", &listing)]);
        let [plan, _] = removals(&fleet);
        let after = fixture::with(&fleet, &plan.changes);
        let left = after.branches[0].index.text("all/kustomization.yaml");
        assert_eq!(
            *left,
            format!("resources:\n{}", line("south-2")),
            "{shape:?}"
        );
        assert!(
            after.cluster(&fixture::id(&after, "north-1")).is_none(),
            "{shape:?}"
        );
    }
}

#[test]
fn a_kustomization_that_another_clusters_entry_deploys_keeps_its_line() {
    let fleet = fleet_with(
        Shape::Convention,
        &[(
            "own/kustomization.yaml",
            "resources: [../DIR/extra/a.yaml]\n",
        )],
    );
    let values = fixture::cluster(&fleet, "south-2")
        .paths
        .values_file()
        .to_owned();
    let text = fleet.branches[0].index.text(&values).to_string();
    let entry = "appSpec:\n  - {name: extra, namespace: extra, kustomizeDir: own}\n";
    let fleet = fixture::with(
        &fleet,
        &[Change::text(&values, &text.replace("appSpec:\n", entry))],
    );
    for plan in removals(&fleet) {
        let changed = plan
            .changes
            .iter()
            .map(|change| change.path.as_str())
            .collect::<Vec<_>>();
        assert!(
            !changed.contains(&&*needed(Shape::Convention))
                && !changed.contains(&"own/kustomization.yaml"),
            "{changed:?}"
        );
    }
}
