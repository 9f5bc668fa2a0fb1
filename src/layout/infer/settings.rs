//! Writes what was inferred as a config.yaml.

use itertools::Itertools;

use super::app_list::FoundAppList;
use super::envs::EnvNames;
use super::patterns::Patterns;
use super::survey::Survey;
use crate::layout::config::ClusterList;
use crate::names;
use crate::yaml::scalar::{self, Style};

/// `first` is the survey of the default branch, or else of the first one that has clusters.
pub(super) fn write(
    first: &Survey<'_>,
    envs: &EnvNames,
    patterns: &Patterns,
    lists: &[&ClusterList],
    app_list: Option<&FoundAppList>,
) -> String {
    let (branch, evidence) = (&first.branch.name, &first.evidence);
    let commonest = evidence
        .namespaces
        .iter()
        .max_by_key(|(name, count)| (**count, *name));
    let of_chart = app_list.and_then(|found| found.namespace.as_ref());
    let namespace = of_chart.or(commonest.map(|(name, _)| name));
    let namespace = namespace.map_or(names::ARGOCD_NAMESPACE, String::as_str);
    let head = vec![
        "# The branch that Argo CD reads, and the namespace of its Applications.".to_owned(),
        format!("branch: {}", quoted(branch)),
        format!("namespace: {}", quoted(namespace)),
    ];
    let envs = envs.branches.iter().map(|(env, own)| {
        let own = (own != branch).then(|| format!("branch: {}", quoted(own)));
        format!("{}: {{{}}}", quoted(env), own.unwrap_or_default())
    });
    let lists = lists.iter().map(|list| {
        format!(
            "- {{file: {}, key: {}}}",
            quoted(&list.file),
            quoted(&list.key)
        )
    });
    let paths = match app_list {
        Some(found) => paths_with_app_list(patterns, found),
        None => paths_by_pattern(patterns),
    };
    let sections = [
        vec!["version: 1".to_owned()],
        head,
        section(
            "Each may have a branch and a namespace of its own.",
            "envs",
            envs,
        ),
        section(
            "Each element of a list generator in these files is a cluster.",
            "clusterLists",
            lists,
        ),
        section("Where a cluster's own files are.", "paths", paths),
        app_list.map(children).unwrap_or_default(),
    ];
    let written = sections.iter().filter(|lines| !lines.is_empty());
    written.map(|lines| lines.join("\n") + "\n").join("\n")
}

fn paths_by_pattern(patterns: &Patterns) -> Vec<String> {
    let clusters = section(
        "Each folder or file that these match is a cluster.",
        "clusters",
        items(&patterns.clusters),
    );
    [clusters, further_paths(&patterns.files, &patterns.ignore)].concat()
}

fn paths_with_app_list(patterns: &Patterns, found: &FoundAppList) -> Vec<String> {
    let main = vec![
        "# No Application here deploys the chart, so it is taken to be applied from elsewhere."
            .to_owned(),
        "parent: none".to_owned(),
        "# Each file that this matches is a cluster, and lists its apps.".to_owned(),
        format!("values: {}", quoted(&found.values)),
    ];
    let others = patterns.clusters.iter().chain(&patterns.files);
    let files = others
        .filter(|pattern| **pattern != found.values)
        .cloned()
        .collect_vec();
    [main, further_paths(&files, &found.ignore)].concat()
}

fn further_paths(files: &[String], ignore: &[String]) -> Vec<String> {
    let files = section(
        "A cluster's further folders and files.",
        "files",
        items(files),
    );
    [
        files,
        section(
            "These match, and are no cluster's.",
            "ignore",
            items(ignore),
        ),
    ]
    .concat()
}

fn children(found: &FoundAppList) -> Vec<String> {
    vec![
        "# The chart that makes each cluster's Applications, and the key of its values that lists them.".to_owned(),
        format!("chart: {}", quoted(&found.chart)),
        format!("children: {{key: {}, form: {}}}", quoted(&found.key), found.form.name()),
    ]
}

fn items(paths: &[String]) -> Vec<String> {
    paths
        .iter()
        .map(|path| format!("- {}", quoted(path)))
        .collect()
}

fn quoted(text: &str) -> String {
    scalar::write(text, Style::Flow)
}

/// The lines of `key` with `inner` below it. There are none if `inner` is empty.
fn section(comment: &str, key: &str, inner: impl IntoIterator<Item = String>) -> Vec<String> {
    let inner = inner
        .into_iter()
        .map(|line| format!("  {line}"))
        .collect_vec();
    if inner.is_empty() {
        return inner;
    }
    [vec![format!("# {comment}"), format!("{key}:")], inner].concat()
}
