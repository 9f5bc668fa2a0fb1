//! One source of an Application.

use crate::path;
use crate::yaml::Node;

#[derive(Clone, Debug, Default)]
pub struct Source {
    pub repo_url: String,
    /// Empty stands for `HEAD`.
    pub revision: String,
    pub path: Option<String>,
    /// The name of a chart in a Helm repository.
    pub chart: Option<String>,
    /// What other sources call it, after a `$`.
    pub reference: Option<String>,
    pub value_files: Vec<String>,
    pub ignores_missing_values: bool,
    /// It is read from the tree at hand, whatever its URL and revision say.
    pub is_taken_from_here: bool,
    /// As it is written, with all further options.
    pub node: Option<Node>,
}

/// The keys that each say which tool builds a source.
const TOOLS: [&str; 4] = ["helm", "kustomize", "directory", "plugin"];

impl Source {
    /// `sources` makes Argo CD ignore `source`.
    pub fn nodes_of(application: &Node) -> &[Node] {
        match application.items_at("spec.sources") {
            [] => application
                .at("spec.source")
                .filter(|source| source.is_map())
                .map(std::slice::from_ref)
                .unwrap_or_default(),
            several => several,
        }
    }

    /// The folders that the sources of `application` name, as written and in whichever repository.
    pub fn folders_of(application: &Node) -> impl Iterator<Item = String> {
        Self::nodes_of(application)
            .iter()
            .filter_map(|source| path::resolve("", source.text_at("path")?))
    }

    pub fn of(node: &Node) -> Self {
        let text = |key: &str| {
            node.text_at(key)
                .filter(|text| !text.is_empty())
                .map(str::to_owned)
        };
        Self {
            repo_url: text("repoURL").unwrap_or_default(),
            revision: text("targetRevision").unwrap_or_default(),
            path: text("path"),
            chart: text("chart"),
            reference: text("ref"),
            value_files: node.texts_at("helm.valueFiles"),
            ignores_missing_values: node.is_true_at("helm.ignoreMissingValueFiles"),
            is_taken_from_here: false,
            node: Some(node.clone()),
        }
    }

    pub fn at(&self, keys: &str) -> Option<&Node> {
        self.node.as_ref()?.at(keys)
    }

    /// The option at `keys`, unless it is empty.
    pub fn text_at(&self, keys: &str) -> Option<&str> {
        self.at(keys)?.text().filter(|text| !text.is_empty())
    }

    pub fn items_at(&self, keys: &str) -> &[Node] {
        self.at(keys).map_or(&[], Node::items)
    }

    pub fn is_true_at(&self, keys: &str) -> bool {
        self.at(keys).and_then(Node::boolean) == Some(true)
    }

    /// The tools that it names. Argo CD first drops the options of each, but a plugin's, that are
    /// all empty.
    pub fn tools(&self) -> Vec<&'static str> {
        let is_named = |tool: &&str| {
            self.at(tool).is_some_and(|options| match *tool {
                "plugin" => !options.is_null(),
                _ => options.pairs().any(|(.., value)| !value.is_empty()),
            })
        };
        TOOLS.into_iter().filter(is_named).collect()
    }

    /// With what an `.argocd-source.yaml` says, which cannot move it.
    pub(super) fn overridden(&self, patch: &Node) -> Self {
        let node = self
            .node
            .as_ref()
            .map_or_else(|| patch.clone(), |node| node.patched(patch));
        let sets = |keys: &str| patch.at(keys).is_some();
        let (merged, mut source) = (Self::of(&node), self.clone());
        if sets("helm.valueFiles") {
            source.value_files = merged.value_files;
        }
        if sets("helm.ignoreMissingValueFiles") {
            source.ignores_missing_values = merged.ignores_missing_values;
        }
        Self {
            node: Some(node),
            ..source
        }
    }
}

/// The name and the rest of a path that starts with `$name`.
pub(super) fn reference_in(entry: &str) -> Option<(&str, &str)> {
    let named = entry.strip_prefix('$')?;
    Some(named.split_at(named.find('/').unwrap_or(named.len())))
}
