//! A file that only has a cluster's name is proven to be the cluster's if the cluster reads it.

use std::collections::HashSet;

use itertools::Itertools;

use super::app_of_apps::AppOfApps;
use super::{Cluster, folders};
use crate::argo::Deployment;
use crate::footprint::{Evidence, OwnFile};
use crate::index::references;
use crate::path;

/// Raises the evidence of each of `files` that `cluster` reads, or that lies in a folder with exactly
/// its name from which it reads. `read` are the paths that its Applications read.
pub fn prove_by_reading(cluster: Cluster<'_>, files: &mut [OwnFile], mut read: Vec<String>) {
    let has_name = |path: &String| cluster.fleet.names.mentions(path, &cluster.id().name);
    let proven = files.iter().filter(|own| own.evidence > Evidence::Name);
    read.extend(proven.map(|own| own.path.clone()));
    read.retain(has_name);
    let folders = read.iter().filter_map(|path| own_folder_of(cluster, path));
    let mut places = folders
        .map(str::to_owned)
        .chain(read.iter().cloned())
        .unique()
        .collect_vec();
    let mut followed = HashSet::new();
    while !places.is_empty() && files.iter().any(|own| own.evidence == Evidence::Name) {
        let mut further = Vec::new();
        let is_read =
            |own: &&mut OwnFile| places.iter().any(|place| path::is_under(&own.path, place));
        for own in files.iter_mut().filter(is_read) {
            own.evidence = Evidence::Read;
            if followed.insert(own.path.clone()) {
                // A file that cannot be read proves nothing of others.
                further
                    .extend(references(&cluster.branch.index, &own.path, &[]).unwrap_or_default());
            }
        }
        further.retain(has_name);
        places = further;
    }
}

/// The folder above `path` that has exactly the cluster's name. Where another env has a namesake, it
/// has to lie in the env's folder.
fn own_folder_of<'p>(cluster: Cluster<'_>, path: &'p str) -> Option<&'p str> {
    let id = cluster.id();
    let has_namesake = cluster
        .branch
        .owners
        .called(&id.name)
        .any(|other| other.id.env != id.env);
    path::folders_above(path).find(|folder| {
        path::file_name(folder) == id.name
            && (!has_namesake || folder.split('/').any(|part| part == id.env.name))
    })
}

/// What the parent and the children read: as Helm says, or else as far as the values and the chart's
/// words tell.
pub fn read_below_parent(cluster: &AppOfApps<'_>) -> Vec<String> {
    let of_parent = cluster
        .parent
        .iter()
        .flat_map(|parent| cluster.cluster.value_paths_of(parent));
    let children = cluster
        .graph
        .deployments
        .iter()
        .filter(|made| made.depth > 0 && made.manifest().is_some());
    let mut paths = of_parent
        .chain(children.flat_map(Deployment::paths))
        .collect_vec();
    if let (Some(values), false) = (&cluster.values, cluster.is_rendered()) {
        // The chart may put `overrides/` before the cluster's name, and the app's after it.
        let likely = values
            .apps
            .iter()
            .map(|app| path::join(&cluster.id().name, app));
        paths.extend(likely.filter_map(|folder| folders::find_folder(cluster.cluster, &folder)));
    }
    paths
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

            let footprint = cluster.cluster.footprint();
            let mut owned = footprint
                .managed()
                .filter(|own| !own.is_main())
                .cloned()
                .collect_vec();
            prove_by_reading(cluster.cluster, &mut owned, read_below_parent(&cluster));
            let (proven, only_named): (Vec<_>, Vec<_>) = owned
                .iter()
                .partition(|file| file.evidence > Evidence::Name);
            let paths =
                |files: Vec<&OwnFile>| files.iter().map(|file| file.path.clone()).collect_vec();
            assert_eq!(paths(proven), case.proven, "{}", case.about);
            assert_eq!(paths(only_named), case.only_named, "{}", case.about);
        }
    }
}
