//! `app add` and `app remove`. The round trip of bytes is in `properties.rs`.

use crate::support::fleets::{self, NORTH, NORTH_VALUES};
use crate::support::{each, snapshot};

#[test]
fn a_glob_changes_every_match_in_one_commit() {
    let fleet = fleets::ours();
    let batch = "env,cluster,app\nstg,edge-1,\nstg,edge-2,\nstg,edge-3,grafana\nstg,core,\ndev,edge-4,\n";
    let branch = fleet.run_with("add --from -", batch.as_bytes()).ok().stdout;
    fleet.switch("develop").git(&format!("merge --quiet {branch}"));
    let before = fleet.git("rev-parse HEAD");

    let add = "app add grafana --env stg --cluster 'edge-*'";
    snapshot("app_add", fleet.run(add).ok());
    assert_eq!(fleet.json(add)["changes"][0]["status"], "unchanged");
    fleet.run(&format!("{add} --set grafana.host=example.com")).exits(1).says("other answers");
    fleet.merged(add);
    assert_eq!(fleet.git("rev-parse HEAD^"), before);
    assert_eq!(
        each(&fleet.json("list --app grafana")["clusters"], "cluster"),
        ["edge-1", "edge-2", "edge-3"]
    );
    assert_eq!(fleet.json(add)["changes"][0]["status"], "exists");

    fleet
        .run("app remove namespaces --env stg --cluster edge-1 --yes")
        .exits(1)
        .says("is needed on edge-1 (stg) by grafana");
    let remove = "app remove grafana --env stg --cluster 'edge-[12]'";
    fleet.run(remove).exits(2).says("missing --yes");
    snapshot("app_remove", fleet.run(&format!("{remove} --yes")).ok());
    fleet
        .merged(&format!("{remove} --yes"))
        .merged("app remove namespaces --env stg --cluster 'edge-[12]' --yes");
    assert_eq!(fleet.git(&format!("diff {before}")), "");
}

#[test]
fn on_a_teams_chart_the_entry_is_borrowed_and_renamed() {
    let fleet = fleets::team();
    let values = fleet.read(NORTH_VALUES);
    fleet.merged(&format!("app remove scaler --env prd --cluster {NORTH} --yes"));
    assert_eq!(fleet.changed("HEAD"), [&format!("overrides/{NORTH}/scaler/values.yaml"), NORTH_VALUES]);
    let add = format!("app add scaler --env prd --cluster {NORTH}");
    fleet.run(&add).ok().says("Borrowed scaler from").says("warning[review-id]");
    assert_eq!(fleet.merged(&add).read(NORTH_VALUES), values);
}

#[test]
fn an_entry_whose_anchor_is_in_use_stays() {
    let fleet = fleets::team();
    fleet.edit(NORTH_VALUES, "namespace: certs", "namespace: &home certs").edit(
        NORTH_VALUES,
        "namespace: dns",
        "namespace: *home",
    );
    let remove = |app: &str| format!("app remove {app} --env prd --cluster {NORTH} --yes");
    fleet.commit().run(&remove("certs")).exits(1).says("it defines an anchor that the rest of the file uses");
    fleet.merged(&remove("dns")).merged(&remove("certs"));
}

#[test]
fn slips_are_named() {
    let fleet = fleets::team();
    fleet.run("app add dns --env prd --cluster 'edge-*'").exits(1).says("has no cluster edge-*");
    fleet.run("app add dns --env prd --cluster 'k8s-['").exits(2).says("write a name, or a glob");
    fleet.run("app add scalar --env prd --cluster '*'").exits(2).says("did you mean `scaler`?");
    fleet.run("app remove scalar --env prd --cluster '*' --yes").ok().says("did you mean `scaler`?");
}
