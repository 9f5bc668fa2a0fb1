//! What a generator gives for one Application.

use serde_json::{Map, Value as Json, json};

/// What a generator gives for one Application.
pub(super) type Parameters = Map<String, Json>;

/// A value as Go prints it.
pub(super) fn printed(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Null => "<nil>".to_owned(),
        other => other.to_string(),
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
