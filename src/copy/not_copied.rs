//! Names all that has to do with the sibling and was not copied, so that nothing is left out
//! silently.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::FleetCache;
use super::copied_text::CopiedText;
use super::selection::Selection;
use super::texts::Texts;
use crate::compare::{self, NameMap, peers};
use crate::files::File;
use crate::finding::{Finding, Place};
use crate::fleet::Cluster;
use crate::footprint::Role;
use crate::index::is_distinctive;
use crate::layout::ClusterId;
use crate::plan::Plan;
use crate::rules::copied;
use crate::text;

/// One finding for all of `files`, if there are any.
fn finding<'f>(files: impl IntoIterator<Item = &'f str>, message: String) -> Option<Finding> {
    let mut places = files.into_iter().map(Place::file);
    Some(
        copied::SHARED_FILE
            .at(places.next()?, message)
            .related(places),
    )
}

/// A note for each of the `apps` that were left out, if new files still have its name.
pub fn still_mentioned(plan: &Plan, apps: &BTreeSet<String>) -> Vec<String> {
    let note = |app: &String| {
        let files = plan
            .changes
            .iter()
            .filter(|change| !plan.insertions.contains_key(change.path.as_str()))
            .filter(|change| {
                let text = change.file.as_ref().and_then(File::text);
                text.is_some_and(|text| text::contains_whole(text, app))
            })
            .map(|change| change.path.as_str())
            .collect_vec();
        (!files.is_empty()).then(|| {
            format!(
                "Left out {app}, which these still mention: {}.",
                text::short_list(&files, 3)
            )
        })
    };
    apps.iter().filter_map(note).collect()
}

/// Names the apps that `sibling` has switched off, and whose files are therefore not selected.
pub(super) fn idle_apps(sibling: Cluster<'_>, selection: &Selection) -> Option<String> {
    let footprint = sibling.footprint();
    let values = footprint.app_list.as_ref()?;
    let is_idle = |app: &&String| values.entry(app).is_some() && !values.runs(app);
    let left_out = footprint.managed().filter(|own| {
        own.app.as_ref().is_some_and(|app| is_idle(&app)) && !selection.has(&own.path)
    });
    let idle: BTreeSet<_> = left_out.filter_map(|own| own.app.as_ref()).collect();
    (!idle.is_empty()).then(|| {
        format!(
            "Left out the files of what {} has switched off: {}.",
            sibling.id().name,
            text::short_list(idle, 8)
        )
    })
}

pub(super) fn of_hub(sibling: Cluster<'_>, selection: &Selection) -> Option<Finding> {
    let message = format!(
        "{} manages other clusters with this, so it was not copied",
        sibling.id().name
    );
    finding(selection.of_hub.iter().map(String::as_str), message)
}

pub(super) fn prose_and_output(name_map: &NameMap<'_>, selection: &Selection) -> Vec<Finding> {
    let (sibling, new) = (&name_map.sibling.id().name, &name_map.target.id.name);
    let in_role = |role: Role| {
        selection
            .files
            .iter()
            .filter(move |own| own.role == role)
            .map(|own| own.path.as_str())
    };
    let output = finding(
        in_role(Role::Output),
        format!("a program has made this for {sibling}, so it was not copied"),
    );
    let output = output.map(|finding| finding.hint(format!("run that program for {new}")));
    let prose = finding(
        in_role(Role::Prose),
        format!("this is prose about {sibling}, so it was not copied"),
    );
    output.into_iter().chain(prose).collect()
}

/// What else has to do with the sibling, now that `plan` has all that is copied.
pub(super) fn all(
    cache: &FleetCache<'_>,
    texts: &Texts<'_>,
    plan: &Plan,
    name_map: &NameMap<'_>,
    selection: &Selection,
) -> Vec<Finding> {
    let (sibling, new) = (name_map.sibling, &texts.id.name);
    let name = &sibling.id().name;
    let message = format!(
        "this is named after {name}, but is not among its files for Argo CD, so it was not copied"
    );
    let named = finding(cache.named_after(sibling).iter().map(String::as_str), message).map(|finding| {
        finding.hint(format!("if {new} needs its like, add that on the branch; `paths.files` in the settings says what to copy"))
    });
    let mut found = Vec::from_iter(of_hub(sibling, selection).into_iter().chain(named));
    let places = if name == new {
        Vec::new()
    } else {
        shared_mentions(cache, texts, plan, sibling)
    };
    let message = format!("this shared file mentions {name}, so {new} may need a line in it");
    let mentions = copied::SHARED_FILE.at_each(places, &message).into_iter();
    found.extend(mentions.map(|finding| finding.hint("if it does, add that line on the branch")));
    found.extend(lists_of_peers(texts, plan, sibling));
    found
}

/// The other clusters' own files that name `sibling`, as the peers of a mesh or a dashboard's rows do. Where
/// the sibling has the same file, its copy lacks the sibling in turn.
fn lists_of_peers(texts: &Texts<'_>, plan: &Plan, sibling: Cluster<'_>) -> Vec<Finding> {
    let (branch, name, new) = (sibling.branch, &sibling.id().name, &texts.id.name);
    if name == new || !is_distinctive(name) {
        return Vec::new();
    }
    let mention = |file: &str| {
        let (owner, place) = branch.owners.place_of(file)?;
        let text = branch
            .index
            .text_with(file, name)
            .filter(|_| owner.id.name != *name && !plan.insertions.contains_key(file))?;
        let at = branch.checkout.secret_files.place(
            file,
            &text,
            sibling.fleet.names.first(&text, name)?,
        );
        let own = place.path_for(texts.id)
            + &compare::moved(&file[place.path.len()..], &owner.id, texts.id);
        let lists_owner = |copy: &&CopiedText<'_>| {
            copy.path == own && sibling.fleet.names.mentions(&copy.original, &owner.id.name)
        };
        Some((
            at,
            texts
                .copies
                .iter()
                .find(lists_owner)
                .map(|copy| copy.path.as_str()),
        ))
    };
    let (places, copies): (Vec<_>, Vec<_>) = branch
        .owners
        .files_with_whole(&[name])
        .into_iter()
        .filter_map(mention)
        .unzip();
    let theirs = copied::SHARED_FILE.at_each(
        places,
        &format!("this file of another cluster names {name}, so {new} may need a line in it"),
    );
    let message =
        format!("the other clusters name {name} in this file, and the copy of its own does not");
    let own = finding(copies.into_iter().flatten().unique(), message);
    theirs
        .into_iter()
        .chain(own)
        .map(|finding| finding.hint("if it needs one, add that line on the branch"))
        .collect()
}

/// Where the shared files name `sibling`, outside the entries that `plan` repeats.
fn shared_mentions(
    cache: &FleetCache<'_>,
    texts: &Texts<'_>,
    plan: &Plan,
    sibling: Cluster<'_>,
) -> Vec<Place> {
    let (branch, name) = (texts.branch, &sibling.id().name);
    let ready = cache.shared_mentions(branch, &texts.id.name);
    let done: HashSet<_> = ready
        .iter()
        .map(|place| &place.path)
        .chain(plan.insertions.keys())
        .chain(plan.review.iter().map(|finding| &finding.place.path))
        .collect();
    let mentions = cache.shared_mentions(branch, name).into_iter();
    let mentions =
        mentions.filter(|place| !done.contains(&place.path) && !sibling.owns(&place.path));
    // A file in which an entry was repeated may have the name in another place too.
    let beside_entries = plan.insertions.keys().filter_map(|file| {
        let text = is_distinctive(name).then(|| branch.index.text_with(file, name))??;
        let entries = branch.entries.of_cluster_in(sibling.id(), file);
        let is_known = |start: usize| {
            text[text::line_start(&text, start)..start].contains('#')
                || entries.iter().any(|entry| entry.item.span.contains(&start))
        };
        let mut found = sibling.fleet.names.find(&text);
        let (span, _) = found.find(|(span, found)| found == name && !is_known(span.start))?;
        Some(Place::within(file, &text, span))
    });
    beside_entries.chain(mentions).collect()
}

/// Names where the cluster `id` would have the files that `sibling` lacks, and that a third or more
/// of the others have. The commonest come first.
pub(super) fn usual_but_lacking(sibling: Cluster<'_>, id: &ClusterId) -> Option<Finding> {
    let as_new = |cluster: &Cluster<'_>| {
        let owners = &cluster.branch.owners;
        // The clusters of another group have their places elsewhere.
        let places = sibling.places().iter();
        let moved_places: HashMap<_, _> = places
            .map(|own| (owners.counterpart(own, cluster.id()), own))
            .collect();
        let moved = |file: String| {
            let (_, place) = owners.place_of(&file)?;
            let new_place = moved_places
                .get(&place.path)
                .copied()
                .unwrap_or(place)
                .path_for(id);
            Some(new_place + &compare::moved(&file[place.path.len()..], cluster.id(), id))
        };
        cluster
            .own_paths()
            .into_iter()
            .filter_map(moved)
            .collect::<HashSet<_>>()
    };
    let (peers, own) = (peers::to_compare(sibling, id), as_new(&sibling));
    let theirs: Vec<_> = peers.par_iter().flat_map_iter(as_new).collect();
    let holders = theirs.iter().filter(|file| !own.contains(*file)).counts();
    let usual = holders
        .into_iter()
        .filter(|(_, count)| *count > 1 && 3 * count >= peers.len())
        .sorted_by_key(|(file, count)| (Reverse(*count), *file));
    let (name, new) = (&sibling.id().name, &id.name);
    finding(
        usual.map(|(file, _)| file.as_str()),
        format!("several other clusters have this and {name} does not, so {new} has none"),
    )
}
