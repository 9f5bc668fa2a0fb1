//! Modelling a cluster on a sibling.

mod hazards;
mod mistakes;
mod passwords;
mod review_list;
mod whole_values;

use crate::support::fleets::{self, NORTH, NORTH_PARENT, NORTH_VALUES, UNITS};
use crate::support::{Dir, URL, each, snapshot};

const EAST: &str = "k8s-east-prd-eu1";
const ADD: &str = "add --env prd --cluster k8s-east-prd-eu1 --like k8s-north-prd-eu1";
const BRANCH: &str = "onboard/prd/k8s-east-prd-eu1";

/// Gives each of the three clusters of `env` the override `file`, with `UNIT` and `CLUSTER` filled
/// in.
fn on_every_cluster(fleet: &Dir, env: &str, file: &str, texts: [&str; 3]) {
    for (unit, text) in UNITS.iter().zip(texts) {
        let cluster = format!("k8s-{unit}-{env}-eu1");
        let text = text.replace("CLUSTER", &cluster).replace("UNIT", unit);
        fleet.write(&format!("overrides/{cluster}/{file}"), text);
    }
    fleet.commit();
}

fn on_north(fleet: &Dir, file: &str, text: &str) {
    fleet.write(&format!("overrides/{NORTH}/{file}"), text);
}

fn on_east(fleet: &Dir, file: &str) -> String {
    fleet.show(BRANCH, &format!("overrides/{EAST}/{file}"))
}

/// The review list of a run that succeeds.
fn listed(fleet: &Dir, line: &str) -> Vec<String> {
    each(
        &fleet.run(&format!("{line} --format json")).ok().json()["findings"],
        "token",
    )
}

/// Without the two apps whose address and id are always listed.
fn listed_for_east(fleet: &Dir) -> Vec<String> {
    listed(fleet, &format!("{ADD} --without logs,scaler"))
}

#[test]
fn a_copy_across_units_or_envs_leaves_no_trace_of_the_sibling() {
    let fleet = fleets::team();
    for (env, branch) in [("prd", "main"), ("stg", "develop"), ("int", "pre-prod")] {
        let cluster = format!("k8s-east-{env}-eu1");
        let tokens = listed(
            &fleet,
            &format!("add --env {env} --cluster {cluster} --like {NORTH}"),
        );
        assert_eq!(
            tokens,
            ["203.0.113.40", "5e0b7740-91c4-4d2a-8f36-2b7a90c1de44"]
        );
        let review = format!("onboard/{env}/{cluster}");
        let written = fleet.added(&review);
        assert!(
            !written.contains("north") && (env == "prd" || !written.contains("prd")),
            "{written}"
        );
        assert!(
            written.contains(&format!("targetRevision: {branch}\n")),
            "{written}"
        );
        assert!(
            written.contains(&format!("namespace: east-{env}-logs\n")),
            "{written}"
        );
        // What was left on the review list is found again.
        let rules = each(
            &fleet.json(0, &format!("check --ref {review}"))["findings"],
            "rule",
        );
        assert_eq!(rules, ["shared-identity"; 2]);
    }
}

#[test]
#[ignore = "needs Helm"]
fn and_renders() {
    let fleet = fleets::team().with_helm();
    for env in ["prd", "stg", "int", "admin"] {
        let branch = fleet
            .run(&format!(
                "add --env {env} --cluster k8s-east-{env}-eu1 --like {NORTH} --without logs,scaler"
            ))
            .ok();
        let report = fleet.json(0, &format!("check --render --ref {}", branch.stdout.trim()));
        assert_eq!(each(&report["findings"], "message"), [""; 0]);
    }
}

#[test]
fn the_closest_sibling_is_taken_unasked_and_named() {
    let fleet = fleets::team();
    let run = fleet.run("add --env stg --cluster k8s-west-stg-eu2").ok();
    let branch = run.stdout.trim();
    snapshot(
        "like",
        format!(
            "{run}--- commit\n{}\n\n{}",
            fleet.git(&format!("log -1 --format=%B {branch}")),
            fleet.added(branch)
        ),
    );
}

#[test]
fn on_our_chart_the_catalogs_own_text_is_nothing_to_review() {
    let fleet = fleets::ours();
    fleet.merged("add --env prd --cluster edge-1");
    let report = fleet.json(0, "add --env prd --cluster edge-2 --like edge-1");
    assert_eq!(each(&report["findings"], "message"), [""; 0]);
}

#[test]
fn the_first_apps_file_takes_none_of_the_infra_entries() {
    let fleet = fleets::team();
    fleet
        .run("add --env dev --cluster k8s-west-dev-eu1 --kind apps")
        .ok()
        .says("none of its apps");
    snapshot(
        "like_first_apps_file",
        fleet.added("onboard-apps/dev/k8s-west-dev-eu1"),
    );
}

#[test]
fn files_are_copied_as_bytes_with_their_modes() {
    let fleet = fleets::team();
    let text =
        |cluster: &str| format!("\u{feff}---\r\n# {cluster}\r\nz:   &z [1,2]  # why\r\na: *z");
    on_north(&fleet, "certs/values.yaml", &text(NORTH));
    fleet.script(
        &format!("overrides/{NORTH}/certs/renew.sh"),
        &format!("renew {NORTH}"),
    );
    fleet.write(
        &format!("overrides/{NORTH}/certs/root.der"),
        b"\x30\x82\xff\x00",
    );
    let link = fleet.path.join(format!("overrides/{NORTH}/certs/dns.yaml"));
    std::os::unix::fs::symlink(format!("../../{NORTH}/dns/values.yaml"), link).unwrap();
    fleet.commit().run(ADD).ok();

    assert_eq!(on_east(&fleet, "certs/values.yaml"), text(EAST));
    assert_eq!(
        on_east(&fleet, "certs/renew.sh"),
        format!("#!/bin/sh\nrenew {EAST}\n")
    );
    assert_eq!(
        on_east(&fleet, "certs/dns.yaml"),
        format!("../../{EAST}/dns/values.yaml")
    );
    let listing = |format: &str, cluster: &str, file: &str| {
        fleet.git(&format!(
            "ls-tree --format=%({format}) {BRANCH} overrides/{cluster}/certs/{file}"
        ))
    };
    assert_eq!(
        listing("objectmode", EAST, ""),
        "120000\n100755\n100644\n100644"
    );
    assert_eq!(
        listing("objectname", EAST, "root.der"),
        listing("objectname", NORTH, "root.der")
    );
}

#[test]
fn secrets_are_steps_for_the_user_and_never_copied() {
    let fleet = fleets::team();
    let secrets = [
        (
            "dns/a.yaml",
            "token: ENC[AES256_GCM,data:hunter2]\nsops: {mac: x}\n",
        ),
        (
            "dns/b.yaml",
            "kind: SealedSecret\nspec:\n  encryptedData: {token: hunter2}\n",
        ),
        (
            "dns/c.yaml",
            "kind: ConfigMap\n---\nkind: Secret\nstringData: {token: hunter2}\n",
        ),
        (
            "dns/e.yaml",
            "extra:\n  - |\n    kind: \"SealedSecret\"\n    spec: {token: hunter2}\n",
        ),
        ("dns/local.env", "LEVEL=info\nDB_PASSWORD=hunter2\n"),
    ];
    secrets
        .iter()
        .for_each(|(file, text)| on_north(&fleet, file, text));
    on_north(&fleet, "dns/d.yaml", "ref: {kind: Secret, name: token}\n");
    let report = fleet
        .commit()
        .json(0, &format!("{ADD} --without logs,scaler"));
    assert_eq!(each(&report["findings"], "rule"), ["secret-not-copied"; 5]);
    assert_eq!(
        each(&report["findings"], "path"),
        secrets.map(|(file, _)| format!("overrides/{EAST}/{file}"))
    );
    assert!(
        !fleet.added(BRANCH).contains("hunter2") && on_east(&fleet, "dns/d.yaml").contains("token")
    );
}

#[test]
fn an_app_that_another_cluster_runs_is_borrowed() {
    let fleet = fleets::team();
    fleet.merged("app remove scaler --env prd --cluster k8s-north-prd-eu1 --yes");
    let tokens = listed(&fleet, &format!("{ADD} --without logs --app scaler"));
    assert_eq!(tokens, ["5e0b7742-91c4-4d2a-8f36-2b7a90c1de44"]);
    let values = fleet.show(BRANCH, &NORTH_VALUES.replace(NORTH, EAST));
    assert!(
        values.ends_with(&format!("    valuesDir: overrides/{EAST}/scaler\n")),
        "{values}"
    );
}

#[test]
fn an_app_whose_chart_has_not_reached_the_branch_is_named() {
    let fleet = fleets::team();
    fleets::write_chart(fleet.switch("develop"), "mesh");
    fleet
        .commit()
        .merged("app add mesh --env stg --cluster k8s-north-stg-eu1");
    let add = format!("add --env prd --cluster {EAST} --like k8s-north-stg-eu1");
    fleet
        .run(&add)
        .exits(1)
        .says("main lacks charts/mesh")
        .says("--without mesh");
    fleet.run(&format!("{add} --without mesh")).ok();
}

#[test]
fn the_printed_replace_settles_an_item_and_strict_refuses_what_is_left() {
    let fleet = fleets::team();
    let strict = format!("{ADD} --strict");
    fleet
        .run(&strict)
        .exits(1)
        .says("--set gateway=…")
        .says("2 copied values left to review");
    fleet
        .run(&format!("{ADD} --replace 203.0.113.4=1"))
        .exits(2)
        .says("nothing copied has that text");
    fleet.run(ADD).ok();
    fleet
        .run(&strict)
        .exits(1)
        .says("has copied values left to review");
    fleet.git(&format!("branch -D {BRANCH}"));
    let id = "5e0b7740-91c4-4d2a-8f36-2b7a90c1de44";
    let settled = format!("{strict} --replace 203.0.113.40=203.0.113.7 --replace {id}={id}");
    assert_eq!(listed(&fleet, &settled), [""; 0]);
    assert_eq!(
        on_east(&fleet, "logs/values.yaml"),
        "gateway: 203.0.113.7:5140 # in this cluster's network\n"
    );
    assert!(on_east(&fleet, "scaler/values.yaml").contains(id));
}

#[test]
fn a_word_that_differs_everywhere_is_listed_and_what_all_share_is_not() {
    let fleet = fleets::team();
    let texts = [("otter", "small", "1Gi", true), ("heron", "small", "2Gi", false), ("lynx", "large", "4Gi", true)].map(
        |(pager, tier, memory, debug)| {
            format!("pager: {pager}\nntp: 192.0.2.123\ntier: {tier}\nmemory: {memory}\ndebug: {debug}\nalso: [{pager}]\n")
        },
    );
    on_every_cluster(
        &fleet,
        "prd",
        "certs/values.yaml",
        texts.each_ref().map(String::as_str),
    );
    for (env, branch) in [("stg", "develop"), ("dev", "develop"), ("int", "pre-prod")] {
        on_every_cluster(
            fleet.switch(branch),
            env,
            "certs/values.yaml",
            ["ntp: 192.0.2.123\n"; 3],
        );
    }
    let findings = &fleet.json(0, &format!("{ADD} --without logs,scaler"))["findings"];
    assert_eq!(
        [each(findings, "rule"), each(findings, "token")],
        [["review-word"], ["otter"]]
    );
    assert_eq!(
        (&findings[0]["line"], &findings[0]["related"][0]["line"]),
        (&1.into(), &6.into())
    );
    let hint = findings[0]["hint"].as_str().unwrap();
    assert!(hint.contains("heron") && hint.contains("lynx"), "{hint}");
}

#[test]
fn hosts_in_a_domain_of_the_siblings_own_are_one_item() {
    let fleet = fleets::team();
    let hosts = |domain: &str| format!("[a.{domain}, b.{domain}, c.{domain}]");
    let text = format!(
        "own: {}\nmixed: {}\nowner: ops@example.io\n",
        hosts("heron.example.org"),
        hosts("example.com")
    );
    on_every_cluster(
        &fleet,
        "prd",
        "certs/values.yaml",
        [&text, "mixed: [d.example.com]\n", ""],
    );
    assert_eq!(
        listed_for_east(&fleet),
        [
            "heron.example.org",
            "a.example.com",
            "b.example.com",
            "c.example.com"
        ]
    );
}

#[test]
fn shared_files_that_mention_the_sibling_are_listed() {
    let fleet = fleets::team();
    fleet
        .write("alerts/routes.yaml", format!("routes:\n  - {NORTH}\n"))
        .write("alerts/other.yaml", format!("{NORTH}2\n"));
    fleet
        .write("docs/example.md", NORTH)
        .write("docs/fleet.md", format!("{NORTH}, k8s-west-prd-eu1"));
    let findings = &fleet
        .commit()
        .json(0, &format!("{ADD} --without logs,scaler"))["findings"];
    assert_eq!(each(findings, "rule"), ["shared-file"; 2]);
    assert_eq!(
        each(findings, "path"),
        ["alerts/routes.yaml", "docs/fleet.md"]
    );
}

#[test]
fn what_the_siblings_parent_has_beyond_the_template_is_said() {
    let fleet = fleets::team();
    fleet
        .edit(
            NORTH_PARENT,
            "spec:\n",
            "spec:\n  syncPolicy: {automated: {}}\n",
        )
        .commit();
    fleet
        .run(ADD)
        .ok()
        .says("warning[parent-differs]")
        .says("has more than the template writes: spec.syncPolicy");
    assert!(!fleet.added(BRANCH).contains("syncPolicy"));
}
