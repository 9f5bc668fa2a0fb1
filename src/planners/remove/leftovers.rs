//! Names what stays of a cluster, so that nothing is left behind silently.

use std::collections::HashSet;

use itertools::Itertools;
use rayon::prelude::*;

use super::selection::Selection;
use crate::error::Result;
use crate::finding::{Finding, Place};
use crate::fleet::Cluster;
use crate::footprint::{Evidence, OwnFile, Role};
use crate::index::{Index, is_distinctive};
use crate::plan::Plan;
use crate::rules::{self, copied};
use crate::{path, text};

/// A finding for each selected file that is not proven to be the cluster's.
pub(super) fn unproven(selection: &Selection<'_>) -> Vec<Finding> {
    let message = format!(
        "this file stays: it has the name of {}, but nothing shows that it is its own",
        selection.cluster.id().name
    );
    let finding = |own: &OwnFile| {
        copied::SHARED_FILE
            .at(Place::file(&own.path), &message)
            .hint("if it is, delete it on the branch")
    };
    let doubtful = selection
        .files
        .iter()
        .filter(|own| own.evidence == Evidence::Name);
    doubtful.map(finding).collect()
}

/// One finding with all the files that the proof has kept. The plan's notes say why.
pub(super) fn kept(plan: &Plan, selections: &[Selection<'_>]) -> Option<Finding> {
    let deleted: HashSet<_> = plan.deleted().into_iter().collect();
    let proven = selections.iter().flat_map(Selection::proven).unique();
    let mut places = proven
        .filter(|file| !deleted.contains(file))
        .map(Place::file);
    let finding =
        copied::SHARED_FILE.at(places.next()?, "this stays, since it may still be needed");
    Some(
        finding
            .related(places)
            .hint("once nothing needs it, delete it"),
    )
}

/// Lists the files that stay and still name the cluster, in their text or their path.
pub(super) fn list(plan: &mut Plan, selection: &Selection<'_>) -> Result<()> {
    let (cluster, footprint) = (selection.cluster, selection.cluster.footprint());
    let (name, names) = (&cluster.id().name, &cluster.fleet.names);
    let of_tools = footprint
        .paths_in_role(Role::OtherTool)
        .map(Place::file)
        .collect();
    let mut found =
        copied::SHARED_FILE.at_each(of_tools, "this stays, since it is not for Argo CD");
    let has_namesake = cluster
        .fleet
        .clusters()
        .any(|other| other.id().name == *name && other.id() != cluster.id());
    if !has_namesake {
        let (after, ends) = (
            cluster.branch.index.with(&plan.changes)?,
            ends_of_places(cluster),
        );
        // Each of the cluster's own files that stays has been named already.
        let own: HashSet<_> = footprint.files.iter().map(|own| &own.path).collect();
        let is_searched = |file: &&String| {
            (!path::is_prose(file) || names.mentions(file, name))
                && !cluster.chart().is_our_file(file)
                && !own.contains(file)
        };
        let staying = after.paths()?.par_iter().filter(is_searched);
        let places: Vec<_> = staying
            .filter_map(|file| mention_in(cluster, &after, file, &ends))
            .collect();
        let finding =
            |place| copied::SHARED_FILE.at(place, format!("this file stays, and names {name}"));
        found.extend(places.into_iter().map(finding));
    }
    plan.review = rules::apply_levels(
        &cluster.fleet.settings,
        [plan.review.clone(), found].concat(),
    );
    Ok(())
}

/// How the cluster's places end, such as `overlays/prod`.
fn ends_of_places(cluster: Cluster<'_>) -> Vec<String> {
    let name = &cluster.id().name;
    let ends = cluster.places().iter().filter_map(|place| {
        let (above, _) = place.path.split_once(&format!("/{name}"))?;
        Some(format!("{}/{name}", path::file_name(above)))
    });
    ends.unique().collect()
}

/// A plain word such as `prod` means the cluster only in one of the `ends` of its places.
fn mention_in(cluster: Cluster<'_>, after: &Index, file: &str, ends: &[String]) -> Option<Place> {
    let (name, names) = (&cluster.id().name, &cluster.fleet.names);
    if is_distinctive(name) && names.mentions(file, name) {
        return Some(Place::file(file));
    }
    let text = after.text_with(file, name)?;
    let span = if is_distinctive(name) {
        names.first(&text, name)
    } else {
        ends.iter()
            .find_map(|end| text::find_whole(&text, end).next())
    };
    Some(
        cluster
            .branch
            .checkout
            .secret_files
            .place(file, &text, span?),
    )
}
