//! A layout without app lists, in which each cluster is a copy of another: its own folders and
//! files, and its entries in shared ones.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::config::ClusterList;
use super::pattern::{Pattern, Slots};
use super::words::WORDS;
use super::{ClusterId, ClusterPaths, Kind, Layout, Names, Tree};
use crate::error::Result;
use crate::files::{Files, Found};
use crate::layout::Arc;
use crate::path;
use crate::yaml::Node;

pub(super) struct Copies {
    /// Whatever one of these matches is a cluster.
    pub clusters: Vec<Pattern>,
    pub lists: Vec<ClusterList>,
}

/// A folder or a file that is one cluster's.
#[derive(Clone, Debug)]
pub struct OwnPlace {
    pub path: String,
    /// What `{app}` stands for in it.
    app_slot: Option<String>,
    pattern: Arc<Pattern>,
}

impl OwnPlace {
    /// The app that all of it is for.
    pub fn app(&self) -> Option<&str> {
        self.app_slot
            .as_deref()
            .filter(|name| !WORDS.structure.has(name))
    }

    pub fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// Where the cluster `id` has, or would have, the same place.
    pub fn path_for(&self, id: &ClusterId) -> String {
        let path = id.fill_app(&self.pattern, self.app_slot.as_deref().unwrap_or_default());
        match (path::without_yaml(&path), path::without_yaml(&self.path)) {
            (Some(stem), Some(own_stem)) => format!("{stem}{}", &self.path[own_stem.len()..]),
            _ => path,
        }
    }

    /// The place of `other` that stands for the same thing, perhaps in another group of clusters.
    pub fn counterpart_in(&self, other: &ClusterPaths) -> String {
        let same = self.path_for(&other.id);
        let differences = |place: &&Self| {
            place
                .path
                .split('/')
                .zip_longest(same.split('/'))
                .filter(|pair| {
                    pair.as_ref()
                        .both()
                        .is_none_or(|(theirs, ours)| theirs != ours)
                })
                .count()
        };
        let is_alike = |place: &&Self| {
            place.app_slot == self.app_slot
                && differences(place) <= 1
                && place.path.split('/').next() == same.split('/').next()
        };
        other
            .places
            .iter()
            .filter(is_alike)
            .min_by_key(differences)
            .map_or(same.clone(), |place| place.path.clone())
    }

    /// Whether `file` lies in a place of the same pattern, as one overlay does that builds on another.
    pub(super) fn is_peer_of(&self, file: &str) -> bool {
        path::folders_above(file).any(|folder| self.pattern.matches(folder).is_some())
    }
}

/// What a pattern matches.
pub(super) struct Match {
    pub path: String,
    slots: Vec<(String, String)>,
}

impl Match {
    pub fn slot(&self, name: &str) -> Option<&str> {
        self.slots
            .iter()
            .find(|(slot, _)| slot == name)
            .map(|(_, value)| value.as_str())
    }
}

/// The files and folders that `pattern` matches. With `names`, `{cluster}` is one of those, and of
/// two that overlap the longer.
pub(super) fn matches(
    pattern: &Pattern,
    files: &Files,
    names: Option<&Names>,
) -> Result<Vec<Match>> {
    let mut found = vec![Match {
        path: String::new(),
        slots: Vec::new(),
    }];
    for segment in pattern.segments() {
        let mut deeper = Vec::new();
        for above in found {
            let filled = segment.fill(
                &above
                    .slots
                    .iter()
                    .map(|(slot, value)| (&**slot, &**value))
                    .collect_vec(),
            );
            let below = |name: &str, more: Vec<(String, String)>| Match {
                path: path::join(&above.path, name),
                slots: [above.slots.clone(), more].concat(),
            };
            if !filled.has_slots() && path::without_yaml(&filled.to_string()).is_none() {
                deeper.push(below(&filled.to_string(), Vec::new()));
                continue;
            }
            let listed = files
                .names(&above.path)?
                .into_iter()
                .filter(|name| !name.starts_with('.'));
            deeper.extend(
                listed.filter_map(|name| Some(below(name, slots_in(&filled, name, names)?))),
            );
        }
        found = deeper;
    }
    // A slot at the end stands for a folder or a known cluster, and not for a README beside those.
    let written = pattern.to_string();
    let may_be_file =
        !written.ends_with('}') || (names.is_some() && written.ends_with("{cluster}"));
    found.retain(|place| match files.find(&place.path) {
        Found::Folder => true,
        Found::File => may_be_file,
        _ => false,
    });
    Ok(found)
}

fn slots_in(segment: &Pattern, name: &str, names: Option<&Names>) -> Option<Vec<(String, String)>> {
    let owned = |slots: Slots<'_, '_>| {
        slots
            .into_iter()
            .map(|(slot, value)| (slot.to_owned(), value.to_owned()))
            .collect_vec()
    };
    match names {
        Some(names) if segment.has("cluster") => names.find(name).find_map(|(_, cluster)| {
            let mut slots = owned(segment.fill(&[("cluster", cluster)]).matches(name)?);
            slots.push(("cluster".to_owned(), cluster.to_owned()));
            Some(slots)
        }),
        _ => segment.matches(name).map(owned),
    }
}

impl Copies {
    pub fn clusters_in(&self, layout: &Layout, files: &Files) -> Result<Vec<ClusterPaths>> {
        let counts = |place: &Match| !layout.own_paths.ignored.is_match(&place.path);
        let id_of = |name: &str, env: Option<&str>| {
            let env = match env {
                Some(env) => layout.envs.called(env)?,
                None => layout.envs.in_name(name).unwrap_or(&layout.envs[0]),
            };
            Some(ClusterId {
                env: env.clone(),
                name: name.to_owned(),
                kind: Kind::Infra,
            })
        };
        let bare = |id: &ClusterId| ClusterPaths {
            id: id.clone(),
            parent: None,
            values: None,
            places: Vec::new(),
            listed_in: None,
        };
        let mut found: BTreeMap<String, Vec<ClusterPaths>> = BTreeMap::new();
        let mut add = |name: &str, env: Option<&str>| {
            let id = id_of(name, env)?;
            let namesakes = found.entry(name.to_owned()).or_default();
            // Without `{env}`, a pattern adds no second cluster of a name.
            let is_known = namesakes
                .iter()
                .any(|known| env.is_none() || known.id == id);
            namesakes.extend((!is_known).then(|| bare(&id)));
            Some(())
        };
        for pattern in self
            .clusters
            .iter()
            .sorted_by_key(|pattern| !pattern.has("env"))
        {
            for place in matches(pattern, files, None)?.into_iter().filter(counts) {
                add(place.slot("cluster").unwrap_or_default(), place.slot("env"));
            }
        }
        let listed = self
            .lists
            .iter()
            .flat_map(|list| {
                list.names_in(files)
                    .into_iter()
                    .map(move |name| (name, &list.file))
            })
            .collect_vec();
        for (name, _) in &listed {
            add(name, None);
        }
        for (name, file) in listed {
            found
                .entry(name)
                .or_default()
                .iter_mut()
                .for_each(|cluster| cluster.listed_in = Some(file.clone()));
        }

        let names = Names::new(found.keys().map(String::as_str));
        let mut seen = HashSet::new();
        for pattern in self
            .clusters
            .iter()
            .chain(&layout.own_paths.files)
            .cloned()
            .map(Arc::new)
        {
            for place in matches(&pattern, files, Some(&names))?
                .into_iter()
                .filter(counts)
            {
                let namesakes = place
                    .slot("cluster")
                    .and_then(|name| found.get_mut(name))
                    .into_iter()
                    .flatten();
                let is_meant = |cluster: &&mut ClusterPaths| {
                    place
                        .slot("env")
                        .is_none_or(|env| layout.envs.called(env) == Some(&cluster.id.env))
                };
                let Ok(cluster) = namesakes.filter(is_meant).exactly_one() else {
                    continue;
                };
                let own = OwnPlace {
                    app_slot: place.slot("app").map(str::to_owned),
                    path: place.path,
                    pattern: pattern.clone(),
                };
                if seen.insert(own.path.clone()) {
                    log::debug!("{} is of {}: it matches {pattern}", own.path, cluster.id);
                    cluster.places.push(own);
                } else if own.app().is_some()
                    && let Some(known) = cluster
                        .places
                        .iter_mut()
                        .find(|known| known.path == own.path)
                    && known.app_slot.is_none()
                {
                    // Of two patterns that match, the one that tells the app counts.
                    *known = own;
                }
            }
        }
        Ok(found.into_values().flatten().collect())
    }
}

impl ClusterList {
    fn names_in(&self, files: &Files) -> Vec<String> {
        let document = files.document(&self.file);
        let elements = document
            .iter()
            .flat_map(|document| &document.roots)
            .flat_map(list_elements);
        elements
            .filter_map(|element| element.text_at(&self.key))
            .map(str::to_owned)
            .collect()
    }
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

impl Tree {
    /// The cluster that `path` belongs to, and through which of its places. One cluster's file in
    /// another's folder is the former's.
    pub fn owner_of(&self, path: &str) -> Option<(&ClusterPaths, &OwnPlace)> {
        let (cluster, place) = self.owner_index(path)?;
        Some((
            &self.clusters[cluster],
            &self.clusters[cluster].places[place],
        ))
    }

    pub(super) fn owner_index(&self, path: &str) -> Option<(usize, usize)> {
        let above = path.rmatch_indices('/').map(|(slash, _)| &path[..slash]);
        [path]
            .into_iter()
            .chain(above)
            .find_map(|place| self.owners.get(place))
            .copied()
    }
}
