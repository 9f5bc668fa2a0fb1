//! A cluster's own files beside its parent and values file: its overrides.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::by_name::by_tool;
use super::mentions::Names;
use super::pattern::Pattern;
use super::values::Values;
use super::{ClusterId, Kind, Layout, Tree, is_distinctive};
use crate::files::Found;
use crate::path;

pub struct Owned {
    pub path: String,
    /// `None` for a file that serves the whole cluster.
    pub app: Option<String>,
    /// False if no more than its name makes it the cluster's. That is enough to copy it, and not to
    /// delete it.
    pub is_proven: bool,
}

/// Why a file is taken for a cluster's.
#[derive(Clone, Copy)]
enum Evidence<'a> {
    Name,
    AmbiguousPattern(&'a Pattern),
    Pattern(&'a Pattern),
    Reference(&'a str),
}

impl fmt::Display for Evidence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name => write!(f, "its path has the cluster's name"),
            Self::AmbiguousPattern(pattern) => {
                write!(f, "it matches {pattern}, as another's might")
            }
            Self::Pattern(pattern) => write!(f, "it matches {pattern}"),
            Self::Reference(place) => write!(f, "the values refer to {place}"),
        }
    }
}

/// Gives each cluster's parsed values.
pub trait ValuesFiles: Sync {
    fn values_of(&self, id: &ClusterId) -> Option<Arc<Values>>;
}

/// A cluster among the others of its tree, which is what it takes to tell whose a file is.
pub struct Owner<'a> {
    pub id: &'a ClusterId,
    pub layout: &'a Layout,
    pub tree: &'a Tree,
    /// The names of all clusters, on any branch.
    pub names: &'a Names,
    pub values_files: &'a dyn ValuesFiles,
}

impl Owner<'_> {
    /// Found by what the values refer to, by the settings' patterns and, failing those, by the
    /// cluster's name.
    pub fn files(&self, values: &Values) -> Vec<Owned> {
        let (id, layout) = (self.id, self.layout);
        let mut owned: BTreeMap<String, Owned> = BTreeMap::new();
        let mut claim = |path: String, app: Option<String>, evidence: Evidence<'_>| {
            log::debug!("{path} is a file of {id}: {evidence}");
            let is_proven = matches!(evidence, Evidence::Pattern(_) | Evidence::Reference(_));
            let known = owned.entry(path.clone()).or_insert(Owned {
                path,
                app: None,
                is_proven,
            });
            known.app = app.or(known.app.take());
            known.is_proven |= is_proven;
        };
        if layout.own_paths.files.is_empty() {
            let twin = self
                .other_clusters()
                .find(|other| other.is_same_cluster(id));
            let twin = twin.and_then(|twin| self.values_files.values_of(twin));
            for file in self.named_after(values).argocd {
                let app = self.app_by_name(&file, values, twin.as_deref());
                claim(file, app, Evidence::Name);
            }
        }
        for pattern in layout
            .own_paths
            .files
            .iter()
            .chain([&layout.own_paths.app_values])
        {
            for (place, app) in self.places_of(&id.fill(pattern)) {
                let files = self.files_at(&place);
                if files.is_empty() {
                    continue;
                }
                let Some(evidence) = self.claim_by_pattern(pattern, &place, app.as_deref(), values)
                else {
                    continue;
                };
                files
                    .into_iter()
                    .for_each(|file| claim(file, app.clone(), evidence));
            }
        }
        let mut referred = self.referred_to(values);
        // The most specific reference is applied last.
        referred.sort_by_key(|(place, _)| place.len());
        for (place, app) in referred {
            self.files_at(&place)
                .into_iter()
                .for_each(|file| claim(file, app.clone(), Evidence::Reference(&place)));
        }
        owned
            .into_values()
            .filter(|file| !self.tree.is_cluster_file(&file.path))
            .collect()
    }

    /// The files at or below `place`, as git stores them.
    /// A link of the cluster's is one file; what it leads to comes along only if that has the
    /// cluster's name too.
    fn files_at(&self, place: &str) -> Vec<String> {
        let files = &self.tree.files;
        let has_name = |path: &str| self.names.mentions(path, &self.id.name);
        let Some(link) = files.first_link(place) else {
            if files.has_file(place) {
                return vec![place.to_owned()];
            }
            return by_tool(files.below(place).unwrap_or_default()).argocd;
        };
        let beyond = files
            .real_path(place)
            .filter(|real| has_name(real) && self.other_named_in(real).is_none());
        let own_link = has_name(link).then(|| link.to_owned());
        own_link
            .into_iter()
            .chain(beyond.into_iter().flat_map(|real| self.files_at(&real)))
            .collect()
    }

    pub(super) fn other_clusters(&self) -> impl Iterator<Item = &ClusterId> {
        self.tree
            .clusters
            .iter()
            .map(|other| &other.id)
            .filter(|other| *other != self.id)
    }

    pub(super) fn other_named_in<'p>(&self, path: &'p str) -> Option<&'p str> {
        self.names
            .find(path)
            .map(|(_, name)| name)
            .find(|name| *name != self.id.name && is_distinctive(name))
    }

    /// How sure it is that `place`, which `pattern` gives for this cluster and `app`, is its own.
    /// `None` if it is another's: `{cluster}-{app}` reads `edge-1-dr-loki` as the app `dr-loki` of
    /// `edge-1` too.
    fn claim_by_pattern<'p>(
        &self,
        pattern: &'p Pattern,
        place: &str,
        app: Option<&str>,
        values: &Values,
    ) -> Option<Evidence<'p>> {
        let is_listed =
            |values: &Values, app: &str| values.entry(app).is_some() || values.runs(app);
        let has_app = app.is_none_or(|app| is_listed(values, app));
        let rivals = self
            .other_clusters()
            .filter(|other| !other.is_same_cluster(self.id) && place.contains(&other.name));
        let mut is_contested = false;
        for rival in rivals {
            let theirs = rival.fill(pattern);
            let Some(slots) = theirs.matches(place) else {
                continue;
            };
            let rival_has_app = slots.first().is_none_or(|(_, app)| {
                self.values_files
                    .values_of(rival)
                    .is_some_and(|values| is_listed(&values, app))
            });
            let is_longer = rival.name.len() > self.id.name.len();
            match (has_app, rival_has_app) {
                (true, false) => {}
                (true, true) => is_contested = true,
                (false, false) if !is_longer => {}
                (false, _) => return None,
            }
        }
        // In `{cluster}-{app}`, a word that is no app may be the rest of an unknown cluster's name.
        let is_parted = !pattern
            .to_string()
            .split('/')
            .any(|part| part.contains("{app}") && part.contains("{cluster}"));
        let is_app = has_app || app.is_some_and(|app| self.has_chart_of(app));
        Some(if !is_contested && (is_parted || is_app) {
            Evidence::Pattern(pattern)
        } else {
            Evidence::AmbiguousPattern(pattern)
        })
    }

    pub(super) fn has_chart_of(&self, app: &str) -> bool {
        self.tree.files.find(&self.layout.chart_path(app)) == Found::Folder
    }

    /// The files that `is_wanted` accepts, and those others of its own that they refer to, such as
    /// a Kustomize base. Each of the latter counts as the whole cluster's.
    pub fn files_with_references(
        &self,
        values: &Values,
        is_wanted: impl Fn(&Owned) -> bool,
    ) -> Vec<Owned> {
        let (mut wanted, mut rest): (Vec<_>, Vec<_>) =
            self.files(values).into_iter().partition(is_wanted);
        let mut next = 0;
        while !rest.is_empty()
            && let Some(Owned { path: file, .. }) = wanted.get(next)
        {
            let mut places = self.tree.references(file, &self.tree.files.skim(file), &[]);
            places.retain(|place| place.contains(&self.id.name) && !path::is_under(file, place));
            let referred = rest.extract_if(.., |other| {
                places
                    .iter()
                    .any(|place| path::is_under(&other.path, place))
            });
            wanted.extend(referred.map(|other| Owned { app: None, ..other }));
            next += 1;
        }
        wanted
    }

    /// Whether a file is for this values file: one of a running app's or, for infra, one of the
    /// whole cluster's.
    pub fn uses(&self, file: &Owned, values: &Values) -> bool {
        match &file.app {
            Some(app) => values.runs(app),
            None => {
                self.id.kind == Kind::Infra
                    || values.document.text.contains(path::folder(&file.path))
            }
        }
    }

    /// What exists of a pattern in which only `{app}` is open.
    fn places_of(&self, pattern: &Pattern) -> Vec<(String, Option<String>)> {
        let written = pattern.to_string();
        let Some((before, _)) = written.split_once("{app}") else {
            return vec![(written, None)];
        };
        let segment = written[pattern.root().len()..]
            .trim_start_matches('/')
            .split('/')
            .next()
            .unwrap_or_default();
        let Ok(segment) = Pattern::parse(segment, &["app"], &[]) else {
            return Vec::new();
        };
        let apps = self
            .tree
            .files
            .names(path::folder(before))
            .unwrap_or_default()
            .into_iter()
            .filter_map(|name| segment.capture(name, "app"));
        let spellings = |app: &str| {
            let place = pattern.fill(&[("app", app)]).to_string();
            let other = path::without_yaml(&place).map(|stem| format!("{stem}.yml"));
            other
                .into_iter()
                .chain([place])
                .map(|place| (place, Some(app.to_owned())))
                .collect::<Vec<_>>()
        };
        apps.flat_map(spellings).collect()
    }

    /// The files and folders that the values name and that carry the cluster's name, each with its
    /// entry.
    fn referred_to(&self, values: &Values) -> Vec<(String, Option<String>)> {
        let mut places = Vec::new();
        let mut note = |written: Option<&str>, app: Option<&String>| {
            let place = written
                .filter(|text| text.contains('/') && self.names.mentions(text, &self.id.name));
            let place = place.and_then(|text| {
                path::resolve("", text).or_else(|| path::resolve(&self.layout.app_list.chart, text))
            });
            let is_chart = |place: &str| self.layout.is_chart_path(place);
            let place = place.filter(|place| {
                matches!(self.tree.files.find(place), Found::File | Found::Folder)
                    && !is_chart(place)
            });
            places.extend(place.map(|place| (place, app.cloned())));
        };
        values.walk_settings(|_, node| note(node.text(), None));
        for entry in &values.entries {
            entry
                .node
                .walk(&mut |_, node| note(node.text(), Some(&entry.name)));
        }
        places
    }
}
