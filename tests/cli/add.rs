//! `add` by flags: what it writes, running it again, and bad input.

use crate::support::fleets::{self, NORTH};
use crate::support::{Dir, URL, each, snapshot};

#[test]
fn every_env_and_kind_has_its_files() {
    let fleet = fleets::ours();
    let places = ["prd", "stg", "dev", "int", "admin"]
        .map(|env| (env, "infra"))
        .into_iter()
        .chain([("stg", "apps"), ("dev", "apps")]);
    for (env, kind) in places {
        let apps = if kind == "apps" { "--app hello" } else { "" };
        let run = fleet
            .run(&format!(
                "add --env {env} --kind {kind} --cluster edge-{env} {apps}"
            ))
            .ok();
        let branch = run.stdout.trim();
        snapshot(
            &format!("add_{env}_{kind}"),
            format!(
                "{run}--- commit\n{}\n\n{}",
                fleet.git(&format!("log -1 --format=%B {branch}")),
                fleet.added(branch)
            ),
        );
        let checked = fleet.json(0, &format!("check --ref {branch}"));
        assert_eq!(
            (&checked["findings"], &checked["checked"]["clusters"]),
            (&serde_json::json!([]), &1.into())
        );
    }
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let fleet = fleets::ours();
    let before = (fleet.state(), fleet.git("count-objects"));
    let line = "add --env prod --cluster edge-1 --without cert-manager,external-dns --dry-run";
    snapshot("add_dry_run", fleet.run(line).ok());
    snapshot(
        "add_dry_run_json",
        fleet.run(&format!("{line} --format json")).ok().stdout,
    );
    assert_eq!((fleet.state(), fleet.git("count-objects")), before);
}

#[test]
fn a_long_name_gets_a_short_release_name() {
    let fleet = fleets::ours();
    for (length, has_release_name) in [(37, false), (38, true)] {
        let name = "a".repeat(length);
        fleet.run(&format!("add --env prd --cluster {name}")).ok();
        let parent = fleet.show(
            &format!("onboard/prd/{name}"),
            &format!("incubator/prd/incubator-infra-{name}.yaml"),
        );
        assert_eq!(
            parent.contains(&format!("releaseName: {name}\n")),
            has_release_name,
            "{parent}"
        );
    }
}

#[test]
fn the_apps_kind_goes_where_the_infra_kind_goes() {
    let fleet = fleets::ours();
    fleet.merged("add --env stg --cluster edge-1 --destination gke_acme_eu_edge-1 --app hello");
    fleet
        .run("add --env stg --cluster edge-1 --kind apps --app hello")
        .exits(1)
        .says("edge-1 runs hello already");
    let report = fleet.json(0, "add --env stg --cluster edge-1 --kind apps");
    let values = fleet.show(
        "onboard-apps/stg/edge-1",
        "values/stg/incubator-apps-edge-1-values.yaml",
    );
    assert!(
        values.contains("  destination: gke_acme_eu_edge-1\n") && values.ends_with("appSpec: []\n"),
        "{values}"
    );
    assert_eq!(
        each(&report["changes"][0]["steps"], "id"),
        ["merge", "apply", "sync", "look"]
    );
}

fn status(fleet: &Dir, line: &str) -> String {
    fleet.run(&format!("{line} --format json")).ok().json()["changes"][0]["status"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn running_again_has_nothing_to_do() {
    const ADD: &str = "add --env prd --cluster edge-1 --app hello --without fluent-bit";
    const VALUES: &str = "values/prd/incubator-infra-edge-1-values.yaml";
    let fleet = fleets::ours();
    assert_eq!(status(&fleet, ADD), "created");
    fleet.write("README.md", "The base moves on.\n").commit();
    fleet
        .switch("onboard/prd/edge-1")
        .edit(VALUES, "- name: hello", "- name: renamed-in-review")
        .commit()
        .switch("main");
    let before = fleet.state();
    assert_eq!(
        status(
            &fleet,
            "add --without fluent-bit --cluster edge-1 --app hello --env PRODUCTION"
        ),
        "unchanged"
    );
    assert_eq!(fleet.state(), before);

    fleet.git("merge --quiet --no-edit onboard/prd/edge-1");
    assert_eq!(status(&fleet, ADD), "exists");
    assert_eq!(status(&fleet, "add --env prd --cluster edge-1"), "exists");
}

#[test]
fn flags_that_cannot_act_on_a_cluster_that_exists_are_named() {
    let fleet = fleets::ours();
    fleet.merged("add --env prd --cluster edge-1");
    for command in ["add", "app add external-dns"] {
        fleet
            .run(&format!(
                "{command} --env prd --cluster edge-1 --set external-dns.provider=azure"
            ))
            .ok()
            .says("so --set changed no file");
    }
}

#[test]
fn other_answers_overwrite_nothing() {
    let fleet = fleets::ours();
    fleet
        .merged("add --env prd --cluster merged")
        .run("add --env prd --cluster edge-1")
        .ok();
    fleet
        .write(
            "overrides/prd/leftover/fluent-bit/values.yaml",
            "mine: true\n",
        )
        .commit()
        .git("branch onboard/stg");
    fleet.git("switch --quiet --create onboard/prd/by-hand");
    fleet.commit().switch("main");
    let before = fleet.state();
    let lines = [
        "--env prd --cluster edge-1 --app hello",
        "--env prd --cluster by-hand",
        "--env prd --cluster merged --app hello",
        "--env prd --cluster merged --without fluent-bit",
        "--env prd --cluster merged --destination elsewhere",
        "--env admin --cluster merged",
        "--env admin --cluster edge-1",
        "--env prd --cluster leftover",
        "--env stg --cluster edge-2",
    ];
    snapshot(
        "add_refusals",
        lines
            .map(|line| {
                format!(
                    "$ incubate add {line}\n{}",
                    fleet.run(&format!("add {line}")).exits(1)
                )
            })
            .join("\n"),
    );
    assert_eq!(fleet.state(), before);
}

#[test]
fn an_old_merged_branch_is_reported() {
    for merge in ["merge --quiet --no-ff --no-edit", "merge --quiet --squash"] {
        let fleet = fleets::ours();
        fleet.run("add --env prd --cluster edge-1").ok();
        fleet.git(&format!("{merge} onboard/prd/edge-1"));
        fleet
            .commit()
            .merged("remove --env prd --cluster edge-1 --yes");
        fleet
            .run("add --env prd --cluster edge-1")
            .exits(1)
            .says("git branch -D onboard/prd/edge-1");
        fleet.git("branch -D onboard/prd/edge-1");
        assert_eq!(status(&fleet, "add --env prd --cluster edge-1"), "created");
    }
}

#[test]
fn bad_input_gets_its_cause_and_a_hint() {
    let fleet = fleets::ours();
    let before = fleet.state();
    let too_long = format!("--env prd --cluster {}", "a".repeat(64));
    let lines = [
        "",
        "--env prd",
        "--env stagin --cluster a",
        "--env prd --cluster K8s_Prd",
        "--env prd --cluster ../x",
        "--env prd --cluster 'a\nb'",
        "--env prd --cluster a.lock",
        &too_long,
        "--env prd --cluster gke_acme_europe-west1_edge-1",
        "--env prd --cluster arn:aws:eks:eu-west-1:111122223333:cluster/Edge_1",
        "--env prd --cluster a --kind apps",
        "--env prd --cluster a --app cert-manger",
        "--env prd --cluster a --without fluentbit",
        "--env prd --cluster a --app hello --without hello",
        "--env prd --cluster a --set external-dns.provder=aws",
        "--env prd --cluster a --set external-dns.provider='Not One'",
        "--env prd --cluster a --replace a=b",
        "--env prd --cluster a --branch 'a b'",
        "--env prd --cluster a --branch develop",
        "--env prd --cluster a --base nowhere",
        "--env prd --cluster a --repo-url fleet",
        "--env prd --cluster a --push",
    ];
    snapshot(
        "add_bad_input",
        lines
            .map(|line| {
                format!(
                    "$ incubate add {line}\n{}",
                    fleet.run(&format!("add {line}")).exits(2)
                )
            })
            .join("\n"),
    );
    assert_eq!(fleet.state(), before);
}

#[test]
fn a_failure_is_one_json_object_too() {
    let fleet = fleets::ours();
    assert_eq!(
        fleet.json(2, "add --env nowhere --cluster a")["error"]["code"],
        "unknown-env"
    );
    let report = fleet.json(2, "add --no-such-flag");
    assert_eq!(
        (
            &report["version"],
            &report["error"]["code"],
            &report["changes"]
        ),
        (&1.into(), &"usage".into(), &serde_json::json!([]))
    );
}

#[test]
fn a_name_that_says_another_env_gets_a_warning() {
    let fleet = fleets::ours();
    assert_eq!(
        each(
            &fleet.json(0, "add --env stg --cluster shop-prd-1")["findings"],
            "rule"
        ),
        ["name-suggests-env"]
    );
    assert_eq!(
        each(
            &fleet.json(0, "add --env stg --cluster product-staging-1")["findings"],
            "rule"
        ),
        [""; 0]
    );
}

#[test]
fn the_url_comes_from_the_flag_the_settings_the_incubators_or_the_remote() {
    let url_of = |fleet: &Dir, flags: &str| {
        let diff = fleet
            .run(&format!("add --env prd --cluster edge-1 --dry-run {flags}"))
            .ok()
            .stdout;
        diff.lines()
            .find_map(|line| line.strip_prefix("+    repoURL: "))
            .unwrap()
            .to_owned()
    };
    let (ours, team) = (fleets::ours(), fleets::team());
    for fleet in [&ours, &team] {
        fleet.git("remote add origin https://mirror.example.com/fleet.git");
        assert_eq!(url_of(fleet, ""), URL);
        assert_eq!(
            url_of(fleet, "--repo-url git@new.example.com:fleet.git"),
            "git@new.example.com:fleet.git"
        );
    }
    ours.write(".incubate/config.yaml", "version: 1\n");
    assert_eq!(url_of(&ours, ""), "https://mirror.example.com/fleet.git");
    ours.git("remote remove origin");
    ours.run("add --env prd --cluster edge-1")
        .exits(2)
        .says("missing --repo-url URL");
}

#[test]
fn a_token_reaches_no_file_and_no_output() {
    const TOKENISED: &str = "https://ci:s3cr3t@git.example.com/platform/fleet.git";
    let (ours, team) = (fleets::ours(), fleets::team_at(|_| TOKENISED.to_owned()));
    ours.write(".incubate/config.yaml", "version: 1\n")
        .git(&format!("remote add origin {TOKENISED}"));
    for (fleet, flags) in [
        (&ours, String::new()),
        (&ours, format!("--repo-url {TOKENISED} --branch other")),
        (&team, format!("--like {NORTH}")),
    ] {
        let run = fleet
            .run(&format!(
                "add --env prd --cluster edge-1 --format json {flags}"
            ))
            .ok();
        let commit = fleet.git(&format!(
            "show {}",
            run.json()["changes"][0]["commit"].as_str().unwrap()
        ));
        assert!(
            commit.contains(URL) && !format!("{run}{commit}").contains("s3cr3t"),
            "{run}{commit}"
        );
    }
}

#[test]
fn an_old_fault_elsewhere_stops_nothing() {
    let fleet = fleets::team();
    fleet
        .write(fleets::NORTH_VALUES, "appSpec: [\n")
        .git("rm --quiet -r overrides/k8s-south-prd-eu1/dns");
    fleet.commit().run("check").exits(1);
    fleet
        .run("add --env prd --cluster k8s-north-prd-eu2")
        .ok()
        .says("Modelled on k8s-west-prd-eu1");
}

#[test]
fn a_collision_between_two_childrens_names_stops_the_commit() {
    let fleet = fleets::ours();
    fleets::write_chart(&fleet, "hello-blue");
    fleet
        .commit()
        .merged("add --env prd --cluster eu --app hello-blue");
    let report = fleet
        .run("add --env admin --cluster blue-eu --app hello --format json")
        .exits(1)
        .json();
    assert_eq!(
        each(&report["findings"], "message"),
        ["two Applications in argocd-prd are named hello-blue-eu"]
    );
}

#[test]
fn verbose_shows_the_programs_and_the_reasons() {
    let fleet = fleets::team();
    let add = format!(
        "add --env prd --cluster east-1 --like {} --dry-run",
        fleets::NORTH
    );
    let quiet = fleet.run(&add).ok();
    assert!(!quiet.stderr.contains("debug:"));

    let overrides = format!("overrides/{}/dns", fleets::NORTH);
    let verbose = fleet.run(&format!("{add} --verbose")).ok();
    let verbose = verbose.says("debug: run git ").says(&format!(
        "debug: {overrides}/values.yaml is a file of {} (prd): the cluster refers to it",
        fleets::NORTH
    ));
    assert_eq!(verbose.stdout, quiet.stdout);
}
