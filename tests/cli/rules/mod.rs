//! Each rule fires on its fault, and not on a near miss of it. A rule's first case is its example
//! in the manual.

mod example;
mod of_add;
mod of_check;

use std::collections::HashSet;

use crate::support::fleets::{NORTH_PARENT, NORTH_VALUES};
use crate::support::{Dir, each};

/// A change to a clean fleet, or to the command.
enum Change {
    Nothing,
    Edit(&'static str, &'static str, &'static str),
    Write(&'static str, &'static str),
    Sh(&'static str),
    With(fn(&Dir)),
    Flags(&'static str),
    All(&'static [Change]),
}

struct Case {
    rule: &'static str,
    fault: Change,
    near_miss: Change,
    fix: Fix,
}

#[derive(Clone, Copy)]
enum Fix {
    Undo,
    NearMiss,
    /// It takes more than a few lines, and the finding says how.
    Hint,
}

const fn case(rule: &'static str, fault: Change, near_miss: Change) -> Case {
    Case {
        rule,
        fault,
        near_miss,
        fix: Fix::Undo,
    }
}

const fn mended(rule: &'static str, fault: Change, near_miss: Change) -> Case {
    Case {
        rule,
        fault,
        near_miss,
        fix: Fix::NearMiss,
    }
}

const fn hinted(rule: &'static str, fault: Change, near_miss: Change) -> Case {
    Case {
        rule,
        fault,
        near_miss,
        fix: Fix::Hint,
    }
}

/// Cases that share a fleet, in which the command finds nothing.
struct Table {
    fleet: fn() -> Dir,
    command: &'static str,
    cases: &'static [Case],
}

/// What a command gave after a change.
struct Trial {
    commit: String,
    command: String,
    rules: Vec<String>,
}

fn apply(fleet: &Dir, change: &Change, command: &mut String) {
    match change {
        Change::Nothing => {}
        Change::Edit(path, old, new) => _ = fleet.edit(path, old, new),
        Change::Write(path, text) => _ = fleet.write(path, text),
        Change::Sh(script) => {
            _ = fleet
                .sh(&format!("P={NORTH_PARENT} V={NORTH_VALUES}\n{script}"))
                .ok()
        }
        Change::With(change) => change(fleet),
        Change::Flags(flags) => *command += &format!(" {flags}"),
        Change::All(changes) => changes
            .iter()
            .for_each(|change| apply(fleet, change, command)),
    }
}

/// Leaves the change committed on top of `clean`.
fn try_out(fleet: &Dir, clean: &str, change: &Change, command: &str) -> Trial {
    fleet.git(&format!("reset --quiet --hard {clean}"));
    let mut command = command.to_owned();
    apply(fleet, change, &mut command);
    let findings = &fleet.commit().findings(&command);
    for finding in findings.as_array().unwrap() {
        assert!(
            finding["line"].as_u64() >= Some(1) && finding["hint"].is_string(),
            "{finding}"
        );
    }
    let mut rules = each(findings, "rule");
    rules.dedup();
    Trial {
        commit: fleet.git("rev-parse HEAD"),
        command,
        rules,
    }
}

/// `earlier` are the tables whose cases come first.
fn assert_cases(tables: &[Table], earlier: &[&[Table]]) {
    let earlier = earlier
        .iter()
        .copied()
        .flatten()
        .flat_map(|table| table.cases);
    let (mut explained, mut wrong): (HashSet<_>, _) =
        (earlier.map(|case| case.rule).collect(), Vec::new());
    for table in tables {
        let fleet = (table.fleet)();
        let clean = Trial {
            commit: fleet.git("rev-parse HEAD"),
            command: table.command.to_owned(),
            rules: Vec::new(),
        };
        for Case {
            rule,
            fault,
            near_miss,
            fix,
        } in table.cases
        {
            let [missed, fired] = [near_miss, fault]
                .map(|change| try_out(&fleet, &clean.commit, change, table.command));
            if fired.rules != [*rule] || !missed.rules.is_empty() {
                wrong.push(format!(
                    "{rule}: the fault gave {:?}, and the near miss {:?}",
                    fired.rules, missed.rules
                ));
            } else if explained.insert(rule) {
                let fixed = match fix {
                    Fix::Undo => Some(&clean),
                    Fix::NearMiss => Some(&missed),
                    Fix::Hint => None,
                };
                wrong.extend(example::compare_with_manual(
                    rule,
                    &example::of(&fleet, rule, &fired, fixed),
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_fault_gives_its_rule_alone_and_each_near_miss_nothing() {
    assert_cases(of_check::WITHOUT_HELM, &[]);
}

#[test]
#[ignore = "needs Helm"]
fn so_do_the_rules_on_what_is_rendered() {
    assert_cases(of_check::WITH_HELM, &[of_check::WITHOUT_HELM]);
}

#[test]
fn and_those_on_what_is_copied() {
    assert_cases(of_add::TABLES, &[]);
}
