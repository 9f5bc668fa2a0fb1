//! Which tree a repository's URL and a revision lead to.

use std::ops::Deref;

use super::elsewhere::{Elsewhere, OtherTree};
use super::inputs::RemoteChart;
use super::{Certainty, Checkout, Identity, Unknown};

#[derive(Clone)]
pub(super) enum Tree<'a> {
    Here(&'a Checkout, Certainty),
    /// The tree at hand, read in place of a branch that it is promoted to.
    Promoted(&'a Checkout),
    Other(OtherTree),
}

impl Tree<'_> {
    pub fn is_here(&self) -> bool {
        !matches!(self, Self::Other(_))
    }

    /// Whether its files may differ from those that Argo CD reads.
    pub fn is_stand_in(&self) -> bool {
        !matches!(self, Self::Here(..)) && self.certainty() < Certainty::Known
    }

    pub fn certainty(&self) -> Certainty {
        match self {
            Self::Here(_, certainty) => *certainty,
            Self::Promoted(_) => Certainty::Assumed,
            Self::Other(other) => other.certainty,
        }
    }
}

impl Deref for Tree<'_> {
    type Target = Checkout;

    fn deref(&self) -> &Checkout {
        match self {
            Self::Here(checkout, _) | Self::Promoted(checkout) => checkout,
            Self::Other(other) => &other.checkout,
        }
    }
}

/// How far a source is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// To this clone, and those that `--repo-map` names.
    Clones,
    /// To the cache too and, with `--online`, to the network. Only a build is worth that.
    Downloads,
}

#[derive(Clone, Copy)]
pub(super) struct Trees<'a> {
    pub checkout: &'a Checkout,
    pub identity: &'a Identity,
    pub elsewhere: &'a Elsewhere,
    pub reach: Reach,
}

impl<'a> Trees<'a> {
    pub fn here(&self) -> Tree<'a> {
        Tree::Here(self.checkout, Certainty::Known)
    }

    /// `folder` is what is read there. A branch that has a folder which the tree at hand lacks holds
    /// something else, such as rendered manifests, and so is none that this tree is promoted to.
    pub fn find(
        &self,
        url: &str,
        revision: &str,
        folder: Option<&str>,
    ) -> Result<Tree<'a>, Unknown> {
        let unknown = match self.identity.locate(url, revision) {
            Ok(certainty) => return Ok(Tree::Here(self.checkout, certainty)),
            Err(unknown) => unknown,
        };
        let is_own = matches!(unknown, Unknown::OtherRevision(_));
        let is_alike = folder.is_none_or(|folder| self.checkout.has_source_at(folder));
        if is_own && is_alike && self.identity.may_be_promoted_to(revision) {
            return Ok(Tree::Promoted(self.checkout));
        }
        let of_clone = is_own.then(|| self.elsewhere.revision(revision)).flatten();
        let found = of_clone
            .map(Ok)
            .or_else(|| self.elsewhere.mapped(url, revision));
        let other = match found {
            Some(found) => found,
            None if self.reach == Reach::Clones => Err(unknown),
            None => self
                .elsewhere
                .repository(url, revision)
                .map_err(|why| match why {
                    Unknown::OtherRepository(_) => unknown,
                    _ => why,
                }),
        };
        other.map(Tree::Other)
    }

    pub fn chart(&self, chart: &RemoteChart) -> Result<Tree<'a>, Unknown> {
        match self.reach {
            Reach::Clones => Err(Unknown::RemoteChart(chart.label().to_owned())),
            Reach::Downloads => self.elsewhere.chart(chart).map(Tree::Other),
        }
    }
}
