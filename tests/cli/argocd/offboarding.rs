//! The printed steps of `remove` and `app remove` delete what they say, and keep what they say.

use super::lab::Lab;
use super::steps::Steps;
use super::{NO_DEFAULT_APPS, our_fleet};
use crate::support::{Dir, fleets};

const APPS: [&str; 3] = ["hello", "ledger", "metrics"];

/// The cluster `edge`, onboarded and running `APPS`, of which `ledger` is protected.
struct Edge {
    fleet: Dir,
    lab: Lab,
    env: &'static str,
}

impl Edge {
    fn in_prd() -> Self {
        Self::onboard("prd", "main", "argocd-prd")
    }

    fn in_int() -> Self {
        Self::onboard("int", "pre-prod", "argocd-shared-int")
    }

    fn onboard(env: &'static str, branch: &str, namespace: &str) -> Self {
        let fleet = our_fleet();
        APPS.iter()
            .for_each(|app| fleets::write_chart(fleet.switch(branch), app));
        let add = format!(
            "add --env {env} --cluster edge --app {} {NO_DEFAULT_APPS}",
            APPS.join(",")
        );
        let steps = Steps::printed_by(fleet.commit(), &add);
        let values = format!("values/{env}/incubator-infra-edge-values.yaml");
        fleet.switch(&format!("onboard/{env}/edge"));
        fleet
            .edit(
                &values,
                "- name: ledger\n",
                "- name: ledger\n    protect: true\n",
            )
            .commit();

        let mut lab = Lab::start(&fleet, namespace, "edge");
        steps.follow_all(&mut lab);
        for app in APPS {
            lab.await_synced(&format!("{app}-edge"));
        }
        let mut edge = Self { fleet, lab, env };
        assert_eq!(edge.workloads(), APPS);
        edge
    }

    /// The apps whose resources are in the target cluster.
    fn workloads(&mut self) -> Vec<&'static str> {
        APPS.into_iter()
            .filter(|app| !self.lab.deployed_values(app, app).is_null())
            .collect()
    }

    fn is_registered(&mut self) -> bool {
        self.lab
            .sh("argocd cluster list --output json")
            .contains(r#""name": "edge""#)
    }

    fn remove_app(&mut self, app: &str) {
        let line = format!("app remove {app} --env {} --cluster edge --yes", self.env);
        Steps::printed_by(&self.fleet, &line).follow_all(&mut self.lab);
        // Pruning returns as soon as the deletion has begun.
        self.lab.await_gone(&format!("{app}-edge"));
    }

    /// Offboards by the procedure `delete` or `keep`, and returns what that printed.
    fn remove(&mut self, procedure: &str) -> String {
        let line = format!("remove --env {} --cluster edge --yes", self.env);
        assert!(self.is_registered());
        let printed = Steps::printed_by(&self.fleet, &line)
            .follow(&mut self.lab, &[procedure, "merge", "unregister"]);
        assert!(!self.is_registered());
        printed
    }
}

fn deletes_all_but_the_protected_app(mut edge: Edge) {
    edge.remove_app("metrics");
    assert_eq!(edge.workloads(), ["hello", "ledger"]);

    edge.remove("delete");
    assert_eq!(edge.workloads(), ["ledger"]);
    assert_eq!(edge.lab.application_names(), ["ledger-edge"]);
}

fn keeps_every_workload(mut edge: Edge) {
    let printed = edge.remove("keep");
    assert_eq!(printed.matches("<none>").count(), APPS.len(), "{printed}");
    // With every Application gone, nothing is left that could delete later.
    assert_eq!(edge.lab.application_names(), [""; 0]);
    assert_eq!(edge.workloads(), APPS);
}

#[test]
#[ignore = "needs Argo CD: follows the steps that delete"]
fn deleting_takes_the_workloads() {
    deletes_all_but_the_protected_app(Edge::in_prd());
}

#[test]
#[ignore = "needs Argo CD: follows the steps that delete, with no parent"]
fn deleting_takes_the_workloads_in_int() {
    deletes_all_but_the_protected_app(Edge::in_int());
}

#[test]
#[ignore = "needs Argo CD: follows the steps that keep the workloads"]
fn keeping_leaves_the_workloads() {
    keeps_every_workload(Edge::in_prd());
}

#[test]
#[ignore = "needs Argo CD: follows the steps that keep the workloads, with a parent that cannot render"]
fn keeping_leaves_the_workloads_of_children_that_git_no_longer_tells() {
    let mut edge = Edge::in_prd();
    edge.fleet
        .write("values/prd/incubator-infra-edge-values.yaml", "appSpec: [")
        .commit();
    edge.lab
        .sh("argocd app get incubator-infra-edge --hard-refresh");
    edge.lab
        .await_error("incubator-infra-edge", "failed to parse");
    keeps_every_workload(edge);
}

#[test]
#[ignore = "needs Argo CD: follows the steps that keep the workloads, with no parent"]
fn keeping_leaves_the_workloads_in_int() {
    keeps_every_workload(Edge::in_int());
}
