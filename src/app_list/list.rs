//! How a cluster's values file lists its apps, and what is known of that file's keys.

use super::Entry;
use super::form::Form;
use crate::path;
use crate::yaml::Node;

pub const CLUSTER_SPEC: &str = "clusterSpec";
pub const TEAM_SPEC: &str = "teamSpec";

/// A key of an entry that may name a folder.
pub struct FolderKey {
    pub key: &'static str,
    /// incubate's chart needs one of these files there.
    pub needs_one_of: &'static [&'static str],
}

pub const FOLDER_KEYS: [FolderKey; 5] = [
    FolderKey {
        key: "chartDir",
        needs_one_of: &["Chart.yaml"],
    },
    FolderKey {
        key: "valuesDir",
        needs_one_of: &["values.yaml"],
    },
    FolderKey {
        key: "kustomizeDir",
        needs_one_of: &path::KUSTOMIZATIONS,
    },
    FolderKey {
        key: "manifestDir",
        needs_one_of: &[],
    },
    FolderKey {
        key: "jsonnetDir",
        needs_one_of: &[],
    },
];

const LIBRARIES: FolderKey = FolderKey {
    key: "jsonnet.libs",
    needs_one_of: &[],
};

/// What a values file's keys mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keys {
    /// The convention says: `clusterSpec`, `teamSpec`, and entries with a `chartDir`, a `namespace`
    /// and so on.
    AppSpec,
    /// Only the team's chart knows.
    Unknown,
}

pub struct AppList {
    /// The folder of the chart that turns the list into children.
    pub chart: String,
    /// Dots lead into maps.
    pub key: String,
    pub form: Form,
    pub keys: Keys,
}

impl AppList {
    pub fn has_known_keys(&self) -> bool {
        self.keys == Keys::AppSpec
    }

    /// Whether incubate's chart and entry template can be used with it.
    pub fn suits_built_in_templates(&self) -> bool {
        self.has_known_keys()
    }

    /// Whether each child's name is made of its app's and its cluster's.
    pub fn names_children_after_cluster(&self) -> bool {
        self.has_known_keys()
    }

    /// Whether it is known where a values file gives the destination. Otherwise that is a guess
    /// from a key's name.
    pub fn has_destination_key(&self) -> bool {
        self.has_known_keys()
    }

    /// The keys that an entry may have, whatever the chart. Empty if they are not known.
    pub fn entry_keys(&self) -> &'static [&'static str] {
        match self.keys {
            Keys::AppSpec => &["name", "namespace", "chartDir", "valuesDir", "project"],
            Keys::Unknown => &[],
        }
    }

    /// The keys of an entry that are known to name folders, here or in another repository.
    pub fn folder_keys(&self) -> &'static [FolderKey] {
        match self.keys {
            Keys::AppSpec => &FOLDER_KEYS,
            Keys::Unknown => &[],
        }
    }

    /// The value of `key` in `entry`, if it is known what that key means.
    pub fn field<'e>(&self, entry: &'e Entry, key: &str) -> Option<&'e Node> {
        match self.keys {
            Keys::AppSpec => entry.node.at(key),
            Keys::Unknown => None,
        }
    }

    /// Each value of `entry` that is known to name a folder.
    pub fn folders<'e>(
        &self,
        entry: &'e Entry,
    ) -> impl Iterator<Item = (&'static FolderKey, &'e Node)> + use<'e> {
        let libraries = self
            .field(entry, LIBRARIES.key)
            .map(Node::items)
            .unwrap_or_default();
        let folders = self
            .folder_keys()
            .iter()
            .filter_map(|folder| Some((folder, entry.node.get(folder.key)?)));
        folders.chain(libraries.iter().map(|node| (&LIBRARIES, node)))
    }

    /// Whether the top-level `key` is known to hold settings for Argo CD, and no app's own values.
    pub fn is_argocd_section(&self, key: &str) -> bool {
        self.has_known_keys() && key.ends_with("Spec")
    }

    /// What the list has to be, such as "a map".
    pub fn shape(&self) -> &'static str {
        self.form.shape()
    }

    pub fn has_shape(&self, list: &Node) -> bool {
        list.is_null() || self.form.fits(list)
    }

    /// What is wrong with the shape of `entry`.
    pub fn fault_of(&self, entry: &Entry) -> Option<String> {
        let is_bare = self.has_known_keys() && !entry.node.is_map();
        self.form
            .fault_of(entry)
            .or_else(|| is_bare.then(|| format!("the entry {} is not a map", entry.name)))
    }

    /// Whether an entry's name is a key of the list, and so no value inside the entry.
    pub fn names_entries_by_key(&self) -> bool {
        self.form.is_keyed()
    }
}
