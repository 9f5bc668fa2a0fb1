//! `incubate add --amend`.

use crate::support::fleets::{self, NORTH};
use crate::support::{Dir, each};

const BRANCH: &str = "onboard/prd/k8s-north-prd-eu2";
const AMEND: &str = "add --cluster k8s-north-prd-eu2 --amend";
const NEW_GATEWAY: &str = "--replace 203.0.113.40=203.0.113.99";
const LOGS: &str = "overrides/k8s-north-prd-eu2/logs/values.yaml";

fn in_review() -> Dir {
    let fleet = fleets::team();
    fleet
        .run(&format!(
            "add --env prd --cluster k8s-north-prd-eu2 --like {NORTH}"
        ))
        .ok();
    fleet
}

#[test]
fn it_adds_a_commit_with_the_tree_that_all_answers_give_and_lists_what_is_open() {
    let fleet = in_review();
    let first = fleet.git(&format!("rev-parse {BRANCH}"));
    let report = fleet.json(0, &format!("{AMEND} {NEW_GATEWAY}"));
    assert_eq!(fleet.git(&format!("rev-parse {BRANCH}^")), first);
    assert_eq!(fleet.changed(BRANCH), [LOGS]);
    assert_eq!(
        each(&report["findings"], "rule"),
        ["review-host", "review-id"]
    );

    assert_eq!(
        fleet.json(0, &format!("{AMEND} {NEW_GATEWAY}"))["changes"][0]["status"],
        "unchanged"
    );
    let (tree, command) = (
        fleet.git(&format!("rev-parse {BRANCH}:")),
        report["command"].as_str().unwrap(),
    );
    fleet.git(&format!("branch -D {BRANCH}"));
    fleet.sh(command).ok();
    assert_eq!(fleet.git(&format!("rev-parse {BRANCH}:")), tree);
}

#[test]
fn edits_on_the_branch_stay_even_on_the_next_line() {
    let fleet = in_review();
    fleet
        .switch(BRANCH)
        .edit(LOGS, "network\n", "network\nlevel: debug\n")
        .commit()
        .switch("main");
    fleet.run(&format!("{AMEND} {NEW_GATEWAY}")).ok();
    assert_eq!(
        fleet.show(BRANCH, LOGS),
        "gateway: 203.0.113.99:5140 # in this cluster's network\nlevel: debug\n"
    );
}

#[test]
fn a_value_that_was_edited_there_is_closed_and_never_overwritten() {
    let fleet = in_review();
    fleet
        .switch(BRANCH)
        .edit(LOGS, "113.40", "113.77")
        .commit()
        .switch("main");
    let before = fleet.state();
    assert_eq!(
        each(&fleet.json(0, AMEND)["findings"], "rule"),
        ["review-host", "review-id"]
    );
    assert_eq!(
        fleet.json(1, &format!("{AMEND} {NEW_GATEWAY}"))["error"]["code"],
        "branch-edited"
    );
    assert_eq!(fleet.state(), before);
}

#[test]
fn an_app_can_still_be_left_out() {
    let fleet = in_review();
    fleet.run(&format!("{AMEND} --without logs")).ok();
    assert!(!fleet.git(&format!("diff main {BRANCH}")).contains("logs"));
}

#[test]
fn it_moves_nobodys_head() {
    let fleet = in_review();
    let before = fleet.switch(BRANCH).state();
    assert_eq!(
        fleet.json(1, &format!("{AMEND} {NEW_GATEWAY}"))["error"]["code"],
        "branch-checked-out"
    );
    assert_eq!(fleet.state(), before);
}

#[test]
fn it_needs_a_review_branch() {
    assert_eq!(
        fleets::team().json(1, &format!("{AMEND} --env prd"))["error"]["code"],
        "nothing-to-amend"
    );
}

#[test]
fn an_answer_can_be_changed_by_either_of_its_texts() {
    let fleet = in_review();
    for answer in [
        "113.40=203.0.113.97",
        "113.97=203.0.113.98",
        "113.40=203.0.113.99",
    ] {
        fleet.run(&format!("{AMEND} --replace 203.0.{answer}")).ok();
        assert!(
            fleet
                .show(BRANCH, LOGS)
                .contains(answer.split_once('=').unwrap().1)
        );
    }
}
