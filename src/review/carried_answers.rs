//! The recorded answers, as they apply to a base that has moved. The sibling may have other values by now,
//! and its facts other names.

use crate::copy::FleetCache;
use crate::error::Result;
use crate::plan::{AnsweredFact, Plan};
use crate::request::{PairFlag, Request};
use crate::{planners, secret};

/// `earlier`, which gave the plan `was`, for the fleet of `cache`. The sentences tell of answers that are dropped.
pub(super) fn onto(
    cache: &FleetCache<'_>,
    earlier: &Request,
    was: &Plan,
) -> Result<(Request, Vec<String>)> {
    let mut request = Request {
        strict: false,
        ..earlier.clone()
    };
    if let Some(sibling) = planners::add::sibling(cache, &request)? {
        // Another cluster may be the closest by now.
        let first = was
            .siblings
            .first()
            .filter(|first| *first != sibling.id() && cache.fleet.cluster(first).is_some());
        if let (Some(first), None) = (first, &request.like) {
            request.like = Some(
                first
                    .env
                    .shown_name()
                    .map_or(first.name.clone(), |env| format!("{env}/{}", first.name)),
            );
        }
    }
    if let Some(sibling) = planners::add::sibling(cache, &request)? {
        let apps = sibling.apps();
        request.without.retain(|app| apps.contains(app));
    }
    let mut orphans = Vec::new();
    for fact in &was.answered {
        orphans.extend(request.inputs.set.remove(&fact.name).map(|new| (fact, new)));
    }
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
        match name_in(&now, fact) {
            // To keep one value is no decision on the next.
            Some((_, token)) if fact.new == fact.old && token != fact.old => {}
            Some((name, _)) => request.inputs.insert(PairFlag::Set, name, &new)?,
            None => dropped.push(format!(
                "Dropped the answer for {}, which the sibling no longer has.",
                fact.name
            )),
        }
    }
    Ok((request, dropped))
}

/// The name and the value that `fact` has in `plan`. It is known by its value, or else by its name.
fn name_in<'p>(plan: &'p Plan, fact: &AnsweredFact) -> Option<(&'p str, &'p str)> {
    let mut open = plan
        .review
        .iter()
        .filter_map(|item| item.fact.as_deref().zip(item.token.as_deref()));
    let by_value = open
        .clone()
        .find(|(_, token)| *token == fact.old && *token != secret::HIDDEN);
    by_value.or_else(|| open.find(|(name, _)| *name == fact.name))
}
