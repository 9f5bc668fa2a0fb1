//! The folders that an entry names are there, and are this cluster's.

use super::Rule;
use crate::files::Found;
use crate::finding::Finding;
use crate::fleet::values::Source;
use crate::fleet::{Entry, Subject, Values, is_distinctive};
use crate::yaml::Node;
use crate::{path, text};

pub const MISSING: Rule = Rule::error("path-missing");
pub const FOREIGN: Rule = Rule::error("path-foreign");

const EXISTING: &str = "a path that exists";

/// Each key that names a folder, and the files of which our chart needs one there.
const FOLDERS: [(&str, &[&str]); 5] = [
    ("chartDir", &["Chart.yaml"]),
    ("valuesDir", &["values.yaml"]),
    ("kustomizeDir", &["kustomization.yaml", "kustomization.yml", "Kustomization"]),
    ("manifestDir", &[]),
    ("jsonnetDir", &[]),
];

pub fn names_folder(key: &str) -> bool {
    FOLDERS.iter().any(|(known, _)| *known == key)
}

pub fn check(subject: &Subject<'_>, found: &mut Vec<Finding>) {
    let Some(values) = &subject.values else { return };
    let mut faulty = Vec::new();
    if subject.convention().incubator_values {
        let local = folders_are_here(subject, values);
        for entry in values.running() {
            let before = found.len();
            let local = local && Source::of(&entry.node).is_none_or(|source| is_here(subject, &source));
            let libraries =
                entry.node.items_at("jsonnet.libs").iter().map(|node| ("jsonnet.libs", node, &[][..]));
            let folders =
                FOLDERS.iter().filter_map(|(key, files)| Some((*key, entry.node.get(key)?, *files)));
            for (key, node, files) in folders.chain(libraries) {
                let Some(folder) = node.text().filter(|folder| !folder.contains("{{")) else { continue };
                let finding = foreign(subject, entry, key, folder).map(|(message, own)| {
                    FOREIGN
                        .at(values.place(node), message)
                        .expected(own)
                        .hint("a change for one cluster would reach the other; give this one its own")
                });
                found.extend(finding);
                found.extend(local.then(|| lacking(subject, entry, folder, files)).flatten().map(
                    |lacking| {
                        let finding = MISSING.at(
                            values.place(node),
                            format!("{lacking} is not on this branch, and {key} of {} needs it", entry.name),
                        );
                        with_remedy(finding, subject, entry, &lacking)
                    },
                ));
            }
            faulty.extend((found.len() > before).then_some(&entry.name));
        }
    }
    for child in
        subject.children.iter().filter(|child| child.manifest.is_some() && !faulty.contains(&&child.app))
    {
        let is_local = |source: &Node| {
            Source::of(source).is_some_and(|source| source.url.is_some() && is_here(subject, &source))
        };
        for needed in child
            .paths(is_local)
            .into_iter()
            .filter(|needed| subject.branch.files.find(needed) == Found::Nothing)
        {
            let finding = MISSING.at(
                subject.origin(child, path::folder(&needed)),
                format!("{needed} is not on this branch, and {} needs it", child.label()),
            );
            found.push(finding.expected(EXISTING).hint("add it, or correct the entry"));
        }
    }
}

/// Whether `source` is this repository, at the branch that is being read.
fn is_here(subject: &Subject<'_>, source: &Source<'_>) -> bool {
    source.url.and_then(Node::text).is_none_or(|url| subject.is_own_repo(url))
        && source
            .revision
            .and_then(Node::text)
            .is_none_or(|revision| revision.trim_start_matches("refs/heads/") == subject.id().env.branch)
}

fn folders_are_here(subject: &Subject<'_>, values: &Values) -> bool {
    let sources = values.sources();
    let Some(source) = sources.first() else { return true };
    if subject.fleet.url().is_some() {
        return is_here(subject, source);
    }
    // Nothing says which repository this is, so the folders themselves have to.
    let mut folders =
        values.running().flat_map(|entry| FOLDERS.iter().filter_map(|(key, _)| entry.node.text_at(key)));
    folders.any(|folder| subject.branch.files.find(folder) == Found::Folder)
}

/// The path that should be there and is not.
fn lacking(subject: &Subject<'_>, entry: &Entry, folder: &str, one_of: &[&str]) -> Option<String> {
    let (files, chart) = (&subject.branch.files, subject.chart());
    let start =
        if folder.starts_with("../") { entry.node.text_at("chartDir").unwrap_or_default() } else { "" };
    let Some(resolved) = path::resolve(start, folder) else { return Some(folder.to_owned()) };
    let is_there = |path: &str| !matches!(files.find(path), Found::Nothing | Found::Outside);
    if !is_there(&resolved) {
        // A team's chart may put a folder of its own in front.
        let mut prefixes = files
            .names("")
            .unwrap_or_default()
            .into_iter()
            .filter(|top| !chart.is_ours() && chart.words().contains(*top));
        return (!prefixes.any(|top| is_there(&path::join(top, &resolved)))).then_some(resolved);
    }
    let complete = !chart.is_ours() || one_of.iter().any(|file| is_there(&path::join(&resolved, file)));
    one_of.first().filter(|_| !complete).map(|file| path::join(&resolved, file))
}

fn with_remedy(finding: Finding, subject: &Subject<'_>, entry: &Entry, lacking: &str) -> Finding {
    let finding = finding.expected(EXISTING);
    let app = subject.fleet.settings.catalog().ok().and_then(|catalog| catalog.get(&entry.name));
    if let Some((_, commands)) =
        app.and_then(|app| app.about.requires.iter().find(|(required, _)| path::is_under(required, lacking)))
    {
        return finding.hint(format!("add it with: {}", commands.join(" && ")));
    }
    let (files, mut above) = (&subject.branch.files, lacking);
    while !above.is_empty() && files.find(path::folder(above)) != Found::Folder {
        above = path::folder(above);
    }
    let beside = files
        .names(path::folder(above))
        .unwrap_or_default()
        .into_iter()
        .filter(|name| !subject.fleet.names.contains(name) || *name == subject.id().name);
    match text::nearest(path::file_name(above), beside) {
        Some(meant) => finding
            .expected(path::join(path::folder(above), meant) + &lacking[above.len()..])
            .hint(format!("did you mean `{meant}`?")),
        None => finding.hint("add it, or correct the path"),
    }
}

/// The message, and the path that this cluster would have.
fn foreign(subject: &Subject<'_>, entry: &Entry, key: &str, folder: &str) -> Option<(String, String)> {
    let own = &subject.id().name;
    let mut other = None;
    for (span, name) in subject.fleet.names.find(folder) {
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
