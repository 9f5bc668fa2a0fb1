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
    let commonest = evidence
        .namespaces
        .iter()
        .max_by_key(|(name, count)| (**count, *name));
    let namespace = commonest.map_or(names::ARGOCD_NAMESPACE, |(name, _)| name);
    let head = vec![
        "# The branch that Argo CD reads, and the namespace of its Applications.".to_owned(),
        format!("branch: {}", quoted(branch)),
        format!("namespace: {}", quoted(namespace)),
    ];
    let envs = patterns
        .envs
        .iter()
        .map(|env| format!("{}: {{}}", quoted(env)));
    let lists = lists.iter().map(|(list, _)| {
        format!(
            "- {{file: {}, key: {}}}",
            quoted(&list.file),
            quoted(&list.key)
        )
    });
    let items = |paths: &[String]| {
        paths
            .iter()
            .map(|path| format!("- {}", quoted(path)))
            .collect_vec()
    };
    let paths = [
        section(
            "Each folder or file that these match is a cluster.",
            "clusters",
            items(&patterns.clusters),
        ),
        section(
            "A cluster's further folders and files.",
            "files",
            items(&patterns.files),
        ),
        section(
            "These match, and are no cluster's.",
            "ignore",
            items(&patterns.ignore),
        ),
    ];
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
        section("Where a cluster's own files are.", "paths", paths.concat()),
    ];
    let written = sections.iter().filter(|lines| !lines.is_empty());
    written.map(|lines| lines.join("\n") + "\n").join("\n")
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
