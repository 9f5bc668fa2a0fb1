//! Writes what was inferred as a config.yaml.

use itertools::Itertools;

use super::evidence::Evidence;
use super::patterns::Patterns;
use crate::layout::config::ClusterList;
use crate::names;
use crate::yaml::scalar::{self, Style};

pub fn write(
    patterns: &Patterns,
    lists: &[(&ClusterList, &[String])],
    branch: &str,
    evidence: &Evidence,
) -> String {
    let quoted = |text: &str| scalar::write(text, Style::Flow);
    let namespace = evidence
        .namespaces
        .iter()
        .max_by_key(|(name, count)| (**count, *name))
        .map_or(names::ARGOCD_NAMESPACE, |(name, _)| name);
    let mut lines = vec![
        "version: 1".to_owned(),
        String::new(),
        "# The branch that Argo CD reads, and the namespace of its Applications.".to_owned(),
        format!("branch: {}", quoted(branch)),
        format!("namespace: {}", quoted(namespace)),
    ];
    let mut section = |comment: &str, key: &str, items: Vec<String>| {
        if !items.is_empty() {
            lines.extend([String::new(), format!("# {comment}"), format!("{key}:")]);
            lines.extend(items.iter().map(|item| format!("  {item}")));
        }
    };
    let listed = |paths: &[String]| {
        paths
            .iter()
            .map(|path| format!("- {}", quoted(path)))
            .collect_vec()
    };
    section(
        "Each may have a branch and a namespace of its own.",
        "envs",
        patterns
            .envs
            .iter()
            .map(|env| format!("{}: {{}}", quoted(env)))
            .collect(),
    );
    let lists = lists.iter().map(|(list, _)| {
        format!(
            "- {{file: {}, key: {}}}",
            quoted(&list.file),
            quoted(&list.key)
        )
    });
    section(
        "Each element of a list generator in these files is a cluster.",
        "clusterLists",
        lists.collect(),
    );

    let Patterns {
        clusters,
        files,
        ignore,
        ..
    } = patterns;
    let paths = [
        (
            "Each folder or file that these match is a cluster.",
            "clusters",
            clusters,
        ),
        ("A cluster's further folders and files.", "files", files),
        ("These match, and are no cluster's.", "ignore", ignore),
    ];
    let paths = paths
        .into_iter()
        .filter(|(.., items)| !items.is_empty())
        .flat_map(|(comment, key, items)| {
            [format!("# {comment}"), format!("{key}:")]
                .into_iter()
                .chain(listed(items).into_iter().map(|item| format!("  {item}")))
        });
    section("Where a cluster's own files are.", "paths", paths.collect());
    lines.join("\n") + "\n"
}
