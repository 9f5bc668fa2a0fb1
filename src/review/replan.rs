//! Plans an onboarding that is in review twice: with the recorded answers, and with further ones. What
//! differs between the two plans is the new commit.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{amendment, hidden_answers};
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::files::{Change, Files};
use crate::plan::Plan;
use crate::request::{HiddenAnswer, Inputs, Request};
use crate::{planners, text};

pub struct Replanner<'r, 'a> {
    /// Of the fleet as it was when the review branch began.
    pub cache: &'r FleetCache<'a>,
    /// The files where the branch began, in its first commit, and at its tip.
    pub forked: &'r Files,
    pub committed: &'r Files,
    pub on_branch: &'r Files,
    pub recorded: &'r Request,
    /// The secret answers, which the commit does not record.
    pub hidden: &'r [HiddenAnswer],
}

pub struct Replanned {
    /// The recorded request, with its secret answers.
    pub earlier: Request,
    /// That, with the further answers.
    pub request: Request,
    /// Its review list has only what is still open.
    pub plan: Plan,
    /// What to commit on the tip.
    pub changes: Vec<Change>,
}

impl Replanner<'_, '_> {
    pub fn with(&self, further: &Request) -> Result<Replanned> {
        let mut recorded = self.recorded.clone();
        recorded.inputs.unmarked_claims = self.unmarked_claims()?;
        Replanner {
            recorded: &recorded,
            ..*self
        }
        .replan(further)
    }

    /// The claims that the commit has as the sibling does, where a plan now has a marker or a derived value.
    /// An earlier release has made such a commit, and nobody has edited it.
    fn unmarked_claims(&self) -> Result<BTreeSet<String>> {
        let plan = self.plan(&self.recorded_with(&hidden_answers::stand_ins(self.hidden, 0)?))?;
        let planned = self.forked.with(&plan.changes)?;
        let is_unmarked = |(file, old): &&(String, String)| {
            let count = |files: &Files| {
                let bytes = files.read(file).ok().flatten().unwrap_or_default();
                text::find_whole(&String::from_utf8_lossy(&bytes), old).count()
            };
            count(self.committed) > count(&planned)
        };
        Ok(plan
            .settled_claims
            .iter()
            .filter(is_unmarked)
            .map(|(_, old)| old.clone())
            .collect())
    }

    fn replan(&self, further: &Request) -> Result<Replanned> {
        let secrets = self.read_back()?;
        let mut replanned = self.with_stand_ins(further, &secrets, 0)?;
        let is_missing = |answer: &&HiddenAnswer| {
            answer
                .key
                .as_ref()
                .is_some_and(|key| !secrets.of(answer.flag).contains_key(key))
        };
        let missing = self.hidden.iter().filter(is_missing).collect_vec();
        if !missing.is_empty() {
            // Planning again with other stand-ins shows whether any change depends on them.
            let control = self.with_stand_ins(further, &secrets, 1)?;
            hidden_answers::require_independent(&replanned.changes, &control.changes, &missing)?;
        }
        let open =
            amendment::still_open(&replanned.plan, &self.on_branch.with(&replanned.changes)?);
        if replanned.request.strict && open.iter().any(|item| item.token.is_some()) {
            return Err(Error::refused(
                "values-unreviewed",
                "--strict: copied values are left to review",
            )
            .hint("change each with --replace OLD=NEW, or keep it with --replace OLD=OLD")
            .findings(open));
        }
        replanned.plan.review = open;
        Ok(replanned)
    }

    fn plan(&self, request: &Request) -> Result<Plan> {
        let lenient = Request {
            strict: false,
            ..request.clone()
        };
        planners::add::plan(self.cache, &lenient)?.complete()
    }

    fn recorded_with(&self, secrets: &Inputs) -> Request {
        Request {
            inputs: self.recorded.inputs.clone().followed_by(secrets),
            ..self.recorded.clone()
        }
    }

    /// The hidden answers that the committed files show. Those that git stores encrypted show none.
    fn read_back(&self) -> Result<Inputs> {
        if self.hidden.is_empty() {
            return Ok(Inputs::default());
        }
        let probe = self.plan(&self.recorded_with(&hidden_answers::stand_ins(self.hidden, 0)?))?;
        hidden_answers::read_back(self.hidden, &probe, self.committed)
    }

    /// A hidden answer that is not among `secrets` gets the stand-in of this `variant`.
    fn with_stand_ins(
        &self,
        further: &Request,
        secrets: &Inputs,
        variant: usize,
    ) -> Result<Replanned> {
        let secrets = hidden_answers::stand_ins(self.hidden, variant)?.followed_by(secrets);
        let earlier = self.recorded_with(&secrets);
        let request = earlier.followed_by(further);
        let mut plan = self.plan(&request)?;
        plan.secret_answers
            .extend(secrets.texts().map(str::to_owned));
        let changes =
            amendment::changes(self.forked, &self.plan(&earlier)?, &plan, self.on_branch)?;
        Ok(Replanned {
            earlier,
            request,
            plan,
            changes,
        })
    }
}
