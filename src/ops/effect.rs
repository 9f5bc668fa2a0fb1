//! What a proposal does, as far as its intent asks: its impact, its losses and its next steps.

use std::sync::OnceLock;

use itertools::Itertools;

use super::gate::{Planned, intent};
use super::proposal::Intent;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::impact::{self, Direction, Impact, Losses, Removed, Verdict};
use crate::names::MARKER;
use crate::plan::Plan;
use crate::steps::{self, Merge, Step, arriving, leaving};

pub(super) struct Effect<'a> {
    intent: Intent<'a>,
    /// It is set once the gate has passed the plan.
    pub proof: OnceLock<String>,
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
            proof: OnceLock::new(),
            impact,
            removed,
        })
    }

    /// Holds what `plan` does against the intent. `findings` are the warnings that it causes.
    pub fn prove(&self, plan: &Plan, findings: &[Finding]) -> Result<()> {
        let direction = match self.intent {
            Intent::SetUp(_) => return Ok(()),
            Intent::Onboard | Intent::AddApp(_) => Direction::Adds,
            Intent::Offboard(..) | Intent::RemoveApp(..) => Direction::Removes,
        };
        let (impact, verdict) = (&self.impact, Verdict::of(&self.impact, plan, direction)?);
        intent::require_as_meant(Planned { plan, impact }, &verdict, findings)?;
        if let Intent::AddApp(app) = self.intent {
            intent::require_deployed(Planned { plan, impact }, &verdict, app)?;
        }
        self.proof
            .get_or_init(|| intent::proof(&verdict, direction, impact.build));
        Ok(())
    }

    /// `sentence`, followed by what was proved.
    pub fn with_proof(&self, sentence: String) -> String {
        [&sentence].into_iter().chain(self.proof.get()).join(" ")
    }

    pub fn losses(&self) -> Losses {
        Losses::of(&self.impact, &self.removed)
    }

    /// The step that comes before all others while the change has a marker.
    pub fn step_to_answer(&self) -> Result<Option<Step>> {
        let Impact {
            before,
            after,
            changed,
            subjects,
            ..
        } = &self.impact;
        let (old, new) = (before.branch, after.branch);
        // The impact of a review branch does not say which files it changes.
        let of_review = changed
            .is_empty()
            .then(|| new.files.changed_since(&old.files))
            .transpose()?;
        let is_marked = |file: &&String| {
            new.index.text(file).matches(MARKER).count()
                > old.index.text(file).matches(MARKER).count()
        };
        let files = of_review
            .as_ref()
            .unwrap_or(changed)
            .iter()
            .filter(is_marked)
            .collect_vec();
        let amendable = subjects
            .iter()
            .exactly_one()
            .ok()
            .filter(|_| matches!(self.intent, Intent::Onboard));
        Ok(Step::to_answer(&files, amendable))
    }

    pub fn steps(&self, merge: &Merge<'_>) -> Result<Vec<Step>> {
        if let Some(own) =
            self.intent
                .team_steps(&merge.fleet.settings, &self.impact.subjects, merge.branch)?
        {
            return Ok(own.around(merge));
        }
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
