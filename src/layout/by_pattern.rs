//! Finds the clusters of a fleet without values files: whatever `paths.clusters` matches, the
//! elements of `clusterLists`, and the destinations that `paths.files` has files for.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::config::ClusterList;
use super::matching::{Match, is_of_shorter_name, matches};
use super::shape::ByPattern;
use super::{ClusterId, ClusterPaths, Kind, Layout};
use crate::argo::{self, Application, Checkout, Destination, Manifest};
use crate::error::Result;
use crate::index::{Index, Names};
use crate::path;
use crate::source_text::SourceText;
use crate::yaml::Node;

/// The clusters, in the order of their names.
pub(super) fn clusters(
    telling: &ByPattern,
    layout: &Layout,
    branch: Option<&str>,
    index: &Index,
) -> Result<Vec<ClusterPaths>> {
    let mut envs = layout.envs.iter();
    let usual_env = envs
        .find(|env| Some(&*env.branch) == branch)
        .unwrap_or(&layout.envs[0]);
    let mut found: BTreeMap<String, Vec<ClusterPaths>> = BTreeMap::new();
    let mut add = |name: &str, env: Option<&str>, path: &str| {
        let id = ClusterId {
            env: match env {
                Some(env) => layout.envs.called(env)?.clone(),
                None => layout.envs.in_name(name).unwrap_or(usual_env).clone(),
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
    let mut places = Vec::new();
    for pattern in telling
        .clusters
        .iter()
        .sorted_by_key(|pattern| !pattern.has("env"))
    {
        places.extend(matches(pattern, &index.files)?);
    }
    places.retain(|place| !layout.own_paths.ignored.is_match(&place.path));
    let names = places.iter().filter_map(|place| place.slot("cluster"));
    let mut known: HashSet<_> = names.map(str::to_owned).collect();
    let by_name = places
        .iter()
        .filter(|place| !index.files.is_placeholder(&place.path));
    let by_name = by_name.unique_by(|place| (place.slot("cluster"), place.slot("env")));
    for place in by_name {
        let patterns = telling.clusters.iter().chain(&layout.own_paths.files);
        if !is_of_shorter_name(place, patterns, |name| known.contains(name)) {
            add(
                place.slot("cluster").unwrap_or_default(),
                place.slot("env"),
                &place.path,
            );
        }
    }
    for list in &telling.lists {
        for name in names_in(list, index) {
            add(&name, None, &list.file);
            known.insert(name);
        }
    }
    let mut strays = Vec::new();
    for pattern in &layout.own_paths.files {
        strays.extend(matches(pattern, &index.files)?);
    }
    strays.retain(|place| {
        place
            .slot("cluster")
            .is_some_and(|name| !known.contains(name))
            && !layout.own_paths.ignored.is_match(&place.path)
    });
    let deployed_to = destinations_among(&strays, index)?;
    for place in &strays {
        if let Some(name) = place
            .slot("cluster")
            .filter(|name| deployed_to.contains(*name))
        {
            add(name, place.slot("env"), &place.path);
        }
    }
    Ok(found.into_values().flatten().collect())
}

/// Those names in `places` that are the destination of an Application which reads that place. Such a name is
/// a cluster, even if none of the files that `paths.clusters` matches is left.
fn destinations_among(places: &[Match], index: &Index) -> Result<HashSet<String>> {
    if places.is_empty() {
        return Ok(HashSet::new());
    }
    let checkout = Checkout::new(index)?;
    let by_name = places
        .iter()
        .into_group_map_by(|place| place.slot("cluster").unwrap_or_default());
    let names = Names::new(by_name.keys().copied());
    let may_tell = |file: &&String| {
        let text = if path::is_data(file) {
            index.text(file)
        } else {
            SourceText::default()
        };
        argo::may_deploy(text.as_bytes()) && names.find(&text).next().is_some()
    };
    let name_of = |application: Application| {
        let Some(Destination::Name(name)) =
            application.destination.as_ref().filter(|to| !to.is_local())
        else {
            return None;
        };
        let own = by_name.get(name.as_str())?;
        let is_own = |read: String| own.iter().any(|place| path::is_under(&read, &place.path));
        application.named_paths().any(is_own).then(|| name.clone())
    };
    let with_generated = |manifest: Manifest| {
        if manifest.is_application_set() {
            argo::generated_by(&checkout, &manifest)
        } else {
            vec![manifest]
        }
    };
    let manifests = index
        .paths()?
        .par_iter()
        .filter(may_tell)
        .flat_map_iter(|file| checkout.manifests(file));
    Ok(manifests
        .flat_map_iter(with_generated)
        .filter(Manifest::is_application)
        .map(Application::of)
        .filter_map(name_of)
        .collect())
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
