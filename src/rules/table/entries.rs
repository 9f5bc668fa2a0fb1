//! The children are where the chart looks for them, and each entry is well formed.

use std::collections::HashMap;

use itertools::Itertools;

use crate::app_list::{CLUSTER_SPEC, Chart, Entry, TEAM_SPEC, Values};
use crate::finding::{Finding, Severity};
use crate::fleet::AppOfApps;
use crate::rules::rule::Scope;
use crate::rules::{Rule, slips};
use crate::text;
use crate::yaml::Node;

pub static CHILDREN_KEY: Rule = Rule {
    name: "children-key",
    severity: Severity::Error,
    scopes: &[Scope::Values(children_key)],
    explanation: "`appSpec` is missing, misspelt or of the wrong shape. Helm then renders no \
        children, and succeeds.",
};

fn children_key(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    let Some(root) = values.document.root() else {
        return;
    };
    let layout = cluster.layout();
    let key = &layout.app_list.key;
    let (holder, last) = key
        .rsplit_once('.')
        .map_or((Some(root), key.as_str()), |(outer, last)| {
            (root.at(outer), last)
        });
    let is_near_miss = |name: &str| {
        name != last
            && text::nearest(name, [last]).is_some()
            && !cluster.chart().words().contains(name)
    };
    let shape = layout.app_list.shape();

    if let Some(holder) = holder
        && let Some((name, node, _)) = holder.pairs().find(|(name, ..)| is_near_miss(name))
    {
        let finding = CHILDREN_KEY.at(
            values.place(node),
            format!("the chart does not read `{name}`, so these entries deploy nothing"),
        );
        let finding = slips::in_key(finding, holder, name, last);
        // The chart's own apps run today, and these entries would replace or switch off some.
        let fix = finding.fix.filter(|_| !cluster.chart().has_default_apps());
        found.push(Finding { fix, ..finding });
    } else if let Some((node, children)) = values.children() {
        if !layout.app_list.has_shape(children) {
            let finding = CHILDREN_KEY.at(values.place(node), format!("`{key}` is not {shape}"));
            found.push(
                finding
                    .expected(shape)
                    .hint("compare it with another cluster's file"),
            );
        }
    } else if !cluster.chart().has_default_apps()
        && !another_file_has_it(cluster)
        && values
            .document
            .roots
            .iter()
            .all(|root| root.at(key).is_none())
    {
        let finding = CHILDREN_KEY.at(
            values.top(),
            format!("there is no `{key}`, so the parent has no children"),
        );
        found.push(finding.expected(key).hint(format!(
            "check its indentation; a cluster without apps has an empty `{key}`"
        )));
    }
}

fn another_file_has_it(cluster: &AppOfApps<'_>) -> bool {
    let layout = cluster.layout();
    let listed = cluster
        .parent
        .iter()
        .flat_map(|parent| cluster.cluster.value_paths_of(parent));
    listed
        .filter_map(|path| cluster.branch().index.document(&path))
        .any(|other| {
            other
                .root()
                .is_some_and(|root| root.at(&layout.app_list.key).is_some())
        })
}

pub static INVALID: Rule = Rule {
    name: "invalid-entry",
    severity: Severity::Error,
    scopes: &[Scope::Values(invalid)],
    explanation: "An entry has no name or, on incubate's chart, no namespace or not exactly one \
        source. In a map of booleans, a value is text, which always counts as true.",
};

fn invalid(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    for entry in &values.entries {
        let fault = match values.app_list().fault_of(entry) {
            None if cluster.chart().is_ours() => fault_on_our_chart(entry),
            fault => fault,
        };
        // A misspelt key is the likelier cause, and has a rule of its own.
        if let Some(message) = fault
            && unknown_entry_keys(cluster, values, entry).is_empty()
        {
            let finding = INVALID.at(values.place(&entry.label), message);
            found.push(finding.hint("compare it, and its indentation, with another entry"));
        }
    }
}

fn fault_on_our_chart(entry: &Entry) -> Option<String> {
    const SOURCES: [&str; 5] = [
        "chartDir",
        "helmRepo",
        "kustomizeDir",
        "manifestDir",
        "jsonnetDir",
    ];
    if entry.node.text_at("namespace").is_none() {
        return Some(format!("the entry {} has no namespace", entry.name));
    }
    let sources = SOURCES
        .iter()
        .filter(|key| entry.node.get(key).is_some())
        .count();
    (sources != 1).then(|| {
        format!(
            "the entry {} needs exactly one of {}",
            entry.name,
            text::list(SOURCES)
        )
    })
}

pub static UNKNOWN_KEY: Rule = Rule {
    name: "unknown-key",
    severity: Severity::Error,
    scopes: &[Scope::Values(unknown)],
    explanation: "The chart does not read this key. On a chart of your own, only near misses \
        such as `chartdir` are reported.",
};

fn unknown(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    if cluster.chart().is_ours() {
        for section in [CLUSTER_SPEC, TEAM_SPEC]
            .into_iter()
            .filter_map(|key| values.at(key))
        {
            found.extend(unknown_keys(cluster.chart(), values, section));
        }
    }
    found.extend(
        values
            .entries
            .iter()
            .flat_map(|entry| unknown_entry_keys(cluster, values, entry)),
    );
}

fn unknown_entry_keys(cluster: &AppOfApps<'_>, values: &Values, entry: &Entry) -> Vec<Finding> {
    if values.app_list().entry_keys().is_empty() {
        Vec::new()
    } else {
        unknown_keys(cluster.chart(), values, &entry.node)
    }
}

/// On incubate's chart, any key that it does not read. On a team's, only a near miss of a key that
/// the layout knows.
fn unknown_keys(chart: &Chart, values: &Values, map: &Node) -> Vec<Finding> {
    let entry_keys = values.app_list().entry_keys();
    let finding = |(name, key, _): (&str, &Node, &Node)| {
        let mut candidates = entry_keys.to_vec();
        if chart.is_ours() {
            candidates.extend(chart.words().iter().map(String::as_str).sorted_unstable());
        }
        candidates.retain(|known| map.get(known).is_none());
        let finding = || {
            UNKNOWN_KEY.at(
                values.place(key),
                format!("the chart does not read `{name}`"),
            )
        };
        match text::nearest(name, candidates) {
            Some(meant) => Some(slips::in_key(finding(), map, name, meant)),
            None => chart
                .is_ours()
                .then(|| finding().hint("the chart's values.yaml lists its keys")),
        }
    };
    let unread = map
        .pairs()
        .filter(|(name, ..)| !entry_keys.contains(name) && !chart.words().contains(*name));
    unread.filter_map(finding).collect()
}

pub static DUPLICATE: Rule = Rule {
    name: "duplicate-entry",
    severity: Severity::Error,
    scopes: &[Scope::Values(duplicates)],
    explanation: "Two entries have one name.",
};

fn duplicates(_: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    let mut labels = HashMap::new();
    for entry in values.entries.iter().filter(|entry| !entry.name.is_empty()) {
        if let Some(earlier) = labels.insert(&entry.name, &entry.label) {
            let message = format!("there are two entries named {}", entry.name);
            let finding = DUPLICATE
                .at(values.place(&entry.label), message)
                .related([values.place(earlier)]);
            found.push(
                finding.hint("Argo CD keeps only one of the two children; remove or rename one"),
            );
        }
    }
}
