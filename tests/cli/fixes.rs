//! `check --fix` loses nothing, and changes only the value that a finding is about.

use std::os::unix::fs::PermissionsExt;

use crate::support::fleets::{self, NORTH_VALUES};
use crate::support::shapes::Shape;
use crate::support::{Dir, each};

const FILE: &str = "clusters/north-1/dns.yaml";
const OTHER: &str = "clusters/south-1/dns.yaml";

fn with_sync_policy(policy: &str) -> Dir {
    let fleet = Shape::PlainFolders.fleet();
    fleet.edit(FILE, "syncPolicy:\n    automated: {}", policy);
    fleet
}

/// There is a finding, it says that it cannot be fixed, and `--fix` leaves `file` alone.
#[track_caller]
fn assert_only_suggested(fleet: &Dir, file: &str) {
    let (before, findings) = (fleet.read(file), fleet.findings("check"));
    let fixable: Vec<_> = findings
        .as_array()
        .unwrap()
        .iter()
        .map(|one| &one["fixable"])
        .collect();
    assert!(
        !fixable.is_empty() && fixable.iter().all(|is| **is == false),
        "{findings:#}"
    );
    fleet.findings("check --fix");
    assert_eq!(fleet.read(file), before);
}

#[test]
fn a_write_that_fails_leaves_every_file_as_it_was() {
    let fleet = Shape::PlainFolders.fleet();
    for file in [FILE, OTHER] {
        fleet.edit(file, "Revision: main", "Revision: 1.10");
    }
    fleet.write(OTHER, fleet.read(OTHER) + &"# not committed\n".repeat(500));
    let before = fleet.state();
    // The limit on a file's size stands for a full disk. The first file fits, and the second does not.
    fleet
        .sh("trap '' XFSZ; ulimit -f 4; incubate check --fix")
        .exits(3)
        .says(&format!("{OTHER}: File too large"));
    assert_eq!(fleet.state(), before);
}

#[test]
fn a_fixed_file_keeps_its_permissions() {
    let fleet = with_sync_policy("syncPolicy: {syncOptions: [createnamespace=true]}");
    let path = fleet.path.join(FILE);
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o750)).unwrap();
    fleet.run("check --fix --strict").ok();
    assert!(fleet.read(FILE).contains("[CreateNamespace=true]"));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn nothing_that_deletes_is_switched_on() {
    for policy in [
        "syncPolicy: {automated: {Prune: true}}",
        "syncPolicy: {automated: {prune: true, allow_empty: yes}}",
        "syncPolicy: {syncOptions: [replace=true, force=true]}",
        "syncpolicy: {automated: {prune: true}}",
        "syncPolicy: {Automated: {}, syncOptions: [Force=true]}",
    ] {
        assert_only_suggested(&with_sync_policy(policy), FILE);
    }
    let fleet = Shape::PlainFolders.fleet();
    assert_only_suggested(fleet.edit(FILE, "finalizers", "Finalizers"), FILE);
    fleet
        .run("check")
        .prints("did you mean `finalizers`? That can make Argo CD delete something");
}

#[test]
fn a_slip_that_contradicts_its_neighbour_is_not_fixed() {
    for policy in [
        "syncPolicy: {automated: {selfheal: true, self_heal: false}}",
        "syncPolicy: {syncOptions: [Validate=true, validate=false]}",
    ] {
        assert_only_suggested(&with_sync_policy(policy), FILE);
    }
}

#[test]
fn a_value_that_an_alias_shares_is_not_fixed() {
    let fleet = with_sync_policy("revisionHistoryLimit: *n");
    fleet.edit(FILE, "spec:", "  labels: {tier: &n 3}\nspec:");
    assert_only_suggested(&fleet, FILE);
}

#[test]
fn a_manifest_is_fixed_after_a_byte_order_mark_and_not_after_a_tag() {
    let fleet = Shape::PlainFolders.fleet();
    let with_revision = |revision: &str| {
        format!(
            "\u{feff}{}",
            fleet.show("main", FILE).replace("main", revision)
        )
    };
    fleet
        .write(FILE, with_revision("1.10"))
        .run("check --fix")
        .ok();
    assert_eq!(fleet.read(FILE), with_revision("\"1.10\""));
    assert_only_suggested(fleet.write(FILE, with_revision("!!float 1.10")), FILE);
}

#[test]
fn a_no_break_space_is_mended_in_the_indentation_and_left_in_text() {
    let fleet = fleets::team();
    let (clean, text) = (
        fleet.read(NORTH_VALUES),
        "banner: |\n  Attention:\u{a0}ici\n",
    );
    fleet.write(
        NORTH_VALUES,
        format!("{clean}{text}notes:\n\u{a0}\u{a0}owner: us\n"),
    );
    assert_eq!(
        each(&fleet.json(0, "check --fix")["fixed"], "rule"),
        ["no-break-space"]
    );
    assert_eq!(
        fleet.read(NORTH_VALUES),
        format!("{clean}{text}notes:\n  owner: us\n")
    );
    fleet.write(NORTH_VALUES, format!("{clean}sync:\n  prune:\u{a0}true\n"));
    assert_only_suggested(&fleet, NORTH_VALUES);
}
