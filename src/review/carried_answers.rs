//! The recorded answers, as they apply to a base that has moved. The sibling may have other values by now,
//! and its facts other names. A value may even be no fact any more, because another cluster has copied it.

use crate::copy::FleetCache;
use crate::error::Result;
use crate::finding::{Finding, ValueSlot};
use crate::plan::{AnsweredFact, Plan};
use crate::request::{PairFlag, Request};
use crate::{planners, secret};

/// `earlier`, which gave the plan `was`, for the fleet of `cache`. The sentences tell of answers that are dropped.
pub(super) fn onto(
    cache: &FleetCache<'_>,
    earlier: &Request,
    was: &Plan,
) -> Result<(Request, Vec<String>)> {
    let mut request = with_same_sibling(cache, earlier, was)?;
    let by_name = was
        .answered
        .iter()
        .filter_map(|fact| Some((fact, request.inputs.set.remove(&fact.name)?)));
    let mut orphans: Vec<_> = by_name.collect();
    let (now, unused) = planners::add::with_unused_inputs(cache, &request)?;
    let mut dropped = Vec::new();
    for input in unused {
        let (flag, answer) = request.inputs.take(&input);
        match was
            .answered
            .iter()
            .find(|fact| fact.old == input.key)
            .zip(answer)
        {
            Some(orphan) => orphans.push(orphan),
            None => dropped.push(format!(
                "Dropped a {} that no longer fits anything of the sibling's.",
                flag.name()
            )),
        }
    }
    for (fact, new) in orphans {
        match item_of(&now, fact) {
            // To keep one value is no decision on the next.
            Some(item) if fact.is_kept() && item.token.as_ref() != Some(&fact.old) => {}
            Some(Finding {
                fact: Some(name), ..
            }) => request.inputs.insert(PairFlag::Set, name, &new)?,
            _ if fact.is_kept() => {}
            _ => match by_text_or_place(cache, &request, fact, &new)? {
                Some(answered) => request = answered,
                None => dropped.push(format!(
                    "Dropped the answer for {}, which the sibling no longer has.",
                    fact.name
                )),
            },
        }
    }
    Ok((request, dropped))
}

/// Another cluster may be the closest by now, and the sibling may have lost an app that was left out.
fn with_same_sibling(cache: &FleetCache<'_>, earlier: &Request, was: &Plan) -> Result<Request> {
    let mut request = earlier.lenient();
    let Some(closest) = planners::add::sibling(cache, &request)? else {
        return Ok(request);
    };
    let first = was
        .siblings
        .first()
        .and_then(|first| cache.fleet.cluster(first));
    let other = first.filter(|first| request.like.is_none() && first.id() != closest.id());
    if let Some(id) = other.map(|other| other.id()) {
        request.like = Some(
            id.env
                .shown_name()
                .map_or(id.name.clone(), |env| format!("{env}/{}", id.name)),
        );
    }
    let apps = other.unwrap_or(closest).apps();
    request.without.retain(|app| apps.contains(app));
    Ok(request)
}

/// The item that `fact` is in `plan`: the one under the same key, or else the one with the same value. A
/// position in a list, as in `args.2`, says less than the value does.
fn item_of<'p>(plan: &'p Plan, fact: &AnsweredFact) -> Option<&'p Finding> {
    let open = || plan.review.iter().filter(|item| item.fact.is_some());
    let is_keyed = |slot: &ValueSlot| {
        slot.place
            .split(['.', ':'])
            .all(|step| step.parse::<usize>().is_err())
    };
    let is_same = |slot: &ValueSlot, other: &ValueSlot| {
        (&slot.place, &slot.before) == (&other.place, &other.before)
    };
    let by_place = |is_trusted: &dyn Fn(&ValueSlot) -> bool| {
        let slots = || fact.suggestion.slots.iter().filter(|slot| is_trusted(slot));
        open().find(|item| {
            let mut others = item
                .suggestion
                .iter()
                .flat_map(|suggestion| &suggestion.slots);
            others.any(|other| slots().any(|slot| is_same(slot, other)))
        })
    };
    let by_value =
        || open().find(|item| item.token.as_ref() == Some(&fact.old) && fact.old != secret::HIDDEN);
    by_place(&is_keyed)
        .or_else(by_value)
        .or_else(|| by_place(&|_| true))
}

/// `request`, with `new` given for the text of `fact` or else for its places, as far as the sibling has those.
fn by_text_or_place(
    cache: &FleetCache<'_>,
    request: &Request,
    fact: &AnsweredFact,
    new: &str,
) -> Result<Option<Request>> {
    for suggestion in [fact.suggestion.clone(), fact.suggestion.by_place()] {
        let mut answered = Request {
            inputs: request.inputs.with_answer(&suggestion, new)?,
            ..request.clone()
        };
        for unused in planners::add::with_unused_inputs(cache, &answered)?.1 {
            answered.inputs.take(&unused);
        }
        if answered.inputs.texts().count() > request.inputs.texts().count() {
            return Ok(Some(answered));
        }
    }
    Ok(None)
}
