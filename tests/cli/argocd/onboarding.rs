//! `add`, then the printed next steps: the children's resources arrive in the target cluster.

use serde_json::{Value, json};

use super::lab::Lab;
use super::steps::Steps;
use super::{NO_DEFAULT_APPS, our_fleet};
use crate::support::Dir;
use crate::support::fleets::{self, NORTH, TEAM_APPS};

#[test]
#[ignore = "needs Argo CD: syncs a cluster on our chart"]
fn a_cluster_with_a_40_character_name_syncs() {
    let cluster = format!("{:x<40}", "edge-");
    let (parent, child) = (
        format!("incubator-infra-{cluster}"),
        format!("hello-{cluster}"),
    );
    let fleet = our_fleet();
    let steps = Steps::printed_by(
        &fleet,
        &format!("add --env prd --cluster {cluster} --app hello {NO_DEFAULT_APPS}"),
    );
    fleet.switch(&format!("onboard/prd/{cluster}"));
    fleet.write(
        &format!("overrides/prd/{cluster}/hello/values.yaml"),
        "greeting: from the review\n",
    );
    fleet.commit().switch("develop");

    let mut lab = Lab::start(&fleet, "argocd-prd", &cluster);
    let shown = steps.follow_all(&mut lab);

    assert!(shown.contains(&child), "{shown}");
    lab.await_synced(&parent);
    lab.await_synced(&child);
    assert_eq!(
        lab.deployed_values("hello", "hello"),
        json!({"greeting": "from the review"})
    );
    assert_eq!(
        lab.in_host("--namespace hello configmap hello"),
        Value::Null
    );
}

#[test]
#[ignore = "needs Argo CD: syncs a cluster on a team's chart"]
fn a_cluster_modelled_on_a_sibling_syncs() {
    const CLUSTER: &str = "k8s-north-prd-eu2";
    let fleet = fleets::team_at(Dir::url).with_helm();
    // With a remote, the steps push, fetch, and read the remote-tracking branch.
    let clone = fleet.cloned("clone", "");
    fleet.switch("develop");
    let steps = Steps::printed_by(
        &clone,
        &format!("add --env prd --cluster {CLUSTER} --like {NORTH}"),
    );

    let mut lab = Lab::start(&clone, "argocd-prd", CLUSTER);
    lab.sh("kubectl apply --filename projects");
    steps.follow_all(&mut lab);

    lab.await_synced(&format!("incubator-infra-{CLUSTER}"));
    for app in TEAM_APPS {
        lab.await_synced(&format!("{app}-{CLUSTER}"));
    }
    assert_eq!(lab.deployed_values("dns", "dns")["owner"], CLUSTER);
    assert_eq!(lab.in_host("--namespace dns configmap dns"), Value::Null);
}

#[test]
#[ignore = "needs Argo CD: syncs children that have no parent"]
fn a_cluster_in_int_syncs_without_a_parent() {
    let fleet = our_fleet();
    let add = format!(
        "add --env int --cluster edge --destination gke_acme_eu_edge --app hello {NO_DEFAULT_APPS}"
    );
    let steps = Steps::printed_by(&fleet, &add);

    let mut lab = Lab::start(&fleet, "argocd-shared-int", "gke_acme_eu_edge");
    let shown = steps.follow_all(&mut lab);

    assert!(shown.contains("hello-edge"), "{shown}");
    lab.await_synced("hello-edge");
    assert_eq!(lab.application_names(), ["hello-edge"]);
    assert_eq!(lab.deployed_values("hello", "hello"), json!({}));
    assert_eq!(
        lab.in_host("--namespace hello configmap hello"),
        Value::Null
    );
}
