//! One app in a cluster's app list.

use crate::yaml::Node;

#[derive(Clone)]
pub struct Entry {
    /// Empty if it has none.
    pub name: String,
    /// The node that holds the name.
    pub label: Node,
    pub node: Node,
    pub enabled: bool,
    /// The boolean that turns it on and off, if it has one of its own.
    pub(super) switch: Option<Node>,
    /// Where it starts in the file.
    pub(super) start: usize,
}

impl Entry {
    /// The folder of its chart, which may be in another repository.
    pub fn chart_dir(&self) -> Option<&str> {
        self.node.text_at("chartDir")
    }

    pub fn values_dir(&self) -> Option<&str> {
        self.node.text_at("valuesDir")
    }

    pub fn wave(&self) -> i32 {
        self.node
            .text_at("syncWave")
            .and_then(|wave| wave.parse().ok())
            .unwrap_or_default()
    }
}
