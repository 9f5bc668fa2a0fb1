//! Plans an onboarding that is in review twice: with the recorded answers, and with further ones, perhaps on a
//! base that has moved. What differs between the two plans is the new commit.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::amendment::{self, Planned};
use super::{carried_answers, hidden_answers};
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::files::{Change, Files};
use crate::plan::{AnsweredFact, Plan};
use crate::request::{HiddenAnswer, Inputs, Request};
use crate::{planners, text};

/// What a plan is made from: a fleet, and the files of the cluster's env branch in it.
#[derive(Clone, Copy)]
pub struct Footing<'r, 'a> {
    pub cache: &'r FleetCache<'a>,
    pub files: &'r Files,
}

pub struct Replanner<'r, 'a> {
    /// As the recorded answers found it.
    pub then: Footing<'r, 'a>,
    /// As it is today, if the branch is to be brought up to date.
    pub now: Option<Footing<'r, 'a>>,
    /// The files of the commit that records the answers, and of the branch's tip.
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
    /// Each file that was or is planned, as the branch is to have it.
    pub files: Vec<Change>,
    /// What the further answers have done, in sentences.
    pub news: Vec<String>,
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
        let planned = self.then.files.with(&plan.changes)?;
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
            hidden_answers::require_independent(&replanned.files, &control.files, &missing)?;
        }
        let open = amendment::still_open(
            &replanned.plan,
            &self
                .on_branch
                .with(&amendment::differing(&replanned.files, self.on_branch)?)?,
        );
        if replanned.request.strict && open.iter().any(|item| item.token.is_some()) {
            return Err(Error::refused(
                "values-unreviewed",
                "--strict: copied values are left to review",
            )
            .hint("answer each with --set FACT=VALUE, or keep it by giving its value again")
            .findings(open));
        }
        replanned.plan.review = open;
        replanned
            .plan
            .awaited
            .retain(|awaited| !self.on_branch.has_file(awaited.path.as_str()));
        Ok(replanned)
    }

    fn plan(&self, request: &Request) -> Result<Plan> {
        self.then.plan(request)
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
        let was = self.plan(&earlier)?;
        let (carried, mut news) = match self.now {
            Some(now) => carried_answers::onto(now.cache, &earlier, &was)?,
            None => (earlier.clone(), Vec::new()),
        };
        let (request, footing) = (
            followed_by(carried, &was, further.clone()),
            self.now.unwrap_or(self.then),
        );
        let mut plan = footing.plan(&request)?;
        plan.secret_answers
            .extend(secrets.texts().map(str::to_owned));
        plan.strict
            .extend(request.strict.then(|| request.id.clone()));
        let is_new = |fact: &&AnsweredFact| {
            let is_known =
                |other: &AnsweredFact| (&other.old, &other.new) == (&fact.old, &fact.new);
            further.inputs.set.contains_key(&fact.name) || !was.answered.iter().any(is_known)
        };
        news.extend(
            plan.answered
                .iter()
                .filter(is_new)
                .map(AnsweredFact::to_string),
        );
        let files = amendment::planned_files(
            Planned(self.then.files, &was),
            Planned(footing.files, &plan),
            self.on_branch,
        )?;
        Ok(Replanned {
            earlier,
            request,
            plan,
            files,
            news,
        })
    }
}

impl Footing<'_, '_> {
    pub fn plan(self, request: &Request) -> Result<Plan> {
        let lenient = request.lenient();
        planners::add::plan(self.cache, &lenient)?.complete()
    }
}

/// `earlier`, which gave the plan `was`, and then `further`. A fact has one answer, the later one, whichever
/// flags gave the two.
fn followed_by(mut earlier: Request, was: &Plan, mut further: Request) -> Request {
    for fact in &was.answered {
        if further.inputs.set.contains_key(&fact.name) {
            earlier.inputs.replace.remove(&fact.old);
        } else if let Some(answer) = earlier.inputs.set.get_mut(&fact.name) {
            let later = [&fact.old, &fact.new]
                .into_iter()
                .filter_map(|text| further.inputs.replace.remove(text));
            *answer = later.last().unwrap_or_else(|| answer.clone());
        }
    }
    earlier.followed_by(&further)
}
