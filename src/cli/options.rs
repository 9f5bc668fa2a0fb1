//! What the flags of a command that commits mean, and which of them go together.

use super::args::Commit;
use super::ui::Ui;
use crate::argo::helm;
use crate::error::{Error, Result};
use crate::fleet::Helm;
use crate::repo_url::RepoUrl;
use crate::{git, names, review, text};

impl Commit {
    pub fn asks(&self, ui: &Ui) -> bool {
        ui.is_terminal() && !self.yes
    }

    pub fn pushes(&self) -> bool {
        self.push || self.pr
    }

    /// Helm runs if it is wanted, and at hand.
    pub fn helm(&self) -> Helm {
        if !self.no_render && helm::is_installed() { Helm::Run } else { Helm::Skip }
    }

    pub fn fetches(&self) -> bool {
        self.fetch || self.pushes()
    }

    /// Checks the flags that need no repository, and returns `--repo-url` without its credentials.
    pub fn validate(&self) -> Result<Option<RepoUrl>> {
        if let Some(name) = self.branch.as_ref().filter(|name| !git::is_branch_name(name)) {
            let message = format!("`{}` cannot be a branch's name", name.escape_debug());
            return Err(Error::usage("invalid-branch", message)
                .hint("use letters, digits, `-` and `/`, as in onboard/edge-1"));
        }
        for part in self.branch.iter().flat_map(|name| name.split('/')) {
            names::require_portable("invalid-branch", &part.to_lowercase())?;
        }
        if let Some(message) = &self.message {
            message.lines().try_for_each(|line| names::one_line("--message", &line.replace('\t', " ")))?;
            if message.trim().is_empty() || message.contains(review::TRAILER) {
                return Err(Error::usage(
                    "invalid-value",
                    "--message is empty, or holds incubate's own trailer",
                )
                .hint("say what the commit does"));
            }
        }
        self.repo_url.as_deref().map(RepoUrl::parse).transpose()
    }

    /// Refuses the flags that name one branch, where a run makes several.
    pub fn require_one_base(&self, bases: &[&str]) -> Result<()> {
        if bases.len() > 1 && (self.branch.is_some() || self.base.is_some()) {
            return Err(Error::usage(
                "usage",
                format!("--branch and --base are for one base, and this run has {}", text::list(bases)),
            )
            .hint("leave them out, or run once for each base"));
        }
        Ok(())
    }
}
