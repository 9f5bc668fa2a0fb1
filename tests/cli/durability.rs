//! Whatever goes wrong, the repository stays sound, and every branch is whole or absent.

use std::collections::BTreeMap;

use std::process::Stdio;
use std::time::{Duration, Instant};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::{BINARY, Dir, fleets};

const BATCH: &str = "add --from ../batch.csv";

fn fleet_with_batch() -> Dir {
    let fleet = fleets::ours();
    fleet.root().write(
        "batch.csv",
        "env,cluster\nprd,a\nprd,b\nstg,c\ndev,d\nint,e\nint,f\n",
    );
    fleet
}

/// Each review branch with its tree.
fn review_branches(fleet: &Dir) -> BTreeMap<String, String> {
    let listed =
        fleet.git("for-each-ref '--format=%(refname:short) %(tree)' refs/heads/onboard-batch");
    listed
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(name, tree)| (name.to_owned(), tree.to_owned()))
        .collect()
}

/// The branches of an undisturbed run, which is made in a clone.
fn whole_branches(fleet: &Dir) -> BTreeMap<String, String> {
    let reference = fleet.cloned("reference", "--bare");
    reference.run(BATCH).ok();
    review_branches(&reference)
}

fn assert_sound(fleet: &Dir, whole: &BTreeMap<String, String>) {
    fleet.git("fsck --strict --no-dangling");
    for (name, tree) in review_branches(fleet) {
        assert_eq!(whole.get(&name), Some(&tree), "{name} is not whole");
    }
}

/// Runs again, as a user would: if it names a lock, that is deleted first.
fn finish_the_job(fleet: &Dir) {
    let run = fleet.run(BATCH);
    match run.stderr.split_once("is locked by ") {
        Some((_, rest)) if run.code == 3 => {
            std::fs::remove_file(rest.lines().next().unwrap()).unwrap();
            fleet.run(BATCH).ok()
        }
        _ => run.ok(),
    };
}

#[test]
fn two_hundred_kills_lose_nothing() {
    let fleet = fleet_with_batch();
    let whole = whole_branches(&fleet);
    let (mut random, mut duration, mut cut_short) = (
        TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]),
        Duration::ZERO,
        0,
    );
    // The first round is not killed; it tells how long a run takes here.
    while cut_short < 200 {
        let started = Instant::now();
        let mut child = fleet
            .command("incubate")
            .args(BATCH.split(' '))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        if !duration.is_zero() {
            std::thread::sleep(
                duration.mul_f64(f64::from(random.next_u32()) / f64::from(u32::MAX)),
            );
            child.kill().unwrap();
        }
        match child.wait().unwrap().code() {
            Some(_) => {
                duration = if duration.is_zero() {
                    started.elapsed()
                } else {
                    duration.mul_f64(0.9)
                }
            }
            None => cut_short += 1,
        }
        assert_sound(&fleet, &whole);
        finish_the_job(&fleet);
        assert_eq!(review_branches(&fleet), whole);
        fleet.git(&format!(
            "branch -D {}",
            whole.keys().cloned().collect::<Vec<_>>().join(" ")
        ));
        // Otherwise later rounds would find every object written already.
        fleet.git("prune --expire=now");
    }
}

#[test]
fn a_stale_lock_is_named_and_never_deleted() {
    let fleet = fleet_with_batch();
    let whole = whole_branches(&fleet);
    let lock = format!(
        ".git/refs/heads/{}.lock",
        whole.keys().find(|name| name.contains("develop")).unwrap()
    );
    fleet.write(&lock, "");
    fleet.run(BATCH).exits(3).says(&lock);
    assert!(fleet.path.join(&lock).exists());
    assert_sound(&fleet, &whole);
    std::fs::remove_file(fleet.path.join(&lock)).unwrap();
    fleet.run(BATCH).ok();
    assert_eq!(review_branches(&fleet), whole);
}

pub fn assert_one_of_many_wins(fleet: &Dir) {
    let start = |number: usize| {
        let line = format!("add --env prd --cluster contested --destination place-{number}");
        fleet
            .command("incubate")
            .args(line.split(' '))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let runs: Vec<_> = (0..16).map(start).collect();
    let codes: Vec<_> = runs
        .into_iter()
        .map(|mut run| run.wait().unwrap().code().unwrap())
        .collect();
    let winner = codes.iter().position(|code| *code == 0).unwrap();
    assert_eq!(
        codes.iter().filter(|code| **code == 1).count(),
        15,
        "{codes:?}"
    );
    assert!(
        fleet
            .added("onboard/prd/contested")
            .contains(&format!("destination: place-{winner}\n"))
    );
    fleet.git("fsck --strict");
}

#[test]
fn of_sixteen_runs_with_different_answers_one_wins() {
    assert_one_of_many_wins(&fleets::ours());
}

/// Runs `script` where it may mount, with `$REPO` a copy of the fleet on a small file system of its
/// own.
fn on_small_disk(fleet: &Dir, script: &str) -> Dir {
    let root = fleet
        .root()
        .with_programs(&["unshare", "mount", "cp", "rm", "mkdir"]);
    let prelude = format!(
        "mkdir disk; mount -t tmpfs -o size=8m none disk; cp -a fleet batch.csv disk; cd disk/fleet; run() {{ {BINARY} {BATCH}; }}"
    );
    let whole =
        format!("{prelude}\n{script}\ngit fsck --strict --no-dangling; run; cp -a . ../../after");
    root.finish(
        root.command("unshare")
            .args(["--map-root-user", "--mount", "sh", "-ec", &whole]),
        b"",
    )
    .ok();
    root.join("after")
}

#[test]
#[ignore = "needs Linux user and mount namespaces, for a real full disk"]
fn a_full_disk_loses_nothing() {
    let fleet = fleet_with_batch();
    let whole = whole_branches(&fleet);
    // One page more is free each round, so the disk fills at every write in turn.
    let script = "head -c 9000000 /dev/zero > ../filler || true; size=$(cat ../filler | wc -c); failures=0
        until run; do
            [ $? = 3 ] || exit 9
            git fsck --strict --no-dangling
            git for-each-ref '--format=%(refname:short) %(tree)' refs/heads/onboard-batch >> ../../seen
            failures=$((failures + 1)); size=$((size - 4096)); truncate -s $size ../filler
        done
        [ $failures -gt 10 ]; rm ../filler";
    let fleet = fleet.with_programs(&["wc", "truncate"]);
    assert_eq!(review_branches(&on_small_disk(&fleet, script)), whole);
    for (name, tree) in fleet
        .root()
        .read("seen")
        .lines()
        .filter_map(|line| line.split_once(' '))
    {
        assert_eq!(whole[name], tree);
    }
}

#[test]
#[ignore = "needs Linux user and mount namespaces, for a real read-only file system"]
fn a_read_only_repository_loses_nothing() {
    let fleet = fleet_with_batch();
    let whole = whole_branches(&fleet);
    let script = "mount -o remount,bind,ro ..; code=0; run || code=$?; [ $code = 3 ]
        [ -z \"$(git for-each-ref refs/heads/onboard-batch)\" ]; mount -o remount,bind,rw ..";
    assert_eq!(review_branches(&on_small_disk(&fleet, script)), whole);
}
