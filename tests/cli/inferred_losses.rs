//! What a removal is said to take away, in an inferred layout.

use crate::support::shapes::{FINALIZER, Shape, application, config_map, kustomization};
use crate::support::{Dir, each};

const ADD: &str = "add --cluster east-2 --like north-1";
const REMOVE: &str = "remove --cluster north-1 --yes";

/// The losses of a dry run, each without its namespace.
fn losses(fleet: &Dir, line: &str) -> Vec<String> {
    let run = fleet.run(&format!("{line} --dry-run")).ok();
    let table = run
        .stderr
        .split("makes Argo CD delete")
        .nth(1)
        .unwrap_or_default();
    let rows = table.lines().skip(1).take_while(|row| !row.is_empty());
    let without_namespace = |row: &str| {
        let cells: Vec<_> = row.split("  ").filter(|cell| !cell.is_empty()).collect();
        format!("{}: {}", cells[0].trim(), cells[cells.len() - 1].trim())
    };
    rows.map(without_namespace).collect()
}

/// Has `north-1` list `folder`, which holds `manifest`, beside its Applications.
fn list_shared_base(fleet: &Dir, folder: &str, manifest: &str) {
    let list = kustomization(&["dns.yaml", "logs.yaml", &format!("../../{folder}")]);
    fleet
        .write(&format!("{folder}/all.yaml"), manifest)
        .write(
            &format!("{folder}/kustomization.yaml"),
            kustomization(&["all.yaml"]),
        )
        .write("clusters/north-1/kustomization.yaml", list)
        .commit();
}

#[test]
fn a_parent_that_is_deleted_by_hand_cascades_without_a_finalizer() {
    let fleet = Shape::Overlays.fleet();
    fleet.git("rm --quiet bootstrap/root.yaml");
    fleet.edit("parents/north-1.yaml", FINALIZER, "").commit();
    assert_eq!(
        losses(&fleet, REMOVE),
        [
            "north-1: workloads deleted",
            "dns-north-1: workloads deleted",
            "logs-north-1: workloads deleted"
        ]
    );
}

#[test]
fn the_children_of_a_parent_that_is_pruned_without_a_finalizer_are_not_called_protected() {
    let fleet = Shape::Overlays.fleet();
    fleet.edit("parents/north-1.yaml", FINALIZER, "").commit();
    assert_eq!(
        losses(&fleet, REMOVE)[..2],
        [
            "north-1: workloads stay, unmanaged",
            "dns-north-1: stays, since what made it has no finalizer"
        ]
    );
}

#[test]
fn workloads_are_not_said_to_stay_where_a_patch_may_add_the_finalizer() {
    let fleet = Shape::Overlays.fleet();
    let patched = kustomization(&["dns.yaml", "logs.yaml"])
        + "patches:\n  - target: {kind: Application}\n    patch: \"[{op: add, path: \
           /metadata/finalizers, value: [resources-finalizer.argocd.argoproj.io]}]\"\n";
    fleet
        .edit("clusters/north-1/logs.yaml", FINALIZER, "")
        .write("clusters/north-1/kustomization.yaml", patched)
        .commit();
    assert_eq!(
        losses(&fleet, "app remove logs --cluster north-1 --no-render"),
        ["logs-north-1: workloads may be deleted"]
    );
}

#[test]
fn an_application_that_reads_another_clusters_files_goes_with_its_own() {
    let fleet = Shape::PlainFolders.fleet();
    let borrowing = application(&fleet, "mail-north-1", "manifests/dns/south-1", "north-1");
    fleet
        .write("clusters/north-1/mail.yaml", borrowing)
        .commit();
    assert!(losses(&fleet, REMOVE).contains(&"mail-north-1: workloads deleted".to_owned()));
}

#[test]
fn a_shared_application_that_gives_the_new_cluster_the_siblings_files_is_pointed_out() {
    let fleet = Shape::Overlays.fleet();
    fleet.git("rm --quiet -r bootstrap parents/kustomization.yaml");
    let mail = application(&fleet, "mail", "apps/dns/overlays/north-1", "in-cluster");
    list_shared_base(&fleet, "shared/mail", &mail);
    fleet.run(ADD).ok().says(
        "warning[path-foreign]: mail of east-2 reads apps/dns/overlays/north-1, \
         which belongs to north-1",
    );

    // That does not make the new cluster the sibling's hub.
    fleet.git("merge --quiet onboard/east-2");
    let lost = losses(&fleet, "remove --cluster east-2");
    assert!(
        lost.contains(&"mail: workloads deleted".to_owned()),
        "{lost:?}"
    );
}

#[test]
fn the_resources_of_a_base_that_is_no_longer_listed_are_losses() {
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: mail}\n---\n";
    let fleet = Shape::Overlays.fleet();
    let manifest = format!("{namespace}{}", config_map("mail", "all"));
    list_shared_base(&fleet, "apps/mail/base", &manifest);
    let line = "app remove mail --cluster north-1";
    assert_eq!(
        losses(&fleet, line),
        [
            "Namespace/mail: deleted, with everything in it",
            "ConfigMap/mail: deleted"
        ]
    );
    fleet
        .run(&format!("{line} --yes"))
        .ok()
        .says("argocd app sync argocd/north-1 --prune");
}

#[test]
fn the_application_of_a_base_that_is_no_longer_listed_is_a_loss() {
    let fleet = Shape::Overlays.fleet();
    let mail = application(&fleet, "mail", "apps/dns/base", "north-1");
    list_shared_base(&fleet, "apps/mail/base", &mail);
    assert_eq!(
        losses(&fleet, "app remove mail --cluster north-1"),
        ["mail: workloads deleted"]
    );
}

/// Each cluster, given with its destination, has one folder and a parent that deploys it.
fn with_parents(clusters: [(&str, &str); 2]) -> Dir {
    let fleet = Dir::repository();
    for (cluster, destination) in clusters {
        let own = format!("clusters/{cluster}");
        fleet
            .write(
                &format!("{own}/settings.yaml"),
                config_map("settings", cluster),
            )
            .write(
                &format!("parents/{cluster}.yaml"),
                application(&fleet, cluster, &own, destination),
            );
    }
    fleet
}

/// Argo CD runs in `north-1`.
fn with_hub() -> Dir {
    let fleet = with_parents([("north-1", "in-cluster"), ("south-1", "south-1")]);
    fleet
        .write(
            "root.yaml",
            application(&fleet, "root", "parents", "in-cluster"),
        )
        .commit();
    fleet
}

#[test]
fn a_cluster_that_may_be_the_hub_is_not_removed_without_a_word() {
    let (fleet, warning) = (with_hub(), "so Argo CD itself may go with it");
    fleet.run(REMOVE).ok().says(warning);
    let spoke = fleet.run("remove --cluster south-1 --yes").ok();
    assert!(!spoke.stderr.contains(warning));
}

#[test]
fn a_copy_of_the_hub_does_not_deploy_to_the_hub() {
    let fleet = with_hub();
    fleet.run(ADD).ok();
    let parent: serde_yaml::Value =
        serde_yaml::from_str(&fleet.show("onboard/east-2", "parents/east-2.yaml")).unwrap();
    assert_eq!(parent["spec"]["destination"]["name"], "east-2");
}

#[test]
fn a_file_that_stays_and_has_the_path_of_a_cluster_with_a_plain_name_is_pointed_out() {
    let fleet = with_parents([("production", "production"), ("staging", "staging")]);
    fleet
        .write("deploy.sh", "cat clusters/production/settings.yaml\n")
        .write("other.sh", "echo production\n")
        .commit();
    let report = fleet.json(0, "remove --cluster production --yes");
    assert_eq!(each(&report["findings"], "path"), ["deploy.sh"]);
}
