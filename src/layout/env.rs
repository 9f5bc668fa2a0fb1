//! The envs of a fleet, and the kinds of cluster that each may have.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::text;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Deserialize,
    Serialize,
    clap::ValueEnum,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Infra,
    Apps,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Infra, Self::Apps];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Infra => "infra",
            Self::Apps => "apps",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Env {
    /// Empty in a fleet without envs.
    pub name: String,
    pub aliases: Vec<String>,
    pub branch: String,
    /// Where Argo CD looks for this env's Applications.
    pub namespace: String,
    pub kinds: Vec<Kind>,
    pub(super) folder: Option<String>,
    pub(super) apps_folder: Option<String>,
    /// Its clusters may be the one that Argo CD runs in.
    pub hosts_argocd: bool,
}

impl Env {
    pub(super) fn folder(&self, kind: Kind) -> Option<&str> {
        match (kind, &self.apps_folder) {
            (Kind::Apps, Some(folder)) => Some(folder),
            _ => self.folder.as_deref(),
        }
    }

    pub fn shown_name(&self) -> Option<&str> {
        Some(self.name.as_str()).filter(|name| !name.is_empty())
    }

    /// The name, then the aliases.
    pub fn spellings(&self) -> impl Iterator<Item = &str> + Clone {
        std::iter::once(&self.name)
            .chain(&self.aliases)
            .map(String::as_str)
    }

    /// What fills a pattern's slots.
    pub(super) fn slots(&self, kind: Kind) -> [(&'static str, &str); 3] {
        [
            ("env", &self.name),
            ("kind", kind.as_str()),
            ("folder", self.folder(kind).unwrap_or_default()),
        ]
    }
}

/// There is at least one. Their order is that of the settings.
pub struct Envs(pub(super) Vec<Arc<Env>>);

impl Deref for Envs {
    type Target = [Arc<Env>];

    fn deref(&self) -> &[Arc<Env>] {
        &self.0
    }
}

impl Envs {
    /// By name or alias, in any case.
    pub fn called(&self, word: &str) -> Option<&Arc<Env>> {
        let by_name = self
            .0
            .iter()
            .find(|env| env.name.eq_ignore_ascii_case(word));
        by_name.or_else(|| {
            self.0.iter().find(|env| {
                env.aliases
                    .iter()
                    .any(|alias| alias.eq_ignore_ascii_case(word))
            })
        })
    }

    /// The env that a part of the cluster's name `name` stands for.
    pub fn in_name(&self, name: &str) -> Option<&Arc<Env>> {
        let parts = name.split(['-', '_', '.']).filter(|part| !part.is_empty());
        parts
            .flat_map(|part| [part, part.trim_end_matches(|c: char| c.is_ascii_digit())])
            .find_map(|part| self.called(part).filter(|env| env.shown_name().is_some()))
    }

    pub fn get(&self, typed: &str) -> Result<Arc<Env>> {
        self.called(typed.trim()).cloned().ok_or_else(|| {
            if self.0[0].shown_name().is_none() {
                return Error::usage("unknown-env", "this fleet has no envs")
                    .hint("leave the env out");
            }
            let nearest = text::nearest(typed, self.0.iter().flat_map(|env| env.spellings()));
            Error::usage(
                "unknown-env",
                format!("there is no env `{}`", typed.escape_debug()),
            )
            .hints(
                nearest
                    .and_then(|word| self.called(word))
                    .map(|env| format!("did you mean `{}`?", env.name)),
            )
            .hint(format!(
                "the envs are {}",
                text::list(self.0.iter().map(|env| &env.name))
            ))
        })
    }

    pub fn require_kind(&self, env: &Env, kind: Kind) -> Result<()> {
        if env.kinds.contains(&kind) {
            return Ok(());
        }
        let others = text::list(
            self.0
                .iter()
                .filter(|env| env.kinds.contains(&kind))
                .map(|env| &env.name),
        );
        Err(Error::usage(
            "invalid-kind",
            format!("the env {} has no clusters of kind {kind}", env.name),
        )
        .hint(match others.as_str() {
            "" => "no env has; `kinds` in the settings allows it".to_owned(),
            _ => format!("--kind {kind} is for {others}"),
        }))
    }

    /// Each env branch once, in the order of the envs.
    pub fn branches(&self) -> Vec<&str> {
        self.0
            .iter()
            .map(|env| env.branch.as_str())
            .unique()
            .collect()
    }

    /// Every env with each kind that it allows.
    pub fn with_kinds(&self) -> impl Iterator<Item = (&Arc<Env>, Kind)> {
        self.0
            .iter()
            .flat_map(|env| env.kinds.iter().map(move |kind| (env, *kind)))
    }
}
