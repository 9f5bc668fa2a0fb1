//! No source files import one another in a circle, inside a module either.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

use crate::modules::files_in;

/// A module's path from the crate's root, such as `["argo", "walk"]`.
type Module = Vec<String>;

struct Source {
    /// The path of each name that it imports.
    imports: BTreeMap<String, Vec<String>>,
    /// Each path and name in its code, without comments, strings, imports and tests.
    used: BTreeSet<Vec<String>>,
}

fn segments(path: &str) -> Vec<String> {
    let named = path
        .split("::")
        .map(str::trim)
        .filter(|name| *name != "self");
    named.map(str::to_owned).collect()
}

impl Source {
    fn of(code: &str) -> Self {
        let regex = |pattern: &str| Regex::new(pattern).unwrap();
        let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code = regex(r#"(?m)^\s*//.*|"[^"\n]*""#).replace_all(code, "");
        let import = regex(r"(?m)^(?:pub\S* )?use ([\w:]+)(?:\{([^}]*)\})?;");
        let mut imports = BTreeMap::new();
        for found in import.captures_iter(&code) {
            let names = found
                .get(2)
                .map_or("", |list| list.as_str().trim_end_matches([',', '\n']));
            for path in names
                .split(',')
                .map(|name| segments(&[&found[1], name].concat()))
            {
                imports.insert(path.last().unwrap().clone(), path);
            }
        }
        let body = import.replace_all(&code, "");
        let path = regex(r"[.\w]+(?:::\w+)+|\b[A-Z]\w*|[.\w]+\(");
        let used = path
            .find_iter(&body)
            .map(|path| segments(path.as_str().trim_end_matches('(')));
        Self {
            imports,
            used: used.collect(),
        }
    }
}

struct Crate(BTreeMap<Module, Source>);

impl Crate {
    /// The file that defines what `path` names in `module`. Imports and exports are followed.
    fn home(&self, module: &[String], path: &[String]) -> Option<Module> {
        let (first, rest) = path.split_first()?;
        let child = [module, std::slice::from_ref(first)].concat();
        match first.as_str() {
            "crate" => self.home(&[], rest),
            "super" => self.home(module.split_last()?.1, rest),
            _ if !rest.is_empty() && self.0.contains_key(&child) => self.home(&child, rest),
            _ => match self.0.get(module)?.imports.get(first) {
                Some(import) if import[0] != *first || import.len() > 1 => {
                    self.home(module, &[import, rest].concat())
                }
                _ => (!self.0.contains_key(&child)).then(|| module.to_vec()),
            },
        }
    }

    /// The files that are in a circle, or between two.
    fn in_circles(&self) -> Vec<String> {
        let homes = |(module, source): (&Module, &Source)| {
            let homes = source
                .used
                .iter()
                .filter_map(|path| self.home(module, path));
            (
                module.clone(),
                homes.filter(|home| home != module).collect(),
            )
        };
        let mut left: BTreeMap<Module, BTreeSet<Module>> = self.0.iter().map(homes).collect();
        loop {
            let before = left.clone();
            left.retain(|module, homes| {
                homes.iter().any(|home| before.contains_key(home))
                    && before.values().any(|homes| homes.contains(module))
            });
            if left.len() == before.len() {
                return left.keys().map(|module| module.join("::")).collect();
            }
        }
    }
}

#[test]
fn a_circle_is_found_through_an_export() {
    let with = |two: &str| {
        let files = [
            (
                "a",
                "mod one;\nmod two;\npub use one::One;\npub use two::{Two, make};",
            ),
            (
                "a::one",
                "use crate::a;\npub struct One;\nfn f() { a::make() }",
            ),
            ("a::two", two),
        ];
        let root = (Vec::new(), Source::of(""));
        let files = files.map(|(module, code)| (segments(module), Source::of(code)));
        Crate(files.into_iter().chain([root]).collect()).in_circles()
    };
    assert_eq!(
        with("use super::One;\npub fn make() -> One {}"),
        ["a::one", "a::two"]
    );
    assert_eq!(with("pub fn make() {}"), [""; 0]);
}

#[test]
fn no_files_import_one_another_in_a_circle() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let source = |file: &Path| {
        let inside = file.strip_prefix(&src).unwrap().with_extension("");
        let names = inside.iter().map(|name| name.to_str().unwrap().to_owned());
        let module = names
            .filter(|name| name != "mod" && name != "main")
            .collect();
        (module, Source::of(&std::fs::read_to_string(file).unwrap()))
    };
    let files = files_in(&src);
    assert_eq!(
        Crate(files.iter().map(|file| source(file)).collect()).in_circles(),
        [""; 0]
    );
}
