//! The list, matrix and merge generators, and the choice among all of them.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::expander::Expander;
use super::halt::Halt;
use super::parameters::{NOT_KNOWN, Parameters, flattened, may_have};
use super::selector::{self, Label};
use super::{clusters, git, template};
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

/// How many matrix and merge generators may stand above a generator.
const MAX_NESTING: usize = 2;

/// Where a generator stands among others.
#[derive(Clone, Copy)]
pub(super) struct Nesting<'n> {
    pub depth: usize,
    /// What the first generator of a matrix gave, where this is its second.
    pub outer: &'n Parameters,
}

impl Nesting<'_> {
    fn inside(self, outer: &Parameters) -> Nesting<'_> {
        Nesting {
            depth: self.depth + 1,
            outer,
        }
    }
}

/// Each kind that `generator` has options for, with its key and those options.
pub(super) fn kinds_of(generator: &Node) -> impl Iterator<Item = (&str, &Node, &Node)> {
    let pairs = generator.pairs();
    pairs.filter(|(kind, _, options)| *kind != "selector" && !options.is_null())
}

pub(super) fn generate(
    expander: &mut Expander<'_>,
    generator: &Node,
    nesting: Nesting<'_>,
) -> Result<Vec<Parameters>, Halt> {
    let (kind, key, options) = match kinds_of(generator).at_most_one() {
        Ok(Some(only)) => only,
        Ok(None) => return Err(Halt::at(generator, "this is no generator")),
        Err(_) => return Err(Halt::untried("several kinds in one generator")),
    };
    let selector = generator.get("selector");
    if let Some((expression, cause)) = selector.and_then(selector::refusal) {
        return Err(Halt::at(expression, cause));
    }
    let mut all = match kind {
        "list" => list(expander, options)?,
        "git" => git::generate(expander, options)?,
        "clusters" => clusters::generate(expander, options)?,
        "matrix" | "merge" if nesting.depth >= MAX_NESTING => {
            return Err(Halt::at(key, "matrix and merge generators nest only once"));
        }
        "matrix" => matrix(expander, key, options, nesting)?,
        "merge" => merge(expander, key, options, nesting)?,
        _ if ONLINE.contains(&kind) => {
            return Err(Halt::Unknown(Unknown::Generator(kind.to_owned())));
        }
        _ => return Err(Halt::at(key, format!("there is no generator `{kind}`"))),
    };
    Halt::unless_within_limit(all.len())?;
    if let Some(values) = own_values(generator) {
        add_values(expander, values, nesting.outer, &mut all)?;
        expander.string_maps.push("values");
    }
    if kind == "clusters" && options.is_true_at("flatList") {
        all = vec![Parameters::from_iter([("clusters".to_owned(), json!(all))])];
    }
    if let Some(selector) = selector {
        all.retain(|parameters| is_selected(selector, parameters));
    }
    Ok(all)
}

/// The `values` that a git or cluster generator adds to each of its results.
fn own_values(generator: &Node) -> Option<&Node> {
    let options = generator.get("git").or(generator.get("clusters"))?;
    options.get("values").filter(|values| !values.is_empty())
}

fn is_selected(selector: &Node, parameters: &Parameters) -> bool {
    let flat = flattened(parameters);
    selector::matches(selector, |key| match flat.get(key).and_then(Json::as_str) {
        Some(NOT_KNOWN) => Label::NotKnown,
        None if may_have(parameters, key) => Label::NotKnown,
        value => value.into(),
    })
}

fn add_values(
    expander: &Expander<'_>,
    values: &Node,
    outer: &Parameters,
    all: &mut [Parameters],
) -> Result<(), Halt> {
    let with_outer = all
        .iter()
        .map(|own| merged(own.clone(), outer))
        .collect_vec();
    let filled = template::fill(expander, values, &with_outer)?;
    let is_same_without = |own: Vec<Node>| {
        own.iter()
            .map(Node::to_json)
            .eq(filled.iter().map(Node::to_json))
    };
    if !outer.is_empty() && !template::fill(expander, values, all).is_ok_and(is_same_without) {
        return Err(Halt::untried(
            "a parameter of a matrix's first generator in the `values` of its second (Argo CD 3.4 no longer fills that in)",
        ));
    }
    for (parameters, filled) in all.iter_mut().zip(filled) {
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
        match parsed.root().map(Node::to_json).map(serde_json::from_value) {
            None | Some(Ok(None)) => {}
            Some(Ok(Some(elements))) => all.extend::<Vec<Parameters>>(elements),
            Some(Err(_)) => return Err(Halt::at(node, "`elementsYaml` has to be a list of maps")),
        }
    }
    Ok(all)
}

fn matrix(
    expander: &mut Expander<'_>,
    key: &Node,
    options: &Node,
    nesting: Nesting<'_>,
) -> Result<Vec<Parameters>, Halt> {
    let [first, second] = options.items_at("generators") else {
        return Err(Halt::at(key, "a matrix takes exactly two generators"));
    };
    let firsts = generate(expander, first, nesting.inside(&Parameters::new()))?;
    // The second one's `values` may use its own parameters, so they are filled in later. Its selector
    // is never filled in.
    let literal_parts = |value: &dyn Fn(&Node) -> Json| {
        let parts = second.pairs().filter_map(|(kind, _, options)| match kind {
            "selector" => Some((kind, value(options))),
            _ => Some((kind, json!({"values": value(options.get("values")?)}))),
        });
        Node::from_json(&parts.collect())
    };
    let unfilled = second.patched(&literal_parts(&|_| Json::Null));
    let literal = literal_parts(&Node::to_json);
    let mut all = Vec::new();
    for outers in firsts.chunks((FILLED_AT_ONCE / unfilled.to_flow().len()).max(1)) {
        for (outer, second) in outers
            .iter()
            .zip(template::fill(expander, &unfilled, outers)?)
        {
            let second = second.patched(&literal);
            for inner in generate(expander, &second, nesting.inside(outer))? {
                require_values_of_one_type([(first, outer), (&second, &inner)])?;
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

fn merge(
    expander: &mut Expander<'_>,
    key: &Node,
    options: &Node,
    nesting: Nesting<'_>,
) -> Result<Vec<Parameters>, Halt> {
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
        for parameters in generate(expander, generator, nesting.inside(&Parameters::new()))? {
            let identity = json!(
                merge_keys
                    .iter()
                    .map(|name| parameters.get(name))
                    .collect_vec()
            )
            .to_string();
            if identity.contains(NOT_KNOWN)
                || merge_keys.iter().any(|name| may_have(&parameters, name))
            {
                return Err(Halt::Unknown(Unknown::UndeclaredClusters));
            } else if found.insert(identity.clone(), parameters).is_some() {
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
            if let Some(parameters) = all.get_mut(&identity) {
                require_values_of_one_type([(base, parameters), (generator, &winner)])?;
                *parameters = merged(std::mem::take(parameters), &winner);
            }
        }
    }
    Ok(all.into_values().collect())
}

/// In a Go template, a generator's own `values` are a map of another type than those in a list's
/// element. The controller panics when it lays one over the other.
fn require_values_of_one_type(results: [(&Node, &Parameters); 2]) -> Result<(), Halt> {
    let have_values = results
        .iter()
        .all(|(_, result)| result.contains_key("values"));
    let [one, other] = results.map(|(generator, _)| own_values(generator).is_some());
    if have_values && one != other {
        return Err(Halt::untried(
            "a generator's own `values` together with those of an element",
        ));
    }
    Ok(())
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
