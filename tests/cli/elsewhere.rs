//! A fleet whose charts live in another repository, under keys that incubate does not know.

use crate::support::fleets::{self, NORTH, NORTH_VALUES, TEAM_TEMPLATE, UNITS};
use crate::support::{Dir, URL, each};

const CHARTS: &str = "https://git.example.com/platform/charts";
const ENVS: [(&str, &[&str]); 3] = [
    ("pre-prod", &["int"]),
    ("develop", &["dev", "stg"]),
    ("main", &["prd"]),
];

/// Every env takes its charts from `main` of the other repository, and its overrides from its own
/// branch here.
fn fleet() -> Dir {
    let fleet = fleets::team();
    for (branch, envs) in ENVS {
        fleet.switch(branch).git("rm --quiet -r charts");
        let sources = "  sources:
    - repoURL: {{ $.Values.teamSpec.charts.origin }}
      targetRevision: {{ $.Values.teamSpec.charts.targetRevision }}
      path: {{ $tool.chartDir }}
      helm: {releaseName: {{ $tool.name }}, valueFiles: [$here/{{ $tool.valuesDir }}/values.yaml]}
    - {repoURL: {{ quote $git.repoURL }}, targetRevision: {{ $git.targetRevision }}, ref: here}
  syncPolicy:";
        let template = fleet.read(TEAM_TEMPLATE);
        let (start, end) = (
            template.find("  source:").unwrap(),
            template.find("  syncPolicy:").unwrap(),
        );
        fleet.edit(
            TEAM_TEMPLATE,
            &format!("{}  syncPolicy:", &template[start..end]),
            sources,
        );
        for file in envs.iter().flat_map(|env| {
            UNITS.map(|unit| NORTH_VALUES.replace("north", unit).replace("prd", env))
        }) {
            fleet.edit(
                &file,
                "  git:",
                &format!("  charts: {{origin: {CHARTS}, targetRevision: main}}\n  git:"),
            );
        }
        fleet.commit();
    }
    fleet
}

fn assert_at_home(fleet: &Dir, check: &str) {
    assert_eq!(
        each(
            &fleet.json(0, &format!("{check} --all"))["findings"],
            "message"
        ),
        [""; 0]
    );
    let values = fleet
        .merged(&format!("add --env stg --cluster east-1 --like {NORTH}"))
        .read("values/stg/incubator-infra-east-1-values.yaml");
    assert!(
        values.contains(&format!("{{origin: {CHARTS}, targetRevision: main}}")),
        "{values}"
    );
    assert!(
        values.contains(&format!("repoURL: {URL}\n    targetRevision: develop\n")),
        "{values}"
    );
    assert!(
        values.contains("chartDir: charts/dns\n    valuesDir: overrides/east-1/dns\n"),
        "{values}"
    );
    // Nobody has changed the sibling's address and id.
    assert_eq!(
        each(&fleet.json(0, check)["findings"], "rule"),
        ["shared-identity"; 2]
    );

    // The overrides are here, and so are still checked.
    fleet.git("rm --quiet -r overrides/east-1/dns");
    assert_eq!(
        each(&fleet.json(1, check)["findings"], "rule"),
        ["shared-identity", "shared-identity", "path-missing"]
    );
}

#[test]
fn without_helm_the_fleet_tells_which_keys_are_paths() {
    assert_at_home(&fleet(), "check");
}

#[test]
#[ignore = "needs Helm"]
fn with_helm_the_applications_do() {
    assert_at_home(&fleet().with_helm(), "check --render");
}

#[test]
fn one_branch_without_the_charts_is_still_wrong() {
    let fleet = fleets::team();
    fleet.git("rm --quiet -r charts");
    assert_eq!(
        each(&fleet.json(1, "check")["findings"], "rule"),
        ["path-missing"; 12]
    );
}

#[test]
fn an_entry_may_name_a_repository_of_its_own() {
    let fleet = fleets::team();
    fleet.edit(
        NORTH_VALUES,
        "chartDir: charts/dns",
        &format!("from: {CHARTS}\n    chartDir: stable/dns"),
    );
    assert_eq!(
        each(&fleet.json(0, "check")["findings"], "message"),
        [""; 0]
    );
}
