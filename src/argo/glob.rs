//! The kinds of glob that Argo CD takes, each from another library.

use globset::{GlobBuilder, GlobMatcher};

use crate::path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// `valueFiles`, and a generator's files under the new globbing: `*` stops at a slash, `**` does not, and braces give alternatives.
    Doublestar,
    /// `include` and `exclude`: `*` crosses slashes, and braces give alternatives.
    Gobwas,
    /// A generator's directories: `*` stops at a slash, and so does `**`.
    GoPath,
    /// A generator's files, which go to `git ls-files`: `*` crosses slashes.
    Pathspec,
}

/// One that is not valid matches nothing.
pub struct Glob(Option<GlobMatcher>);

impl Glob {
    pub fn new(pattern: &str, dialect: Dialect) -> Self {
        let mut pattern = pattern.to_owned();
        while dialect != Dialect::Doublestar && pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        if matches!(dialect, Dialect::GoPath | Dialect::Pathspec) {
            pattern = pattern.replace('{', "\\{").replace('}', "\\}");
        }
        let glob = GlobBuilder::new(&pattern)
            .literal_separator(matches!(dialect, Dialect::Doublestar | Dialect::GoPath))
            .backslash_escape(true)
            .empty_alternates(true)
            .build();
        Self(glob.ok().map(|glob| glob.compile_matcher()))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.as_ref().is_some_and(|glob| glob.is_match(path))
    }
}

pub fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?', '['])
}

/// The folder below which all matches lie.
pub fn root(pattern: &str) -> &str {
    path::folder(&pattern[..pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len())])
}
