//! Works out the Applications that an ApplicationSet makes.

mod clusters;
mod generators;
mod git;
mod selector;
mod template;

use std::sync::Arc;

use serde_json::{Map, Value as Json, json};

use super::{Build, Certainty, Checkout, Fault, Identity, Input, Manifest, Unknown, glob};
use crate::error::{Error, Result};
use crate::repo_url::RepoUrl;
use crate::yaml::{Document, Node};
use crate::{names, path};

pub use clusters::{DeclaredClusters, SECRET_TYPE, cluster_generators, registers_cluster};
pub use template::placeholders;

/// The most that one generator may make.
const MAX_APPLICATIONS: usize = 10_000;

/// What a generator gives for one Application.
type Parameters = Map<String, Json>;

/// Why a generator gives nothing.
enum Halt {
    Fault(Box<Fault>),
    Unknown(Unknown),
    Error(Box<Error>),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(Box::new(error))
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

impl Halt {
    /// The controller would fail on `node`.
    fn at(node: &Node, cause: impl Into<String>) -> Self {
        Self::from(Fault::GeneratorFailed {
            cause: cause.into(),
            node: node.clone(),
        })
    }

    fn unless_within_limit(count: usize) -> Result<(), Self> {
        if count <= MAX_APPLICATIONS {
            return Ok(());
        }
        Err(Self::from(Fault::PastLimit(format!(
            "its generator makes more Applications than the limit of {MAX_APPLICATIONS}"
        ))))
    }
}

pub struct Expansion {
    pub applications: Vec<Manifest>,
    pub inputs: Vec<Input>,
    pub faults: Vec<Fault>,
    pub unknown: Option<Unknown>,
    pub certainty: Certainty,
}

struct Expander<'a> {
    checkout: &'a Checkout,
    /// Gives the cluster Secrets. It is asked only if a generator needs them.
    clusters: &'a (dyn Fn() -> Arc<DeclaredClusters> + Sync),
    /// Whether Helm may be run, to fill in a Go template.
    build: Build,
    identity: &'a Identity,
    set: &'a Manifest,
    is_go_template: bool,
    expansion: Expansion,
}

pub fn expand(
    checkout: &Checkout,
    clusters: &(dyn Fn() -> Arc<DeclaredClusters> + Sync),
    build: Build,
    identity: &Identity,
    set: &Manifest,
) -> Result<Expansion> {
    let expansion = Expansion {
        applications: Vec::new(),
        inputs: Vec::new(),
        faults: Vec::new(),
        unknown: None,
        certainty: Certainty::Known,
    };
    let mut expander = Expander {
        checkout,
        clusters,
        build,
        identity,
        set,
        is_go_template: set.root.is_true_at("spec.goTemplate"),
        expansion,
    };
    for generator in set.root.items_at("spec.generators") {
        match expander.applications_of(generator) {
            Ok(made) => expander.expansion.applications.extend(made),
            Err(Halt::Fault(fault)) => expander.expansion.faults.push(*fault),
            Err(Halt::Unknown(unknown)) => {
                expander.expansion.unknown.get_or_insert(unknown);
            }
            Err(Halt::Error(error)) => return Err(*error),
        }
    }
    Ok(expander.expansion)
}

/// What `set` makes without any program, if every git generator of it reads the tree at hand.
pub fn generated_by(checkout: &Checkout, set: &Manifest) -> Vec<Manifest> {
    let mut identity = Identity {
        is_head: Some(Certainty::Known),
        ..Identity::default()
    };
    set.root.walk(&mut |keys, generator| {
        if keys.last() == Some(&"git")
            && let Some(url) = generator.text_at("repoURL")
        {
            identity.url = RepoUrl::parse(url).ok();
            identity.branch = generator.text_at("revision").unwrap_or_default().to_owned();
        }
    });
    expand(checkout, &Arc::default, Build::Nothing, &identity, set)
        .map(|expansion| expansion.applications)
        .unwrap_or_default()
}

/// The repository and the folder of each git generator of `set`, and of its template's sources.
pub fn mentions(set: &Manifest) -> Vec<(&str, String)> {
    let mut found = Vec::new();
    set.root.walk(&mut |_, node| {
        let Some(url) = node.text_at("repoURL") else {
            return;
        };
        let patterns = node
            .items_at("directories")
            .iter()
            .chain(node.items_at("files"))
            .chain([node]);
        let roots = patterns.filter_map(|item| {
            path::resolve("", glob::root(&format!("{}/", item.text_at("path")?)))
        });
        found.extend(roots.map(|root| (url, root)));
    });
    found
}

impl Expander<'_> {
    fn applications_of(&mut self, generator: &Node) -> Result<Vec<Manifest>, Halt> {
        let all = self.generate(generator, &Parameters::new())?;
        let mut template = self
            .set
            .root
            .at("spec.template")
            .ok_or_else(|| Halt::at(generator, "there is no template"))?
            .clone();
        if let Some(own) = generator
            .pairs()
            .find_map(|(.., options)| options.get("template"))
        {
            template = template.patched(&without_empty_fields(own));
        }
        let mut filled = self.fill(&template, &all)?;
        if let Some(patch) = self.set.root.at("spec.templatePatch") {
            for (application, text) in filled.iter_mut().zip(self.fill(patch, &all)?) {
                let parsed =
                    Document::parse("", text.text().unwrap_or_default()).map_err(|unreadable| {
                        Halt::at(
                            patch,
                            format!("the patch gives no YAML: {}", unreadable.cause),
                        )
                    })?;
                let Some(mut changes) = parsed.root().map(Node::to_json) else {
                    continue;
                };
                // A patch cannot change the project.
                if let Some(spec) = changes.get_mut("spec").and_then(Json::as_object_mut) {
                    spec.remove("project");
                }
                *application = application.patched(&Node::from_json(&changes));
            }
        }
        Ok(filled
            .iter()
            .map(|application| self.completed(application))
            .collect())
    }

    /// With what the controller adds to every Application.
    fn completed(&self, application: &Node) -> Manifest {
        let mut added = json!({
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": {"namespace": self.set.text_at("metadata.namespace")},
        });
        let preserves = self
            .set
            .root
            .is_true_at("spec.syncPolicy.preserveResourcesOnDeletion");
        if !preserves && application.items_at("metadata.finalizers").is_empty() {
            added["metadata"]["finalizers"] = json!([names::FINALIZER]);
        }
        self.set
            .with_root(application.patched(&Node::from_json(&added)))
    }
}

/// In a generator's own template, an empty field leaves the set's in force.
fn without_empty_fields(template: &Node) -> Node {
    fn strip(json: &mut Json) {
        if let Json::Object(fields) = json {
            fields.values_mut().for_each(strip);
            fields.retain(|_, value| !value.is_null() && value != "");
        }
    }
    let mut json = template.to_json();
    strip(&mut json);
    Node::from_json(&json)
}

/// A value as Go prints it.
fn printed(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Null => "<nil>".to_owned(),
        other => other.to_string(),
    }
}

/// Each scalar as text, under its keys and indexes joined by dots.
fn flattened(parameters: &Parameters) -> Parameters {
    fn add(key: String, value: &Json, flat: &mut Parameters) {
        match value {
            Json::Object(fields) => fields
                .iter()
                .for_each(|(inner, value)| add(format!("{key}.{inner}"), value, flat)),
            Json::Array(items) => items
                .iter()
                .enumerate()
                .for_each(|(index, value)| add(format!("{key}.{index}"), value, flat)),
            scalar => drop(flat.insert(key, json!(printed(scalar)))),
        }
    }
    let mut flat = Parameters::new();
    parameters
        .iter()
        .for_each(|(key, value)| add(key.clone(), value, &mut flat));
    flat
}

/// A name as the controller makes it fit for Kubernetes.
fn normalized(name: &str) -> String {
    let replaced = name
        .to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    replaced[..replaced.len().min(253)]
        .trim_matches(['-', '.'])
        .to_owned()
}
