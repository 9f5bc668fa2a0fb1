//! An Application that is written in a file, such as a cluster's parent.

use super::inputs::local_file;
use crate::files::{Files, Found};
use crate::finding::Place;
use crate::path;
use crate::repo_url::RepoUrl;
use crate::yaml::{Document, Node};

pub struct Application {
    pub document: Document,
}

impl Application {
    pub fn new(document: Document) -> Self {
        Self { document }
    }

    /// The Application, which may share its file with other resources.
    pub fn root(&self) -> Option<&Node> {
        let application = self
            .document
            .roots
            .iter()
            .find(|root| root.text_at("kind") == Some("Application"));
        application.or_else(|| self.document.root())
    }

    pub fn at(&self, keys: &str) -> Option<&Node> {
        self.root()?.at(keys)
    }

    pub fn text_at(&self, keys: &str) -> Option<&str> {
        self.at(keys)?.text()
    }

    /// The value at `keys` or, where there is none, the key under which it belongs.
    pub fn place(&self, keys: &str) -> Place {
        let node = self
            .at(keys)
            .filter(|node| node.text().is_some())
            .or_else(|| Some(self.root()?.nearest(keys.split('.'))));
        Place::within(
            &self.document.path,
            &self.document.text,
            node.map_or(0..0, Node::span),
        )
    }

    pub fn source(&self) -> Option<&Node> {
        let among_several = self
            .root()?
            .items_at("spec.sources")
            .iter()
            .find(|source| source.get("helm").is_some());
        among_several.or_else(|| self.at("spec.source"))
    }

    pub fn repo_url(&self) -> Option<RepoUrl> {
        RepoUrl::parse(self.source()?.text_at("repoURL")?).ok()
    }

    /// The chart that it names, if that is there; else `usual_chart`.
    pub fn chart(&self, usual_chart: &str, files: &Files) -> String {
        let named = self
            .source()
            .and_then(|source| path::resolve("", source.text_at("path")?));
        named
            .filter(|folder| files.find(folder) == Found::Folder)
            .unwrap_or_else(|| usual_chart.to_owned())
    }

    /// The `valueFiles` that name one file of this repository, each with its path; `None` if that
    /// leaves it.
    pub fn value_files(&self, usual_chart: &str, files: &Files) -> Vec<(&Node, Option<String>)> {
        let chart = self.chart(usual_chart, files);
        let listed = self
            .source()
            .map(|source| source.items_at("helm.valueFiles"))
            .unwrap_or_default();
        listed
            .iter()
            .filter_map(|node| Some((node, path::resolve(&chart, local_file(node.text()?)?))))
            .collect()
    }

    pub fn value_paths(&self, usual_chart: &str, files: &Files) -> Vec<String> {
        self.value_files(usual_chart, files)
            .into_iter()
            .filter_map(|(_, path)| path)
            .collect()
    }

    /// Argo CD uses the Application's name unless there is a `releaseName`.
    pub fn release_name(&self) -> Option<&Node> {
        self.source()
            .and_then(|source| source.at("helm.releaseName"))
            .or_else(|| self.at("metadata.name"))
    }
}
