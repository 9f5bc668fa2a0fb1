//! The items of the review list by name: `--set FACT=VALUE`, and how an answer is checked.

use crate::support::shapes::{self, Shape};
use crate::support::{Dir, each};

const ADD: &str = "add --cluster east-2 --like north-1";
const BRANCH: &str = "onboard/east-2";
const EAST: &str = "clusters/east-2/dns/settings.yaml";

/// Three clusters, whose ConfigMap `dns` has these further lines.
pub fn fleet_with(lines: [&str; 3]) -> Dir {
    let fleet = Shape::GitGenerator.fleet();
    for file in [
        "dns/kustomization.yaml",
        "logs/kustomization.yaml",
        "logs/settings.yaml",
    ] {
        let text = fleet.read(&format!("clusters/south-1/{file}"));
        fleet.write(
            &format!("clusters/west-1/{file}"),
            text.replace("south", "west"),
        );
    }
    for (cluster, lines) in ["north-1", "south-1", "west-1"].into_iter().zip(lines) {
        let data: String = lines.lines().map(|line| format!("  {line}\n")).collect();
        fleet.write(
            &format!("clusters/{cluster}/dns/settings.yaml"),
            shapes::config_map("dns", cluster) + &data,
        );
    }
    fleet.commit();
    fleet
}

/// The facts that are left after `flags`, each as NAME=VALUE.
fn open(fleet: &Dir, flags: &str) -> Vec<String> {
    let report = fleet.json(0, &format!("{ADD} --dry-run {flags}"));
    let findings = report["findings"].as_array().unwrap().iter();
    let pair = |item: &serde_json::Value| {
        Some(format!(
            "{}={}",
            item["fact"].as_str()?,
            item["token"].as_str()?
        ))
    };
    findings.filter_map(pair).collect()
}

fn with_domains() -> Dir {
    let of = |tree: &str, account: &str| {
        format!(
            "account: \"{account}\"\nrole: arn:aws:iam::{account}:role/dns\nfqdn: {tree}.example.com\n\
             shop: https://shop.{tree}.example.com/a\ntls: {tree}-example-com\nallow: ^{tree}\\.example\\.com$"
        )
    };
    fleet_with([
        &of("cedar", "111122223333"),
        &of("maple", "444455556666"),
        &of("birch", "777788889999"),
    ])
}

#[test]
fn one_answer_settles_each_place_and_spelling_and_the_widest_fact_comes_first() {
    let fleet = with_domains();
    assert_eq!(
        open(&fleet, ""),
        ["fqdn=cedar.example.com", "account=111122223333"]
    );
    fleet
        .run(&format!(
            "{ADD} --strict --set fqdn=aspen.example.org --set account=012345678901"
        ))
        .ok();
    assert_eq!(
        fleet.show(BRANCH, EAST),
        shapes::config_map("dns", "east-2")
            + "  account: \"012345678901\"\n  role: arn:aws:iam::012345678901:role/dns\n  fqdn: aspen.example.org\n  \
               shop: https://shop.aspen.example.org/a\n  tls: aspen-example-org\n  allow: ^aspen\\.example\\.org$\n"
    );
}

#[test]
fn the_output_has_a_line_for_each_fact_and_an_amendment_only_what_is_new() {
    let fleet = with_domains();
    let first = fleet.run(ADD).ok();
    let amended = fleet
        .run("add --cluster east-2 --amend --set fqdn=aspen.example.org")
        .ok();
    // This fleet names its own temporary folder, so its commits differ from run to run.
    let commit = regex::Regex::new("Committed [0-9a-f]{7}").unwrap();
    let said = format!("{first}\n{amended}");
    crate::support::snapshot("facts", commit.replace_all(&said, "Committed COMMIT"));
}

#[test]
fn a_batch_answers_by_name_too() {
    let fleet = with_domains();
    fleet.write(
        "new.yaml",
        "- {cluster: east-2, like: north-1, set: {fqdn: aspen.example.org}}\n",
    );
    let branch = fleet.run("add --from new.yaml").ok().stdout;
    assert!(
        fleet
            .show(branch.trim(), EAST)
            .contains("shop.aspen.example.org")
    );
}

#[test]
fn an_unknown_name_is_refused_with_those_that_exist() {
    let run = with_domains()
        .run(&format!("{ADD} --set fqnd=a.example.org"))
        .exits(2);
    run.says("did you mean `fqdn`?").says("the facts are");
}

#[test]
fn an_answer_of_another_shape_is_refused_and_the_marker_leaves_it_for_later() {
    let fleet = with_domains();
    let report = fleet.json(2, &format!("{ADD} --set account=TODO"));
    assert_eq!(
        report["error"]["message"],
        "--set account: `TODO` is not a number of 12 digits, as `111122223333` is"
    );
    fleet
        .run(&format!("{ADD} --set account=INCUBATE_TODO"))
        .ok()
        .says("(written as INCUBATE_TODO):\n  account ");
    assert_eq!(
        each(&fleet.switch(BRANCH).findings("check"), "rule")[0],
        "unanswered"
    );
    fleet
        .switch("main")
        .run("add --cluster east-2 --amend --set account=012345678901")
        .ok();
    assert!(!fleet.show(BRANCH, EAST).contains("INCUBATE_TODO"));
}

#[test]
fn an_answer_that_equals_or_overlaps_another_clusters_is_reported() {
    let fleet = fleet_with([
        "pods: 10.64.0.0/14",
        "pods: 10.68.0.0/14",
        "pods: 10.72.0.0/14",
    ]);
    let messages = |range: &str| {
        each(
            &fleet.findings(&format!("{ADD} --dry-run --set pods={range}")),
            "message",
        )
    };
    assert_eq!(messages("10.76.0.0/14"), [""; 0]);
    assert_eq!(
        messages("10.68.0.0/14"),
        ["`10.68.0.0/14` is the pods of south-1 already"]
    );
    assert_eq!(
        messages("10.70.0.0/16"),
        ["`10.70.0.0/16` overlaps the pods of south-1 already"]
    );
    fleet
        .run(&format!("{ADD} --strict --set pods=10.70.0.0/16"))
        .exits(1);
}

#[test]
fn an_answer_for_one_piece_leaves_the_others_open() {
    let fleet = fleet_with([
        "projectId: retail-a1b2\ndb: retail-a1b2:moon:orders-11aa22bb",
        "projectId: retail-c3d4\ndb: retail-c3d4:moon:orders-33cc44dd",
        "projectId: retail-e5f6\ndb: retail-e5f6:moon:orders-55ee66ff",
    ]);
    for flags in [
        "--set projectId=retail-0707",
        "--replace retail-a1b2=retail-0707",
    ] {
        assert_eq!(open(&fleet, flags), ["db=orders-11aa22bb"], "{flags}");
    }
}

#[test]
fn the_domain_behind_the_clusters_name_is_one_fact() {
    let of = |name: &str, code: &str| {
        format!(
            "api: https://api.{name}.{code}.example.com:6443\nui: ui.apps.{name}.{code}.example.com"
        )
    };
    let fleet = fleet_with([
        &of("north-1", "x7k2"),
        &of("south-1", "p0q9"),
        &of("west-1", "m3n4"),
    ]);
    assert_eq!(open(&fleet, ""), ["domain=x7k2.example.com"]);
}

#[test]
fn the_settings_name_a_fact_by_its_place_and_keep_values() {
    let fleet = fleet_with([
        "unit: otters\nntp: 192.0.2.1",
        "unit: otters\nntp: 192.0.2.2",
        "unit: otters\nntp: 192.0.2.3",
    ]);
    let settings = "version: 1\nfacts:\n  team: {file: 'clusters/{cluster}/dns/settings.yaml', key: data.unit}\nkeep: [192.0.2.1]\n";
    fleet.write(".incubate/config.yaml", settings).commit();
    assert_eq!(open(&fleet, ""), ["team=otters"]);
    fleet.run(&format!("{ADD} --strict --set team=herons")).ok();
    assert!(
        fleet
            .show(BRANCH, EAST)
            .ends_with("unit: herons\n  ntp: 192.0.2.1\n")
    );
}

#[test]
fn a_successor_keeps_a_host_that_holds_the_siblings_name() {
    let fleet = fleet_with([
        "host: shop.north-1.example.com",
        "host: shop.south-1.example.com",
        "",
    ]);
    fleet
        .run(&format!(
            "{ADD} --replace shop.north-1.example.com=shop.north-1.example.com"
        ))
        .ok();
    assert_eq!(
        fleet.show(BRANCH, EAST),
        shapes::config_map("dns", "east-2") + "  host: shop.north-1.example.com\n"
    );
}

#[test]
fn a_secret_that_is_set_by_name_is_never_shown() {
    let fleet = fleet_with(["url: amqp://app:hush@queue", "", ""]);
    let first = fleet
        .run(&format!("{ADD} --set url=sesame --format json"))
        .ok();
    let second = fleet
        .run("add --cluster east-2 --amend --set url=opened --format json")
        .ok();
    let said = format!("{first}{second}{}", fleet.git(&format!("log {BRANCH}")));
    assert!(
        ["hush", "sesame", "opened"]
            .iter()
            .all(|secret| !said.contains(secret)),
        "{said}"
    );
    assert!(
        fleet
            .show(BRANCH, EAST)
            .ends_with("url: amqp://app:opened@queue\n")
    );
}

#[test]
fn the_later_answer_wins_whichever_flag_gives_it() {
    let fleet = fleet_with(["ntp: 192.0.2.1", "ntp: 192.0.2.2", "ntp: 192.0.2.3"]);
    fleet
        .run(&format!("{ADD} --replace 192.0.2.1=192.0.2.7"))
        .ok();
    for (flags, last) in [
        ("--set ntp=192.0.2.8", 8),
        ("--replace 192.0.2.8=192.0.2.9", 9),
        ("--replace 192.0.2.1=192.0.2.6", 6),
    ] {
        fleet
            .run(&format!("add --cluster east-2 --amend {flags}"))
            .ok();
        assert!(
            fleet
                .show(BRANCH, EAST)
                .ends_with(&format!("ntp: 192.0.2.{last}\n")),
            "{flags}"
        );
    }
}

#[test]
fn a_borrowed_app_gets_the_account_that_the_cluster_has_elsewhere() {
    let fleet = with_domains();
    let role = "  role: arn:aws:iam::111122223333:role/mail\n";
    fleet
        .write(
            "clusters/north-1/mail/settings.yaml",
            shapes::config_map("mail", "north-1") + role,
        )
        .write(
            "clusters/north-1/mail/kustomization.yaml",
            shapes::kustomization(&["settings.yaml"]),
        )
        .commit();
    let branch = fleet
        .run("app add mail --cluster south-1 --strict")
        .ok()
        .stdout;
    assert!(
        fleet
            .show(branch.trim(), "clusters/south-1/mail/settings.yaml")
            .contains("::444455556666:role/mail")
    );
}

#[test]
fn a_rename_that_the_other_clusters_contradict_is_not_made() {
    let fleet = Dir::repository();
    for (cluster, issuer) in [("prod", "prod"), ("dev", "staging"), ("test", "staging")] {
        let settings =
            shapes::config_map("dns", cluster) + &format!("  issuer: letsencrypt-{issuer}\n");
        let folder = format!("clusters/{cluster}");
        fleet.write(&format!("{folder}/dns/settings.yaml"), settings);
        fleet.write(
            &format!("{folder}/dns.yaml"),
            shapes::application(
                &fleet,
                &format!("dns-{cluster}"),
                &format!("{folder}/dns"),
                cluster,
            ),
        );
    }
    let report = fleet
        .commit()
        .json(0, "add --cluster east-2 --like clusters/prod");
    assert_eq!(each(&report["findings"], "token"), ["letsencrypt-prod"]);
    assert!(
        fleet
            .show(BRANCH, EAST)
            .ends_with("owner: east-2\n  issuer: letsencrypt-prod\n")
    );
}

#[test]
fn what_names_software_or_a_secret_is_no_fact() {
    let fleet = fleet_with(["secret: builder-ppc64le-ssh-key", "", ""]);
    fleet
        .write(
            "clusters/north-1/dns/chart/Chart.yaml",
            "apiVersion: v2\nname: dns\nhome: https://docs.vendor.example.com\n",
        )
        .write(
            "clusters/north-1/dns/chart/templates/a.yaml",
            "{{- if .Values.on }}: [\napiVersion: db.vendor.com/v1\n{{- end }}\n",
        );
    assert_eq!(open(fleet.commit(), ""), [""; 0]);
}

#[test]
fn a_named_fact_with_a_common_value_changes_only_its_own_place() {
    let fleet = fleet_with(["backup: on\nalerts: on\nmore: {backup: on}", "", ""]);
    let fact = |key: &str| {
        format!("  {key}: {{file: 'clusters/{{cluster}}/dns/settings.yaml', key: data.{key}}}\n")
    };
    fleet
        .write(
            ".incubate/config.yaml",
            format!("version: 1\nfacts:\n{}{}", fact("backup"), fact("alerts")),
        )
        .commit();
    assert_eq!(open(&fleet, "--set backup=nightly"), ["alerts=on"]);
    fleet.run(&format!("{ADD} --set backup=nightly")).ok();
    assert!(
        fleet
            .show(BRANCH, EAST)
            .ends_with("backup: nightly\n  alerts: on\n  more: {backup: on}\n")
    );
}

#[test]
fn a_whole_url_is_refused_for_the_password_in_one() {
    let fleet = fleet_with(["url: amqp://app:hush@queue", "", ""]);
    let run = fleet
        .run(&format!("{ADD} --set url=amqp://app:sesame@queue"))
        .exits(2);
    assert!(
        !run.says("only the `***` in `amqp://app:***@queue`")
            .stderr
            .contains("sesame")
    );
}

#[test]
fn a_load_balancers_address_is_held_against_those_under_any_other_key() {
    let fleet = fleet_with([
        "loadBalancerIP: 192.0.2.1",
        "mail: {loadBalancerIP: 192.0.2.2}",
        "",
    ]);
    let rules = |address: &str| {
        each(
            &fleet.findings(&format!("{ADD} --dry-run --set loadBalancerIP={address}")),
            "rule",
        )
    };
    assert_eq!(
        (rules("192.0.2.2"), rules("192.0.2.3")),
        (vec!["answer-taken".to_owned()], vec![])
    );
}

#[test]
fn an_address_that_another_cluster_has_under_another_key_is_reported() {
    let fleet = fleet_with([
        "broker: 192.0.2.1",
        "broker: 192.0.2.2\nmedia: 192.0.2.9",
        "broker: 192.0.2.3",
    ]);
    let found = fleet.findings(&format!("{ADD} --dry-run --set broker=192.0.2.9"));
    assert!(
        each(&found, "message")[0].starts_with("south-1 has this broker already"),
        "{found}"
    );
}

#[test]
fn an_answer_to_a_list_of_addresses_changes_its_first_and_leaves_the_next() {
    let fleet = fleet_with([
        "join: 192.0.2.1,192.0.2.2,192.0.2.11",
        "join: 192.0.2.3,192.0.2.4,192.0.2.12",
        "join: 192.0.2.5,192.0.2.6,192.0.2.13",
    ]);
    fleet
        .run(&format!("{ADD} --set join=192.0.2.7"))
        .ok()
        .says("(--replace)  192.0.2.2 ");
    fleet
        .run("add --cluster east-2 --amend --set join=192.0.2.8")
        .ok()
        .says("join is now `192.0.2.8`, in 1 place.");
}
