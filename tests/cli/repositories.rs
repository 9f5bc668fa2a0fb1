//! Committing in every shape of clone, as the user's git would, without touching their work.

use crate::support::{Dir, fleets, snapshot};

const ADD: &str = "add --env stg --cluster edge-1";
const BRANCH: &str = "onboard/stg/edge-1";

fn assert_onboards(clone: &Dir, base: &str) {
    clone.run(ADD).ok();
    assert_eq!(
        clone.git(&format!("rev-parse {BRANCH}^")),
        clone.git(&format!("rev-parse {base}"))
    );
    assert_eq!(clone.changed(BRANCH).len(), 5);
    clone.git("fsck --strict");
}

#[test]
fn a_dirty_checkout_on_a_feature_branch_stays_as_it_is() {
    let clone = fleets::ours().cloned("clone", "");
    clone.git("switch --quiet --create feature");
    clone.write("staged.txt", "1").git("add staged.txt");
    clone.write("charts/hello/Chart.yaml", "half edited").write(
        "values/stg/incubator-infra-edge-1-values.yaml",
        "a draft of mine",
    );
    let (before, index) = (
        clone.state(),
        std::fs::read(clone.path.join(".git/index")).unwrap(),
    );
    assert_onboards(&clone.join("charts/hello"), "origin/develop");
    assert_eq!(std::fs::read(clone.path.join(".git/index")).unwrap(), index);
    assert_eq!(
        clone.read("values/stg/incubator-infra-edge-1-values.yaml"),
        "a draft of mine"
    );
    clone.git(&format!("branch -D {BRANCH}"));
    assert_eq!(clone.state(), before);
}

#[test]
fn works_in_every_shape_of_clone() {
    let fleet = fleets::ours();
    assert_onboards(&fleet.cloned("bare", "--bare"), "develop");
    assert_onboards(
        &fleet.cloned("shallow", "--depth 1 --no-single-branch"),
        "origin/develop",
    );
    assert_onboards(&fleet.cloned("sparse", "--sparse"), "origin/develop");

    let detached = fleet.cloned("detached", "");
    detached.git("switch --quiet --detach");
    assert_onboards(&detached, "origin/develop");

    fleet
        .cloned("primary", "")
        .git("worktree add --quiet --detach ../linked");
    assert_onboards(&fleet.root().join("linked"), "origin/develop");
}

#[test]
fn a_single_branch_clone_is_told_how_to_fetch() {
    let clone = fleets::ours().cloned("clone", "--depth 1");
    let fetch = "git fetch origin develop:refs/remotes/origin/develop";
    clone.run(ADD).exits(1).says(fetch);
    clone.sh(fetch).ok();
    assert_onboards(&clone, "origin/develop");
}

#[test]
fn a_partial_clone_is_told_what_it_lacks() {
    let fleet = fleets::team();
    fleet.git("config uploadpack.allowFilter true");
    fleet
        .switch("develop")
        .write("scan.json", "0".repeat(200_000))
        .commit()
        .switch("main");
    fleet
        .cloned("small-files", "--filter=blob:limit=100k")
        .run(ADD)
        .ok();

    let clone = fleet.cloned("clone", "--filter=blob:none");
    let fetch = "git fetch --refetch --no-filter";
    clone.run(ADD).exits(3).says(fetch);
    clone.sh(fetch).ok();
    clone.run(ADD).ok();
}

#[test]
fn the_remote_tracking_branch_wins_and_local_commits_are_mentioned() {
    let clone = fleets::ours().cloned("clone", "");
    clone.switch("develop").commit().switch("main");
    clone
        .run(&format!("{ADD} --dry-run"))
        .ok()
        .says("your develop has 1 commit that origin/develop lacks");
    assert_onboards(&clone, "origin/develop");
    clone
        .run(&format!("{ADD} --base develop --branch mine"))
        .ok();
    assert_eq!(clone.git("rev-parse mine^"), clone.git("rev-parse develop"));
    assert!(clone.added("mine").contains("targetRevision: develop\n"));
}

#[test]
fn a_base_from_another_envs_branch_is_refused() {
    let fleet = fleets::team();
    fleet
        .run("add --env prd --cluster edge-1 --base develop")
        .exits(1)
        .says("which the merge would bring into main");
    fleet.git("switch --quiet --create mine");
    fleet
        .commit()
        .run("add --env prd --cluster edge-1 --base mine")
        .ok()
        .says("mine has 1 commit that main lacks");
}

#[test]
fn the_printed_merge_works_after_the_base_has_moved() {
    let remote = fleets::team().cloned("remote", "--bare");
    let clone = remote.cloned("clone", "");
    for report in
        ["a-1", "b-1"].map(|name| clone.json(0, &format!("add --env stg --cluster {name}")))
    {
        for step in &report["changes"][0]["steps"].as_array().unwrap()[..2] {
            clone
                .sh(
                    &serde_json::from_value::<Vec<String>>(step["commands"].clone())
                        .unwrap()
                        .join("\n"),
                )
                .ok();
        }
    }
    remote.run("check --all").ok().says("in 14 clusters");
    assert_eq!(clone.git("branch --show-current"), "main");
}

#[test]
fn the_identity_is_the_one_that_git_would_use() {
    let fleet = fleets::ours();
    let root = fleet.root();
    root.write("work.gitconfig", "[user]\nemail = work@example.com\n");
    root.write("other.gitconfig", format!("[user]\nname = Other\n[includeIf \"hasconfig:remote.*.url:https://**\"]\npath = {}/work.gitconfig\n", root.path.display()));
    fleet.git("remote add origin https://git.example.com/fleet.git");
    let mut command = fleet.command("incubate");
    command
        .args(ADD.split(' '))
        .env("GIT_CONFIG_GLOBAL", root.path.join("other.gitconfig"))
        .env("GIT_AUTHOR_NAME", "Author");
    fleet.finish(&mut command, b"").ok();
    assert_eq!(
        fleet.git(&format!("log -1 '--format=%an %ae %cn %ce' {BRANCH}")),
        "Author work@example.com Other work@example.com"
    );
}

#[test]
fn a_commit_is_signed_or_not_made() {
    let fleet = fleets::ours();
    fleet.git("config commit.gpgsign true");
    fleet
        .root()
        .script("bin/gpg", "cat >/dev/null; echo 'no such key' >&2; exit 2");
    let before = fleet.state();
    fleet
        .run(ADD)
        .exits(3)
        .says("nothing was committed")
        .says("commit.gpgsign is on");
    assert_eq!(fleet.state(), before);

    let signs = "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\\nstand-in\\n-----END PGP SIGNATURE-----\\n'";
    fleet.root().script("bin/gpg", signs);
    fleet.run(ADD).ok();
    assert!(
        fleet
            .git(&format!("cat-file commit {BRANCH}"))
            .contains("gpgsig -----BEGIN PGP SIGNATURE-----")
    );
}

#[test]
fn a_repository_that_cannot_be_used_says_why() {
    let fleet = fleets::ours();
    let root = fleet.root();
    root.git("init --quiet --object-format=sha256 sha256");
    let no_chart = fleet.cloned("no-chart", "--bare");
    no_chart
        .sh("git branch --force develop $(git commit-tree $(git mktree </dev/null) -m empty)")
        .ok();
    let no_base = fleet.cloned("no-base", "--depth 1");
    let mut said = [
        root.join("tmp").run(ADD),
        root.join("sha256").run(ADD),
        no_chart.run(ADD),
        no_base.run(ADD),
    ]
    .map(|run| run.exits(1).to_string())
    .join("\n");

    root.write("home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    let before = (fleet.state(), fleet.git("count-objects"));
    said += &format!("\n{}", fleet.run(ADD).exits(3));
    assert_eq!((fleet.state(), fleet.git("count-objects")), before);
    snapshot("unusable_repositories", said);
}

#[test]
#[ignore = "needs git 2.45 or later, which can create a reftable repository"]
fn works_in_a_reftable_repository() {
    let clone = fleets::ours().cloned("clone", "--ref-format=reftable");
    assert_onboards(&clone, "origin/develop");
    assert_eq!(clone.json(0, ADD)["changes"][0]["status"], "unchanged");
    crate::durability::assert_one_of_many_wins(&clone);
}

#[test]
fn the_repository_is_the_one_that_git_would_use() {
    let fleet = fleets::ours();
    let other = fleet.cloned("other", "--bare");
    let before = fleet.state();
    fleet
        .sh(&format!(
            "GIT_DIR=../other incubate {ADD}; GIT_DIR=.git incubate demo"
        ))
        .ok();
    assert_eq!((other.changed(BRANCH).len(), fleet.state()), (5, before));
}

#[test]
fn git_decides_whether_a_folder_of_another_owner_is_safe() {
    let fleet = fleets::ours().cloned("shallow", "--depth 1 --no-single-branch");
    let as_stranger = |settings: &str| {
        fleet.sh(&format!(
            "GIT_TEST_ASSUME_DIFFERENT_OWNER=1 {settings} incubate {ADD}"
        ))
    };
    as_stranger("").exits(3).says("safe.directory");
    as_stranger("GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0='*'").ok();
}

#[test]
fn an_include_holds_for_a_folder_that_is_reached_through_a_link() {
    let fleet = fleets::ours();
    let root = fleet.root();
    root.link("home/office", "..").write(
        "home/office.gitconfig",
        "[user]\nemail = office@example.com\n",
    );
    root.git("config --global includeIf.gitdir:~/office/.path office.gitconfig");
    root.sh(&format!("cd ~/office/fleet; export PWD; incubate {ADD}"))
        .ok();
    assert_eq!(
        fleet.git(&format!("log -1 --format=%ae {BRANCH}")),
        "office@example.com"
    );
}

#[test]
fn a_new_name_has_to_work_on_windows_and_a_siblings_files_need_not() {
    let fleet = fleets::team();
    for name in ["aux", "nul.eu", "com1"] {
        fleet
            .run(&format!("add --env prd --cluster {name}"))
            .exits(2)
            .says("is a device on Windows");
    }
    fleet
        .run("add --env prd --cluster east-1 --branch mine/CON")
        .exits(2)
        .says("is a device on Windows");
    fleets::write_chart(&fleet, "con");
    for file in ["aux.yaml", "system:view.yaml"] {
        fleet.write(&format!("overrides/{}/dns/{file}", fleets::NORTH), "a: 1\n");
    }
    let add = format!("add --env prd --cluster auxiliary --like {}", fleets::NORTH);
    fleet
        .commit()
        .run(&format!("{add} --app con"))
        .exits(2)
        .says("`con` is a device on Windows");
    assert_eq!(fleet.merged(&add).changed("HEAD").len(), 8);
}

#[test]
fn a_line_break_in_a_files_name_starts_no_line() {
    let fleet = fleets::team();
    fleet.write(
        "values/prd/incubator-infra-a\n::error::forged-values.yaml",
        "appSpec: [",
    );
    fleet
        .write(
            &format!("overrides/{}/dns/a\n::error::forged.yaml", fleets::NORTH),
            "ip: 192.0.2.1\n",
        )
        .commit();
    let add = format!("add --env prd --cluster east-1 --like {}", fleets::NORTH);
    for line in ["check", "list", &format!("{add} --dry-run"), &add] {
        let said = fleet.run(line).to_string();
        assert!(
            said.contains("forged")
                && !said
                    .lines()
                    .any(|line| line.trim_start().starts_with("::error")),
            "{said}"
        );
    }
}
