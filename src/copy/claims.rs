//! Takes the sibling's claims out of a copy. A claim is a value that two clusters cannot both have, such as
//! a load balancer's address. It gives way to one that is derived from the new name, or else to a marker.
//!
//! `aim.rs` does the same for destinations and for the names of Applications.

use std::ops::Range;

use itertools::Itertools;

use super::texts::Texts;
use crate::finding::{ClaimKind, Finding, Place, Severity};
use crate::names::MARKER;
use crate::path;
use crate::plan::Plan;
use crate::rules::copied;
use crate::yaml::splice::{self, Edit};

/// Rewrites the claims among `items`, which are the review list of `plan`, and returns the list as it then is.
pub(super) fn settle(texts: &Texts<'_>, plan: &mut Plan, mut items: Vec<Finding>) -> Vec<Finding> {
    let values = new_values(texts, &items);
    let mut edits = Vec::new();
    for (item, new) in items.iter().zip(&values) {
        let Some((old, new)) = item.token.as_ref().zip(new.as_ref()) else {
            continue;
        };
        for (place, span) in item
            .places()
            .filter_map(|place| Some((place, place.excerpt.as_ref()?.span())))
        {
            edits.push((place.path.clone(), (span, new.clone())));
            plan.settled_claims.push((place.path.clone(), old.clone()));
        }
    }
    for (file, mut edits) in edits.into_iter().into_group_map() {
        edits.sort_by_key(|(span, _)| span.start);
        edits.dedup_by(|later, earlier| later.0.start < earlier.0.end);
        let Some(text) = rewrite(plan, &file, &edits) else {
            continue;
        };
        for place in items
            .iter_mut()
            .flat_map(|item| item.related.iter_mut().chain([&mut item.place]))
        {
            if let Some(span) = place
                .excerpt
                .as_ref()
                .map(|excerpt| excerpt.span())
                .filter(|_| place.path == file)
            {
                *place = Place::within(&file, &*text, moved(&span, &edits));
            }
        }
    }
    let settled = items.into_iter().zip(values).map(|(item, new)| match new {
        Some(new) if new == MARKER => Finding {
            message: format!("{}, so {MARKER} stands in its place", item.message),
            ..item
        },
        Some(new) => as_note(item, &new),
        None => item,
    });
    let mut all = settled.collect_vec();
    all.extend(notes_on_names(texts, plan));
    let aimed = texts.copies.iter().flat_map(|copy| {
        copy.claims
            .iter()
            .map(|claim| (copy.path.clone(), claim.old.clone()))
    });
    plan.settled_claims.extend(aimed);
    all
}

/// For each of `items`, what takes its place if it is a claim that is still in the text.
fn new_values(texts: &Texts<'_>, items: &[Finding]) -> Vec<Option<String>> {
    let (id, mut derived) = (texts.id, 0);
    // Two envs may each have a cluster of this name.
    let is_name_free = texts.copies.first().is_some_and(|copy| {
        copy.name_map
            .sibling
            .fleet
            .clusters()
            .all(|other| other.id().name != id.name || other.id().is_same_cluster(id))
    });
    let new_value = |item: &Finding| {
        let (old, suggestion) = (item.token.as_ref()?, item.suggestion.as_ref()?);
        match suggestion
            .claim
            .filter(|_| !texts.inputs.keeps_claim(old))?
        {
            ClaimKind::Marked => None,
            ClaimKind::Derivable if is_name_free && !suggestion.others.contains(&id.name) => {
                // Two instances of external-dns in one cluster need an id each.
                derived += 1;
                Some(if derived == 1 {
                    id.name.clone()
                } else {
                    format!("{}-{derived}", id.name)
                })
            }
            ClaimKind::Derivable | ClaimKind::Open => Some(MARKER.to_owned()),
        }
    };
    items.iter().map(new_value).collect()
}

/// Makes `edits`, which are in order and apart, to a file of `plan`. It returns the new text.
fn rewrite(plan: &mut Plan, file: &str, edits: &[Edit]) -> Option<String> {
    let change = plan
        .changes
        .iter_mut()
        .find(|change| change.path.as_str() == file)?;
    let written = change.file.as_mut()?;
    let mut text = written.text()?.to_owned();
    // From the end, so that the earlier spans stay true.
    for edit in edits.iter().rev() {
        let apply = if path::without_yaml(file).is_some() {
            splice::yaml
        } else {
            splice::plain
        };
        text = apply(&text, std::slice::from_ref(edit));
        if let Some(insertions) = plan.insertions.get_mut(file) {
            insertions.revise(edit.0.start, &text);
        }
    }
    written.bytes = text.clone().into_bytes().into();
    Some(text)
}

/// Where `span` is once `edits` are made.
fn moved(span: &Range<usize>, edits: &[Edit]) -> Range<usize> {
    let shifted = |offset: usize| {
        let before = edits.iter().filter(|(edited, _)| edited.end <= offset);
        before.fold(offset, |offset, (edited, new)| {
            offset + new.len() - edited.len()
        })
    };
    match edits
        .iter()
        .find(|(edited, _)| edited.contains(&span.start))
    {
        Some((edited, new)) => shifted(edited.start)..shifted(edited.start) + new.len(),
        None => shifted(span.start)..shifted(span.end),
    }
}

/// `item` is settled with the value `new`, and needs no answer.
fn as_note(item: Finding, new: &str) -> Finding {
    let old = item.token.as_deref().unwrap_or_default();
    Finding {
        severity: Severity::Note,
        message: format!("{}, so it became `{new}`", item.message),
        hint: Some(format!("--replace {old}=NEW gives it another")),
        token: None,
        suggestion: None,
        ..item
    }
}

/// A note for each Application that got a name of its own, although renaming alone gave it none.
fn notes_on_names(texts: &Texts<'_>, plan: &Plan) -> Vec<Finding> {
    let claims = texts
        .copies
        .iter()
        .flat_map(|copy| copy.claims.iter().map(move |claim| (copy, claim)));
    let derived = claims
        .filter(|(_, claim)| !claim.edit.1.contains(MARKER))
        .unique_by(|(_, claim)| &claim.old);
    let notes = derived.filter_map(|(copy, claim)| {
        let (old, new) = (&claim.old, &claim.edit.1);
        let change = plan.changes.iter().find(|change| change.path.as_str() == copy.path)?;
        let text = change.file.as_ref()?.text()?;
        let place = Place::within(&copy.path, text, crate::text::find_whole(text, new).next()?);
        let sibling = &copy.name_map.sibling.id().name;
        let key = match (path::is_kustomization(&copy.path), new.starts_with('-')) {
            (false, _) => "metadata.name",
            (true, true) => "nameSuffix",
            (true, false) => "namePrefix",
        };
        let message = format!("`{key}` is `{old}` on {sibling}, and two Applications of one name would fight, so it became `{new}`");
        let finding = copied::NAME.at(place, message).hint(format!("--replace {old}=NEW gives it another"));
        Some(Finding { severity: Severity::Note, ..finding })
    });
    notes.collect()
}
