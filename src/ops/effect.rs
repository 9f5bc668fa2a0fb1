//! What a proposal does, as far as its intent asks: its impact, its losses and its next steps.

use super::proposal::Intent;
use crate::error::{Error, Result};
use crate::impact::{self, Impact, Losses, Removed};
use crate::steps::{self, Merge, Step, arriving, leaving};

pub(super) struct Effect<'a> {
    intent: Intent<'a>,
    pub impact: Impact<'a>,
    /// It is empty unless the intent is a removal.
    removed: Vec<Removed<'a>>,
}

impl<'a> Effect<'a> {
    /// It is an error if a removal would not take away what was meant.
    pub fn new(intent: Intent<'a>, impact: Impact<'a>) -> Result<Self> {
        let removed = match intent.removal() {
            Some(_) => impact::removed_by(&impact)?,
            None => Vec::new(),
        };
        match intent {
            Intent::Offboard(..) => leaving::require_known_children(&removed)?,
            Intent::RemoveApp(app, _) => require_fewer_children(&removed, app)?,
            Intent::SetUp(_) | Intent::Onboard | Intent::AddApp(_) => {}
        }
        Ok(Self {
            intent,
            impact,
            removed,
        })
    }

    pub fn losses(&self) -> Losses {
        Losses::of(&self.impact, &self.removed)
    }

    pub fn steps(&self, merge: &Merge<'_>) -> Result<Vec<Step>> {
        match self.intent {
            Intent::SetUp(unborn) => Ok(steps::init::for_proposal(merge, unborn)),
            Intent::Onboard => arriving::of_clusters(merge, &self.impact),
            Intent::AddApp(app) => arriving::of_app(merge, &self.impact, app),
            Intent::Offboard(..) => Ok(leaving::of_cluster(merge, &self.impact, &self.removed)),
            Intent::RemoveApp(..) => Ok(leaving::of_app(merge, &self.removed)),
        }
    }
}

/// A chart may make a child whether or not its entry is there.
fn require_fewer_children(removed: &[Removed<'_>], app: &str) -> Result<()> {
    match removed
        .iter()
        .find(|part| part.from.app_of_apps.is_some() && part.is_empty())
    {
        Some(part) => Err(Error::refused(
            "cannot-edit",
            format!(
                "the children of {} are the same without {app}",
                part.from.id()
            ),
        )
        .hint("look at how the chart reads the entry, and change it by hand")),
        None => Ok(()),
    }
}
