//! A removal deletes a file only on proof that it is the cluster's own, and that nothing else reads
//! it.

use crate::support::fleets::{self, NORTH, NORTH_VALUES};
use crate::support::{Dir, each};

/// The files that `command` deletes, and those that it lists.
fn outcome(fleet: &Dir, command: &str) -> (Vec<String>, Vec<String>) {
    let report = fleet.commit().json(0, &format!("{command} --dry-run"));
    let files = report["changes"][0]["files"].as_array().unwrap().iter();
    let deleted = files
        .filter(|file| file["action"] == "delete")
        .map(|file| file["path"].as_str().unwrap().to_owned());
    (deleted.collect(), each(&report["findings"], "path"))
}

/// Clusters that each run `logs`, with settings that give `pattern` for their files.
fn with_pattern(pattern: &str, clusters: &[&str]) -> Dir {
    let fleet = Dir::repository();
    let paths = format!(
        "paths: {{parent: none, values: 'clusters/{{cluster}}.yaml', files: ['{pattern}']}}"
    );
    let envs = "envs: {live: {branch: main, namespace: argocd}}";
    fleet.write(
        ".incubate/config.yaml",
        format!("version: 1\nchart: chart\n{envs}\n{paths}\nchildren: {{key: apps}}\n"),
    );
    fleet.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
    );
    for cluster in clusters {
        fleet.write(
            &format!("clusters/{cluster}.yaml"),
            "apps:\n  - name: logs\n",
        );
        fleet.write(
            &pattern
                .replace("{cluster}", cluster)
                .replace("{app}", "logs"),
            "a: 1\n",
        );
    }
    fleet
}

#[test]
fn a_name_in_a_path_is_no_proof() {
    let fleet = fleets::team();
    let left = [
        format!("charts/dns/templates/peer-{NORTH}.yaml"),
        format!("inventory/{NORTH}.yml"),
        format!("old/{NORTH}/dns/values.yaml"),
    ];
    let unused = format!("overrides/{NORTH}/retired/values.yaml");
    for file in left.iter().chain([&unused]) {
        fleet.write(file, "a: 1\n");
    }
    let (deleted, listed) = outcome(&fleet, &format!("remove --env prd --cluster {NORTH}"));
    assert_eq!(
        (deleted.len(), deleted.contains(&unused), listed),
        (7, true, left.to_vec())
    );

    let (deleted, listed) = outcome(
        &fleet,
        &format!("app remove dns --env prd --cluster {NORTH}"),
    );
    assert_eq!(deleted, [format!("overrides/{NORTH}/dns/values.yaml")]);
    assert_eq!(listed, [left[0].clone(), left[2].clone()]);
}

#[test]
fn a_longer_names_files_are_its_own_at_either_end() {
    for (pattern, longer) in [
        ("config/{cluster}-{app}.yaml", "eu-1-dr"),
        ("config/{app}-{cluster}.yaml", "new-eu-1"),
    ] {
        let fleet = with_pattern(pattern, &["eu-1", longer]);
        let file = |cluster: &str| {
            pattern
                .replace("{cluster}", cluster)
                .replace("{app}", "logs")
        };
        for cluster in ["eu-1", longer] {
            let (deleted, _) = outcome(&fleet, &format!("remove --env live --cluster {cluster}"));
            assert_eq!(deleted, [format!("clusters/{cluster}.yaml"), file(cluster)]);
        }
        // Nor do they become the shorter name's once their cluster is gone.
        fleet.git(&format!("rm --quiet clusters/{longer}.yaml"));
        let (deleted, listed) = outcome(&fleet, "remove --env live --cluster eu-1");
        assert_eq!((deleted.len(), listed), (2, vec![file(longer)]));
    }
}

#[test]
fn a_file_in_a_folder_that_another_cluster_deploys_stays() {
    let fleet = with_pattern("machines/{cluster}.yaml", &["hub-1", "eu-1"]);
    let deleted = || outcome(&fleet, "remove --env live --cluster eu-1").0;
    assert_eq!(deleted(), ["clusters/eu-1.yaml", "machines/eu-1.yaml"]);
    fleet.write(
        "clusters/hub-1.yaml",
        "apps:\n  - {name: machines, path: machines}\n",
    );
    assert_eq!(deleted(), ["clusters/eu-1.yaml"]);

    fleet.write("clusters/hub-1.yaml", "apps: []\n");
    fleet.write(
        "hub.yaml",
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec: {source: {path: machines}}\n",
    );
    assert_eq!(deleted(), ["clusters/eu-1.yaml"]);
}

#[test]
fn a_mention_is_no_use() {
    let fleet = fleets::team();
    let file = format!("overrides/{NORTH}/dns/values.yaml");
    let goes = || {
        outcome(&fleet, &format!("remove --env prd --cluster {NORTH}"))
            .0
            .contains(&file)
    };
    fleet.write(
        "charts/dns/tests/north_test.yaml",
        format!("values: [../../../{file}]\n"),
    );
    fleet.write(
        "tests/expected.yaml",
        format!("apiVersion: argoproj.io/v1alpha1\nvalueFiles: [/{file}]\n"),
    );
    fleet.write("renovate.json", format!(r#"{{"files": ["{file}"]}}"#));
    assert!(goes());
    fleet.write(
        "shared/kustomization.yaml",
        format!("resources: [../{file}]\n"),
    );
    assert!(!goes());
}

#[test]
fn a_linked_folder_is_one_file_and_what_it_shares_stays() {
    let fleet = fleets::team();
    let link = format!("overrides/{NORTH}/dns");
    fleet.git(&format!("mv {link} shared-dns"));
    fleet.link(&link, "../../shared-dns");
    for command in ["remove", "app remove dns"] {
        let (deleted, _) = outcome(&fleet, &format!("{command} --env prd --cluster {NORTH}"));
        assert!(
            deleted.contains(&link) && !deleted.iter().any(|file| file.contains("shared")),
            "{deleted:?}"
        );
    }
    fleet.merged(&format!("add --env prd --cluster east-1 --like {NORTH}"));
    assert_eq!(
        fleet.show("HEAD", "overrides/east-1/dns"),
        "../../shared-dns"
    );
}

#[test]
fn files_behind_a_link_of_the_fleets_are_changed_where_they_are() {
    let fleet = fleets::team();
    fleet.git("mv overrides tuning");
    fleet.git("mv values/prd production");
    let before = fleet
        .link("overrides", "tuning")
        .link("values/prd", "../production")
        .commit()
        .git("rev-parse HEAD");
    let which = "--env prd --cluster east-1 --yes";
    fleet.merged(&format!("add {which} --like {NORTH}"));
    assert!(
        fleet
            .changed("HEAD")
            .contains(&"tuning/east-1/dns/values.yaml".to_owned())
    );
    fleet
        .merged(&format!("app remove dns {which}"))
        .merged(&format!("remove {which}"));
    assert_eq!(fleet.git(&format!("diff --stat {before}")), "");
    assert!(fleet.path.join(NORTH_VALUES).exists());
}

#[test]
fn a_link_out_of_the_repository_is_refused_as_one() {
    let fleet = fleets::ours();
    fleet.link("overrides", "../outside").commit();
    fleet
        .run("add --env prd --cluster a")
        .exits(1)
        .says("overrides is a link to no folder of this repository");
}

#[test]
fn an_application_keeps_the_file_that_it_names_and_not_its_namesakes() {
    let fleet = with_pattern("apps/{app}/values-{cluster}.yaml", &["eu-1", "us-1"]);
    let application = |path: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: by-hand}}\n\
             spec:\n  source: {{path: {path}, helm: {{valueFiles: [values-eu-1.yaml]}}}}\n"
        )
    };
    fleet
        .write("other/values-eu-1.yaml", "a: 1\n")
        .write("by-hand.yaml", application("other"));
    let (deleted, _) = outcome(&fleet, "remove --env live --cluster eu-1");
    assert_eq!(
        deleted,
        ["clusters/eu-1.yaml", "apps/logs/values-eu-1.yaml"]
    );

    fleet.write("by-hand.yaml", application("apps/logs"));
    let (deleted, _) = outcome(&fleet, "remove --env live --cluster eu-1");
    assert_eq!(deleted, ["clusters/eu-1.yaml"]);
}

#[test]
fn a_parent_that_the_settings_do_not_know_is_named_and_so_is_a_page_about_the_cluster() {
    let fleet = with_pattern("apps/{app}/values-{cluster}.yaml", &["eu-1", "us-1"]);
    fleet.write("docs/eu-1.md", "Notes\n").write(
        "root.yaml",
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: root}\n\
         spec:\n  source: {path: chart, helm: {valueFiles: [../clusters/eu-1.yaml]}}\n",
    );
    let (_, listed) = outcome(&fleet, "remove --env live --cluster eu-1");
    assert_eq!(listed, ["docs/eu-1.md", "root.yaml"]);
    let run = fleet.run("remove --env live --cluster eu-1 --dry-run").ok();
    run.says("root.yaml holds the Application root, which syncs these children");
}
