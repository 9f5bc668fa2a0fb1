//! Makes an Application from each result of a generator, as the controller does.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::expander::{Basis, Expander};
use super::generators::{self, Nesting};
use super::halt::Halt;
use super::parameters::{Parameters, is_assumed};
use super::{clusters, template};
use crate::argo::Manifest;
use crate::names;
use crate::yaml::{Document, Node};

pub(super) fn all_of(
    expander: &mut Expander<'_>,
    generator: &Node,
) -> Result<Vec<(Manifest, Basis)>, Halt> {
    let outer = &Parameters::new();
    let all = generators::generate(expander, generator, Nesting { depth: 0, outer })?;
    let (set, listed) = (expander.set, clusters::merged_with_clusters(expander.set));
    let filled = template::fill(expander, &template_of(set, generator)?, &all)?;
    let mut made = filled
        .iter()
        .map(|application| with_finalizer(set, application))
        .collect_vec();
    if let Some(patch) = set.root.at("spec.templatePatch") {
        for (application, text) in made.iter_mut().zip(template::fill(expander, patch, &all)?) {
            *application = patched(application, patch, text.text().unwrap_or_default())?;
        }
    }
    let added = Node::from_json(&json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"namespace": set.text_at("metadata.namespace")},
    }));
    let basis = |parameters: &Parameters| {
        let names =
            ["name", "nameNormalized"].map(|key| parameters.get(key).and_then(Json::as_str));
        match is_assumed(parameters) {
            false => Basis::Declared,
            true if names.iter().flatten().any(|name| listed.contains(name)) => Basis::Listed,
            true => Basis::Possible,
        }
    };
    let manifests = made
        .iter()
        .map(|application| set.with_root(application.patched(&added)));
    Ok(manifests.zip(all.iter().map(basis)).collect())
}

/// The set's template, with the generator's own laid over it.
fn template_of(set: &Manifest, generator: &Node) -> Result<Node, Halt> {
    let template = set.root.at("spec.template");
    let template = template.ok_or_else(|| Halt::at(generator, "there is no template"))?;
    let Some(own) = generator
        .pairs()
        .find_map(|(.., options)| options.get("template"))
    else {
        return Ok(template.clone());
    };
    let mut own = own.to_json();
    remove_zero_values(&mut own);
    // Inline values are one opaque field to the controller, so they replace the set's whole.
    let has_values = own.pointer("/spec/source/helm/valuesObject").is_some();
    let without_values = json!({"spec": {"source": {"helm": {"valuesObject": null}}}});
    let patches = has_values
        .then_some(without_values)
        .into_iter()
        .chain([own]);
    Ok(patches.fold(template.clone(), |template, patch| {
        template.patched(&Node::from_json(&patch))
    }))
}

/// In a generator's own template, `false`, 0 or an empty field leaves the set's value in force.
fn remove_zero_values(json: &mut Json) {
    let is_zero =
        |value: &Json| [json!(null), json!(""), json!(false), json!(0), json!([])].contains(value);
    if let Json::Object(fields) = json {
        let typed = fields.iter_mut().filter(|(key, _)| *key != "valuesObject");
        typed.for_each(|(_, value)| remove_zero_values(value));
        fields.retain(|_, value| !is_zero(value));
    }
}

/// The controller adds the finalizer before it applies a patch.
fn with_finalizer(set: &Manifest, application: &Node) -> Node {
    let preserves = set
        .root
        .is_true_at("spec.syncPolicy.preserveResourcesOnDeletion");
    if preserves || !application.items_at("metadata.finalizers").is_empty() {
        return application.clone();
    }
    application.patched(&Node::from_json(
        &json!({"metadata": {"finalizers": [names::FINALIZER]}}),
    ))
}

/// `application` with a strategic merge patch applied. That is a JSON merge patch, except that the
/// finalizers of both are kept. `text` is what the set's `patch` gives for it.
fn patched(application: &Node, patch: &Node, text: &str) -> Result<Node, Halt> {
    let parsed = Document::parse("", text).map_err(|unreadable| {
        Halt::at(
            patch,
            format!("the patch gives no YAML: {}", unreadable.cause),
        )
    })?;
    let Some(root) = parsed.root().filter(|root| !root.is_null()) else {
        return Ok(application.clone());
    };
    let mut directive = None;
    root.walk(&mut |keys, _| {
        directive = directive.or(keys.last().copied().filter(|key| key.starts_with('$')));
    });
    if let Some(directive) = directive {
        return Err(Halt::untried(format!("`{directive}` in its patch")));
    } else if !root.is_map() {
        return Err(Halt::at(patch, "the patch has to give a map"));
    }
    let mut changes = root.to_json();
    // A patch cannot change the project.
    if let Some(spec) = changes.get_mut("spec").and_then(Json::as_object_mut) {
        spec.remove("project");
    }
    if let Some(finalizers) = changes
        .pointer_mut("/metadata/finalizers")
        .filter(|list| list.is_array())
    {
        let both = [root, application].map(|node| node.texts_at("metadata.finalizers"));
        *finalizers = both.into_iter().flatten().unique().collect();
    }
    Ok(application.patched(&Node::from_json(&changes)))
}
