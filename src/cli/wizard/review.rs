//! The questions that a plan raises. Each answer goes into the inputs, and the plan is made again.

use std::collections::BTreeSet;

use crate::cli::output::{BOLD, DIM, paint, write_stderr};
use crate::cli::preview;
use crate::cli::prompt::{self, Echo};
use crate::error::{Error, Result};
use crate::finding::{Finding, Suggestion};
use crate::plan::{OpenQuestion, Plan};
use crate::request::Inputs;
use crate::{names, secret, text};

/// Asks the plan's open questions, and then about what it copied.
pub fn complete(inputs: &mut Inputs, plan: impl Fn(&Inputs) -> Result<Plan>) -> Result<()> {
    let mut asked = BTreeSet::new();
    let mut current = plan(inputs)?;
    while let Some(open) = current
        .questions
        .iter()
        .find(|open| open.is_worth_asking() && asked.insert(open.name.clone()))
    {
        if let Some(answer) = ask_question(open)? {
            inputs.set.insert(open.name.clone(), answer);
            current = plan(inputs)?;
        }
    }
    ask_about_copies(&current.review, inputs, &plan)
}

/// `None` if the default was taken.
fn ask_question(OpenQuestion { name, question, .. }: &OpenQuestion) -> Result<Option<String>> {
    let default = question.default.as_deref();
    let echo = if secret::is_secret_key(name) {
        Echo::Hidden
    } else {
        Echo::Shown
    };
    prompt::input_with(
        echo,
        &format!("{name}: {}", question.prompt),
        default,
        |answer| {
            if answer.is_empty() && default.is_none() {
                return Err(Error::usage("invalid-value", "this one needs an answer"));
            }
            question.accept(name, answer)?;
            Ok((Some(answer) != default).then(|| answer.to_owned()))
        },
    )
}

fn ask_about_copies(
    items: &[Finding],
    inputs: &mut Inputs,
    plan: &impl Fn(&Inputs) -> Result<Plan>,
) -> Result<()> {
    let count = items.iter().filter(|item| item.token.is_some()).count();
    if count > 0 {
        let values = text::count(count, "copied value");
        let heading =
            format!("{values} to review. Enter keeps one, for the checklist in the commit.");
        write_stderr(&format!("\n{}\n", paint(BOLD, &heading)));
    }
    let mut still_open = items.to_vec();
    for item in items {
        match item.suggestion.as_deref() {
            Some(Suggestion::Secret {
                place,
                before,
                after,
            }) => {
                introduce(item, [item.place.to_string()]);
                let with =
                    |answer: &str| inputs.with_value(place, &format!("{before}{answer}{after}"));
                if let Some((changed, _)) = ask_for_new(Echo::Hidden, text::HIDDEN, with, plan)? {
                    *inputs = changed;
                }
            }
            Some(Suggestion::Replace { old, others }) => {
                // An earlier answer may have changed this text too.
                let Some(item) = still_open
                    .iter()
                    .find(|open| open.token.as_ref() == Some(old))
                else {
                    continue;
                };
                let places = text::short_list([&item.place].into_iter().chain(&item.related), 2);
                let others = (!others.is_empty())
                    .then(|| format!("other clusters have {}", text::short_list(others, 3)));
                let guess = item
                    .expected
                    .as_ref()
                    .map(|value| format!("perhaps {value}"));
                introduce(item, [places].into_iter().chain(others).chain(guess));
                let with = |answer: &str| inputs.with_replacement(old, answer);
                if let Some((changed, planned)) = ask_for_new(Echo::Shown, old, with, plan)? {
                    (*inputs, still_open) = (changed, planned.review);
                }
            }
            None => {}
        }
    }
    Ok(())
}

fn introduce(item: &Finding, details: impl IntoIterator<Item = String>) {
    let details = preview::listing(details.into_iter().map(|detail| paint(DIM, &detail)), 2);
    write_stderr(&format!("{}\n{details}", text::printable(&item.message)));
}

/// Asks until `plan` accepts the inputs that `with` makes of the answer. `None` if the answer is
/// `current`.
fn ask_for_new(
    echo: Echo,
    current: &str,
    with: impl Fn(&str) -> Inputs,
    plan: &impl Fn(&Inputs) -> Result<Plan>,
) -> Result<Option<(Inputs, Plan)>> {
    let prompt = if echo == Echo::Hidden {
        "New secret"
    } else {
        "New value"
    };
    prompt::input_with(echo, prompt, Some(current), |answer| {
        names::one_line("the value", answer)?;
        if answer == current {
            return Ok(None);
        }
        let changed = with(answer);
        let planned = plan(&changed)?;
        Ok(Some((changed, planned)))
    })
}
