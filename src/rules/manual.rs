//! A rule's text for people. The table has its explanation, and docs/rules.md its example, which
//! the rule's test writes there.

pub(super) const PAGE: &str = include_str!("../../docs/rules.md");

/// All of a rule's section but its first paragraph.
pub(super) fn example_in<'p>(page: &'p str, rule: &str) -> &'p str {
    let rest = page
        .split_once(&format!("\n### {rule}\n"))
        .map_or("", |(_, rest)| rest);
    let section = rest.find("\n##").map_or(rest, |end| &rest[..end]);
    section
        .split_once("\n\n")
        .map_or("", |(_, example)| example)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::example_in;
    use crate::finding::Severity;
    use crate::rules::table::{self, SECTIONS};

    const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");

    fn sections(page: &str) -> String {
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
                text += &format!(
                    "\n### {}\n{mark}{}\n\n{}",
                    rule.name,
                    rule.explanation,
                    example_in(page, rule.name)
                );
            }
        }
        text
    }

    /// `INSTA_UPDATE=always` rewrites the page below its introduction, as it does the snapshots.
    #[test]
    fn the_manual_is_the_table() {
        let page = std::fs::read_to_string(PATH).unwrap();
        let (introduction, _) = page.split_once("\n## ").unwrap();
        let wanted = format!("{introduction}{}", sections(&page));
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            std::fs::write(PATH, wanted).unwrap();
        } else {
            assert_eq!(page, wanted);
        }
    }

    #[test]
    fn each_rule_has_a_name_and_an_example_of_its_own() {
        assert_eq!(
            table::all()
                .map(|rule| rule.name)
                .duplicates()
                .collect_vec(),
            [""; 0]
        );
        let lacking =
            table::all().filter(|rule| !rule.example().contains(&format!("[{}]", rule.name)));
        assert_eq!(lacking.map(|rule| rule.name).collect_vec(), [""; 0]);
    }
}
