//! `app add` and `app remove`. The round trip of bytes is in `properties.rs`.

use crate::support::fleets::{self, NORTH, NORTH_VALUES, TEAM_TEMPLATE};
use crate::support::{each, snapshot};

#[test]
fn a_glob_changes_every_match_in_one_commit() {
    let fleet = fleets::ours();
    let batch =
        "env,cluster,app\nstg,edge-1,\nstg,edge-2,\nstg,edge-3,grafana\nstg,core,\ndev,edge-4,\n";
    let branch = fleet.run_with("add --from -", batch.as_bytes()).ok().stdout;
    fleet
        .switch("develop")
        .git(&format!("merge --quiet {branch}"));
    let before = fleet.git("rev-parse HEAD");

    let add = "app add grafana --env stg --cluster 'edge-*'";
    snapshot("app_add", fleet.run(add).ok());
    assert_eq!(fleet.json(0, add)["changes"][0]["status"], "unchanged");
    fleet
        .run(&format!("{add} --set grafana.host=example.com"))
        .exits(1)
        .says("other answers");
    fleet.merged(add);
    assert_eq!(fleet.git("rev-parse HEAD^"), before);
    assert_eq!(
        each(&fleet.json(0, "list --app grafana")["clusters"], "cluster"),
        ["edge-1", "edge-2", "edge-3"]
    );
    assert_eq!(fleet.json(0, add)["changes"][0]["status"], "exists");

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
    fleet.merged(&format!(
        "app remove scaler --env prd --cluster {NORTH} --yes"
    ));
    assert_eq!(
        fleet.changed("HEAD"),
        [
            &format!("overrides/{NORTH}/scaler/values.yaml"),
            NORTH_VALUES
        ]
    );
    let add = format!("app add scaler --env prd --cluster {NORTH}");
    fleet
        .run(&add)
        .ok()
        .says("Borrowed scaler from")
        .says("--set clientId=…");
    assert_eq!(fleet.merged(&add).read(NORTH_VALUES), values);
}

#[test]
fn an_entry_whose_anchor_is_in_use_stays() {
    let fleet = fleets::team();
    fleet
        .edit(NORTH_VALUES, "namespace: certs", "namespace: &home certs")
        .edit(NORTH_VALUES, "namespace: dns", "namespace: *home");
    let remove = |app: &str| format!("app remove {app} --env prd --cluster {NORTH} --yes");
    fleet
        .commit()
        .run(&remove("certs"))
        .exits(1)
        .says("it defines an anchor that the rest of the file uses");
    fleet.merged(&remove("dns")).merged(&remove("certs"));
}

#[test]
fn slips_are_named() {
    let fleet = fleets::team();
    fleet
        .run("app add dns --env prd --cluster 'edge-*'")
        .exits(1)
        .says("has no cluster edge-*");
    fleet
        .run("app add dns --env prd --cluster 'k8s-['")
        .exits(2)
        .says("write a name, or a glob");
    fleet
        .run("app add scalar --env prd --cluster '*'")
        .exits(2)
        .says("did you mean `scaler`?");
    fleet
        .run("app remove scalar --env prd --cluster '*' --yes")
        .exits(2)
        .says("did you mean `scaler`?");
}

#[test]
fn a_branch_that_misses_a_cluster_merged_since_is_out_of_date() {
    let fleet = fleets::team();
    let remove = "app remove dns --env prd --cluster 'k8s-*' --yes";
    fleet.run(remove).ok();
    fleet
        .merged("add --env prd --cluster other")
        .run(remove)
        .ok()
        .says("has this already");
    fleet
        .merged("add --env prd --cluster k8s-east-prd-eu1")
        .run(remove)
        .exits(1)
        .says("is out of date");
}

#[test]
fn so_is_one_that_would_conflict_and_a_squashed_one_is_merged() {
    const VALUES: &str = "values/prd/incubator-infra-edge-values.yaml";
    let fleet = fleets::ours();
    let app = |verb: &str, name: &str| format!("app {verb} {name} --env prd --cluster edge --yes");
    let branch = fleet
        .merged("add --env prd --cluster edge")
        .run(&app("add", "traefik"))
        .ok()
        .stdout;
    fleet
        .edit(VALUES, "# What runs", "# All that runs")
        .commit()
        .run(&app("add", "traefik"))
        .ok();
    fleet
        .merged(&app("add", "hello"))
        .run(&app("add", "traefik"))
        .exits(1)
        .says("is out of date");

    fleet
        .merged(&app("remove", "hello"))
        .git(&format!("merge --quiet --squash {branch}"));
    fleet.git("commit --quiet --no-edit");
    fleet
        .merged(&app("remove", "traefik"))
        .run(&app("add", "traefik"))
        .exits(1)
        .says("already merged");
}

#[test]
fn strict_refuses_a_borrowed_id() {
    let fleet = fleets::team();
    fleet.merged(&format!(
        "app remove scaler --env prd --cluster {NORTH} --yes"
    ));
    fleet
        .run(&format!(
            "app add scaler --env prd --cluster {NORTH} --strict"
        ))
        .exits(1)
        .says("--set clientId=…");
}

#[test]
fn a_switch_that_the_chart_never_reads_is_no_switch() {
    let fleet = fleets::team();
    fleet
        .edit(
            NORTH_VALUES,
            "name: dns\n",
            "name: dns\n    enabled: false\n",
        )
        .commit();
    assert_eq!(
        fleet.json(0, "list --env prd --app dns")["clusters"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
    fleet.merged(&format!("app remove dns --env prd --cluster {NORTH} --yes"));
    assert!(!fleet.read(NORTH_VALUES).contains("dns"));
}

#[test]
fn only_the_entrys_own_lines_go() {
    let cases = [
        (
            "appSpec: [\n  {name: a}, # about a\n  {name: b}, # about b\n]\n",
            "appSpec: [\n  {name: a}, # about a\n]\n",
        ),
        (
            "appSpec: [{name: a}, # about a\n  {name: b}, {name: c}]\n",
            "appSpec: [{name: a}, # about a\n  {name: c}]\n",
        ),
        (
            "appSpec:\n- name: b\n  text: |\n    one\n\n    # two\n- name: a\n",
            "appSpec:\n- name: a\n",
        ),
        (
            "appSpec:\n  - {\n    name: b\n  }\n  - name: a\n",
            "appSpec:\n  - name: a\n",
        ),
        (
            "appSpec: &apps # all\n  - name: b\n",
            "appSpec: &apps [] # all\n",
        ),
        (
            "on: &on {enabled: true}\nappSpec:\n- {<<: *on, name: b}\n- {<<: *on, name: a}\n",
            "on: &on {enabled: true}\nappSpec:\n- {<<: *on, name: a}\n",
        ),
    ];
    let fleet = fleets::team();
    let path = |index: usize| format!("values/int/incubator-infra-c{index}-values.yaml");
    fleet
        .switch("pre-prod")
        .edit(TEAM_TEMPLATE, "{{- range", "{{/* enabled */}}{{- range");
    for (index, (before, _)) in cases.iter().enumerate() {
        fleet.write(&path(index), before);
    }
    fleet
        .commit()
        .merged("app remove b --env int --cluster 'c*' --yes");
    for (index, (_, after)) in cases.iter().enumerate() {
        assert_eq!(fleet.read(&path(index)), *after);
    }
}

#[test]
#[ignore = "needs Helm"]
fn what_pruning_deletes_is_what_helm_stops_rendering() {
    let fleet = fleets::team().with_helm();
    let destroyed = || {
        fleet.commit().json(
            0,
            &format!("app remove dns --env prd --cluster {NORTH} --dry-run"),
        )["destroys"]
            .clone()
    };
    fleet.edit(
        TEAM_TEMPLATE,
        "name: {{ $tool.name }}-",
        "name: {{ default $tool.name $tool.alias }}-",
    );
    fleet.edit(
        NORTH_VALUES,
        "name: dns\n",
        "name: dns\n    alias: records\n",
    );
    let child = serde_json::json!([format!("records-{NORTH}")]);
    assert_eq!(destroyed(), child);
    fleet.edit(
        TEAM_TEMPLATE,
        "  finalizers:",
        "  annotations: {argocd.argoproj.io/sync-options: Delete=false}\n  finalizers:",
    );
    assert_eq!(destroyed(), child);
    fleet.edit(TEAM_TEMPLATE, "Delete=false", "Prune=false");
    assert_eq!(destroyed(), serde_json::json!([]));
}

#[test]
fn where_every_entry_has_a_switch_a_new_one_gets_it_and_an_old_one_is_flipped() {
    let fleet = fleets::team();
    fleet.edit(
        TEAM_TEMPLATE,
        "\n---",
        "{{ if not $tool.enabled }}{{ continue }}{{ end }}\n---",
    );
    for file in fleets::UNITS.map(|unit| NORTH_VALUES.replace("north", unit)) {
        fleet.write(
            &file,
            fleet
                .read(&file)
                .replace("    chartDir", "    enabled: true\n    chartDir"),
        );
    }
    fleets::write_chart(&fleet, "mesh");
    let before = fleet.commit().git("rev-parse HEAD");
    let which = format!("--env prd --cluster {NORTH} --yes");
    fleet
        .merged(&format!("app remove dns {which}"))
        .merged(&format!("app add dns {which}"));
    assert_eq!(fleet.git(&format!("diff {before}")), "");
    assert!(
        fleet
            .merged(&format!("app add mesh {which}"))
            .read(NORTH_VALUES)
            .ends_with("/mesh\n    enabled: true\n")
    );
}
