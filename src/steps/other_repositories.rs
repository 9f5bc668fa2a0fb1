//! A new cluster may need a folder or a file of its name in a repository that incubate does not change.

use itertools::Itertools;

use crate::argo::{self, Source};
use crate::fleet::ClusterGraph;
use crate::steps::Step;
use crate::{path, text};

pub fn step(clusters: &[ClusterGraph<'_>]) -> Option<Step> {
    let paths = clusters.iter().flat_map(paths).unique().collect_vec();
    let title = format!(
        "Add what Argo CD will look for in another repository: {}.",
        text::short_list(&paths, 3)
    );
    (!paths.is_empty()).then(|| Step::new("other-repository", title, []))
}

/// Each as `PATH in URL`.
fn paths(cluster: &ClusterGraph<'_>) -> Vec<String> {
    let name = &cluster.id().name;
    let applications = cluster
        .applications()
        .filter_map(|made| Some(&made.manifest()?.root));
    let templates = cluster
        .sets_over_registered_clusters()
        .filter_map(|set| set.manifest()?.root.at("spec.template"));
    let is_other = |url: &str| {
        argo::placeholders(url).next().is_none() && !cluster.graph.identity.is_this_repository(url)
    };
    applications
        .chain(templates)
        .flat_map(Source::nodes_of)
        .map(Source::of)
        .flat_map(|source| {
            needed_by(&source)
                .into_iter()
                .map(move |path| (named(&path, name), source.repo_url.clone()))
        })
        .filter(|(path, url)| text::contains_whole(path, name) && is_other(url))
        .map(|(path, url)| format!("{path} in {url}"))
        .collect()
}

/// The folder of `source`, and the values files that it cannot do without.
fn needed_by(source: &Source) -> Vec<String> {
    let Some(folder) = &source.path else {
        return Vec::new();
    };
    let values = source
        .value_files
        .iter()
        .filter(|file| !source.ignores_missing_values && !file.starts_with('$'))
        .filter_map(|file| path::resolve(folder, file));
    [folder.clone()].into_iter().chain(values).collect()
}

/// `path`, with the name that a cluster generator would fill in.
fn named(path: &str, name: &str) -> String {
    let is_name = |placeholder: &&str| {
        matches!(
            placeholder.trim_matches(['{', '}', ' ', '.']),
            "name" | "nameNormalized"
        )
    };
    argo::placeholders(path)
        .filter(is_name)
        .fold(path.to_owned(), |path, placeholder| {
            path.replace(placeholder, name)
        })
}
