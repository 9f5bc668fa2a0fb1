//! `--fetch` and `--push`, against a real bare remote.

use serde_json::Value;

use crate::support::{Dir, fleets};

pub const ADD: &str = "add --env stg --cluster k8s-east-stg-eu1";
pub const BRANCH: &str = "onboard/stg/k8s-east-stg-eu1";

/// A bare remote, and a shallow clone of it as CI makes one.
pub fn remote_and_clone() -> (Dir, Dir) {
    let remote = fleets::team().cloned("remote", "--bare");
    let clone = remote.cloned("clone", "--depth 1");
    (remote, clone)
}

pub fn change(clone: &Dir, line: &str, code: i32) -> Value {
    clone
        .run(&format!("{line} --format json"))
        .exits(code)
        .json()["changes"][0]
        .take()
}

#[test]
fn the_network_is_used_only_when_a_flag_says_so() {
    let remote = fleets::team();
    let clone = remote.cloned("clone", "");
    let moved = remote.switch("develop").commit().git("rev-parse HEAD");
    assert_ne!(
        change(&clone, &format!("{ADD} --dry-run"), 0)["baseCommit"],
        moved
    );
    assert_eq!(
        change(&clone, &format!("{ADD} --fetch"), 0)["baseCommit"],
        moved
    );
    assert_eq!(remote.git("branch --list onboard/*"), "");
}

#[test]
fn a_push_is_accepted_and_a_fresh_clone_then_has_nothing_to_do() {
    let (remote, clone) = remote_and_clone();
    let first = change(&clone, &format!("{ADD} --push"), 0);
    assert_eq!(
        (&first["pushed"], &first["commit"]),
        (
            &true.into(),
            &remote.git(&format!("rev-parse {BRANCH}")).into()
        )
    );

    let again = change(
        &remote.cloned("again", "--depth 1"),
        &format!("{ADD} --push"),
        0,
    );
    assert_eq!(
        (&again["status"], &again["commit"]),
        (&"unchanged".into(), &first["commit"])
    );

    let other = remote.cloned("other", "--depth 1");
    other
        .run(&format!("{ADD} --without logs --push"))
        .exits(1)
        .says("other answers, by Test <test@example.com>");
    assert_eq!(first["commit"], remote.git(&format!("rev-parse {BRANCH}")));
}

#[test]
fn a_rejected_push_keeps_the_commit_and_a_second_run_carries_on() {
    let (remote, clone) = remote_and_clone();
    remote.script(
        "hooks/pre-receive",
        "echo 'frozen until Monday' >&2; exit 1",
    );
    clone
        .run(&format!("{ADD} --push"))
        .exits(3)
        .says("frozen until Monday")
        .says(&format!("git push origin {BRANCH}"));
    let kept = clone.git(&format!("rev-parse {BRANCH}"));
    assert_eq!(remote.git("branch --list onboard/*"), "");

    remote.script("hooks/pre-receive", "exit 0");
    assert_eq!(
        change(&clone, &format!("{ADD} --push"), 0)["status"],
        "unchanged"
    );
    assert_eq!(remote.git(&format!("rev-parse {BRANCH}")), kept);
}

#[test]
fn a_branch_that_appears_after_the_fetch_is_not_overwritten() {
    let (remote, clone) = remote_and_clone();
    let theirs = remote.git("rev-parse main");
    let race = format!(
        "git --git-dir='{}' branch {BRANCH} main 2>/dev/null; exit 0",
        remote.path.display()
    );
    clone.script(".git/hooks/pre-push", &race);
    clone
        .run(&format!("{ADD} --push"))
        .exits(3)
        .says("cannot push");
    assert_eq!(remote.git(&format!("rev-parse {BRANCH}")), theirs);
}

#[test]
fn a_branch_name_that_git_would_take_for_something_else_is_refused() {
    let (_, clone) = remote_and_clone();
    for name in [
        "+main",
        "@",
        "HEAD",
        "heads/main",
        "origin/main",
        "-f",
        "a:main",
    ] {
        assert_eq!(
            clone.json(2, &format!("{ADD} --branch={name}"))["error"]["code"],
            "invalid-branch",
            "{name}"
        );
    }
}

#[test]
fn a_dry_run_pushes_nothing() {
    let (remote, clone) = remote_and_clone();
    clone.run(&format!("{ADD} --pr --dry-run")).ok();
    assert_eq!(
        remote.git("branch --list onboard/*") + &clone.git("branch --list onboard/*"),
        ""
    );
}

#[test]
fn a_shallow_clone_does_not_take_an_old_merged_branch_for_the_work() {
    let fleet = fleets::team();
    fleet.run(ADD).ok();
    fleet
        .switch("develop")
        .git(&format!("merge --quiet {BRANCH}"));
    fleet.merged("remove --env stg --cluster k8s-east-stg-eu1 --yes");
    let clone = fleet.cloned("clone", "--depth 1 --no-single-branch");
    clone.run(ADD).ok().says("too shallow to tell");
    clone
        .run(&format!("{ADD} --push"))
        .exits(1)
        .says("already merged into develop");
}

#[test]
fn a_reviewers_commits_count_for_more_than_the_authors_stale_branch() {
    let remote = fleets::team().cloned("remote", "--bare");
    let (author, reviewer) = (remote.cloned("author", ""), remote.cloned("reviewer", ""));
    author.run(&format!("{ADD} --push")).ok();
    reviewer.git("fetch --quiet");
    reviewer.switch(BRANCH).edit(
        "values/stg/incubator-infra-k8s-east-stg-eu1-values.yaml",
        "unit: east",
        "unit: ours",
    );
    reviewer.commit().git("push --quiet");

    let again = change(&author, &format!("{ADD} --push --strict"), 0);
    assert_eq!(again["commit"], reviewer.git("rev-parse HEAD"));
    assert_eq!(
        again["steps"][0]["commands"][2],
        format!("git merge --no-edit origin/{BRANCH}")
    );

    reviewer
        .switch("develop")
        .git(&format!("merge --quiet --squash {BRANCH}"));
    reviewer
        .commit()
        .git(&format!("push --quiet origin develop :{BRANCH}"));
    reviewer
        .merged("remove --env stg --cluster k8s-east-stg-eu1 --yes")
        .git("push --quiet");
    author
        .run(&format!("{ADD} --push"))
        .exits(1)
        .says("already merged into develop");
}

#[test]
fn a_refusing_hook_is_heard_on_either_stream() {
    let (_, clone) = remote_and_clone();
    clone.script(
        ".git/hooks/pre-push",
        "echo line too long; echo lint failed >&2; exit 1",
    );
    clone
        .run(&format!("{ADD} --push"))
        .exits(3)
        .says("line too long")
        .says("lint failed");
}
