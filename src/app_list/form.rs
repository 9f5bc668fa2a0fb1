//! The forms that an app list can have. A new one is a variant here, with an arm in each method.

use serde::Deserialize;

use super::Entry;
use crate::yaml::Node;
use crate::yaml::scalar::{self, Style};

/// How a values file lists its children.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// Objects with a `name`.
    #[default]
    List,
    /// Names to objects, which `enabled: false` switches off.
    Map,
    /// Names to `true` or `false`.
    Booleans,
}

/// One item of the list as it is written, before anything is known of the chart.
pub struct Written<'n> {
    /// The node that holds its name.
    pub label: &'n Node,
    pub node: &'n Node,
    /// Where it starts in the file.
    pub start: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Switch {
    On,
    Off,
}

impl Form {
    pub fn items(self, list: &Node) -> Vec<Written<'_>> {
        match self {
            Self::List => list
                .items()
                .iter()
                .map(|node| Written {
                    label: node.get("name").unwrap_or(node),
                    node,
                    start: node.span().start,
                })
                .collect(),
            Self::Map | Self::Booleans => list
                .pairs()
                .map(|(_, label, node)| Written {
                    label,
                    node,
                    start: label.span().start,
                })
                .collect(),
        }
    }

    /// Whether it is a YAML map. Helm merges a map with the chart's defaults, and replaces a list.
    pub fn is_keyed(self) -> bool {
        match self {
            Self::List => false,
            Self::Map | Self::Booleans => true,
        }
    }

    /// Whether an entry is an object, which `enabled` can switch.
    pub fn has_objects(self) -> bool {
        match self {
            Self::List | Self::Map => true,
            Self::Booleans => false,
        }
    }

    /// A new entry that needs no more than its name.
    pub fn bare_entry(self, app: &str, switch: Switch) -> String {
        let (name, is_on) = (scalar::write(app, Style::Block), switch == Switch::On);
        match self {
            Self::List => format!("- name: {name}\n"),
            Self::Map => format!("{name}:\n  enabled: {is_on}\n"),
            Self::Booleans => format!("{name}: {is_on}\n"),
        }
    }

    pub fn fault_of(self, entry: &Entry) -> Option<String> {
        match self {
            Self::List => entry
                .name
                .is_empty()
                .then(|| "this entry has no name".to_owned()),
            Self::Map => None,
            Self::Booleans => {
                let is_text = entry.node.text().is_some() && entry.node.boolean().is_none();
                is_text.then(|| {
                    format!(
                        "{} is neither true nor false, and any text counts as true",
                        entry.name
                    )
                })
            }
        }
    }

    /// What the settings call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Map => "map",
            Self::Booleans => "booleans",
        }
    }

    pub fn shape(self) -> &'static str {
        if self.is_keyed() { "a map" } else { "a list" }
    }

    pub fn fits(self, list: &Node) -> bool {
        if self.is_keyed() {
            list.is_map()
        } else {
            list.is_list()
        }
    }

    pub fn empty(self) -> &'static str {
        if self.is_keyed() { "{}" } else { "[]" }
    }
}
