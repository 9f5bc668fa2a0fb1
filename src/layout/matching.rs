//! Finds the folders and files that a pattern matches.

use itertools::Itertools;

use super::Pattern;
use crate::error::Result;
use crate::files::{Files, Found};
use crate::path;

#[derive(Default)]
pub struct Match {
    pub path: String,
    slots: Vec<(String, String)>,
}

impl Match {
    pub fn slot(&self, name: &str) -> Option<&str> {
        let found = self.slots.iter().find(|(slot, _)| slot == name);
        found.map(|(_, value)| value.as_str())
    }

    /// The matches one level down, for the next `segment` of the pattern.
    fn below(&self, segment: &Pattern, files: &Files) -> Result<Vec<Self>> {
        let known: Vec<_> = self
            .slots
            .iter()
            .map(|(slot, value)| (&**slot, &**value))
            .collect();
        let filled = segment.fill(&known);
        let inside = |name: &str, more: &[(&str, &str)]| {
            let slots = known.iter().chain(more);
            Self {
                path: path::join(&self.path, name),
                slots: slots
                    .map(|(slot, value)| ((*slot).to_owned(), (*value).to_owned()))
                    .collect(),
            }
        };
        if filled.has_slots() {
            let names = files.names(&self.path)?.into_iter();
            let shown = names.filter(|name| !name.starts_with('.'));
            return Ok(shown
                .filter_map(|name| Some(inside(name, &filled.matches(name)?)))
                .collect());
        }
        let name = filled.to_string();
        Ok(match path::without_yaml(&name) {
            Some(stem) => ["yaml", "yml"]
                .map(|ending| inside(&format!("{stem}.{ending}"), &[]))
                .into(),
            None => vec![inside(&name, &[])],
        })
    }
}

/// Whether one of `patterns` gives `place` to a cluster whose name is only a part of the one that it was
/// matched with. With `{cluster}` and `{cluster}-charts`, `dev-charts` is a folder of `dev`, and no cluster.
pub(super) fn is_of_shorter_name<'p>(
    place: &Match,
    patterns: impl IntoIterator<Item = &'p Pattern>,
    is_cluster: impl Fn(&str) -> bool,
) -> bool {
    let name = place.slot("cluster").unwrap_or_default();
    let patterns = patterns
        .into_iter()
        .filter(|pattern| !pattern.joins("cluster", "app"));
    let mut others = patterns.filter_map(|pattern| pattern.capture(&place.path, "cluster"));
    others.any(|other| other.len() < name.len() && is_cluster(other))
}

pub(super) fn matches(pattern: &Pattern, files: &Files) -> Result<Vec<Match>> {
    let mut found = vec![Match::default()];
    for segment in pattern.segments() {
        let deeper = found.iter().map(|above| above.below(&segment, files));
        found = deeper.flatten_ok().try_collect()?;
    }
    // With `clusters/{cluster}`, a README beside the folders is no cluster. With
    // `tags/edge-1/{app}`, a file is an app's unless it is prose.
    let written = pattern.to_string();
    let may_be_file =
        |file: &str| !written.ends_with('}') || (!pattern.has("cluster") && !path::is_prose(file));
    found.retain(|place| match files.find(&place.path) {
        Found::Folder => true,
        Found::File => may_be_file(&place.path),
        _ => !pattern.has("cluster") && files.is_link(&place.path),
    });
    Ok(found)
}
