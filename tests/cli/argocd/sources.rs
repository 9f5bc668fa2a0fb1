//! Every kind of source that our chart knows, and waves between children. The apps are in
//! `catalog/`.

use serde_json::{Value, json};

use super::lab::{Lab, WWW, names};
use super::steps::Steps;
use super::{NO_DEFAULT_APPS, our_fleet};
use crate::support::Dir;

const CATALOG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/argocd/catalog");
const PARENT: &str = "incubator-infra-edge";
/// Client-side apply copies an object into an annotation, which holds no more than this.
const ANNOTATION_LIMIT: usize = 262_144;

/// A lab in which waves wait, and `edge` has been onboarded by the printed steps with `flags`.
fn onboard(fleet: &Dir, flags: &str) -> Lab {
    let mut lab = Lab::start(fleet, "argocd-prd", "edge");
    lab.configure(
        "resource.customizations.health.argoproj.io_Application",
        &application_health_check(fleet),
    );
    lab.sh(&format!(
        "cp -R {} .incubate/",
        shlex::try_quote(CATALOG).unwrap()
    ));
    lab.sh(
        r#"helm package charts/hello --destination "$LAB_DIR/www"; helm repo index "$LAB_DIR/www""#,
    );
    let add = format!("add --env prd --cluster edge {flags} {NO_DEFAULT_APPS}");
    Steps::printed_by(fleet.commit(), &add).follow_all(&mut lab);
    lab
}

/// The one that the catalog's argocd app sets.
fn application_health_check(fleet: &Dir) -> String {
    let branch = fleet
        .run("add --env admin --cluster hub --app argocd")
        .ok()
        .stdout;
    let resource: Value =
        serde_yaml::from_str(&fleet.show(branch.trim(), "overrides/admin/hub/argocd/argocd.yaml"))
            .unwrap();
    resource["spec"]["resourceHealthChecks"][0]["check"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
#[ignore = "needs Argo CD: syncs a child of each kind of source"]
fn every_source_syncs_at_once_and_stays_synced() {
    let apps = ["hello", "overlay", "plain", "computed", "packaged"];
    let flags = format!("--app {} --set packaged.repository={WWW}", apps.join(","));
    let mut lab = onboard(&our_fleet(), &flags);
    let applications = apps.map(|app| format!("{app}-edge"));
    for name in &applications {
        lab.await_synced(name);
    }

    assert_eq!(lab.deployed_values("hello", "hello"), json!({}));
    assert_eq!(
        lab.deployed_values("packaged", "packaged"),
        json!({"cluster": "edge"})
    );
    assert_eq!(
        data(&mut lab, "computed"),
        json!({"cluster": "edge", "doubled": "4"})
    );
    assert_eq!(data(&mut lab, "overlay"), json!({"owner": "git"}));
    assert_eq!(
        names(&lab.in_target("--namespace plain configmaps")),
        ["plain"]
    );

    lab.sh(r#"kubectl --context edge --namespace overlay patch configmap overlay --patch '{"data": {"owner": "operator"}}'"#);
    for name in applications.iter().map(String::as_str).chain([PARENT]) {
        assert_synced_once_and_for_all(&mut lab, name);
    }
    assert_eq!(data(&mut lab, "overlay"), json!({"owner": "operator"}));
}

#[test]
#[ignore = "needs Argo CD: orders children by their waves"]
fn a_child_waits_for_the_large_crd_that_it_needs() {
    let mut lab = onboard(&our_fleet(), "--app widget");
    let provider = lab.await_synced("widget-crd-edge");
    let dependant = lab.await_synced("widget-edge");

    assert!(
        lab.in_target("crd widgets.example.com")["spec"]
            .to_string()
            .len()
            > ANNOTATION_LIMIT
    );
    assert_eq!(
        names(&lab.in_target("--namespace widgets widgets")),
        ["first"]
    );
    let provided = provider["status"]["operationState"]["finishedAt"]
        .as_str()
        .unwrap();
    let created = dependant["metadata"]["creationTimestamp"].as_str().unwrap();
    assert!(
        provided <= created,
        "the CRD arrived at {provided}, after its dependant at {created}"
    );
    for name in ["widget-crd-edge", "widget-edge", PARENT] {
        assert_synced_once_and_for_all(&mut lab, name);
    }
}

/// The data of the ConfigMap that is named after `app`.
fn data(lab: &mut Lab, app: &str) -> Value {
    lab.in_target(&format!("--namespace {app} configmap {app}"))["data"].take()
}

/// One sync, with no retry, was enough, and a comparison made afresh finds no difference.
#[track_caller]
fn assert_synced_once_and_for_all(lab: &mut Lab, name: &str) {
    let refreshed = lab.sh(&format!(
        "argocd app get {name} --hard-refresh --output json"
    ));
    let status = &serde_json::from_str::<Value>(&refreshed).unwrap()["status"];
    assert_eq!(status["sync"]["status"], "Synced", "{name}: {status:#}");
    assert_eq!(
        status["history"].as_array().unwrap().len(),
        1,
        "{name}: {status:#}"
    );
    assert_eq!(
        status["operationState"]["retryCount"],
        Value::Null,
        "{name}: {status:#}"
    );
}
