//! The cluster generator, over the cluster Secrets that the repository holds.

use itertools::Itertools;

use super::expander::Expander;
use super::halt::Halt;
use super::parameters::{Parameters, flattened};
use super::secrets::cluster_parameters;
use super::selector;
use crate::argo::{Certainty, Input, Manifest, Unknown};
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

pub(super) fn generate(
    expander: &mut Expander<'_>,
    options: &Node,
) -> Result<Vec<Parameters>, Halt> {
    let declared = &*(expander.clusters)();
    if declared.clusters.is_empty() {
        return Err(Halt::Unknown(Unknown::UndeclaredClusters));
    }
    if declared.is_incomplete {
        expander
            .expansion
            .unknown
            .get_or_insert(Unknown::UndeclaredClusters);
    }
    // Nothing says which Secrets are applied to this set's Argo CD, or what is added to them.
    expander.expansion.certainty = expander.expansion.certainty.min(Certainty::Assumed);
    expander
        .expansion
        .inputs
        .extend(declared.files.iter().cloned().map(Input::File));

    let selector = options
        .get("selector")
        .filter(|selector| selector.pairs().any(|(.., terms)| !terms.is_empty()));
    let is_selected = |cluster: &&Parameters| {
        let labels = cluster
            .get("metadata")
            .and_then(|metadata| metadata["labels"].as_object());
        selector.is_none_or(|selector| {
            selector::matches(selector, &labels.map(flattened).unwrap_or_default())
        })
    };
    let mut all = declared
        .clusters
        .iter()
        .filter(is_selected)
        .unique_by(|cluster| cluster.get("name"))
        .cloned()
        .collect_vec();
    // The cluster that Argo CD runs in needs no Secret, and then has no labels.
    let is_local = |cluster: &Parameters| {
        cluster
            .get("server")
            .is_some_and(|server| server == names::IN_CLUSTER_SERVER)
    };
    if selector.is_none() && !all.iter().any(is_local) {
        all.push(cluster_parameters(
            names::IN_CLUSTER,
            names::IN_CLUSTER_SERVER,
            "",
        ));
    }
    Ok(if expander.is_go_template {
        all
    } else {
        all.iter().map(flattened).collect()
    })
}
