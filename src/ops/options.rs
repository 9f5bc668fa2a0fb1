//! How a change is committed and published, and which of those choices go together.

use crate::argo::{Build, helm, kustomize};
use crate::error::{Error, Result};
use crate::repo_url::RepoUrl;
use crate::{git, names, review, text};

#[derive(Clone, Default)]
pub struct CommitOptions {
    pub dry_run: bool,
    pub consent: Consent,
    pub branch: Option<String>,
    pub base: Option<String>,
    pub message: Option<String>,
    pub repo_url: Option<RepoUrl>,
    pub no_render: bool,
    pub remote: Option<String>,
    pub network: Network,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Consent {
    /// `--yes`.
    Given,
    /// A person is there to answer.
    Ask,
    /// That is enough for any change but a removal.
    #[default]
    NobodyToAsk,
}

/// Each includes those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Network {
    #[default]
    Offline,
    Fetch,
    Push,
    PullRequest,
}

impl CommitOptions {
    pub fn asks(&self) -> bool {
        self.consent == Consent::Ask
    }

    /// Applications are built if that is wanted, and a program for it is at hand.
    pub(super) fn build(&self) -> Build {
        if !self.no_render && (helm::is_installed() || kustomize::is_installed()) {
            Build::Applications
        } else {
            Build::Nothing
        }
    }

    /// Checks those that need no repository.
    pub(super) fn validate(&self) -> Result<()> {
        if let Some(name) = self
            .branch
            .as_ref()
            .filter(|name| !git::is_branch_name(name))
        {
            let message = format!("`{}` cannot be a branch's name", name.escape_debug());
            return Err(Error::usage("invalid-branch", message)
                .hint("use letters, digits, `-` and `/`, as in onboard/edge-1"));
        }
        for part in self.branch.iter().flat_map(|name| name.split('/')) {
            names::require_portable("invalid-branch", &part.to_lowercase())?;
        }
        if let Some(message) = &self.message {
            message
                .lines()
                .try_for_each(|line| names::one_line("--message", &line.replace('\t', " ")))?;
            if message.trim().is_empty() || message.contains(review::TRAILER) {
                return Err(Error::usage(
                    "invalid-value",
                    "--message is empty, or holds incubate's own trailer",
                )
                .hint("say what the commit does"));
            }
        }
        Ok(())
    }

    /// Refuses the flags that name one branch, where a run makes several.
    pub(super) fn require_one_base(&self, bases: &[&str]) -> Result<()> {
        if bases.len() > 1 && (self.branch.is_some() || self.base.is_some()) {
            return Err(Error::usage(
                "usage",
                format!(
                    "--branch and --base are for one base, and this run has {}",
                    text::list(bases)
                ),
            )
            .hint("leave them out, or run once for each base"));
        }
        Ok(())
    }
}
