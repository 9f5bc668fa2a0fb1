//! What a removal needs beyond a name: proof that a file is the cluster's own.

use std::collections::HashSet;

use itertools::Itertools;

use super::AppOfApps;
use crate::layout::{Owned, Values};
use crate::path;

impl AppOfApps<'_> {
    /// Like `owned_files`, with the proofs that only a removal needs.
    /// A file that has the cluster's name is its own if the cluster reads it, or reads from a folder of that name above it.
    pub fn owned_files_with_proof(&self, values: &Values) -> Vec<Owned> {
        let (name, files) = (&self.id().name, &self.branch.files);
        let mut owned = self.owner().files(values);
        let mut read = self.read_paths(values);
        read.extend(owned.iter().filter(|file| file.is_proven).map(|file| file.path.clone()));
        read.retain(|path| self.fleet.names.mentions(path, name));

        let has_namesake =
            self.branch.clusters.iter().any(|other| other.id.name == *name && other.id.env != self.id().env);
        let is_own_folder = |folder: &&str| {
            path::file_name(folder) == name
                && (!has_namesake || folder.split('/').any(|part| part == self.id().env.name))
        };
        let own_folders = read.iter().flat_map(|path| path::folders_above(path).find(is_own_folder));
        let mut places: Vec<_> =
            own_folders.map(str::to_owned).chain(read.iter().cloned()).unique().collect();
        let mut followed = HashSet::new();
        while !places.is_empty() && owned.iter().any(|file| !file.is_proven) {
            let mut further = Vec::new();
            for file in
                owned.iter_mut().filter(|file| places.iter().any(|place| path::is_under(&file.path, place)))
            {
                file.is_proven = true;
                if followed.insert(file.path.clone()) {
                    further.extend(self.branch.references(&file.path, &files.skim(&file.path), &[]));
                }
            }
            further.retain(|path| self.fleet.names.mentions(path, name));
            places = further;
        }
        owned
    }

    /// What the parent and the children read: as Helm says, or else as far as the values and the chart's words tell.
    fn read_paths(&self, values: &Values) -> Vec<String> {
        let mut paths: Vec<_> = self.paths.files().cloned().collect();
        paths.extend(self.parent.iter().flat_map(|parent| self.value_paths_of(parent)));
        paths.extend(self.children.iter().flat_map(|child| child.inputs(|_| true)).map(|input| input.path));
        if !self.is_rendered() {
            // The chart may put `overrides/` before the cluster's name, and the app's after it.
            paths.extend(
                values.apps.iter().filter_map(|app| self.find_folder(&path::join(&self.id().name, app))),
            );
        }
        paths
    }
}
