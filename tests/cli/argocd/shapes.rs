//! A cluster that is added with no settings syncs, in a fleet of each shape, and goes again.

use serde_json::Value;

use super::lab::Lab;
use super::steps::Steps;
use crate::contexts;
use crate::support::Dir;
use crate::support::shapes::{APPS, Shape};

const CLUSTER: &str = "east-2";

/// Spares the three minutes until Argo CD next looks at git. kubectl lists the Applications and
/// then patches each, so it fails, and must start again, if Argo CD deletes one in between.
const REFRESH: &str = "\
until kubectl --namespace argocd annotate applications --all --overwrite argocd.argoproj.io/refresh=normal; do sleep 1; done
kubectl --namespace argocd annotate applicationsets --all --overwrite argocd.argoproj.io/application-set-refresh=true";

/// `removal` has the ids of the steps that delete the workloads.
fn comes_and_goes(shape: Shape, removal: &[&str]) {
    comes_and_goes_in(shape.fleet(), removal);
}

fn comes_and_goes_in(fleet: Dir, removal: &[&str]) {
    let fleet = fleet.with_programs(&["kustomize"]);
    let before = fleet.git("rev-parse main:");
    let mut lab = Lab::start(&fleet, "argocd", CLUSTER);
    lab.sh("kubectl apply --filename bootstrap");

    Steps::printed_by(&fleet, &format!("add --cluster {CLUSTER}")).follow_all(&mut lab);
    lab.sh(REFRESH);
    for app in APPS {
        lab.await_synced(&format!("{app}-{CLUSTER}"));
        assert_eq!(
            lab.in_target(&format!("configmap {app}"))["data"]["owner"],
            CLUSTER
        );
    }

    Steps::printed_by(&fleet, &format!("remove --cluster {CLUSTER} --yes"))
        .follow(&mut lab, removal);
    lab.sh(REFRESH);
    for app in APPS {
        // Without its files an Application gets no new status, so only a change to it makes the
        // controller look at its deletion again.
        lab.sh(&format!("while kubectl --namespace argocd annotate application {app}-{CLUSTER} --overwrite \"nudge=$SECONDS\"; do sleep 1; done"));
        lab.await_gone(&format!("{app}-{CLUSTER}"));
        assert_eq!(lab.in_target(&format!("configmap {app}")), Value::Null);
    }
    assert_eq!(fleet.git("rev-parse main:"), before);
}

#[test]
#[ignore = "needs Argo CD: syncs a cluster of an inferred layout"]
fn in_overlays() {
    comes_and_goes(Shape::Overlays, &["merge", "sync"]);
}

#[test]
#[ignore = "needs Argo CD: syncs a cluster of an inferred layout"]
fn in_plain_folders() {
    comes_and_goes(Shape::PlainFolders, &["delete", "merge"]);
}

#[test]
#[ignore = "needs Argo CD: syncs a cluster of an inferred layout"]
fn in_a_list_generator() {
    // A set deletes what it no longer makes, even with `Prune=false`.
    comes_and_goes_in(
        contexts::with_unprunable_applications(),
        &["merge", "apply"],
    );
}

#[test]
#[ignore = "needs Argo CD: syncs a cluster of an inferred layout"]
fn in_a_git_generator() {
    comes_and_goes(Shape::GitGenerator, &["merge"]);
}

#[test]
#[ignore = "needs Argo CD: syncs a cluster of an inferred layout"]
fn in_a_matrix_generator() {
    comes_and_goes(Shape::MatrixGenerator, &["merge", "apply"]);
}

#[test]
#[ignore = "needs Argo CD: deletes a cluster's workloads around its Argo CD"]
fn deleting_leaves_what_installs_argocd_running() {
    let fleet = contexts::with_own_argocds();
    let mut lab = Lab::start(&fleet, "argocd", CLUSTER);
    lab.sh("kubectl apply --filename bootstrap/south-1.yaml");
    lab.await_synced("web");
    lab.sh("until kubectl --namespace argocd get statefulset argocd-application-controller; do sleep 1; done");

    Steps::printed_by(&fleet, "remove --cluster south-1 --yes")
        .in_current_context("south-1")
        .follow(&mut lab, &["delete"]);
    assert_eq!(lab.application_names(), [""; 0]);
    assert_eq!(lab.in_host("--namespace argocd configmap web"), Value::Null);
    let controller = lab.in_host("--namespace argocd statefulset argocd-application-controller");
    assert_eq!(controller["kind"], "StatefulSet");
    assert_eq!(controller["metadata"]["deletionTimestamp"], Value::Null);
}

#[test]
#[ignore = "needs Argo CD: merges a copy with its markers open, beside a running sibling"]
fn a_marker_keeps_a_copy_off_its_sibling_until_it_is_answered() {
    const TARGET: &str = "https://127.0.0.1:6444";
    // The lab has one target, so the sibling's API server is the host's, under another address.
    const SIBLING: &str = "https://localhost:6443";
    let fleet = crate::claims::with_servers().with_programs(&["kustomize"]);
    for app in APPS {
        fleet.edit(
            &format!("clusters/north-1/{app}.yaml"),
            "https://k1.example.com",
            SIBLING,
        );
    }
    let mut lab = Lab::start(fleet.commit(), "argocd", CLUSTER);
    lab.sh(&format!(
        "argocd cluster add {CLUSTER} --name {CLUSTER} --yes
         kubectl config view --raw | sed 's|https://127.0.0.1:6443|{SIBLING}|' > ../sibling
         argocd cluster add \"$(kubectl config current-context)\" --kubeconfig ../sibling --name north-1 --yes
         kubectl apply --filename bootstrap/north-1.yaml"
    ));
    lab.await_synced("dns-north-1");
    let running = lab.in_host("--namespace default configmap dns");

    let add = format!("add --cluster {CLUSTER} --like north-1");
    fleet.run(&add).ok();
    fleet.git(&format!("merge --quiet onboard/{CLUSTER}"));
    lab.sh(&format!(
        "kubectl apply --filename bootstrap/{CLUSTER}.yaml"
    ));
    lab.await_error(&format!("dns-{CLUSTER}"), "INCUBATE_TODO");
    assert_eq!(lab.in_host("--namespace default configmap dns"), running);

    fleet.git("reset --quiet --hard HEAD^");
    fleet
        .run(&format!(
            "add --cluster {CLUSTER} --amend --destination {TARGET}"
        ))
        .ok();
    fleet.git(&format!("merge --quiet onboard/{CLUSTER}"));
    lab.sh(REFRESH);
    lab.await_synced(&format!("dns-{CLUSTER}"));
    assert_eq!(lab.in_target("configmap dns")["data"]["owner"], CLUSTER);
    assert_eq!(lab.in_host("--namespace default configmap dns"), running);
}
