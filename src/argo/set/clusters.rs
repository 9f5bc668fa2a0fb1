//! The cluster generator, over the cluster Secrets that the repository holds, and over the clusters
//! that are assumed to be registered.

use std::collections::HashSet;

use itertools::Itertools;
use serde_json::json;

use super::expander::Expander;
use super::halt::Halt;
use super::parameters::{NOT_KNOWN, Parameters, flattened, normalized};
use super::selector;
use crate::argo::{Certainty, ClusterSecret, Input, Manifest, Registry, Unknown};
use crate::names;
use crate::yaml::Node;

/// The options of each cluster generator of `set`.
pub fn cluster_generators(set: &Manifest) -> Vec<&Node> {
    let mut found = Vec::new();
    for generator in set.root.items_at("spec.generators") {
        generator.walk(&mut |keys, options| {
            if matches!(keys, ["clusters"] | [.., "generators", "clusters"]) {
                found.push(options);
            }
        });
    }
    found
}

/// Whether no generator of `set` selects among what it finds.
pub fn takes_every_cluster(set: &Manifest) -> bool {
    let mut selects = false;
    for generator in set.root.items_at("spec.generators") {
        generator.walk(&mut |_, options| selects |= selector_of(options).is_some());
    }
    !selects
}

fn selector_of(options: &Node) -> Option<&Node> {
    options
        .get("selector")
        .filter(|selector| selector.pairs().any(|(.., terms)| !terms.is_empty()))
}

/// The clusters that a merge generator of `set` overrides by name. The set's author knows that they
/// are registered.
pub fn merged_with_clusters(set: &Manifest) -> Vec<&str> {
    let mut names = Vec::new();
    set.root.walk(&mut |_, merge| {
        let keys = merge.items_at("mergeKeys").iter().filter_map(Node::text);
        for key in keys.filter(|key| matches!(*key, "name" | "nameNormalized")) {
            let lists = merge.items_at("generators").iter();
            let elements = lists.flat_map(|generator| generator.items_at("list.elements"));
            names.extend(elements.filter_map(|element| element.text_at(key)));
        }
    });
    names
}

pub(super) fn generate(
    expander: &mut Expander<'_>,
    options: &Node,
) -> Result<Vec<Parameters>, Halt> {
    let selector = selector_of(options);
    if let Some((expression, cause)) = selector.and_then(selector::refusal) {
        return Err(Halt::at(expression, cause));
    }
    let registry = (expander.registry)();
    let (declared, assumed) = (&registry.declared, assumed_names(&registry, expander.set));
    let is_open = !assumed.is_empty() || !declared.unreadable.is_empty();
    // One list of all clusters cannot leave out those that the generator may not take.
    if (declared.secrets.is_empty() && assumed.is_empty())
        || (is_open && options.is_true_at("flatList"))
    {
        return Err(Halt::Unknown(Unknown::UndeclaredClusters));
    }
    let expansion = &mut expander.expansion;
    if is_open {
        expansion.unknown.get_or_insert(Unknown::UndeclaredClusters);
    }
    // Nothing says which Secrets are applied to this set's Argo CD, or what is added to them.
    expansion.certainty = expansion.certainty.min(Certainty::Assumed);
    let files = declared
        .secrets
        .iter()
        .filter_map(|secret| secret.manifest.file());
    expansion
        .inputs
        .extend(files.map(|file| Input::File(file.to_owned())));
    expander
        .string_maps
        .extend(["metadata.labels", "metadata.annotations"]);

    let is_selected = |secret: &&ClusterSecret| {
        let label = |key: &str| {
            secret
                .labels()
                .find(|(own, _)| *own == key)
                .map(|(_, value)| value)
        };
        selector.is_none_or(|selector| selector::matches(selector, |key| label(key).into()))
    };
    let selected = declared.secrets.iter().filter(is_selected);
    let mut all = selected
        .unique_by(|secret| &secret.name)
        .map(of_secret)
        .collect_vec();
    // The cluster that Argo CD runs in needs no Secret, and then has no labels.
    let is_local = |cluster: &Parameters| cluster["server"] == names::IN_CLUSTER_SERVER;
    if selector.is_none() && !all.iter().any(is_local) {
        let project = if assumed.is_empty() { "" } else { NOT_KNOWN };
        all.push(parameters(
            names::IN_CLUSTER,
            names::IN_CLUSTER_SERVER,
            project,
        ));
    }
    all.extend(assumed.iter().map(|name| of_assumed(name, selector)));
    Ok(if expander.is_go_template {
        all
    } else {
        all.iter().map(flattened).collect()
    })
}

fn assumed_names(registry: &Registry, set: &Manifest) -> Vec<String> {
    let Some(of_fleet) = &registry.assumed else {
        return Vec::new();
    };
    let names = merged_with_clusters(set)
        .into_iter()
        .chain(of_fleet.iter().map(String::as_str));
    let mut declared = registry
        .declared
        .names()
        .chain([names::IN_CLUSTER])
        .map(normalized)
        .collect::<HashSet<_>>();
    names
        .filter(|name| declared.insert(normalized(name)))
        .map(str::to_owned)
        .collect()
}

fn of_secret(secret: &ClusterSecret) -> Parameters {
    let project = secret.project.as_deref().unwrap_or_default();
    let metadata = ["labels", "annotations"].into_iter().filter_map(|key| {
        let map = secret.manifest.root.get("metadata")?.get(key)?;
        Some((key, map.to_json()))
    });
    let mut all = parameters(&secret.name, &secret.server, project);
    all.insert("metadata".to_owned(), metadata.collect());
    all
}

/// If the generator takes the cluster at all, that has the labels which `selector` asks for.
fn of_assumed(name: &str, selector: Option<&Node>) -> Parameters {
    let labels = selector
        .and_then(|selector| selector.get("matchLabels"))
        .filter(|labels| labels.is_map());
    let metadata = json!({"labels": labels.map_or(json!({}), Node::to_json), "annotations": {}});
    let mut all = parameters(name, NOT_KNOWN, NOT_KNOWN);
    all.insert("metadata".to_owned(), metadata);
    all
}

fn parameters(name: &str, server: &str, project: &str) -> Parameters {
    [
        ("name", name),
        ("nameNormalized", &normalized(name)),
        ("server", server),
        ("project", project),
    ]
    .into_iter()
    .map(|(key, value)| (key.to_owned(), json!(value)))
    .collect()
}
