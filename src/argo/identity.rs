//! Which sources mean the tree at hand.

use itertools::Itertools;

use super::{Certainty, Unknown};
use crate::error::Result;
use crate::files::{Files, Found};
use crate::repo_url::RepoUrl;

/// What a source has to say to mean the tree at hand.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub url: Option<RepoUrl>,
    /// False if no more than the clone's remote gives the URL, which may be a fork's or a mirror's.
    pub is_url_confirmed: bool,
    /// The URL that is taken for this repository's, where no source has `url`.
    pub assumed_url: Option<RepoUrl>,
    pub branch: String,
    /// How sure it is that `HEAD` stands for `branch`. `None` if it stands for another.
    pub is_head: Option<Certainty>,
    /// Tells whether the tree at hand may be promoted to a branch, going by that one's name.
    pub promotion: Option<Promotion>,
}

/// What tells a branch that the tree at hand is promoted to, such as `release`, from the others.
#[derive(Clone, Debug)]
pub struct Promotion {
    /// Each of these has its own content.
    pub env_branches: Vec<String>,
    /// Whether a revision is a branch that a team keeps, and neither a pin nor somebody's work.
    pub is_lasting: fn(&str) -> bool,
}

impl Identity {
    pub(super) fn may_be_promoted_to(&self, revision: &str) -> bool {
        let branch = revision.trim_start_matches("refs/heads/");
        self.promotion.as_ref().is_some_and(|promotion| {
            (promotion.is_lasting)(branch) && promotion.env_branches.iter().all(|env| env != branch)
        })
    }

    /// How sure it is that `url` at `revision` is the tree at hand, or else why it is not.
    pub fn locate(&self, url: &str, revision: &str) -> Result<Certainty, Unknown> {
        let is = |own: &Option<RepoUrl>| own.as_ref().is_some_and(|own| own.is(url));
        let by_url = if is(&self.url) {
            Certainty::Known
        } else if is(&self.assumed_url) || url.is_empty() {
            Certainty::Assumed
        } else {
            return Err(Unknown::OtherRepository(url.to_owned()));
        };
        let by_revision = match revision {
            "" | "HEAD" => self
                .is_head
                .ok_or_else(|| Unknown::OtherRevision("HEAD".to_owned()))?,
            _ if revision.trim_start_matches("refs/heads/") == self.branch => Certainty::Known,
            _ => return Err(Unknown::OtherRevision(revision.to_owned())),
        };
        Ok(by_url.min(by_revision))
    }

    /// At whichever revision.
    pub fn is_this_repository(&self, url: &str) -> bool {
        self.locate(url, &self.branch).is_ok()
    }

    /// In a clone of a fork or a mirror no source has its URL, so this takes the one most of whose
    /// paths are in `files`. `mentions` holds each URL with a path that is read from it.
    pub(super) fn learn_from(&mut self, mentions: &[(&str, String)], files: &Files) {
        if self.is_url_confirmed || self.assumed_url.is_some() {
            return;
        }
        if self
            .url
            .as_ref()
            .is_some_and(|own| mentions.iter().any(|(url, _)| own.is(url)))
        {
            self.is_url_confirmed = true;
            return;
        }
        // The root is in every repository.
        let telling = mentions.iter().filter(|(_, path)| !path.is_empty());
        let votes = telling
            .map(|(url, path)| (*url, files.find(path) != Found::Nothing))
            .into_group_map();
        let support = votes.into_iter().filter_map(|(url, found)| {
            let resolved = found.iter().filter(|is_there| **is_there).count();
            (2 * resolved > found.len()).then_some((resolved, url))
        });
        self.assumed_url = support.max().and_then(|(_, url)| RepoUrl::parse(url).ok());
    }
}
