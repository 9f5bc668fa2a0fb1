//! The chart that turns an app list into children.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use super::form::Written;
use super::{AppList, Entry};
use crate::files::Found;
use crate::index::Index;
use crate::yaml::Document;
use crate::{names, path, text};

const VERSION_ANNOTATION: &str = "incubate/chart-version";

pub struct Chart {
    pub exists: bool,
    /// Set on incubate's own chart.
    pub version: Option<u32>,
    /// The children that its own values.yaml names.
    defaults: Vec<Entry>,
    pub(super) app_list: Arc<AppList>,
    index: Index,
    folder: String,
    words: OnceLock<HashSet<String>>,
    names_local_destination: OnceLock<bool>,
}

impl Chart {
    pub fn read(app_list: &Arc<AppList>, index: &Index, folder: &str) -> Self {
        let manifest = path::join(folder, "Chart.yaml");
        let version = || {
            index
                .document(&manifest)?
                .root()?
                .get("annotations")?
                .get(VERSION_ANNOTATION)?
                .text()?
                .parse()
                .ok()
        };
        let defaults = match index.document(&path::join(folder, "values.yaml")) {
            Some(document) if app_list.form.is_keyed() => entries(&document, app_list, None),
            _ => Vec::new(),
        };
        Self {
            // One in a submodule that is not fetched may well be there.
            exists: matches!(index.files.find(&manifest), Found::File | Found::Unknown),
            version: version(),
            defaults,
            app_list: app_list.clone(),
            index: index.clone(),
            folder: folder.to_owned(),
            words: OnceLock::new(),
            names_local_destination: OnceLock::new(),
        }
    }

    pub fn is_ours(&self) -> bool {
        self.version.is_some()
    }

    /// Whether `file` is a part of incubate's own chart.
    pub fn is_our_file(&self, file: &str) -> bool {
        self.is_ours() && path::is_under(file, &self.folder)
    }

    /// Whether `app` runs unless a cluster says otherwise. `None` if the chart does not name it.
    pub fn default_of(&self, app: &str) -> Option<bool> {
        self.defaults
            .iter()
            .find(|entry| entry.name == app)
            .map(|entry| entry.enabled)
    }

    pub fn has_default_apps(&self) -> bool {
        !self.defaults.is_empty()
    }

    pub fn known_apps(&self) -> impl Iterator<Item = &str> {
        self.defaults.iter().map(|entry| entry.name.as_str())
    }

    pub(super) fn apps_on_by_default(&self) -> impl Iterator<Item = &String> {
        self.defaults
            .iter()
            .filter(|entry| entry.enabled)
            .map(|entry| &entry.name)
    }

    /// False if its templates read the children and never `key`. A library chart may read anything.
    pub(super) fn may_read(&self, key: &str) -> bool {
        let children = self.app_list.key.rsplit('.').next().unwrap_or_default();
        self.words().contains(key) || !self.words().contains(children) || self.has_subcharts()
    }

    pub fn has_subcharts(&self) -> bool {
        self.index
            .files
            .names(&path::join(&self.folder, "charts"))
            .is_ok_and(|names| !names.is_empty())
    }

    /// Whether the chart itself names the cluster that Argo CD runs in.
    pub fn names_local_destination(&self) -> bool {
        *self.names_local_destination.get_or_init(|| {
            let mut sources = self
                .index
                .files
                .below(&path::join(&self.folder, "templates"))
                .unwrap_or_default();
            sources.push(path::join(&self.folder, "values.yaml"));
            let spellings = [names::IN_CLUSTER, names::IN_CLUSTER_SERVER];
            sources.iter().any(|file| {
                spellings
                    .iter()
                    .any(|local| self.index.text_with(file, local).is_some())
            })
        })
    }

    /// Every word of its templates and its schema: a key that is not among them has no effect.
    pub fn words(&self) -> &HashSet<String> {
        self.words.get_or_init(|| {
            let mut sources = self
                .index
                .files
                .below(&path::join(&self.folder, "templates"))
                .unwrap_or_default();
            sources.push(path::join(&self.folder, "values.schema.json"));
            let source = sources
                .iter()
                .map(|file| self.index.text(file).to_string())
                .collect::<Vec<_>>()
                .join(" ");
            text::runs(&source, |c| c.is_alphanumeric() || c == '_' || c == '-')
                .map(|run| source[run].to_owned())
                .collect()
        })
    }
}

/// `chart` is `None` for the chart's own values.yaml.
pub(super) fn entries(
    document: &Document,
    app_list: &AppList,
    chart: Option<&Chart>,
) -> Vec<Entry> {
    let Some(list) = document.root().and_then(|root| root.at(&app_list.key)) else {
        return Vec::new();
    };
    let entry = |Written { label, node, start }: Written<'_>| {
        let name = label.text().unwrap_or_default().to_owned();
        let default = chart.and_then(|chart| chart.default_of(&name));
        let switch = match node.get("enabled") {
            Some(enabled) if chart.is_none_or(|chart| chart.may_read("enabled")) => enabled,
            _ => node,
        };
        // To Helm, null deletes a default.
        let runs_without_switch = if node.is_null() {
            default.is_none() && app_list.form.is_keyed() && app_list.form.has_objects()
        } else {
            default.unwrap_or(true)
        };
        // A switch that is merged in belongs to other entries too.
        let is_own_switch =
            switch.boolean().is_some() && node.span().contains(&switch.span().start);
        Entry {
            name,
            label: label.clone(),
            node: node.clone(),
            enabled: switch.boolean().unwrap_or(runs_without_switch),
            switch: is_own_switch.then(|| switch.clone()),
            start,
        }
    };
    app_list.form.items(list).into_iter().map(entry).collect()
}
