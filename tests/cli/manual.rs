//! The manual and the help agree with the program.

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::{Dir, snapshot};

fn page(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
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
    let makers = regex::Regex::new(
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
    let docs = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let pages: BTreeSet<_> = docs
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| name.ends_with(".md"))
        .collect();
    for (folder, name) in pages
        .iter()
        .map(|name| ("docs/", name.as_str()))
        .chain([("", "README.md"), ("", "CHANGELOG.md")])
    {
        for link in page(&format!("{folder}{name}"))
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
        pages
            .iter()
            .find(|name| !readme.contains(&format!("(docs/{name})"))),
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

#[test]
fn the_readmes_run_is_real() {
    let (readme, sandbox) = (page("README.md"), Dir::sandbox());
    let (_, rest) = readme.split_once("```console\n$ incubate ").unwrap();
    let (command, shown) = rest.split("```").next().unwrap().split_once('\n').unwrap();
    sandbox.run("demo --shape overlays fleet").ok();
    let said = sandbox.join("fleet").run(command).ok().stderr;
    assert_eq!(
        shown.split("…\n").find(|part| !said.contains(part)),
        None,
        "{said}"
    );
}
