//! What a removal needs beyond a name: proof that a file is the cluster's own.

use std::collections::HashSet;

use itertools::Itertools;

use super::AppOfApps;
use crate::layout::{Owned, Values};
use crate::path;

impl AppOfApps<'_> {
    /// Like `owned_files`, with the proofs that only a removal needs.
    /// A file that has the cluster's name is its own if the cluster reads it, or reads from a
    /// folder of that name above it.
    pub fn owned_files_with_proof(&self, values: &Values) -> Vec<Owned> {
        let (name, files) = (&self.id().name, &self.branch.files);
        let mut owned = self.owner().files(values);
        let mut read = self.read_paths(values);
        read.extend(
            owned
                .iter()
                .filter(|file| file.is_proven)
                .map(|file| file.path.clone()),
        );
        read.retain(|path| self.fleet.names.mentions(path, name));

        let has_namesake = self
            .branch
            .clusters
            .iter()
            .any(|other| other.id.name == *name && other.id.env != self.id().env);
        let is_own_folder = |folder: &&str| {
            path::file_name(folder) == name
                && (!has_namesake || folder.split('/').any(|part| part == self.id().env.name))
        };
        let own_folders = read
            .iter()
            .flat_map(|path| path::folders_above(path).find(is_own_folder));
        let mut places: Vec<_> = own_folders
            .map(str::to_owned)
            .chain(read.iter().cloned())
            .unique()
            .collect();
        let mut followed = HashSet::new();
        while !places.is_empty() && owned.iter().any(|file| !file.is_proven) {
            let mut further = Vec::new();
            for file in owned
                .iter_mut()
                .filter(|file| places.iter().any(|place| path::is_under(&file.path, place)))
            {
                file.is_proven = true;
                if followed.insert(file.path.clone()) {
                    further.extend(self.branch.references(
                        &file.path,
                        &files.skim(&file.path),
                        &[],
                    ));
                }
            }
            further.retain(|path| self.fleet.names.mentions(path, name));
            places = further;
        }
        owned
    }

    /// What the parent and the children read: as Helm says, or else as far as the values and the
    /// chart's words tell.
    fn read_paths(&self, values: &Values) -> Vec<String> {
        let mut paths: Vec<_> = self.paths.files().cloned().collect();
        paths.extend(
            self.parent
                .iter()
                .flat_map(|parent| self.value_paths_of(parent)),
        );
        paths.extend(
            self.graph
                .deployments
                .iter()
                .filter(|made| made.depth > 0 && made.manifest().is_some())
                .flat_map(|made| {
                    made.application
                        .named_paths()
                        .chain(made.files().map(str::to_owned))
                }),
        );
        if !self.is_rendered() {
            // The chart may put `overrides/` before the cluster's name, and the app's after it.
            paths.extend(
                values
                    .apps
                    .iter()
                    .filter_map(|app| self.find_folder(&path::join(&self.id().name, app))),
            );
        }
        paths
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::fixture;

    struct Case {
        about: &'static str,
        patterns: &'static str,
        /// The entry of `edge-1`, beside which there is an `edge-1-eu` that runs `logs`.
        entry: &'static str,
        files: &'static [(&'static str, &'static str)],
        proven: &'static [&'static str],
        only_named: &'static [&'static str],
    }

    const BY_NAME: Case = Case {
        about: "",
        patterns: "[]",
        entry: "{name: logs}",
        files: &[],
        proven: &[],
        only_named: &[],
    };

    const CASES: &[Case] = &[
        Case {
            about: "a name in a path is no proof",
            files: &[("inventory/edge-1.yaml", "")],
            only_named: &["inventory/edge-1.yaml"],
            ..BY_NAME
        },
        Case {
            about: "a longer name is another cluster's",
            files: &[("config/edge-1-eu/logs.yaml", "")],
            ..BY_NAME
        },
        Case {
            about: "Terraform's files are not Argo CD's",
            files: &[("infra/edge-1/main.tf", "")],
            ..BY_NAME
        },
        Case {
            about: "a reference proves the file, and the rest of the cluster's folder",
            entry: "{name: logs, dir: config/edge-1/logs}",
            files: &[
                ("config/edge-1/logs/values.yaml", ""),
                ("config/edge-1/old/values.yaml", ""),
            ],
            proven: &[
                "config/edge-1/logs/values.yaml",
                "config/edge-1/old/values.yaml",
            ],
            ..BY_NAME
        },
        Case {
            about: "what a proven file refers to is proven",
            entry: "{name: logs, file: logs/edge-1.yaml}",
            files: &[
                ("logs/edge-1.yaml", "resources: [../bases/edge-1.yaml]"),
                ("bases/edge-1.yaml", ""),
            ],
            proven: &["bases/edge-1.yaml", "logs/edge-1.yaml"],
            ..BY_NAME
        },
        Case {
            about: "a pattern proves its files, and turns the search by name off",
            patterns: "['apps/{app}/{cluster}.yaml']",
            files: &[("apps/logs/edge-1.yaml", ""), ("inventory/edge-1.yaml", "")],
            proven: &["apps/logs/edge-1.yaml"],
            ..BY_NAME
        },
        Case {
            about: "a pattern that two clusters match goes to the one with that app",
            patterns: "['config/{cluster}-{app}.yaml']",
            files: &[
                ("config/edge-1-logs.yaml", ""),
                ("config/edge-1-eu-logs.yaml", ""),
            ],
            proven: &["config/edge-1-logs.yaml"],
            ..BY_NAME
        },
        Case {
            about: "an app that nobody knows may be the rest of a name",
            patterns: "['config/{cluster}-{app}.yaml']",
            files: &[("config/edge-1-us-logs.yaml", "")],
            only_named: &["config/edge-1-us-logs.yaml"],
            ..BY_NAME
        },
    ];

    #[test]
    fn a_file_is_a_clusters_by_proof_or_by_name_alone() {
        for case in CASES {
            let values = format!("apps: [{}]", case.entry);
            let clusters = [
                ("clusters/live/edge-1.yaml", &*values),
                ("clusters/live/edge-1-eu.yaml", "apps: [{name: logs}]"),
            ];
            let files = clusters
                .iter()
                .chain(case.files)
                .map(|(path, text)| (path.to_string(), text.to_string()));
            let fleet = fixture::fleet(case.patterns, files);
            let cluster = AppOfApps::load(fixture::cluster(&fleet, "live/edge-1")).unwrap();

            let owned = cluster.owned_files_with_proof(cluster.values.as_ref().unwrap());
            let (proven, only_named): (Vec<_>, Vec<_>) =
                owned.iter().partition(|file| file.is_proven);
            let paths =
                |files: Vec<&Owned>| files.iter().map(|file| file.path.clone()).collect_vec();
            assert_eq!(paths(proven), case.proven, "{}", case.about);
            assert_eq!(paths(only_named), case.only_named, "{}", case.about);
        }
    }
}
