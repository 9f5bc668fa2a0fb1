//! `remove`. Real Argo CD follows its printed steps in `argocd/offboarding.rs`.

use crate::support::fleets::{self, NORTH, NORTH_PARENT, NORTH_VALUES};
use crate::support::{each, snapshot};

#[test]
fn it_lists_what_is_destroyed_and_the_steps_in_order() {
    let fleet = fleets::ours();
    for (env, branch) in [("prd", "main"), ("int", "pre-prod")] {
        let before = fleet.git(&format!("rev-parse {branch}"));
        fleet.merged(&format!("add --env {env} --cluster edge-1 --app namespaces --without external-dns"));
        let remove = format!("remove --env {env} --cluster edge-1");
        fleet.run(&remove).exits(2).says("missing --yes").says("cert-manager-edge-1");
        assert_eq!(fleet.git("branch --list offboard/*"), "");

        snapshot(&format!("remove_{env}"), fleet.run(&format!("{remove} --yes")).ok());
        let report = fleet.json(&format!("{remove} --yes"));
        assert_eq!(report["changes"][0]["status"], "unchanged");
        assert_eq!(report["destroys"], serde_json::json!(["cert-manager-edge-1", "fluent-bit-edge-1"]));
        fleet.merged(&format!("{remove} --yes"));
        assert_eq!(fleet.git(&format!("diff --stat {before}")), "");
        assert_eq!(fleet.json(&remove)["changes"][0]["status"], "exists");
    }
}

#[test]
fn a_name_that_never_existed_is_a_slip() {
    let fleet = fleets::team();
    fleet
        .run("remove --env prd --cluster k8s-nroth-prd-eu1 --yes")
        .exits(1)
        .says(&format!("did you mean `{NORTH}`?"));
    fleet.run(&format!("remove --env stg --cluster {NORTH} --yes")).exits(1).says("--env prd");
}

#[test]
fn a_file_that_another_cluster_uses_stays() {
    let fleet = fleets::team();
    let own = |app: &str| format!("overrides/{NORTH}/{app}/values.yaml");
    fleet.edit(&NORTH_VALUES.replace("north", "west"), "k8s-west-prd-eu1/dns", &format!("{NORTH}/dns"));
    let link = fleet.path.join("overrides/k8s-south-prd-eu1/logs/shared.yaml");
    std::os::unix::fs::symlink(format!("../../../{}", own("logs")), link).unwrap();
    fleet.write(&format!("overrides/{NORTH}-b/certs/values.yaml"), "a: 1\n");
    fleet
        .commit()
        .run(&format!("remove --env prd --cluster {NORTH} --yes"))
        .ok()
        .says(&format!("Kept {}", own("dns")));
    assert_eq!(
        fleet.changed(&format!("offboard/prd/{NORTH}")),
        [NORTH_PARENT, &own("certs"), &own("scaler"), NORTH_VALUES]
    );
}

#[test]
fn one_kind_goes_without_the_other_or_the_clusters_secret() {
    let fleet = fleets::ours();
    fleet
        .merged("add --env dev --cluster edge-1")
        .merged("add --env dev --cluster edge-1 --kind apps --app hello");
    let change = &fleet.json("remove --env dev --cluster edge-1 --kind apps --yes")["changes"][0];
    assert_eq!(each(&change["files"], "path"), fleet.changed("HEAD"));
    assert!(!each(&change["steps"], "id").contains(&"unregister".to_owned()));
}
