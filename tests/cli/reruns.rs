//! A second run says what is true of the branch that it finds.

use crate::support::fleets;

const ADD: &str = "add --env prd --cluster east-1";
const BRANCH: &str = "onboard/prd/east-1";

#[test]
fn a_branch_of_the_users_own_is_no_old_review_branch() {
    let fleet = fleets::team();
    fleet
        .merged("add --env prd --cluster other")
        .git("branch mine");
    let error = &fleet.json(1, &format!("{ADD} --branch mine"))["error"];
    assert_eq!(error["code"], "branch-taken");
    assert_eq!(
        error["message"],
        "mine exists already, and incubate commits only to a new branch"
    );

    fleet.run(&format!("{ADD} --branch review")).ok();
    fleet.git("merge --quiet review");
    fleet.merged("remove --env prd --cluster east-1 --yes");
    assert_eq!(
        fleet.json(1, &format!("{ADD} --branch review"))["error"]["code"],
        "branch-merged"
    );
}

#[test]
fn a_reverted_branch_does_not_have_it_already() {
    let fleet = fleets::team();
    for command in [ADD, "remove --env prd --cluster k8s-west-prd-eu1 --yes"] {
        let branch = fleet.run(command).ok().stdout;
        fleet.switch(&branch).git("revert --no-edit HEAD");
        fleet
            .switch("main")
            .run(command)
            .exits(1)
            .says("a later commit there has undone it");
    }
}

#[test]
fn another_onboarding_merged_into_the_branch_is_no_other_answer() {
    let fleet = fleets::team();
    fleet.run(ADD).ok();
    fleet.run("add --env prd --cluster later").ok();
    let later = "GIT_COMMITTER_DATE=2026-02-01T00:00:00Z git commit --quiet --amend --no-edit";
    fleet.switch("onboard/prd/later").sh(later).ok();
    fleet
        .switch(BRANCH)
        .git("merge --quiet --no-edit onboard/prd/later");
    assert_eq!(
        fleet.switch("main").json(0, ADD)["changes"][0]["status"],
        "unchanged"
    );
}
