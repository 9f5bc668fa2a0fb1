//! Works out the Applications that an ApplicationSet makes.

mod clusters;
mod expander;
mod generators;
mod git;
mod halt;
mod parameters;
mod secrets;
mod selector;
mod template;

pub use secrets::{DeclaredClusters, SECRET_TYPE, registers_cluster};

pub use expander::Expansion;

use std::sync::Arc;

use serde_json::{Value as Json, json};

use self::expander::Expander;
use self::halt::Halt;
use self::parameters::Parameters;
use super::{Build, Certainty, Checkout, Identity, Manifest, glob};
use crate::error::Result;
use crate::repo_url::RepoUrl;
use crate::yaml::{Document, Node};
use crate::{names, path};

pub use clusters::cluster_generators;
pub use template::placeholders;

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
        match applications_of(&mut expander, generator) {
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

fn applications_of(expander: &mut Expander<'_>, generator: &Node) -> Result<Vec<Manifest>, Halt> {
    let all = generators::generate(expander, generator, &Parameters::new())?;
    let mut template = expander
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
    let mut filled = template::fill(expander, &template, &all)?;
    if let Some(patch) = expander.set.root.at("spec.templatePatch") {
        for (application, text) in filled
            .iter_mut()
            .zip(template::fill(expander, patch, &all)?)
        {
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
        .map(|application| completed(expander, application))
        .collect())
}

/// With what the controller adds to every Application.
fn completed(expander: &Expander<'_>, application: &Node) -> Manifest {
    let mut added = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"namespace": expander.set.text_at("metadata.namespace")},
    });
    let preserves = expander
        .set
        .root
        .is_true_at("spec.syncPolicy.preserveResourcesOnDeletion");
    if !preserves && application.items_at("metadata.finalizers").is_empty() {
        added["metadata"]["finalizers"] = json!([names::FINALIZER]);
    }
    expander
        .set
        .with_root(application.patched(&Node::from_json(&added)))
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
