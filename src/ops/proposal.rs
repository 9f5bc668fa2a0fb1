//! What a command wants to commit, and how far that has come.

use super::Confirmation;
use crate::argo::Removal;
use crate::error::Result;
use crate::files::Change;
use crate::git::{Base, Oid};
use crate::layout::ClusterId;
use crate::plan::Plan;
use crate::request::Invocation;
use crate::review::ReviewBranch;
use crate::settings::{Settings, template};
use crate::steps::TeamSteps;

/// What one run wants of one base.
pub struct Proposal<'a> {
    pub base: &'a Base,
    pub branch: String,
    pub subject: String,
    /// The answers that the commit records.
    pub invocations: Vec<Invocation>,
    pub clusters: Vec<ClusterId>,
    pub stage: Stage,
}

/// How far a proposal has come.
pub enum Stage {
    Planned(Plan),
    /// The plan is for all that the branch will hold.
    Amending(Plan, Amendment),
    /// This run has made its branch.
    Committed(ReviewBranch),
    /// An earlier run made its branch.
    InReview(ReviewBranch),
    /// The base is as asked already; the text says how.
    Merged(String),
}

/// A further commit for a review branch.
pub struct Amendment {
    pub tip: Oid,
    /// It may lag behind the remote's, or be missing.
    pub local_tip: Option<Oid>,
    pub changes: Vec<Change>,
    /// The commit that first merges the base in, by how its files differ from the base's.
    pub merge: Option<Vec<Change>>,
    /// The env branches, as the plan has read them.
    pub sources: Vec<Base>,
    /// What the further answers have done, in sentences.
    pub news: Vec<String>,
}

impl Proposal<'_> {
    pub(super) fn plan(&self) -> Option<&Plan> {
        if let Stage::Planned(plan) | Stage::Amending(plan, _) = &self.stage {
            Some(plan)
        } else {
            None
        }
    }

    /// What the user has not been told yet.
    pub(super) fn news(&self) -> &[String] {
        match &self.stage {
            Stage::Planned(plan) => &plan.notes,
            Stage::Amending(_, amendment) => &amendment.news,
            _ => &[],
        }
    }

    pub(super) fn is_amending(&self) -> bool {
        matches!(self.stage, Stage::Amending(..))
    }

    /// The parent and the changes of the commit that is still to be made, apart from a merge.
    pub(super) fn next_commit(&self) -> Option<(Oid, &[Change])> {
        match &self.stage {
            Stage::Planned(plan) => Some((self.base.commit, &plan.changes)),
            Stage::Amending(_, amendment) => Some((amendment.tip, &amendment.changes)),
            _ => None,
        }
    }
}

/// What a command means to do. It decides which losses are shown, what is asked, and the next steps.
#[derive(Clone, Copy)]
pub enum Intent<'a> {
    /// With the env branches that do not exist yet.
    SetUp(&'a [String]),
    Onboard,
    AddApp(&'a str),
    /// A removal comes with its plan, which tells its losses even if its branch is made already.
    Offboard(&'a ClusterId, &'a Plan),
    RemoveApp(&'a str, &'a Plan),
}

impl<'a> Intent<'a> {
    pub(super) fn team_steps(
        self,
        settings: &Settings,
        clusters: &[ClusterId],
        branch: &str,
    ) -> Result<Option<TeamSteps>> {
        match self {
            Self::Onboard => TeamSteps::of(settings, template::ADD_STEPS, clusters, branch),
            Self::Offboard(id, _) => TeamSteps::of(
                settings,
                template::REMOVE_STEPS,
                std::slice::from_ref(id),
                branch,
            ),
            Self::SetUp(_) | Self::AddApp(_) | Self::RemoveApp(..) => Ok(None),
        }
    }

    pub(super) fn removal(self) -> Option<(&'a Plan, Removal, Confirmation<'a>)> {
        match self {
            Self::Offboard(id, plan) => Some((
                plan,
                Removal::Cascade,
                Confirmation::Offboard { cluster: &id.name },
            )),
            Self::RemoveApp(app, plan) => {
                Some((plan, Removal::Pruning, Confirmation::RemoveApp { app }))
            }
            Self::SetUp(_) | Self::Onboard | Self::AddApp(_) => None,
        }
    }
}
