//! git's configuration, as git itself resolves it.

use std::process::Command;

use super::run::ask;
use crate::error::Result;

/// Each key with its value, in git's order. Sections and variables are in lower case.
pub(super) struct Config(Vec<(String, String)>);

impl Config {
    pub fn read(git: &mut Command) -> Result<Self> {
        let listed = ask(git.args(["config", "--list", "--null"]), None)?;
        let entry = |entry: &str| {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            (key.to_owned(), value.to_owned())
        };
        Ok(Self(listed.split_terminator('\0').map(entry).collect()))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| key.as_str())
    }

    pub fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |(name, _)| name == key)
            .map(|(_, value)| value.as_str())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).last()
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key)
            .is_some_and(|value| git2::Config::parse_bool(value).unwrap_or(false))
    }
}
