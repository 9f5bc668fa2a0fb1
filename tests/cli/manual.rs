//! The manual and the help agree with the program.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;

use crate::support::{Dir, snapshot};

fn page(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn pages() -> BTreeSet<String> {
    let docs = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()))
        .filter(|path| path.ends_with(".md"))
        .chain(["README.md".to_owned(), "CHANGELOG.md".to_owned()])
        .collect()
}

/// `command` and each command below it, with its help.
fn helps(sandbox: &Dir, command: &str) -> Vec<(String, String)> {
    let help = sandbox.run(&format!("{command} --help")).ok().stdout;
    let listed = help
        .split_once("Commands:\n")
        .map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
    let names = listed
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help");
    let below: Vec<_> = names
        .flat_map(|name| helps(sandbox, &format!("{command} {name}")))
        .collect();
    [vec![(command.to_owned(), help)], below].concat()
}

/// `INSTA_UPDATE=always` rewrites the page, as it does the snapshots.
#[test]
fn the_command_reference_is_the_help() {
    let helps = helps(&Dir::sandbox(), "");
    snapshot("help", &helps[0].1);
    let sections: String = helps
        .iter()
        .map(|(command, help)| format!("\n## incubate{command}\n\n```text\n{help}```\n"))
        .collect();
    let reference = format!(
        "# Commands\n\nThis page is the output of `--help`, and a test keeps it so.\n{sections}"
    );
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(
            concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md"),
            &reference,
        )
        .unwrap();
    }
    assert_eq!(page("docs/commands.md"), reference);
}

#[test]
fn every_help_has_examples_that_parse() {
    let sandbox = Dir::sandbox();
    for (command, help) in helps(&sandbox, "") {
        let (_, examples) = help
            .split_once("Examples:\n")
            .unwrap_or_else(|| panic!("{command} has no examples"));
        for example in examples
            .lines()
            .filter_map(|line| line.strip_prefix("  incubate "))
        {
            // The arguments are parsed before -C is looked at, so nothing runs.
            let words = example.split(['|', '>', '#']).next().unwrap();
            sandbox
                .run(&format!("-C nowhere {words}"))
                .exits(2)
                .says("-C nowhere: ");
        }
    }
}

fn sources(folder: &Path) -> String {
    let read = |path: std::path::PathBuf| {
        if path.is_dir() {
            sources(&path)
        } else {
            std::fs::read_to_string(path).unwrap()
        }
    };
    std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| read(entry.unwrap().path()))
        .collect()
}

#[test]
fn every_error_code_and_step_id_is_in_the_manual() {
    let (code, manual) = (
        sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")),
        page("docs/scripting.md"),
    );
    let makers = Regex::new(
        r#"(?:(?:Error|Self)::(?:refused|usage|system)|Step::(?:new|of))\(\s*"([a-z-]+)""#,
    )
    .unwrap();
    let names: BTreeSet<_> = makers
        .captures_iter(&code)
        .map(|found| format!("`{}`", &found[1]))
        .collect();
    assert!(names.len() > 60);
    assert_eq!(
        names
            .iter()
            .filter(|name| !manual.contains(*name))
            .collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            Dir::sandbox()
                .run(&format!("completions {shell}"))
                .ok()
                .stdout
                .contains("no-render")
        );
    }
}

#[test]
fn links_between_pages_lead_somewhere() {
    for path in pages() {
        let folder = if path.starts_with("docs/") {
            "docs/"
        } else {
            ""
        };
        let name = &path[folder.len()..];
        for link in page(&path)
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
        {
            if link.starts_with("https://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = page(&format!(
                "{folder}{}",
                if file.is_empty() { name } else { file }
            ));
            let slug = |heading: &str| {
                heading
                    .trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(['`', '\'', ','], "")
            };
            assert!(
                anchor.is_empty()
                    || target
                        .lines()
                        .any(|line| line.starts_with('#') && slug(line) == anchor),
                "{name}: {link}"
            );
        }
    }
    let readme = page("README.md");
    assert_eq!(
        pages()
            .iter()
            .find(|path| *path != "README.md" && !readme.contains(&format!("({path})"))),
        None
    );
}

#[test]
fn each_command_has_a_man_page() {
    let sandbox = Dir::sandbox();
    sandbox.run("man pages").ok();
    assert!(
        sandbox
            .read("pages/incubate-app-add.1")
            .contains(r"\-\-like")
    );
}

/// Holds what a command printed against what a page shows of it. There, `…` on a line of its own stands for any
/// lines, and each commit is called 3f2a9c1.
#[track_caller]
pub fn assert_shown(shown: &str, printed: &str) {
    let commit = Regex::new(r"Committed [0-9a-f]{7}").unwrap();
    // Only a script is given the review branch's name on a line of its own.
    let on_terminal: String = commit
        .replace_all(printed, "Committed 3f2a9c1")
        .split_inclusive('\n')
        .filter(|line| line.contains(' ') || !line.contains('/'))
        .collect();
    let lines = shown.lines().map(|line| match line {
        "…" => "(?:.*\n)*".to_owned(),
        _ => format!("{}\n", regex::escape(line)),
    });
    let expected = Regex::new(&format!("^{}$", lines.collect::<String>())).unwrap();
    assert!(
        expected.is_match(&on_terminal),
        "the manual shows\n{shown}\nin place of\n{on_terminal}"
    );
}

/// On a page, `<!-- demo SHAPE -->` starts a fresh demo fleet, and the `console` blocks after it are typed there
/// in turn.
#[test]
#[ignore = "needs Helm and Kustomize, as the manual's reader has them"]
fn each_run_that_the_manual_shows_is_real() {
    let parts = Regex::new(r"(?s)<!-- demo (\w+) -->|```console\n\$ (.*?)```").unwrap();
    let mut runs = 0;
    // These two pages have tests of their own.
    let apart = ["docs/rules.md", "docs/tutorial.md"];
    for path in pages()
        .iter()
        .filter(|path| !apart.contains(&path.as_str()))
    {
        let mut fleet = None;
        for part in parts.captures_iter(&page(path)) {
            if let Some(shape) = part.get(1) {
                let root = Dir::sandbox().with_programs(&["helm", "kustomize", "sed"]);
                root.run(&format!("demo --shape {} fleet", shape.as_str()))
                    .ok();
                fleet = Some(root.join("fleet"));
                continue;
            }
            for run in part[2].split("\n$ ") {
                let (command, shown) = run.split_once('\n').unwrap_or((run, ""));
                let typed = fleet.as_ref().expect(path).sh(&format!("{command} 2>&1"));
                assert_shown(shown, &typed.stdout);
                runs += 1;
            }
        }
    }
    assert!(runs > 15, "{runs}");
}
