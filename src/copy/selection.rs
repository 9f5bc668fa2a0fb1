//! The part of another cluster's footprint that is copied.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::hub;
use crate::app_list::Values;
use crate::files::Found;
use crate::fleet::{Branch, Cluster, Fleet};
use crate::footprint::{Footprint, OwnEntry, OwnFile, PathSet, SharedEntry};
use crate::index::references;
use crate::layout::{ClusterId, Kind};
use crate::path;

#[derive(Default)]
pub(super) struct Selection {
    pub files: Vec<OwnFile>,
    pub entries: Vec<SharedEntry>,
    /// The files with which it manages other clusters.
    pub of_hub: Vec<String>,
    /// What is not copied, and what a copied list must therefore not refer to.
    pub left_out: PathSet,
}

impl Selection {
    /// All but the apps `without`. `kept` is the sibling's app list without those, if it has one.
    pub fn of_cluster(
        sibling: Cluster<'_>,
        kept: Option<&Values>,
        without: &BTreeSet<String>,
    ) -> Self {
        let footprint = sibling.footprint();
        let is_left_out =
            |app: &Option<String>| app.as_ref().is_some_and(|app| without.contains(app));
        let is_wanted = |own: &OwnFile| match (kept, &own.app) {
            (Some(values), Some(app)) => values.runs(app),
            // What serves the whole cluster goes with its infra, unless the apps' values name it.
            (Some(values), None) => {
                sibling.id().kind == Kind::Infra
                    || values.document.text.contains(path::folder(&own.path))
            }
            (None, app) => !is_left_out(app),
        };
        let mut selection = Self::of_files(sibling, is_wanted, |own| is_left_out(&own.app));
        let is_missing = |own: &OwnFile| {
            selection.of_hub.contains(&own.path)
                || (is_left_out(&own.app) && !selection.has(&own.path))
        };
        selection.left_out = footprint.paths_for(&sibling.branch.owners, is_missing, |app| {
            without.contains(app)
        });
        let is_idle = |app: &Option<String>| {
            kept.zip(app.as_ref())
                .is_some_and(|(values, app)| !values.runs(app))
        };
        let is_needed = |own: &&OwnEntry| {
            let paths = &own.entry.paths;
            !is_left_out(&own.app)
                && !is_idle(&own.app)
                && (paths.is_empty() || !paths.iter().all(|path| selection.left_out.has(path)))
        };
        selection.entries = footprint
            .entries
            .iter()
            .filter(is_needed)
            .map(|own| own.entry.clone())
            .collect();
        selection
    }

    pub fn of_app(lender: Cluster<'_>, app: &str) -> Self {
        let footprint = lender.footprint();
        let entries = footprint
            .entries
            .iter()
            .filter(|own| own.app.as_deref() == Some(app));
        Self {
            entries: entries.map(|own| own.entry.clone()).collect(),
            ..Self::of_files(lender, |own| own.is_for(app), |_| false)
        }
    }

    /// The files that `is_wanted` accepts, and those others that they refer to, such as a Kustomize
    /// base. A list for the whole cluster does not bring back one that `is_left_out` accepts.
    fn of_files(
        cluster: Cluster<'_>,
        is_wanted: impl Fn(&OwnFile) -> bool,
        is_left_out: impl Fn(&OwnFile) -> bool,
    ) -> Self {
        let footprint = cluster.footprint();
        let further = footprint.managed().filter(|own| !own.is_main()).cloned();
        let (mut wanted, mut rest): (Vec<_>, Vec<_>) = further.partition(|own| is_wanted(own));
        let mut next = 0;
        while let Some(reader) = wanted.get(next).filter(|_| !rest.is_empty()) {
            let places = own_places_in(cluster, &footprint, &reader.path);
            let may_bring = |own: &OwnFile| reader.app.is_some() || !is_left_out(own);
            let referred = rest.extract_if(.., |own| {
                may_bring(own) && places.iter().any(|place| path::is_under(&own.path, place))
            });
            let referred = referred
                .map(|own| OwnFile { app: None, ..own })
                .collect_vec();
            wanted.extend(referred);
            next += 1;
        }
        let (of_hub, files): (Vec<_>, Vec<_>) = wanted
            .into_iter()
            .partition(|own| hub::manages_others(cluster, &own.path));
        Self {
            files,
            of_hub: of_hub.into_iter().map(|own| own.path).collect(),
            ..Self::default()
        }
    }

    pub fn has(&self, file: &str) -> bool {
        self.files.iter().any(|own| own.path == file)
    }

    /// Leaves out each place of `sibling` whose counterpart somebody has made already for the cluster
    /// `id`, and returns a note for each.
    pub fn leave_prepared_places(
        &mut self,
        sibling: Cluster<'_>,
        branch: &Branch,
        id: &ClusterId,
    ) -> Vec<String> {
        let mut notes = Vec::new();
        for place in sibling.places() {
            let new = place.path_for(id);
            if branch.files.find(&new) != Found::Nothing && !branch.files.is_placeholder(&new) {
                self.files
                    .retain(|own| !path::is_under(&own.path, &place.path));
                notes.push(format!("Left {new} as it is, since it is there already."));
            }
        }
        notes
    }
}

/// The paths with the cluster's name that `file` refers to. A folder that holds `file` itself, or
/// several apps, is no reference to a particular file.
fn own_places_in(cluster: Cluster<'_>, footprint: &Footprint, file: &str) -> Vec<String> {
    let mut places = references(&cluster.branch.index, file, &[]).unwrap_or_default();
    places.retain(|place| {
        let inside = footprint
            .files
            .iter()
            .filter(|own| path::is_under(&own.path, place));
        place.contains(&cluster.id().name)
            && !path::is_under(file, place)
            && inside.filter_map(|own| own.app.as_ref()).all_equal()
    });
    places
}

/// The last other cluster of the env and kind of `id`, with those of its entries whose lists have all
/// such clusters. It is `None` if there are no such entries.
pub(super) fn entries_of_all<'a>(
    fleet: &'a Fleet,
    branch: &'a Branch,
    id: &ClusterId,
) -> Option<(Cluster<'a>, Vec<SharedEntry>)> {
    let peers = || {
        let all = branch.clusters.iter().map(|cluster| &cluster.id);
        all.filter(|other| other.kind == id.kind && other.env == id.env && *other != id)
    };
    let model = peers().next_back()?;
    let mut entries = branch.entries.of_cluster(model);
    entries.retain(|entry| {
        let list = branch.entries.in_file(&entry.file);
        let listed: HashSet<_> = list
            .iter()
            .filter(|other| other.keys == entry.keys)
            .map(|other| &other.cluster)
            .collect();
        peers().all(|peer| listed.contains(peer))
    });
    Some((fleet.cluster_on(branch, model)?, entries)).filter(|(_, entries)| !entries.is_empty())
}
