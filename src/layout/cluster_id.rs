//! What names a cluster.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::env::{Env, Kind};
use super::pattern::Pattern;
use crate::shell::Command;

/// A cluster has one id for each kind. The name is as the repository has it, valid or not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClusterId {
    pub env: Arc<Env>,
    pub name: String,
    pub kind: Kind,
}

impl ClusterId {
    /// Leaves `{app}` open.
    pub fn fill(&self, pattern: &Pattern) -> Pattern {
        let [env, kind, folder] = self.env.slots(self.kind);
        pattern.fill(&[env, kind, folder, ("cluster", &self.name)])
    }

    pub fn fill_app(&self, pattern: &Pattern, app: &str) -> String {
        self.fill(pattern).fill(&[("app", app)]).to_string()
    }

    /// Whether the two differ at most in their kind.
    pub fn is_same_cluster(&self, other: &Self) -> bool {
        self.name == other.name && self.env == other.env
    }

    /// The shell command that runs incubate with `words` on this cluster.
    pub fn command(&self, words: &[&str]) -> Command {
        Command::new(["incubate"]).with(words).with(self.flags())
    }

    /// The flags that name it.
    pub fn flags(&self) -> Vec<String> {
        let kind = (self.kind != Kind::Infra).then(|| ["--kind", self.kind.as_str()]);
        let env = self.env.shown_name().map(|env| ["--env", env]);
        env.into_iter()
            .flatten()
            .chain(["--cluster", &self.name])
            .chain(kind.into_iter().flatten())
            .map(str::to_owned)
            .collect()
    }
}

impl fmt::Display for ClusterId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            _ if self.env.shown_name().is_none() => f.write_str(&self.name),
            Kind::Infra => write!(f, "{} ({})", self.name, self.env.name),
            Kind::Apps => write!(f, "{} ({}, apps)", self.name, self.env.name),
        }
    }
}

impl Serialize for ClusterId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::json!({"env": self.env.shown_name(), "cluster": self.name, "kind": self.kind})
            .serialize(serializer)
    }
}
