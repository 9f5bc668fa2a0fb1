//! Each module uses only those below it in the manual's table.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;

/// The modules that the first column of the table names, from the top.
fn order() -> Vec<String> {
    let (_, table) = include_str!("../../docs/development.md")
        .split_once("| module | job |")
        .unwrap();
    let first_column = table
        .split("\n\n")
        .next()
        .unwrap()
        .lines()
        .filter_map(|row| row.split('|').nth(1));
    let names = first_column.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    names
        .map(|name| name.trim_end_matches('/').to_owned())
        .collect()
}

pub fn files_in(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| files_in(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The top-level modules that `code` names, as in `crate::a::B` and `crate::{a, b}`.
fn used_by(code: &str) -> BTreeSet<String> {
    let path = Regex::new(r"\bcrate::(?:(\w+)|\{([^}]*)\})").unwrap();
    let lists = path
        .captures_iter(code)
        .map(|found| found.get(1).or(found.get(2)).unwrap().as_str());
    let first_segments = lists
        .flat_map(|list| list.split(','))
        .filter_map(|item| item.trim().split("::").next());
    first_segments
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Each source file's module, path and code.
fn sources() -> Vec<(String, PathBuf, String)> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let source = |file: PathBuf| {
        let top = file.strip_prefix(&src).unwrap().iter().next().unwrap();
        let module = Path::new(top)
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned();
        let code = std::fs::read_to_string(&file).unwrap();
        (module, file, code)
    };
    files_in(&src)
        .into_iter()
        .map(source)
        .filter(|(module, ..)| module != "main")
        .collect()
}

#[test]
fn imports_are_found_in_every_form() {
    let code = "use crate::a::{B, C};\nuse crate::{d, e::F,\n};\nfn f() { crate::g::h() }";
    assert_eq!(Vec::from_iter(used_by(code)), ["a", "d", "e", "g"]);
}

#[test]
fn no_import_goes_upwards() {
    let order = order();
    let level = |module: &str| {
        order
            .iter()
            .position(|name| name == module)
            .unwrap_or_else(|| panic!("docs/development.md lacks {module}"))
    };
    for (module, file, code) in sources() {
        // Enough of these would reach the crate's root, unseen.
        assert!(
            !code.contains("super::super"),
            "{}: write the path from `crate`",
            file.display()
        );
        for used in used_by(&code) {
            assert!(
                level(&used) >= level(&module),
                "{} uses {used}, which is above it",
                file.display()
            );
        }
    }
}

#[test]
fn the_command_line_uses_neither_git_nor_helm_nor_a_forge() {
    for (_, file, code) in sources().iter().filter(|(module, ..)| module == "cli") {
        let edges = ["git", "forge", "process"].map(str::to_owned).into();
        let is_clean =
            used_by(code).is_disjoint(&edges) && !code.contains("helm::") && !code.contains("git2");
        assert!(is_clean, "{}", file.display());
    }
}
