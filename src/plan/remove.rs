//! Plans the deletion of a cluster's files.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use super::Plan;
use crate::error::{Error, Result};
use crate::finding::Place;
use crate::fleet::{Branch, Member, Subject, is_distinctive};
use crate::path;
use crate::rules::review;

pub fn plan(subject: &Subject<'_>) -> Result<Plan> {
    let mut plan = Plan { clusters: vec![subject.id().clone()], ..Plan::default() };
    let twin = subject.twin().map(|twin| twin.values());
    let owned = subject
        .values
        .iter()
        .flat_map(|values| subject.owned_files(values).into_iter().map(move |file| (file, values)));
    // While the other kind stays, so does all that is not for an app of this one alone.
    let own = owned.filter(|(file, values)| match (&twin, &file.app) {
        (None, _) => true,
        (Some(twin), Some(app)) => values.runs(app) && !twin.as_ref().is_some_and(|twin| twin.runs(app)),
        (Some(_), None) => false,
    });
    let main = subject
        .cluster
        .files()
        .filter(|file| subject.branch.files.stored(file).is_ok_and(|file| file.is_some()));
    let doomed: Vec<_> = main.cloned().chain(own.map(|(file, _)| file.path)).collect();
    delete_unused(&mut plan, &[subject.member], &doomed, &[])?;
    if plan.changes.is_empty() {
        return Err(Error::refused(
            "in-use",
            format!("every file of {} is used by another cluster", subject.id()),
        )
        .hints(plan.notes));
    }
    match subject.twin() {
        Some(twin) => plan.notes.push(format!("{} stays, and may depend on what goes.", twin.id())),
        None => note_what_stays(&mut plan, subject)?,
    }
    Ok(plan)
}

/// Lists the files that stay and still name the cluster, in their text or their path.
fn note_what_stays(plan: &mut Plan, subject: &Subject<'_>) -> Result<()> {
    let (name, names) = (&subject.id().name, &subject.fleet.names);
    let has_namesake =
        subject.fleet.members().any(|other| other.id().name == *name && other.id() != subject.id());
    if has_namesake || !is_distinctive(name) {
        return Ok(());
    }
    let files = subject.branch.files.with(&plan.changes)?;
    let mention = |file: &String| {
        if names.mentions(file, name) {
            return Some(Place::file(file));
        }
        let text = files.text_with(file, name)?;
        names.first(&text, name).map(|span| Place::within(file, &text, span))
    };
    let mut staying = files.below("")?;
    staying.retain(|file| !path::is_prose(file) && !subject.chart().is_our_file(file));
    let places: Vec<_> = staying.par_iter().filter_map(mention).collect();
    let found = places
        .into_iter()
        .map(|place| review::SHARED_FILE.at(place, format!("this file stays, and names {name}")));
    plan.review = crate::rules::settle(&subject.fleet.settings, found.collect());
    Ok(())
}

/// Deletes those of `doomed` that no file that stays refers to. `rewritten` holds the new text of changed files.
pub(super) fn delete_unused<'d>(
    plan: &mut Plan,
    owners: &[Member<'_>],
    doomed: &'d [String],
    rewritten: &[(&str, &str)],
) -> Result<()> {
    let Some(first) = owners.first().filter(|_| !doomed.is_empty()) else { return Ok(()) };
    let branch = first.branch;
    let names = aho_corasick::AhoCorasick::new(owners.iter().map(|owner| &owner.id().name)).ok();
    let rewritten: BTreeMap<_, _> = rewritten.iter().copied().collect();
    // A team's chart may put a folder of its own in front of the paths in a values file.
    let above_name = |file: &'d String| Some(path::folder(&file[..names.as_ref()?.find(file)?.start()]));
    let starts: indexmap::IndexSet<_> =
        doomed.iter().filter_map(above_name).chain([&*first.convention().chart]).collect();
    let starts: Vec<_> = starts.into_iter().collect();
    let references_in = |file: &String| {
        let bytes = match rewritten.get(file.as_str()) {
            Some(text) => text.as_bytes().to_vec(),
            // Argo CD reads no `.sops.yaml` and no workflow.
            None if Branch::is_manifest(file) && !file.starts_with('.') => branch.files.skim(file),
            None => Vec::new(),
        };
        let may_refer = branch.files.is_link(file)
            || branch.is_cluster_file(file)
            || names.as_ref().is_none_or(|names| names.is_match(&bytes) || names.is_match(file));
        if may_refer { branch.references(file, &bytes, &starts) } else { Vec::new() }
    };
    let all = branch.files.below("")?;
    let referrers: Vec<(&String, Vec<String>)> = all
        .par_iter()
        .map(|file| (file, references_in(file)))
        .filter(|(_, places)| !places.is_empty())
        .collect();

    let parents: HashSet<_> = branch.clusters.iter().filter_map(|cluster| cluster.parent.as_ref()).collect();
    // A file that is kept keeps what it refers to, so this runs until nothing more is spared.
    let mut going: std::collections::BTreeSet<&str> = doomed.iter().map(String::as_str).collect();
    loop {
        let staying = referrers.iter().filter(|(file, _)| !going.contains(file.as_str()));
        let uses = staying.flat_map(|(file, places)| places.iter().map(move |place| (place.as_str(), *file)));
        // Only another parent keeps a parent or a values file. To an index or a workflow, the cluster is gone.
        let is_binding = |(place, user): &(&str, &String)| {
            !branch.is_cluster_file(place) || parents.contains(user) || branch.files.is_link(user)
        };
        let (used, broken): (Vec<_>, Vec<_>) = uses.partition(is_binding);
        let used: BTreeMap<_, _> = used.into_iter().collect();
        let user_of = |file: &str| {
            let mut places = file.match_indices('/').map(|(slash, _)| &file[..slash]).chain([file]);
            // A reference to `overrides/` as a whole is to no cluster in particular.
            places.find_map(|place| {
                used.get(place)
                    .filter(|_| place == file || names.as_ref().is_some_and(|names| names.is_match(place)))
            })
        };
        let spared: Vec<_> = going.iter().filter_map(|file| Some((*file, *user_of(file)?))).collect();
        if spared.is_empty() {
            let broken = broken.into_iter().filter(|(place, _)| going.contains(place));
            let notes = broken.map(|(place, user)| {
                format!("{user} refers to {place}, which goes: change it on the branch.")
            });
            plan.notes.extend(notes.collect::<indexmap::IndexSet<_>>());
            break;
        }
        for (file, user) in spared {
            going.remove(file);
            plan.notes.push(format!("Kept {file}, which {user} uses."));
        }
    }
    doomed.iter().filter(|file| going.contains(file.as_str())).try_for_each(|file| plan.write(file, None))
}
