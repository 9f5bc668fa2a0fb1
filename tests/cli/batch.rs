//! `add --from`.

use crate::support::{Dir, each, fleets, snapshot};

const CLEAN: &str = "env,cluster,app,without,set\nprd,a,\"hello,traefik\",,\nstg,0123,,fluent-bit,external-dns.provider=google\ndev,no,,,\n";

fn batch(fleet: &Dir, flags: &str, input: impl AsRef<[u8]>) -> crate::support::Run {
    fleet.run_with(&format!("add --from - {flags}"), input.as_ref())
}

#[test]
fn one_branch_for_each_base_holds_what_single_runs_would() {
    let fleet = fleets::ours();
    let report = batch(&fleet, "--format json", CLEAN).ok().json();
    assert_eq!(each(&report["changes"], "base"), ["main", "develop"]);
    let branches = each(&report["changes"], "branch");
    assert_eq!(
        each(
            &batch(&fleet, "--format json", CLEAN).json()["changes"],
            "status"
        ),
        ["unchanged"; 2]
    );

    let singly = fleet.cloned("singly", "--bare");
    singly
        .run("add --env prd --cluster a --app hello --app traefik")
        .ok();
    assert_eq!(singly.added("onboard/prd/a"), fleet.added(&branches[0]));

    fleet.git(&format!("merge --quiet {}", branches[0]));
    assert_eq!(
        each(
            &batch(&fleet, "--format json", CLEAN).json()["changes"],
            "status"
        ),
        ["exists", "unchanged"]
    );
    batch(&fleet, "--branch mine", CLEAN)
        .exits(2)
        .says("are for one base");
}

#[test]
fn every_format_and_spreadsheet_habit_gives_the_same_change() {
    let fleet = fleets::ours();
    let planned = |input: &[u8]| batch(&fleet, "--dry-run", input).ok().to_string();
    let clean = planned(CLEAN.as_bytes());
    assert!(
        clean.contains("+  name: \"0123\"") && clean.contains("+  name: google"),
        "{clean}"
    );
    let utf16 = format!(
        "\u{feff}{}",
        CLEAN.replace(',', "\t").replace("hello\t", "hello,")
    );
    assert_eq!(
        planned(
            &utf16
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>()
        ),
        clean
    );
    let forms = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace(',', ";"),
        CLEAN.replace("hello,", "hello\u{a0}").replace("dev,", "dev\u{a0},"),
        CLEAN.replace("env,cluster,app", " Env , CLUSTER,App ").replace("stg,", " Staging ,"),
        format!("New clusters,,,,\n,,,,\n{}\n\n", CLEAN.replace("\ndev", "\n,,,,\n\ndev")),
        CLEAN.replace('\n', ",,\n").trim_end().to_owned(),
        "- {env: prd, cluster: a, app: [hello, traefik]}\n- env: stg\n  cluster: 0123\n  without: fluent-bit\n  set: {external-dns.provider: google}\n- {env: dev, cluster: no}\n".to_owned(),
        r#"[{"env": "prd", "cluster": "a", "app": ["traefik", "hello"], "like": null},
            {"env": "stg", "cluster": "0123", "without": ["fluent-bit"], "set": ["external-dns.provider=google"]},
            {"env": "dev", "cluster": "no", "strict": false}]"#.to_owned(),
    ];
    for form in forms {
        assert_eq!(planned(form.as_bytes()), clean, "{form}");
    }
}

#[test]
fn every_fault_is_reported_with_its_line_and_nothing_is_committed() {
    let fleet = fleets::ours();
    fleet.merged("add --env stg --cluster taken").switch("main");
    let before = (fleet.state(), fleet.git("count-objects"));
    let inputs = [
        (
            "env,cluster,destinaton\nprd,fine,\nprod1,a,\nprd,B_1,\n\nstg,twin,\ndev,twin,\nprd,fine,\n,lonely,\ndev,taken,\n",
            2,
        ),
        (
            "- {env: prd, cluster: a, aps: [hello]}\n- env: prd\n  cluster: b\n  kind: apps\n- just text\n",
            2,
        ),
        ("env,cluster,app\nprd,fine,\nprd,a,helo\ndev,taken,\n", 1),
        (
            "env,cluster,destination\nint,fine,\nprd,a,same\nprd,b,same\n",
            1,
        ),
        ("", 2),
    ];
    let said = inputs.map(|(input, code)| batch(&fleet, "", input).exits(code).to_string());
    snapshot("batch_faults", said.join("\n"));
    assert_eq!((fleet.state(), fleet.git("count-objects")), before);
}

#[test]
fn a_cluster_waits_on_one_branch_at_a_time() {
    let fleet = fleets::ours();
    let first = batch(&fleet, "", "env,cluster\nstg,a\nstg,b\n").ok().stdout;
    let changes = &batch(
        &fleet,
        "--format json",
        "env,cluster\nstg,a\nstg,b\nstg,c\n",
    )
    .ok()
    .json()["changes"];
    assert_eq!(each(changes, "branch"), ["onboard/stg/c", first.trim()]);
    assert_eq!(each(changes, "status"), ["created", "unchanged"]);
    assert_eq!(fleet.run("add --env stg --cluster a").ok().stdout, first);
    fleet
        .run("add --env stg --cluster a --app hello")
        .exits(1)
        .says("with other answers");
    fleet
        .run("add --env dev --cluster b")
        .exits(1)
        .says(&format!("in the review branch {first}"));
    fleet.run("add --env stg --cluster a --kind apps").ok();
}

#[test]
fn a_batch_holds_no_row_that_was_dropped_or_squashed() {
    let fleet = fleets::ours();
    let branch = batch(&fleet, "", "env,cluster\nstg,kept\nstg,dropped\n")
        .ok()
        .stdout;
    fleet.switch(&branch).git("rm -r --quiet *dropped*");
    fleet
        .commit()
        .switch("develop")
        .git(&format!("merge --quiet --squash {branch}"));
    fleet
        .commit()
        .merged("remove --env stg --cluster kept --yes");
    for line in [
        "add --env stg --cluster dropped",
        "add --env dev --cluster kept",
    ] {
        assert_eq!(fleet.json(0, line)["changes"][0]["status"], "created");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let fleet = fleets::ours();
    let rows: String = (0..10_001).map(|row| format!("prd,c{row}\n")).collect();
    batch(&fleet, "", format!("env,cluster\n{rows}"))
        .exits(2)
        .says("limit of 10000 rows");
    batch(&fleet, "", "#".repeat(5 << 20))
        .exits(2)
        .says("limit of 4 MiB");
    fleet
        .run("add --from nowhere.csv")
        .exits(2)
        .says("--from nowhere.csv");
}

#[test]
fn no_branch_is_made_until_every_commit_is_written() {
    let fleet = fleets::ours();
    fleet.git("config commit.gpgsign true");
    let signs_once = "cat >/dev/null; [ ! -e ../signed ] || exit 2; : >../signed; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature";
    fleet.root().script("bin/gpg", signs_once);
    batch(&fleet, "", CLEAN)
        .exits(3)
        .says("nothing was committed");
    assert!(fleet.root().path.join("signed").exists());
    assert_eq!(fleet.git("branch --list onboard*"), "");
}
