//! The next steps in an inferred layout say what is known, and never bypass an Application.

use serde_json::Value;

use crate::support::shapes::{CLUSTERS, FINALIZER, Shape, application, config_map, kustomization};
use crate::support::{Dir, each};

const ADD: &str = "add --cluster east-2 --like north-1";
const REMOVE: &str = "remove --cluster north-1 --yes";

fn steps(fleet: &Dir, line: &str) -> Value {
    fleet.json(0, line)["changes"][0]["steps"].take()
}

#[test]
fn what_a_plugin_or_another_revision_deploys_is_not_applied_by_hand() {
    assert_left_to_the_root(&[]);
}

#[test]
#[ignore = "needs Kustomize"]
fn nor_is_it_once_kustomize_has_built_it() {
    assert_left_to_the_root(&["kustomize"]);
}

fn assert_left_to_the_root(programs: &[&str]) {
    let plugin = (
        "    path: \"parents\"\n",
        "    path: parents\n    plugin: {name: vault}\n",
    );
    let tag = ("targetRevision: main", "targetRevision: v1");
    for (old, new) in [plugin, tag] {
        let fleet = Shape::Overlays.fleet().with_programs(programs);
        fleet
            .edit("bootstrap/root.yaml", old, new)
            .edit(
                "bootstrap/root.yaml",
                "  syncPolicy:\n    automated: {}\n",
                "",
            )
            .commit();
        for line in [ADD, REMOVE] {
            let said = steps(&fleet, line).to_string();
            assert!(
                !said.contains("kubectl apply") && !said.contains("app delete"),
                "{said}"
            );
            assert!(said.contains("argocd app sync argocd/root"), "{said}");
            assert_eq!(
                said.contains("root follows v1"),
                (old, new) == tag,
                "{said}"
            );
        }
    }
}

#[test]
fn an_application_that_a_kustomization_above_passes_over_is_not_applied() {
    let fleet = Shape::PlainFolders.fleet();
    fleet.git("rm --quiet -r bootstrap");
    fleet
        .write(
            "clusters/kustomization.yaml",
            kustomization(&["north-1/dns.yaml", "south-1/dns.yaml"]),
        )
        .write(
            "root.yaml",
            application(&fleet, "root", "clusters", "in-cluster"),
        )
        .commit();
    let said = steps(&fleet, ADD).to_string();
    assert!(
        fleet
            .changed("onboard/east-2")
            .contains(&"clusters/east-2/logs.yaml".to_owned())
    );
    assert!(!said.contains("logs.yaml"), "{said}");

    // A copy of one that is switched off is switched off too.
    fleet.git("rm --quiet -r clusters/south-1/logs.yaml manifests/logs/south-1");
    fleet
        .commit()
        .run("app add logs --cluster south-1")
        .ok()
        .says("No Application in this repository is known to read");
}

#[test]
fn deleting_says_which_workloads_it_leaves() {
    let fleet = Shape::Overlays.fleet();
    let titles = |line: &str| each(&steps(&fleet, line), "title").join("\n");
    assert!(!titles(&format!("{REMOVE} --dry-run")).contains("for want of a finalizer"));
    for cluster in CLUSTERS {
        fleet.edit(&format!("clusters/{cluster}/logs.yaml"), FINALIZER, "");
    }
    fleet.commit();
    let said = titles(REMOVE);
    assert!(
        said.contains("the workloads of logs-north-1 stay, for want of a finalizer"),
        "{said}"
    );
}

#[test]
fn deleting_warns_that_the_clusters_secret_must_outlast_its_applications() {
    let fleet = Shape::Overlays.fleet();
    let titles = || each(&steps(&fleet, &format!("{REMOVE} --dry-run")), "title").join("\n");
    assert!(!titles().contains("also deletes the cluster's Secret"));
    for cluster in CLUSTERS {
        let secret = format!(
            "apiVersion: v1
kind: Secret
metadata:
  name: {cluster}
  labels: {{argocd.argoproj.io/secret-type: cluster}}
stringData: {{name: {cluster}, server: 'https://{cluster}.example.com'}}
"
        );
        fleet.write(&format!("secrets/{cluster}.yaml"), secret);
    }
    let registry = application(&fleet, "secrets", "secrets", "in-cluster");
    fleet.write("bootstrap/secrets.yaml", registry).commit();
    let said = titles();
    assert!(
        said.contains("also deletes the cluster's Secret, in secrets/north-1.yaml"),
        "{said}"
    );
}

#[test]
fn an_overlay_that_the_sibling_does_not_list_is_not_applied() {
    let fleet = Dir::repository();
    for cluster in CLUSTERS {
        for app in ["dns", "mail"] {
            let overlay = format!("apps/{app}/overlays/{cluster}");
            let child = application(&fleet, &format!("{app}-{cluster}"), "workload", cluster);
            fleet.write(&format!("{overlay}/app.yaml"), child).write(
                &format!("{overlay}/kustomization.yaml"),
                kustomization(&["app.yaml"]),
            );
        }
        fleet.write(
            &format!("clusters/{cluster}/kustomization.yaml"),
            kustomization(&[&format!("../../apps/dns/overlays/{cluster}")]),
        );
    }
    fleet
        .write("workload/settings.yaml", config_map("any", "all"))
        .commit();
    let said = steps(&fleet, ADD).to_string();
    assert!(said.contains("--kustomize clusters/east-2"), "{said}");
    assert!(!said.contains("apps/mail"), "{said}");

    // The overlay that deploys the list cannot be on it.
    for cluster in CLUSTERS {
        let root = application(
            &fleet,
            cluster,
            &format!("clusters/{cluster}"),
            "in-cluster",
        );
        fleet.write(&format!("apps/mail/overlays/{cluster}/app.yaml"), root);
    }
    let said = steps(fleet.commit(), &format!("{ADD} --branch again")).to_string();
    assert!(
        said.contains("--kustomize apps/mail/overlays/east-2"),
        "{said}"
    );
}

#[test]
fn a_kustomization_with_a_plugin_is_built_with_plugins() {
    let fleet = Shape::Overlays.fleet();
    fleet.git("rm --quiet -r bootstrap parents");
    let with_plugin = kustomization(&["dns.yaml", "logs.yaml"]) + "generators: [decrypt.yaml]\n";
    fleet
        .write("clusters/north-1/kustomization.yaml", with_plugin)
        .write(
            "clusters/north-1/decrypt.yaml",
            "apiVersion: example.com/v1\nkind: Decrypt\n",
        )
        .commit();
    let said = steps(&fleet, ADD).to_string();
    let build = "kustomize build clusters/east-2 --enable-alpha-plugins --enable-exec | kubectl";
    assert!(said.contains(build), "{said}");
}
