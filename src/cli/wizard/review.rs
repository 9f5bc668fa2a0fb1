//! The questions that a plan raises. Each answer goes into the inputs, and the plan is made again.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use itertools::Itertools;

use crate::cli::output::{BOLD, DIM, paint, write_stderr};
use crate::cli::prompt::{self, Asker, Echo, LineQuestion};
use crate::error::{Error, Result};
use crate::finding::{Answer, Finding, Suggestion};
use crate::plan::{OpenQuestion, Plan};
use crate::request::{Inputs, PairFlag};
use crate::{names, secret, text};

#[derive(Clone)]
pub struct Review {
    pub inputs: Inputs,
    /// The plan with those inputs, once it has been made.
    plan: Option<Rc<Plan>>,
    asked_questions: BTreeSet<String>,
    asked_items: BTreeSet<String>,
    keeps_the_rest: bool,
    /// The last answer to each item. All copies share it, so that it outlasts going back.
    typed: Rc<RefCell<HashMap<String, String>>>,
}

impl Review {
    pub fn new(inputs: Inputs) -> Self {
        Self {
            inputs,
            plan: None,
            asked_questions: BTreeSet::new(),
            asked_items: BTreeSet::new(),
            keeps_the_rest: false,
            typed: Rc::default(),
        }
    }

    /// Asks one of the plan's open questions or, after those, about one thing that it copied.
    pub fn ask_next(
        &self,
        asker: Asker,
        plan: impl Fn(&Inputs) -> Result<Plan>,
    ) -> Result<Option<Self>> {
        let current = self
            .plan
            .clone()
            .map_or_else(|| plan(&self.inputs).map(Rc::new), Ok)?;
        let mut next = Self {
            plan: Some(current.clone()),
            ..self.clone()
        };
        if let Some(open) = current
            .questions
            .iter()
            .find(|open| open.is_worth_asking() && !self.asked_questions.contains(&open.name))
        {
            next.asked_questions.insert(open.name.clone());
            if let Some(answer) = ask_question(asker, open)? {
                next.inputs.insert(PairFlag::Set, &open.name, &answer)?;
                next.plan = None;
            }
            return Ok(Some(next));
        }
        let open = current
            .review
            .iter()
            .filter_map(OpenItem::of)
            .filter(|item| !self.asked_items.contains(&item.id))
            .collect_vec();
        let (Some(item), false) = (open.first(), self.keeps_the_rest) else {
            return Ok(None);
        };
        if self.asked_items.is_empty() {
            announce(&current, open.len());
        }
        item.introduce(
            self.asked_items.len() + 1,
            self.asked_items.len() + open.len(),
            asker,
        );
        next.asked_items.insert(item.id.clone());
        next.ask_about(item, asker, plan).map(Some)
    }

    /// Asks for a new value in the place of `item`. One that gives no plan is refused at the prompt.
    fn ask_about(
        mut self,
        item: &OpenItem<'_>,
        asker: Asker,
        plan: impl Fn(&Inputs) -> Result<Plan>,
    ) -> Result<Self> {
        let (echo, prompt) = if item.token == secret::HIDDEN {
            (Echo::Hidden, "New secret")
        } else if item.finding.is_claim() {
            (Echo::Shown, "New value (Enter leaves the marker)")
        } else {
            (Echo::Shown, "New value")
        };
        let accept = |answer: &str| {
            names::one_line("the value", answer)?;
            self.typed
                .borrow_mut()
                .insert(item.id.clone(), answer.to_owned());
            // A claim is kept only by typing it again.
            if answer.is_empty() || (answer == item.token && !item.finding.is_claim()) {
                return Ok(None);
            }
            let mut inputs = self.inputs.clone();
            match &item.finding.fact {
                Some(name) => inputs.insert(PairFlag::Set, name, answer)?,
                None => inputs = inputs.with_answer(item.suggestion, answer)?,
            }
            Ok(Some((plan(&inputs)?, inputs)))
        };
        let typed = self.typed.borrow().get(&item.id).cloned();
        let question = LineQuestion {
            echo,
            prompt,
            default: None,
            draft: item.draft(),
            typed: typed.as_deref().unwrap_or_default(),
        };
        match prompt::input_or_tab(asker, &question, accept)? {
            Some(Some((planned, inputs))) => {
                (self.plan, self.inputs) = (Some(Rc::new(planned)), inputs)
            }
            Some(None) => {}
            None => self.keeps_the_rest = true,
        }
        Ok(self)
    }
}

/// Says how many items of `plan` will be asked about, and how many cannot be.
fn announce(plan: &Plan, open: usize) {
    let heading = format!(
        "{} to review: the claims first, then what settles most",
        text::count(open, "fact")
    );
    write_stderr(&format!("\n{}\n", paint(BOLD, &heading)));
    let by_hand = plan
        .review
        .iter()
        .filter(|item| item.token.is_some() && OpenItem::of(item).is_none())
        .count();
    if by_hand > 0 {
        write_stderr(&format!(
            "{}\n",
            paint(
                DIM,
                &format!("{by_hand} more can only be changed by an edit on the branch.")
            )
        ));
    }
}

/// An item of the review list that an answer can change.
struct OpenItem<'f> {
    /// The same in each plan.
    id: String,
    token: &'f str,
    finding: &'f Finding,
    suggestion: &'f Suggestion,
}

impl<'f> OpenItem<'f> {
    fn of(finding: &'f Finding) -> Option<Self> {
        let (token, suggestion) = (finding.token.as_deref()?, finding.suggestion.as_deref()?);
        let id = if token == secret::HIDDEN {
            finding.place.to_string() + &finding.message
        } else {
            token.to_owned()
        };
        (!matches!(suggestion.answer, Answer::ByHand)).then_some(Self {
            id,
            token,
            finding,
            suggestion,
        })
    }

    /// What a new value is most easily made from. Nothing of a secret may reach the screen.
    fn draft(&self) -> Option<&str> {
        let draft = self.finding.expected.as_deref().unwrap_or(self.token);
        (!draft.contains(secret::HIDDEN) && !secret::holds_secret(draft)).then_some(draft)
    }

    fn introduce(&self, number: usize, count: usize, asker: Asker) {
        let Self {
            finding,
            suggestion: Suggestion { others, .. },
            ..
        } = self;
        let back = if asker.can_go_back {
            " · Shift-Tab: back"
        } else {
            ""
        };
        let keys = if finding.is_claim() {
            "Enter: leave the marker · ↑: edit the sibling's · Tab: leave all the rest"
        } else {
            "Enter: keep it · ↑: edit it · Tab: keep all the rest"
        };
        let details = [
            Some(prompt::end_of(
                &text::short_list([&finding.place].into_iter().chain(&finding.related), 1),
                2,
            )),
            secret::shown_line(&finding.place).map(|(line, _)| format!("| {}", line.trim())),
            (!others.is_empty())
                .then(|| format!("other clusters have {}", text::short_list(others, 3))),
            finding
                .expected
                .as_ref()
                .map(|value| format!("perhaps {value}, which ↑ fills in")),
            (number == 1 || finding.is_claim()).then(|| format!("{keys}{back}")),
        ];
        let details: String = details
            .into_iter()
            .flatten()
            .map(|detail| prompt::fitted(&paint(DIM, &format!("  {detail}"))) + "\n")
            .collect();
        let heading = format!(
            "{} {}{}",
            paint(DIM, &format!("{number}/{count}")),
            finding
                .fact
                .as_ref()
                .map(|name| paint(BOLD, &format!("{name}: ")))
                .unwrap_or_default(),
            secret::printable(&finding.message)
        );
        write_stderr(&format!("{}\n{details}", prompt::wrapped(&heading, 2)));
    }
}

/// `None` if the default was taken.
fn ask_question(
    asker: Asker,
    OpenQuestion { name, question, .. }: &OpenQuestion,
) -> Result<Option<String>> {
    let default = question.default.as_deref();
    let echo = if secret::is_secret_key(name) {
        Echo::Hidden
    } else {
        Echo::Shown
    };
    prompt::input(
        asker,
        echo,
        &format!("{name}: {}", question.prompt),
        default,
        |answer| {
            if answer.is_empty() && default.is_none() {
                return Err(Error::usage("invalid-value", "this one needs an answer"));
            }
            question.accept(name, answer)?;
            Inputs::default().insert(PairFlag::Set, name, answer)?;
            Ok((Some(answer) != default).then(|| answer.to_owned()))
        },
    )
}
