//! Which keys of an entry name folders of this repository.
//! On a team's chart the key's name proves nothing, since the charts may live elsewhere; the fleet
//! has to show it.

use std::collections::HashSet;

use crate::app_list::{Entry, FOLDER_KEYS, FolderKey};
use crate::files::Found;
use crate::fleet::{Cluster, Fleet};
use crate::path;

/// `folder`, a value of `entry`, from the repository's root. `None` if it leaves the
/// repository.
pub fn resolve_folder(entry: &Entry, folder: &str) -> Option<String> {
    let start = if folder.starts_with("../") {
        entry.chart_dir().unwrap_or_default()
    } else {
        ""
    };
    path::resolve(start, folder)
}

/// Where `folder` is on the branch. A team's chart may put a folder of its own in front.
pub fn find_folder(cluster: Cluster<'_>, folder: &str) -> Option<String> {
    let (files, chart) = (&cluster.branch.files, cluster.chart());
    let is_there = |path: &String| !matches!(files.find(path), Found::Nothing | Found::Outside);
    let prefixed = || {
        let tops = files.names("").unwrap_or_default().into_iter();
        let prefixes = tops.filter(|top| !chart.is_ours() && chart.words().contains(*top));
        prefixes.map(|top| path::join(top, folder)).find(is_there)
    };
    Some(folder.to_owned()).filter(is_there).or_else(prefixed)
}

fn has_folder(cluster: Cluster<'_>, entry: &Entry, key: &str) -> bool {
    let folder = entry
        .node
        .text_at(key)
        .and_then(|folder| resolve_folder(entry, folder));
    folder.is_some_and(|folder| !folder.is_empty() && find_folder(cluster, &folder).is_some())
}

/// Whether the values of `key` are folders of this repository. `entries` are the cluster's own,
/// which mostly tell.
pub fn is_folder_key(cluster: Cluster<'_>, key: &str, entries: &[Entry]) -> bool {
    cluster.chart().is_ours()
        || entries.iter().any(|entry| has_folder(cluster, entry, key))
        || folder_keys(cluster.fleet).contains(key)
}

/// Whether the entries name charts, and no cluster's are in this repository.
pub fn has_charts_elsewhere(cluster: Cluster<'_>, entries: &[Entry]) -> bool {
    entries.iter().any(|entry| entry.chart_dir().is_some())
        && !is_folder_key(cluster, "chartDir", entries)
}

/// The keys for which some cluster's value is a folder of its branch.
fn folder_keys(fleet: &Fleet) -> &HashSet<&'static str> {
    fleet.folder_keys.get_or_init(|| {
        let mut found = HashSet::new();
        for cluster in fleet.all_clusters().map(Cluster::in_passing) {
            for entry in cluster.values().iter().flat_map(|values| &values.entries) {
                for FolderKey { key, .. } in FOLDER_KEYS {
                    if !found.contains(key) && has_folder(cluster, entry, key) {
                        found.insert(key);
                    }
                }
            }
        }
        found
    })
}
