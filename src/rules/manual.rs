//! Keeps docs/rules.md the same as the table.

use itertools::Itertools;

use super::table::{self, SECTIONS};
use crate::finding::Severity;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");

fn sections() -> String {
    let mut text = String::new();
    for section in SECTIONS {
        text += &format!("\n## {}\n", section.title);
        if !section.intro.is_empty() {
            text += &format!("\n{}\n", section.intro);
        }
        for rule in section.rules {
            let mark = match rule.severity {
                Severity::Error => "",
                Severity::Warning => "Warning. ",
                Severity::Note => "Note. ",
            };
            text += &format!("\n### {}\n{mark}{}\n", rule.name, rule.explanation);
        }
    }
    text
}

/// `INSTA_UPDATE=always` rewrites the page below its introduction, as it does the snapshots.
#[test]
fn the_manual_is_the_table() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (introduction, _) = page.split_once("\n## ").unwrap();
    let wanted = format!("{introduction}{}", sections());
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(PAGE, wanted).unwrap();
    } else {
        assert_eq!(page, wanted);
    }
}

#[test]
fn no_two_rules_have_one_name() {
    assert_eq!(
        table::all()
            .map(|rule| rule.name)
            .duplicates()
            .collect_vec(),
        [""; 0]
    );
}
