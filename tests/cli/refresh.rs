//! `incubate add --refresh`, and the warning that asks for it.

use crate::facts::fleet_with;
use crate::support::Dir;
use crate::support::fleets::{self, NORTH};
use crate::support::shapes::{self, Shape};

const ADD: &str = "add --cluster east-2 --like north-1 --set ntp=192.0.2.9";
const REFRESH: &str = "add --cluster east-2 --refresh";
const BRANCH: &str = "onboard/east-2";
const SIBLING: &str = "clusters/north-1/dns/settings.yaml";
const EAST: &str = "clusters/east-2/dns/settings.yaml";

fn in_review() -> Dir {
    let fleet = fleet_with([
        "ntp: 192.0.2.1\nlevel: info",
        "ntp: 192.0.2.2",
        "ntp: 192.0.2.3",
    ]);
    fleet.run(ADD).ok();
    fleet
}

fn edit_on_branch(fleet: &Dir, file: &str, old: &str, new: &str) {
    fleet
        .switch(BRANCH)
        .edit(file, old, new)
        .commit()
        .switch("main");
}

fn warnings(fleet: &Dir, line: &str) -> String {
    fleet.json(0, line)["warnings"].to_string()
}

#[test]
fn it_merges_the_base_and_the_siblings_changes_around_answers_and_edits() {
    let fleet = in_review();
    edit_on_branch(&fleet, EAST, "info", "debug");
    fleet
        .switch(BRANCH)
        .write("NOTES.md", "Mine.\n")
        .commit()
        .switch("main");
    fleet
        .edit(SIBLING, "  ntp", "  retries: \"3\"\n  ntp")
        .write(
            "clusters/north-1/mail/settings.yaml",
            shapes::config_map("mail", "north-1"),
        )
        .sh("git rm -rq clusters/north-1/logs")
        .ok();
    let parents = fleet.commit().git(&format!("rev-parse {BRANCH} main"));
    fleet.run(REFRESH).ok();
    assert_eq!(
        fleet.git(&format!("rev-parse {BRANCH}^^1 {BRANCH}^^2")),
        parents
    );
    assert_eq!(
        fleet.show(BRANCH, EAST),
        shapes::config_map("dns", "east-2")
            + "  retries: \"3\"\n  ntp: 192.0.2.9\n  level: debug\n"
    );
    assert_eq!(
        fleet
            .git(&format!("diff --name-only main {BRANCH}"))
            .lines()
            .collect::<Vec<_>>(),
        [
            "NOTES.md",
            "clusters/east-2/dns/kustomization.yaml",
            EAST,
            "clusters/east-2/mail/settings.yaml"
        ]
    );
    assert_eq!(fleet.json(0, REFRESH)["changes"][0]["status"], "unchanged");
    assert_eq!(warnings(&fleet, ADD), "[]");
}

#[test]
fn a_rerun_warns_only_if_the_base_has_changed_what_the_branch_should_hold() {
    let fleet = in_review();
    fleet.write("README.md", "A fleet.\n").commit();
    assert_eq!(warnings(&fleet, ADD), "[]");
    fleet.edit(SIBLING, "info", "warn").commit();
    for line in [ADD, "add --cluster east-2 --amend"] {
        assert_eq!(
            warnings(&fleet, line),
            format!(
                r#"["{BRANCH} is out of date: {EAST} would differ today. Before the merge, run: incubate {REFRESH}"]"#
            )
        );
    }
}

#[test]
fn a_conflict_with_an_edit_is_refused_and_names_the_file() {
    let fleet = in_review();
    edit_on_branch(&fleet, EAST, "info", "debug");
    let before = fleet.edit(SIBLING, "info", "warn").commit().state();
    let error = &fleet.json(1, REFRESH)["error"];
    assert_eq!(error["code"], "branch-edited");
    assert!(error["message"].as_str().unwrap().contains(EAST));
    assert_eq!(fleet.state(), before);
}

#[test]
fn two_clusters_that_were_added_to_one_list_both_stay() {
    let fleet = Shape::ListGenerator.fleet();
    fleet.run("add --cluster east-2 --like north-1").ok();
    fleet.merged("add --cluster east-3 --like north-1");
    assert!(warnings(&fleet, "add --cluster east-2 --amend").contains("is in conflict"));
    fleet.run(REFRESH).ok();
    let list = fleet.show(BRANCH, "bootstrap/dns.yaml");
    assert!(
        list.contains("cluster: east-2\n") && list.contains("cluster: east-3\n"),
        "{list}"
    );
}

#[test]
fn an_answer_follows_its_fact_to_a_new_value_or_name_and_goes_with_it() {
    for answer in ["--set ntp=192.0.2.9", "--replace 192.0.2.1=192.0.2.9"] {
        let fleet = fleet_with(["ntp: 192.0.2.1", "ntp: 192.0.2.2", "ntp: 192.0.2.3"]);
        fleet
            .run(&format!("add --cluster east-2 --like north-1 {answer}"))
            .ok();
        for (old, new) in [("192.0.2.1", "192.0.2.5"), ("ntp:", "clock:")] {
            fleet.edit(SIBLING, old, new).commit().run(REFRESH).ok();
            assert!(
                fleet.show(BRANCH, EAST).ends_with(": 192.0.2.9\n"),
                "{answer}, {new}"
            );
        }
        fleet.edit(SIBLING, "  clock: 192.0.2.5\n", "").commit();
        fleet.run(REFRESH).ok().says("Dropped the answer for clock");
    }
}

#[test]
fn the_siblings_changes_come_even_after_someone_has_merged_the_base_in() {
    let fleet = in_review();
    fleet
        .edit(SIBLING, "info", "warn")
        .commit()
        .switch(BRANCH)
        .git("merge --no-edit main");
    fleet.switch("main").run(REFRESH).ok();
    assert!(fleet.show(BRANCH, EAST).ends_with("level: warn\n"));
}

#[test]
fn so_do_those_of_a_sibling_on_another_envs_branch() {
    let fleet = fleets::team();
    let add = format!("add --env dev --cluster k8s-north-dev-eu2 --like {NORTH}");
    let branch = fleet.run(&add).ok().stdout;
    fleet
        .write(
            &format!("overrides/{NORTH}/logs/more.yaml"),
            "level: warn\n",
        )
        .commit();
    fleet.run("add --cluster k8s-north-dev-eu2 --refresh").ok();
    assert_eq!(
        fleet.show(branch.trim(), "overrides/k8s-north-dev-eu2/logs/more.yaml"),
        "level: warn\n"
    );
}

#[test]
fn the_sibling_stays_the_same_when_a_closer_one_appears() {
    let fleet = in_review();
    let modelled = fleet.run("add --cluster zone-7").ok().stderr;
    let tree = fleet.git("rev-parse onboard/zone-7:clusters/zone-7");
    fleet
        .merged("add --cluster zone-6 --like west-1")
        .write(
            "clusters/zone-6/mail/a.yaml",
            shapes::config_map("mail", "zone-6"),
        )
        .commit();
    fleet.run("add --cluster zone-7 --refresh").ok();
    assert_eq!(
        fleet.git("rev-parse onboard/zone-7:clusters/zone-7"),
        tree,
        "{modelled}"
    );
}

#[test]
fn a_file_that_someone_added_through_a_filter_is_not_filtered_again() {
    let fleet = in_review();
    fleet.git(r#"config filter.wrap.clean 'read -r line; echo "<$line"'"#);
    fleet.git(r#"config filter.wrap.smudge 'read -r line; echo "${line#<}"'"#);
    fleet
        .write(".gitattributes", "*.key filter=wrap\n")
        .commit()
        .run(REFRESH)
        .ok();
    fleet
        .switch(BRANCH)
        .write("east.key", "hush\n")
        .commit()
        .switch("main");
    fleet
        .write("README.md", "A fleet.\n")
        .commit()
        .run(REFRESH)
        .ok();
    assert_eq!(fleet.show(BRANCH, "east.key"), "<hush\n");
}

#[test]
fn while_the_branch_is_checked_out_the_hint_is_a_command_that_goes_on() {
    let fleet = in_review();
    fleet.edit(SIBLING, "info", "warn").commit().switch(BRANCH);
    for (line, ending) in [
        (REFRESH, "192.0.2.9\n  level: warn\n"),
        (
            "add --cluster east-2 --amend --set ntp=192.0.2.8",
            "192.0.2.8\n  level: warn\n",
        ),
    ] {
        let report = fleet.json(1, line);
        let (_, command) = report["error"]["hints"][0]
            .as_str()
            .unwrap()
            .split_once("run: ")
            .unwrap();
        fleet.sh(command).ok();
        assert_eq!(fleet.git("branch --show-current").trim(), BRANCH);
        assert!(fleet.read(EAST).ends_with(ending), "{command}");
    }
}

#[test]
fn an_answer_stays_when_its_value_is_no_fact_any_more() {
    let fleet = fleet_with(["ntp: 192.0.2.1", "ntp: 192.0.2.2", ""]);
    fleet.run(ADD).ok();
    for name in ["east-3", "east-4"] {
        fleet.merged(&format!("add --cluster {name} --like north-1"));
    }
    fleet
        .run("add --cluster east-5 --like north-1 --strict --dry-run")
        .ok();
    fleet.run(REFRESH).ok();
    assert!(fleet.show(BRANCH, EAST).ends_with("ntp: 192.0.2.9\n"));
}

#[test]
fn an_answer_stays_under_its_key_when_the_names_or_the_values_change_places() {
    let fleet = fleet_with(["password: hush\na: 192.0.2.1\nb: 192.0.2.2", "", ""]);
    fleet.run("add --cluster east-2 --like north-1 --set password=sesame --set a=192.0.2.8 --set b=192.0.2.9").ok();
    fleet
        .edit(
            SIBLING,
            "a: 192.0.2.1\n  b: 192.0.2.2",
            "a: 192.0.2.2\n  b: 192.0.2.1",
        )
        .edit(
            "clusters/north-1/logs/settings.yaml",
            "  owner",
            "  password: other\n  owner",
        )
        .commit();
    fleet.run(REFRESH).ok();
    assert!(
        fleet
            .show(BRANCH, EAST)
            .ends_with("password: sesame\n  a: 192.0.2.8\n  b: 192.0.2.9\n")
    );
}

#[test]
fn what_it_brings_outlasts_a_rebase() {
    let fleet = in_review();
    fleet
        .edit(SIBLING, "info", "warn")
        .commit()
        .run(REFRESH)
        .ok();
    fleet
        .run("add --cluster east-2 --amend --set ntp=192.0.2.8")
        .ok();
    fleet.switch(BRANCH).git("rebase main");
    assert!(
        fleet
            .read(EAST)
            .ends_with("ntp: 192.0.2.8\n  level: warn\n")
    );
}

#[test]
fn an_edit_that_is_in_conflict_stays_once_it_is_given_as_an_answer() {
    let fleet = in_review();
    edit_on_branch(&fleet, EAST, "info", "debug");
    fleet.edit(SIBLING, "info", "warn").commit();
    fleet
        .run(&format!("{REFRESH} --value {EAST}:data.level=debug"))
        .ok();
    assert!(fleet.show(BRANCH, EAST).ends_with("level: debug\n"));
}
