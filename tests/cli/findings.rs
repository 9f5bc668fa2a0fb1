//! Findings for other tools, `check --fix` and `explain`.

use serde_json::json;

use crate::support::fleets::{self, NORTH_PARENT, NORTH_VALUES, TEAM_TEMPLATE};
use crate::support::shapes::Shape;
use crate::support::{Dir, each, snapshot};

/// Faults of each kind that can be fixed, one of them hidden by another.
fn with_slips() -> Dir {
    let fleet = fleets::team();
    fleet
        .edit(NORTH_VALUES, "unit: north", "unit: no")
        .edit(NORTH_VALUES, "chartDir", "chart_dir");
    fleet
        .edit(NORTH_PARENT, "valueFiles", "valuefiles")
        .edit(NORTH_PARENT, "../values", "values");
    fleet.edit(
        NORTH_PARENT,
        "spec:\n",
        "spec:\n  syncPolicy:\n    syncOptions: ['ServerSideApply=True']\n",
    );
    fleet.edit(
        NORTH_VALUES,
        "teamSpec:",
        "notes:\n  owner:\u{a0}us\nteamSpec:",
    );
    fleet
}

#[test]
fn a_fix_changes_no_other_byte_however_the_file_was_saved() {
    let savings: [fn(String) -> String; 2] = [
        |text| text,
        |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")),
    ];
    for saved in savings {
        let fleet = with_slips();
        let slips = [
            ("unit: no", "unit: \"no\""),
            ("chart_dir", "chartDir"),
            ("valuefiles", "valueFiles"),
            ("- values/", "- ../values/"),
            ("=True", "=true"),
            ("\u{a0}", " "),
        ];
        let wanted = [NORTH_PARENT, NORTH_VALUES].map(|file| {
            let text = fleet.write(file, saved(fleet.read(file))).read(file);
            slips
                .iter()
                .fold(text, |text, (wrong, right)| text.replace(wrong, right))
        });
        let report = fleet.json(0, "check --fix --strict");
        assert_eq!(
            [NORTH_PARENT, NORTH_VALUES].map(|file| fleet.read(file)),
            wanted
        );
        assert_eq!(each(&report["fixed"], "rule").len(), slips.len());
        assert_eq!(fleet.git("diff --cached --name-only"), "");
    }
}

#[test]
fn a_dry_run_changes_nothing_and_prints_a_patch_that_does_the_same() {
    let fleet = with_slips();
    let before = fleet.state();
    let patch = fleet
        .run("check --fix --dry-run")
        .ok()
        .says("Would fix 6 findings")
        .stdout;
    assert_eq!(fleet.state(), before);
    fleet
        .finish(fleet.command("git").arg("apply"), patch.as_bytes())
        .ok();
    fleet.run("check --strict").ok();
}

#[test]
fn a_finding_says_whether_it_can_be_fixed_and_a_guess_is_not_made() {
    let fleet = Shape::PlainFolders.fleet();
    fleet.edit(
        "clusters/north-1/dns.yaml",
        "automated: {}",
        "syncOptions:\n      - Validate=False\n      - Prune=ture",
    );
    let findings = &fleet.json(0, "check")["findings"];
    assert_eq!(
        [&findings[0]["fixable"], &findings[1]["fixable"]],
        [true, false]
    );
    fleet
        .run("check")
        .ok()
        .says("`incubate check --fix` mends 1 of these");
    assert_eq!(
        each(&fleet.json(0, "check --fix")["findings"], "message"),
        ["Argo CD ignores `Prune=ture` in syncOptions"]
    );
}

#[test]
fn nothing_is_fixed_through_a_link() {
    let fleet = fleets::team();
    fleet
        .edit(NORTH_VALUES, "unit: north", "unit: no")
        .git(&format!("mv {NORTH_VALUES} real.yaml"));
    let before = fleet.link(NORTH_VALUES, "../../real.yaml").state();
    fleet.run("check --fix").exits(1);
    assert_eq!(fleet.state(), before);
}

#[test]
#[ignore = "needs Helm"]
fn a_sync_option_is_fixed_in_the_template_that_prints_it() {
    let fleet = fleets::team().with_helm();
    fleet
        .edit(TEAM_TEMPLATE, "Namespace=true", "Namespace=True")
        .run("check --render --fix --strict")
        .ok();
    assert_eq!(fleet.git("status --porcelain"), "");
}

#[test]
fn sarif_has_each_finding_with_its_rule_and_place() {
    let fleet = Shape::PlainFolders.fleet();
    fleet
        .edit(
            "clusters/north-1/dns.yaml",
            "manifests/dns",
            "manifests/[dns]",
        )
        .git("mv clusters/north-1/dns.yaml 'clusters/north-1/d #1.yaml'");
    let log = fleet.run("check --format sarif").json();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(
        (&log["version"], &result["ruleId"]),
        (&json!("2.1.0"), &json!("path-missing"))
    );
    assert_eq!(
        each(&run["tool"]["driver"]["rules"], "id"),
        ["path-missing"]
    );
    assert_eq!(
        result["locations"],
        json!([{"physicalLocation": {"artifactLocation": {"uri": "clusters/north-1/d%20%231.yaml"}, "region": {"startLine": 12}}}])
    );
    assert!(
        result["message"]["text"]
            .as_str()
            .unwrap()
            .contains(r"\[dns\]"),
        "{result}"
    );
    assert_eq!(
        Shape::Overlays
            .fleet()
            .run("check --format sarif")
            .ok()
            .json()["runs"][0]["results"],
        json!([])
    );
}

#[test]
fn explain_needs_no_repository() {
    let sandbox = Dir::sandbox();
    snapshot("explain", sandbox.run("explain retyped-scalar").ok());
    sandbox
        .run("explain retyped-scaler")
        .exits(2)
        .says("retyped-scalar");
    assert!(
        each(&sandbox.json(0, "explain")["rules"], "name").contains(&"review-owner".to_owned())
    );
}

#[test]
fn a_line_too_long_to_quote_is_still_reported_and_can_be_silenced() {
    let fleet = fleets::team();
    let line = format!("x: {{a: {}, a: 1}}", "b".repeat(10_000));
    fleet.edit(NORTH_VALUES, "teamSpec:", &format!("{line}\nteamSpec:"));
    let said = fleet.run("check").exits(1).stdout;
    assert!(
        said.contains("duplicate-key") && said.len() < 1000,
        "{said}"
    );
    fleet
        .edit(
            NORTH_VALUES,
            "a: 1}",
            "a: 1} # incubate: ignore duplicate-key",
        )
        .run("check")
        .ok();
}

#[test]
#[ignore = "needs Kustomize"]
fn a_scalar_is_quoted_where_it_is_written_before_kustomize_renames_its_application() {
    let fleet = Shape::Overlays.fleet().with_programs(&["kustomize"]);
    fleet.edit(
        "clusters/north-1/kustomization.yaml",
        "resources:",
        "nameSuffix: -a\nresources:",
    );
    fleet
        .edit(
            "clusters/north-1/logs.yaml",
            "Revision: main",
            "Revision: 1.10",
        )
        .run("check --render --fix")
        .ok();
    assert!(
        fleet
            .read("clusters/north-1/logs.yaml")
            .contains("Revision: \"1.10\"\n")
    );
}
