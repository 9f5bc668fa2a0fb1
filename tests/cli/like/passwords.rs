//! A copied password is listed by its place, and shown nowhere.

use super::*;

const FILE: &str = "overrides/k8s-east-prd-eu1/certs/values.yaml";
const ADD: &str =
    "add --env prd --cluster k8s-east-prd-eu1 --like k8s-north-prd-eu1 --without logs,scaler";

fn with_passwords() -> Dir {
    let fleet = fleets::team();
    let texts = [("a", 7), ("b", 8), ("c", 9)].map(|(own, host)| {
        format!(
            "admin: {{host: 192.0.2.{host}, password: hush{own}1}}\nenv:\n  - name: API_TOKEN\n    value: hush{own}2\n\
             url: postgres://app:hush/{own}3@db/x\nexistingSecret: db\n"
        )
    });
    on_every_cluster(
        &fleet,
        "prd",
        "certs/values.yaml",
        texts.each_ref().map(String::as_str),
    );
    fleet
}

/// All that a run prints, in both formats, and the message of its commit.
fn everything_said(fleet: &Dir, line: &str) -> String {
    let (text, json) = (
        fleet.run(line).ok(),
        fleet.run(&format!("{line} --format json")).ok(),
    );
    format!(
        "{text}{json}{}",
        fleet.git(&format!("log -1 --format=%B {BRANCH}"))
    )
}

#[test]
fn each_is_listed_with_the_flag_that_changes_it() {
    let fleet = with_passwords();
    let findings = &fleet.json(0, &format!("{ADD} --dry-run"))["findings"];
    assert_eq!(each(findings, "token"), ["192.0.2.7", "***", "***", "***"]);
    let hints = [
        "admin.password=NEW",
        "env.API_TOKEN.value=NEW",
        "url=postgres://app:NEW@db/x",
    ]
    .map(|pair| format!("change it with --value {FILE}:{pair}"));
    let facts = each(findings, "fact").into_iter().skip(1);
    let hints = facts
        .zip(hints)
        .map(|(fact, hint)| format!("this is the fact {fact}; {hint}"));
    assert_eq!(each(findings, "hint")[1..], hints.collect::<Vec<_>>());
    let said = everything_said(&fleet, ADD);
    assert!(
        !said.contains("hush") && said.contains(&format!("{FILE}:4")),
        "{said}"
    );
}

#[test]
fn a_new_one_is_written_and_not_recorded() {
    let fleet = with_passwords();
    let line = format!(
        "{ADD} --strict --value {FILE}:admin.password=hush-new --value {FILE}:env.0.value=hush:new \
         --replace hush/a3=hush/new --value {FILE}:admin.host=192.0.2.8"
    );
    let said = everything_said(&fleet, &line);
    assert!(
        !said.contains("hush") && said.contains("admin.host=192.0.2.8"),
        "{said}"
    );
    assert!(
        said.contains(r#""status": "unchanged""#)
            && said.contains("does not record its secret answers"),
        "{said}"
    );
    assert_eq!(
        fleet.show(BRANCH, FILE),
        "admin: {host: 192.0.2.8, password: hush-new}\nenv:\n  - name: API_TOKEN\n    value: hush:new\n\
         url: postgres://app:hush/new@db/x\nexistingSecret: db\n"
    );
    fleet
        .run(&line.replace("192.0.2.8", "192.0.2.9"))
        .exits(1)
        .says("other answers");
    let other = fleet.run(&line.replace("hush-new", "hush-newer")).exits(1);
    let other = other.says(&format!("another secret answer, in {FILE}"));
    assert!(!other.stderr.contains("hush"), "{other}");
}

#[test]
fn the_stars_that_hide_one_are_not_taken_for_it() {
    let fleet = with_passwords();
    for flag in [
        format!("--value {FILE}:admin.password=***"),
        format!("--value {FILE}:url=postgres://app:***@db/x"),
        "--replace husha1=***".to_owned(),
        "--set token=***".to_owned(),
    ] {
        fleet
            .run(&format!("{ADD} {flag}"))
            .exits(2)
            .says("only stands for a secret");
    }
}

#[test]
fn a_branch_whose_trailer_holds_the_password_is_still_recognised() {
    let fleet = with_passwords();
    let line =
        format!("{ADD} --replace husha1=other").replace("logs,scaler", "logs --without scaler");
    fleet.run(&line).ok();
    fleet.switch(BRANCH).git(&format!(
        "commit --quiet --amend -m Onboard -m 'Incubate-Request: {line}'"
    ));
    assert_eq!(
        fleet.switch("main").json(0, &line)["changes"][0]["status"],
        "unchanged"
    );
}

#[test]
fn a_place_that_is_not_there_is_a_slip() {
    let fleet = with_passwords();
    fleet
        .run(&format!("{ADD} --value {FILE}:admin.pasword=hush"))
        .exits(2)
        .says("did you mean `admin.password`?");
    let run = fleet
        .run(&format!(
            "{ADD} --value {}:url=hush",
            FILE.replace("certs", "cert")
        ))
        .exits(2);
    assert!(
        !run.says(&format!("did you mean `{FILE}`?"))
            .stderr
            .contains("hush")
    );
}

#[test]
fn check_quotes_no_line_with_its_password() {
    let fleet = fleets::team();
    fleet.edit(
        NORTH_VALUES,
        "teamSpec:",
        "password: hush1\npassword: hush-k8s-west-prd-eu1\nteamSpec:",
    );
    for format in ["text", "json", "github"] {
        let said = fleet
            .run(&format!("check --format {format}"))
            .exits(1)
            .to_string();
        assert!(
            said.contains("duplicate-key") && !said.contains("hush"),
            "{said}"
        );
    }
}

#[test]
fn a_value_that_ends_in_a_sign_is_listed_and_replaced() {
    let fleet = fleets::team();
    on_every_cluster(
        &fleet,
        "prd",
        "certs/values.yaml",
        ["sum: YQ==\n", "sum: Yg==\n", "sum: Yw==\n"],
    );
    assert_eq!(listed(&fleet, &format!("{ADD} --dry-run")), ["YQ=="]);
    assert_eq!(
        listed(&fleet, &format!("{ADD} --dry-run --replace YQ===YQ==")),
        [""; 0]
    );
    fleet
        .run(&format!("{ADD} --strict --replace YQ===ZA=="))
        .ok();
    assert_eq!(fleet.show(BRANCH, FILE), "sum: ZA==\n");
}

#[test]
fn a_review_rule_that_is_an_error_refuses_the_commit() {
    let fleet = with_passwords();
    fleet.write(
        ".incubate/config.yaml",
        "version: 1\nrules: {review-address: error}\n",
    );
    assert_eq!(
        each(&fleet.json(1, ADD)["findings"], "rule"),
        ["review-address"]
    );
    assert_eq!(fleet.git("branch --list onboard/*"), "");
    fleet
        .run(&format!("{ADD} --replace 192.0.2.7=192.0.2.7"))
        .ok();
}

#[test]
fn what_replaces_a_secret_is_hidden_whatever_its_shape_and_so_is_a_mistyped_one() {
    let fleet = with_passwords();
    let said = everything_said(&fleet, &format!("{ADD} --value {FILE}:url=hushed"));
    assert!(!said.contains("hush"), "{said}");
    let run = fleet
        .run(&format!("{ADD} --branch other --replace husha1x=new"))
        .exits(2);
    assert!(
        !run.says("nothing copied has that text")
            .stderr
            .contains("hush")
    );
}

#[test]
fn an_amendment_of_its_line_keeps_a_secret_answer() {
    const AMEND: &str = "add --cluster k8s-east-prd-eu1 --amend";
    let value = format!("--value {FILE}:admin.password=");
    for answer in [
        format!("{value}'hush, new'"),
        "--replace husha1='hush, new'".to_owned(),
    ] {
        let fleet = with_passwords();
        fleet.run(&format!("{ADD} {answer}")).ok();
        let first_line = || fleet.show(BRANCH, FILE).lines().next().unwrap().to_owned();
        let said = everything_said(&fleet, &format!("{AMEND} --replace 192.0.2.7=192.0.2.70"));
        assert!(!said.contains("hush"), "{said}");
        assert_eq!(
            first_line(),
            r#"admin: {host: 192.0.2.70, password: "hush, new"}"#
        );
        fleet.run(&format!("{AMEND} {value}'hush, newer'")).ok();
        assert_eq!(
            first_line(),
            r#"admin: {host: 192.0.2.70, password: "hush, newer"}"#
        );
    }
}

/// edge-1 is in review, and each of its apps has `conn`, which `expression` makes of a secret variable.
fn in_review_with_variable(expression: &str) -> Dir {
    let fleet = fleets::ours();
    fleets::write_chart(&fleet, "other");
    let variable =
        "defaultApps: []\nvariables:\n  dbPassword: {prompt: A password, pattern: 'hush.*'}\n";
    fleet
        .write(
            ".incubate/config.yaml",
            fleet.read(".incubate/config.yaml") + variable,
        )
        .write(
            ".incubate/templates/app-values.yaml.tera",
            format!("conn: {expression}\n"),
        )
        .commit()
        .run("add --env prd --cluster edge-1 --app hello --set dbPassword=hush1")
        .ok();
    fleet
}

#[test]
fn an_amendment_gives_a_secret_variable_to_a_further_file() {
    let fleet = in_review_with_variable("{{ dbPassword }}");
    let run = fleet.run("add --cluster edge-1 --amend --app other").ok();
    let branch = "onboard/prd/edge-1";
    assert_eq!(
        fleet.show(branch, "overrides/prd/edge-1/other/values.yaml"),
        "conn: hush1\n"
    );
    let said = format!("{run}{}", fleet.git(&format!("log --format=%B {branch}")));
    assert!(!said.contains("hush1"), "{said}");
}

#[test]
fn what_a_kustomization_puts_into_a_secret_is_not_copied() {
    let fleet = crate::support::shapes::Shape::Overlays.fleet();
    let folder = "apps/dns/overlays/north-1";
    let further = "  - {path: patch.yaml, target: {kind: Secret}}\n\
                   secretGenerator: [{name: db, files: [password=a.txt, keys/b], envs: [c.properties]}]\n\
                   generators: ['{kind: SecretGenerator, files: [d.txt]}']\n";
    let kustomization = format!("{folder}/kustomization.yaml");
    fleet.write(&kustomization, fleet.read(&kustomization) + further);
    for file in ["a.txt", "keys/b", "c.properties", "d.txt"] {
        fleet.write(&format!("{folder}/{file}"), "conn=hush\n");
    }
    fleet
        .write(
            &format!("{folder}/patch.yaml"),
            "- {op: add, path: /data/a, value: hush}\n",
        )
        .commit();
    let report = fleet.json(0, "add --cluster east-2 --like north-1 --branch new");
    assert_eq!(each(&report["findings"], "rule"), ["secret-not-copied"; 5]);
    assert!(!fleet.added("new").contains("hush"));
}

#[test]
fn an_amendment_asks_again_for_a_secret_that_it_cannot_read_back() {
    let fleet = in_review_with_variable("{{ dbPassword | length }}");
    let amend = "add --cluster edge-1 --amend --app other";
    fleet
        .run(amend)
        .exits(2)
        .says("give it again: --set dbPassword=VALUE");
    fleet.run(&format!("{amend} --set dbPassword=hush1")).ok();
    assert_eq!(
        fleet.show(
            "onboard/prd/edge-1",
            "overrides/prd/edge-1/other/values.yaml"
        ),
        "conn: 5\n"
    );
}

#[test]
fn a_mask_that_was_committed_is_mended_by_giving_the_password_again() {
    let fleet = with_passwords();
    let value = format!("--value {FILE}:admin.password=hush-new");
    fleet.run(&format!("{ADD} {value}")).ok();
    fleet.switch(BRANCH).edit(FILE, "hush-new", "\"***\"");
    fleet.git("commit --quiet --all --amend --no-edit");
    let amend = format!("add --cluster k8s-east-prd-eu1 --amend {value}");
    fleet.switch("main").run(&amend).ok();
    assert!(fleet.show(BRANCH, FILE).contains("password: hush-new}"));
}
