//! What a generator gives for one Application.

use serde_json::{Map, Value as Json, json};

/// What a generator gives for one Application.
pub(super) type Parameters = Map<String, Json>;

/// Stands for the server, the project and each label of a cluster whose Secret is not at hand.
pub const NOT_KNOWN: &str = "<unknown>";

/// Whether they are those of a cluster whose Secret is not at hand.
pub(super) fn is_assumed(parameters: &Parameters) -> bool {
    let has_stand_in = |key| parameters.get(key).is_some_and(|value| value == NOT_KNOWN);
    ["server", "project"].into_iter().any(has_stand_in)
}

/// Whether `key`, which `parameters` lack, may be a label or an annotation that the cluster has.
pub(super) fn may_have(parameters: &Parameters, key: &str) -> bool {
    key.starts_with("metadata.") && is_assumed(parameters)
}

/// A value as Go prints it.
pub(super) fn printed(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Null => "<nil>".to_owned(),
        Json::Number(number) => printed_number(number.as_f64().unwrap_or_default()),
        other => other.to_string(),
    }
}

/// The controller reads every number as a float, and Go prints a large or a tiny one with an exponent.
fn printed_number(number: f64) -> String {
    let scientific = format!("{number:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    match exponent.parse::<i32>() {
        Ok(exponent) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => number.to_string(),
    }
}

/// Each scalar as text, under its keys and indexes joined by dots.
pub(super) fn flattened(parameters: &Parameters) -> Parameters {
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
pub(super) fn normalized(name: &str) -> String {
    let replaced = name
        .to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    replaced[..replaced.len().min(253)]
        .trim_matches(['-', '.'])
        .to_owned()
}
