//! The KEEP steps keep the workloads, whatever a team's chart renders beside or in place of
//! Applications.

use super::lab::Lab;
use super::steps::Steps;
use crate::support::Dir;
use crate::support::fleets::{self, NORTH, NORTH_PARENT, NORTH_VALUES};

/// The apps whose namespace has their own name.
const APPS: [&str; 3] = ["certs", "dns", "scaler"];

/// A team's fleet in which `NORTH` deploys to the cluster that Argo CD runs in, where a parent's
/// Namespaces go too.
fn team() -> Dir {
    let fleet = fleets::team_at(Dir::url).with_helm();
    fleet.edit(NORTH_VALUES, &format!("name: {NORTH}"), "name: in-cluster");
    fleet
}

fn synced(fleet: &Dir, apply: &str) -> Lab {
    let mut lab = Lab::start(fleet.commit(), "argocd-prd", NORTH);
    lab.sh(&format!("kubectl apply --filename projects\n{apply}"));
    for app in APPS {
        lab.await_synced(&format!("{app}-in-cluster"));
    }
    lab
}

fn synced_by_parent(fleet: &Dir) -> Lab {
    synced(
        fleet,
        &format!(
            "kubectl apply --filename {NORTH_PARENT}\nargocd app sync incubator-infra-{NORTH}"
        ),
    )
}

fn assert_keeps(fleet: &Dir, lab: &mut Lab, flags: &str) {
    let remove = format!("remove --env prd --cluster {NORTH} --yes {flags}");
    Steps::printed_by(fleet, &remove).follow(lab, &["keep", "merge"]);
    // A cascade holds these until it has begun, so with them gone, all that would be deleted is
    // marked.
    assert_eq!(
        lab.sh("kubectl get applications,applicationsets --all-namespaces --output name"),
        ""
    );
    for app in APPS {
        for query in [
            format!("namespace {app}"),
            format!("--namespace {app} configmap {app}"),
        ] {
            let metadata = &lab.in_host(&query)["metadata"];
            assert!(
                metadata["name"] == app && metadata["deletionTimestamp"].is_null(),
                "{query}: {metadata}"
            );
        }
    }
}

#[test]
#[ignore = "needs Argo CD: keeps the workloads of a parent that renders their Namespaces"]
fn a_namespace_stays() {
    let fleet = team();
    fleets::render_namespaces(&fleet);
    assert_keeps(&fleet, &mut synced_by_parent(&fleet), "");
}

#[test]
#[ignore = "needs Argo CD: keeps the workloads of a parent that renders an ApplicationSet"]
fn what_an_application_set_deployed_stays() {
    let fleet = team();
    fleets::render_application_set(&fleet);
    assert_keeps(&fleet, &mut synced_by_parent(&fleet), "");
}

#[test]
#[ignore = "needs Argo CD: keeps the workloads with no parent, and with steps that were made without Helm"]
fn so_do_both_where_only_the_steps_find_the_names() {
    let fleet = team();
    fleets::render_namespaces(&fleet);
    fleets::render_application_set(&fleet);
    fleet.git("rm --quiet -r incubator");
    fleet.write(
        ".incubate/config.yaml",
        "version: 1\npaths: {parent: none}\n",
    );
    let apply = format!("incubate render --env prd --cluster {NORTH} | kubectl apply --filename -");
    assert_keeps(&fleet, &mut synced(&fleet, &apply), "--no-render");
}
