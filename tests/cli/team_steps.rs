//! The steps that a team has written in place of ours.

use serde_json::Value;

use crate::support::each;
use crate::support::shapes::Shape;

const ADD: &str = ".incubate/templates/add-steps.txt.tera";
const REMOVE: &str = ".incubate/templates/remove-steps.txt.tera";

fn steps(report: &Value) -> &Value {
    &report["changes"][0]["steps"]
}

#[test]
fn they_follow_the_merge_of_an_addition_and_are_never_run() {
    let fleet = Shape::PlainFolders.fleet();
    fleet.write(ADD, "Register {{ cluster }}.\n  touch ran {{ cluster }} | tee \"{{ review_branch }}.log\"\n").commit();
    let report = fleet.json(0, "add --cluster east-2 --like north-1 --branch 'a$b'");
    assert_eq!(each(steps(&report), "id"), ["merge", "team"]);
    assert_eq!(steps(&report)[1]["title"], "Register east-2.");
    assert_eq!(
        steps(&report)[1]["commands"][0],
        r#"touch ran east-2 | tee ""'a$b'".log""#
    );
    assert_eq!(fleet.git("status --short"), "");
}

#[test]
fn those_of_a_removal_come_before_the_merge_unless_they_place_it() {
    let fleet = Shape::PlainFolders.fleet();
    for (template, ids) in [
        ("Drain it.\n", &["team", "merge"][..]),
        (
            "Drain it.\n{{ merge }}\nForget it.\n",
            &["team", "merge", "team"],
        ),
    ] {
        let report = fleet
            .write(REMOVE, template)
            .commit()
            .json(0, "remove --cluster north-1 --dry-run");
        assert_eq!(each(steps(&report), "id"), ids);
    }
}

#[test]
fn a_broken_template_is_refused_before_the_commit() {
    let fleet = Shape::PlainFolders.fleet();
    for template in ["Register {{ clutser }}.\n", "  echo no title\n"] {
        let before = fleet.write(ADD, template).commit().state();
        assert_eq!(
            fleet.json(1, "add --cluster east-2 --like north-1")["error"]["code"],
            "invalid-template"
        );
        assert_eq!(fleet.state(), before);
    }
}
