//! The catalog's own apps, as far as they need nothing from the network.

use std::collections::BTreeMap;

use serde_json::json;

use super::lab::Lab;
use super::steps::Steps;
use super::{NO_DEFAULT_APPS, our_fleet};
use crate::support::fleets;

#[test]
#[ignore = "needs Argo CD: evaluates the Jsonnet starter"]
fn the_jsonnet_starter_gives_each_manifest_its_wave() {
    let fleet = our_fleet();
    fleets::vendor_kube_prometheus(&fleet);
    let add =
        format!("add --env prd --cluster edge --app kube-prometheus,namespaces {NO_DEFAULT_APPS}");
    let steps = Steps::printed_by(fleet.commit(), &add);
    let mut lab = Lab::start(&fleet, "argocd-prd", "edge");
    steps.follow_all(&mut lab);

    let application = lab.await_synced("kube-prometheus-edge");
    let resources = application["status"]["resources"].as_array().unwrap();
    let waves: BTreeMap<_, _> = resources
        .iter()
        .map(|resource| (resource["name"].as_str().unwrap(), &resource["syncWave"]))
        .collect();
    assert_eq!(
        json!(waves),
        json!({
            "kube-prometheus": -5, "probes.example.com": -5,
            "operator": 5, "self": 5, "scrape-kube-prometheus": 5, "scrape-kube-system": 5,
            "scrape-default": 10,
        })
    );

    lab.await_synced("namespaces-edge");
    let labels = &lab.in_target("namespace logging")["metadata"]["labels"];
    assert_eq!(labels["pod-security.kubernetes.io/enforce"], "privileged");
}

#[test]
#[ignore = "needs Argo CD: validates against the operator's CRD"]
fn the_argocd_resource_passes_strict_validation() {
    const INGRESSES: &str = "--set argocd.host=argocd.example.com --set argocd.grpc_host=grpc.example.com \
        --set argocd.webhook_host=hooks.example.com --set argocd.ingress_class=traefik";
    let fleet = our_fleet();
    let add = |cluster: &str| {
        format!("add --env admin --cluster {cluster} --app argocd {NO_DEFAULT_APPS}")
    };
    fleet.merged(&add("plain"));
    let steps = Steps::printed_by(
        &fleet,
        &format!("{} --destination in-cluster {INGRESSES}", add("hub")),
    );
    let mut lab = Lab::start(&fleet, "argocd-prd", "unused");
    lab.sh(
        r#"kubectl create --filename "$INCUBATE_CRDS/argocd-operator.yaml"
        until kubectl get argocds.argoproj.io; do sleep 0.5; done"#,
    );
    lab.sh("kubectl apply --filename projects/argocd-prd");
    steps.follow_all(&mut lab);
    lab.await_status("argocd-hub", "Synced", |status| {
        status["sync"]["status"] == "Synced"
    });

    let validate = "kubectl apply --dry-run=server --validate=strict --filename -";
    for cluster in ["plain", "hub"] {
        lab.sh(&format!(
            "{validate} <overrides/admin/{cluster}/argocd/argocd.yaml"
        ));
    }
    let mistyped = "sed s/ingressClassName/ingressClass/ overrides/admin/hub/argocd/argocd.yaml";
    lab.refuses(&format!("{mistyped} | {validate}"), "unknown field");
}
