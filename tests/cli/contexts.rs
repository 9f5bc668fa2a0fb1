//! Printed steps act on the Argo CD that is meant, and leave it running until the others are gone.

use serde_json::Value;

use crate::support::fleets::{self, NORTH, NORTH_VALUES};
use crate::support::shapes::{CLUSTERS, Shape, application, config_map};
use crate::support::{Dir, each};

const CONTROLLER: &str = "apiVersion: apps/v1
kind: StatefulSet
metadata: {name: argocd-application-controller}
spec:
  replicas: 0
  selector: {matchLabels: {a: b}}
  template:
    metadata: {labels: {a: b}}
    spec: {containers: [{name: a, image: a}]}
";

/// The commands of kubectl and argocd in the steps that have one of `ids`, or in all.
fn commands(report: &Value, ids: &[&str]) -> Vec<String> {
    let steps = report["changes"][0]["steps"].as_array().unwrap().iter();
    steps
        .filter(|step| ids.is_empty() || ids.iter().any(|id| step["id"] == *id))
        .flat_map(|step| step["commands"].as_array().unwrap())
        .flat_map(|line| line.as_str().unwrap().split(['|', '&']))
        .map(|command| command.trim().trim_start_matches("xargs -r ").to_owned())
        .filter(|command| command.starts_with("kubectl") || command.starts_with("argocd"))
        .collect()
}

/// Each cluster runs an Argo CD, which `gitops` installs. Its `root` makes that and `web`.
pub fn with_own_argocds() -> Dir {
    let fleet = Dir::repository();
    fleet.write("base/gitops/controller.yaml", CONTROLLER);
    fleet.write("base/web/settings.yaml", config_map("web", "us"));
    for cluster in CLUSTERS {
        for app in ["gitops", "web"] {
            let child = application(&fleet, app, &format!("base/{app}"), "in-cluster");
            fleet.write(&format!("clusters/{cluster}/{app}.yaml"), child);
        }
        let root = application(&fleet, "root", &format!("clusters/{cluster}"), "in-cluster");
        fleet.write(&format!("bootstrap/{cluster}.yaml"), root);
    }
    fleet.commit();
    fleet
}

#[track_caller]
fn assert_contexts(fleet: &Dir, line: &str, expected: &[&str]) {
    let report = fleet.json(0, line);
    let context = |command: &String| {
        let (_, rest) = command
            .split_once("-context ")
            .unwrap_or_else(|| panic!("{command}"));
        rest.split(' ').next().unwrap().to_owned()
    };
    let mut named: Vec<_> = commands(&report, &[]).iter().map(context).collect();
    named.sort();
    named.dedup();
    assert_eq!(named, expected);
    let titles = each(&report["changes"][0]["steps"], "title").concat();
    assert!(titles.contains("adjust it to yours"), "{titles}");
}

#[test]
fn each_command_names_the_cluster_whose_argocd_it_acts_on() {
    let fleet = with_own_argocds();
    // The hub also runs something for each cluster, which does not make the others' Argo CD its own.
    let template = application(&fleet, "machines-{{cluster}}", "base/web", "in-cluster");
    let template = template
        .split_once("Application\n")
        .unwrap()
        .1
        .replace('\n', "\n    ");
    let set = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: machines, namespace: argocd}}\n\
         spec:\n  generators:\n  - list: {{elements: [{{cluster: north-1}}, {{cluster: south-1}}]}}\n  template:\n    {template}"
    );
    fleet.write("clusters/north-1/machines.yaml", set).commit();
    assert_contexts(&fleet, "add --cluster east-2 --like south-1", &["east-2"]);
    assert_contexts(
        &fleet,
        "remove --cluster south-1 --yes",
        &["north-1", "south-1"],
    );
}

#[test]
fn where_nothing_tells_which_argocd_it_is_a_context_is_named_all_the_same() {
    let fleet = with_own_argocds();
    for cluster in ["west-1", "west-2"] {
        let remote = application(&fleet, &format!("web-{cluster}"), "base/web", cluster);
        fleet.write(&format!("clusters/{cluster}/web.yaml"), remote);
    }
    assert_contexts(
        fleet.commit(),
        "add --cluster west-3 --like west-1",
        &["ARGOCD_CLUSTER"],
    );
}

#[test]
fn what_installs_argocd_is_deleted_without_a_cascade() {
    let report = with_own_argocds().json(0, "remove --cluster south-1 --yes");
    assert_eq!(report["destroys"], serde_json::json!(["web"]));
    let all = commands(&report, &["delete"]);
    let deletions = all
        .iter()
        .filter_map(|command| command.split_once(" delete applications.argoproj.io "));
    assert_eq!(
        deletions.map(|(_, rest)| rest).collect::<Vec<_>>(),
        ["--ignore-not-found root gitops", "web --ignore-not-found"]
    );
    assert!(all[1].contains(r#""finalizers":null"#), "{all:#?}");
}

#[test]
fn argocd_is_known_by_its_namespace_and_by_its_chart() {
    let fleet = with_own_argocds();
    fleet.write(
        "base/gitops/controller.yaml",
        "kind: Namespace\nmetadata: {name: argocd}\n",
    );
    let chart = application(&fleet, "self", ".", "in-cluster")
        .replace(&fleet.url(), "oci://example.com/argo-cd");
    fleet.write("clusters/south-1/self.yaml", chart).commit();
    let report = fleet.json(0, "remove --cluster south-1 --yes");
    assert_eq!(report["destroys"], serde_json::json!(["web"]));
}

#[test]
fn roots_of_one_name_are_in_different_argocds_wherever_their_children_deploy() {
    let fleet = with_own_argocds();
    for cluster in CLUSTERS {
        let by_name = application(&fleet, "web", "base/web", cluster);
        fleet.write(&format!("clusters/{cluster}/web.yaml"), by_name);
    }
    assert_contexts(
        fleet.commit(),
        "add --cluster east-2 --like south-1",
        &["east-2"],
    );
}

#[test]
fn under_the_convention_it_is_spared_before_the_parent_goes() {
    let fleet = fleets::ours();
    fleets::write_chart(&fleet, "argocd");
    let settings =
        fleet.read(".incubate/config.yaml") + "argocdPerCluster: true\ndefaultApps: []\n";
    fleet.write(".incubate/config.yaml", settings).commit();
    fleet.merged("add --env prd --cluster edge-1 --app hello --app charts/argocd");
    let report = fleet.json(0, "remove --env prd --cluster edge-1 --yes");
    assert_eq!(report["destroys"], serde_json::json!(["hello-edge-1"]));
    let all = commands(&report, &["delete"]);
    let position = |part: &str| {
        all.iter()
            .position(|command| command.contains(part))
            .unwrap()
    };
    assert!(
        position("--ignore-not-found argocd-edge-1") < position("--cascade --yes"),
        "{all:#?}"
    );
}

#[test]
fn a_teams_chart_that_does_not_tell_its_names_gets_a_caution() {
    let fleet = fleets::team();
    fleet.write(
        ".incubate/config.yaml",
        "version: 1\nargocdPerCluster: true\n",
    );
    fleet
        .edit(NORTH_VALUES, "name: scaler", "name: argocd")
        .commit();
    fleet
        .run(&format!("remove --env prd --cluster {NORTH} --yes"))
        .ok()
        .says("If a child installs Argo CD itself");
}

#[test]
fn a_name_from_the_repository_never_becomes_an_option() {
    let fleet = Shape::PlainFolders.fleet();
    fleet
        .edit("clusters/north-1/dns.yaml", "dns-north-1", "--all")
        .commit();
    let all = commands(&fleet.json(0, "remove --cluster north-1 --yes"), &["keep"]);
    let with_name: Vec<_> = all
        .iter()
        .filter(|command| command.contains("--all"))
        .collect();
    assert!(
        !with_name.is_empty()
            && with_name
                .iter()
                .all(|command| command.contains(" -- north-1 --all")),
        "{all:#?}"
    );
}

/// A set whose Applications have the annotation `Prune=false`.
pub fn with_unprunable_applications() -> Dir {
    let fleet = Shape::ListGenerator.fleet();
    let annotation = "      annotations: {argocd.argoproj.io/sync-options: Prune=false}\n    spec:";
    fleet
        .edit("bootstrap/dns.yaml", "    spec:", annotation)
        .commit();
    fleet
}

#[test]
fn a_set_deletes_its_applications_whatever_their_annotation_says() {
    let fleet = with_unprunable_applications();
    let report = fleet.json(0, "remove --cluster south-1 --dry-run");
    assert_eq!(
        report["destroys"],
        serde_json::json!(["dns-south-1", "logs-south-1"])
    );
    fleet.edit("bootstrap/dns.yaml", "          - cluster: south-1\n", "");
    fleet
        .run("check --since main")
        .prints("Argo CD deletes its workloads")
        .prints("gives dns `preserveResourcesOnDeletion: true`");
    fleet.run("diff").prints("deletes its workloads");
}
