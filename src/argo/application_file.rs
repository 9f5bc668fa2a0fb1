//! An Application that is written in a file, such as a cluster's parent.

use std::sync::Arc;

use super::source::reference_in;
use super::{Application, Manifest, Origin, Source};
use crate::files::{Files, Found};
use crate::finding::Place;
use crate::path;
use crate::repo_url::RepoUrl;
use crate::yaml::{Document, Node};

pub struct ApplicationFile {
    pub document: Arc<Document>,
}

impl ApplicationFile {
    pub fn new(document: Document) -> Self {
        Self {
            document: Arc::new(document),
        }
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

    /// Keys below `spec.source` lead into the source of its chart, even where that is one of
    /// several.
    pub fn at(&self, keys: &str) -> Option<&Node> {
        match keys.strip_prefix("spec.source.") {
            Some(inside) => self.source()?.at(inside),
            None => self.root()?.at(keys),
        }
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

    /// The source of its chart.
    pub fn source(&self) -> Option<&Node> {
        let sources = Source::nodes_of(self.root()?);
        let with = |key: &str| sources.iter().find(|source| source.get(key).is_some());
        with("helm").or_else(|| with("path")).or(sources.first())
    }

    pub fn manifest(&self) -> Option<Manifest> {
        Some(Manifest {
            root: self.root()?.clone(),
            document: self.document.clone(),
            origin: Origin::Written,
        })
    }

    /// A `valueFiles` entry as a path of this repository, unless it is a URL or a glob, or starts in
    /// another repository.
    fn local_file(&self, entry: &str) -> Option<String> {
        let path = match reference_in(entry) {
            Some((name, rest)) => {
                let mut sources = Source::nodes_of(self.root()?).iter();
                let referred = sources.find(|source| source.text_at("ref") == Some(name))?;
                self.repo_url()?
                    .is(referred.text_at("repoURL")?)
                    .then_some(rest)?
            }
            None => entry,
        };
        let path = self.expand(path)?;
        (!path.contains("://") && !path.contains(['*', '?', '[', '{'])).then_some(path)
    }

    /// `text` with Argo CD's build variables filled in, such as `$ARGOCD_APP_NAME`.
    fn expand(&self, text: &str) -> Option<String> {
        if !text.contains('$') {
            return Some(text.to_owned());
        }
        let (application, written) = (Application::of(self.manifest()?), self.source()?.span());
        let mut sources = application.sources.iter();
        let source =
            sources.find(|source| source.node.as_ref().map(Node::span) == Some(written.clone()))?;
        Some(application.expand(text, source, None))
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
            .filter_map(|node| Some((node, path::resolve(&chart, &self.local_file(node.text()?)?))))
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
