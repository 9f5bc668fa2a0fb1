//! What a removal says that it destroys, and whom its commands act on.

use serde_json::{Value, json};

use crate::support::fleets::{self, NORTH, NORTH_VALUES};
use crate::support::{Dir, each};

fn dry_run(fleet: &Dir, command: &str) -> Value {
    fleet.commit().json(
        0,
        &format!("{command} --env prd --cluster {NORTH} --dry-run"),
    )
}

fn commands(report: &Value, id: &str) -> Vec<String> {
    let steps = report["changes"][0]["steps"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|step| step["id"] == id);
    steps
        .flat_map(|step| serde_json::from_value::<Vec<String>>(step["commands"].clone()).unwrap())
        .collect()
}

#[test]
#[ignore = "needs Helm"]
fn every_kind_that_goes_is_named() {
    let fleet = fleets::team().with_helm();
    fleets::render_namespaces(&fleet);
    let kept =
        "kind: ConfigMap\nmetadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}\n";
    fleet.write("generic-argo-apps-chart/templates/kept.yaml", kept);
    assert_eq!(
        dry_run(&fleet, "app remove dns")["destroys"],
        json!([format!("dns-{NORTH}"), "Namespace/dns"])
    );

    fleets::render_application_set(&fleet);
    assert_eq!(
        dry_run(&fleet, "app remove dns")["destroys"],
        json!([format!("dns-{NORTH}"), "Namespace/dns"])
    );
    let report = dry_run(&fleet, "remove");
    let namespaces =
        ["certs", "dns", "north-prd-logs", "scaler"].map(|name| format!("Namespace/{name}"));
    let made = fleets::TEAM_APPS.map(|app| format!("{app}-{NORTH}"));
    let set = [format!("ApplicationSet/tools-{NORTH}")];
    assert_eq!(
        report["destroys"],
        json!([&made[..], &namespaces, &set].concat())
    );
    assert_eq!(report["warnings"], json!([]));
    let titles = each(&report["changes"][0]["steps"], "title").join("\n");
    assert!(
        titles.contains("tidy up, unmanaged: Namespace/certs") && titles.contains("ConfigMap/kept"),
        "{titles}"
    );
}

#[test]
fn a_list_that_may_be_short_says_so_in_the_commit_too() {
    let fleet = fleets::team();
    let run = fleet
        .run(&format!("remove --env prd --cluster {NORTH} --yes"))
        .ok();
    run.says("at least 4 children")
        .says("whatever else its chart makes");
    let message = fleet.git(&format!("log -1 --format=%B offboard/prd/{NORTH}"));
    assert!(
        message.contains("- This may not be all: without Helm"),
        "{message}"
    );
}

#[test]
fn with_an_argo_cd_for_each_cluster_every_command_names_its_context() {
    let fleet = fleets::team();
    assert!(!dry_run(&fleet, "remove").to_string().contains("-context"));

    fleet.write(
        ".incubate/config.yaml",
        "version: 1\nargocdPerCluster: true\n",
    );
    let (remove, app_remove) = (dry_run(&fleet, "remove"), dry_run(&fleet, "app remove dns"));
    let all = [
        commands(&remove, "keep"),
        commands(&remove, "delete"),
        commands(&app_remove, "sync"),
    ]
    .concat();
    assert_eq!(all.len(), 9);
    for command in all {
        assert_eq!(
            command.matches("kubectl ").count(),
            command
                .matches(&format!("kubectl --context {NORTH} "))
                .count()
        );
        assert_eq!(
            command.matches("argocd ").count(),
            command
                .matches(&format!("argocd --argocd-context {NORTH} "))
                .count()
        );
    }
    assert!(remove.to_string().contains("adjust it") && commands(&remove, "unregister").is_empty());
}

#[test]
fn so_it_does_outside_the_convention_where_a_cluster_deploys_to_itself() {
    let fleet = fleets::team();
    fleet.write(
        ".incubate/config.yaml",
        "version: 1\nchildren: {key: tools}\n",
    );
    fleet.edit(NORTH_VALUES, "appSpec", "tools");
    assert!(!commands(&dry_run(&fleet, "remove"), "delete")[0].contains("-context"));
    fleet.edit(NORTH_VALUES, &format!("name: {NORTH}"), "name: in-cluster");
    assert!(
        commands(&dry_run(&fleet, "remove"), "delete")[0]
            .contains(&format!("--argocd-context {NORTH}"))
    );
}

#[test]
fn without_a_parent_or_helm_the_step_finds_the_name_of_the_child_to_delete() {
    let fleet = fleets::team();
    let cluster = NORTH.replace("prd", "int");
    let report = fleet.json(
        0,
        &format!("app remove dns --env int --cluster {cluster} --no-render --dry-run"),
    );
    let [delete] = &commands(&report, "delete")[..] else {
        panic!("{report}")
    };

    // The stand-in for incubate renders dns only at the base, and that for kubectl names what it is
    // given.
    let base = report["changes"][0]["baseCommit"].as_str().unwrap();
    let stand_ins = format!(
        r#"incubate() {{ echo certs-1; case "$*" in *{base}*) echo dns-1;; esac; }}
        kubectl() {{ sed 's|^|application.argoproj.io/|'; }}
        xargs() {{ shift; echo "$* $(cat)"; }}"#
    );
    assert_eq!(
        fleet
            .with_programs(&["grep", "sed"])
            .sh(&format!("{stand_ins}\n{delete}"))
            .ok()
            .stdout,
        "kubectl --namespace argocd-shared-int delete applications.argoproj.io dns-1\n"
    );
}
