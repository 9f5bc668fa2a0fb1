//! A rule's example in docs/rules.md: what the program says of the fault, and the fix.

use std::sync::Mutex;

use super::Trial;
use crate::support::Dir;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");

/// `fleet` has the fault.
pub fn of(fleet: &Dir, rule: &str, faulty: &Trial, fixed: Option<&Trial>) -> String {
    // Without that flag, `add` gives a finding one line.
    let verbose = if faulty.command.starts_with("add ") {
        " --verbose"
    } else {
        ""
    };
    let command = format!("{}{verbose}", faulty.command);
    let run = fleet.run(&command);
    let said = format!("{}\n{}", run.stdout, run.stderr).replace(&fleet.url(), crate::support::URL);
    let lines = said
        .lines()
        .skip_while(|line| !line.contains(&format!("[{rule}]: ")));
    let finding: String = lines
        .take_while(|line| !line.is_empty())
        .map(|line| format!("{line}\n"))
        .collect();
    let fix = match fixed {
        Some(fixed) if fixed.command != faulty.command => {
            format!("\nThe fix:\n\n```sh\nincubate {}\n```\n", fixed.command)
        }
        Some(fixed) => format!("\nThe fix:\n\n```diff\n{}```\n", diff(fleet, faulty, fixed)),
        None => String::new(),
    };
    format!("```console\n$ incubate {command}\n{finding}```\n{fix}")
}

/// The first file that differs. One that comes, goes or moves is only named.
fn diff(fleet: &Dir, from: &Trial, to: &Trial) -> String {
    let commits = format!("{} {}", from.commit, to.commit);
    let files = fleet.git(&format!("diff --name-status {commits}"));
    let of_file = |line: &str| match line.split('\t').collect::<Vec<_>>()[..] {
        ["A", path] => format!("+ {path}\n"),
        ["D", path] => format!("- {path}\n"),
        [_, old, new] => format!("- {old}\n+ {new}\n"),
        [_, path] => {
            let patch = fleet.git(&format!("diff --unified=0 {commits} -- {path}"));
            let changed = patch
                .lines()
                .skip_while(|line| !line.starts_with("@@"))
                .filter(|line| line.starts_with(['-', '+']));
            changed
                .take(6)
                .fold(format!("@@ {path}\n"), |text, line| text + line + "\n")
        }
        _ => panic!("{line}"),
    };
    files.lines().take(1).map(of_file).collect()
}

/// What is wrong, if the manual has another example. `INSTA_UPDATE=always` writes it there.
pub fn compare_with_manual(rule: &str, example: &str) -> Option<String> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = ONE_AT_A_TIME.lock();
    let mut page = std::fs::read_to_string(PAGE).unwrap();
    let Some(heading) = page.find(&format!("\n### {rule}\n")) else {
        return Some(format!("the manual lacks {rule}"));
    };
    let start = heading + page[heading..].find("\n\n").unwrap() + 2;
    let end = page[start..]
        .find("\n##")
        .map_or(page.len(), |end| start + end);
    if page[start..end] == *example {
        return None;
    }
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        page.replace_range(start..end, example);
        std::fs::write(PAGE, page).unwrap();
        return None;
    }
    Some(format!(
        "the manual lacks this example of {rule}:\n{example}"
    ))
}
