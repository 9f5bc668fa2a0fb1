//! A parent names its own cluster's values file, and every values file has a parent.

use super::{Rule, unknown_fields};
use crate::argo::Application;
use crate::files::Found;
use crate::finding::{Finding, Place};
use crate::fleet::{AppOfApps, Branch};
use crate::path;
use crate::yaml::Node;

pub const MISSING: Rule = Rule::error("values-file-missing");
pub const EMPTY: Rule = Rule::error("values-file-empty");
pub const OUTSIDE: Rule = Rule::error("values-file-outside");
pub const RELATIVE: Rule = Rule::error("values-file-relative");
pub const FOREIGN: Rule = Rule::error("values-file-foreign");
pub const OFF_CONVENTION: Rule = Rule::warning("values-file-path");
pub const UNUSED: Rule = Rule::error("values-file-unused");

const KEYS: &str = "spec.source.helm.valueFiles";

pub fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let (id, paths) = (cluster.id(), cluster.paths);
    if let Some(values) = cluster.values.as_ref().filter(|values| values.document.root().is_none()) {
        let finding = EMPTY.at(values.top(), format!("the values file of {id} is empty"));
        found.push(finding.hint("restore it; with no entries, the parent has no children"));
    }
    match (&cluster.parent, &paths.parent, cluster.layout().parent_path(id)) {
        (Some(parent), ..) => check_references(cluster, parent, found),
        (None, None, Some(expected)) => {
            let finding =
                UNUSED.at(cluster.place(), "no parent uses this values file, so it deploys nothing");
            found.push(finding.expected(expected).hint("add the parent, or delete the file"));
        }
        (None, None, None) if !cluster.branch.files.has_file(&paths.values) => {
            let rule =
                if cluster.branch.files.find(&paths.values) == Found::Outside { OUTSIDE } else { MISSING };
            found.push(
                rule.at(cluster.place(), "this link leads to no file of the repository")
                    .hint("put the values themselves here"),
            );
        }
        _ => {}
    }
}

fn check_references(cluster: &AppOfApps<'_>, parent: &Application, found: &mut Vec<Finding>) {
    let (id, layout, files) = (cluster.id(), cluster.layout(), &cluster.branch.files);
    let chart = parent.chart(&layout.app_list.chart, files);
    let conventional = layout.values_path(id);
    let expected = path::relative(
        &chart,
        if files.has_file(&cluster.paths.values) { &cluster.paths.values } else { &conventional },
    );
    let references = parent.value_files(&layout.app_list.chart, files);
    let helm = parent.source().and_then(|source| source.get("helm"));
    let lists_none = helm.is_none_or(|helm| helm.items_at("valueFiles").is_empty());
    if lists_none
        && layout.has_incubators()
        && parent.root().is_some_and(Node::is_map)
        && !unknown_fields::is_mistyped(parent, KEYS)
    {
        let finding = MISSING.at(parent.place(KEYS), "the incubator lists no values file");
        found.push(finding.expected(&expected).hint("give valueFiles that one item"));
    }
    let names_own = references.iter().any(|(_, path)| path.as_ref() == Some(&cluster.paths.values));
    let may_be_missing =
        names_own && helm.and_then(|helm| helm.get("ignoreMissingValueFiles")?.boolean()) == Some(true);

    for (node, resolved) in &references {
        let written = node.text().unwrap_or_default();
        let finding =
            |rule: Rule, message: String| rule.at(parent.document.place(node), message).expected(&expected);
        let resolved = resolved.as_deref().map(|path| (path, files.find(path)));
        found.push(match resolved {
            None | Some((_, Found::Outside)) => {
                finding(OUTSIDE, format!("`{written}` leads out of the repository"))
                    .hint("Argo CD reads no file from outside it")
            }
            Some((_, Found::Unknown)) => continue,
            Some((path, Found::File)) => match layout.owner_of_values(path) {
                Some(owner) if (&owner.name, owner.kind) != (&id.name, id.kind) => {
                    finding(FOREIGN, format!("this is the values file of {owner}"))
                        .hint("two parents would fight over its children")
                }
                None if path == cluster.paths.values => {
                    finding(OFF_CONVENTION, format!("{path} is not where the convention keeps it"))
                        .expected(path::relative(&chart, &conventional))
                        .hint("move the file, or describe your layout in `paths.values` of the settings")
                }
                _ => continue,
            },
            _ if path::resolve("", written).is_some_and(|from_root| files.has_file(&from_root)) => {
                finding(RELATIVE, format!("`{written}` is looked for inside {chart}"))
                    .expected(path::relative(&chart, written.trim_start_matches("./")))
                    .hint("the path starts at the chart, not at the repository's root")
            }
            Some((path, _)) if may_be_missing && path != cluster.paths.values => continue,
            Some((path, _)) => {
                let namesake = cluster
                    .branch
                    .strays
                    .iter()
                    .find(|stray| path::file_name(stray) == path::file_name(path));
                let hint = namesake.map_or_else(
                    || "add the file, or correct the path".to_owned(),
                    |stray| format!("a file of that name is at {stray}"),
                );
                let meant = if written == expected { "a file that exists" } else { &expected };
                finding(MISSING, format!("there is no file {path}")).expected(meant).hint(hint)
            }
        });
    }
}

pub fn strays(branch: &Branch) -> Vec<Finding> {
    let finding = |file: &String| {
        let top = Place::within(file, &String::from_utf8_lossy(&branch.files.skim(file)), 0..0);
        UNUSED
            .at(top, "this values file is in no env's folder, and no parent uses it")
            .hint("move it into its env's folder, or delete it")
    };
    branch.strays.iter().map(finding).collect()
}
