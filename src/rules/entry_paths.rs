//! The folders that an entry names are there, and are this cluster's.

use std::collections::HashSet;

use super::Rule;
use crate::files::Found;
use crate::finding::Finding;
use crate::fleet::AppOfApps;
use crate::layout::{Entry, FOLDER_KEYS, FolderKey, GitSource, Values, is_distinctive};
use crate::repo_url::RepoUrl;
use crate::yaml::Node;
use crate::{path, text};

pub const MISSING: Rule = Rule::error("path-missing");
pub const FOREIGN: Rule = Rule::error("path-foreign");

const EXISTING: &str = "a path that exists";

pub fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let Some(values) = &cluster.values else { return };
    let mut faulty = HashSet::new();
    if !values.app_list().folder_keys().is_empty() {
        let has_local_source = folders_are_here(cluster, values);
        for entry in values.running() {
            let before = found.len();
            let is_local = has_local_source && !cluster.is_told_by_helm() && is_from_here(cluster, entry);
            check_entry(cluster, values, entry, is_local, found);
            if found.len() > before {
                faulty.insert(&entry.name);
            }
        }
    }
    for child in
        cluster.children.iter().filter(|child| child.manifest.is_some() && !faulty.contains(&child.app))
    {
        let is_local = |source: &Node| {
            GitSource::of(source).is_some_and(|source| source.url.is_some() && is_here(cluster, &source))
        };
        for needed in child.needed_paths(is_local) {
            if cluster.branch.files.find(&needed) != Found::Nothing {
                continue;
            }
            let written = [needed.as_str(), path::folder(&needed)]
                .into_iter()
                .find(|path| values.find_scalar(path).is_some());
            let place = cluster.origin(child, written.unwrap_or(&child.app));
            let finding =
                MISSING.at(place, format!("{needed} is not on this branch, and {} needs it", child.label()));
            found.push(with_remedy(finding, cluster, &child.app, &needed));
        }
    }
}

fn check_entry(
    cluster: &AppOfApps<'_>,
    values: &Values,
    entry: &Entry,
    is_local: bool,
    found: &mut Vec<Finding>,
) {
    for (&FolderKey { key, needs_one_of: files }, node) in values.app_list().folders(entry) {
        let Some(folder) = node.text().filter(|folder| !folder.contains("{{")) else { continue };
        let of_other = foreign(cluster, entry, key, folder);
        let lacking = if is_local { lacking(cluster, entry, folder, files) } else { None };
        if (of_other.is_none() && lacking.is_none()) || !cluster.is_folder_key(key, &values.entries) {
            continue;
        }
        if let Some((message, own)) = of_other {
            let hint = "a change for one cluster would reach the other; give this one its own";
            found.push(FOREIGN.at(values.place(node), message).expected(own).hint(hint));
        }
        if let Some(lacking) = lacking {
            let message = format!("{lacking} is not on this branch, and {key} of {} needs it", entry.name);
            found.push(with_remedy(MISSING.at(values.place(node), message), cluster, &entry.name, &lacking));
        }
    }
}

/// False if the entry names another source. A team's chart may take a repository's URL under any key.
fn is_from_here(cluster: &AppOfApps<'_>, entry: &Entry) -> bool {
    let is_other_url = |text: &str| RepoUrl::parse(text).is_ok() && !cluster.is_own_repo(text);
    let names_other = !cluster.chart().is_ours()
        && entry.node.pairs().filter_map(|(.., value)| value.text()).any(is_other_url);
    !names_other && GitSource::of(&entry.node).is_none_or(|source| is_here(cluster, &source))
}

/// Whether `source` is this repository, at the branch that is being read.
fn is_here(cluster: &AppOfApps<'_>, source: &GitSource<'_>) -> bool {
    source.url.and_then(Node::text).is_none_or(|url| cluster.is_own_repo(url))
        && source
            .revision
            .and_then(Node::text)
            .is_none_or(|revision| revision.trim_start_matches("refs/heads/") == cluster.id().env.branch)
}

fn folders_are_here(cluster: &AppOfApps<'_>, values: &Values) -> bool {
    let sources = values.sources();
    let Some(source) = sources.first() else { return true };
    if cluster.fleet.url().is_some() {
        // A team's chart may take its charts from one source and its overrides from another.
        return if cluster.chart().is_ours() {
            is_here(cluster, source)
        } else {
            sources.iter().any(|source| is_here(cluster, source))
        };
    }
    // Nothing says which repository this is, so the folders themselves have to.
    let mut folders = values
        .running()
        .flat_map(|entry| FOLDER_KEYS.iter().filter_map(|folder| entry.node.text_at(folder.key)));
    folders.any(|folder| cluster.branch.files.find(folder) == Found::Folder)
}

/// The path that should be there and is not.
fn lacking(cluster: &AppOfApps<'_>, entry: &Entry, folder: &str, one_of: &[&str]) -> Option<String> {
    let Some(resolved) = cluster.resolve_folder(entry, folder) else { return Some(folder.to_owned()) };
    if cluster.find_folder(&resolved).is_none() {
        return Some(resolved);
    }
    let has = |file: &&str| cluster.find_folder(&path::join(&resolved, file)).is_some();
    if !cluster.chart().is_ours() || one_of.iter().any(has) {
        return None;
    }
    one_of.first().map(|file| path::join(&resolved, file))
}

fn with_remedy(finding: Finding, cluster: &AppOfApps<'_>, app: &str, lacking: &str) -> Finding {
    let finding = finding.expected(EXISTING);
    let app = cluster.fleet.settings.catalog().ok().and_then(|catalog| catalog.get(app));
    if let Some((_, commands)) =
        app.and_then(|app| app.about.requires.iter().find(|(required, _)| path::is_under(required, lacking)))
    {
        return finding.hint(format!("add it with: {}", commands.join(" && ")));
    }
    let (files, mut above) = (&cluster.branch.files, lacking);
    while !above.is_empty() && files.find(path::folder(above)) != Found::Folder {
        above = path::folder(above);
    }
    let beside = files
        .names(path::folder(above))
        .unwrap_or_default()
        .into_iter()
        .filter(|name| !cluster.fleet.names.contains(name) || *name == cluster.id().name);
    match text::nearest(path::file_name(above), beside) {
        Some(meant) => finding
            .expected(path::join(path::folder(above), meant) + &lacking[above.len()..])
            .hint(format!("did you mean `{meant}`?")),
        None if cluster.chart().is_ours() || cluster.is_rendered() => {
            finding.hint("add it, or correct the path")
        }
        None => finding.hint(
            "add it, or correct the path; if it is in another repository, Helm can tell: `check --render`",
        ),
    }
}

/// The message, and the path that this cluster would have.
fn foreign(cluster: &AppOfApps<'_>, entry: &Entry, key: &str, folder: &str) -> Option<(String, String)> {
    let own = &cluster.id().name;
    let mut other = None;
    for (span, name) in cluster.fleet.names.find(folder) {
        if name == own {
            return None;
        }
        let is_segment = || key == "valuesDir" && folder.split('/').any(|segment| segment == name);
        if !entry.name.contains(name) && (is_distinctive(name) || is_segment()) {
            other = Some((span, name));
        }
    }
    let (span, name) = other?;
    Some((
        format!("{key} of {} is a folder of the cluster {name}", entry.name),
        format!("{}{own}{}", &folder[..span.start], &folder[span.end..]),
    ))
}
