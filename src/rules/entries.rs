//! The children are where the chart looks for them, and each entry is well formed.

use std::collections::HashMap;

use super::Rule;
use crate::finding::Finding;
use crate::fleet::AppOfApps;
use crate::layout::{CLUSTER_SPEC, TEAM_SPEC, Values};
use crate::text;
use crate::yaml::Node;

pub const CHILDREN_KEY: Rule = Rule::error("children-key");
pub const INVALID: Rule = Rule::error("invalid-entry");
pub const UNKNOWN_KEY: Rule = Rule::error("unknown-key");
pub const DUPLICATE: Rule = Rule::error("duplicate-entry");

const ENTRY_KEYS: [&str; 5] = ["name", "namespace", "chartDir", "valuesDir", "project"];
const OUR_SOURCES: [&str; 5] = ["chartDir", "helmRepo", "kustomizeDir", "manifestDir", "jsonnetDir"];

pub fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let Some((values, root)) =
        cluster.values.as_ref().and_then(|values| Some((values, values.document.root()?)))
    else {
        return;
    };
    check_key(cluster, values, root, found);
    let ours = cluster.chart().is_ours();
    if ours {
        for section in [CLUSTER_SPEC, TEAM_SPEC].into_iter().filter_map(|key| root.get(key)) {
            unknown_keys(cluster, values, section, found);
        }
    }
    let mut first_named = HashMap::new();
    for entry in &values.entries {
        let mistyped =
            !values.app_list().entry_keys().is_empty() && unknown_keys(cluster, values, &entry.node, found);
        let sources = || OUR_SOURCES.iter().filter(|key| entry.node.get(key).is_some()).count();
        let fault = match values.app_list().fault_of(entry) {
            _ if mistyped => None,
            Some(fault) => Some(fault),
            _ if ours && entry.node.text_at("namespace").is_none() => {
                Some(format!("the entry {} has no namespace", entry.name))
            }
            _ if ours && sources() != 1 => {
                Some(format!("the entry {} needs exactly one of {}", entry.name, text::list(OUR_SOURCES)))
            }
            _ => None,
        };
        found.extend(fault.map(|message| {
            INVALID
                .at(values.place(&entry.label), message)
                .hint("compare it, and its indentation, with another entry")
        }));
        if let Some(first) = first_named.insert(&entry.name, &entry.label).filter(|_| !entry.name.is_empty())
        {
            let finding = DUPLICATE
                .at(values.place(&entry.label), format!("there are two entries named {}", entry.name));
            found.push(
                finding
                    .related([values.place(first)])
                    .hint("Argo CD keeps only one of the two children; remove or rename one"),
            );
        }
    }
}

fn check_key(cluster: &AppOfApps<'_>, values: &Values, root: &Node, found: &mut Vec<Finding>) {
    let layout = cluster.layout();
    let key = &layout.app_list.key;
    let (holder, last) =
        key.rsplit_once('.').map_or((Some(root), key.as_str()), |(outer, last)| (root.at(outer), last));
    let is_near_miss = |name: &str| {
        name != last && text::nearest(name, [last]).is_some() && !cluster.chart().words().contains(name)
    };
    let shape = layout.app_list.shape();

    if let Some((name, node, _)) =
        holder.into_iter().flat_map(Node::pairs).find(|(name, ..)| is_near_miss(name))
    {
        let finding = CHILDREN_KEY.at(
            values.place(node),
            format!("the chart does not read `{name}`, so these entries deploy nothing"),
        );
        found.push(finding.expected(last).hint(format!("did you mean `{last}`?")));
    } else if let Some((node, children)) = values.children() {
        if !layout.app_list.has_shape(children) {
            let finding = CHILDREN_KEY.at(values.place(node), format!("`{key}` is not {shape}"));
            found.push(finding.expected(shape).hint("compare it with another cluster's file"));
        }
    } else if !cluster.chart().has_default_apps()
        && !another_file_has_it(cluster)
        && values.document.roots.iter().all(|root| root.at(key).is_none())
    {
        let finding =
            CHILDREN_KEY.at(values.top(), format!("there is no `{key}`, so the parent has no children"));
        found.push(
            finding
                .expected(key)
                .hint(format!("check its indentation; a cluster without apps has an empty `{key}`")),
        );
    }
}

fn another_file_has_it(cluster: &AppOfApps<'_>) -> bool {
    let (layout, files) = (cluster.layout(), &cluster.branch.files);
    let listed = cluster.parent.iter().flat_map(|parent| parent.value_paths(&layout.app_list.chart, files));
    listed
        .filter_map(|path| files.document(&path))
        .any(|other| other.root().is_some_and(|root| root.at(&layout.app_list.key).is_some()))
}

/// On our chart, any key that it does not read; on a team's, only a slip for a key of the convention.
fn unknown_keys(cluster: &AppOfApps<'_>, values: &Values, map: &Node, found: &mut Vec<Finding>) -> bool {
    let (chart, before) = (cluster.chart(), found.len());
    for (name, key, _) in
        map.pairs().filter(|(name, ..)| !ENTRY_KEYS.contains(name) && !chart.words().contains(*name))
    {
        let mut candidates: Vec<&str> =
            chart.words().iter().map(String::as_str).filter(|_| chart.is_ours()).collect();
        candidates.sort_unstable();
        let meant = text::nearest(
            name,
            ENTRY_KEYS.into_iter().chain(candidates).filter(|known| map.get(known).is_none()),
        );
        let finding = UNKNOWN_KEY.at(values.place(key), format!("the chart does not read `{name}`"));
        match meant {
            Some(meant) => found.push(finding.expected(meant).hint(format!("did you mean `{meant}`?"))),
            None if chart.is_ours() => found.push(finding.hint("the chart's values.yaml lists its keys")),
            None => {}
        }
    }
    found.len() > before
}
