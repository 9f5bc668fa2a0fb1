//! A folder or a file that a pattern gives to one cluster.

use std::sync::Arc;

use itertools::Itertools;

use crate::files::Files;
use crate::layout::{ClusterId, Layout, OwnPattern, Pattern, WORDS};
use crate::path;

#[derive(Clone, Debug)]
pub struct OwnPlace {
    pub path: String,
    /// What `{app}` stands for in it.
    app_slot: Option<String>,
    pub pattern: Arc<OwnPattern>,
}

impl OwnPlace {
    /// What the patterns of `layout` match for the cluster `id`, in the order of the patterns.
    pub(super) fn all_of(id: &ClusterId, layout: &Layout, files: &Files) -> Vec<Self> {
        let mut places: Vec<Self> = Vec::new();
        for pattern in layout.own_patterns() {
            for found in layout.matches_for(id, pattern, files) {
                let place = Self {
                    app_slot: found.slot("app").map(str::to_owned),
                    path: found.path,
                    pattern: pattern.clone(),
                };
                match places.iter_mut().find(|known| known.path == place.path) {
                    None => places.push(place),
                    // Of two patterns that match, the one that tells the app counts.
                    Some(known) if known.app_slot.is_none() && place.app().is_some() => {
                        *known = place;
                    }
                    Some(_) => {}
                }
            }
        }
        places
    }

    /// The app that all of it is for. In `apps/base/NAME`, `base` is no app.
    pub fn app(&self) -> Option<&str> {
        self.app_slot().filter(|name| !WORDS.structure.has(name))
    }

    pub(super) fn app_slot(&self) -> Option<&str> {
        self.app_slot.as_deref()
    }

    pub fn shape(&self) -> &Pattern {
        &self.pattern.shape
    }

    /// Where the cluster `id` has, or would have, the same place.
    pub fn path_for(&self, id: &ClusterId) -> String {
        let path = id.fill_app(self.shape(), self.app_slot().unwrap_or_default());
        match (path::without_yaml(&path), path::without_yaml(&self.path)) {
            (Some(stem), Some(own_stem)) => format!("{stem}{}", &self.path[own_stem.len()..]),
            _ => path,
        }
    }

    /// The place of the cluster `other` that stands for the same thing. It may differ in one more
    /// folder, as `clusters/eu/a` does from `clusters/us/b`.
    pub(super) fn counterpart_among(&self, other: &ClusterId, theirs: &[Self]) -> String {
        let same = self.path_for(other);
        let differences = |place: &&Self| {
            let pairs = place.path.split('/').zip_longest(same.split('/'));
            pairs
                .filter(|pair| pair.as_ref().both().is_none_or(|(one, two)| one != two))
                .count()
        };
        let is_alike = |place: &&Self| {
            place.app_slot == self.app_slot
                && differences(place) <= 1
                && place.path.split('/').next() == same.split('/').next()
        };
        let closest = theirs.iter().filter(is_alike).min_by_key(differences);
        closest.map_or(same.clone(), |place| place.path.clone())
    }

    /// Whether `file` lies in a place of the same pattern, as one overlay does that builds on another.
    pub(super) fn is_peer_of(&self, file: &str) -> bool {
        path::folders_above(file).any(|folder| self.shape().matches(folder).is_some())
    }
}
