//! A parent names its own cluster's values file, and every values file has a parent.

use super::unknown_fields;
use crate::app_list::Values;
use crate::argo::ApplicationFile;
use crate::files::Found;
use crate::finding::{Finding, Place, Severity};
use crate::fleet::{AppOfApps, Branch};
use crate::layout::ClusterId;
use crate::path;
use crate::rules::Rule;
use crate::rules::rule::Scope;
use crate::yaml::Node;

pub static MISSING: Rule = Rule {
    name: "values-file-missing",
    severity: Severity::Error,
    scopes: &[Scope::Incubator(none_listed), Scope::Cluster(missing)],
    explanation: "The parent names no values file, or one that is not there.",
};

fn none_listed(cluster: &AppOfApps<'_>, incubator: &ApplicationFile, found: &mut Vec<Finding>) {
    const KEYS: &str = "spec.source.helm.valueFiles";
    let lists_none = incubator
        .source()
        .is_none_or(|source| source.items_at("helm.valueFiles").is_empty());
    if lists_none && !unknown_fields::is_mistyped(incubator, KEYS) {
        let finding = MISSING.at(incubator.place(KEYS), "the incubator lists no values file");
        found.push(
            finding
                .expected(right_reference(cluster))
                .hint("give valueFiles that one item"),
        );
    }
}

fn missing(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    if dead_link(cluster).is_some_and(|end| end != Found::Outside) {
        found.push(at_dead_link(&MISSING, cluster));
    }
    for reference in faulty_references(cluster) {
        let Fault::Missing(path) = &reference.fault else {
            continue;
        };
        let mut strays = cluster.branch().strays.iter();
        let hint = match strays.find(|stray| path::file_name(stray) == path::file_name(path)) {
            Some(stray) => format!("a file of that name is at {stray}"),
            None => "add the file, or correct the path".to_owned(),
        };
        let right = right_reference(cluster);
        let expected = if reference.written == right {
            "a file that exists"
        } else {
            &right
        };
        found.push(
            MISSING
                .at(reference.place, format!("there is no file {path}"))
                .expected(expected)
                .hint(hint),
        );
    }
}

pub static EMPTY: Rule = Rule {
    name: "values-file-empty",
    severity: Severity::Error,
    scopes: &[Scope::Values(empty)],
    explanation: "The file holds nothing, so the parent has no children. A cluster without apps \
        has `appSpec: []`.",
};

fn empty(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    if values.document.root().is_none() {
        let finding = EMPTY.at(
            values.top(),
            format!("the values file of {} is empty", cluster.id()),
        );
        found.push(finding.hint("restore it; with no entries, the parent has no children"));
    }
}

pub static OUTSIDE: Rule = Rule {
    name: "values-file-outside",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(outside)],
    explanation: "The path, or a link on it, leaves the repository, which Argo CD refuses.",
};

fn outside(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    if dead_link(cluster) == Some(Found::Outside) {
        found.push(at_dead_link(&OUTSIDE, cluster));
    }
    for Reference {
        place,
        written,
        fault,
    } in faulty_references(cluster)
    {
        let Fault::Outside = fault else { continue };
        let finding = OUTSIDE.at(place, format!("`{written}` leads out of the repository"));
        found.push(
            finding
                .expected(right_reference(cluster))
                .hint("Argo CD reads no file from outside it"),
        );
    }
}

pub static RELATIVE: Rule = Rule {
    name: "values-file-relative",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(relative)],
    explanation: "The path lacks its `../`. It starts at the chart, not at the repository's \
        root.",
};

fn relative(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    for Reference {
        place,
        written,
        fault,
    } in faulty_references(cluster)
    {
        let Fault::FromRoot = fault else { continue };
        let chart = cluster.chart_folder();
        let finding = RELATIVE.at(place, format!("`{written}` is looked for inside {chart}"));
        let expected = path::relative(&chart, written.trim_start_matches("./"));
        found.push(
            finding
                .fix(written, &expected)
                .expected(expected)
                .hint("the path starts at the chart, not at the repository's root"),
        );
    }
}

pub static FOREIGN: Rule = Rule {
    name: "values-file-foreign",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(foreign)],
    explanation: "The file is another cluster's, so two parents fight over its children.",
};

fn foreign(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    for Reference { place, fault, .. } in faulty_references(cluster) {
        let Fault::OwnedBy(owner) = fault else {
            continue;
        };
        let finding = FOREIGN.at(place, format!("this is the values file of {owner}"));
        found.push(
            finding
                .expected(right_reference(cluster))
                .hint("two parents would fight over its children"),
        );
    }
}

pub static MISPLACED: Rule = Rule {
    name: "values-file-path",
    severity: Severity::Warning,
    scopes: &[Scope::Cluster(misplaced)],
    explanation: "The file exists, but not where the convention keeps it.",
};

fn misplaced(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    for Reference { place, fault, .. } in faulty_references(cluster) {
        let Fault::Misplaced(path) = fault else {
            continue;
        };
        let expected = path::relative(
            &cluster.chart_folder(),
            &cluster.layout().values_path(cluster.id()),
        );
        let finding = MISPLACED.at(
            place,
            format!("{path} is not where the convention keeps it"),
        );
        let hint = "move the file, or describe your layout in `paths.values` of the settings";
        found.push(finding.expected(expected).hint(hint));
    }
}

pub static UNUSED: Rule = Rule {
    name: "values-file-unused",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(without_parent), Scope::Branch(strays)],
    explanation: "No parent uses the file, in an env that has parents.",
};

fn without_parent(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    if !cluster.has_parent()
        && let Some(expected) = cluster.layout().parent_path(cluster.id())
    {
        let finding = UNUSED.at(
            cluster.place(),
            "no parent uses this values file, so it deploys nothing",
        );
        found.push(
            finding
                .expected(expected)
                .hint("add the parent, or delete the file"),
        );
    }
}

fn strays(branch: &Branch, found: &mut Vec<Finding>) {
    for file in &branch.strays {
        let top = Place::within(file, branch.index.text(file), 0..0);
        let finding = UNUSED.at(
            top,
            "this values file is in no env's folder, and no parent uses it",
        );
        found.push(finding.hint("move it into its env's folder, or delete it"));
    }
}

/// Where the values file of a cluster that needs no parent leads, if it is a link to no file.
fn dead_link(cluster: &AppOfApps<'_>) -> Option<Found> {
    let id = cluster.id();
    if cluster.has_parent() || cluster.layout().has_parents(&id.env, id.kind) {
        return None;
    }
    Some(cluster.branch().files.find(cluster.paths().values_file()))
        .filter(|end| *end != Found::File)
}

fn at_dead_link(rule: &Rule, cluster: &AppOfApps<'_>) -> Finding {
    rule.at(
        cluster.place(),
        "this link leads to no file of the repository",
    )
    .hint("put the values themselves here")
}

/// What the parent's `valueFiles` should hold.
fn right_reference(cluster: &AppOfApps<'_>) -> String {
    let usual = cluster.layout().values_path(cluster.id());
    let exists = cluster
        .branch()
        .files
        .has_file(cluster.paths().values_file());
    path::relative(
        &cluster.chart_folder(),
        if exists {
            cluster.paths().values_file()
        } else {
            &usual
        },
    )
}

/// An item of the parent's `valueFiles`.
struct Reference<'a> {
    place: Place,
    written: &'a str,
    fault: Fault,
}

enum Fault {
    Outside,
    /// It would be right if it started at the repository's root.
    FromRoot,
    Missing(String),
    Misplaced(String),
    OwnedBy(ClusterId),
}

fn faulty_references<'a>(cluster: &'a AppOfApps<'_>) -> Vec<Reference<'a>> {
    let Some(parent) = &cluster.parent else {
        return Vec::new();
    };
    let (id, layout, files, own) = (
        cluster.id(),
        cluster.layout(),
        &cluster.branch().files,
        cluster.paths().values_file(),
    );
    let references = parent.value_files(&layout.app_list.chart, files);
    let names_own = references
        .iter()
        .any(|(_, path)| path.as_deref() == Some(own));
    let ignores_missing = || {
        parent
            .source()?
            .at("helm.ignoreMissingValueFiles")?
            .boolean()
    };

    let fault = |written: &str, path: Option<&String>| {
        let Some(path) = path else {
            return Some(Fault::Outside);
        };
        match files.find(path) {
            Found::Outside => Some(Fault::Outside),
            Found::Unknown => None,
            Found::File if *path == layout.values_path(id) => None,
            Found::File => match layout.owner_of_values(path) {
                Some(owner) if (&owner.name, owner.kind) != (&id.name, id.kind) => {
                    Some(Fault::OwnedBy(owner))
                }
                None if path == own => Some(Fault::Misplaced(path.clone())),
                _ => None,
            },
            _ if path::resolve("", written).is_some_and(|from_root| files.has_file(&from_root)) => {
                Some(Fault::FromRoot)
            }
            _ if names_own && path != own && ignores_missing() == Some(true) => None,
            _ => Some(Fault::Missing(path.clone())),
        }
    };
    let reference = |(node, path): &(&'a Node, Option<String>)| {
        let written = node.text().unwrap_or_default();
        let fault = fault(written, path.as_ref())?;
        Some(Reference {
            place: parent.document.place(node),
            written,
            fault,
        })
    };
    references.iter().filter_map(reference).collect()
}
