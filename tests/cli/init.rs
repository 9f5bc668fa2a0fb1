//! `init` and `demo`.

use crate::support::{Dir, URL, each, fleets, snapshot};

#[test]
fn a_new_fleet_has_all_that_onboarding_needs() {
    let root = Dir::sandbox();
    root.run("init fleet --dry-run").ok();
    assert!(!root.path.join("fleet").exists());
    let run = root.run(&format!("init fleet --repo-url {URL}")).ok();
    let fleet = root.join("fleet");
    snapshot(
        "init",
        format!(
            "{run}\n{}\n{}",
            fleet.read(".incubate/config.yaml"),
            fleet.added("develop")
        ),
    );
    assert_eq!(fleet.git("status --short --branch"), "## main");
    assert_eq!(
        each(&fleet.json(0, "init")["changes"], "status"),
        ["exists"; 3]
    );
}

#[test]
fn the_commented_settings_are_the_defaults() {
    let fleet = fleets::ours();
    let plan = || {
        fleet
            .run("add --env stg --kind apps --cluster a --dry-run")
            .ok()
            .stdout
            + &fleet.run("add --env int --cluster a --dry-run").ok().stdout
    };
    let by_default = plan();
    let is_setting = |line: &&str| {
        ["envs:", "  ", "defaultApps:", "projects:", "rules:"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let config = fleet.read(".incubate/config.yaml");
    let uncommented: Vec<_> = config
        .lines()
        .map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line))
        .collect();
    fleet.write(".incubate/config.yaml", uncommented.join("\n"));
    assert!(fleet.read(".incubate/config.yaml").contains("\n  admin: {"));
    assert_eq!(plan(), by_default);
}

#[test]
fn a_clone_of_an_empty_remote_becomes_a_fleet() {
    let root = Dir::sandbox();
    root.git("init --quiet --bare remote");
    let clone = root.join("remote").cloned("clone", "");
    clone.write("notes.txt", "mine").run("init").ok();
    assert_eq!(clone.git("status --short"), "?? notes.txt");
    clone.run("add --env dev --cluster a").ok();
}

#[test]
fn a_folder_with_files_in_it_is_left_alone_and_a_failure_leaves_none() {
    let root = Dir::sandbox();
    root.write("mine/notes.txt", "mine");
    root.run("init mine").exits(1).says("is not empty");
    root.run("demo mine").exits(1).says("is not empty");
    root.write("home/.gitconfig", "[user]\nuseConfigOnly = true\n")
        .run("init new")
        .exits(3);
    assert!(!root.path.join("new").exists() && !root.path.join("mine/.git").exists());
}

#[test]
fn ctrl_c_leaves_no_half_made_fleet() {
    let root = Dir::sandbox();
    let git =
        r#"case "$*" in *commit-tree*) kill -INT $PPID ;; esac; exec "$HOME/../bin/git" "$@""#;
    root.script("interrupting/git", git);
    let interrupted = |line: &str| {
        root.sh(&format!("PATH=$PWD/interrupting:$PATH incubate {line}"))
            .exits(130)
    };
    interrupted("init new");
    assert_eq!(
        root.join("new").git("branch --format=%(refname:short)"),
        "develop\nmain\npre-prod"
    );
    assert_eq!(root.join("new").git("status --short"), "");
    interrupted("demo");
    assert_eq!(std::fs::read_dir(root.path.join("tmp")).unwrap().count(), 0);
}

#[test]
fn an_existing_fleet_is_offered_only_what_it_lacks() {
    let fleet = fleets::team();
    fleet.switch("develop").git("rm --quiet projects/sec.yaml");
    fleet.commit().switch("main");
    let report = fleet.json(0, "init");
    let files: Vec<_> = report["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| each(&change["files"], "path"))
        .collect();
    assert_eq!(
        files,
        [
            vec![".incubate/config.yaml"],
            vec!["projects/argocd-dev/sec.yaml"],
            vec![]
        ]
    );
    assert_eq!(
        each(&fleet.json(0, "init")["changes"], "status"),
        ["unchanged", "unchanged", "exists"]
    );
    assert_eq!(fleet.git("status --short"), "");
}

#[test]
fn the_steps_for_a_plain_repository_make_it_a_fleet() {
    let root = Dir::sandbox();
    root.git("init --quiet plain");
    let plain = root.join("plain");
    plain.write("README.md", "Ours.\n").commit();
    for change in plain.json(0, &format!("init --repo-url {URL}"))["changes"]
        .as_array()
        .unwrap()
    {
        for command in change["steps"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|step| step["commands"].as_array().unwrap())
        {
            plain.sh(command.as_str().unwrap()).ok();
        }
    }
    plain
        .run("add --env int --cluster a")
        .ok()
        .says("Settings: main:.incubate");
}

#[test]
fn an_old_chart_refuses_a_newer_app_until_it_is_upgraded() {
    let fleet = fleets::ours();
    fleet
        .edit(
            "generic-argo-apps-chart/Chart.yaml",
            "chart-version: \"1\"",
            "chart-version: \"0\"",
        )
        .commit();
    fleet
        .run("add --env prd --cluster a")
        .exits(1)
        .says("needs version 1 of the chart")
        .says("`incubate init` proposes the upgrade");
    fleet.merged("init").run("add --env prd --cluster a").ok();
}

#[test]
fn the_demo_needs_no_terminal_and_no_git_identity() {
    let root = Dir::sandbox();
    root.write(
        "home/.gitconfig",
        "[user]\nuseConfigOnly = true\n[commit]\ngpgsign = true\n",
    );
    let report = root.run("demo --format json").ok().json();
    let demo = root.join(report["directory"].as_str().unwrap());
    assert_eq!(demo.changed("onboard/stg/shop-stg-us1").len(), 6);
    assert_eq!(
        each(&demo.json(0, "list")["clusters"], "cluster"),
        ["shop-prd-eu1", "shop-stg-eu1"]
    );
    demo.run("check --all").ok().says("0 errors, 0 warnings");
}

#[test]
fn a_teams_projects_get_no_second_definition_wherever_they_are() {
    let fleet = fleets::team();
    fleet.git("mv projects argocd");
    let changes = &fleet.commit().json(0, "init")["changes"];
    assert_eq!(
        each(&changes[0]["files"], "path"),
        [".incubate/config.yaml"]
    );
}

#[test]
fn a_rerun_finishes_a_fleet_whose_init_was_killed() {
    let root = Dir::sandbox().with_programs(&["mkdir"]);
    // The last one dies in the checkout, with the index locked and a file half written.
    let half_checked_out = "mkdir .incubate; : >.incubate/config.yaml; : >.git/index.lock";
    let moments = [
        ("init", "mkdir -p $5/.git/info"),
        ("commit-tree", ":"),
        ("symbolic-ref", ":"),
        ("read-tree", half_checked_out),
    ];
    for (step, leftovers) in moments {
        let git = format!(
            r#"case $1 in {step}) {leftovers}; kill -KILL $PPID; exit 1;; esac; exec "$HOME/../bin/git" "$@""#
        );
        root.script("killing/git", &git);
        root.sh(&format!("PATH=$PWD/killing:$PATH incubate init {step}"))
            .exits(137);
        root.run(&format!("init {step}"))
            .ok()
            .says("Created a fleet");
        let fleet = root.join(step);
        assert_eq!(fleet.git("status --short --branch"), "## main", "{step}");
        assert_eq!(
            each(&fleet.json(0, "init")["changes"], "status"),
            ["exists"; 3]
        );
    }
}

#[test]
fn what_is_staged_in_an_empty_repository_stays_staged() {
    let fleet = Dir::repository();
    fleet.write("notes.txt", "mine").git("add notes.txt");
    fleet.run("init").ok();
    assert_eq!(fleet.git("status --short"), "A  notes.txt");
}

#[test]
fn of_two_runs_at_once_one_makes_the_fleet_and_the_other_finds_it() {
    let root = Dir::sandbox();
    for folder in (0..8).map(|number| format!("fleet-{number}")) {
        let init = || root.run(&format!("init {folder} --repo-url {URL}"));
        let runs = std::thread::scope(|scope| {
            [scope.spawn(init), scope.spawn(init)].map(|run| run.join().unwrap().ok())
        });
        let makers = runs
            .iter()
            .filter(|run| run.stderr.contains("Created a fleet"));
        assert_eq!(makers.count(), 1);
        assert_eq!(
            root.join(&folder).git("status --porcelain --branch"),
            "## main"
        );
    }
}
