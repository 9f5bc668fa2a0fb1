//! Has Helm render a cluster's children.

use super::{AppOfApps, Child};
use crate::argo::Resource;
use crate::argo::helm::{self, Rendered};
use crate::error::Result;
use crate::names;
use crate::yaml::{Document, Node};

/// Whether Helm renders the children, or they are predicted from their entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helm {
    Run,
    Skip,
}

pub enum Rendering {
    NotTried,
    /// Why Helm could not be asked.
    Skipped(&'static str),
    Failed(String),
    Done(Document),
}

impl<'a> AppOfApps<'a> {
    /// Puts the children that Helm renders in place of the predicted ones.
    pub(super) fn render(&mut self) -> Result<()> {
        let Some(values) = &self.values else {
            return Ok(());
        };
        self.rendering = match helm::template(&self.job())? {
            Rendered::Skipped(why) => Rendering::Skipped(why),
            Rendered::Failed(said) => Rendering::Failed(said),
            Rendered::Manifests(text) => match Document::parse("Helm's output", text) {
                Ok(output) => {
                    // Argo CD opens a `List`.
                    let manifests =
                        output
                            .roots
                            .iter()
                            .flat_map(|root| match root.text_at("kind") {
                                Some("List") => root.items_at("items"),
                                _ => std::slice::from_ref(root),
                            });
                    let (applications, others): (Vec<_>, Vec<_>) = manifests
                        .partition(|manifest| manifest.text_at("kind") == Some("Application"));
                    self.children = applications
                        .into_iter()
                        .map(|manifest| Child::rendered(manifest, self.cluster, values))
                        .collect();
                    self.resources = others.into_iter().filter_map(Resource::rendered).collect();
                    Rendering::Done(output)
                }
                Err(fault) => {
                    Rendering::Failed(format!("its output cannot be read: {}", fault.cause))
                }
            },
        };
        Ok(())
    }

    /// What Argo CD would run, less the faults that other rules report: a missing file, a release
    /// name too long.
    fn job(&self) -> helm::Job<'a> {
        let (layout, files) = (self.layout(), &self.cluster.branch.files);
        let parent = self.parent.as_ref();
        let mut value_files = parent
            .map(|parent| self.value_paths_of(parent))
            .unwrap_or_default();
        value_files.retain(|path| files.has_file(path));
        if !value_files.contains(&self.paths.values) {
            value_files = vec![self.paths.values.clone()];
        }
        let release = parent
            .and_then(|parent| parent.release_name()?.text())
            .map_or_else(|| layout.parent_name(self.id()), str::to_owned);
        let release = if names::is_subdomain(&release) {
            release
        } else {
            names::slug(&release)
        };
        let helm = parent.and_then(|parent| parent.source()?.get("helm"));
        let inline = helm.and_then(|helm| {
            helm.get("valuesObject")
                .map(Node::to_flow)
                .or_else(|| helm.text_at("values").map(str::to_owned))
        });
        let parameters = helm
            .map(|helm| helm.items_at("parameters"))
            .unwrap_or_default();
        helm::Job {
            files,
            chart: self.chart_folder(),
            release: names::shorten(&release, names::MAX_RELEASE).to_owned(),
            namespace: &self.id().env.namespace,
            value_files,
            inline_values: inline,
            parameters: parameters
                .iter()
                .filter_map(|parameter| self.helm_argument(parameter))
                .collect(),
        }
    }

    fn helm_argument(&self, parameter: &Node) -> Option<String> {
        let source = self.parent.as_ref()?.source()?;
        let variables = [
            ("REPO_URL", "repoURL"),
            ("TARGET_REVISION", "targetRevision"),
            ("PATH", "path"),
        ];
        let value = variables.iter().fold(
            parameter.text_at("value")?.to_owned(),
            |value, (variable, key)| {
                value.replace(
                    &format!("$ARGOCD_APP_SOURCE_{variable}"),
                    source.text_at(key).unwrap_or_default(),
                )
            },
        );
        let flag = if parameter.get("forceString").and_then(Node::boolean) == Some(true) {
            "--set-string"
        } else {
            "--set"
        };
        Some(format!(
            "{flag}={}={}",
            parameter.text_at("name")?,
            value.replace(',', "\\,")
        ))
    }
}
