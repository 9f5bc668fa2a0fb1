//! Edits keep what they do not mean to change, and a dry run's patch gives what the commit would.

use crate::support::Dir;
use crate::support::fleets::{self, NORTH, NORTH_VALUES};

const BORROWER: &str = "values/int/incubator-infra-borrower-1-values.yaml";
const WHICH: &str = "--env int --cluster borrower-1 --yes";

/// The borrower's values after it has taken the app `extra` from the lender's.
fn borrowed(fleet: &Dir, borrower: &str, lender: &str) -> String {
    fleet
        .switch("pre-prod")
        .write(BORROWER, borrower)
        .write(&BORROWER.replace("borrower", "lender"), lender);
    fleet
        .commit()
        .merged(&format!("app add extra {WHICH}"))
        .read(BORROWER)
}

#[test]
fn a_borrowed_entry_stays_a_block_and_means_the_same() {
    let with_aliases = "edge: &edge {wall: theirs}\nsize: &size 2\nappSpec:\n  - name: extra # why\n    notes:\n      <<: *edge\n    size: *size\n";
    let fleet = fleets::team();
    for (borrower, lender, expected) in [
        (
            "edge: &edge {wall: ours}\nappSpec:\n- name: a\n",
            with_aliases,
            "edge: &edge {wall: ours}\nappSpec:\n- name: a\n- name: extra # why\n  notes:\n    <<: *edge\n  size: 2\n",
        ),
        (
            "appSpec:\n- name: a\nlate: &edge {wall: ours}\n",
            with_aliases,
            "appSpec:\n- name: a\n- name: extra # why\n  notes:\n    <<:\n      wall: theirs\n  size: 2\nlate: &edge {wall: ours}\n",
        ),
        (
            "appSpec:\n- name: a\n",
            "appSpec: [{name: extra, ports: [1, {b: c}]}]",
            "appSpec:\n- name: a\n- name: extra\n  ports:\n    - 1\n    - b: c\n",
        ),
        (
            "appSpec:\n- name: a",
            "appSpec:\n- name: extra\n  note: |\n    text\n",
            "appSpec:\n- name: a\n- name: extra\n  note: |\n    text\n",
        ),
        (
            "appSpec:\n- name: a\n",
            "appSpec:\n- name: extra\n  note: |\n    text",
            "appSpec:\n- name: a\n- name: extra\n  note: text\n",
        ),
    ] {
        assert_eq!(borrowed(&fleet, borrower, lender), expected);
    }
}

#[test]
fn comments_in_an_empty_list_survive_a_round_trip() {
    let fleet = fleets::team();
    for empty in [
        "appSpec: [\n  # paused\n  ]\n",
        "appSpec: [ # paused\r\n  ] # too\r\n",
    ] {
        assert!(borrowed(&fleet, empty, "appSpec:\n- name: extra\n").contains("{name: extra}"));
        assert_eq!(
            fleet
                .merged(&format!("app remove extra {WHICH}"))
                .read(BORROWER),
            empty
        );
    }
}

#[test]
fn the_block_scalar_above_a_removed_entry_keeps_its_line_break() {
    let fleet = fleets::team();
    fleet
        .switch("pre-prod")
        .write(
            BORROWER,
            "appSpec:\n- name: a\n  note: |\n    text\n- name: b",
        )
        .commit();
    assert_eq!(
        fleet
            .merged(&format!("app remove b {WHICH}"))
            .read(BORROWER),
        "appSpec:\n- name: a\n  note: |\n    text\n"
    );
}

#[test]
fn git_applies_the_patch_of_a_dry_run() {
    let fleet = fleets::team();
    let file = |name: &str| format!("overrides/{NORTH}/dns/{name}");
    fleet
        .write(&file("empty.yaml"), "")
        .write(&file("crlf é.yaml"), "a: 1\r\nurl: https://u:p@example.com");
    fleet
        .write(&file("root.der"), b"\x30\xff\x00")
        .write(&file("latin.txt"), b"\xe9\x1b[0m\n");
    fleet
        .link(&file("link.yaml"), "values.yaml")
        .script(&file("run.sh"), "true");
    fleet.commit();
    for command in [
        format!("add --env prd --cluster east-1 --like {NORTH}"),
        format!("app remove dns --env prd --cluster {NORTH}"),
        format!("remove --env prd --cluster {NORTH}"),
    ] {
        let applied = fleet
            .sh(&format!(
                "incubate {command} --dry-run | git apply --index; git write-tree"
            ))
            .ok()
            .stdout;
        fleet.git("reset --quiet --hard");
        let branch = fleet.run(&format!("{command} --yes")).ok().stdout;
        assert_eq!(
            applied.trim(),
            fleet.git(&format!("rev-parse {}^{{tree}}", branch.trim())),
            "{command}"
        );
    }
}

#[test]
fn a_block_scalar_that_ends_the_file_without_a_line_break_stays_so() {
    let fleet = fleets::team();
    let ending = "note: |\n  text";
    fleet
        .write(NORTH_VALUES, fleet.read(NORTH_VALUES) + ending)
        .commit();
    let merged = fleet.merged(&format!("app remove dns --env prd --cluster {NORTH} --yes"));
    assert!(merged.read(NORTH_VALUES).ends_with(ending));
}
