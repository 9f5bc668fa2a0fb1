//! The list, matrix and merge generators, and the choice among all of them.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::expander::Expander;
use super::halt::Halt;
use super::parameters::{Parameters, flattened};
use super::{clusters, git, selector, template};
use crate::argo::Unknown;
use crate::yaml::scalar::Type;
use crate::yaml::{Document, Node};

/// The generators that ask a forge, a cluster or a plugin.
const ONLINE: [&str; 4] = [
    "scmProvider",
    "pullRequest",
    "clusterDecisionResource",
    "plugin",
];

/// A matrix fills in its second generator once for each result of the first. It does so for this
/// many bytes at a time, so that it meets its limit before it has used much memory. Doing one at a
/// time would cost a run of Helm for each.
const FILLED_AT_ONCE: usize = 1 << 20;

/// `outer` is what the first generator of a matrix gave, where this is its second.
pub(super) fn generate(
    expander: &mut Expander<'_>,
    generator: &Node,
    outer: &Parameters,
) -> Result<Vec<Parameters>, Halt> {
    let mut kinds = generator.pairs().filter(|(kind, ..)| *kind != "selector");
    let Some((kind, key, options)) = kinds.find(|(.., options)| !options.is_null()) else {
        return Err(Halt::at(generator, "this is no generator"));
    };
    let mut all = match kind {
        "list" => list(expander, options)?,
        "git" => git::generate(expander, options)?,
        "clusters" => clusters::generate(expander, options)?,
        "matrix" => matrix(expander, key, options)?,
        "merge" => merge(expander, key, options)?,
        _ if ONLINE.contains(&kind) => {
            return Err(Halt::Unknown(Unknown::Generator(kind.to_owned())));
        }
        _ => return Err(Halt::at(key, format!("there is no generator `{kind}`"))),
    };
    Halt::unless_within_limit(all.len())?;
    if let Some(values) = options.get("values").filter(|values| !values.is_empty()) {
        add_values(expander, values, outer, &mut all)?;
    }
    if options.is_true_at("flatList") {
        all = vec![Parameters::from_iter([("clusters".to_owned(), json!(all))])];
    }
    if let Some(selector) = generator.get("selector") {
        all.retain(|parameters| selector::matches(selector, &flattened(parameters)));
    }
    Ok(all)
}

fn add_values(
    expander: &Expander<'_>,
    values: &Node,
    outer: &Parameters,
    all: &mut [Parameters],
) -> Result<(), Halt> {
    let known = all
        .iter()
        .map(|own| merged(own.clone(), outer))
        .collect_vec();
    for (parameters, filled) in all
        .iter_mut()
        .zip(template::fill(expander, values, &known)?)
    {
        let values = Parameters::from_iter([("values".to_owned(), filled.to_json())]);
        parameters.extend(if expander.is_go_template {
            values
        } else {
            flattened(&values)
        });
    }
    Ok(())
}

fn list(expander: &Expander<'_>, options: &Node) -> Result<Vec<Parameters>, Halt> {
    let mut all = Vec::new();
    for element in options.items_at("elements") {
        let Json::Object(parameters) = element.to_json() else {
            return Err(Halt::at(element, "this element is not a map"));
        };
        if expander.is_go_template {
            all.push(parameters);
            continue;
        }
        let fields = element.pairs().filter(|(key, ..)| *key != "values");
        let mut fields = fields.chain(element.get("values").into_iter().flat_map(Node::pairs));
        if let Some((key, _, value)) =
            fields.find(|(.., value)| value.scalar_type() != Some(Type::String))
        {
            return Err(Halt::at(
                value,
                format!("without goTemplate, `{key}` has to be a string"),
            ));
        }
        all.push(flattened(&parameters));
    }
    if let Some(node) = options.get("elementsYaml") {
        let parsed =
            Document::parse("", node.text().unwrap_or_default()).map_err(|unreadable| {
                Halt::at(node, format!("this is no YAML: {}", unreadable.cause))
            })?;
        let elements = parsed.root().into_iter().flat_map(Node::items);
        all.extend(elements.filter_map(|element| element.to_json().as_object().cloned()));
    }
    Ok(all)
}

fn matrix(
    expander: &mut Expander<'_>,
    key: &Node,
    options: &Node,
) -> Result<Vec<Parameters>, Halt> {
    let [first, second] = options.items_at("generators") else {
        return Err(Halt::at(key, "a matrix takes exactly two generators"));
    };
    let firsts = generate(expander, first, &Parameters::new())?;
    // The second one's `values` may use its own parameters, so they are filled in later.
    let of_values = |value: &dyn Fn(&Node) -> Json| {
        let with_values = second.pairs().filter_map(|(kind, _, options)| {
            Some((kind, json!({"values": value(options.get("values")?)})))
        });
        Node::from_json(&with_values.collect())
    };
    let unfilled = second.patched(&of_values(&|_| Json::Null));
    let values = of_values(&Node::to_json);
    let mut all = Vec::new();
    for outers in firsts.chunks((FILLED_AT_ONCE / unfilled.to_flow().len()).max(1)) {
        for (outer, second) in outers
            .iter()
            .zip(template::fill(expander, &unfilled, outers)?)
        {
            for inner in generate(expander, &second.patched(&values), outer)? {
                all.push(combined(expander, key, inner, outer)?);
            }
            Halt::unless_within_limit(all.len())?;
        }
    }
    Ok(all)
}

/// One combination of the matrix at `key`.
fn combined(
    expander: &Expander<'_>,
    key: &Node,
    inner: Parameters,
    outer: &Parameters,
) -> Result<Parameters, Halt> {
    let is_contested =
        |(name, value): &(&String, &Json)| outer.get(*name).is_some_and(|other| other != *value);
    match inner.iter().find(is_contested) {
        Some((name, _)) if !expander.is_go_template => Err(Halt::at(
            key,
            format!("its two generators give `{name}` different values"),
        )),
        _ => Ok(merged(inner, outer)),
    }
}

fn merge(expander: &mut Expander<'_>, key: &Node, options: &Node) -> Result<Vec<Parameters>, Halt> {
    let merge_keys = options.texts_at("mergeKeys");
    let ([base, overrides @ ..], [_, ..]) = (options.items_at("generators"), &merge_keys[..])
    else {
        return Err(Halt::at(key, "a merge takes generators and mergeKeys"));
    };
    if overrides.is_empty() {
        return Err(Halt::at(key, "a merge takes at least two generators"));
    }
    let mut by_key = |generator: &Node| {
        let mut found = IndexMap::new();
        for parameters in generate(expander, generator, &Parameters::new())? {
            let identity = json!(
                merge_keys
                    .iter()
                    .map(|name| parameters.get(name))
                    .collect_vec()
            )
            .to_string();
            if found.insert(identity.clone(), parameters).is_some() {
                return Err(Halt::at(
                    generator,
                    format!("this gives the merge keys {identity} twice"),
                ));
            }
        }
        Ok(found)
    };
    let mut all = by_key(base)?;
    for generator in overrides {
        for (identity, winner) in by_key(generator)? {
            all.entry(identity)
                .and_modify(|parameters| *parameters = merged(std::mem::take(parameters), &winner));
        }
    }
    Ok(all.into_values().collect())
}

/// `base` with `winner` laid over it, map by map.
fn merged(mut base: Parameters, winner: &Parameters) -> Parameters {
    for (key, value) in winner {
        match (base.get_mut(key), value) {
            (Some(Json::Object(old)), Json::Object(new)) => *old = merged(std::mem::take(old), new),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
    base
}
