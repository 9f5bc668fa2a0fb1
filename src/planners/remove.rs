//! Plans the deletion of a cluster's files.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::losses;
use crate::argo::{ApplicationFile, Removal};
use crate::error::{Error, Result};
use crate::finding::Place;
use crate::fleet::Cluster;
use crate::fleet::{AppOfApps, Branch, Lost, Readers};
use crate::layout::{Owned, is_distinctive};
use crate::plan::Plan;
use crate::rules::{self, copied};
use crate::{path, text};

pub fn plan(cluster: &AppOfApps<'_>) -> Result<Plan> {
    let descendants = cluster.descendants().map(|made| {
        (
            made.application.clone(),
            cluster.graph.fate_in_cascade(made),
        )
    });
    let lost = Lost {
        children: cluster.children.clone(),
        resources: cluster.resources.clone(),
        descendants: descendants.collect(),
    };
    let mut losses = losses::of(cluster, Removal::Cascade, &lost);
    losses::spare(&mut losses, &cluster.spared_for_argocd());
    let mut plan = Plan {
        clusters: vec![cluster.id().clone()],
        losses,
        ..Plan::default()
    };
    let mut doomed = Vec::new();
    for file in cluster.paths.files() {
        if cluster.branch.files.stored(file)?.is_some() {
            doomed.push(cluster.branch.files.stored_path(file)?);
        }
    }
    if let Some(values) = &cluster.values {
        let twin = cluster.twin().map(|twin| twin.values());
        let mut owned = cluster.owned_files_with_proof(values);
        // While the other kind stays, so does all that is not for an app of this one alone.
        owned.retain(|file| match (&twin, &file.app) {
            (None, _) => true,
            (Some(twin), Some(app)) => {
                values.runs(app) && !twin.as_ref().is_some_and(|twin| twin.runs(app))
            }
            (Some(_), None) => false,
        });
        doomed.extend(proven(&mut plan, cluster, owned));
    }
    delete_unread(&mut plan, std::slice::from_ref(cluster), &doomed)?;
    if plan.changes.is_empty() {
        return Err(Error::refused(
            "in-use",
            format!("every file of {} is used by another cluster", cluster.id()),
        )
        .hints(plan.notes));
    }
    match cluster.twin() {
        Some(twin) => plan
            .notes
            .push(format!("{} stays, and may depend on what goes.", twin.id())),
        None => note_what_stays(&mut plan, cluster.cluster, &doomed)?,
    }
    Ok(plan)
}

/// Lists the files that stay and still name the cluster, in their text or their path.
/// Those of `doomed` that were kept have a note already.
pub(super) fn note_what_stays(
    plan: &mut Plan,
    cluster: Cluster<'_>,
    doomed: &[String],
) -> Result<()> {
    let (name, names) = (&cluster.id().name, &cluster.fleet.names);
    let has_namesake = cluster
        .fleet
        .clusters()
        .any(|other| other.id().name == *name && other.id() != cluster.id());
    if has_namesake {
        return Ok(());
    }
    // A plain word means the cluster only as a part of one of its paths.
    let ends_of_paths = cluster.paths.places.iter().filter_map(|place| {
        let (above, _) = place.path.split_once(&format!("/{name}"))?;
        Some(format!("{}/{name}", path::file_name(above)))
    });
    let ends_of_paths: Vec<_> = ends_of_paths.unique().collect();
    if !is_distinctive(name) && ends_of_paths.is_empty() {
        return Ok(());
    }
    let files = cluster.branch.files.with(&plan.changes)?;
    let secret_files = &cluster.branch.checkout.secret_files;
    let mention = |file: &String| {
        if !is_distinctive(name) {
            let text = files.text_with(file, name)?;
            let span = ends_of_paths
                .iter()
                .find_map(|end| text::find_whole(&text, end).next())?;
            return Some(secret_files.place(file, &text, span));
        }
        if names.mentions(file, name) {
            return Some(Place::file(file));
        }
        let text = files.text_with(file, name)?;
        names
            .first(&text, name)
            .map(|span| secret_files.place(file, &text, span))
    };
    let mut staying = files.below("")?;
    let listed: HashSet<_> = plan
        .review
        .iter()
        .map(|finding| &finding.place.path)
        .chain(doomed)
        .collect();
    staying.retain(|file| {
        (!path::is_prose(file) || names.mentions(file, name))
            && !cluster.chart().is_our_file(file)
            && !listed.contains(file)
    });
    let places: Vec<_> = staying.par_iter().filter_map(mention).collect();
    let found = places
        .into_iter()
        .map(|place| copied::SHARED_FILE.at(place, format!("this file stays, and names {name}")));
    plan.review = rules::apply_levels(
        &cluster.fleet.settings,
        plan.review.iter().cloned().chain(found).collect(),
    );
    Ok(())
}

/// The paths of the files that are proven to be the cluster's. The others are listed.
pub(super) fn proven(plan: &mut Plan, cluster: &AppOfApps<'_>, files: Vec<Owned>) -> Vec<String> {
    let (proven, doubtful): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.is_proven);
    let finding = |file: &Owned| {
        let message = format!(
            "this file stays: it has the name of {}, but nothing shows that it is its own",
            cluster.id().name
        );
        copied::SHARED_FILE
            .at(Place::file(&file.path), message)
            .hint("if it is, delete it on the branch")
    };
    plan.review.extend(rules::apply_levels(
        &cluster.fleet.settings,
        doubtful.iter().map(finding).collect(),
    ));
    proven.into_iter().map(|file| file.path).collect()
}

/// Deletes those of `doomed`, which are files of `owners`, that nothing reads once `plan` is
/// merged.
pub(super) fn delete_unread(
    plan: &mut Plan,
    owners: &[AppOfApps<'_>],
    doomed: &[String],
) -> Result<()> {
    let ([first, ..], [_, ..]) = (owners, doomed) else {
        return Ok(());
    };
    let edited = first
        .fleet
        .with(|branch| std::ptr::eq(branch, first.branch).then_some(&plan.changes))?;
    let branch = edited.require(first.id())?.branch;
    let names: Vec<_> = owners
        .iter()
        .map(|owner| owner.id().name.as_str())
        .collect();
    let build = owners
        .iter()
        .map(AppOfApps::build)
        .max()
        .unwrap_or_default();
    let readers = Readers::find(&edited, branch, &names, doomed, build)?;
    if !readers.unknown.is_empty() {
        plan.notes.push(format!(
            "What {} may read is not known: {}.",
            text::count(readers.unknown.len(), "Application"),
            text::short_list(&readers.unknown, 3)
        ));
    }

    let parents: HashSet<_> = branch
        .clusters
        .iter()
        .filter_map(|cluster| cluster.parent.as_deref())
        .collect();
    // Only another parent keeps a parent or a values file. To an index of them, the cluster is
    // gone.
    let keeps = |reader: &str, file: &str| {
        !branch.is_cluster_file(file) || parents.contains(reader) || branch.files.is_link(reader)
    };
    let mut going: BTreeSet<&str> = doomed.iter().map(String::as_str).collect();
    let stays = |going: &BTreeSet<&str>, reader: &str| {
        !going.contains(&*branch.files.stored_path(reader).unwrap_or_default())
    };
    // A file that is kept keeps what it reads, so this runs until nothing more is spared.
    loop {
        let keeper = |file: &str| {
            readers
                .of(file)
                .find(|reader| {
                    reader.really_reads && stays(&going, &reader.file) && keeps(&reader.file, file)
                })
                .map(|reader| reader.file.clone())
        };
        let spared: Vec<_> = going
            .iter()
            .filter_map(|file| Some((*file, keeper(file)?)))
            .collect();
        if spared.is_empty() {
            break;
        }
        for (file, reader) in spared {
            going.remove(file);
            plan.notes
                .push(format!("Kept {file}, which {reader} uses."));
        }
    }
    let mentions = going.iter().flat_map(|file| {
        readers
            .of(file)
            .map(move |reader| (reader.file.as_str(), *file))
    });
    let broken = mentions
        .filter(|(reader, _)| stays(&going, reader))
        .unique()
        .into_group_map();
    for (reader, files) in broken.into_iter().sorted() {
        if let Some(name) = unknown_parent(branch, reader, &files, owners) {
            plan.notes.push(format!(
                "{reader} holds the Application {name}, \
                 which syncs these children and would restore them. \
                 Delete it first, without a cascade; \
                 with `paths.parent` in the settings, the steps do that."
            ));
        }
        let (what, verb) = (
            text::short_list(&files, 1),
            if files.len() == 1 { "goes" } else { "go" },
        );
        plan.notes.push(format!(
            "{reader} refers to {what}, which {verb}: change it on the branch."
        ));
    }
    doomed
        .iter()
        .filter(|file| going.contains(file.as_str()))
        .unique()
        .try_for_each(|file| plan.write(file, None))
}

/// The name of the Application in `reader`, if it renders the values of a cluster that has no
/// parent in the layout.
fn unknown_parent(
    branch: &Branch,
    reader: &str,
    read: &[&str],
    owners: &[AppOfApps<'_>],
) -> Option<String> {
    let mut parentless = owners.iter().filter(|owner| !owner.has_parent());
    let owner = parentless.find(|owner| read.contains(&owner.paths.values_file()))?;
    let application = ApplicationFile::new(branch.files.document(reader)?);
    let reads_values = owner
        .value_paths_of(&application)
        .iter()
        .any(|file| owner.paths.is_values_file(file));
    if reads_values {
        application.text_at("metadata.name").map(str::to_owned)
    } else {
        None
    }
}
