//! Finds the clusters of a fleet without values files: whatever `paths.clusters` matches, and the
//! elements of `clusterLists`.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::config::ClusterList;
use super::matching::matches;
use super::shape::ByPattern;
use super::{ClusterId, ClusterPaths, Kind, Layout};
use crate::error::Result;
use crate::index::Index;
use crate::yaml::Node;

/// The clusters, in the order of their names.
pub(super) fn clusters(
    telling: &ByPattern,
    layout: &Layout,
    index: &Index,
) -> Result<Vec<ClusterPaths>> {
    let mut found: BTreeMap<String, Vec<ClusterPaths>> = BTreeMap::new();
    let mut add = |name: &str, env: Option<&str>, path: &str| {
        let id = ClusterId {
            env: match env {
                Some(env) => layout.envs.called(env)?.clone(),
                None => layout.envs.in_name(name).unwrap_or(&layout.envs[0]).clone(),
            },
            name: name.to_owned(),
            kind: Kind::Infra,
        };
        let namesakes = found.entry(name.to_owned()).or_default();
        // Without `{env}`, a pattern adds no second cluster of a name.
        let is_known = namesakes
            .iter()
            .any(|known| env.is_none() || known.id == id);
        namesakes.extend((!is_known).then(|| ClusterPaths {
            id,
            parent: None,
            values: None,
            found_at: path.to_owned(),
        }));
        Some(())
    };
    for pattern in telling
        .clusters
        .iter()
        .sorted_by_key(|pattern| !pattern.has("env"))
    {
        for place in matches(pattern, &index.files)? {
            if !layout.own_paths.ignored.is_match(&place.path) {
                add(
                    place.slot("cluster").unwrap_or_default(),
                    place.slot("env"),
                    &place.path,
                );
            }
        }
    }
    for list in &telling.lists {
        for name in names_in(list, index) {
            add(&name, None, &list.file);
        }
    }
    Ok(found.into_values().flatten().collect())
}

fn names_in(list: &ClusterList, index: &Index) -> Vec<String> {
    let document = index.document(&list.file);
    let roots = document.iter().flat_map(|document| &document.roots);
    roots
        .flat_map(list_elements)
        .filter_map(|element| element.text_at(&list.key))
        .map(str::to_owned)
        .collect()
}

/// The elements of each list generator of an ApplicationSet.
pub(super) fn list_elements(set: &Node) -> Vec<&Node> {
    let mut found = Vec::new();
    set.walk(&mut |keys, node| {
        if keys.starts_with(&["spec", "generators"]) && keys.ends_with(&["list", "elements"]) {
            found.extend(node.items());
        }
    });
    found
}
