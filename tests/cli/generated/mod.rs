//! What has to hold in every layout, tried on generated fleets.
//!
//! Each run draws the same fleets. `PROPTEST_RNG_SEED` draws others, and `PROPTEST_CASES` says how
//! many of each shape. A failure is shrunk to the plainest fleet that still has it.

mod fleet;
mod hazards;
mod secrets;
mod style;

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::support::{Dir, URL, each};
use fleet::{Fleet, Shape, Tree, fleets};
use style::{Flow, Style};

const BUILDERS: [&str; 2] = ["helm", "kustomize"];

/// `name` seeds the draw, so that each property sees other fleets. It tries `cases` of each shape.
fn holds_for_all<S: Strategy>(
    name: &str,
    cases: u32,
    draw: impl Fn(Shape) -> S,
    property: impl Fn(S::Value),
) {
    let number = |variable| std::env::var(variable).ok()?.parse::<u32>().ok();
    let seed = name.bytes().map(u64::from).sum::<u64>();
    for (shape, index) in Shape::ALL.into_iter().zip(0..) {
        let further = u64::from(number("PROPTEST_RNG_SEED").unwrap_or(0));
        let mut runner = TestRunner::new(Config {
            cases: number("PROPTEST_CASES").unwrap_or(cases),
            rng_seed: RngSeed::Fixed((further << 32) + (seed << 8) + index),
            max_shrink_iters: 100,
            failure_persistence: None,
            ..Config::default()
        });
        let outcome = runner.run(&draw(shape), |value| {
            property(value);
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{failure}"));
    }
}

/// A generated fleet, committed on `main`.
struct Trial<'f> {
    fleet: &'f Fleet,
    repository: Dir,
}

impl<'f> Trial<'f> {
    fn of(fleet: &'f Fleet, tree: &Tree, programs: &[&str]) -> Self {
        let repository = Dir::repository().with_programs(programs);
        repository.git(&format!("remote add origin {URL}"));
        fleet.write(tree, &repository);
        repository.commit();
        Self { fleet, repository }
    }

    fn addition(&self) -> String {
        let Fleet { new, sibling, .. } = self.fleet;
        format!(
            "add {} --like {sibling} --branch added",
            self.fleet.flags(new)
        )
    }

    fn removal(&self, cluster: &str) -> String {
        format!(
            "remove {} --yes --branch removed",
            self.fleet.flags(cluster)
        )
    }

    fn json(&self, line: &str) -> Value {
        self.repository.json(0, line)
    }

    /// Whether `line` has made its branch. Only a removal from under a patch may be refused.
    fn commits(&self, line: &str) -> bool {
        let report = self.repository.run(&format!("{line} --format json")).json();
        let may_be_refused = line.starts_with("remove") && self.fleet.hazards.has_patch(self.fleet);
        assert!(report["error"].is_null() || may_be_refused, "{report:#}");
        report["error"].is_null()
    }

    fn clusters(&self) -> BTreeSet<String> {
        each(&self.json("list")["clusters"], "cluster")
            .into_iter()
            .collect()
    }

    /// The paths that differ between two revisions, in the ways that git's `filter` selects.
    fn differing(&self, revisions: &str, filter: &str) -> Vec<String> {
        let line = format!("diff --name-only --no-renames --diff-filter={filter} {revisions}");
        self.repository
            .git(&line)
            .lines()
            .map(str::to_owned)
            .collect()
    }

    /// What each file that `branch` writes means, to a parser that is not incubate's.
    fn written_by(&self, branch: &str) -> Vec<(String, Value)> {
        let meaning = |path: String| {
            let text = self.repository.show(branch, &path);
            let parsed = serde_yaml::from_str(&text);
            let value = parsed.unwrap_or_else(|cause| panic!("{path}: {cause}\n{text}"));
            (path, value)
        };
        let paths = self.differing(&format!("main {branch}"), "AM");
        paths.into_iter().map(meaning).collect()
    }

    /// A marker is the one error that a branch may add.
    fn errors_at(&self, revision: &str, flags: &str) -> BTreeSet<String> {
        let findings = self
            .repository
            .findings(&format!("check --ref {revision} {flags}"));
        let errors = findings.as_array().unwrap().iter();
        errors
            .filter(|finding| finding["severity"] == "error" && finding["rule"] != "unanswered")
            .map(|error| format!("{} {} {}", error["rule"], error["path"], error["message"]))
            .collect()
    }
}

#[test]
fn adding_a_cluster_and_removing_it_gives_back_the_tree() {
    holds_for_all("round trip", 3, fleets, |fleet| {
        let trial = Trial::of(&fleet, &fleet.tree(), &[]);
        trial.json(&trial.addition());
        trial.repository.git("merge --quiet added");
        let all = fleet.clusters.iter().chain([&fleet.new]);
        assert_eq!(
            trial.clusters(),
            all.map(|name| (*name).to_owned()).collect()
        );

        let said = trial.repository.run(&trial.removal(fleet.new)).ok().stderr;
        assert_eq!(trial.differing("main~ removed", "a"), [""; 0]);
        for kept in trial.differing("main~ removed", "A") {
            assert!(
                said.contains(&kept),
                "{kept} stays, and is not named:\n{said}"
            );
        }
    });
}

fn spares_the_others(fleet: &Fleet, programs: &[&str]) {
    let trial = Trial::of(fleet, &fleet.tree(), programs);
    for (line, branch, cluster, change) in [
        (trial.addition(), "added", fleet.new, "added"),
        (
            trial.removal(fleet.sibling),
            "removed",
            fleet.sibling,
            "removed",
        ),
    ] {
        if !trial.commits(&line) {
            continue;
        }
        let report = trial.json(&format!("diff --ref {branch}"));
        // A shared parent is listed for its changed inputs, with no field of its own changed.
        let applications = report["applications"].as_array().unwrap().iter();
        let changed: Vec<_> = applications
            .filter(|made| {
                made["change"] != "changed"
                    || (made["fields"] != json!([]) && made["kind"] != "ApplicationSet")
            })
            .map(|made| [&made["cluster"], &made["change"]])
            .collect();
        assert!(
            changed.iter().all(|found| *found == [cluster, change]),
            "{report:#}"
        );
        // The new cluster's Secret is held back, so its generator does not take it yet.
        let is_unregistered = fleet.shape == Shape::ClusterGenerator && change == "added";
        assert!(
            is_unregistered || changed.len() >= fleet.apps.len(),
            "{report:#}"
        );

        let touched = trial.differing(&format!("main {branch}"), "ADM");
        for other in fleet.clusters.iter().filter(|other| **other != cluster) {
            let mut files = fleet.apps.iter().map(|app| fleet.settings_file(other, app));
            assert!(!files.any(|file| touched.contains(&file)), "{touched:?}");
        }
    }
}

#[test]
fn no_application_of_another_cluster_changes() {
    holds_for_all("others", 3, fleets, |fleet| spares_the_others(&fleet, &[]));
}

#[test]
fn the_new_cluster_shares_no_claim_with_another() {
    holds_for_all("claims", 2, fleets, |fleet| {
        let trial = Trial::of(&fleet, &fleet.tree(), &[]);
        trial.json(&trial.addition());
        for claim in ["198[.]51[.]100[.][0-9]", "heron[0-9]"] {
            let found = trial
                .repository
                .git(&format!("grep -h --only-matching '{claim}' added"));
            assert_eq!(found.lines().count(), fleet.clusters.len(), "{found}");
        }
        let rendered = trial.json("diff --ref added")["applications"].take();
        let mut added = rendered
            .as_array()
            .unwrap()
            .iter()
            .filter(|made| made["change"] == "added");
        assert!(
            added.all(|made| made["cluster"] == fleet.new),
            "{rendered:#}"
        );
    });
}

fn breaks_nothing(fleet: &Fleet, programs: &[&str], flags: &str) {
    let trial = Trial::of(fleet, &fleet.tree(), programs);
    let known = trial.errors_at("main", flags);
    for (line, branch) in [
        (trial.addition(), "added"),
        (trial.removal(fleet.sibling), "removed"),
    ] {
        if !trial.commits(&line) {
            continue;
        }
        let written = trial.written_by(branch);
        assert!(branch == "removed" || !written.is_empty());
        assert_eq!(&trial.errors_at(branch, flags) - &known, BTreeSet::new());
    }
}

#[test]
fn each_branch_parses_and_has_no_error_that_its_base_lacks() {
    holds_for_all("errors", 3, fleets, |fleet| breaks_nothing(&fleet, &[], ""));
}

#[test]
#[ignore = "needs Helm and Kustomize"]
fn once_built_no_other_cluster_changes_and_nothing_breaks() {
    holds_for_all("built", 2, fleets, |fleet| {
        spares_the_others(&fleet, &BUILDERS);
        breaks_nothing(&fleet, &BUILDERS, "--deep");
    });
}

/// All that `list`, `check`, `add` and `remove` decide, without lines and commit ids.
fn answers(fleet: &Fleet) -> Value {
    let trial = Trial::of(fleet, &fleet.tree(), &[]);
    let findings = |found: &Value| {
        let all = found.as_array().unwrap().iter();
        all.map(|one| json!([one["rule"], one["path"], one["message"]]))
            .collect::<Value>()
    };
    let outcome = |line: String, branch: &str| {
        let report = trial.json(&line);
        let change = &report["changes"][0];
        json!({
            "files": change["files"],
            "steps": each(&change["steps"], "title"),
            "findings": findings(&report["findings"]),
            "destroys": report["destroys"],
            "written": trial.written_by(branch),
        })
    };
    json!({
        "list": trial.json("list")["clusters"],
        "check": findings(&trial.repository.findings("check")),
        "add": outcome(trial.addition(), "added"),
        "remove": outcome(trial.removal(fleet.sibling), "removed"),
    })
}

#[test]
fn restyling_the_yaml_changes_no_answer() {
    holds_for_all("style", 1, fleets, |fleet| {
        let in_style = |style| {
            format!(
                "{:#}",
                answers(&Fleet {
                    style,
                    ..fleet.clone()
                })
            )
        };
        let plain = in_style(Style::default());
        for flow in Flow::ALL {
            // A list at its key's margin is the hardest to tell from a flow map that it starts with.
            let is_indentless = fleet.style.is_indentless || flow == Flow::FlatMaps;
            let styled = in_style(Style {
                flow,
                is_indentless,
                ..fleet.style
            });
            let difference = similar::TextDiff::from_lines(&plain, &styled);
            assert!(plain == styled, "{flow:?}\n{}", difference.unified_diff());
        }
    });
}

#[test]
fn a_planted_secret_is_in_no_output_and_no_commit_message() {
    let draw = |shape| (fleets(shape), secrets::hidings());
    holds_for_all("secrets", 3, draw, |(fleet, hidings)| {
        let trial = Trial::of(&fleet, &secrets::planted(&fleet, &hidings, 1), &[]);
        let repository = &trial.repository;
        let say = |line: &str| {
            repository
                .run(&format!("{line} --verbose --format json"))
                .to_string()
        };
        let [one, other] = [fleet.clusters[0], fleet.clusters[1]];
        let mut said = repository.run(&trial.addition()).ok().to_string();
        said += &say(&trial.removal(fleet.sibling));
        said += &repository.git("log --all --format=%B");
        said += &repository
            .run(&format!("compare {one} {other}"))
            .ok()
            .to_string();
        fleet.write(&secrets::planted(&fleet, &hidings, 2), repository);
        said += &(say("check") + &say("diff --deep"));
        assert!(!said.contains(secrets::MARK), "{said}");
    });
}
