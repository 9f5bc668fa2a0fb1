//! A fact is one item of the review list, with a name. This turns `--set FACT=VALUE` into the answers that
//! change that item, and checks what is answered.
//!
//! The names are those of the plan without answers, so that answering one fact renames no other.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::trial::Planned;
use crate::compare::shapes::Shape;
use crate::copy::{self, FleetCache};
use crate::error::{Error, Result};
use crate::files::File;
use crate::finding::{Answer, Excerpt, Finding, Place, Suggestion};
use crate::layout::ClusterId;
use crate::names::MARKER;
use crate::plan::{AnsweredFact, Plan, UniqueAnswer};
use crate::request::{HiddenAnswer, Inputs, UnusedInput};
use crate::rules::{self, copied};
use crate::{secret, text};

struct Fact {
    name: String,
    item: Finding,
    token: String,
    suggestion: Suggestion,
}

/// What `plan` gives for the cluster `id`, once the facts among `inputs` are answered.
pub(super) fn answered(
    cache: &FleetCache<'_>,
    id: &ClusterId,
    inputs: &Inputs,
    plan: impl Fn(&Inputs) -> Result<Planned>,
) -> Result<Planned> {
    let settings = &cache.fleet.settings;
    let mut inputs = Inputs {
        kept: settings.kept.clone(),
        ..inputs.clone()
    };
    let (mut current, mut unused) = plan(&inputs)?;
    if current.siblings.is_empty() || !current.missing_flags().is_empty() {
        return Ok((current, unused));
    }
    let open_names = unused
        .iter()
        .filter_map(UnusedInput::set_name)
        .map(str::to_owned)
        .collect_vec();
    let variables = inputs.set.keys().filter(|name| !open_names.contains(name));
    let taken = variables.chain(current.questions.iter().map(|open| &open.name));
    let facts = named(
        &unanswered(&current, &inputs, &plan).review,
        &taken.collect(),
    );

    let given = inputs.clone();
    let (mut pending, mut notes) = (Vec::new(), Vec::new());
    for fact in &facts {
        if let Some(new) = given.set.get(&fact.name) {
            fact.require_fitting(new)?;
            pending.push((fact, new.to_string()));
        } else if fact.answer_in(&given).is_none()
            && let Some((new, file)) = copy::known_value(cache, id, &current.siblings, &fact.item)
        {
            notes.push(format!(
                "Filled in {} as `{new}`, which {} has in {file}.",
                fact.name, id.name
            ));
            pending.push((fact, new));
        }
    }
    inputs
        .set
        .retain(|name, _| facts.iter().all(|fact| fact.name != *name));
    while !pending.is_empty() {
        // Two facts may be parts of one value. The second is then set in what the first has left.
        let is_whole = |(fact, _): &mut (&Fact, String)| fact.is_set_whole();
        let mut round = pending.extract_if(.., is_whole).collect_vec();
        if round.is_empty() {
            round.push(pending.remove(0));
        }
        for (fact, new) in round {
            inputs = fact.answered_in(&inputs, &current, &new)?;
        }
        (current, unused) = plan(&inputs)?;
    }

    current.notes.extend(notes);
    let secrets = facts.iter().filter(|fact| fact.token == secret::HIDDEN);
    current
        .secret_answers
        .extend(secrets.filter_map(|fact| Some(given.set.get(&fact.name)?.to_string())));
    let postponed = facts
        .iter()
        .filter_map(|fact| fact.postponed(&given, &current))
        .collect_vec();
    current.review.extend(postponed);
    name_items(&mut current, &facts);
    let misfits = facts
        .iter()
        .filter_map(|fact| fact.misfit(&given, &current))
        .collect();
    current
        .review
        .extend(rules::apply_levels(settings, misfits));
    current
        .answered
        .extend(facts.iter().filter_map(|fact| fact.as_answered(&given)));
    current.unique_answers.extend(
        facts
            .iter()
            .filter_map(|fact| fact.as_claimed(id, &given, &current))
            .collect_vec(),
    );
    let unfound = settings
        .facts
        .keys()
        .filter(|name| facts.iter().all(|fact| fact.name != **name));
    if cache.fleet.cluster(id).is_none() {
        current.notes.extend(unfound.map(|name| {
            format!("The settings name the fact {name}, which is not on this copy's list.")
        }));
    }
    let names = facts.iter().map(|fact| &*fact.name).collect_vec();
    Ok((
        current,
        unused
            .into_iter()
            .map(|input| input.among_facts(&names))
            .collect(),
    ))
}

/// The plan as it is without `--replace` and `--value`, but for those that choose where its files go. If
/// there is no such plan, `current` has to do.
fn unanswered<'p>(
    current: &'p Plan,
    inputs: &Inputs,
    plan: impl Fn(&Inputs) -> Result<Planned>,
) -> Cow<'p, Plan> {
    let is_folder = |new: &str| {
        let mut paths = current.changes.iter().map(|change| change.path.as_str());
        paths.any(|path| path.split('/').any(|folder| folder == new))
    };
    let mut bare = inputs.clone();
    bare.value.clear();
    bare.replace
        .retain(|old, new| **old != **new && is_folder(new));
    if inputs.value.is_empty() && bare.replace.len() == inputs.replace.len() {
        return Cow::Borrowed(current);
    }
    plan(&bare).map_or(Cow::Borrowed(current), |(plan, _)| Cow::Owned(plan))
}

/// Gives each item the first of its names that fits no other, or else a number. `taken` are the names that
/// `--set` has for something else.
fn named(review: &[Finding], taken: &BTreeSet<&String>) -> Vec<Fact> {
    let items = review
        .iter()
        .filter_map(|item| Some((item, item.token.as_ref()?, item.suggestion.as_deref()?)));
    let wishes = items
        .clone()
        .flat_map(|(.., suggestion)| &suggestion.names)
        .counts();
    let mut given = BTreeSet::new();
    let fact = |(item, token, suggestion): (&Finding, &String, &Suggestion)| {
        let names = &suggestion.names;
        let own = names
            .iter()
            .filter(|name| wishes[name] == 1 || names.len() == 1)
            .cloned();
        let numbered = (1..)
            .map(|number| format!("{}-{number}", names.first().map_or("value", String::as_str)));
        let name = own
            .chain(numbered)
            .find(|name| !taken.contains(name) && given.insert(name.clone()));
        Fact {
            name: name.unwrap_or_default(),
            item: item.clone(),
            token: token.clone(),
            suggestion: suggestion.clone(),
        }
    };
    // A name from the settings is the only one of its item, and comes before the same name of another's.
    let in_order = items.sorted_by_key(|(.., suggestion)| suggestion.names.len() > 1);
    in_order.map(fact).collect()
}

/// Puts the names on the review list of `plan`. The claims come first, and then the facts that settle most.
fn name_items(plan: &mut Plan, facts: &[Fact]) {
    for item in &mut plan.review {
        if let Some(fact) = facts.iter().find(|fact| fact.is(item)) {
            item.fact = Some(fact.name.clone());
            if !matches!(fact.suggestion.answer, Answer::ByHand) {
                let hint = item.hint.take().unwrap_or_default();
                item.hint = Some(format!("this is the fact {}; {hint}", fact.name));
            }
        }
    }
    plan.review.sort_by_key(|item| {
        let places = item.token.as_ref().map(|_| item.related.len());
        let may_collide =
            item.is_claim() || [copied::DESTINATION.name, copied::OWNER.name].contains(&item.rule);
        (!may_collide, Reverse(places))
    });
}

fn written_in<'p>(plan: &'p Plan, file: &str) -> Option<&'p str> {
    let change = plan
        .changes
        .iter()
        .find(|change| change.path.as_str() == file)?;
    change.file.as_ref().and_then(File::text)
}

impl Fact {
    /// A secret has no token to go by.
    fn is(&self, item: &Finding) -> bool {
        let is_same_secret =
            || (&item.place.path, &item.message) == (&self.item.place.path, &self.item.message);
        // Two facts that the settings name may have one value, such as `true`.
        let names = [Some(&self.suggestion), item.suggestion.as_deref()]
            .map(|of| of.map(|of| &of.names).filter(|names| names.len() == 1));
        item.token.as_ref() == Some(&self.token)
            && names[0] == names[1]
            && (self.token != secret::HIDDEN || is_same_secret())
    }

    fn is_set_whole(&self) -> bool {
        match &self.suggestion.answer {
            Answer::Values(slots) => slots
                .iter()
                .all(|slot| slot.before.is_empty() && slot.after.is_empty()),
            Answer::Replace(_) | Answer::ByHand => true,
        }
    }

    /// The size of the range that the address starts, as `/14`, if it is that wherever it stands.
    fn range_size(&self) -> Option<String> {
        let size = |place: &Place| {
            let excerpt = place.excerpt.as_ref()?;
            let digits = excerpt.source()[excerpt.span().end..].strip_prefix('/')?;
            Some(format!(
                "/{}",
                digits.split(|c: char| !c.is_ascii_digit()).next()?
            ))
        };
        let sizes = self.item.places().map(size);
        sizes
            .into_iter()
            .all_equal_value()
            .ok()?
            .filter(|_| Shape::of(&self.token) == Some(Shape::Address))
    }

    /// `inputs`, with what puts `new` in its place. `current` is the plan that they give.
    fn answered_in(&self, inputs: &Inputs, current: &Plan, new: &str) -> Result<Inputs> {
        let latest = current
            .review
            .iter()
            .find(|item| !self.is_set_whole() && self.is(item));
        match latest.and_then(|item| item.suggestion.as_deref()) {
            Some(latest) if self.range_size().is_none() => inputs.with_answer(latest, new),
            _ => inputs.with_answer(&self.written_by(new), new),
        }
    }

    /// What writes `new` in its place. A range with a size replaces the old size too.
    fn written_by(&self, new: &str) -> Suggestion {
        let mut suggestion = self.suggestion.clone();
        if let Some(size) = self.range_size().filter(|_| new.contains('/')) {
            suggestion.answer = Answer::Replace(format!("{}{size}", self.token));
        }
        suggestion
    }

    /// The shape that `new` lacks, if it does. A marker leaves the fact for later.
    fn lacking_shape(&self, new: &str) -> Option<Shape<'_>> {
        let is_exempt = new.contains(MARKER) || HiddenAnswer::has_stand_in(new);
        Shape::of(&self.token).filter(|shape| !is_exempt && !shape.fits(new))
    }

    fn require_fitting(&self, new: &str) -> Result<()> {
        let Self {
            name, token, item, ..
        } = self;
        let refusal = |why: String| Error::usage("invalid-value", format!("--set {name}: {why}"));
        if matches!(self.suggestion.answer, Answer::ByHand) {
            return Err(refusal("no flag can change it alone".to_owned())
                .hint(format!("edit {} on the branch", item.place)));
        }
        // The printed command has `…` for each value.
        if new.trim().is_empty() || new.trim() != new || new == "…" {
            return Err(
                refusal("the value is missing, or has a space at one end".to_owned())
                    .hint(format!("to leave it for later, give {MARKER}")),
            );
        }
        let around = self
            .suggestion
            .slots
            .iter()
            .find(|slot| slot.before.contains("://") && new.contains("://"));
        if let Some(slot) = around {
            let whole = secret::printable(&slot.filled(token));
            return Err(
                refusal(format!("it is only the `{token}` in `{whole}`")).hint(format!(
                    "give that part alone, or all of it with --value {}=NEW",
                    slot.place
                )),
            );
        }
        match self.lacking_shape(new) {
            Some(shape) => Err(
                refusal(format!("`{new}` is not {shape}, as `{token}` is")).hint(format!(
                    "to leave it for later, give {MARKER}; --replace takes any text"
                )),
            ),
            None => Ok(()),
        }
    }

    /// What `--replace` or `--value` puts in its place.
    fn answer_in<'i>(&self, inputs: &'i Inputs) -> Option<&'i str> {
        let with_size = || {
            inputs
                .replace
                .get(&format!("{}{}", self.token, self.range_size()?))
        };
        let by_place = || {
            let slots = self.suggestion.slots.iter();
            let mut set = slots.filter_map(|slot| Some((slot, inputs.value.get(&slot.place)?)));
            set.find_map(|(slot, new)| new.strip_prefix(&slot.before)?.strip_suffix(&slot.after))
        };
        let replaced = inputs.replace.get(&self.token).or_else(with_size);
        replaced.map(|new| &**new).or_else(by_place)
    }

    /// Its item, at the markers that the user has given in place of an answer.
    fn postponed(&self, inputs: &Inputs, plan: &Plan) -> Option<Finding> {
        inputs
            .set
            .get(&self.name)
            .filter(|new| new.contains(MARKER))?;
        let marked = |place: &Place| {
            let written = written_in(plan, &place.path)?;
            let mut markers = text::find_whole(written, MARKER)
                .map(|span| Place::within(&place.path, written, span));
            markers.find(|marker| marker.line == place.line)
        };
        let mut places = self.item.places().filter_map(marked);
        let is_listed = plan.review.iter().any(|item| self.is(item));
        Some(Finding {
            place: places.next().filter(|_| !is_listed)?,
            related: places.collect(),
            ..self.item.clone()
        })
    }

    /// The warning on an answer of another shape, which only `--set` refuses.
    fn misfit(&self, inputs: &Inputs, plan: &Plan) -> Option<Finding> {
        let new = self
            .answer_in(inputs)
            .filter(|_| !inputs.set.contains_key(&self.name))?;
        let (shape, place) = (self.lacking_shape(new)?, self.place_of(new, plan)?);
        let finding = copied::SHAPE.at(
            place,
            format!("`{new}` is not {shape}, as `{}` was", self.token),
        );
        Some(finding.hint(format!("to leave it for later, give {MARKER}")))
    }

    /// The answer, if it takes an address that no other cluster may have under any key.
    fn as_claimed(&self, id: &ClusterId, inputs: &Inputs, plan: &Plan) -> Option<UniqueAnswer> {
        let is_address = Shape::of(&self.token) == Some(Shape::Address);
        let fact = self
            .as_answered(inputs)
            .filter(|fact| is_address && !fact.is_kept() && !fact.new.contains(MARKER))?;
        Some(UniqueAnswer {
            cluster: id.clone(),
            app: None,
            name: fact.name,
            place: self.place_of(&fact.new, plan),
            value: fact.new,
        })
    }

    fn place_of(&self, answer: &str, plan: &Plan) -> Option<Place> {
        let file = &self.item.place.path;
        let written = written_in(plan, file)?;
        Some(Place::within(
            file,
            written,
            text::find_whole(written, answer).next()?,
        ))
    }

    fn as_answered(&self, inputs: &Inputs) -> Option<AnsweredFact> {
        let new = inputs
            .set
            .get(&self.name)
            .map(|new| &**new)
            .or_else(|| self.answer_in(inputs))?;
        let is_secret = self.token == secret::HIDDEN;
        // The item of a list of addresses has the places of them all, and an answer changes only the first.
        let is_changed = |place: &&Place| {
            let written = place.excerpt.as_ref().map(Excerpt::meant);
            written.is_none_or(|written| {
                written == self.token || Shape::of(written) != Some(Shape::Address)
            })
        };
        let places = self.item.places().filter(is_changed);
        Some(AnsweredFact {
            name: self.name.clone(),
            old: self.token.clone(),
            new: if is_secret { secret::HIDDEN } else { new }.to_owned(),
            suggestion: self.written_by(new),
            files: places.map(|place| place.path.clone()).collect(),
        })
    }
}
